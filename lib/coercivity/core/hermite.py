"""The Hermite functions ψ_n = He_n(x) exp(-x²/4) / √(n! √(2π)): the one basis for jets.

They are orthonormal in L², and those of degree at most L span the same space V_L as the
derivatives of G up to order L. Differentiation is a ladder: ψ_n' = (√n ψ_(n-1) - √(n+1) ψ_(n+1))/2.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import Array, namespace, scatter_add, three_term, unique_rows

MAX_ORDER = 1024
"""Past this order the recurrence cannot cross the range of exp(-x²/4) in float64."""

MAX_TERMS = 2_000_000


def functions(x: Array, order: int, time: Array = 0.0) -> Array:
    """ψ_0(x), ..., ψ_order(x) along a new last axis; with `time`, G_time ∗ ψ_n instead.

    At time 1 these are the Hermite coefficients of the neuron G(· - x).
    """
    values, rest = factored(x, order, time)
    values *= rest[..., None]
    return values


def factored(x: Array, order: int, time: Array = 0.0) -> tuple[Array, Array]:
    """`functions` as a table and a factor for each point, which a sum can apply more cheaply.

    Each holds half of the Gaussian, so that neither end of the recurrence underflows.
    """
    xp = namespace(x, time)
    x = xp.asarray(x, dtype=float).clip(-1e6, 1e6)
    half = xp.exp(-x * x / (8 * (1 + time)))
    n = np.arange(order)
    fade = (time - 1) / (time + 1)
    table = three_term(half, x / (1 + time), fade, 1 / np.sqrt(n + 1), np.sqrt(n / (n + 1)))
    return table, half * ((2 * np.pi) ** -0.25 / (1 + time) ** 0.5)


def radius(order: int) -> float:
    """Beyond this distance ψ_0, ..., ψ_order are below 1e-13."""
    return 2 * math.sqrt(order) + 11 / (1 + order) ** 0.12


@lru_cache(maxsize=64)
def gauss_rule(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights that integrate p(x) exp(-x²/2) exactly for deg p < 2n.

    The weights multiply the whole integrand, Gaussian included, so none of them underflows.
    """
    nodes = np.linalg.eigvalsh(np.diag(np.sqrt(np.arange(1.0, n)), -1))
    psi = functions(nodes, n)
    nodes = nodes - psi[:, n] / (math.sqrt(n) * psi[:, n - 1])  # one Newton step
    return nodes, 1 / np.sum(functions(nodes, n - 1) ** 2, axis=1)


