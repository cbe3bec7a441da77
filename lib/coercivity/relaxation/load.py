"""The load b(x) = (G(· - x), u) with its derivatives, from Hermite expansions on square tiles.

A neuron within a tile is a short sum of the Hermite functions about the tile's center, so one
table of moments of u gives the load anywhere on the tile. Tiles are made when first needed.
"""

import itertools
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from coercivity.core import checks, hermite
from coercivity.core.arrays import EPS
from coercivity.core.cancellation import without_cancellation
from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import panels
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem
from coercivity.core.products import hermite_inner
from coercivity.core.regrouping import neuron_norms, tamed
from coercivity.core.state import Atom, State, Term, combine

SIDE = 16.0
ORDER = 92
"""Past this order a neuron at the edge of a tile has coefficients below 1e-18."""
GRID = np.linspace(-SIDE / 2 - 0.25, SIDE / 2 + 0.25, 67)
"""Where a tile is scanned for peaks, with one point to spare on each side."""
MAX_TILES = {1: 2000, 2: 400}
FARTHEST_CENTER = 1e12
"""Farther out, float64 cannot place an atom to four decimals."""
BLOCK = 512

Tile = tuple[int, ...]


class Taylor(NamedTuple):
    """A function's value, gradient and Hessian at n points."""

    value: Float[np.ndarray, " n"]
    gradient: Float[np.ndarray, "n d"]
    hessian: Float[np.ndarray, "n d d"]


class Load:
    """The load of a problem whose solution has been scaled to norm 1."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.dim = problem, problem.dim
        self.scale = problem.solution_norm or 1.0
        self.solution = summable_solution(problem)
        self._moments: dict[Tile, np.ndarray] = {}
        self._slopes: dict[Tile, np.ndarray] = {}
        self._grids: dict[Tile, np.ndarray] = {}
        self._rims: dict[Tile, dict[Tile, float]] = {}
        self._grid_table = hermite.functions(GRID, ORDER, 1.0)
        self._heights: dict[Tile, float] = {}
        for _, atom in self.solution.terms:
            for tile, height in _heights(atom).items():
                self._heights[tile] = self._heights.get(tile, 0.0) + height / self.scale

    def __call__(self, points: Float[np.ndarray, "n d"]) -> Taylor:
        mixed = self._mixed_derivatives(points).reshape(len(points), 3**self.dim)
        axes = 3 ** np.arange(self.dim)[::-1]
        return Taylor(mixed[:, 0], mixed[:, axes], mixed[:, axes[:, None] + axes])

    def _mixed_derivatives(self, points: Float[np.ndarray, "n d"]) -> np.ndarray:
        """D^α b for every α with entries 0, 1 and 2."""
        mixed = np.empty((len(points),) + (3,) * self.dim)
        tiles = np.rint(points / SIDE)
        order = np.lexsort(tiles.T)
        for start in range(0, len(points), BLOCK):
            block = order[start : start + BLOCK]
            neurons = hermite.functions(points[block] - SIDE * tiles[block], ORDER + 2, 1.0)
            ends = np.flatnonzero(np.diff(tiles[block], axis=0, append=np.inf).any(axis=1)) + 1
            for first, last in itertools.pairwise([0, *ends.tolist()]):
                tile = tuple(map(int, tiles[block[first]]))
                mixed[block[first:last]] = self._on_tile(tile, neurons[first:last])
        return mixed

    def _on_tile(self, tile: Tile, neurons: Float[np.ndarray, "n d N"]) -> np.ndarray:
        """The same within one tile, from the neurons' Hermite coefficients along each axis."""
        if tile not in self._slopes:
            self._slopes[tile] = (_ladders() @ self._expansion(tile)).reshape(ORDER + 3, -1)
        partial = neurons[:, 0] @ self._slopes[tile]
        if self.dim == 1:
            return partial
        across = neurons[:, 1] @ _ladders().reshape(ORDER + 3, -1)
        return partial.reshape(len(neurons), 3, -1) @ across.reshape(len(neurons), 3, -1).mT

    def on_grid(self, tile: Tile) -> np.ndarray:
        """The load on the tile's copy of `GRID` along each axis."""
        if tile not in self._grids:
            tables = [self._grid_table] * self.dim
            self._grids[tile] = panels.contract(self._expansion(tile), tables)
        return self._grids[tile]

    def typical_height(self) -> float:
        """The largest load on the tile where the data are largest: a lower bound for max |b|."""
        if not self._heights:
            return 0.0
        return float(np.abs(self.on_grid(max(self._heights, key=self._heights.__getitem__))).max())

    def tiles_above(self, level: float) -> set[Tile]:
        """The tiles where |b| may reach `level`: those with data, and those their tails enter."""
        found = {tile for tile, height in self._heights.items() if 4 * height > level}
        waiting = list(found)
        while waiting:
            _check_count(len(found), self.dim)
            for neighbor, height in self._rim(waiting.pop()).items():
                if height > level and neighbor not in found:
                    found.add(neighbor)
                    waiting.append(neighbor)
        return found

    def _rim(self, tile: Tile) -> dict[Tile, float]:
        """For each neighbor of the tile, the largest |b| on the strip that borders it."""
        if tile not in self._rims:
            strips = {-1: slice(None, 8), 0: slice(None), 1: slice(-8, None)}
            sizes, self._rims[tile] = np.abs(self.on_grid(tile)), {}
            for move in itertools.product(strips, repeat=self.dim):
                neighbor = tuple(i + step for i, step in zip(tile, move, strict=True))
                self._rims[tile][neighbor] = sizes[tuple(strips[step] for step in move)].max()
        return self._rims[tile]

    def _expansion(self, tile: Tile) -> np.ndarray:
        if tile not in self._moments:
            shape = (ORDER + 1,) * self.dim
            indices = np.indices(shape).reshape(self.dim, -1).T
            moments = hermite_inner(self.solution, SIDE * np.array(tile), indices, "H1")
            self._moments[tile] = np.asarray(moments).reshape(shape) / self.scale
        return self._moments[tile]


