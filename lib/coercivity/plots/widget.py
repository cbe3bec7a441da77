"""One definition of a widget, for readers with a kernel and for readers without."""

import os
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

from coercivity.core import checks
from coercivity.plots.flipbook import Flipbook
from coercivity.plots.scene import Scene, encode
from coercivity.plots.sliders import Slider, values_at

STATIC_SWITCH = "COERCIVITY_STATIC_WIDGETS"


def explore(
    draw: Callable,
    *,
    alt: str = "An interactive figure",
    panels: int = 1,
    backdrop: Callable | None = None,
    **ranges: Slider | Iterable,
) -> Any:
    """Show the figure ``draw(*axes, **values)`` with one slider for each of `ranges`.

    With a kernel this is ipywidgets, and each move calls `draw`. When the site is built it is
    HTML sliders over every combination of values, at most 60, drawn in advance.

    `draw` gets the same `panels` axes each time, emptied of the last frame, and may return a line
    of text to show under the sliders. ``backdrop(*axes)`` runs once, and what it draws stays.
    Each range is a `Slider` or the list of its values. `alt` describes the picture in words.

    >>> def draw(ax, power):
    ...     ax.plot([x**power for x in range(5)])
    >>> widget = explore(draw, power=[1, 2, 3], alt="A power steepens as its exponent grows.")
    """
    checks.instance("alt", alt, str, '"The error falls as h shrinks."')
    if not ranges:
        raise ValueError("explore needs at least one range, as in explore(draw, h=[1, 0.1]).")
    sliders = {name: r if isinstance(r, Slider) else Slider(r) for name, r in ranges.items()}
    scene = Scene(draw, panels, backdrop)
    if os.environ.get(STATIC_SWITCH):
        return Flipbook(scene, sliders, alt)
    return _live(scene, sliders, alt)


def _live(scene: Scene, sliders: dict[str, Slider], alt: str) -> Any:
    import ipywidgets

    controls = [
        ipywidgets.SelectionSlider(
            options=slider.names,
            index=slider.start,
            description=slider.label or name,
            style={"description_width": "initial"},
            layout={"width": "min(95%, 36em)"},
        )
        for name, slider in sliders.items()
    ]
    readout, view = ipywidgets.HTML(), ipywidgets.HTML()

    def redraw() -> None:
        picture, text = scene.render(values_at(sliders, [control.index for control in controls]))
        readout.value = escape(text)
        view.value = (
            f'<img alt="{escape(alt)}" width="{scene.figure.screen_width}" style="max-width:100%" '
            f'src="data:image/png;base64,{encode(picture, "png", compress_level=1)}">'
        )

    def on_move(_: Any) -> None:
        # An exception in a callback goes to a log that readers never open, so show it here too.
        try:
            redraw()
        except Exception as error:
            view.value, readout.value = "", escape(f"{type(error).__name__}: {error}")
            raise

    redraw()
    for control in controls:
        control.observe(on_move, "index")
    return ipywidgets.VBox([*controls, readout, view])
