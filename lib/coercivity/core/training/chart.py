"""Exact coordinates for v − u, valid while the centers stay in a box.

Neurons in a box lie, to rounding, in the span of finitely many Hermite functions about its
middle. Along each axis that span is rotated so that −∂² is diagonal. The norm is then a weighted
sum of squares, as it is in Fourier coordinates, and u enters only through its Hermite
coefficients, which every kind of state provides. The part of u outside the span is a constant.
"""

import math
from functools import lru_cache, reduce

import numpy as np
from jaxtyping import Float, Int

from coercivity.core import hermite
from coercivity.core.products import exponent, hermite_inner
from coercivity.core.state import State
from coercivity.core.training.residual import Centers, Features, Residual

_DIGITS = 36.0  # in base e: neglected coefficients of a neuron are below exp(−36)
_MAX_INDEX_ENTRIES = 3e6
MAX_JACOBIAN_ENTRIES = 2.5e7


class Chart(Residual):
    """The coordinates for a box around `centers`, in which only the given `axes` move.

    Along the other axes the centers must agree, and u must be a factor G about them.
    """

    # A recurrence and a rotation, each good to a few units in the last place.
    rounding = 8 * Residual.rounding

    def __init__(self, solution: State, norm: str, centers: Centers, axes: list[int]) -> None:
        dim, self.axes = centers.shape[1], axes
        self.middle, radii = chart_box(centers, axes)
        self.box = (self.middle - radii, self.middle + radii)
        self.orders = [_order(radius) for radius in radii[axes]]
        spectra = [_spectrum(order) for order in self.orders]
        self.rotations = [rotation for _, rotation in spectra]

        squared = reduce(np.add.outer, [frequencies**2 for frequencies, _ in spectra])
        self.modes = np.nonzero(squared < _DIGITS)  # a neuron's spectrum is exp(−|ξ|²)
        # Each idle axis adds to |ξ|² a term of mean 1/4 and variance 1/8.
        idle = dim - len(axes)
        symbol = 1 + squared[self.modes] + idle / 4
        roots = np.sqrt(symbol if exponent(norm) == 1 else symbol**2 + idle / 8)
        self.scales = roots * (8 * np.pi) ** (-idle / 4)

        shape = [order + 1 for order in self.orders]
        indices = np.zeros((math.prod(shape), dim), dtype=int)
        indices[:, axes] = np.indices(shape).reshape(len(axes), -1).T
        # The H¹ products with A⁻¹f are the moments of f itself, which spares solving for u.
        is_source = any(power < 0 for power, _ in solution.terms)
        moments = hermite_inner(solution, self.middle, indices, "H1" if is_source else "L2")
        coefficients = np.reshape(moments, shape)
        for rotation in self.rotations:
            coefficients = np.tensordot(coefficients, rotation, (0, 0))
        self.target = roots * coefficients[self.modes] / (symbol if is_source else 1)
        self._last: tuple[bytes, Features] | None = None

    def features(self, centers: Centers) -> Features:
        # A checkpoint asks again for what the optimizer has just been given.
        if self._last is None or self._last[0] != centers.tobytes():
            self._last = centers.tobytes(), self._features(centers)
        return self._last[1]

    def _features(self, centers: Centers) -> Features:
        """Built transposed, so that the long axis is the one that lies together in memory."""
        values, derivatives = [], []
        for axis, rotation, modes in zip(self.axes, self.rotations, self.modes, strict=True):
            offsets = centers[:, axis] - self.middle[axis]
            value, derivative = _neurons(offsets, len(rotation) - 1)
            values.append((value.T @ rotation).take(modes, axis=1))
            derivatives.append((derivative.T @ rotation).take(modes, axis=1))
        slopes, scales = np.zeros((*centers.shape, len(self.target))), self.scales[None]
        for i, axis in enumerate(self.axes):
            factors = [*values[:i], derivatives[i], *values[i + 1 :]]
            slopes[:, axis] = math.prod(factors, start=scales)
        return Features(math.prod(values, start=scales).T, slopes.transpose(2, 0, 1), self.target)


def affordable(centers: Centers, axes: list[int]) -> bool:
    """Whether a chart around these centers stays within a few hundred megabytes."""
    return chart_rows(centers, axes) * (centers.size + len(centers)) <= MAX_JACOBIAN_ENTRIES


def chart_rows(centers: Centers, axes: list[int]) -> float:
    """How many coordinates a chart around these centers has; infinite if none can be built."""
    radii = chart_box(centers, axes)[1][axes]
    if len(axes) > 3 or radii.max() > 48:
        return math.inf
    orders = [_order(radius) for radius in radii]
    if math.prod(order + 1 for order in orders) * centers.shape[1] > _MAX_INDEX_ENTRIES:
        return math.inf
    squared = reduce(np.add.outer, [_spectrum(order)[0] ** 2 for order in orders])
    return float(np.count_nonzero(squared < _DIGITS))


def chart_box(centers: Centers, axes: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The middle of the centers, and half-widths that leave them room to move."""
    lower, upper = centers.min(axis=0), centers.max(axis=0)
    radii = np.full(centers.shape[1], np.inf)
    radii[axes] = 0.55 * (upper - lower)[axes] + (1.5 if len(axes) > 2 else 3.0)
    return (lower + upper) / 2, radii


def _order(radius: float) -> int:
    """The order past which a neuron within `radius` has no coefficient that matters.

    The squared coefficients of G(· − a) are proportional to a Poisson law of mean a²/4.
    """
    mean = radius**2 / 4
    order = 8 * math.ceil(mean / 8 + 1)
    while order * math.log(mean) - mean - math.lgamma(order + 1) > -2 * _DIGITS:
        order += 8
    return order


@lru_cache(maxsize=32)
def _spectrum(order: int) -> tuple[Float[np.ndarray, " k"], Float[np.ndarray, "n k"]]:
    """The frequencies |ξ| that a neuron can excite among ψ_0, ..., ψ_order, and their modes."""
    n: Int[np.ndarray, " n"] = np.arange(order + 1)
    ladder = np.sqrt((n[2:] - 1) * n[2:]) / 4
    laplacian = np.diag((2 * n + 1) / 4) - np.diag(ladder, -2)
    eigenvalues, rotation = np.linalg.eigh(laplacian)
    kept = eigenvalues < _DIGITS
    return np.sqrt(eigenvalues[kept]), rotation[:, kept]


def _neurons(offsets: Float[np.ndarray, " P"], order: int) -> Float[np.ndarray, "2 n P"]:
    """The Hermite coefficients of G(· − a) for each offset a, and their derivatives in a."""
    table = hermite.functions(offsets, order + 1, time=1.0).T
    roots = np.sqrt(np.arange(1, order + 2))[:, None]
    derivatives = -roots * table[1:] / 2
    derivatives[1:] += roots[:-1] * table[:-2] / 2
    return np.array([table[:-1], derivatives])
