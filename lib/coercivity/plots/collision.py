"""Two colliding neurons: Figure 2 of the paper, the transform, the valley, plane and penalty."""

from functools import cache
from itertools import pairwise

import numpy as np
from jaxtyping import ArrayLike, Float
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm, ListedColormap

from coercivity import Mixture, collision, gaussian_derivative, norm
from coercivity.plots.figures import reference_slope
from coercivity.plots.style import (
    DIVERGING,
    ENERGY,
    GUIDE,
    PARAMETER,
    SEQUENTIAL,
    STATE,
    TARGET,
    shades,
)

_X = np.linspace(-8, 8, 241)
_XI = np.linspace(0, 20, 401)
_PLANE = np.stack(np.meshgrid(*2 * [np.linspace(-6, 6, 61)]), axis=-1)
_SEPARATIONS = np.geomspace(0.005, 3, 150)
_GAP_LEVELS = np.arange(-6.0, 0.0, 0.5)
_FIELD_LEVELS = np.linspace(-0.0375, 0.0375, 16)
_FIELD_COLORS = colormaps[DIVERGING](np.linspace(0, 1, 15))
_FIELD_COLORS[7] = 1  # values near zero are as white as the page


def states(ax: Axes, separations: list[float]) -> None:
    """Draw q_h for several h, darker as it nears G′: the first panel of Figure 2."""
    for h, color in zip(separations, shades(STATE, len(separations) + 1)[:-1], strict=True):
        ax.plot(_X, collision.pair(h)(_X), color=color, label=f"$h = {h:g}$")
    _target(ax, "$G'$")
    ax.legend(loc="upper right")


def rates(ax: Axes, h: ArrayLike, parameter_norms: ArrayLike, errors: ArrayLike) -> None:
    """Draw both quantities against a decreasing h: the second panel of Figure 2."""
    ax.loglog(h, parameter_norms, "s-", color=PARAMETER, label="parameter norm")
    ax.loglog(h, errors, "o-", color=STATE, label="state error")
    small = np.asarray(h) <= 0.5
    for values, slope, style in [(parameter_norms, -1, ":"), (errors, 2, "--")]:
        tail = np.asarray(h)[small], np.asarray(values)[small]
        reference_slope(ax, *tail, slope, f"$h^{{{slope}}}$", linestyle=style)
    ax.set(xlabel="half-distance $h$ (decreasing)", ylabel="norm", ylim=(1e-8, 1e3))
    ax.invert_xaxis()
    ax.legend(loc="lower left")


def neuron_frame(neuron_ax: Axes, state_ax: Axes) -> None:
    """The fixed frame of `neurons`."""
    neuron_ax.set(title="the two neurons", xlabel="$x$", ylabel="neuron", ylim=(-0.8, 0.8))
    state_ax.set_title("their sum")
    _target(state_ax, "solution")


def neurons(neuron_ax: Axes, state_ax: Axes, h: float) -> str:
    """Draw the two neurons of q_h beside their sum, and return their weights and the error."""
    pair = collision.pair(h)
    for alone in np.diag(np.asarray(pair.weights)):
        neuron_ax.plot(_X, Mixture(alone, pair.centers)(_X), color=PARAMETER)
    state_ax.plot(_X, pair(_X), color=STATE, label="network", zorder=1.5)
    state_ax.legend(loc="upper right")
    error = collision.state_error(h) / norm(gaussian_derivative((1,)), "H1")
    return f"weights ±{1 / (2 * h):.3g}, relative error {100 * error:.2g}%"


def transform_frame(bare_ax: Axes, damped_ax: Axes) -> None:
    """The fixed frame of `transform`, with the line ξ that belongs to G′."""
    for ax, values in [(bare_ax, _XI), (damped_ax, _XI * np.exp(-(_XI**2)))]:
        ax.plot(_XI, values, "--", color=TARGET, linewidth=1.3, label="$G'$", zorder=3)
        ax.set_xlabel(r"frequency $\xi$")
    bare_ax.set(ylabel="without the Gaussian factor", xlim=(0, 20), ylim=(-6, 16))
    damped_ax.set(ylabel="with the Gaussian factor", xlim=(0, 4), ylim=(-0.05, 0.5))


def transform(bare_ax: Axes, damped_ax: Axes, h: float) -> str:
    """Draw sin(hξ)/h, alone and times exp(−ξ²): the transform of q_h, divided by i."""
    sine = np.sin(h * _XI) / h
    bare_ax.plot(_XI, sine, color=STATE, label="$q_h$")
    bare_ax.axhline(1 / h, color=PARAMETER, linestyle=":", label=r"$\Sigma |w_j|$")
    bare_ax.legend(loc="upper left")
    damped_ax.plot(_XI, sine * np.exp(-(_XI**2)), color=STATE, label="$q_h$")
    damped_ax.legend(loc="upper right")
    return f"Σ|w| = {1 / h:.3g}, state error {collision.state_error(h):.1e}"


def valley_frame(landscape_ax: Axes, floor_ax: Axes) -> None:
    """The fixed frame of `valley`, with its color bar."""
    landscape_ax.set(xlabel="half-distance $h$", ylabel="weight $w$", xlim=(0, 1.5), ylim=(0, 6))
    landscape_ax.set_title("log₁₀ of the energy gap")
    colors = ScalarMappable(_gap_scale(), SEQUENTIAL)
    landscape_ax.figure.colorbar(colors, ax=landscape_ax, ticks=_GAP_LEVELS[::2])
    floor_ax.set(title="along the floor", xlabel="half-distance $h$")
    floor_ax.set(ylabel="energy gap", yscale="log")
    floor_ax.set(xscale="log", xlim=(0.01, 3), ylim=(1e-11, 1))
    h = np.array([0.01, 0.5])
    floor = collision.landscape(collision.best_weight(h), h)
    reference_slope(floor_ax, h, floor, 4, "$h^4$ (for $s = 0$)", shift=8)


