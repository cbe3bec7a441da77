"""The loss (47) on three mixtures, as a least-squares problem in the weights.

States are written in Fourier coordinates, where neurons are subtracted before anything is
squared. That keeps the digits which a Gram matrix loses when neurons collide.
"""

import math
from functools import cache

import numpy as np
from jaxtyping import Float, Int
from scipy.linalg import lapack

from coercivity.core import checks
from coercivity.core.mesh.panels import gauss_rule
from coercivity.core.training.least_squares import Elimination, eliminate
from coercivity.hyco.functional import Coupling
from coercivity.hyco.sensors import Observations

BAND = 5.5
"""The frequency beyond which Ĝ² = exp(-2|ξ|²) is negligible, even for a high derivative."""

WEIGHT_CHARGE = 1e-11
"""A ridge on the weights. The minimum of (47) is not zero, so their rounding enters the loss at
first order, and without this it hides the descent once they pass about 1e11."""

MAX_ENTRIES = 2 * 10**8
"""In the matrix of coordinates, which bounds the time of a step. It is never held whole."""
BLOCK = 256
MAX_DIAMETER = 1000.0


def best_weights(
    sensors: Observations,
    y: Float[np.ndarray, " N"],
    coupling: Coupling,
    centers: Float[np.ndarray, "P d"],
    roles: Int[np.ndarray, " P"],
) -> Elimination:
    """Minimize (47) over the weights. A neuron's role is 0 in f_*, 1 in u_phy and 2 in u_syn."""
    neurons = neuron_coordinates(centers, roles == 0)
    springs = [neurons * stretch[roles][None, :, None] for stretch in coupling.stretches]
    readings = sensors.measure_neurons(centers) * (roles == 2)[None, :, None]
    columns = np.concatenate([*springs, readings / np.sqrt(len(y))])
    target = np.concatenate([np.zeros(3 * len(neurons)), y / np.sqrt(len(y))])
    return eliminate(columns[..., 0], columns[..., 1:], target, rounding=WEIGHT_CHARGE)


def neuron_coordinates(
    centers: Float[np.ndarray, "P d"], is_source: np.ndarray
) -> Float[np.ndarray, "m P 1+d"]:
    """Each neuron and its gradient in x_j, in an H¹-orthonormal basis; a source enters as A⁻¹G."""
    (width, dim), offsets = centers.shape, centers - centers.mean(axis=0, keepdims=True)
    diameter = 2 * float(np.linalg.norm(offsets, axis=1).max())
    xi, weights = _frequency_rule(dim, math.ceil(diameter), width * (1 + dim))
    blocks = (
        _waves(xi[k : k + BLOCK], weights[k : k + BLOCK], offsets, is_source)
        for k in range(0, len(xi), BLOCK)
    )
    columns = width * (1 + dim)
    if 2 * len(xi) <= max(columns, 2 * BLOCK):
        return np.reshape(np.linalg.qr(np.vstack(list(blocks)), mode="r"), (-1, width, 1 + dim))
    triangle = np.zeros((columns, columns), order="F")
    for block in blocks:  # QR of the triangle so far, with the block beneath it
        triangle = lapack.dtpqrt(0, min(32, columns), triangle, block, overwrite_a=True)[0]
    return triangle.reshape(-1, width, 1 + dim)


def _waves(
    xi: np.ndarray, weights: np.ndarray, centers: np.ndarray, is_source: np.ndarray
) -> np.ndarray:
    """The weighted transforms of the neurons and their gradients: real rows, then imaginary."""
    symbol = 1 + (xi**2).sum(axis=1, keepdims=True)
    amplitude = np.sqrt(weights[:, None] * symbol) * np.exp(1 - symbol)
    waves = amplitude * np.where(is_source[None], 1 / symbol, 1) * np.exp(-1j * (xi @ centers.T))
    columns = waves[:, :, None] * np.hstack([np.ones_like(symbol), -1j * xi])[:, None]
    return np.concatenate([columns.real, columns.imag]).reshape(2 * len(xi), -1)


def _frequency_rule(dim: int, diameter: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes in a half space and weights for (2π)^(-d) ∫ dξ, exact for centers this far apart."""
    # Polar coordinates, because a lattice would need a long period for the slow tail of A⁻¹G.
    if diameter <= MAX_DIAMETER:
        nodes, weights = gauss_rule(28 + math.ceil(0.27 * BAND * diameter))
        radii, weights = BAND * (1 + nodes) / 2, BAND * weights / (2 * np.pi) ** dim
        phases = np.minimum(radii, 4.3) * diameter  # beyond that radius, aliases weigh nothing
        counts = np.ceil(phases / 2 + 3 * np.cbrt(phases) + 3).astype(int).tolist()
        if 2 * max(columns, 100) * sum(count ** (dim - 1) for count in counts) <= MAX_ENTRIES:
            shells = [_half_sphere(dim, count if dim > 1 else 1) for count in counts]
            pairs = list(zip(radii, weights, shells, strict=True))
            return (
                np.concatenate([r * directions for r, _, (directions, _) in pairs]),
                np.concatenate([w * r ** (dim - 1) * areas for r, w, (_, areas) in pairs]),
            )
    raise checks.TooLargeError(
        f"{columns // (1 + dim)} neurons spread over a distance of {diameter} in dimension {dim} "
        "are too many to train together. Use smaller widths or a smaller region, or call "
        "cg.hyco.minimize, which needs no neurons."
    )


@cache
def _half_sphere(dim: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Directions and areas that, with their opposites, are exact below degree 2·count."""
    if dim == 1:
        return np.ones((1, 1)), np.ones(1)
    angles = np.pi * np.arange(count) / count
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    if dim == 2:
        return circle, np.full(count, np.pi / count)
    heights, weights = gauss_rule(count)
    rings = np.kron(np.sqrt(1 - heights**2)[:, None], circle)
    return np.column_stack([rings, heights.repeat(count)]), weights.repeat(count) * np.pi / count
