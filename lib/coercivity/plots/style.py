"""One look for every figure. The colors are Okabe and Ito's color-blind-safe set."""

from pathlib import Path

import matplotlib as mpl
import matplotlib.rcsetup
import matplotlib.style
import numpy as np

from coercivity.core import checks

STATE = "#0072B2"
PARAMETER = "#D55E00"
ENERGY = "#009E73"
ERROR = "#CC79A7"
ACCENT = "#E69F00"
TARGET = "#222222"
GUIDE = "#808080"

SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"

STYLE: list = [
    Path(__file__).with_name("book.mplstyle"),
    {
        "axes.prop_cycle": mpl.rcsetup.cycler(
            color=[STATE, ENERGY, ERROR, ACCENT, "#56B4E9", TARGET]
        ),
        "image.cmap": SEQUENTIAL,
    },
]


def use_style() -> None:
    """Give every later matplotlib figure the book's fonts, sizes and colors."""
    # Choosing a backend sets its own defaults, so it has to happen before ours are set.
    mpl.get_backend()
    mpl.style.use(STYLE)


def shades(color: str, count: int) -> list[str]:
    """Return `count` shades of one color, light to dark, for a family of curves.

    >>> shades(STATE, 3)
    ['#8cc0dc', '#0072b2', '#00446b']
    """
    count = checks.integer("count", count, minimum=0)
    base = np.array(mpl.colors.to_rgb(color))
    ramp = np.array([0.55 + 0.45 * base, base, 0.6 * base])
    places = np.linspace(0, 2, count) if count > 1 else np.ones(count)
    channels = [np.interp(places, [0, 1, 2], channel) for channel in ramp.T]
    return [mpl.colors.to_hex(rgb) for rgb in zip(*channels, strict=True)]
