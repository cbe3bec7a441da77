"""Maps of two-dimensional fields with their sensors, and the three mixtures of a triple."""

import numpy as np
from jaxtyping import ArrayLike
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from coercivity import Mixture
from coercivity.hyco import Triple
from coercivity.plots.style import DIVERGING, PARAMETER, STATE, TARGET, shades

_RADIUS, _SIDE = 6.0, 61
_AXIS = np.linspace(-_RADIUS, _RADIUS, _SIDE)

PIXELS = np.stack(np.meshgrid(_AXIS, _AXIS), axis=-1).reshape(-1, 2)
"""The points of the square |x_k| ≤ 6 at which `field` expects its values."""

COMPONENTS = ("$f_*$", r"$u_{\rm phy}$", r"$u_{\rm syn}$")
MARKERS = ("o", "s", "^")


def map_axes(ax: Axes, title: str) -> None:
    """Frame the square, with a color scale from -1 to 1."""
    limits = (-_RADIUS, _RADIUS)
    ax.set(title=title, xlabel="$x_1$", ylabel="$x_2$", xlim=limits, ylim=limits, aspect="equal")
    ax.set(xticks=[-5, 0, 5], yticks=[-5, 0, 5])
    ax.grid(False)
    scale = ScalarMappable(Normalize(-1, 1), DIVERGING)
    ax.figure.colorbar(scale, ax=ax, ticks=[-1, 0, 1], shrink=0.9)


def field(ax: Axes, values: ArrayLike, sensors: ArrayLike | None = None) -> None:
    """Draw the values taken at this module's grid of points `PIXELS`, with a dot at each sensor."""
    edge = _RADIUS * _SIDE / (_SIDE - 1)
    image, extent = np.reshape(values, (_SIDE, _SIDE)), (-edge, edge, -edge, edge)
    ax.imshow(
        image, DIVERGING, vmin=-1, vmax=1, origin="lower", extent=extent, interpolation="bilinear"
    )
    if sensors is not None:
        ax.plot(*np.asarray(sensors).T, ".", color=TARGET, markersize=2.5)


def triple_axes(state_ax: Axes, parameter_ax: Axes, exact: Triple) -> None:
    """Draw a one-dimensional exact triple, dashed, and frame the neurons on logarithmic axes."""
    top = 1.5 * max(np.abs(v(_AXIS)).max() for v in exact)
    for v in exact:
        state_ax.plot(_AXIS, np.asarray(v(_AXIS)), "--", color=TARGET, linewidth=0.9, zorder=3)
    state_ax.set(xlabel="$x$", ylabel="state", xlim=(-_RADIUS, _RADIUS), ylim=(-top, top))
    parameter_ax.set_xscale("symlog", linthresh=0.01)
    parameter_ax.set(
        xlabel="center", ylabel="|weight|", yscale="log", xlim=(-10, 10), ylim=(0.1, 1e6)
    )
    parameter_ax.set_xticks([-1, -0.01, 0.01, 1], ["−1", "−0.01", "0.01", "1"])
    parameter_ax.minorticks_off()


def triple(state_ax: Axes, parameter_ax: Axes, mixtures: Triple) -> None:
    """Draw three mixtures in the first frame, and their neurons in the second."""
    styles = zip(COMPONENTS, MARKERS, shades(STATE, 3), shades(PARAMETER, 3), strict=True)
    for v, (label, marker, blue, red) in zip(mixtures, styles, strict=True):
        assert isinstance(v, Mixture)
        state_ax.plot(_AXIS, np.asarray(v(_AXIS)), color=blue, linewidth=2.6, label=label)
        neurons = np.asarray(v.centers)[:, 0], np.abs(v.weights)
        parameter_ax.plot(*neurons, marker, color=red, label=label)
    for ax in (state_ax, parameter_ax):
        ax.legend(loc="upper right")
