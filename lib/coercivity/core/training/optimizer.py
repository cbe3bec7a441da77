"""The choice of optimizer and its settings: checked once, then applied to any start."""

import math
from typing import Any

import numpy as np

from coercivity.core import checks
from coercivity.core.training.descent import Units, descend, direction
from coercivity.core.training.joint import Joint
from coercivity.core.training.methods import METHODS
from coercivity.core.training.residual import Centers
from coercivity.core.training.run import Run
from coercivity.core.training.start import moving_axes

_DEFAULT_STEPS = {"varpro": 200, "lm": 500, "lbfgs": 2000, "flow": 5000, "gd": 10**4, "adam": 10**4}
# The default length of a flow, in units of its fastest time scale at the start.
_DEFAULT_DURATION = 1e12


class Optimizer:
    """A named method or an optax transformation, with its budget and its step size."""

    def __init__(
        self, choice: Any, steps: Any, learning_rate: Any, time: Any, *, penalized: bool = False
    ) -> None:
        if isinstance(choice, str):
            self.name = checks.choice("optimizer", choice.replace("-", ""), _DEFAULT_STEPS)
        elif all(callable(getattr(choice, method, None)) for method in ("init", "update")):
            self.name = "optax"
        else:
            raise TypeError(
                f"optimizer must be one of {', '.join(map(repr, _DEFAULT_STEPS))}, or an optax "
                f"optimizer such as optax.adam(0.01), but is {choice!r:.60}."
            )
        if learning_rate is not None and self.name not in ("gd", "adam"):
            raise ValueError(
                f'learning_rate goes with "gd" and "adam", but the optimizer is {self.name!r}, '
                "which sets its own steps. Leave it out."
            )
        if time is not None and self.name != "flow":
            raise ValueError(
                f'time goes with "flow", but the optimizer is {self.name!r}; use steps.'
            )
        self.transformation, self.axis = choice, "time" if self.name == "flow" else "step"
        default_steps = _DEFAULT_STEPS.get(self.name, _DEFAULT_STEPS["adam"])
        if penalized and self.name == "varpro":
            default_steps *= 10  # the residual stays large, so Gauss–Newton converges linearly
        self.steps = default_steps if steps is None else checks.integer("steps", steps, 1, 10**12)
        self.time = None if time is None else checks.positive("time", time)
        self.learning_rate = None
        if learning_rate is not None:
            self.learning_rate = checks.positive("learning_rate", learning_rate)

    def finish(self, run: Run) -> None:
        """Continue `run` until it has an ending, and record where it ended."""
        if run.ending is not None:
            return
        if self.name in METHODS:
            self._on_residuals(run)
        elif self.name == "optax":
            descend(run, self.transformation, Units())
        else:
            self._on_gradients(run)
        run.checkpoint()

    def _on_gradients(self, run: Run) -> None:
        # A given learning rate acts on the raw weights; the default follows the solution's size.
        unit = 1.0 if self.learning_rate else 10.0 ** round(math.log10(run.loss.weight_scale))
        if self.name == "gd":
            rate, loss_unit = self.learning_rate or 1 / _curvature(run, unit), 1.0
        else:  # Adam's ε is absolute, and would freeze a problem whose loss is small throughout
            rate, loss_unit = self.learning_rate or 1e-2, run.loss.scale
        descend(run, direction(self.name), Units(weight=unit, loss=loss_unit, step=-rate))

    def _on_residuals(self, run: Run) -> None:
        axes = moving_axes(run.loss.problem, run.centers)
        if self.name == "flow":
            run.final_time = self.time or _DEFAULT_DURATION / _curvature(run, 1.0)
        else:
            run.centers = _parted(run.centers, axes[0])
        finer = None
        while run.ending is None:
            before, run.residual = run.step, finer or run.loss.residual(run.centers, axes)
            METHODS[self.name](run.residual, run.weights, run.centers, run)
            if run.ending is None and run.time >= run.final_time:
                run.ending = "time"
            elif run.ending is None and (run.step == before or not run.outgrown):
                run.checkpoint()
                finer = run.residual.refined(run.centers)
                if finer is None or not run.is_limited_by(run.residual.rounding):
                    run.ending = run.ending or "stalled"


def _curvature(run: Run, weight_unit: float) -> float:
    residual = run.loss.residual(run.centers, moving_axes(run.loss.problem, run.centers))
    return Joint(residual, run.loss, run.weights, run.centers, unit=weight_unit).curvature()


def _parted(centers: Centers, axis: int) -> Centers:
    """Move repeated centers slightly apart, since equal neurons would otherwise move as one."""
    gaps = np.abs(centers[:, None] - centers[None]).max(axis=-1)
    parted = centers.copy()
    parted[:, axis] += 0.1 * np.tril(gaps < 1e-12, -1).sum(axis=1)
    return parted
