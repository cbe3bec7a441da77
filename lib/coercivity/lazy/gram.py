"""The Gram matrices H and H̃ that drive the residual: dr/dt = −(H + H̃) r.

H belongs to the trunk weights and H̃ to the branch weights. Rows are ordered input by
input, so row i·n₂ + j belongs to input i and point j, as in `residual(...).ravel()`.
"""

from __future__ import annotations

import numpy as np
from jaxtyping import ArrayLike, Float

from coercivity.core.arrays import EPS
from coercivity.lazy.network import Network, blocks, require_match
from coercivity.lazy.samples import MAX_ENTRY, Samples, as_rows, require_room

Grams = tuple[Float[np.ndarray, "n n"], Float[np.ndarray, "n n"]]

_BLOCK_ENTRIES = 2**20


def normalized(
    rows: Float[np.ndarray, "n d"],
) -> tuple[Float[np.ndarray, " n"], Float[np.ndarray, "n d"]]:
    """The lengths of the rows, and the rows divided by them. A zero row stays zero."""
    length = np.hypot.reduce(np.abs(rows), axis=1)
    return length, rows / np.where(length > 0, length, 1)[:, None]


def frobenius(matrix: np.ndarray) -> float:
    """The Frobenius norm, without squaring entries that float64 could not square."""
    return float(np.hypot.reduce(np.ravel(matrix), initial=0.0))


def polar(
    rows: Float[np.ndarray, "n d"],
) -> tuple[Float[np.ndarray, " n"], Float[np.ndarray, "n n"]]:
    """The lengths of the rows and the angles between them.

    The half-angle formula keeps the digits that arccos loses for nearly parallel rows.
    """
    from scipy.spatial.distance import cdist

    require_room("The angles between samples", len(rows) ** 2)
    length, unit = normalized(rows)
    return length, 2 * np.arctan2(cdist(unit, unit), cdist(unit, -unit))


def relu_kernels(rows: ArrayLike) -> Grams:
    """K₀ = E[∇σ(w·x)·∇σ(w·x′)] and K₁ = E[σ(w·x) σ(w·x′)] for w ~ N(0, I), in closed form."""
    length, angle = polar(as_rows("rows", rows, largest=MAX_ENTRY))
    scale = np.outer(length, length) / (2 * np.pi)
    k0 = scale * (np.pi - angle) * np.cos(angle)
    return k0, k0 + scale * np.sin(angle)


def limit_grams(inputs: ArrayLike, points: ArrayLike) -> Grams:
    """The infinite-width matrices H∞ = K₁(inputs) ⊗ K₀(points), H̃∞ = K₀(inputs) ⊗ K₁(points).

    >>> H, H_tilde = limit_grams([[1.0, 0.0]], [[0.0, 2.0]])
    >>> print(H.round(12), H_tilde.round(12))
    [[1.]] [[1.]]
    """
    inputs, points = _checked(inputs, points)
    require_room("The Gram matrices", 2 * (len(inputs) * len(points)) ** 2)
    k0_inputs, k1_inputs = relu_kernels(inputs)
    k0_points, k1_points = relu_kernels(points)
    return np.kron(k1_inputs, k0_points), np.kron(k0_inputs, k1_points)


def smallest_eigenvalues(inputs: ArrayLike, points: ArrayLike) -> tuple[float, float]:
    """λ₀ and λ̃₀, the smallest eigenvalues of H∞ and H̃∞, from the Kronecker factors alone.

    They are zero if the samples are so nearly parallel that rounding could account for them.
    """
    inputs, points = _checked(inputs, points)
    (k0_inputs, k1_inputs), (k0_points, k1_points) = _gaps(inputs), _gaps(points)
    return k1_inputs * k0_points, k0_inputs * k1_points


def _checked(inputs: ArrayLike, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    return as_rows("inputs", inputs, MAX_ENTRY), as_rows("points", points, MAX_ENTRY)


def _gaps(rows: Float[np.ndarray, "n d"]) -> list[float]:
    """The smallest eigenvalues of K₀ and K₁, however unequal the lengths of the rows."""
    length, unit = normalized(rows)
    gaps = []
    for kernel in relu_kernels(unit):
        spectrum, vectors = np.linalg.eigh(kernel)
        if spectrum[0] <= 4 * len(kernel) * EPS * spectrum[-1]:
            gaps.append(0.0)
            continue
        # Rounding swamps a small eigenvalue of the kernel, but not a large one of its inverse.
        root = (length.min() / length)[:, None] * vectors / np.sqrt(spectrum)
        gaps.append(float(length.min() ** 2 / np.linalg.eigvalsh(root @ root.T)[-1]))
    return gaps


def grams(network: Network, samples: Samples) -> Grams:
    """H and H̃ at finite width: the Gram matrices of the residuals' gradients.

    Each neuron contributes a Kronecker product of an n₁ × n₁ and an n₂ × n₂ matrix. These are
    summed in blocks, so no Jacobian is formed and the memory does not grow with the width.
    """
    require_match(network, samples)
    n1, n2 = samples.labels.shape
    require_room("The Gram matrices", 2 * (n1 * n2) ** 2)
    overlaps = (samples.inputs @ samples.inputs.T).reshape(-1, 1)
    total, size = np.zeros((2, n1**2, n2**2)), max(1, _BLOCK_ENTRIES // max(n1, n2) ** 2)
    for block in blocks(network, size):
        branch, gates = block.branch_features(samples.inputs)
        trunk, slopes = samples.trunk_features(block.trunk)
        total[0] += _pairs(branch[None]) @ _pairs(slopes.swapaxes(0, 1)).T
        total[1] += overlaps * (_pairs(gates) @ _pairs(trunk[None]).T)
    by_input = total.reshape(2, n1, n1, n2, n2).swapaxes(2, 3).reshape(2, n1 * n2, n1 * n2)
    return by_input[0] / network.width, by_input[1] / network.width


def _pairs(vectors: Float[np.ndarray, "k n m"]) -> Float[np.ndarray, "n*n m"]:
    """For each neuron, the inner products of its n vectors with each other."""
    return np.einsum("kim,kjm->ijm", vectors, vectors).reshape(-1, vectors.shape[-1])
