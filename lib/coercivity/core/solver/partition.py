"""Split a solution into parts that each suit one cluster.

The equation is linear, so the parts can be approximated one by one. Cuts go through the valleys
of the source, and across anything too broad for a single jet.
"""

import copy
import math
from typing import NamedTuple

import numpy as np

from coercivity.core.extent import Marginal, marginal
from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import panels
from coercivity.core.mesh.panels import Sampled
from coercivity.core.mixture import Mixture
from coercivity.core.state import Atom, Combination, State, Term

MAX_PARTS = 64
MAX_TILES = 8
"""A part that needs more tiles than this along an axis has heavy tails, and tiles won't help."""
FADE = 2.0
"""The scale of the error function that shares a cut between its two sides."""


class Cut(NamedTuple):
    """A plane across one axis. A sharp cut passes where there is nothing to share."""

    axis: int
    position: float
    is_sharp: bool


def partition(state: State, share: float, narrowest: float, radius: float) -> list[State]:
    """Parts that sum to `state`, cut at valleys at least `narrowest` wide.

    Whatever is below `share` of the state counts as nothing, and one jet reaches out to `radius`.
    """
    floor = share**2 * marginal(state, 0).mass.sum()
    parts: list[State] = []
    pending = [state]
    while pending:
        part = pending.pop(0)
        marginals = [marginal(part, axis) for axis in range(state.dim)]
        cut = _valley(marginals, floor, narrowest) or _tile(marginals, floor, radius)
        sides = [_side(part, cut, sign) for sign in (-1, 1)] if cut else []
        if sides and all(sides) and len(parts) + len(pending) + 2 <= MAX_PARTS:
            pending += [Combination(terms) for terms in sides]
        else:
            parts.append(part)
    return parts


def _valley(marginals: list[Marginal], floor: float, narrowest: float) -> Cut | None:
    for axis, (x, mass, length) in enumerate(marginals):
        cells = np.floor(x)
        firsts = np.append(0, (cells[1:] > cells[:-1]).nonzero()[0] + 1)
        cells, own = cells[firsts], np.zeros(len(firsts) + 2)
        own[1:-1] = np.add.reduceat(mass, firsts) / np.maximum(np.add.reduceat(length, firsts), 1)
        density = np.maximum(np.maximum(own[:-2], own[2:]), own[1:-1])  # bridge zeros of f
        rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
        low = (density < 1e-3 * rim) & (rim > floor)
        if not low.any():
            continue
        starts, stops = np.flatnonzero(np.diff(low, prepend=0, append=0)).reshape(-1, 2).T
        spans = cells[stops] - cells[starts]
        for valley in np.argsort(-spans):
            deepest = starts[valley] + np.argmin(density[starts[valley] : stops[valley]])
            is_sharp = density[deepest] < 1e-2 * floor
            if spans[valley] >= max(narrowest, 0 if is_sharp else 8 * FADE):
                return Cut(axis, cells[deepest], is_sharp)
    return None


def _tile(marginals: list[Marginal], floor: float, radius: float) -> Cut | None:
    # The solution for a tile spreads past it: by the fade, and then like exp(-distance).
    tile = 2 * (radius - 4 * FADE - 20)
    for axis, along in enumerate(marginals):
        low, high = along.span(floor)
        if tile > 16 * FADE and tile + 16 * FADE < high - low < MAX_TILES * tile:
            return Cut(axis, float(round((low + high) / 2)), False)
    return None


def _side(state: State, cut: Cut, sign: int) -> tuple[Term, ...]:
    sides = ((power, _atom_side(atom, cut, sign)) for power, atom in state.terms)
    return tuple(Term(power, atom) for power, atom in sides if atom is not None)


def _atom_side(atom: Atom, cut: Cut, sign: int) -> Atom | None:
    if isinstance(atom, Jet):
        return atom if (np.asarray(atom.center)[cut.axis] >= cut.position) == (sign > 0) else None
    if isinstance(atom, Mixture):
        kept = (np.asarray(atom.centers)[:, cut.axis] >= cut.position) == (sign > 0)
        return atom.select(kept) if kept.any() else None
    assert isinstance(atom, Function)
    mesh, reach = list(atom.resolved.sampled.mesh), 0 if cut.is_sharp else 6 * FADE
    edges = np.union1d(mesh[cut.axis], cut.position + np.arange(-reach, reach + 1, FADE))
    mesh[cut.axis] = edges = edges[sign * (edges - cut.position) >= -reach]
    if len(edges) < 2:
        return None
    values = atom.resolved.sampled.on(tuple(mesh)).values
    if not cut.is_sharp:
        x = sign * (cut.position - panels.nodes(edges)[0]) / FADE
        window = np.array([math.erfc(y) / 2 for y in x])
        values = values * window.reshape(-1, *[1] * (atom.dim - 1 - cut.axis))
    side = copy.copy(atom)
    side.resolved = atom.resolved.windowed(Sampled(tuple(mesh), values))
    return side
