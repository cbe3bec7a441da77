"""A function beside its gradient on a tensor grid, in an array of shape (d + 1, n₁, …, n_d)."""

from collections.abc import Callable
from functools import partial

import jax
import numpy as np
from numpy.polynomial import legendre

from coercivity.core.arrays import Array, in_blocks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.function import Function
from coercivity.core.mesh import panels
from coercivity.core.state import State, combine

Axes = list[np.ndarray]
OnGrid = Callable[[Axes], np.ndarray]

_BATCH = 2048


def with_gradients(function: Callable[[Array], Array], points: Array) -> Array:
    """For a function of one point: its values in the first row, and its gradients below."""
    # Forward mode, because reverse mode lets NaN leak out of the unused branch of a `where`.
    gradients, values = jax.vmap(jax.jacfwd(lambda x: (function(x),) * 2, has_aux=True))(points)
    return jax.numpy.vstack([values, gradients.T])


def in_batches(function: Callable[[Array], Array], axes: Axes) -> np.ndarray:
    """A compiled `with_gradients`, on batches of one size so that it compiles only once."""
    grid = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
    points = grid.reshape(-1, len(axes))
    padded = np.pad(points, ((0, -len(points) % _BATCH), (0, 0)), mode="edge")
    rows = np.hstack([function(batch) for batch in padded.reshape(-1, _BATCH, len(axes))])
    return rows[:, : len(points)].reshape(-1, *grid.shape[:-1])


def of_state(state: State) -> OnGrid:
    """The map from rising coordinates to the state and its gradient on their grid."""
    parts: list[OnGrid] = []
    formulas = []
    for term in without_cancellation("The solution", state).terms:
        if isinstance(term.atom, Function) and term.power < 0:
            sampled = term.atom.resolved.solved(-term.power)
            parts.append(partial(_of_samples, sampled, float(term.atom.scale)))
        else:
            formulas.append(term)
    if formulas:
        rest = combine(formulas)
        compiled = jax.jit(partial(with_gradients, lambda x: rest(x[None])[0]))
        parts.append(partial(in_batches, compiled))
    return lambda axes: np.sum([part(axes) for part in parts], axis=0)


def _of_samples(sampled: panels.Sampled, scale: float, axes: Axes) -> np.ndarray:
    """A piecewise polynomial is differentiated exactly, one axis at a time, with no compilation."""
    rows = [sampled.values]
    for edges, x in zip(sampled.mesh, axes, strict=True):
        rows = [*(_along(row, edges, x, 0) for row in rows), _along(rows[0], edges, x, 1)]
    return scale * np.stack(rows)


def _along(values: np.ndarray, edges: np.ndarray, x: np.ndarray, order: int) -> np.ndarray:
    """The derivative of this order at x along the first axis, which then moves last."""
    degrees = np.arange(panels.NODES)
    matrix = legendre.legder(np.sqrt(degrees + 0.5)[:, None] * panels.to_legendre(), order)
    blocks = values.reshape(len(edges) - 1, panels.NODES, -1)
    result, cuts = np.zeros((len(x), blocks.shape[-1])), np.searchsorted(x, edges)
    for panel in np.flatnonzero(np.diff(cuts)):
        inside, half = slice(*cuts[panel : panel + 2]), (edges[panel + 1] - edges[panel]) / 2
        series = partial(_legendre_sum, matrix @ blocks[panel] / half ** (order + 0.5))
        result[inside] = in_blocks(np, series, (x[inside] - edges[panel]) / half - 1, panels.NODES)
    return panels.rotate(result.reshape(len(x), *values.shape[1:]))


def _legendre_sum(coefficients: np.ndarray, y: np.ndarray) -> np.ndarray:
    return legendre.legvander(y, len(coefficients) - 1) @ coefficients
