"""The toy model's parameter plane and state plane, side by side (the paper's Figure 1)."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from coercivity import gap
from coercivity.plots.style import ENERGY, GUIDE, PARAMETER, STATE, TARGET, shades

_FAR = 20.0  # beyond every frame


def planes(parameter_ax: Axes, state_ax: Axes) -> None:
    """Label both planes, and mark the valley ab = 1 and the states that are never realized."""
    b = np.geomspace(0.4, _FAR, 80)
    parameter_ax.plot(1 / b, b, ":", -1 / b, -b, ":", color=GUIDE, linewidth=1.2)
    parameter_ax.set(title="parameters", xlabel="$a$", ylabel="$b$", xlim=(-1, 2), ylim=(-5, 10))
    for side in (-1, 1):
        state_ax.plot([0, 0], [side * 0.05, side * _FAR], "--", color=GUIDE, linewidth=1.2)
    state_ax.set(title="states", xlabel="$v_1$", ylabel="$v_2$", xlim=(-1, 2), ylim=(-1, 1.9))


def flow(
    parameter_ax: Axes,
    state_ax: Axes,
    path: gap.Trajectory,
    label: str | None = None,
    *,
    marker: str = "o",
    every: int = 8,
) -> None:
    """Draw one trajectory in both planes, marking one time in `every`, and star its target."""
    style: dict[str, Any] = {"marker": marker, "markevery": every, "label": label, "lw": 1.4}
    if marker != "o":
        style["markerfacecolor"] = "white"
    parameter_ax.plot(*path.parameters.T, color=PARAMETER, **style)
    state_ax.plot(*path.states.T, color=STATE, **style)
    _star(state_ax, path.target)
    first, second = path.target
    if first != 0:
        _star(parameter_ax, (first, second / first))


def near_minimizers(parameter_ax: Axes, state_ax: Axes, bound: float, epsilon: float) -> str:
    """Draw the class |b| ≤ `bound`, its ε-near-minimizers and the ball of the estimate (4).

    Returns a line of text that compares the largest error with the estimate.
    """
    outline = gap.near_minimizers(bound, epsilon)
    radius = gap.state_bound(gap.best_energy_error(bound), epsilon)
    pale_parameter, pale_state = shades(PARAMETER, 3)[0], shades(STATE, 3)[0]
    parameter_ax.axhspan(-bound, bound, color=pale_parameter, alpha=0.3, linewidth=0)
    reach = np.array([-_FAR, 0, _FAR])
    state_ax.fill_between(reach, -bound * reach, bound * reach, color=pale_state, alpha=0.4, lw=0)
    for side in (outline, outline * np.array([[-1, -1]])):
        parameter_ax.fill(*side.T, color=PARAMETER, linewidth=2)
        state_ax.fill(*gap.realization(side).T, color=STATE, linewidth=2)
        if epsilon == 0:  # the set is a single point
            parameter_ax.plot(*side[0], "o", color=PARAMETER)
            state_ax.plot(*gap.realization(side[0]), "o", color=STATE)
    state_ax.add_patch(Circle(gap.BOUNDARY_TARGET, radius, fill=False, color=ENERGY, linewidth=1.4))
    _star(state_ax, gap.BOUNDARY_TARGET)
    largest = np.max(gap.error(outline))
    return f"largest state error {largest:.3f}; the theorem allows {radius:.3f}"


def near_minimizer_planes(parameter_ax: Axes, state_ax: Axes) -> None:
    """The fixed frame of `near_minimizers`, with equal scales in the state plane."""
    planes(parameter_ax, state_ax)
    parameter_ax.set(xlim=(-1.5, 1.5), ylim=(-9, 9))
    state_ax.set(xlim=(-1.5, 1.5), ylim=(-0.15, 2.1), aspect="equal")


def _star(ax: Axes, point: gap.Point) -> None:
    ax.plot(*np.asarray(point), "*", color=TARGET, markersize=11, zorder=5)
