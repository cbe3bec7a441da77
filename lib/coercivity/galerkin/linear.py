"""Least squares over the directions that float64 can resolve, at any scale."""

from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float

from coercivity.core import checks

CUTOFF = 1e-14  # smaller singular values, relative to the largest, are mostly rounding


class LinearSolution(NamedTuple):
    """Weights, the number of directions used, and the condition number of K = BᵀB."""

    weights: Float[np.ndarray, " P"]
    rank: int
    condition: float


def least_squares(
    design: Float[ArrayLike, "n P"], target: Float[ArrayLike, " n"]
) -> LinearSolution:
    """Minimize |Bw − y|, B = `design`, y = `target`, in the directions that float64 resolves."""
    B, p = _normalized(_matrix("design", design))
    y, q = _normalized(checks.vector("target", target, len(B)))
    U, sigma, Vt = np.linalg.svd(B, full_matrices=False)
    rank = int(np.sum(sigma > CUTOFF * sigma[0]))
    weights = (y @ U[:, :rank] / sigma[:rank]) @ Vt[:rank]
    ratio = sigma[0] / sigma[-1] if rank == B.shape[1] else 1 / CUTOFF
    return LinearSolution(rescaled(weights, q - p, "target"), rank, float(ratio**2))


def _normalized(values: np.ndarray) -> tuple[np.ndarray, int]:
    """The values over 2^p, and the p that brings the largest of them near 1."""
    power = int(np.frexp(np.abs(values).max())[1])
    return np.ldexp(values, -power), power


def rescaled(weights: Float[np.ndarray, " P"], power: int, data: str) -> Float[np.ndarray, " P"]:
    """The weights times 2^power, unless float64 cannot hold them."""
    exponent = _normalized(weights)[1] + power
    if weights.any() and not -1021 <= exponent <= 1024:
        raise ValueError(
            f"The weights would be about 1e{exponent * np.log10(2):.0f}, which is outside the "
            f"range of float64. Rescale {data}."
        )
    return np.ldexp(weights, power)


def _matrix(name: str, value: ArrayLike) -> Float[np.ndarray, "n P"]:
    matrix = checks.array(name, value)
    if matrix.ndim != 2 or not matrix.any():
        raise ValueError(f"{name} must be a nonzero matrix, but is {matrix}.")
    return matrix
