"""The best state with fixed centers: Galerkin projection (the paper's §3.3).

Close centers make the Gram matrix K singular in float64 long before the projection stops being
well defined. So we solve least squares with a matrix B for which BᵀB = K: its condition number
is the square root of K's, and it is computed without forming K.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float, Int

from coercivity.core import checks, heat
from coercivity.core.arrays import in_blocks, unique_rows
from coercivity.core.fit import Fit, History
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem
from coercivity.core.products import gram
from coercivity.core.state import State
from coercivity.core.training.chart import Chart, chart_rows
from coercivity.core.training.start import moving_axes

MAX_CENTERS = 4096
MAX_COORDINATE = 1e100

_CUTOFF = 1e-14  # smaller singular values, relative to the largest, are mostly rounding
_WELL_CONDITIONED = 1e6
_MAX_ENTRIES = 2.5e7  # of the matrix B: 200 MB
_APART = 30.0  # at this distance the inner product of two neurons is below 1e-46

Centers = Float[np.ndarray, "P d"]
Coordinates = tuple[Float[np.ndarray, "n P"], Float[np.ndarray, " n"]]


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


class LinearSolution(NamedTuple):
    """Weights, the number of directions used, and the condition number of K = BᵀB."""

    weights: Float[np.ndarray, " P"]
    rank: int
    condition: float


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
    power = int(np.clip(np.frexp(problem.solution_norm)[1], -1000, 1000))
    (weights, rank, condition), complete = _solve(Problem(problem.solution * 2.0**-power), points)
    state = Mixture(_rescaled(weights, power, "the source"), points)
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


def least_squares(
    design: Float[ArrayLike, "n P"], target: Float[ArrayLike, " n"]
) -> LinearSolution:
    """Minimize |Bw − y| over the directions of w that float64 can resolve."""
    B, p = _normalized(_matrix("design", design))
    y, q = _normalized(checks.vector("target", target, len(B)))
    U, sigma, Vt = np.linalg.svd(B, full_matrices=False)
    rank = int(np.sum(sigma > _CUTOFF * sigma[0]))
    weights = (y @ U[:, :rank] / sigma[:rank]) @ Vt[:rank]
    ratio = sigma[0] / sigma[-1] if rank == B.shape[1] else 1 / _CUTOFF
    return LinearSolution(_rescaled(weights, q - p, "target"), rank, float(ratio**2))


def _solve(problem: Problem, centers: Centers) -> tuple[LinearSolution, bool]:
    """The best weights, and whether they use every direction that float64 can resolve."""
    matrix = np.asarray(gram(centers))
    if _is_crowded(matrix):
        if len(groups := _groups(centers)) > 1:
            return _solve_apart(problem, centers, groups, matrix)
        if coordinates := _coordinates(problem, centers):
            return least_squares(*coordinates), True
    eigenvalues, vectors = np.linalg.eigh(matrix)
    kept = eigenvalues > _CUTOFF * eigenvalues[-1]
    loads = np.asarray(problem.load(centers))
    weights = vectors[:, kept] @ (loads @ vectors[:, kept] / eigenvalues[kept])
    condition = eigenvalues[-1] / eigenvalues[0] if kept.all() else 1 / _CUTOFF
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
    return LinearSolution(weights, rank, min(float(condition), _CUTOFF**-2)), all(complete)


def _coordinates(problem: Problem, centers: Centers) -> Coordinates | None:
    """The neurons and u in an H¹-orthonormal basis, as B and y, if B fits in memory."""
    axes = moving_axes(problem, centers)
    rows = chart_rows(centers, axes)
    if rows * len(centers) <= _MAX_ENTRIES:
        chart = Chart(problem.solution, "H1", centers, axes)
        cost = int(rows) * problem.dim
        columns = in_blocks(np, lambda block: chart.features(block).design.T, centers, cost)
        return columns.T, chart.target
    return _fourier_coordinates(problem.source, centers[:, 0]) if problem.dim == 1 else None


def _fourier_coordinates(source: State, centers: Float[np.ndarray, " P"]) -> Coordinates | None:
    """Coordinates for a long row of centers: a Fourier series on an interval that holds them.

    Both f and the neurons are sampled at a heat time that the grid resolves, and the transform
    then moves them to their true times. No neuron has a frequency above 6.5, to rounding.
    """
    step, time, margin = 0.25, 0.125, 18
    x = np.arange(centers.min() // 1 - margin, centers.max() + margin, step)[:, None]
    if len(x) * len(centers) > _MAX_ENTRIES:
        return None
    xi = 2 * np.pi * np.fft.rfftfreq(len(x), step)
    xi = xi[xi < 6.5, None]

    def series(samples: np.ndarray, multiplier: np.ndarray) -> np.ndarray:
        scale = np.sqrt(np.where(xi > 0, 2, 1) * step / len(x))
        coefficients = scale * multiplier * np.fft.rfft(samples, axis=0)[: len(xi)]
        return np.vstack([coefficients.real, coefficients.imag])

    loads = sum(atom.smoothed(x, time, power) for power, atom in source.terms)
    neurons = heat.kernel((x - centers) ** 2, 1 - time, 0, 1)
    multiplier = np.sqrt(1 + xi**2) * np.exp(-time * xi**2)
    return series(neurons, multiplier), series(np.reshape(loads, (-1, 1)), 1 / multiplier)[:, 0]


def _normalized(values: np.ndarray) -> tuple[np.ndarray, int]:
    """The values over 2^p, and the p that brings the largest of them near 1."""
    power = int(np.frexp(np.abs(values).max())[1])
    return np.ldexp(values, -power), power


def _rescaled(weights: Float[np.ndarray, " P"], power: int, data: str) -> Float[np.ndarray, " P"]:
    """The weights times 2^power, unless float64 cannot hold them."""
    exponent = _normalized(weights)[1] + power
    if weights.any() and not -1021 <= exponent <= 1024:
        raise ValueError(
            f"The weights would be about 1e{exponent * np.log10(2):.0f}, which is outside the "
            f"range of float64. Rescale {data}."
        )
    return np.ldexp(weights, power)


def _matrix(name: str, value: ArrayLike) -> Float[np.ndarray, "n P"]:
    matrix = checks.array(name, value)
    if matrix.ndim != 2 or not matrix.any():
        raise ValueError(f"{name} must be a nonzero matrix, but is {matrix}.")
    return matrix


def _centers(centers: ArrayLike, dim: int | None = None) -> Centers:
    points = np.asarray(checks.points("centers", centers, dim))
    checks.integer("The number of centers", len(points), 1, MAX_CENTERS)
    if abs(points).max() > MAX_COORDINATE:
        raise ValueError(f"centers must lie within ±{MAX_COORDINATE:g}, got {abs(points).max():g}.")
    return points
