"""The objective (41) on atomic measures, and the correlation p that is minus its derivative."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from coercivity.core import heat
from coercivity.core.arrays import EPS
from coercivity.relaxation.load import GRID, SIDE, Load, Taylor, Tile

FEW_ATOMS = 120
"""Up to this many atoms, a dense factorization costs next to nothing."""
REACH = 21.0
"""Neurons farther apart than this have an inner product below 1e-23."""
CACHED_ENTRIES = 2**13
"""A block of the kernel and its derivatives that fits in the processor's cache."""


class Atoms(NamedTuple):
    """The measure Σ s_j a_j δ_(x_j). With the signs s_j fixed, (41) is quadratic in the a_j ≥ 0."""

    signs: Float[np.ndarray, " P"]
    masses: Float[np.ndarray, " P"]
    centers: Float[np.ndarray, "P d"]

    @property
    def weights(self) -> Float[np.ndarray, " P"]:
        return self.signs * self.masses

    @property
    def width(self) -> int:
        return len(self.masses)

    def select(self, chosen: np.ndarray) -> "Atoms":
        """The atoms at which the mask `chosen` is true."""
        return self if chosen.all() else Atoms(*(part[chosen] for part in self))

    def active(self) -> "Atoms":
        """The atoms of positive mass."""
        return self.select(self.masses > 0)

    def joined(self, other: "Atoms") -> "Atoms":
        """These atoms, followed by the others."""
        return Atoms(*map(np.concatenate, zip(self, other, strict=True)))

    def near(self, points: Float[np.ndarray, "n d"]) -> "Atoms":
        """The atoms whose neurons reach the box around `points`."""
        low, high = points.min(axis=0) - REACH, points.max(axis=0) + REACH
        return self.select(((self.centers > low) & (self.centers < high)).all(axis=1))


def no_atoms(dim: int) -> Atoms:
    """The zero measure."""
    return Atoms(np.empty(0), np.empty(0), np.empty((0, dim)))


class Kernel(NamedTuple):
    """The inner product k(z) = (G(· - z), G) in H¹, and its derivatives, at z = x_i - x_j."""

    value: Float[np.ndarray, "n P"]
    gradient: Float[np.ndarray, "d n P"]
    hessian: Float[np.ndarray, "d d n P"]

    def field(self, weights: Float[np.ndarray, " P"]) -> Taylor:
        """Σ_j w_j k(x_i - x_j), with two derivatives."""
        return Taylor(*((part @ weights).T for part in self))


def kernel(points: Float[np.ndarray, "n d"], centers: Float[np.ndarray, "P d"]) -> Kernel:
    """k(z) = (1 + d/4 - |z|²/16) G_2(z), for which ∇k = slope z and ∇²k = slope I + bend z zᵀ."""
    dim = points.shape[1]
    z = np.subtract(points.T[:, :, None], centers.T.copy()[:, None, :], order="C")
    squared = np.einsum("inp,inp->np", z, z)
    gaussian = _gaussian(squared, dim)
    value = (1 + dim / 4 - squared / 16) * gaussian
    slope = value * -0.25 - gaussian * 0.125
    hessian = ((value + gaussian) * 0.0625 * z)[:, None] * z
    for axis in range(dim):
        hessian[axis, axis] += slope
    return Kernel(value, slope * z, hessian)


def _gaussian(squared: np.ndarray, dim: int) -> np.ndarray:
    # Products of still smaller values would be subnormal, which slows a factorization tenfold.
    return heat.kernel(np.minimum(squared, 1000.0), 2.0, 0, dim)


