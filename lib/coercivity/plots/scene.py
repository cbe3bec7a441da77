"""One figure that is drawn again and again, quickly."""

import base64
import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from coercivity.plots.figures import PanelFigure

FRAME_DPI = 140


def encode(picture: Image.Image, kind: str, **options: Any) -> str:
    """The picture as an image file of this kind, in base 64."""
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return base64.b64encode(file.getvalue()).decode()


class Scene:
    """Axes that outlive their frames.

    Building axes, laying them out and drawing their ticks cost several times more than drawing
    data. So the axes are built once, and the pixels under the data are kept while they hold.
    """

    def __init__(self, draw: Callable, panels: int, backdrop: Callable | None) -> None:
        self.draw = draw
        self.figure = PanelFigure(dpi=FRAME_DPI, layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        self.axes = self.figure.add_panels(panels)
        if backdrop is not None:
            backdrop(*self.axes)
        self._axes_count = len(self.figure.axes)
        self._panels = [_Panel(ax) for ax in self.axes]
        self._ground: Any = None
        self._ground_key: list = []

    def render(self, values: dict[str, Any]) -> tuple[Image.Image, str]:
        """Return the picture for these slider values, and the text that `draw` returned."""
        for panel in self._panels:
            panel.empty()
        figures = plt.get_fignums()
        readout = self.draw(*self.axes, **values)
        if stray := set(plt.get_fignums()).difference(figures):
            plt.close(stray.pop())
            raise ValueError("draw made a figure of its own; call ax.plot(...), not plt.plot(...).")
        if len(self.figure.axes) != self._axes_count:
            raise ValueError("draw added axes (a colorbar or a twin); add them once, in backdrop.")

        layers = [panel.layers() for panel in self._panels]
        key = [
            (panel.furniture(), panel.edited(ground), ground)
            for panel, (ground, _) in zip(self._panels, layers, strict=True)
        ]
        front = [artist for _, artists in layers for artist in artists]
        # Axes that the backdrop added may lie over the data, or follow it as a colorbar does.
        if any(ax.stale or ax.get_label() != "<colorbar>" for ax in self._other_axes()):
            self._paint_ground([])
            self._ground_key = []
        else:
            if key == self._ground_key:
                self.canvas.restore_region(self._ground)
            else:
                self._paint_ground(front)
                self._ground_key = key
            for artist in front:
                artist.draw(self.canvas.get_renderer())
        picture = Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")
        return picture, readout if isinstance(readout, str) else ""

    def _other_axes(self) -> list[Axes]:
        return [ax for ax in self.figure.axes if ax not in self.axes]

    def _paint_ground(self, front: list[Artist]) -> None:
        """Draw all but `front`, and keep the pixels."""
        if self._ground is None or any(panel.overflows() for panel in self._panels):
            self.figure.set_layout_engine("constrained")
        for artist in front:
            artist.set_animated(True)
        self.canvas.draw()
        for artist in front:
            artist.set_animated(False)
        self.figure.set_layout_engine("none")
        self._ground = self.canvas.copy_from_bbox(self.figure.bbox)


class _Panel:
    """An axes, and what it held before its first frame."""

    def __init__(self, ax: Axes) -> None:
        self.ax = ax
        self.artists = set(ax.get_children())
        self.plotted = {*ax.lines, *ax.collections, *ax.images, *ax.patches, *ax.texts}
        self.legend = ax.get_legend()
        self.data_limits = ax.dataLim.frozen()
        self.has_data = ax.has_data()
        self.view = ax.get_xlim(), ax.get_ylim()
        self.scales = {"xscale": ax.get_xscale(), "yscale": ax.get_yscale()}
        self.texts = {text: text.get_text() for text in (ax.title, ax.xaxis.label, ax.yaxis.label)}
        self.autoscale = ax.get_autoscalex_on(), ax.get_autoscaley_on()

    def empty(self) -> None:
        """Take the last frame away. `Axes.clear` would do, but it rebuilds every tick."""
        ax: Any = self.ax
        for artist in set(ax.get_children()) - self.artists:
            artist.remove()
        ax.containers.clear()
        ax.legend_ = self.legend
        ax.set_prop_cycle(mpl.rcParams["axes.prop_cycle"])
        for text, words in self.texts.items():
            text.set_text(words)
        ax.set(**{name: s for name, s in self.scales.items() if getattr(ax, f"get_{name}")() != s})
        ax.dataLim = self.data_limits.frozen()
        ax.ignore_existing_data_limits = not self.has_data
        ax.set_xlim(self.view[0], auto=self.autoscale[0])
        ax.set_ylim(self.view[1], auto=self.autoscale[1])

    def layers(self) -> tuple[list[Artist], list[Artist]]:
        """The artists under everything that this frame added, and the rest, in drawing order."""
        ax = self.ax
        hidden: set[Artist] = {ax.patch}
        if not (ax.axison and ax.get_frame_on()):
            hidden |= set(ax.spines.values())
        if not ax.axison:
            hidden |= {ax.xaxis, ax.yaxis}
        order = sorted((a for a in ax.get_children() if a not in hidden), key=Artist.get_zorder)
        cut = next(i for i, a in enumerate(order) if a not in self.artists or a is ax.title)
        return order[:cut], order[cut:]

    def edited(self, ground: list[Artist]) -> object:
        """Equal to its last value, unless `draw` changed an artist of the backdrop."""
        return object() if any(a.stale for a in ground if a in self.plotted) else None

    def furniture(self) -> list:
        """Everything that decides how the empty axes look."""
        ax = self.ax
        key = [ax.viewLim.bounds, ax.get_aspect(), ax.axison, bool(ax.get_title())]
        for axis in (ax.xaxis, ax.yaxis):
            ticks = list(axis.get_majorticklocs())
            labels = axis.get_major_formatter().format_ticks(ticks)
            key += [axis.get_scale(), axis.get_label_text(), ticks, labels]
        return key

    def overflows(self) -> bool:
        """Whether the labels have outgrown the room that the last layout gave them."""
        assert self.ax.figure is not None
        room, taken = (
            self.ax.figure.bbox,
            self.ax.get_tightbbox(bbox_extra_artists=[], for_layout_only=True),
        )
        return taken is not None and (
            taken.x0 < room.x0 or taken.y0 < room.y0 or taken.y1 > room.y1
        )
