"""The operator (28) and its eigenfunctions (Proposition A.1), with the weight K = exp(|x|²/4)."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coercivity.core import checks, hermite
from coercivity.core.arrays import to_jax
from coercivity.core.cancellation import without_cancellation
from coercivity.core.formula import Formula
from coercivity.core.jet import Jet, check_indices
from coercivity.core.mesh import panels
from coercivity.core.state import State


def weighted_operator(v: Callable, x: Any) -> Float[jax.Array, " n"]:
    """(𝓛v)(x) = -Δv - x·∇v/2, the paper's (28), by automatic differentiation.

    `v` is a state or a JAX function of one point, and `x` has shape (n, d), or (n,) in d = 1.

    >>> weighted_operator(lambda x: x[0] ** 2, [0.0, 3.0]).tolist()
    [-2.0, -11.0]
    """
    v, dim = (without_cancellation("v", v), v.dim) if isinstance(v, State) else (v, None)
    points = checks.points("x", x, dim)
    value = Formula(v, points.shape[1], "v").at_point

    def at(point: jax.Array) -> jax.Array:
        return -jnp.trace(jax.hessian(value)(point)) - point @ jax.grad(value)(point) / 2

    return to_jax(checks.array("𝓛v", jax.jit(jax.vmap(at))(points)))


def eigenvalue(order: int, dim: int = 1) -> float:
    """μ_n = (d + n)/2, the eigenvalue of (28) on the derivatives of G of total order n."""
    return (checks.integer("dim", dim) + checks.integer("order", order, 0)) / 2


def eigenfunction(alpha: Any) -> Jet:
    """g_α, the multiple of (-1)^|α| D^α G that has norm one in L²(K).

    >>> round(float(eigenfunction(0)(0.0)) * (4 * np.pi) ** 0.25, 12)
    1.0
    """
    top = check_indices("alpha", checks.vector("alpha", alpha)[None])
    indices = hermite.downward_closure(top)
    columns = [
        _in_hermite_basis(n)[degrees, n] for n, degrees in zip(top[0], indices.T, strict=True)
    ]
    same_parity = ((top - indices) % 2 == 0).all(axis=1)
    return Jet(reduce(np.multiply, columns)[same_parity], indices[same_parity])


def conjugated(x: np.ndarray, order: int) -> Float[np.ndarray, "n order+1"]:
    """√K g_n for n ≤ `order` on the line: the Hermite functions, stretched by √2."""
    return 2**-0.25 * hermite.functions(x / np.sqrt(2), order)


def synthesize(coefficients: np.ndarray) -> Jet:
    """The jet Σ c_α g_α over |α| ≤ L, from an array with L + 1 entries along each axis."""
    order, dim = len(coefficients) - 1, coefficients.ndim
    indices = hermite.multi_indices(order, dim)
    kept = truncated(coefficients, order)
    return Jet(panels.contract(kept, [_in_hermite_basis(order)] * dim)[tuple(indices.T)], indices)


def truncated(coefficients: np.ndarray, order: int) -> np.ndarray:
    """The array with every entry of total degree above `order` set to zero."""
    return np.where(np.indices(coefficients.shape).sum(axis=0) <= order, coefficients, 0.0)


def _in_hermite_basis(order: int) -> np.ndarray:
    """The triangular matrix ⟨ψ_m, g_n⟩ of plain L² products."""
    x, weights = hermite.gauss_rule(order + 1)
    weighted = hermite.functions(x, order) * (weights * np.exp(-x * x / 8))[:, None]
    return np.triu(weighted.T @ conjugated(x, order))
