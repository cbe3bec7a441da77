"""The bridge from lazy training to collision: a Gaussian mixture with a scale α."""

from __future__ import annotations

import jax
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from coercivity.core import checks
from coercivity.core.fit import Fit
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.training.loss import Loss
from coercivity.core.training.run import Run

MAX_PARAMETERS = 256
MAX_STEPS = 5000


@jax.jit
def _velocity(problem: Problem, theta: Float[Array, " k"], alpha: float) -> Float[Array, " k"]:
    """dw/dt = −∂J/∂w / P and dx/dt = −∂J/∂x / α², for θ = (w, x)."""
    width = len(theta) // (problem.dim + 1)
    slope = jax.grad(problem.energy)(Mixture(theta[:width], theta[width:].reshape(width, -1)))
    return -jax.numpy.append(slope.weights / width, slope.centers / alpha / alpha)


def bridge(problem: Problem, centers: ArrayLike, *, alpha: float, time: float = 1e5) -> Fit:
    """Gradient flow of J(v)/α² in (a, x), where v = (α/√P) Σ a_j G(· − x_j) and a(0) = 0.

    The centers move at most ‖u‖ √(t/2)/α, so a large α gives the Galerkin state (16) on the
    first centers, and a small one lets them collide. The result is in terms of the usual weights
    w = αa/√P; `converged` says that the flow reached `time`. P(d + 1) is at most 256.

    >>> from coercivity import gaussian_derivative
    >>> problem = Problem.from_solution(gaussian_derivative(1))
    >>> [round(bridge(problem, [-1.5, 1.5], alpha=a).relative_error, 3) for a in (1000, 1)]
    [0.276, 0.011]
    """
    from scipy.integrate import LSODA
    from scipy.optimize import approx_fprime

    check_problem(problem)
    check_scale(problem)
    start = checks.points("centers", centers, problem.dim)
    width = checks.integer(
        "The number of centers", len(start), 1, MAX_PARAMETERS // (problem.dim + 1)
    )
    alpha, time = checks.positive("alpha", alpha), checks.positive("time", time)
    loss = Loss(problem, "energy", None, None)
    run = Run(
        loss,
        np.zeros(width),
        start,
        goal=None,
        steps=MAX_STEPS,
        advance=lambda _: None,
        axis="time",
    )
    units = np.append(np.full(width, loss.weight_scale), np.ones(start.size))

    def velocity(theta: np.ndarray) -> np.ndarray:
        return np.asarray(_velocity(problem, theta, alpha))

    solver = LSODA(
        lambda _, theta: velocity(theta),
        0,
        np.append(run.weights, start),
        time,
        rtol=1e-8,
        atol=1e-10 * units,
        # LSODA's own differences shrink with the parameter, and are mere noise for one near zero.
        jac=lambda _, theta: approx_fprime(theta, velocity, 1e-8 * (units + np.abs(theta))),
    )
    while solver.status == "running" and run.ending is None:
        solver.step()
        if solver.status == "failed" or not np.isfinite(solver.y).all():
            break
        weights, moved = np.split(solver.y.copy(), [width])
        run.visit(weights, moved.reshape(start.shape), time=solver.t)
    run.checkpoint()
    _, state, error = run.checkpoints[-1]
    reason = f"Followed the flow to t = {run.time:.3g}."
    if run.time < time:
        reason += (
            f" The integrator cannot reach time={time:g}: use a shorter time or a larger alpha."
        )
    return Fit(
        state=state,
        width=width,
        error=error,
        relative_error=error / (problem.solution_norm or 1.0),
        converged=run.time >= time,
        reason=reason,
        history=run.history(),
    ).warn_unless_converged()
