"""Piecewise polynomials on a tensor product of Gauss–Legendre panels.

A function is stored as √(quadrature weight) × value at each node. These coordinates are
orthonormal: the Euclidean norm of the array is the L² norm of the function.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from coercivity.core.arrays import Array, in_blocks, namespace, three_term

NODES = 24
"""Gauss nodes on each panel."""

Mesh = tuple[np.ndarray, ...]
"""The panel edges along each axis."""


@cache
def gauss_rule(n: int = NODES) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Legendre nodes and weights on [-1, 1]."""
    return np.polynomial.legendre.leggauss(n)


def legendre(y: Array) -> Array:
    """The orthonormal Legendre polynomials of degree below `NODES`, along a new last axis."""
    n = np.arange(NODES)
    jacobi = n / np.sqrt(np.abs(4 * n * n - 1))
    return three_term(0 * y + 0.5**0.5, y, 1.0, 1 / jacobi[1:], -jacobi[:-1] / jacobi[1:])


@cache
def to_legendre() -> np.ndarray:
    """The orthogonal matrix from a panel's stored values to its Legendre coefficients."""
    y, weights = gauss_rule()
    return np.linalg.inv(legendre(y) * np.sqrt(weights)[:, None])


def cardinal(y: Array, half_width: Array) -> Array:
    """What each stored value of a panel contributes at the local coordinate y in [-1, 1]."""
    return legendre(y) @ to_legendre() / half_width**0.5


def nodes(edges: np.ndarray, count: int = NODES) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of the panels between `edges`, and the square roots of their weights."""
    y, weights = gauss_rule(count)
    half = (edges[1:, None] - edges[:-1, None]) / 2
    return (edges[:-1, None] + half + half * y).ravel(), (half**0.5 * weights**0.5).ravel()


def lattice(anchors: np.ndarray, radius: float, step: float) -> np.ndarray:
    """Multiples of `step` that cover everything within `radius` of `anchors`."""
    first, last = np.floor((anchors - radius) / step), np.ceil((anchors + radius) / step)
    if len(anchors) == 1:
        return np.arange(first[0], last[0] + 1) * step
    span = np.arange(np.floor(2 * radius / step) + 1)
    return np.union1d(np.unique(first)[:, None] + span, np.unique(last)[:, None] - span) * step


def resample(values: Array, edges: np.ndarray, finer: np.ndarray) -> Array:
    """Along the first axis, the same function on panels that subdivide or extend these."""
    if np.array_equal(edges, finer):
        return values
    left, right = finer[:-1], finer[1:]
    parent = edges[1:-1].searchsorted(left, side="right")
    inside = (left >= edges[0]) & (left < edges[-1])
    scale = inside / (edges[parent + 1] - edges[parent])
    # Dyadic panels sit in their parents in only a few ways, and each way needs one matrix.
    starts, shares = ((left - edges[parent]) * scale).tolist(), ((right - left) * scale).tolist()
    matrices = np.array(list(map(_restriction, starts, shares)))
    blocks = values.reshape(len(edges) - 1, NODES, -1)
    return (matrices @ blocks[parent]).reshape(-1, *values.shape[1:])


@lru_cache(maxsize=4096)
def _restriction(start: float, share: float) -> np.ndarray:
    """From a panel to the part of it that begins at the fraction `start` and covers `share`."""
    y, weights = gauss_rule()
    return cardinal(2 * start - 1 + share * (1 + y), 1.0) * np.sqrt(share * weights)[:, None]


def halves() -> np.ndarray:
    """The isometry from a panel to its two halves."""
    return np.concatenate([_restriction(0.0, 0.5), _restriction(0.5, 0.5)])


def rotate(values: Array) -> Array:
    """Move the first axis last, so that d steps visit every axis and restore their order."""
    return values.transpose(*range(1, values.ndim), 0)


def contract(core: Array, factors: list[Array]) -> Array:
    """Apply one matrix along each axis of `core`."""
    for factor in factors:
        core = (core.reshape(len(core), -1).T @ factor.T).reshape(*core.shape[1:], len(factor))
    return core


class Sampled(NamedTuple):
    """A piecewise polynomial, zero outside its mesh."""

    mesh: Mesh
    values: np.ndarray

    def on(self, finer: Mesh) -> "Sampled":
        """The same function on a mesh that subdivides or extends this one."""
        values = self.values
        for edges, new_edges in zip(self.mesh, finer, strict=True):
            values = rotate(resample(values, edges, new_edges))
        return Sampled(finer, values)

    def at(self, points: Array) -> Array:
        """Values at points of shape (n, d); differentiable in them."""
        xp, dim = namespace(points), len(self.mesh)
        split = self.values.reshape([n for edges in self.mesh for n in (len(edges) - 1, NODES)])

        def values(x: Array) -> Array:
            index, bases = [], []
            for axis, edges in enumerate(map(xp.asarray, self.mesh)):
                clipped = xp.clip(x[:, axis], edges[0], edges[-1])
                panel = xp.clip(xp.searchsorted(edges, clipped) - 1, 0, len(edges) - 2)
                half = (edges[panel + 1] - edges[panel]) / 2
                basis = cardinal((clipped - edges[panel]) / half - 1, half[:, None])
                bases.append(basis * (clipped == x[:, axis])[:, None])
                index += [panel, slice(None)]
            block = xp.asarray(split)[tuple(index)]
            for basis in bases:
                block = xp.einsum("ni...,ni->n...", block, basis)
            return block

        return in_blocks(xp, values, points, NODES**dim)
