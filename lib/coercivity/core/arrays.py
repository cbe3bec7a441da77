"""One kernel, two engines: JAX while it traces, NumPy otherwise.

Compiling takes longer than most of this library's calls, so a kernel asks `namespace` for its
array module. Under `jit`, `grad` or `vmap` it is ordinary JAX; on numbers it compiles nothing.
"""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any
"""A NumPy array, a JAX array or a tracer."""

EPS = float(np.finfo(float).eps)

BLOCK_ENTRIES = 2**18
"""Entries in the largest temporary of a blocked loop: 2 MB, which stays in cache."""


def is_traced(*trees: object) -> bool:
    """Whether JAX is tracing any array in `trees`."""
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree_util.tree_leaves(trees))


def namespace(*trees: object) -> Any:
    """`jax.numpy` if any array in `trees` is traced, else `numpy`."""
    return jnp if is_traced(*trees) else np


def to_jax(array: Array) -> jax.Array:
    """The result as callers expect it, whichever engine made it."""
    return array if isinstance(array, jax.Array) else jax.device_put(np.asarray(array))


def three_term(first: Array, x: Array, fade: Array, up: np.ndarray, down: np.ndarray) -> Array:
    """p_0 = `first` and p_(n+1) = up_n x p_n + down_n `fade` p_(n-1), along a new last axis."""

    def step(pair: tuple[Array, Array], factors: tuple[Array, Array]) -> tuple[Any, Array]:
        following = factors[0] * x * pair[1] + factors[1] * fade * pair[0]
        return (pair[1], following), following

    if is_traced(first, x):
        _, rest = jax.lax.scan(step, (0 * first, first), (up, down))
        return jnp.moveaxis(jnp.concatenate([first[None], rest]), 0, -1)
    values = np.empty((len(up) + 1, *first.shape))
    values[0] = last = first
    np.multiply.outer(up, x, out=values[1:])
    before = 0 * first
    for n, factor in enumerate(down.tolist(), start=1):  # the same step, in place
        row = values[n, ...]
        row *= last
        row += factor * fade * before
        before, last = last, row
    return values.transpose(*range(1, values.ndim), 0)


def in_blocks(xp: Any, kernel: Callable[[Array], Array], points: Array, cost: int) -> Array:
    """`kernel(points)`, a few rows at a time, where each row needs `cost` temporary entries.

    Memory stays bounded under `grad` too, which recomputes each block instead of storing it.
    """
    points, rows = xp.asarray(points), max(8, BLOCK_ENTRIES // cost)
    if len(points) <= rows:
        return kernel(points)
    if xp is np:
        return np.concatenate([kernel(points[i : i + rows]) for i in range(0, len(points), rows)])
    padded = jnp.pad(points, ((0, -len(points) % rows), (0, 0)), mode="edge")
    blocks = jax.lax.map(jax.checkpoint(kernel), padded.reshape(-1, rows, points.shape[1]))
    return blocks.reshape(-1, *blocks.shape[2:])[: len(points)]


def binary_exponent(size: float) -> int:
    """The p with 2^p near `size`, within the range where float64 also holds 2^-p."""
    return min(max(math.frexp(size)[1], -1000), 1000)


def scatter_add(values: Array, positions: np.ndarray, length: int) -> Array:
    """The vector of `length` whose entry p is the sum of the `values` at `positions == p`."""
    if is_traced(values):
        return jnp.zeros(length).at[positions].add(values)
    return np.bincount(positions, np.asarray(values), length)


def unique_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, and where each row went. Many times faster than `np.unique(axis=0)`."""
    order = np.lexsort(rows.T[::-1]) if rows.shape[1] else np.arange(len(rows))
    ordered, is_new = rows[order], np.ones(len(rows), dtype=bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    positions = np.empty(len(rows), dtype=int)
    positions[order] = is_new.cumsum() - 1
    return ordered[is_new], positions