def valley(landscape_ax: Axes, floor_ax: Axes, target: float) -> str:
    """Draw the energy gap of w(G(· + h) − G(· − h)) against q_target, and its floor."""
    h, weights, gaps = _valley_grid(target)
    depths, floor = np.log10(gaps), len(gaps) // 2
    landscape_ax.contourf(
        h, weights, depths, _GAP_LEVELS, norm=_gap_scale(), cmap=SEQUENTIAL, extend="both"
    )
    # The deepest contours are thinner than a pixel, and alone would show a false minimum.
    points = np.column_stack([h[floor], weights[floor]])
    colors = colormaps[SEQUENTIAL](_gap_scale()(depths[floor, 1:]))
    landscape_ax.add_collection(
        LineCollection(list(pairwise(points)), colors=colors, linewidths=3, capstyle="round")
    )
    floor_ax.plot(h[floor], gaps[floor], color=ENERGY, label="floor")
    floor_ax.legend(loc="upper left")
    if target == 0:
        return "target G′: the floor falls all the way to h = 0, and there is no minimizer"
    landscape_ax.plot(target, 1 / (2 * target), "*", color="white", mec=TARGET, markersize=13)
    return f"the minimum is attained at h = {target:g}, w = {1 / (2 * target):.3g}"


def _gap_scale() -> BoundaryNorm:
    """A new norm each time: sharing one would make every frame redraw the color bar."""
    return BoundaryNorm(_GAP_LEVELS, 256, extend="both")


@cache
def _valley_grid(target: float) -> tuple[Float[np.ndarray, "m n"], ...]:
    """A grid that follows the valley, which is too narrow for a rectangular one."""
    separations = np.union1d(_SEPARATIONS, [target or _SEPARATIONS[0]])
    across = np.sinh(np.linspace(-9, 9, 61)) / np.sinh(9)
    h, offsets = np.meshgrid(separations, across)
    floor = np.broadcast_to(collision.best_weight(separations, target), h.shape)
    weights = floor + offsets * np.maximum(floor, 6)
    return h, weights, np.maximum(collision.landscape(weights, h, target), 1e-14)


def plane_frame(state_ax: Axes, error_ax: Axes) -> None:
    """The fixed frame of `plane`. Both panels share one color scale."""
    colors = ScalarMappable(BoundaryNorm(_FIELD_LEVELS, 15), ListedColormap(_FIELD_COLORS))
    for ax, title in [(state_ax, "state"), (error_ax, "state minus limit")]:
        ax.set(title=title, xlabel="$x_1$", ylabel="$x_2$", xlim=(-6, 6), ylim=(-6, 6))
        ax.set_aspect("equal")
        ax.figure.colorbar(colors, ax=ax, ticks=[-0.03, 0, 0.03])


def plane(state_ax: Axes, error_ax: Axes, h: float, angle: float) -> str:
    """Draw a pair in d = 2 that collides at `angle` degrees, and its difference from the limit."""
    direction = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    centers = np.outer([-h, h], direction)
    state = np.asarray(Mixture(collision.pair(h).weights, centers)(_PLANE.reshape(-1, 2)))
    for ax, values in [(state_ax, state), (error_ax, state - direction @ _gradient_on_plane())]:
        field = values.reshape(_PLANE.shape[:2])
        ax.contourf(_PLANE[..., 0], _PLANE[..., 1], field, _FIELD_LEVELS, colors=_FIELD_COLORS)
    state_ax.plot(*centers.T, "o", color=PARAMETER, mec="white", markersize=7)
    return f"state error {collision.state_error(h, dim=2):.1e}"


@cache
def _gradient_on_plane() -> Float[np.ndarray, "2 n"]:
    return np.array([gaussian_derivative(axis)(_PLANE.reshape(-1, 2)) for axis in [(1, 0), (0, 1)]])


def penalty_frame(ax: Axes) -> None:
    """The fixed frame of `penalty`, with the energy gap, which does not depend on δ."""
    h = _SEPARATIONS
    ax.loglog(h, collision.state_error(h) ** 2 / 2, ":", color=STATE, label="energy gap")
    ax.set(xlabel="half-distance $h$", ylabel="contribution", xlim=(0.015, 3), ylim=(1e-10, 100))


def penalty(ax: Axes, delta: float) -> str:
    """Draw the two terms of (23), their sum and its minimum."""
    h, best = _SEPARATIONS, collision.penalized_optimum(delta)
    ax.plot(h, delta / h**2, "--", color=PARAMETER, label="penalty")
    ax.plot(h, collision.penalized_gap(h, delta), color=ENERGY, label="sum", zorder=1.5)
    ax.plot(best.h, best.objective_gap, "o", color=ENERGY, mec=TARGET, markersize=7)
    ax.vlines(best.h, 1e-10, best.objective_gap, color=GUIDE, linewidth=0.8)
    ax.legend(loc="upper right", ncols=3)
    return f"best h = {best.h:.3g}, Σ|w| = {best.total_variation:.3g}, error {best.error:.1e}"


def _target(ax: Axes, label: str) -> None:
    ax.plot(_X, gaussian_derivative((1,))(_X), "--", color=TARGET, linewidth=1.3, label=label)
    ax.set(xlabel="$x$", ylabel="state", ylim=(-0.14, 0.14))
