"""Galerkin projection onto jets: the paper's (16) in Hermite coordinates."""

from typing import Any

import numpy as np

from coercivity.core import checks, hermite
from coercivity.core.arrays import unique_rows
from coercivity.core.cancellation import without_cancellation
from coercivity.core.jet import Jet, check_indices
from coercivity.core.problem import Problem, check_problem
from coercivity.core.products import hermite_inner


def project(problem: Problem, indices: Any, center: Any = None) -> Jet:
    """The jet on these multi-indices that is closest to the solution in H¹.

    The Gram matrix is sparse and its condition number is about the order L, whereas that of the
    colliding neurons which the jet stands for grows like h^(-2L).
    """
    check_problem(problem)
    indices = check_indices("indices", checks.points("indices", indices, problem.dim))
    indices = unique_rows(indices)[0]
    center = np.zeros(problem.dim) if center is None else center
    solution = without_cancellation("The solution", problem.solution)
    loads = hermite_inner(solution, center, indices)
    return Jet(solve_gram(hermite.gram_stencil(indices), loads), indices, center)


def solve_gram(gram: hermite.Stencil, loads: np.ndarray, tolerance: float = 1e-16) -> np.ndarray:
    """Solve gram · c = loads. In d = 1 the indices must be in rising order."""
    if gram.indices.shape[1] == 1:
        return _eliminate(gram, loads)
    # Conjugate gradients, written out because importing SciPy's takes longer than a whole solve.
    scale = np.abs(loads).max() or 1.0
    solution, residual = np.zeros(len(loads)), loads / scale
    direction, squared = residual, residual @ residual
    goal = tolerance**2 * squared
    while squared > goal:
        image = gram.apply(direction)
        step = squared / (direction @ image)
        solution, residual = solution + step * direction, residual - step * image
        squared, before = residual @ residual, squared
        direction = residual + squared / before * direction
    return scale * solution


def _eliminate(gram: hermite.Stencil, loads: np.ndarray) -> np.ndarray:
    """Gaussian elimination in d = 1, where ψ_n meets only ψ_(n-2) below it."""
    _, rows, columns, entries = gram
    pivots = np.bincount(rows, entries * (rows == columns), len(loads)).tolist()
    below = (rows > columns).nonzero()[0]
    below = below[rows[below].argsort()]
    links = list(zip(*(part[below].tolist() for part in (rows, columns, entries)), strict=True))
    values = loads.tolist()
    for row, column, entry in links:
        pivots[row] -= entry * entry / pivots[column]
        values[row] -= entry * values[column] / pivots[column]
    for row, column, entry in reversed(links):
        values[column] -= entry * values[row] / pivots[row]
    return np.divide(values, pivots)
