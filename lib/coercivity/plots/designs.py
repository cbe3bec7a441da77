"""Figures of the comparison of designs, drawn on given axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from coercivity.core.mixture import Mixture
from coercivity.core.state import State
from coercivity.designs import Comparison, Footprint
from coercivity.plots.style import ACCENT, ENERGY, ERROR, GUIDE, PARAMETER, STATE, TARGET

_LOOKS = {
    "random": (ACCENT, "v"),
    "lloyd": (ENERGY, "s"),
    "grid": ("#56B4E9", "D"),
    "trained": (ERROR, "^"),
    "penalized": (GUIDE, "x"),
    "renormalized": (STATE, "o"),
}
_LABELS = {
    "error": "relative $H^1$ error",
    "parameter_norm": r"total variation $\sum |w_j|$",
    "condition": "condition number",
}
_LINE = np.linspace(-14, 14, 561)


def centers(ax: Axes, density: Footprint, points: np.ndarray, title: str) -> None:
    """Centers in the plane with their Voronoi cells, over the density that they were given."""
    from scipy.spatial import Voronoi

    ax.tricontourf(
        density.points[:, 0],
        density.points[:, 1],
        density.mass,
        levels=np.linspace(0.01, 1, 8) * density.mass.max(),
        cmap="Greys",
        alpha=0.4,
    )
    # Four far corners close the outer cells.
    diagram = Voronoi(np.vstack([points, 1e3 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])]))
    ridges = diagram.vertices[[ridge for ridge in diagram.ridge_vertices if -1 not in ridge]]
    ax.plot(*ridges.T, color=GUIDE, linewidth=0.5)
    ax.plot(*points.T, "o", color=PARAMETER, markersize=4)
    ax.set(title=title, xlabel="$x_1$", ylabel="$x_2$", xlim=(-8, 8), ylim=(-8, 8), aspect="equal")
    ax.grid(False)


def _curves(ax: Axes, study: Comparison, quantity: str) -> None:
    for method in study.methods:
        (color, marker), spread = _LOOKS[method], study.spread(method, quantity)
        ax.fill_between(spread.widths, spread.low, spread.high, color=color, alpha=0.2, linewidth=0)
        ax.plot(spread.widths, spread.median, color=color, marker=marker, ms=4, lw=1.2)


def _height(error: np.ndarray) -> np.ndarray:
    """A scale for errors on which 0.3 and 0.1 are as easy to tell apart as 1e-8 and 1e-16."""
    return np.arcsinh(np.log10(np.maximum(error, 1e-30)))


def comparison_backdrop(first: Axes, second: Axes, third: Axes) -> None:
    """Axes for `comparison`, and its legend."""
    digits = [0, 1, 2, 4, 8, 16]
    first.set_yscale("function", functions=(_height, lambda y: 10 ** np.sinh(y)))
    first.set_ylim(1e-18, 1.3)
    first.set_yticks([10.0**-n for n in digits], [f"$10^{{{-n}}}$" for n in digits])
    second.set(yscale="log", ylim=(1e-2, 1e21))
    third.set(yscale="log", ylim=(0.1, 1e30))
    for ax, quantity in zip((first, second, third), _LABELS, strict=True):
        ax.set(xlabel="width $P$", ylabel=_LABELS[quantity], xscale="log", xlim=(3.3, 200))
        ax.set_xticks([4, 10, 25, 64, 160], ["4", "10", "25", "64", "160"])
        ax.minorticks_off()
    for method, (color, marker) in _LOOKS.items():
        second.plot([], [], color=color, marker=marker, ms=4, lw=1.2, label=method)
    second.legend(loc="upper center", ncols=2)


def comparison(axes: Sequence[Axes], study: Comparison) -> None:
    """The error, the total variation and the condition number against the width.

    Each line is a median over the seeds, in a band from the least value to the greatest.
    """
    for ax, quantity in zip(axes, _LABELS, strict=True):
        _curves(ax, study, quantity)


def error_against_norm(ax: Axes, study: Comparison) -> None:
    """Every trial whose state is a mixture, as a point (Σ|w_j|, error)."""
    for method in study.methods:
        chosen = [t for t in study if t.method == method and isinstance(t.fit.state, Mixture)]
        if chosen and method != "renormalized":
            color, marker = _LOOKS[method]
            sizes, errors = zip(*((t.parameter_norm, t.error) for t in chosen), strict=True)
            ax.loglog(sizes, errors, marker, color=color, markersize=4, label=method)
    ax.set(xlabel=_LABELS["parameter_norm"], ylabel=_LABELS["error"])


def spacing_backdrop(first: Axes, second: Axes) -> None:
    """Axes for `weights_and_error`."""
    first.set(xlabel="center $x_j$", ylabel="$|w_j|$", ylim=(1e-5, 1e14))
    second.set(xlabel="$x$", ylabel="$|v - u|$", ylim=(1e-8, 1))
    for ax in first, second:
        ax.set(yscale="log", xlim=(_LINE[0], _LINE[-1]))


def weights_and_error(first: Axes, second: Axes, v: Mixture, u: State) -> None:
    """The weights of a mixture on the line, by sign, and its pointwise error."""
    weights, places = np.asarray(v.weights), np.asarray(v.centers)[:, 0]
    for sign, face, label in (1, PARAMETER, "positive"), (-1, "none", "negative"):
        shown = sign * weights > 0
        first.plot(
            places[shown], sign * weights[shown], "o", color=PARAMETER, mfc=face, ms=4, label=label
        )
    first.legend(loc="upper left")
    second.plot(_LINE, np.abs(np.asarray(v(_LINE)) - np.asarray(u(_LINE))), color=STATE, lw=1)


def positivity_backdrop(first: Axes, second: Axes) -> None:
    """Axes for `positivity`: one linear, and one that magnifies the values near zero."""
    first.set(xlabel="$x$", ylabel="state", xlim=(-7, 7), ylim=(-0.1, 1.1))
    second.set_yscale("symlog", linthresh=1e-4, linscale=0.6)
    second.set(xlabel="$x$", ylabel="state, magnified near 0", xlim=(0, 14), ylim=(-0.03, 1.5))
    second.axhspan(-1, 0, color=GUIDE, alpha=0.15, linewidth=0)


def positivity(first: Axes, second: Axes, u: State, signed: State, positive: State) -> None:
    """The solution, and the best states with signed and with nonnegative weights."""
    for ax in first, second:
        ax.plot(_LINE, u(_LINE), "--", color=TARGET, label="solution")
        ax.plot(_LINE, signed(_LINE), color=STATE, label="signed")
        ax.plot(_LINE, positive(_LINE), "-.", color=ACCENT, label=r"$w_j \geq 0$")
    first.legend(loc="upper left")
