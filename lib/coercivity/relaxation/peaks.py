"""Where the correlation is largest: a scan on a grid, then Newton's method off it."""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import spatial

from coercivity.relaxation.load import GRID, SIDE, Tile, tiles_within
from coercivity.relaxation.objective import FEW_ATOMS, Atoms, Objective

NEWTON_STEPS = 8
LATTICE = SIDE * np.arange(-4, 5) / 9
"""At this spacing, equal neurons add up to a constant to ten digits."""
WORTHY = 0.01
"""A peak below this share of the highest can wait for a later round."""


class Peaks(NamedTuple):
    """Local maxima of |p|, highest first, then points on its plateaus; and the values of p."""

    points: Float[np.ndarray, "n d"]
    values: Float[np.ndarray, " n"]

    @property
    def highest(self) -> float:
        return float(np.abs(self.values).max(initial=0))


def find_peaks(objective: Objective, atoms: Atoms, *, thorough: bool) -> Peaks:
    """The peaks of |p| over the whole space that come near the marginal cost 2δ‖μ‖ or pass it.

    A peak can hide on a ridge or a plateau, where the grid cannot rank the points. A `thorough`
    search starts Newton's method from all of them.
    """
    load, level = objective.load, objective.level(atoms)
    grids: dict[Tile, np.ndarray] = {}
    # A first look, where the data are largest, tells how low the peaks that matter can be.
    floor = load.typical_height()
    for _ in range(2):
        for tile in _tiles_reaching(objective, atoms, floor) - grids.keys():
            grids[tile] = np.abs(objective.correlation_on_grid(atoms, tile))
        top = max((grid.max() for grid in grids.values()), default=0.0)
        floor = max(min(level, top), WORTHY * top)
    starts = [np.empty((0, load.dim))]
    for tile in sorted(grids):
        starts.append(SIDE * np.array(tile) + GRID[_promising(grids[tile], floor, thorough)])
    summits = _climb(objective, atoms, np.concatenate(starts), thorough)
    taken = np.concatenate([atoms.centers, summits.points])
    plateaus = _plateaus(objective, atoms, sorted(grids), taken, floor)
    return Peaks(*map(np.concatenate, zip(summits, plateaus, strict=True)))


def _tiles_reaching(objective: Objective, atoms: Atoms, floor: float) -> set[Tile]:
    """The tiles outside which |p| stays below `floor`."""
    floor = max(floor, objective.rounding(atoms))
    # |k(z)| < exp(-|z|²/10)/2, so beyond these radii the atoms together stay below floor/4.
    radii = np.sqrt(10 * np.log(np.maximum(2 * atoms.width * atoms.masses / floor, 1)))
    return objective.load.tiles_above(floor / 2) | tiles_within(atoms.centers, radii)


def _plateaus(
    objective: Objective, atoms: Atoms, tiles: list[Tile], taken: np.ndarray, floor: float
) -> Peaks:
    """Lattice points, away from those `taken`, where |p| is above `floor` and varies slowly.

    The slow tail of a source has one peak, at its near end, and needs atoms all along its length.
    """
    dim = objective.load.dim
    points = (SIDE * np.reshape(tiles, (-1, 1, dim)) + _lattice(dim)).reshape(-1, dim)
    tall = np.ravel([np.abs(objective.load.on_grid(tile)).max() > floor for tile in tiles])
    points = points[np.repeat(tall, len(LATTICE) ** dim).astype(bool)]
    if len(taken):
        points = points[spatial.KDTree(taken).query(points)[0] > 3]
    p = objective.correlation(atoms, points)
    chosen = np.abs(p.value) > np.maximum(floor, 4 * np.linalg.norm(p.gradient, axis=1))
    return Peaks(points[chosen], p.value[chosen])


def _lattice(dim: int) -> np.ndarray:
    return np.array(list(itertools.product(LATTICE, repeat=dim)))


def _promising(grid: np.ndarray, level: float, thorough: bool) -> np.ndarray:
    """Indices of the inner grid points from which a peak near `level` or above may be reached."""
    along = [
        (grid >= np.roll(grid, 1, axis)) & (grid >= np.roll(grid, -1, axis))
        for axis in range(grid.ndim)
    ]
    chosen = np.any([*along, grid > 0.995 * level], axis=0) if thorough else np.all(along, axis=0)
    # Within half a cell of its peak, even the fastest ripple of p keeps this much of its height.
    chosen &= grid > 0.7 * level
    return np.argwhere(chosen[(slice(1, -1),) * grid.ndim]) + 1


def _climb(
    objective: Objective, atoms: Atoms, points: Float[np.ndarray, "n d"], thorough: bool
) -> Peaks:
    best, values = points.copy(), np.zeros(len(points))
    moving = np.arange(len(points))
    for _ in range(NEWTON_STEPS + 1):
        p = objective.correlation(atoms, points)
        higher = np.abs(p.value) > np.abs(values[moving])
        best[moving[higher]], values[moving[higher]] = points[higher], p.value[higher]
        curvatures, frames = np.linalg.eigh(p.hessian)
        slopes = np.sign(p.value)[:, None] * (p.gradient[:, None] @ frames)[:, 0]
        # Absolute curvatures make every step go uphill, at saddles too.
        steps = slopes / (np.abs(curvatures) + 1e-9 * np.abs(p.value)[:, None] + 1e-300)
        steps = np.clip(steps, -0.2, 0.2)
        # To choose among many new atoms, heights matter only beside the largest excess.
        exact = thorough or atoms.width <= FEW_ATOMS
        excess = 0.0 if exact else np.abs(values).max(initial=0) - objective.level(atoms)
        negligible = np.maximum(1e-11 * np.abs(p.value), WORTHY * excess / 10)
        unfinished = (steps * slopes).sum(axis=1) > negligible
        if not unfinished.any():
            break
        points = (points + (frames @ steps[..., None])[..., 0])[unfinished]
        moving = moving[unfinished]
    order = np.argsort(-np.abs(values))
    return Peaks(best[order], values[order])
