"""The best mixture with nonnegative weights, which is a nonnegative state by construction."""

import numpy as np
from numpy.typing import ArrayLike

from coercivity.core import checks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.fit import Fit, History
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem
from coercivity.core.products import gram, neuron_inner

MAX_CENTERS = 1024


def nonnegative(problem: Problem, centers: ArrayLike) -> Fit:
    """Minimize J over Σ w_j G(· − x_j) with all w_j ≥ 0, for up to 1,024 fixed centers.

    Such neurons cannot cancel, so |w| ≤ (8π)^(d/4) ‖u‖ however close the centers are. The solve
    goes through the Gram matrix, which can limit the relative error to about 1e-7.

    >>> problem = Problem.from_solution(Mixture([2.0, -1.0], [0.0, 40.0]))
    >>> print(np.round(nonnegative(problem, [0.0, 40.0]).state.weights, 9))
    [2. 0.]
    """
    from scipy.optimize import nnls

    check_problem(problem)
    points = checks.points("centers", centers, problem.dim)
    width = checks.integer("The number of centers", len(points), 1, MAX_CENTERS)
    matrix, scale = np.asarray(gram(points)), problem.solution_norm or 1.0
    neuron = np.sqrt(matrix[0, 0])
    solution = without_cancellation("The solution", problem.solution)
    loads = np.asarray(neuron_inner(points, solution)) / neuron / scale
    # With K = BᵀB, the energy is ½‖Bw − c‖² plus a constant.
    eigenvalues, vectors = np.linalg.eigh(matrix / matrix[0, 0])
    kept = eigenvalues > 1e-15 * eigenvalues[-1]
    roots, vectors = np.sqrt(eigenvalues[kept]), vectors[:, kept]
    weights, _ = nnls(roots[:, None] * vectors.T, loads @ vectors / roots, maxiter=200 * width)
    state = Mixture(weights * scale / neuron, points)
    error = problem.error(state)
    return Fit(
        state=state,
        width=width,
        error=error,
        relative_error=error / scale,
        converged=True,
        reason=f"The best nonnegative weights use {np.count_nonzero(weights)} of {width} centers.",
        history=History(step=np.array([width]), error=np.array([error]), axis="width"),
    )
