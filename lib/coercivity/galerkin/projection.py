"""The projection (16) on fixed centers, and the condition number of its system."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import ArrayLike, Float, Int

from coercivity.core import checks
from coercivity.core.arrays import binary_exponent, unique_rows
from coercivity.core.fit import Fit, History
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem
from coercivity.core.products import gram
from coercivity.core.training.residual import Centers
from coercivity.galerkin.coordinates import orthonormal_coordinates
from coercivity.galerkin.linear import CUTOFF, LinearSolution, least_squares, rescaled

MAX_CENTERS = 4096
MAX_COORDINATE = 1e100

_WELL_CONDITIONED = 1e6
_APART = 30.0  # at this distance the inner product of two neurons is below 1e-46


@dataclass(frozen=True, kw_only=True, eq=False)
class Projection(Fit):
    """A `Fit` whose state is a `Mixture` on the given centers.

    Attributes:
        condition: The condition number of the H¹ Gram matrix, as `condition_number` gives it.
        rank: How many independent combinations of the neurons were used.
    """

    state: Mixture
    condition: float
    rank: int


def project(problem: Problem, centers: ArrayLike) -> Projection:
    """Minimize J over span{G(· − x_j)}: the H¹-orthogonal projection (16) of the solution.

    Up to 4,096 centers may be arbitrarily close, or repeated. Combinations of neurons that
    float64 cannot tell from zero are left out, and `rank` counts the others; `error` is always
    the true error of the returned state. Outside the range that `condition_number` states, more
    may have to be left out; then the fit warns, and `converged` is false.

    >>> from coercivity import gaussian_derivative
    >>> problem = Problem.from_solution(gaussian_derivative(1))
    >>> fit = project(problem, [-1e-4, 1e-4])
    >>> f"weight {fit.state.weights[0]:.0f}, error {fit.error:.0e}, condition {fit.condition:.0e}"
    'weight 5000, error 4e-10, condition 3e+08'
    """
    check_problem(problem)
    points = _centers(centers, problem.dim)
    # A power of two brings u to norm 1 without rounding, so that no load underflows.
    power = binary_exponent(problem.solution_norm)
    (weights, rank, condition), complete = _solve(Problem(problem.solution * 2.0**-power), points)
    state = Mixture(rescaled(weights, power, "the source"), points)
    error, width = problem.error(state), len(points)
    reason = "The Galerkin system was solved"
    if not complete:
        reason += (
            f" in only {rank} of its {width} directions, so a better state may exist on these "
            "centers. Use fewer centers, or move the closest ones apart"
        )
    elif rank < width:
        reason += f" in the {rank} of its {width} directions that float64 can resolve"
    return Projection(
        state=state,
        width=width,
        error=error,
        relative_error=error / (problem.solution_norm or 1.0),
        converged=complete,
        reason=reason + ".",
        history=History(step=np.array([width]), error=np.array([error]), axis="width"),
        condition=condition,
        rank=rank,
    ).warn_unless_converged()


def condition_number(centers: ArrayLike) -> float:
    """The condition number of the neurons' H¹ Gram matrix; 1e28 stands for anything larger.

    That range holds for each group of nearby centers that differ along at most three axes. The
    group may have a few thousand centers on a line or in the plane, where it spans at most 80, and
    a few hundred in space. Otherwise the Gram matrix itself is used, and the range ends at 1e14.

    >>> f"{condition_number([0, 1e-10]):.3e}"
    '1.143e+21'
    """
    points = _centers(centers)
    return _solve(Problem.from_solution(Mixture([1.0], points[:1])), points)[0].condition


def _solve(problem: Problem, centers: Centers) -> tuple[LinearSolution, bool]:
    """The best weights, and whether they use every direction that float64 can resolve."""
    matrix = np.asarray(gram(centers))
    if _is_crowded(matrix):
        if len(groups := _groups(centers)) > 1:
            return _solve_apart(problem, centers, groups, matrix)
        if coordinates := orthonormal_coordinates(problem, centers):
            return least_squares(*coordinates), True
    eigenvalues, vectors = np.linalg.eigh(matrix)
    kept = eigenvalues > CUTOFF * eigenvalues[-1]
    loads = np.asarray(problem.load(centers))
    weights = vectors[:, kept] @ (loads @ vectors[:, kept] / eigenvalues[kept])
    condition = eigenvalues[-1] / eigenvalues[0] if kept.all() else 1 / CUTOFF
    rank, distinct = int(kept.sum()), len(unique_rows(centers)[0])
    return LinearSolution(weights, rank, float(condition)), rank >= distinct


def _is_crowded(matrix: Float[np.ndarray, "P P"]) -> bool:
    """Whether solving with K would lose digits. Cholesky's method fails early if so."""
    shift = np.linalg.norm(matrix, 1) / _WELL_CONDITIONED
    try:
        np.linalg.cholesky(matrix - shift * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return True
    return False


def _groups(centers: Centers) -> list[Int[np.ndarray, " n"]]:
    """The positions of the centers, split at the wide gaps of the first axis that has any."""
    for coordinate in centers.T:
        order = np.argsort(coordinate)
        if (gaps := np.flatnonzero(np.diff(coordinate[order]) > _APART)).size:
            return np.split(order, gaps + 1)
    return [np.arange(len(centers))]


def _solve_apart(
    problem: Problem,
    centers: Centers,
    groups: list[Int[np.ndarray, " n"]],
    matrix: Float[np.ndarray, "P P"],
) -> tuple[LinearSolution, bool]:
    """Distant groups are orthogonal, so K is block diagonal and each block is solved alone."""
    parts, complete = zip(*(_solve(problem, centers[group]) for group in groups), strict=True)
    weights = np.empty(len(centers))
    weights[np.concatenate(groups)] = np.concatenate([part.weights for part in parts])
    largest = np.array([np.linalg.eigvalsh(matrix[np.ix_(group, group)])[-1] for group in groups])
    condition = np.max(largest.max() / largest * [part.condition for part in parts])
    rank = sum(part.rank for part in parts)
    return LinearSolution(weights, rank, min(float(condition), CUTOFF**-2)), all(complete)


def _centers(centers: ArrayLike, dim: int | None = None) -> Centers:
    points = np.asarray(checks.points("centers", centers, dim))
    checks.integer("The number of centers", len(points), 1, MAX_CENTERS)
    if abs(points).max() > MAX_COORDINATE:
        raise ValueError(f"centers must lie within ±{MAX_COORDINATE:g}, got {abs(points).max():g}.")
    return points
