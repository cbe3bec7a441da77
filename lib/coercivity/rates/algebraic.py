"""The rate P^(-1/(2d)) under the hypotheses of Theorem 5.5. This is not in the paper.

The Hermite functions span the same V_L and are orthogonal in plain L², so no weight is needed.
"""

import math
from typing import Any

import numpy as np
from jaxtyping import Float

from coercivity.core import checks, hermite, projection
from coercivity.core.cancellation import without_cancellation
from coercivity.core.distances import norm
from coercivity.core.jet import Jet
from coercivity.core.problem import Problem, check_problem
from coercivity.core.products import hermite_inner
from coercivity.core.state import State
from coercivity.jets.sampling import integrand
from coercivity.rates.moments import moment_norm

MAX_WORST_ORDER = {1: 512, 2: 24}


def project(problem: Problem, order: int) -> Jet:
    """The state of V_L nearest to the solution in H¹, for L = `order`. It needs only the source.

    >>> from coercivity.rates import target
    >>> problem = target("analytic")
    >>> f"{problem.error(project(problem, order=64)):.2e}"
    '4.62e-05'
    """
    check_problem(problem)
    indices = _indices(order, problem.dim)
    return projection.project(problem, indices)


def taper(degree: Any, order: int) -> Float[np.ndarray, " n"]:
    """χ(n): one up to M/2, then falling linearly to zero at M = `order` + 1."""
    first_omitted = checks.integer("order", order, 0) + 1
    return np.clip(2 - 2 * checks.vector("degree", degree) / first_omitted, 0, 1)


def tapered_projection(u: State, order: int) -> Jet:
    """Su = Σ χ(|α|) (u, ψ_α)_L² ψ_α, the state of V_L that proves the algebraic rate."""
    u = without_cancellation("u", u)
    indices = _indices(order, u.dim)
    coefficients = hermite_inner(u, np.zeros(u.dim), indices, "L2")
    return Jet(taper(indices.sum(axis=1), order) * coefficients, indices)


def size(u: State) -> float:
    """B(u), the root of ‖∇u‖² + ‖D²u‖² + (‖xu‖² + ‖|x|∇u‖²)/4, in dimensions 1 and 2.

    It is at most ‖u‖_H¹_1 + ‖u‖_H², the norm in Theorem 5.5, and is equivalent to it.
    """
    u, unit = integrand("u", u)
    moment, first, second = moment_norm(u, 1), norm(u, "H1"), norm(u, "H2")
    return unit * math.sqrt(second**2 + moment**2 / 4 - 5 * first**2 / 4)


def algebraic_bound(order: int) -> float:
    """1/√M + 2/M with M = L + 1: in every dimension, ‖u - Su‖_H¹ ≤ this times `size(u)`.

    >>> algebraic_bound(15)
    0.375
    """
    first_omitted = checks.integer("order", order, 0) + 1
    return first_omitted**-0.5 + 2 / first_omitted


def worst_ratio(order: int, dim: int = 1, *, method: str = "taper") -> float:
    """The largest H¹ error per unit of `size` over all jets u of order 2L + 8, in d = 1 or 2.

    The approximation in V_L is the "best", the "taper" or the plain "truncation" of the series.
    Error and size are quadratic forms in u, so the worst case is a generalized eigenvalue.
    """
    from scipy.linalg import eigvalsh

    dim = checks.integer("dim", dim, 1, 2)
    order = checks.integer("order", order, 0, MAX_WORST_ORDER[dim])
    method = checks.choice("method", method, ("best", "taper", "truncation"))
    indices = hermite.multi_indices(2 * order + 8, dim)
    degree = indices.sum(axis=1)
    gram, squared_size = np.eye(len(indices)), np.diag(degree + dim / 2)
    for axis in range(dim):
        stencil = hermite.derivative_stencil(indices, axis)
        derivative = np.zeros((len(stencil.indices), len(indices)))
        derivative[stencil.rows, stencil.columns] = stencil.entries
        gram += derivative.T @ derivative
        squared_size += derivative.T * (stencil.indices.sum(axis=1) + dim / 2) @ derivative
    low = degree <= order
    if method == "best":
        squared_error = gram - gram[:, low] @ np.linalg.solve(gram[np.ix_(low, low)], gram[low])
    else:
        lost = 1 - (taper(degree, order) if method == "taper" else low)
        squared_error = lost[:, None] * gram * lost[None]
    last = len(indices) - 1
    return math.sqrt(eigvalsh(squared_error, squared_size, subset_by_index=(last, last))[0])


def _indices(order: int, dim: int) -> np.ndarray:
    return hermite.multi_indices(checks.integer("order", order, 0, hermite.MAX_ORDER), dim)