def _subtract_field(p: Taylor, atoms: Atoms, points: Float[np.ndarray, "n d"]) -> Taylor:
    """`p` less the field of `atoms`, in blocks of points that lie close together."""
    if not len(points) or not (atoms := atoms.near(points)).width:
        return p
    order = np.argsort(points[:, 0])
    rows = max(CACHED_ENTRIES // atoms.width, 64 // points.shape[1])
    for start in range(0, len(points), rows):
        block = order[start : start + rows]
        near = atoms.near(points[block])
        field = kernel(points[block], near.centers).field(near.weights)
        for total, part in zip(p, field, strict=True):
            total[block] -= part
    return p


class Objective:
    """J(G ∗ μ) + δ‖μ‖² for a solution of norm 1, where μ is some atoms plus the `held` ones."""

    def __init__(self, load: Load, delta: float, held: Atoms | None = None) -> None:
        self.load, self.delta = load, delta
        self.held = no_atoms(load.dim) if held is None else held
        self._held_mass = float(self.held.masses.sum())
        self._latest: tuple[np.ndarray, Kernel, Taylor] | None = None

    def level(self, atoms: Atoms) -> float:
        """2δ‖μ‖: the marginal cost of mass, and so the height of the minimizer's correlation."""
        return 2 * self.delta * (float(atoms.masses.sum()) + self._held_mass)

    def penalty(self, atoms: Atoms) -> float:
        """What the atoms add to δ‖μ‖²."""
        mass = float(atoms.masses.sum())
        return self.delta * mass * (mass + 2 * self._held_mass)

    def rounding(self, atoms: Atoms) -> float:
        """About how much float64 blurs the correlation."""
        return EPS * (1 + float(atoms.masses.sum())) / 2

    def among(self, centers: Float[np.ndarray, "P d"]) -> tuple[Kernel, Taylor]:
        """The kernel between the centers, and the load on them that the held atoms leave."""
        # A Newton step asks about the same centers three times.
        if self._latest is None or centers is not self._latest[0]:
            load = _subtract_field(self.load(centers), self.held, centers)
            self._latest = centers, kernel(centers, centers), load
        return self._latest[1:]

    def correlation(self, atoms: Atoms, points: Float[np.ndarray, "n d"]) -> Taylor:
        """p(x) = (G(· - x), u - G ∗ μ), with two derivatives."""
        return _subtract_field(self.load(points), atoms.joined(self.held), points)

    def correlation_on_grid(self, atoms: Atoms, tile: Tile) -> np.ndarray:
        """The correlation on one tile's grid. The kernel is a sum of products over the axes."""
        lines = SIDE * np.array(tile) + GRID[:, None]
        near, factors = atoms.joined(self.held).near(lines), []
        for line, coordinates in zip(lines.T, near.centers.T, strict=True):
            squared = (line[:, None] - coordinates) ** 2
            gaussian = _gaussian(squared, 1)
            factors.append((gaussian, (1 / 4 - squared / 16) * gaussian))
        (plain, curved), weights = factors[0], near.weights
        if len(tile) == 1:
            return self.load.on_grid(tile) - (plain + curved) @ weights
        field = ((plain + curved) * weights) @ factors[1][0].T + (plain * weights) @ factors[1][1].T
        return self.load.on_grid(tile) - field

    def energy_gap(self, atoms: Atoms) -> float | None:
        """½‖G ∗ μ - u‖² as a difference of energies, or None if that would lose its digits."""
        sums = self.load(atoms.centers).value + self.correlation(atoms, atoms.centers).value
        gap = (float(self.load.problem.solution_norm > 0) - float(atoms.weights @ sums)) / 2
        return gap if gap > 1e-5 + 1e3 * self.rounding(atoms) * atoms.masses.sum() else None

    def duality_gap(self, atoms: Atoms, highest: float) -> float:
        """An upper bound on how far the objective is above its minimum, given max |p|."""
        at_atoms = atoms.signs * self.correlation(atoms, atoms.centers).value
        highest = max(highest, np.abs(at_atoms).max(initial=0))
        excess = highest - self.level(atoms)
        return float(excess * excess / (4 * self.delta) + atoms.masses @ (highest - at_atoms))
