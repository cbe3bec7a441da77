"""The result of every solver: a state, its true error, and why the run stopped.

A subclass of `Fit` that adds fields is declared with the same `dataclass` options.
"""

from __future__ import annotations

import importlib
import inspect
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from jaxtyping import Float, Real

if TYPE_CHECKING:
    from coercivity import State


class ConvergenceWarning(UserWarning):
    """A run stopped short of its tolerance. `Fit.reason` says why."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class History:
    """What a run recorded, one entry a checkpoint. Columns that do not apply are None.

    Attributes:
        step: Where each checkpoint lies on the axis called `axis`.
        error: The state error ‖v − u‖ in H¹.
        axis: What `step` counts: "step", "time" for a flow, "width" for a refinement.
        loss: The quantity that was minimized, less any constant.
        parameter_norm: The Euclidean norm ‖Θ‖ of all the parameters.
        separation: The smallest distance between two centers (infinite at width 1).
        condition: The condition number of the neurons' H¹ Gram matrix.
        weights: The weights at each checkpoint.
        centers: The centers at each checkpoint.
    """

    step: Real[np.ndarray, " n"]
    error: Float[np.ndarray, " n"]
    axis: str = "step"
    loss: Float[np.ndarray, " n"] | None = None
    parameter_norm: Float[np.ndarray, " n"] | None = None
    separation: Float[np.ndarray, " n"] | None = None
    condition: Float[np.ndarray, " n"] | None = None
    weights: Float[np.ndarray, "n P"] | None = None
    centers: Float[np.ndarray, "n P d"] | None = None

    @property
    def energy_gap(self) -> Float[np.ndarray, " n"]:
        """J(v) − J(u), as ½‖v − u‖² by the identity (11), so that nothing cancels."""
        return np.asarray(self.error) ** 2 / 2

    @property
    def weight_norm(self) -> Float[np.ndarray, " n"] | None:
        """The Euclidean norm ‖w‖ of the weights alone."""
        return None if self.weights is None else np.hypot.reduce(np.abs(self.weights), axis=1)

    def __len__(self) -> int:
        return len(self.step)

    def __repr__(self) -> str:
        columns = [name for name, value in vars(self).items() if isinstance(value, np.ndarray)]
        return f"History({len(self)} checkpoints of {', '.join(columns)})"

    def plot(self) -> Any:
        """Draw the recorded columns side by side, and return the Matplotlib figure."""
        # Imported on demand, so that the kernels never load Matplotlib.
        return importlib.import_module("coercivity.plots.history").plot_history(self)


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    """A computed state and the evidence for it.

    Attributes:
        state: The computed state v.
        width: Its number of neurons P, counted as in the paper.
        error: The true state error ‖v − u‖ in H¹, whatever loss was minimized.
        relative_error: The same, divided by ‖u‖.
        converged: Whether the run met its tolerance.
        reason: Why it stopped, in a sentence.
        history: What it recorded on the way.
    """

    state: State = field(repr=False)
    width: int
    error: float
    relative_error: float
    converged: bool
    reason: str
    history: History = field(repr=False)

    def plot(self) -> Any:
        """Draw the history, and return the Matplotlib figure."""
        return self.history.plot()

    def warn_unless_converged(self) -> Self:
        """Issue a `ConvergenceWarning` if the tolerance was missed, and return the fit."""
        if not self.converged:
            warnings.warn(self.reason, ConvergenceWarning, stacklevel=_depth_of_caller())
        return self


def _depth_of_caller() -> int:
    """The `stacklevel` that blames the first line outside this library."""
    library, frame, depth = Path(__file__).parents[1], inspect.currentframe(), 0
    while frame is not None and Path(frame.f_code.co_filename).is_relative_to(library):
        frame, depth = frame.f_back, depth + 1
    return depth
