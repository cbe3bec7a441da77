"""Inner products of states, differentiable in their parameters."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from coercivity.core import checks, heat, hermite, pairs
from coercivity.core.arrays import Array, in_blocks, is_traced, namespace, to_jax
from coercivity.core.function import Function, Resolved
from coercivity.core.jet import Jet, check_indices
from coercivity.core.mesh.panels import Sampled
from coercivity.core.mixture import Mixture
from coercivity.core.state import Atom, Singular, State, Term, check_pair, check_state

EXPONENTS = {"L2": 0, "H1": 1, "H2": 2, "H-1": -1}
"""Each norm is ⟨v, A^k v⟩ in L², with Fourier weight (1 + |ξ|²)^k."""

MAX_GRAM = 16_384


def exponent(norm: str) -> int:
    """The k of a norm's name."""
    return EXPONENTS[checks.choice("norm", norm, EXPONENTS)]


def inner(v: State, u: State, norm: str = "H1") -> jax.Array:
    """The inner product of two states in "L2", "H1", "H2" or "H-1"; works under `jit` and `grad`.

    Do not subtract inner products to get an error: `distance` does that without cancellation.

    >>> G = Mixture([1.0], [0.0])
    >>> round(float(inner(G, G) / inner(G, G, "L2")), 12)
    1.25
    """
    check_pair(v, u)
    return to_jax(terms_inner(v.terms, u.terms, exponent(norm)))


def terms_inner(left: Sequence[Term], right: Sequence[Term], k: int) -> Array:
    """⟨Σ left, A^k Σ right⟩ in L², for terms that are checked already."""
    return sum(atom_inner(a, b, k + i + j) for i, a in left for j, b in right)


def atom_inner(a: Atom, b: Atom, power: int) -> Array:
    """⟨a, A^power b⟩ in L²."""
    xp = namespace(a, b)
    if isinstance(a, Singular):
        return a.inner(b, power)
    if isinstance(a, Mixture):
        # On plain numbers the tiled sum repays its compilation only for very wide mixtures.
        if a is b and a.width > (2 * pairs.TILE if is_traced(a) else 6000):
            return pairs.self_interaction(a.weights, a.centers, 2 * a.time, power)
        return xp.asarray(a.weights) @ b.smoothed(xp.asarray(a.centers), a.time, power)
    if isinstance(a, Jet) and not isinstance(b, Mixture):
        return xp.asarray(a.coefficients) @ _moments(b, a.center, a.indices, power)
    if isinstance(a, Function) and isinstance(b, Function):
        return a.scale * b.scale * _function_inner(a.resolved, b.resolved, power)
    return atom_inner(b, a, power)


def _moments(atom: Atom, center: Array, indices: np.ndarray, power: int) -> Array:
    """⟨A^power ψ_α, atom⟩: derivatives fall on the Hermite functions, so the atom may be rough."""
    if power <= 0:
        return atom.moments(center, indices, power)
    stencil = hermite.operator_stencil(indices)
    return stencil.apply_transpose(_moments(atom, center, stencil.indices, power - 1), len(indices))


def _function_inner(a: Resolved, b: Resolved, power: int) -> float:
    if power <= 0:
        return _sampled_inner(a.sampled, b.solved(-power))
    if power > 1:
        return _function_inner(a.operated(1), b.operated(1), power - 2)
    slopes = (_function_inner(a.derivative(i), b.derivative(i), 0) for i in range(a.formula.dim))
    return _function_inner(a, b, 0) + sum(slopes)


def _sampled_inner(a: Sampled, b: Sampled) -> float:
    common = []
    for first, second in zip(a.mesh, b.mesh, strict=True):
        edges = np.union1d(first, second)
        common.append(
            edges[(edges >= max(first[0], second[0])) & (edges <= min(first[-1], second[-1]))]
        )
    if min(map(len, common)) < 2:
        return 0.0
    return float(np.vdot(a.on(tuple(common)).values, b.on(tuple(common)).values))


def neuron_inner(centers: Any, u: State, norm: str = "H1") -> jax.Array:
    """The inner product of each neuron G(· - x_j) with u, in `norm`; differentiable."""
    check_state("u", u)
    centers, k = checks.points("centers", centers, u.dim), exponent(norm)
    return to_jax(sum(atom.smoothed(centers, 1.0, k + power) for power, atom in u.terms))


def hermite_inner(u: State, center: Any, indices: Any, norm: str = "H1") -> Array:
    """The vector of ⟨ψ_α(· - center), u⟩, one entry for each row α of `indices`."""
    check_state("u", u)
    indices = check_indices("indices", checks.points("indices", indices, u.dim))
    return hermite_loads(u, checks.vector("center", center, u.dim), indices, exponent(norm))


def hermite_loads(u: State, center: Array, indices: np.ndarray, k: int) -> Array:
    """`hermite_inner` for arguments that are checked already, in the norm of exponent k."""
    return sum(_moments(atom, center, indices, k + power) for power, atom in u.terms)


def gram(centers: Any, norm: str = "H1", *, time: float = 1.0) -> jax.Array:
    """The inner products in `norm` of up to 16,384 neurons G_time(· - x_j); differentiable."""
    centers, k = checks.points("centers", centers), exponent(norm)
    checks.integer("The number of centers", len(centers), 1, MAX_GRAM)
    time = checks.positive("time", time)

    def rows(x: Array) -> Array:
        return heat.kernel(pairs.squared_distances(x, centers), 2 * time, k, centers.shape[1])

    cost = len(centers) * pairs.kernel_cost(k)
    return to_jax(in_blocks(namespace(centers), rows, centers, cost))
