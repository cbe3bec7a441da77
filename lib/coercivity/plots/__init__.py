"""The book's style, figures, tables and widgets.

The figures of one topic live in a module of its name, imported on its own:
``from coercivity.plots import collision``. They draw on axes that you make with `panels`. Call a
figure's frame or backdrop first, or give it to `explore` as `backdrop`.

The colors are `STATE`, `PARAMETER`, `ENERGY`, `ERROR`, `ACCENT`, `TARGET` and `GUIDE`, and the
color maps are `SEQUENTIAL` and `DIVERGING`.
"""

from coercivity.plots.figures import panels, reference_slope
from coercivity.plots.sliders import Slider
from coercivity.plots.style import (
    ACCENT,
    DIVERGING,
    ENERGY,
    ERROR,
    GUIDE,
    PARAMETER,
    SEQUENTIAL,
    STATE,
    TARGET,
    shades,
    use_style,
)
from coercivity.plots.text import quoted, show_source, table
from coercivity.plots.widget import explore

__all__ = [
    "ACCENT",
    "DIVERGING",
    "ENERGY",
    "ERROR",
    "GUIDE",
    "PARAMETER",
    "SEQUENTIAL",
    "STATE",
    "TARGET",
    "Slider",
    "explore",
    "panels",
    "quoted",
    "reference_slope",
    "shades",
    "show_source",
    "table",
    "use_style",
]
