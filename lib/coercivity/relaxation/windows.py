"""Improving a long measure one window at a time, so that the cost grows only with its length."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coercivity.relaxation.objective import FEW_ATOMS, Atoms, Objective

STRIDE, HALF_WINDOW = 112.0, 80.0
"""Windows overlap by far more than a neuron reaches, so each repairs the edge of the last."""


def sweep(step: Callable[..., Atoms], objective: Objective, atoms: Atoms, *options: Any) -> Atoms:
    """Apply `step` to the atoms in each window along the first axis, with all the others held."""
    if atoms.width <= FEW_ATOMS or np.ptp(atoms.centers[:, 0]) <= 2 * HALF_WINDOW:
        return step(objective, atoms, *options)
    # The heaviest atoms go first, since they set the level 2δ‖μ‖ for the rest. They also go
    # last, because the windows beside them disturb them most.
    origin = atoms.centers[atoms.masses.argmax(), 0]
    indices = sorted(np.unique(np.rint((atoms.centers[:, 0] - origin) / STRIDE)), key=abs)
    for index in [*indices, 0]:
        inside = np.abs(atoms.centers[:, 0] - origin - index * STRIDE) <= HALF_WINDOW
        if inside.any():
            held = atoms.select(~inside)
            local = Objective(objective.load, objective.delta, held)
            atoms = held.joined(step(local, atoms.select(inside), *options))
    return atoms