def summable_solution(problem: Problem) -> State:
    """The solution, with colliding neurons turned into jets: η magnifies their rounding by 1/δ."""
    terms = []
    for power, atom in problem.solution.terms:
        parts = [atom]
        if isinstance(atom, Mixture) and (
            EPS * neuron_norms(atom, 0, 2) > 1e-13 * problem.solution_norm
        ):
            with suppress(checks.TooLargeError):  # too wide for one jet
                parts = tamed(atom)
        terms += [Term(power, part) for part in parts]
    return without_cancellation("The solution", combine(terms))


def check_centers(name: str, centers: np.ndarray) -> None:
    """Refuse centers so far out that atoms cannot slide there."""
    if np.abs(centers).max(initial=0) > FARTHEST_CENTER:
        raise ValueError(f"{name} has a center beyond {FARTHEST_CENTER:g}; move it or remove it.")


def tiles_within(centers: Float[np.ndarray, "P d"], radii: np.ndarray | float) -> set[Tile]:
    """The tiles that meet the squares of half-width `radii` about `centers`."""
    dim, reach = centers.shape[1], np.reshape(radii, (-1, 1))
    corners = np.hstack([np.rint((centers - reach) / SIDE), np.rint((centers + reach) / SIDE) + 1])
    tiles: set[Tile] = set()
    for box in set(map(tuple, corners.astype(int).tolist())):
        sides = [range(low, high) for low, high in zip(box[:dim], box[dim:], strict=True)]
        tiles.update(itertools.islice(itertools.product(*sides), MAX_TILES[dim] + 1))
        _check_count(len(tiles), dim)
    return tiles


def _heights(atom: Atom) -> dict[Tile, float]:
    """For each tile that holds part of `atom`, a bound on its values there."""
    if not isinstance(atom, Function):
        # Mixtures, jets and point masses are all pytrees of amplitudes and centers.
        centers = np.reshape(jax.tree.leaves(atom)[1], (-1, atom.dim))
        check_centers("The solution", centers)
        radius = 1 + 2 * atom.order**0.5 if isinstance(atom, Jet) else 1.0
        radius = 3 * atom.time**0.5 if isinstance(atom, Mixture) else radius
        return dict.fromkeys(tiles_within(centers, radius), np.inf)
    mesh, stored = atom.resolved.sampled
    values, labels = np.abs(float(atom.scale) * stored), []
    for edges in mesh:
        nodes, roots = panels.nodes(edges)
        tiles, starts = np.unique(np.rint(nodes / SIDE), return_index=True)
        values = np.maximum.reduceat(panels.rotate(values) / roots, starts, axis=-1)
        labels.append(tiles)
    # A slow tail touches countless tiles, and a search that needs more than these is refused.
    tallest = np.argsort(-values, axis=None)[: MAX_TILES[atom.dim] + 1]
    return {
        tuple(int(label[i]) for label, i in zip(labels, index, strict=True)): values[index]
        for index in zip(*np.unravel_index(tallest, values.shape), strict=True)
    }


@cache
def _ladders() -> Float[np.ndarray, "N+2 3 N"]:
    """The matrices that take no, one and two derivatives of a Hermite series, smoothed or not."""
    lowering = np.diag(np.sqrt(np.arange(1, ORDER + 3)), 1)
    slope = (lowering - lowering.T) / 2
    return np.stack([np.linalg.matrix_power(slope, k)[:, : ORDER + 1] for k in range(3)], axis=1)


def _check_count(count: int, dim: int) -> None:
    if count > MAX_TILES[dim]:
        raise checks.TooLargeError(
            f"The search for atoms would cover more than {MAX_TILES[dim]} tiles of side {SIDE:g}: "
            "the source or the neurons are too spread out. Raise delta, or cut off their tails."
        )
