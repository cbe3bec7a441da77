"""Turn a finished run into a `Fit`: did it converge, and if not, what should change?"""

import math

import numpy as np

from coercivity.core.arrays import EPS
from coercivity.core.fit import Fit
from coercivity.core.training.optimizer import Optimizer
from coercivity.core.training.residual import Tangent
from coercivity.core.training.run import Run

# A state is stationary if a second-order polish lowers its loss by less than this share.
_STATIONARY = 1e-6


def judge(run: Run, optimizer: Optimizer, tol: float | None) -> Fit:
    """The result of `run`. Its error is the true state error, whatever the loss was."""
    position, state, _ = run.checkpoints[-1]
    error = run.loss.problem.error(state)
    run.checkpoints[-1] = (position, state, error)
    relative = error / (run.loss.problem.solution_norm or 1.0)
    steps = f"{run.step:,} step{'s' * (run.step != 1)}"
    outcome = f"a relative error of {relative:.2g}"
    converged = run.ending == "tolerance"
    if converged:
        reason = f"Reached {outcome} after {steps}."
    elif tol and run.loss.penalty and run.ending != "diverged" and _is_stationary(run):
        converged = True
        reason = f"Reached a stationary point of the penalized loss after {steps}, with {outcome}."
    else:
        event = {
            "steps": f"Spent its budget of {steps}",
            "time": f"Reached the final time {run.time:.3g}",
            "diverged": f"Diverged after {steps}, and kept the last sound state",
        }.get(str(run.ending), f"Stalled after {steps}")
        missed = f", above tol={tol:g}" if tol else ""
        reason = f"{event}, with {outcome}{missed}. {_advice(run, optimizer, relative)}"
    return Fit(
        state=state,
        width=state.width,
        error=error,
        relative_error=relative,
        converged=converged,
        reason=reason,
        history=run.history(),
    )


def _is_stationary(run: Run) -> bool:
    """Whether the run ended at a minimum. In a flat valley the gradient cannot tell."""
    polish = Run(run.loss, run.weights, run.centers, goal=None, steps=10, advance=lambda _: None)
    Optimizer("varpro", None, None, None).finish(polish)
    return polish.final_loss >= (1 - _STATIONARY) * run.final_loss


def _advice(run: Run, optimizer: Optimizer, relative: float) -> str:
    """The likeliest cause of a miss, and the argument to change."""
    loss = run.loss
    relative_loss = math.sqrt(2 * run.final_loss / loss.scale)
    if run.ending == "diverged":
        return "Lower the learning rate."
    if loss.name == "collocation" and relative_loss < 0.01 * relative:
        return (
            f"The loss is only {run.final_loss:.2g}: the collocation points miss where the state "
            "is wrong. Add points."
        )
    if abs(relative - 1) < 1e-6 and not loss.penalty:
        return "No neuron overlaps the solution: start closer to it."
    if optimizer.name != "varpro" and not _is_stationary(run):
        first = "This is not a minimum:" if run.ending == "stalled" else f"Raise {run.ending}, or"
        return f'{first} use optimizer="varpro", which follows collisions quickly.'
    unfinished = optimizer.name == "varpro" and run.ending == "steps"
    if loss.penalty:
        return "Raise steps." if unfinished else "The penalty biases the state: lower it."
    escape = f"The weights have escaped to {np.abs(run.weights).max():.0e}"
    if run.residual and run.residual.rounding == Tangent.rounding and relative < 1e-4:
        return "Centers that span so large a region or so many axes allow no more. Use cg.solve."
    if run.is_limited_by(EPS):
        return f"{escape}, where rounding limits the error. Use cg.solve."
    if run.growth > 1e3:
        return f"{escape}, as neurons collide. Raise width, or use cg.solve."
    if unfinished:
        halfway = next(error for step, _, error in run.checkpoints if step >= run.step // 2)
        if halfway < 1.05 * run.checkpoints[-1][2]:
            return "The error has almost stopped falling: raise width, or use cg.solve."
        return "Raise steps or tol, or use cg.solve."
    return "No nearby state of this width is better: raise width or restarts, or use cg.solve."
