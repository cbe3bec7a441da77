"""Sums of a radial kernel over all pairs of neurons, in O(P) memory."""

from functools import partial, reduce

import jax
import jax.numpy as jnp
import numpy as np

from coercivity.core import heat
from coercivity.core.arrays import Array, namespace

TILE = 128


def kernel_cost(power: int) -> int:
    """Temporary entries for one value of A^power G_t: negative powers are sums of heat kernels."""
    return 1 if power >= 0 else 64


def squared_distances(x: Array, y: Array) -> Array:
    """|x_i - y_j|² from the differences, which keeps its digits for close points far out."""
    xp = namespace(x, y)
    rows, columns = xp.asarray(x).T, xp.asarray(y).T

    def add_axis(axis: Array, total: Array) -> Array:
        return total + (rows[axis][:, None] - columns[axis][None]) ** 2

    if xp is np:
        with np.errstate(over="ignore"):  # an infinite distance gives the right kernel, 0
            return reduce(lambda total, axis: add_axis(axis, total), range(len(rows)), 0.0)
    # A loop, because XLA does not vectorize the unrolled sum: it ran four times slower.
    return jax.lax.fori_loop(1, len(rows), add_axis, add_axis(0, 0.0))


@partial(jax.custom_jvp, nondiff_argnums=(2, 3))
def self_interaction(weights: Array, centers: Array, time: float, power: int) -> Array:
    """Σ_ij w_i w_j (A^power G_time)(x_i - x_j), with P²/2 exponentials, gradient included."""
    return weights @ _fields(weights, centers, time, power)[0]


@self_interaction.defjvp
def _self_interaction_jvp(
    time: float, power: int, primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    weights = primals[0]
    potential, force = _fields(*primals, time, power)
    change = potential @ tangents[0] + jnp.sum(weights[:, None] * force * tangents[1])
    return weights @ potential, 2 * change


@partial(jax.jit, static_argnums=(2, 3))
def _fields(weights: Array, centers: Array, time: float, power: int) -> tuple[Array, Array]:
    """φ = Σ_j w_j (A^power G_time)(· - x_j) and ∇φ at the centers; each pair of tiles met once."""
    width, dim = centers.shape
    # Neurons run along the last axis, which is the one that vectorizes.
    w = jnp.pad(weights, (0, -width % TILE)).reshape(-1, 1, TILE)
    x = jnp.pad(centers, ((0, -width % TILE), (0, 0)), mode="edge").reshape(-1, TILE, dim)
    x = x.swapaxes(1, 2)
    near_zero = x - jax.lax.stop_gradient(x[:1, :, :1])  # keeps the force from cancelling far out
    charges = jnp.concatenate([w, w * near_zero], axis=1)

    def add_pair(sums: Array, pair: tuple[Array, Array]) -> tuple[Array, None]:
        i, j = pair
        squared = squared_distances(x[i].T, x[j].T)
        profile = partial(heat.kernel, time=time, power=power, dim=dim)
        values, slopes = jax.jvp(profile, (squared,), (jnp.ones_like(squared),))
        on_i = jnp.concatenate([(values @ w[j, 0])[None], charges[j] @ slopes.T])
        on_j = jnp.concatenate([(w[i, 0] @ values)[None], charges[i] @ slopes])
        return sums.at[i].add(on_i).at[j].add((i != j) * on_j), None

    start = jnp.zeros((len(w), dim + 2, TILE))
    sums, _ = jax.lax.scan(add_pair, start, np.triu_indices(len(w)))
    force = 2 * (near_zero * sums[:, 1:2] - sums[:, 2:])
    return sums[:, 0].reshape(-1)[:width], force.swapaxes(1, 2).reshape(-1, dim)[:width]
