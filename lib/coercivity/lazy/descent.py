"""Gradient descent and gradient flow on ½‖r‖² for the operator network."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.arrays import EPS
from coercivity.core.fit import ConvergenceWarning
from coercivity.core.progress import progress_bar
from coercivity.lazy.gram import frobenius, grams
from coercivity.lazy.network import Network, feature_count, gradient, residual
from coercivity.lazy.pace import Pace, natural_step
from coercivity.lazy.samples import Samples, require_room

MAX_STEPS = 10**7
# A stable step never raises the loss much. An unstable one may not overflow: it can switch every
# ReLU off and look calm afterward.
BLOW_UP = 1e3


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """A trained operator network, and the record of its training.

    It is not a `Fit`, because no `Problem` was solved. A `Fit` holds one state on the whole space
    and its true error. A network maps every source to a state on an interval, and its error
    depends on the sources that you try: `elliptic_error` and `parabolic_error` measure it.
    As in a `Fit`, `converged` and `reason` say how the run ended.

    Attributes:
        samples: The training data.
        start: The network before training.
        network: The network after it.
        time: The time t at each step; for gradient descent, the sum of the steps η so far.
        loss: The sum of squares ‖r‖² at those times.
        converged: Whether ‖r‖² fell to `tol` times its first value.
        reason: Why the run stopped, in a sentence.
    """

    samples: Samples = field(repr=False)
    start: Network = field(repr=False)
    network: Network = field(repr=False)
    time: Float[np.ndarray, " n"] = field(repr=False)
    loss: Float[np.ndarray, " n"] = field(repr=False)
    converged: bool
    reason: str

    @property
    def movement(self) -> Float[np.ndarray, " m"]:
        """How far each neuron (c_l, b_l1, …, b_lp) has ended from its start."""
        trunk, branch = (
            self.network.trunk - self.start.trunk,
            self.network.branch - self.start.branch,
        )
        return np.sqrt(np.sum(trunk**2, axis=0) + np.sum(branch**2, axis=(0, 1)))

    @property
    def weight_drift(self) -> float:
        """The root mean square of `movement`."""
        return float(np.sqrt(np.mean(self.movement**2)))

    @property
    def kernel_drift(self) -> float:
        """The change of H + H̃ from start to end, in the Frobenius norm."""
        before, after = (np.add(*grams(net, self.samples)) for net in (self.start, self.network))
        return frobenius(after - before)


def descend(
    network: Network,
    samples: Samples,
    *,
    steps: int = 500,
    learning_rate: float | None = None,
    tol: float | None = None,
    progress: bool = True,
) -> Run:
    """Gradient descent on ½‖r‖², in the trunk and branch weights together.

    Args:
        network: Where to start.
        samples: The data, for regression or for collocation.
        steps: The most steps to take.
        learning_rate: The step η. The default is 1/λ_max(H + H̃), half the largest stable one,
            and is shortened if the network leaves the lazy regime and that step becomes unsafe.
        tol: Stop when ‖r‖² has fallen by this factor, and warn if it never does.
            With None, take every step.
        progress: Show a progress bar once the run has lasted five seconds.

    >>> from coercivity.lazy import SineSources, elliptic_samples, initialize
    >>> samples = elliptic_samples(SineSources.random(4))
    >>> descend(initialize(samples, 256), samples, steps=2000, tol=1e-8).converged
    True
    """
    _require_trainable(network, samples)
    steps = checks.integer("steps", steps, 1, MAX_STEPS)
    if learning_rate is None:
        pace = Pace(natural_step(network, samples), stride=0.2)
    else:
        pace = Pace(checks.positive("learning_rate", learning_rate))
    path = _path(network, samples, pace, midpoint=False)
    return _follow(islice(path, steps + 1), steps, samples, tol, progress)


def flow(
    network: Network,
    samples: Samples,
    *,
    time: float,
    tol: float | None = None,
    progress: bool = True,
) -> Run:
    """Gradient flow on ½‖r‖² up to `time`; the other arguments are those of `descend`.

    The gradient jumps whenever a ReLU switches, which defeats adaptive integrators, so this
    is the midpoint rule with a step of about a quarter of 1/λ_max(H + H̃), shortened if the
    network leaves the lazy regime.
    """
    _require_trainable(network, samples)
    time = checks.positive("time", time)
    count = _count_steps(time, natural_step(network, samples) / 4)
    pace = Pace(time / count, stride=0.01, multiple=0.4)
    path = _path(network, samples, pace, midpoint=True, end=time)
    return _follow(path, count, samples, tol, progress)


def _count_steps(time: float, step: float) -> int:
    if time > MAX_STEPS * step:
        raise checks.TooLargeError(
            f"time={time:g} needs over {MAX_STEPS:,} steps of size {step:.3g}. "
            "Use a shorter time, or smaller data."
        )
    return max(1, math.ceil(time / step))


def _require_trainable(network: Network, samples: Samples) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        size = frobenius(residual(network, samples))
    if size and not 1e-145 < size < 1e150:
        raise ValueError(
            f"The residual at the start has size {size:g}, and float64 cannot hold its square. "
            "Rescale the weights or the data."
        )
    require_room("The features", network.width * feature_count(network, samples))


class _Stop(NamedTuple):
    """A network along the way, and the step that led to it."""

    time: float
    step: float
    loss: float
    network: Network


def _path(
    network: Network, samples: Samples, pace: Pace, *, midpoint: bool, end: float = math.inf
) -> Iterator[_Stop]:
    """Euler's rule or the midpoint rule for the flow, from time 0 to `end`."""
    time, step = 0.0, 0.0
    while True:
        loss, *slopes = gradient(network, samples)
        yield _Stop(time, step, loss, network)
        if time == end:
            return
        step = min(pace.step(network, samples, slopes), end - time)
        if midpoint:
            _count_steps(end, pace.stable)
            _, *slopes = gradient(_moved(network, step / 2, *slopes), samples)
        network = _moved(network, step, *slopes)
        time = end if end - time < 1.001 * step else time + step


