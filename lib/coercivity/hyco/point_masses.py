"""Sums of Dirac masses on the line: the densities of point sensors."""

import math
from itertools import product
from typing import Any

import jax
import numpy as np
from flint import arb, ctx

from coercivity.core import checks
from coercivity.core.arrays import Array, in_blocks, namespace
from coercivity.core.distances import norm
from coercivity.core.mixture import Mixture
from coercivity.core.products import EXPONENTS, inner
from coercivity.core.state import Atom, Singular, Term, combine


def green(distance: Array, k: int = 1) -> Array:
    """A^(-k) δ on the line, for k ≥ 1: exp(-r)/2, (1 + r) exp(-r)/4, and so on."""
    xp = namespace(distance)
    distance = xp.minimum(distance, 1e3)  # an overflowed polynomial must give 0, not inf · 0
    return sum(c * distance**j for j, c in enumerate(_green_polynomial(k, float))) * xp.exp(
        -distance
    )


def _green_polynomial(k: int, number: Any) -> list[Any]:
    """The coefficients of exp(r) A^(-k) δ, rising, in this kind of number."""
    return [
        number(math.comb(2 * k - 2 - j, k - 1)) / (math.factorial(j) * 2 ** (2 * k - 1 - j))
        for j in range(k)
    ]


@jax.tree_util.register_pytree_node_class
class PointMasses(Singular):
    """The source Σ w_j δ(x - x_j) in d = 1, where it belongs to H⁻¹.

    It has no values, but A⁻¹ of it does. Distances between such states keep their digits, and
    those from other states are right to 1e-8 of the size of the states.

    >>> kink = PointMasses([1.0], [0.0]).apply_operator(-1)
    >>> float(kink(0.0)), round(norm(kink) ** 2, 12)
    (0.5, 0.5)
    """

    def __init__(self, weights: Any, centers: Any) -> None:
        centers = checks.points("centers", centers, 1)
        self.weights, self.centers = checks.vector("weights", weights, len(centers)), centers

    @property
    def dim(self) -> int:
        return 1

    def smoothed(self, points: Array, time: float, power: int) -> Array:
        if time > 0:
            return Mixture(self.weights, self.centers, time).smoothed(points, 0.0, power)
        _check_power(power)
        xp = namespace(self, points)

        def values(x: Array) -> Array:
            return green(xp.abs(x - xp.asarray(self.centers).T), -power) @ xp.asarray(self.weights)

        return in_blocks(xp, values, points, len(self.weights))

    def moments(self, center: Array, indices: np.ndarray, power: int) -> Array:
        # Hermite functions are smooth, so a mixture's formula holds down to time 0.
        sharp = Mixture.tree_unflatten(0.0, (self.weights, self.centers))
        return sharp.moments(center, indices, power)

    def inner(self, other: Atom, power: int) -> Array:
        xp = namespace(self, other)
        return xp.asarray(self.weights) @ other.smoothed(xp.asarray(self.centers), 0.0, power)

    def norm_of_sum(self, terms: list[Term], exponent: int) -> float:
        # The kinks cannot cancel against the smooth part, so only the two parts need care.
        rough = combine([term for term in terms if isinstance(term.atom, PointMasses)])
        with ctx.workprec(512):
            pairs = product(rough.terms, repeat=2)
            squared = sum((_interaction(a, b, exponent + i + j) for (i, a), (j, b) in pairs), arb())
            size = float(abs(squared.mid()).sqrt())
        if not (rest := [term for term in terms if not isinstance(term.atom, PointMasses)]):
            return size
        name, smooth = next(name for name, k in EXPONENTS.items() if k == exponent), combine(rest)
        other = norm(smooth, name)
        unit = max(size, other) or 1.0
        cross = float(inner(rough / unit, smooth / unit, name))
        return unit * math.sqrt(max((size / unit) ** 2 + 2 * cross + (other / unit) ** 2, 0.0))

    def _scaled(self, factor: Array) -> "PointMasses":
        return PointMasses(self.weights * factor, self.centers)

    def _merged(self, other: Atom) -> "PointMasses | None":
        if not isinstance(other, PointMasses) or namespace(self, other) is not np:
            return None
        centers, site = np.unique(np.append(self.centers, other.centers), return_inverse=True)
        return PointMasses(np.bincount(site, np.append(self.weights, other.weights)), centers)

    def __repr__(self) -> str:
        return f"PointMasses(count={np.size(self.weights)})"

    def tree_flatten(self) -> tuple[tuple[Array, Array], None]:
        return (self.weights, self.centers), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: tuple[Array, Array]) -> "PointMasses":
        masses = object.__new__(cls)
        masses.weights, masses.centers = leaves
        return masses


def _check_power(power: int) -> None:
    if power >= 0:
        raise ValueError(
            "Point masses have no values, and no finite norm stronger than H-1. A⁻¹ of them "
            "has kinks: it can be evaluated, and measured in H1 but not in H2."
        )


def _interaction(a: Any, b: Any, power: int) -> Any:
    """⟨a, A^power b⟩ for point masses, in high precision and one pass from left to right."""
    _check_power(power)
    polynomial = _green_polynomial(-power, arb)
    sites = sorted(
        (x, side, weight)
        for side, masses in enumerate((a, b))
        for x, weight in zip(masses.centers[:, 0].tolist(), masses.weights.tolist(), strict=True)
    )
    # For each side, Σ w_j r_j^n exp(-r_j) over the masses passed, at their distances r_j.
    moments: list[list[Any]] = [[arb()] * -power for _ in range(2)]
    total, last = arb(), sites[0][0]
    for x, side, weight in sites:
        if x > last:
            step, last = arb(x) - last, x
            factors = [step**n * (-step).exp() for n in range(-power)]
            moments = [
                [
                    sum(math.comb(n, j) * factors[n - j] * m[j] for j in range(n + 1))
                    for n in range(-power)
                ]
                for m in moments
            ]
        total += weight * sum(c * m for c, m in zip(polynomial, moments[1 - side], strict=True))
        moments[side][0] += weight
    return total
