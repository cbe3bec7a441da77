"""Local improvement of an atomic measure, by Newton's method on its centers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, spatial

from coercivity.relaxation.load import Taylor
from coercivity.relaxation.masses import reweight, ridged_cholesky
from coercivity.relaxation.objective import FEW_ATOMS, Atoms, Kernel, Objective

LONGEST_MOVE = 0.5
MERGE_DISTANCE = 0.05


class _Iterate(NamedTuple):
    atoms: Atoms
    p: Taylor
    value: float


def _evaluate(objective: Objective, atoms: Atoms) -> _Iterate:
    kernel, load = objective.among(atoms.centers)
    p = Taylor(*map(np.subtract, load, kernel.field(atoms.weights)))
    energy = -atoms.weights @ (load.value + p.value) / 2
    return _Iterate(atoms, p, energy + objective.penalty(atoms))


def slide(objective: Objective, atoms: Atoms, steps: int, excess: float = 0.0) -> Atoms:
    """Damped Newton steps on the centers, with the masses solved for after each.

    `excess` is how far |p| last rose above its level. Among many atoms, where steps are dear, we
    stop once the slopes of p are small beside it.
    """
    current, level, damping = _evaluate(objective, atoms.active()), objective.level(atoms), 1e-2
    flat = max(1e-9 * level, objective.rounding(atoms) / 4)
    if excess > 0 and level > 0 and atoms.width + objective.held.width > FEW_ATOMS:
        flat, steps = max(flat, excess / 10), min(steps, 10)
        damping = min(damping, excess / level / 10)
    for _ in range(steps):
        if np.abs(current.p.gradient).max(initial=0) <= flat:
            break
        for moved, predicted, used in _trials(objective, current, damping):
            trial = _evaluate(objective, reweight(objective, moved))
            gain = _gain(objective, current, trial)
            if gain > 0:
                damping = used * (0.2 if gain > predicted / 2 else 2)
                break
        else:
            break
        current = _tidy(objective, trial)
    return current.atoms


def _trials(
    objective: Objective, current: _Iterate, damping: float
) -> Iterator[tuple[Atoms, float, float]]:
    """Moved atoms, the gain predicted for them and the damping used, for ever stronger damping.

    The unknowns are the changes in w_j and the dipole moments w_j Δx_j. In them the Hessian is a
    Gram matrix, plus the penalty, plus the curvature of p at each atom divided by its mass.
    """
    (signs, masses, centers), p, _ = current
    width, dim = centers.shape
    level, each = objective.level(current.atoms), np.arange(width)
    hessian = _dipole_gram(objective.among(centers)[0])
    hessian[0, :, 0] += 2 * objective.delta * np.outer(signs, signs)
    own = hessian[1:, each, 1:, each]
    descent = np.append(p.value - level * signs, p.gradient.T)
    curvatures, frames = np.linalg.eigh(-signs[:, None, None] * p.hessian)
    for _ in range(10):
        for bends in (curvatures, np.abs(curvatures)):  # the second is always positive definite
            stiffness = (bends + damping * level) / masses[:, None]
            hessian[1:, each, 1:, each] = own + (frames * stiffness[:, None]) @ frames.mT
            try:
                factor = ridged_cholesky(hessian.reshape(len(descent), -1))
            except linalg.LinAlgError:
                continue
            step = linalg.cho_solve((factor, False), descent, check_finite=False)
            moves = step.reshape(dim + 1, width)[1:].T / (signs * masses)[:, None]
            moves /= np.maximum(np.linalg.norm(moves, axis=1, keepdims=True) / LONGEST_MOVE, 1)
            yield Atoms(signs, masses, centers + moves), descent @ step / 2, damping
            break
        damping = max(8 * damping, 1e-7)


def _dipole_gram(k: Kernel) -> np.ndarray:
    """The H¹ Gram matrix of the neurons and their derivatives in the centers, in blocks."""
    dim, width, _ = k.gradient.shape
    gram = np.empty((dim + 1, width, dim + 1, width))
    gram[0, :, 0], gram[1:, :, 0] = k.value, k.gradient
    np.negative(k.gradient.swapaxes(0, 1), out=gram[0, :, 1:])
    np.negative(k.hessian.swapaxes(1, 2), out=gram[1:, :, 1:])
    return gram


def _noise(objective: Objective, atoms: Atoms) -> float:
    return 2 * objective.rounding(atoms) * float(atoms.masses.sum())


def _gain(objective: Objective, old: _Iterate, new: _Iterate) -> float:
    """How much the objective fell. Below its rounding, we integrate its gradient instead."""
    if abs(old.value - new.value) > _noise(objective, old.atoms):
        return old.value - new.value
    moves, growth = new.atoms.centers - old.atoms.centers, new.atoms.masses - old.atoms.masses
    return sum(
        atoms.weights @ (p.gradient * moves).sum(axis=1) / 2
        + growth @ (atoms.signs * p.value - objective.level(atoms)) / 2
        for atoms, p, _ in (old, new)
    )


def _tidy(objective: Objective, iterate: _Iterate) -> _Iterate:
    """Drop the empty atoms, and merge close atoms of one sign if that costs nothing."""
    kept = iterate.atoms.masses > 0
    p = Taylor(*(part[kept] for part in iterate.p))
    iterate = _Iterate(iterate.atoms.active(), p, iterate.value)
    signs, masses, centers = (part.copy() for part in iterate.atoms)
    for i, j in sorted(spatial.KDTree(centers).query_pairs(MERGE_DISTANCE)):
        if signs[i] == signs[j] and masses[i] > 0:
            centers[i] += masses[j] / (masses[i] + masses[j]) * (centers[j] - centers[i])
            masses[i], masses[j] = masses[i] + masses[j], 0
    if masses.all():
        return iterate
    fewer = Atoms(signs, masses, centers).active()
    merged = _evaluate(objective, reweight(objective, fewer).active())
    return merged if merged.value < iterate.value + _noise(objective, fewer) else iterate