def _moved(network: Network, step: float, in_trunk: np.ndarray, in_branch: np.ndarray) -> Network:
    return Network(
        network.trunk - step * in_trunk, network.branch - step * in_branch, network.signs
    )


def _follow(
    path: Iterator[_Stop], steps: int, samples: Samples, tol: float | None, progress: bool
) -> Run:
    """Record a path of about `steps` steps, until it ends, meets `tol` or diverges."""
    tol = None if tol is None else checks.positive("tol", tol)
    times, losses, converged, advice = [], [], False, ""
    with np.errstate(over="ignore", invalid="ignore"):
        start = last = next(path)
        # A network that starts on its labels has a loss of mere rounding, which may well rise.
        uncancelled = start.network._replace(signs=np.abs(start.network.signs))
        ceiling = BLOW_UP * start.loss + EPS * np.sum(residual(uncancelled, samples) ** 2)
        for stop in progress_bar(chain([start], path), show=progress, total=steps + 1):
            if not stop.loss <= ceiling:
                advice = f" The run diverged: use a step below {stop.step:.3g}, or a wider network."
                break
            last = stop
            times.append(stop.time)
            losses.append(stop.loss)
            if converged := tol is not None and stop.loss <= tol * start.loss:
                break
    if tol is not None and not converged and not advice:
        advice = f" That misses tol={tol:g}: train for longer, or call diagnose(samples)."
    reason = f"The loss went from {start.loss:.3g} to {last.loss:.3g} in {len(losses) - 1} steps."
    reason += advice
    if advice:
        warnings.warn(reason, ConvergenceWarning, stacklevel=3)
    return Run(
        samples=samples,
        start=start.network,
        network=last.network,
        time=np.array(times),
        loss=np.array(losses),
        converged=converged,
        reason=reason,
    )
