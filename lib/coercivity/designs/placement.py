"""Centers chosen before any solve: random features, Lloyd's quantizer and a uniform grid.

All three see the same information, the density ρ ∝ |G ∗ f| of the neurons' loads.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from coercivity.core import checks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.distances import norm
from coercivity.core.extent import bounds
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem
from coercivity.core.products import neuron_inner
from coercivity.core.regrouping import neuron_norms
from coercivity.core.state import Atom

Centers = Float[np.ndarray, "P d"]

MAX_WIDTH = 512
_NODES = {1: 2048, 2: 64, 3: 28}
_MARGIN = 7.0  # G falls by 1e-5 over this distance
_FARTHEST = 1e150  # squared distances must not overflow
_REACH = 1e12  # beyond this, float64 cannot place a center to a thousandth
_COARSEST = 2.0  # G is 3.3 wide at half height, so a finer lattice misses no bump


@dataclass(frozen=True, eq=False)
class Footprint:
    """A probability density, as masses in the cells of a lattice. Build one with `footprint`.

    Attributes:
        points: The middles of the cells.
        mass: Their masses, which sum to one.
        cell: The side lengths of a cell.
    """

    points: Float[np.ndarray, "n d"]
    mass: Float[np.ndarray, " n"]
    cell: Float[np.ndarray, " d"]

    @property
    def mean(self) -> Float[np.ndarray, " d"]:
        """The center of mass."""
        return self.mass @ self.points

    def stretched(self, spread: float) -> Footprint:
        """The same density, dilated about its mean by the factor `spread`."""
        spread = checks.between("spread", spread, 1e-100, 1e100)
        points = self.mean + spread * (self.points - self.mean)
        return Footprint(points, self.mass, spread * self.cell)

    def distortion(self, centers: Centers) -> float:
        """The mean squared distance to the nearest center, which `lloyd` lowers."""
        centers = checks.points("centers", centers, len(self.cell))
        return float(self.mass @ _nearest(self.points, centers)[1] ** 2)

    def random(self, width: int, *, seed: int = 0) -> Centers:
        """Random features (the paper's Remark 3.2): independent draws from the density."""
        rng = np.random.default_rng(checks.integer("seed", seed, 0))
        cells = rng.choice(self.points, self._checked(width), p=self.mass)
        return cells + self.cell * rng.uniform(-0.5, 0.5, cells.shape)

    def lloyd(self, width: int, *, seed: int = 0, sweeps: int = 100) -> Centers:
        """Lloyd's algorithm: move each center to the mean of its Voronoi cell, and repeat.

        It starts from the density ρ^(d/(d+2)), which optimal quantizers follow, and stops after
        `sweeps` sweeps or when no center moves.
        """
        dim, width = len(self.cell), self._checked(width)
        checks.integer("For this footprint, width", width, 1, len(self.mass))
        odds = self.mass ** (dim / (dim + 2))
        rng = np.random.default_rng(checks.integer("seed", seed, 0))
        centers = rng.choice(self.points, width, replace=False, p=odds / odds.sum())
        # On the lattice many points lie midway between two centers, and rounding would decide.
        centers = centers + self.cell * rng.uniform(-0.1, 0.1, centers.shape)
        for _ in range(checks.integer("sweeps", sweeps, 0, 10**5)):
            previous, centers = centers, sweep(self.points, self.mass, centers)
            if np.array_equal(previous, centers):
                break
        return centers

    def grid(self, width: int, *, spacing: float | None = None) -> Centers:
        """A uniform grid of `width` = n^d centers.

        By default it fills the box that holds the middle 98% of the mass along each axis. With
        `spacing` it is centered on that box and grows with the width.
        """
        dim, width = len(self.cell), self._checked(width)
        side = round(width ** (1 / dim))
        if side**dim != width:
            raise ValueError(
                f"A grid in dimension {dim} needs width = n^{dim}, such as {side**dim}, "
                f"but width is {width}."
            )
        lower, upper = np.quantile(
            self.points, [0.01, 0.99], axis=0, weights=self.mass, method="inverted_cdf"
        )
        steps = (upper - lower) / side
        if spacing is not None:
            steps = checks.between("spacing", spacing, 1e-100, 1e100)
        offsets = np.indices((side,) * dim).reshape(dim, -1).T - (side - 1) / 2
        return (lower + upper) / 2 + steps * offsets

    def _checked(self, width: int) -> int:
        return checks.integer("width", width, 1, MAX_WIDTH)


def lloyd_sweep(points: ArrayLike, mass: ArrayLike, centers: ArrayLike) -> Centers:
    """Move each center to the mean of the `points` nearest to it, weighted by `mass`.

    A center whose points have no mass stays.
    """
    x = checks.points("points", points)
    mass = checks.vector("mass", mass, len(x))
    if np.min(mass) < 0:
        raise ValueError(f"mass must be nonnegative, but holds {np.min(mass)}.")
    return sweep(x, mass / (mass.max() or 1.0), checks.points("centers", centers, x.shape[1]))


def sweep(points: np.ndarray, mass: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """`lloyd_sweep` without the checks of its arguments."""
    cell, _ = _nearest(points, centers)  # the number of each point's Voronoi cell
    total = np.bincount(cell, mass, len(centers))
    moved = centers.copy()
    for axis in range(points.shape[1]):
        moment = np.bincount(cell, mass * points[:, axis], len(centers))
        np.divide(moment, total, out=moved[:, axis], where=total > 0)
    return moved


def _nearest(points: Float[np.ndarray, "n d"], centers: Centers) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest center, and its distance from it."""
    from scipy.cluster.vq import vq

    for name, values in ("points", points), ("centers", centers):
        if (size := np.abs(values).max()) > _FARTHEST:
            raise ValueError(f"{name} reach {size:g}, past {_FARTHEST:g}. Rescale them.")
    # SciPy squares the coordinates, so they must be neither tiny nor far from the origin.
    points, centers = points - points[0], centers - points[0]
    unit = max(np.abs(points).max(), np.abs(centers).max()) or 1.0
    nearest, distances = vq(points / unit, centers / unit)
    return nearest, unit * distances


def footprint(problem: Problem) -> Footprint:
    """The density ρ ∝ |G ∗ f|: where a neuron feels the source. It needs no solution; d ≤ 3.

    If f is zero, or oscillates so fast that G ∗ f is below its rounding, no neuron feels it and
    all centers are equally good. Then ρ is that of one neuron in the middle of the source.

    >>> from coercivity import Mixture
    >>> problem = Problem.from_source(Mixture([1.0], [5.0]))
    >>> footprint(problem).grid(3, spacing=2).ravel().round(1)
    array([3., 5., 7.])
    """
    check_problem(problem)
    dim = checks.integer("For a design, the dimension", problem.dim, 1, 3)
    solution = without_cancellation("The solution", problem.solution)
    corners = np.vstack([_box(atom) for _, atom in solution.terms])
    if (farthest := np.abs(corners).max()) > _REACH:
        raise ValueError(
            f"The source reaches {farthest:g}, past {_REACH:g}, where float64 cannot place "
            "centers. Shift it toward the origin."
        )
    lower, upper = corners.min(axis=0), corners.max(axis=0)
    sides = upper - lower + 2 * _MARGIN
    counts = np.maximum(_NODES[dim], np.ceil(sides / _COARSEST))
    if counts.prod() > 2**20:
        raise checks.TooLargeError(
            f"The source spans a box of sides {sides.round()}, too large for one design. "
            "Solve for its separate parts, and add the states."
        )
    cells = np.indices(counts.astype(int)).reshape(dim, -1).T + 0.5
    points = lower - _MARGIN + cells * sides / counts
    mass = np.abs(np.asarray(neuron_inner(points, solution)))
    noise = sum(
        1e-14 * norm(atom, "L2") for _, atom in solution.terms if not isinstance(atom, Mixture)
    )
    if mass.max() <= 100 * noise:
        mass, noise = np.exp(-np.sum((points - points.mean(axis=0)) ** 2, axis=1) / 8), 0.0
    kept = mass > max(1e-5 * mass.max(), noise)
    mass /= mass.max()
    return Footprint(points[kept], mass[kept] / mass[kept].sum(), sides / counts)


def _box(atom: Atom) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box that holds all but a thousandth of the atom's norm."""
    share = 1e-3
    # `bounds` weighs the neurons one by one, so a cancelling pair would hide all the others.
    if isinstance(atom, Mixture) and (apart := neuron_norms(atom, 0, 2)):
        share *= min(1, norm(atom, "L2") / apart)
    return bounds(atom, share)
