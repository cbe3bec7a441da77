"""The global minimizer of the paper's (41), for one penalty or along a path of them."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from coercivity.core import checks
from coercivity.core.fit import Fit, History
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem
from coercivity.core.progress import progress_bar
from coercivity.relaxation.certificate import (
    Certificate,
    atoms_of,
    certificate_of,
    check_delta,
    check_dimension,
    mixture_of,
)
from coercivity.relaxation.frank_wolfe import Round, assess, is_crowded, resolution, rounds
from coercivity.relaxation.load import Load
from coercivity.relaxation.objective import Atoms, Objective, no_atoms

DEFAULT_TOL = 1e-6
RECORDED_ATOMS = 1000
"""The history skips rounds with more atoms if their errors need quadrature, which is slow."""
DEFAULT_ATOMS = {1: 10_000, 2: 1000}
MAX_ATOMS = {1: 20_000, 2: 4000}


@dataclass(frozen=True, kw_only=True, eq=False)
class RelaxedFit(Fit):
    """A `Fit` whose state is G ∗ μ; the atoms of μ are `state.weights` and `state.centers`.

    Attributes:
        delta: The strength δ of the penalty.
        total_variation: The norm ‖μ‖.
        objective_gap: J_δ(μ) - J(u) = ½‖G ∗ μ - u‖² + δ‖μ‖².
        duality_gap: An upper bound on J_δ(μ) - min J_δ, up to rounding.
        certificate: The function η, which is ±1 at the atoms and at most 1 in size.
    """

    state: Mixture = field(repr=False)
    delta: float
    total_variation: float
    objective_gap: float
    duality_gap: float
    certificate: Certificate = field(repr=False)


def minimize(
    problem: Problem,
    delta: float,
    *,
    start: Mixture | None = None,
    tol: float | None = None,
    steps: int = 300,
    max_atoms: int | None = None,
    progress: bool = True,
) -> RelaxedFit:
    """Minimize J(G ∗ μ) + δ‖μ‖², the paper's (41), over all signed measures in d = 1 or 2.

    In the plane the minimizer can fill curves, and the atoms are then a quadrature rule for it.

    Args:
        problem: Any problem. Scaling f scales μ, so δ needs no rescaling.
        delta: From 1e-12 to 1e12.
        start: A mixture whose centers and signs are the first guess.
        tol: The largest acceptable `duality_gap / objective_gap`. The default is 1e-6, or the
            rounding level of the certificate (about 2e-15/δ) where that cannot be reached.
        steps: The most rounds of insertion and sliding.
        max_atoms: The most atoms. On the line it is 10,000 by default and at most 20,000, and a
            round costs their number. In the plane it is 1,000 and 4,000, and it costs their cube.
        progress: Whether to show a progress bar once a run has lasted five seconds.

    >>> import coercivity as cg
    >>> fit = minimize(cg.Problem.from_solution(cg.gaussian_derivative((1,))), delta=1e-6)
    >>> fit.width, round(fit.total_variation, 5), f"{fit.objective_gap:.6e}"
    (16, 2.12074, '4.967672e-06')
    """
    delta = check_delta("delta", delta)
    options: dict[str, Any] = {"tol": tol, "steps": steps, "max_atoms": max_atoms}
    return path(problem, [delta], start=start, progress=progress, **options)[0]


def path(
    problem: Problem,
    deltas: Any,
    *,
    start: Mixture | None = None,
    tol: float | None = None,
    steps: int = 300,
    max_atoms: int | None = None,
    progress: bool = True,
) -> list[RelaxedFit]:
    """`minimize` for each of `deltas`, in the order given.

    They are solved from the largest down, each starting from the previous minimizer.

    >>> import coercivity as cg
    >>> problem = cg.Problem.from_solution(cg.gaussian_derivative((1,)))
    >>> [fit.width for fit in path(problem, [1e-2, 1e-3, 1e-4])]
    [2, 4, 8]
    """
    check_dimension(problem)
    deltas = [check_delta("Each of deltas", delta) for delta in checks.vector("deltas", deltas)]
    tol = None if tol is None else checks.positive("tol", tol)
    steps = checks.integer("steps", steps)
    max_atoms = DEFAULT_ATOMS[problem.dim] if max_atoms is None else max_atoms
    max_atoms = checks.integer("max_atoms", max_atoms, 1, MAX_ATOMS[problem.dim])
    load, fits = Load(problem), {}
    atoms = no_atoms(load.dim)
    if start is not None:
        guess = atoms_of("start", start, load)
        checks.integer("The width of start", guess.width, 0, max_atoms)
        # A colliding start has weights that would swamp the first correction.
        atoms = guess._replace(masses=np.zeros(guess.width))
    with progress_bar(show=progress, desc="relaxation", unit=" rounds") as bar:
        for delta in sorted(set(deltas), reverse=True):
            fit, atoms = _solve(Objective(load, delta), atoms, tol, steps, max_atoms, bar)
            fits[delta] = fit.warn_unless_converged()
    return [fits[delta] for delta in deltas]


def _solve(
    objective: Objective, atoms: Atoms, tol: float | None, steps: int, max_atoms: int, bar: Any
) -> tuple[RelaxedFit, Atoms]:
    results = []
    for result in itertools.islice(
        rounds(objective, atoms, tol or DEFAULT_TOL, max_atoms), steps + 1
    ):
        results.append(result)
        bar.set_postfix(atoms=result.atoms.width, refresh=False)
        bar.update()
    # The zero measure has no certificate, so it is the answer only if nothing else was found.
    step = min(
        range(len(results)), key=lambda i: (not results[i].atoms.width, results[i].duality_gap)
    )
    best = results[step] if results[step].complete else assess(objective, results[step].atoms)
    found = certificate_of(objective, best)

    scale, norm = objective.load.scale, float(best.atoms.masses.sum())
    size = (found.error / scale) ** 2 / 2 + objective.delta * norm**2
    ratio = best.duality_gap / size if size else 0.0
    blurred = best.duality_gap <= resolution(objective, best.atoms)
    converged = ratio <= (tol or DEFAULT_TOL) or (tol is None and blurred)
    reason = f"At delta = {objective.delta:.3g} the duality gap is {ratio:.1e} of the objective gap"
    if ratio <= (tol or DEFAULT_TOL):
        reason += "."
    elif blurred:
        reason += ", which is the rounding level of float64."
    elif is_crowded(max(result.atoms.width for result in results), max_atoms):
        reason += f", with {best.atoms.width} atoms. Raise max_atoms or delta."
    elif len(results) > steps:
        reason += f" after {steps} rounds. Raise steps."
    else:
        reason += " and has stopped falling. Raise tol or delta."

    fit = RelaxedFit(
        state=found.state,
        width=found.state.width,
        error=found.error,
        relative_error=found.error / scale,
        converged=converged,
        reason=reason,
        history=_history(objective, results[:step], found),
        delta=found.delta,
        total_variation=found.total_variation,
        objective_gap=found.objective_gap,
        duality_gap=found.duality_gap,
        certificate=found,
    )
    return fit, best.atoms


def _history(objective: Objective, earlier: list[Round], found: Certificate) -> History:
    """Rounds 1, 2, 4, ... and the last. An error by quadrature can cost more than many rounds."""
    load, rows = objective.load, []
    for step in (2**k for k in range(max(len(earlier) - 1, 0).bit_length())):
        atoms = earlier[step].atoms
        if (gap := objective.energy_gap(atoms)) is not None:
            error = load.scale * math.sqrt(2 * gap)
        elif atoms.width <= RECORDED_ATOMS:
            error = load.problem.error(mixture_of(atoms, load))
        else:
            continue
        rows.append((step, error, load.scale * atoms.masses.sum()))
    rows.append((len(earlier), found.error, found.total_variation))
    steps, errors, norms = map(np.array, zip(*rows, strict=True))
    losses = errors * errors / 2 + objective.delta * norms * norms
    return History(step=steps, error=errors, loss=losses)
