"""Figures of one to three panels that stay legible on a phone, and reference slopes."""

import io
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from jaxtyping import ArrayLike
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from coercivity.core import checks
from coercivity.plots.style import GUIDE

INCHES = {1: (5.0, 3.3), 2: (7.8, 3.2), 3: (11.7, 3.2)}
SCREEN_DPI = 105


class PanelFigure(Figure):
    """A row of equally wide panels. The site cuts between them to stack them on a phone."""

    def add_panels(self, count: int, **axes_options: Any) -> list[Axes]:
        """Size the figure for `count` panels and return their axes."""
        count = checks.integer("panels", count)
        if count not in INCHES:
            raise ValueError(f"panels must be 1, 2 or 3, got {count!r}; use a second figure.")
        self.set_size_inches(INCHES[count])
        tiles = self.subfigures(1, count, squeeze=False, wspace=0)[0]
        return [tile.add_subplot(**axes_options) for tile in tiles]

    @property
    def screen_width(self) -> int:
        """The width on a page, in CSS pixels."""
        return round(self.get_figwidth() * SCREEN_DPI)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict, dict]:
        # IPython's own formatter crops the margins, which would move the cuts.
        png = io.BytesIO()
        self.savefig(png, format="png", dpi="figure")
        about = {"image/png": {"width": self.screen_width}, "panels": len(self.subfigs)}
        return {"image/png": png.getvalue()}, about


def panels(count: int = 1, **axes_options: Any) -> Any:
    """Start a figure and return its axes: one, or a list of two or three.

    Keywords go to every panel, as in ``panels(2, xscale="log")``.

    >>> left, right = panels(2, xscale="log")
    >>> right.get_xscale()
    'log'
    >>> plt.close()
    """
    figure = plt.figure(FigureClass=PanelFigure, layout="constrained")
    assert isinstance(figure, PanelFigure)
    try:
        axes = figure.add_panels(count, **axes_options)
    except Exception:
        plt.close(figure)
        raise
    return axes[0] if len(axes) == 1 else axes


def reference_slope(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    slope: float,
    label: str | None = None,
    *,
    shift: float = 3.0,
    **line_options: Any,
) -> Line2D:
    """Draw the dashed line C x^slope beside the data (x, y), for logarithmic axes.

    Only C is fitted. The line lies a factor `shift` above the data, or below if `shift` < 1.
    """
    slope, shift = checks.number("slope", slope), checks.positive("shift", shift)
    xs, ys = np.ravel(x).astype(float), np.ravel(y).astype(float)
    if xs.shape != ys.shape:
        raise ValueError(f"x and y must have the same length, got {xs.size} and {ys.size}.")
    shown = (xs > 0) & (ys > 0) & np.isfinite(xs) & np.isfinite(ys)
    if not shown.any():
        raise ValueError("x and y hold no positive, finite point; pass absolute values.")
    xs, ys = xs[shown], ys[shown]
    log_constant = np.median(np.log(ys) - slope * np.log(xs))
    ends = np.geomspace(xs.min(), xs.max(), 20)
    options: dict[str, Any] = {"color": GUIDE, "linestyle": "--", "linewidth": 1.2}
    options |= normalize_kwargs(line_options, Line2D)
    heights = shift * np.exp(log_constant + slope * np.log(ends))
    return ax.plot(ends, heights, label=label or f"slope {slope:g}", **options)[0]
