"""Collocation: the residual sampled at finitely many points, as in a PINN."""

from typing import Any

import numpy as np
from jaxtyping import Float

from coercivity.core import checks, heat
from coercivity.core.pairs import squared_distances
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.products import gram
from coercivity.core.state import State
from coercivity.residual.estimate import (
    MAX_WIDTH,
    ResidualFit,
    Stability,
    least_residual,
    resolved_stability,
)
from coercivity.residual.norms import pointwise

MAX_ENTRIES = 2 * 10**7


def collocation_loss(problem: Problem, v: State, points: Any) -> float:
    """The mean of (Av - f)(z_i)² over the points; `cg.train` minimizes half of it."""
    return float(np.mean(pointwise(problem, v, points) ** 2))


def collocation_stability(centers: Any, points: Any) -> Stability:
    """The constants of v ↦ (Av)(z_i)/√N, for the N `points` z_i, on the neurons' span in H¹.

    With fewer points than neurons there is a kernel, and `weakest` holds the weights of a state
    of norm 1 that the loss cannot see. Neurons closer than about 0.7 have combinations that
    float64 cannot tell from zero; these are left out, here and in `collocate`.

    >>> collocation_stability([-2, 0, 2], [-1, 1]).kernel_dimension
    1
    """
    centers = checks.points("centers", centers)
    operator = _operator(centers, checks.points("points", points, centers.shape[1]))
    return resolved_stability(operator, _basis(centers))[0]


def collocate(
    problem: Problem, centers: Any, points: Any, *, tol: float | None = 1e-2
) -> ResidualFit:
    """The mixture with these centers and the least collocation loss; if several, least weights.

    The fit warns if its true relative error exceeds `tol`, however small the loss. With tol=None
    it does not warn. The centers come back sorted, and repeated ones count once.

    >>> from coercivity import gaussian_derivative
    >>> problem = Problem.from_solution(gaussian_derivative(1))
    >>> fit = collocate(problem, [-1, 1], [0.0], tol=None)
    >>> fit.loss, round(fit.relative_error, 6)
    (0.0, 1.0)
    """
    check_problem(problem)
    check_scale(problem)
    centers = np.unique(checks.points("centers", centers, problem.dim), axis=0)
    points = checks.points("points", points, problem.dim)
    operator, data = _operator(centers, points), np.asarray(problem.source(points))

    def errors(v: State) -> tuple[float, float]:
        return problem.error(v), problem.solution_norm

    system = operator, data / np.sqrt(len(points))
    return least_residual(centers, system, _basis(centers), errors, tol)


def _operator(centers: np.ndarray, points: np.ndarray) -> Float[np.ndarray, "N P"]:
    checks.integer("The number of centers", len(centers), 1, MAX_WIDTH)
    checks.integer("The number of points", len(points), 1, MAX_ENTRIES // len(centers))
    values = heat.kernel(squared_distances(points, centers), 1.0, 1, centers.shape[1])
    # A neuron that is seen this faintly would get a weight whose square overflows.
    faint = 1e-100 * heat.kernel(np.zeros(1), 1.0, 1, centers.shape[1])[0]
    return np.where(np.abs(values) > faint, values, 0.0) / np.sqrt(len(points))


def _basis(centers: np.ndarray) -> Float[np.ndarray, "n P"]:
    """The neurons in H¹-orthonormal coordinates, less the directions lost in rounding."""
    eigenvalues, vectors = np.linalg.eigh(gram(centers, "H1"))
    kept = eigenvalues > 1e-14 * eigenvalues[-1]
    return np.sqrt(eigenvalues[kept])[:, None] * vectors.T[kept]
