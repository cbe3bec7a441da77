"""One descent from one start: where it is, what it has recorded, and whether to go on."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from coercivity.core.arrays import EPS
from coercivity.core.fit import History
from coercivity.core.mixture import Mixture
from coercivity.core.products import gram
from coercivity.core.training.loss import Loss
from coercivity.core.training.residual import Centers, Residual, Weights

Ending = Literal["tolerance", "steps", "time", "stalled", "diverged"]

# Checkpoints are geometric, since the laws of interest are powers of the step or the time.
_CHECKPOINT_RATIO = {"step": 1.08, "time": 1.2}


class Run:
    """The state of a descent. Optimizers report to `visit`, which applies the stopping rules.

    Args:
        loss: What is minimized.
        goal: The state error at which to stop, or None.
        steps: The largest number of steps.
        advance: Called with the number of steps just taken, to show progress.
        axis: What spaces the checkpoints: "step", or "time" for a flow.
    """

    def __init__(
        self,
        loss: Loss,
        weights: Weights,
        centers: Centers,
        *,
        goal: float | None,
        steps: int,
        advance: Callable[[int], Any],
        axis: str = "step",
    ) -> None:
        self.loss, self.goal, self.steps, self.advance, self.axis = loss, goal, steps, advance, axis
        self.weights, self.centers, self.step = weights, centers, 0
        self.time, self.final_time = 0.0, np.inf
        self.residual: Residual | None = None
        self.ending: Ending | None = None
        self.checkpoints: list[tuple[float, Mixture, float]] = []
        self.checkpoint()

    @property
    def position(self) -> float:
        return self.time if self.axis == "time" else self.step

    @property
    def next_checkpoint(self) -> float:
        return self.checkpoints[-1][0] * _CHECKPOINT_RATIO[self.axis]

    def visit(
        self, weights: Weights, centers: Centers, *, steps: int = 1, time: float = 0.0
    ) -> bool:
        """Move to new parameters. False asks the optimizer to return."""
        self.weights, self.centers, self.time = weights, centers, time
        self.step += steps
        self.advance(steps)
        if self.position >= self.next_checkpoint:
            self.checkpoint()
        if self.ending is None and self.step >= self.steps:
            self.ending = "steps"
        return self.ending is None and not self.outgrown

    @property
    def outgrown(self) -> bool:
        """Whether a center has come close to the edge of the residual's coordinates."""
        return self.residual is not None and not self.residual.covers(self.centers, margin=0.5)

    def checkpoint(self) -> None:
        """Record the true state error, which alone can end a run in success."""
        if self.checkpoints and self.checkpoints[-1][0] == self.position:
            return
        state = Mixture(self.weights, self.centers)
        error = self.loss.gauges["H1"].measure(state)
        if self.goal is not None and error <= 1.001 * self.goal:
            error = self.loss.problem.error(state)
            self.ending = "tolerance" if error <= self.goal else self.ending
        self.checkpoints.append((self.position, state, error))

    def is_limited_by(self, rounding: float) -> bool:
        """Whether the weights amplify this relative rounding to a part of the error that counts."""
        relative = self.checkpoints[-1][2] / (self.loss.problem.solution_norm or 1.0)
        return self.growth * rounding > 1e-3 * relative

    @property
    def growth(self) -> float:
        """Σ|w_j|, in units of one neuron as large as the solution."""
        return float(np.abs(self.weights).sum() / self.loss.weight_scale)

    @property
    def final_loss(self) -> float:
        return self.loss.value(*self.checkpoints[-1][1:])

    def history(self) -> History:
        positions, states, errors = zip(*self.checkpoints, strict=True)
        weights = np.array([state.weights for state in states])
        centers = np.array([state.centers for state in states])
        parameters = np.hstack([weights, centers.reshape(len(weights), -1)])
        return History(
            step=np.array(positions),
            axis=self.axis,
            error=np.array(errors),
            loss=np.array([self.loss.value(*pair) for pair in zip(states, errors, strict=True)]),
            parameter_norm=np.hypot.reduce(np.abs(parameters), axis=1),
            separation=np.array([_separation(x) for x in centers]),
            condition=np.array([_condition(x) for x in centers]),
            weights=weights,
            centers=centers,
        )


def _separation(centers: Centers) -> float:
    first, second = np.triu_indices(len(centers), 1)
    return float(np.hypot.reduce(np.abs(centers[first] - centers[second]), 1).min(initial=np.inf))


def _condition(centers: Centers) -> float:
    """The condition number of the Gram matrix, capped where float64 stops resolving it."""
    eigenvalues = np.linalg.eigvalsh(gram(centers, "H1"))
    return float(1 / max(eigenvalues[0] / eigenvalues[-1], EPS))
