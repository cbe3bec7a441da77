"""The solver's entry point: try the few arrangements of clusters that make sense, keep the best."""

import math
import sys
from collections.abc import Iterator

import numpy as np

from coercivity.core import checks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.fit import Fit, History
from coercivity.core.jet import Jet
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.solver.clusters import Candidate, Goal, fit_clusters
from coercivity.core.solver.expansion import max_mean_order
from coercivity.core.solver.partition import partition
from coercivity.core.state import State, Term, combine

DEFAULT_TOLERANCE = 1e-8
WIDE_VALLEY = 40.0
"""Across a narrower valley, one cluster may need fewer neurons than two."""
TRAINED_WIDTH = 16
"""Up to this width, separate neurons at trained centers are tried as well."""
TIE = 0.99
"""Errors this close count as equal, and then bounded coordinates win."""


def solve(problem: Problem, tol: float | None = None, *, width: int | None = None) -> Fit:
    """Solve the problem in the closure of M_P, where colliding neurons have become jets.

    The solver chooses the clusters, their centers and their orders. With `tol` (by default 1e-8,
    relative, in H¹) it uses as few neurons as it can, and warns if it cannot get there. With
    `width` alone it returns the best state it finds with at most that many neurons, and does not
    warn; `converged` then refers to 1e-8. With both, `width` caps the search for `tol`. The search
    is not exhaustive, but the reported error is always the true one.

    The fit's `state` is a sum of jets and neurons, listed in `state.terms`. Call it for its values.

    A cluster has at most about 1,000, 13,000 and 21,000 neurons in d = 1, 2 and 3. Its orders adapt
    to each axis, so an elongated solution costs more when it is tilted than when it is not.

    >>> import jax.numpy as jnp
    >>> problem = Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    >>> fit = solve(problem, tol=1e-12)
    >>> fit.converged, fit.width < 512
    (True, True)
    """
    check_problem(problem)
    tolerance = DEFAULT_TOLERANCE if tol is None else checks.positive("tol", tol)
    most = sys.maxsize if width is None else checks.integer("width", width)
    has_target, scale = tol is not None or width is None, problem.solution_norm
    check_scale(problem)
    goal = Goal(tolerance * scale if has_target else 0.0, most)

    def rank(candidate: Candidate) -> tuple[float, int]:
        return max(candidate.error, goal.error, 1e-14 * scale), candidate.width

    best = min(_candidates(problem, goal), key=rank)
    if most <= TRAINED_WIDTH and best.error > max(goal.error, 1e-12 * scale):
        trained = _trained(problem, most, goal.error)
        best = trained if trained.error < TIE * best.error else best
    relative = best.error / (scale or 1.0)
    fit = Fit(
        state=best.state,
        width=best.width,
        error=best.error,
        relative_error=relative,
        converged=relative <= tolerance,
        reason=_reason(relative, tolerance if has_target else None, best.width, most),
        history=best.history,
    )
    return fit.warn_unless_converged() if has_target else fit


def _candidates(problem: Problem, goal: Goal) -> Iterator[Candidate]:
    if problem.solution_norm == 0:
        yield _lone(problem, Mixture([0.0], np.zeros((1, problem.dim))))
        return
    exact = _as_it_stands(problem)
    if exact is not None and exact.width <= goal.width:
        yield exact
        if exact.width <= TRAINED_WIDTH or goal.error == 0 or problem.dim > 3:
            return
    share = min(goal.error / problem.solution_norm / 10, 1e-3) or 1e-10
    radius, counts = 2 * math.sqrt(max_mean_order(problem.dim)), set()
    solution = without_cancellation("The solution", problem.solution)
    for narrowest in (0.0, WIDE_VALLEY):
        parts = partition(solution, share, narrowest, radius)
        if len(parts) not in counts:
            counts.add(len(parts))
            yield fit_clusters(problem, parts, goal)
        if len(parts) == 1:
            return


def _as_it_stands(problem: Problem) -> Candidate | None:
    """The solution itself, if it is given as neurons and jets."""
    atoms: list[Jet | Mixture] = []
    for power, atom in problem.solution.terms:
        if isinstance(atom, Jet) and power >= 0:
            atoms.append(atom.operated(power))
        elif isinstance(atom, Mixture) and power == 0 and atom.time == 1:
            atoms.append(atom)
        else:
            return None
    return _lone(problem, combine([Term(0, a) for a in atoms]))


def _trained(problem: Problem, width: int, enough: float) -> Candidate:
    """A trained mixture, with its collisions turned into jets where that costs nothing."""
    # Imported here because they load SciPy, which takes longer than most solves.
    from coercivity.core.renormalization import renormalize
    from coercivity.core.training import train

    mixture = train(problem, width, tol=None, progress=False).state
    assert isinstance(mixture, Mixture)
    raw, bounded = _lone(problem, mixture), _lone(problem, renormalize(mixture).state)
    is_free = bounded.width <= width and TIE * bounded.error <= max(raw.error, TIE * enough)
    return bounded if is_free else raw


def _lone(problem: Problem, state: State) -> Candidate:
    width = sum(atom.width for _, atom in state.terms if isinstance(atom, Jet | Mixture))
    error = problem.error(state)
    history = History(step=np.array([width]), error=np.array([error]), axis="width")
    return Candidate(state, width, error, history)


def _reason(relative: float, tolerance: float | None, width: int, most: int) -> str:
    reached = f"The relative error is {relative:.2e} with {width} neuron{'s' * (width != 1)}"
    if tolerance is None:
        return f"{reached}, the best found for width={most}."
    if relative <= tolerance:
        return f"{reached}, within tol={tolerance:g}."
    if width >= most:
        return f"{reached}, short of tol={tolerance:g}. Raise width, or leave it out."
    if relative < 1e-12:
        return f"{reached}, short of tol={tolerance:g}: that is as far as float64 goes."
    return (
        f"{reached}, short of tol={tolerance:g}, and higher orders are out of reach. Jets converge "
        "slowly for a source with a kink, a jump or a slow tail, or on a scale far from 1. "
        "Raise tol, or smooth the source."
    )