def overlaps(shift: Array, rows: int, columns: int, time: Array = 0.0) -> Array:
    """The matrix ⟨ψ_m, G_time ∗ ψ_n(· - shift)⟩ for m ≤ rows and n ≤ columns."""
    if namespace(shift, time) is np and time == shift == 0:
        return np.eye(rows + 1, columns + 1)
    nodes, weights = gauss_rule((rows + columns) // 2 + 1)
    spread = (2 * (1 + time) / (2 + time)) ** 0.5
    x = shift / (2 + time) + spread * nodes
    weighted = functions(x, rows) * (spread * weights[:, None])
    return weighted.T @ functions(x - shift, columns, time)


def multi_indices(order: int, dim: int) -> np.ndarray:
    """All α with |α| ≤ `order`, by rising degree: C(order + dim, dim) rows."""
    check_size(math.comb(order + dim, dim), dim)
    return simplex(np.full(dim, order))


def simplex(orders: np.ndarray) -> np.ndarray:
    """All α with Σ α_i / orders_i ≤ 1, by rising degree."""
    indices, room = np.zeros((1, 0), dtype=int), np.ones(1)
    for order in orders[::-1]:
        parents, degrees = counted_range((room * order + 1 + 1e-9).astype(int))
        indices = np.column_stack([degrees, indices[parents]])
        room = room[parents] - degrees / max(order, 1)
    return indices[np.argsort(indices.sum(axis=1), kind="stable")]


def downward_closure(indices: np.ndarray) -> np.ndarray:
    """Every β that is at most some row of `indices`, entry by entry."""
    for axis in np.flatnonzero(indices.any(axis=0)):
        others, group = unique_rows(np.delete(indices, axis, axis=1))
        highest = np.zeros(len(others), dtype=int)
        np.maximum.at(highest, group, indices[:, axis])
        check_size(int((highest + 1).sum()), indices.shape[1])
        parents, degrees = counted_range(highest + 1)
        indices = np.insert(others[parents], axis, degrees, axis=1)
    return indices


def counted_range(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs (i, k) with 0 ≤ k < counts[i]."""
    parents = np.repeat(np.arange(len(counts)), counts)
    return parents, np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]


def check_size(terms: int, dim: int) -> None:
    """Refuse an index set that would not fit in memory."""
    limit = MAX_TERMS * 3 // max(dim, 3)
    if terms > limit:
        raise checks.TooLargeError(
            f"This jet needs {terms:,} Hermite terms in dimension {dim}, past the limit of "
            f"{limit:,}. Lower its order."
        )


class Stencil(NamedTuple):
    """A sparse matrix from coefficients on one index set to coefficients on `indices`."""

    indices: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    entries: np.ndarray

    def apply(self, coefficients: Array) -> Array:
        """The matrix times a vector."""
        values = namespace(coefficients).asarray(coefficients)[self.columns] * self.entries
        return scatter_add(values, self.rows, len(self.indices))

    def apply_transpose(self, moments: Array, length: int) -> Array:
        """Its transpose times a vector."""
        return scatter_add(moments[self.rows] * self.entries, self.columns, length)


def _stencil(indices: np.ndarray, moves: list[tuple[int, int, np.ndarray]]) -> Stencil:
    """Each move sends ψ_α to entry · ψ_(α + step e_axis)."""
    columns = [np.flatnonzero(entries) for _, _, entries in moves]
    check_size(sum(map(len, columns)) // 3, indices.shape[1])
    targets = [indices[kept] for kept in columns]
    for target, (axis, step, _) in zip(targets, moves, strict=True):
        target[:, axis] += step
    reached, rows = unique_rows(np.concatenate(targets))
    entries = [move[2][kept] for move, kept in zip(moves, columns, strict=True)]
    return Stencil(reached, rows, np.concatenate(columns), np.concatenate(entries))


def derivative_stencil(indices: np.ndarray, axis: int) -> Stencil:
    """∂_axis on the span of `indices`."""
    n = indices[:, axis]
    return _stencil(indices, [(axis, -1, np.sqrt(n) / 2), (axis, 1, -np.sqrt(n + 1) / 2)])


def operator_stencil(indices: np.ndarray) -> Stencil:
    """A = 1 - Δ on the span of `indices`."""
    moves = [(0, 0, _operator_diagonal(indices))]
    for axis, n in enumerate(indices.T):
        moves += [(axis, -2, _operator_coupling(n)), (axis, 2, _operator_coupling(n + 2))]
    return _stencil(indices, moves)


def gram_stencil(indices: np.ndarray) -> Stencil:
    """The H¹ Gram matrix of the ψ_α: A, without the rows that leave `indices`."""
    moves = [(axis, -2, _operator_coupling(n)) for axis, n in enumerate(indices.T)]
    reached, rows, columns, entries = _stencil(
        indices, [(0, 0, _operator_diagonal(indices)), *moves]
    )
    own = np.full(len(reached), -1)
    own[rows[: len(indices)]] = np.arange(len(indices))
    rows, columns, entries = (part[own[rows] >= 0] for part in (own[rows], columns, entries))
    off = slice(len(indices), None)
    mirrored = ([rows, columns[off]], [columns, rows[off]], [entries, entries[off]])
    return Stencil(indices, *map(np.concatenate, mirrored))


def _operator_diagonal(indices: np.ndarray) -> np.ndarray:
    return 1 + (2 * indices + 1).sum(axis=1) / 4


def _operator_coupling(n: np.ndarray) -> np.ndarray:
    """⟨ψ_(n-2), A ψ_n⟩."""
    return -np.sqrt(n * (n - 1)) / 4


def change_basis(
    coefficients: Array, indices: np.ndarray, *, to_hermite: bool
) -> tuple[Array, np.ndarray]:
    """From coefficients of D^α G to those of ψ_α, or back."""
    dim = indices.shape[1]
    table = _basis_table(int(indices.max()), to_hermite)
    coefficients = coefficients * (8 * np.pi) ** (-dim / 4 if to_hermite else dim / 4)
    for axis in np.flatnonzero(indices.any(axis=0)):
        check_size(int((indices[:, axis] // 2 + 1).sum()), dim)
        columns, drops = counted_range(indices[:, axis] // 2 + 1)
        targets = indices[columns]
        targets[:, axis] -= 2 * drops
        entries = table[indices[columns, axis], targets[:, axis]]
        indices, rows = unique_rows(targets)
        coefficients = Stencil(indices, rows, columns, entries).apply(coefficients)
    return coefficients, indices


def _basis_table(order: int, to_hermite: bool) -> np.ndarray:
    """Row m: the m-th derivative of ψ_0 in the ψ_n, or ψ_m in the derivatives of ψ_0."""
    if order > 256:
        raise ValueError(f"Derivatives of G overflow past order 256, and this needs {order}.")
    table, n = np.zeros((order + 1, order + 1)), np.arange(1, order + 1)
    table[0, 0] = 1
    for m in range(order):
        root = math.sqrt(m + 1)
        up, down = (-np.sqrt(n) / 2, np.sqrt(n) / 2) if to_hermite else (-2 / root, -n / (2 * root))
        table[m + 1, 1:] = up * table[m, :-1]
        table[m + 1, :-1] += down * table[m, 1:]
    return table
