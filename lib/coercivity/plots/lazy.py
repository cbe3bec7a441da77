"""Figures of lazy training, drawn on given axes."""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from coercivity import lazy
from coercivity.core.fit import Fit
from coercivity.plots.figures import reference_slope
from coercivity.plots.style import ACCENT, ENERGY, GUIDE, PARAMETER, STATE, TARGET


def _loss_axes(ax: Axes) -> None:
    ax.set(xlabel="step", ylabel="loss / initial loss", yscale="log")
    ax.set(xlim=(0, 500), ylim=(1e-10, 3))


def loss_curve(ax: Axes, run: lazy.Run, learning_rate: float) -> None:
    """The loss of gradient descent, with the theorem's bound or, if there is one, its floor."""
    ax.plot(run.loss / run.loss[0], color=ENERGY, label="gradient descent")
    diagnosis = lazy.diagnose(run.samples)
    if diagnosis.nullity:
        ax.axhline(diagnosis.floor / run.loss[0], color=GUIDE, linestyle=":", label="floor")
    else:
        bound = lazy.loss_bound(run.samples, run.time, learning_rate=learning_rate)
        ax.plot(bound, "--", color=GUIDE, label="bound")
    ax.legend(loc="lower left")


def width_backdrop(first: Axes, second: Axes) -> None:
    """Axes for `loss_curve` and `trunk_arrows`."""
    _loss_axes(first)
    second.set(xlabel="first entry of $c_l$", ylabel="second entry of $c_l$")
    second.set(xlim=(-3, 3), ylim=(-3, 3))


def trunk_arrows(ax: Axes, run: lazy.Run, count: int = 64) -> None:
    """The first `count` trunk weights: a dot at the start, and an arrow to the end."""
    start, end = run.start.trunk[:, :count], run.network.trunk[:, :count]
    ax.plot(*start, ".", color=GUIDE, markersize=4)
    ax.quiver(*start, *(end - start), color=PARAMETER, angles="xy", scale_units="xy", scale=1)


def angle_backdrop(turned: Callable[[float], lazy.Samples]) -> Callable[[Axes, Axes], None]:
    """Axes for `loss_curve`, and λ₀ and λ̃₀ of the samples `turned(degrees)`."""

    def backdrop(first: Axes, second: Axes) -> None:
        _loss_axes(first)
        angles = np.linspace(0, 180, 61)
        pairs = [turned(angle) for angle in angles]
        gaps = np.array([lazy.smallest_eigenvalues(pair.inputs, pair.points) for pair in pairs])
        second.plot(angles, gaps[:, 0], color=ENERGY, label=r"$\lambda_0$")
        second.plot(angles, gaps[:, 1], "-.", color=ACCENT, label=r"$\tilde\lambda_0$")
        second.set(xlabel="angle between the inputs (°)", ylabel="smallest eigenvalue")
        second.set(xlim=(-4, 184), xticks=range(0, 181, 45))
        second.legend(loc="lower right", ncols=2)

    return backdrop


def drift(axes: Sequence[Axes], study: lazy.Drift) -> None:
    """The three measures of a `Drift` against the width, one a panel, with reference slopes."""
    labels = ["Gram error at the start", "drift of a neuron", r"drift of $H + \tilde H$"]
    for ax, values, label, color in zip(
        axes, study[1:], labels, [ENERGY, PARAMETER, ENERGY], strict=True
    ):
        typical = np.exp(np.log(values).mean(axis=1))
        ax.plot(study.widths, values, ".", color=color, alpha=0.5)
        ax.plot(study.widths, typical, color=color, label="geometric mean")
        reference_slope(ax, study.widths, typical, -0.5, "$m^{-1/2}$")
        if values is study.kernel_drift:
            reference_slope(ax, study.widths, typical, -0.75, "$m^{-3/4}$", shift=0.4, ls=":")
        ax.set(xlabel="width $m$", ylabel=label)
        ax.yaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}")
        ax.tick_params(which="minor", labelleft=False)
        ax.legend(loc="lower left")


def state(
    ax: Axes, network: lazy.Network, sources: lazy.SineSources, labeled: Sequence[float] = ()
) -> None:
    """The network's state and the solution for the first source, with dots at `labeled`."""
    x = np.linspace(0, 1, 201)
    ax.plot(x, sources.solution(x)[0], "--", color=TARGET, label="solution $u$")
    ax.plot(x, lazy.elliptic_states(network, sources, x)[0], color=STATE, label="network $v$")
    if labeled:
        ax.plot(labeled, sources.solution(labeled)[0], "o", color=TARGET, label="labels")
    ax.set(xlabel="$x$", ylabel=f"state for a {'training' if labeled else 'new'} source")
    ax.legend()


def prediction(ax: Axes, run: lazy.Run, predicted: Float[np.ndarray, " n"]) -> None:
    """The loss of a run beside the loss that the frozen Gram matrices predict."""
    ax.loglog(run.time[1:], run.loss[1:], color=ENERGY, label="gradient descent")
    ax.plot(run.time[1:], predicted[1:], "--", color=TARGET, label="frozen Gram matrices")
    ax.set(xlabel="training time", ylabel="loss $|r|^2$")
    ax.legend()


def bridge_backdrop(first: Axes, second: Axes) -> None:
    """Axes for `bridge`."""
    first.set(ylabel="centers", ylim=(-1.7, 1.7))
    second.set(ylabel="relative $H^1$ error", yscale="log", ylim=(5e-3, 1.3))
    for ax in first, second:
        ax.set(xlabel="time $t$", xscale="log", xlim=(1, 1e5))


def bridge(first: Axes, second: Axes, fit: Fit, frozen: Fit) -> None:
    """The centers and the error along a flow in d = 1, beside the error of fixed centers."""
    history = fit.history
    assert history.centers is not None
    first.plot(history.step[1:], history.centers[1:, :, 0], color=PARAMETER)
    second.plot(history.step[1:], history.error[1:] / history.error[0], color=STATE, label="flow")
    second.axhline(frozen.relative_error, color=GUIDE, linestyle="--", label="fixed centers")
    second.legend(loc="lower left")
