"""The sliding Frank–Wolfe method: insert atoms where the certificate fails, then slide them all."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import spatial

from coercivity.relaxation.masses import reweight
from coercivity.relaxation.objective import Atoms, Objective
from coercivity.relaxation.peaks import WORTHY, Peaks, find_peaks
from coercivity.relaxation.sliding import slide
from coercivity.relaxation.windows import sweep

PATIENCE = 7
FEWEST_STEPS, MOST_STEPS = 6, 30
"""Newton steps in a round. Early rounds lack atoms, so precision there would be wasted."""


class Round(NamedTuple):
    """A measure and the evidence about it. An incomplete search may understate the gap."""

    atoms: Atoms
    peaks: Peaks
    duality_gap: float
    complete: bool


def improve(
    objective: Objective,
    atoms: Atoms,
    peaks: Peaks,
    room: int,
    steps: int,
) -> Atoms:
    """One round, given the peaks of the correlation p of the current atoms."""
    excess = peaks.highest - objective.level(atoms)  # max |p| - 2δ‖μ‖
    # Atoms of zero weight go where |η| > 1, as many as there is room for.
    atoms = insert(objective, atoms, peaks, room)
    # With signs and centers fixed, the weights solve nonnegative least squares.
    atoms = sweep(reweight, objective, atoms)
    # The nonconvex step: it can only lower the objective.
    return sweep(slide, objective, atoms, steps, excess)


def insert(objective: Objective, atoms: Atoms, peaks: Peaks, room: int) -> Atoms:
    """The atoms, and an empty one at each of the `room` highest peaks worth their cost."""
    level = objective.level(atoms)
    excess = np.abs(peaks.values) - level
    worthy = excess > max(WORTHY * (peaks.highest - level), 0)
    points, signs = peaks.points[worthy], np.sign(peaks.values[worthy])
    distinct = np.ones(len(points), dtype=bool)
    for higher, lower in sorted(spatial.KDTree(points).query_pairs(0.5)):
        distinct[lower] &= not distinct[higher]
    chosen = np.flatnonzero(distinct)[:room]
    new = Atoms(signs[chosen], np.zeros(len(chosen)), points[chosen])
    return atoms.joined(new)


def assess(objective: Objective, atoms: Atoms, enough: float = np.inf) -> Round:
    """The duality gap of `atoms`. The search ends early if it finds a gap above `enough`."""
    for thorough in (False, True):
        peaks = find_peaks(objective, atoms, thorough=thorough)
        gap = objective.duality_gap(atoms, peaks.highest)
        if gap > enough:
            break
    return Round(atoms, peaks, gap, complete=thorough)


def resolution(objective: Objective, atoms: Atoms) -> float:
    """The duality gap that rounding errors in the correlation can produce by themselves."""
    blur = 8 * objective.rounding(atoms)
    return blur * (float(atoms.masses.sum()) + blur / objective.delta)


def is_crowded(width: int, max_atoms: int) -> bool:
    """Whether the limit on atoms holds a run back. Each round drops a few of those it inserts."""
    return width >= 0.95 * max_atoms


def rounds(objective: Objective, atoms: Atoms, tol: float, max_atoms: int) -> Iterator[Round]:
    """Improve `atoms` until the duality gap is `tol` of the penalty, or stops falling.

    If u is close to G ∗ μ for a positive density μ, the certificate is flat and sliding wanders
    among measures that float64 cannot tell apart. Then we stop sliding and keep every candidate,
    so that no peak that has been pressed down can come back.
    """
    if atoms.width:
        atoms = sweep(slide, objective, sweep(reweight, objective, atoms), FEWEST_STEPS)
    sliding, record, widest, idle = True, np.inf, 0, 0
    for steps in itertools.count(FEWEST_STEPS):
        penalty = objective.penalty(atoms)
        blur = resolution(objective, atoms)
        result = assess(objective, atoms.active(), enough=max(tol * penalty, blur))
        yield result
        gap = result.duality_gap
        progress = gap < record / 2 or (
            sliding and min(gap, record) > blur and atoms.width > widest
        )
        idle = 0 if progress else idle + 1
        record, widest = gap if gap < record / 2 else record, max(widest, atoms.width)
        hopeless = record <= blur or (sliding and is_crowded(widest, max_atoms))
        # Below the rounding level, further rounds gain only by luck.
        scale = penalty + ((objective.energy_gap(atoms) or 0) if gap <= blur else 0)
        if gap <= tol * scale or idle >= (2 if hopeless else 3 * PATIENCE):
            return
        if sliding and idle >= PATIENCE:
            sliding, record, idle = False, np.inf, 0
        if sliding:
            room = max_atoms - atoms.width
            atoms = improve(objective, atoms, result.peaks, room, min(steps, MOST_STEPS))
        else:
            atoms = atoms.active() if atoms.width >= max_atoms else atoms
            room = max_atoms - atoms.width
            atoms = sweep(reweight, objective, insert(objective, atoms, result.peaks, room))
