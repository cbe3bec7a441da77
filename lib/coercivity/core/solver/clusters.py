"""Approximate each part of a solution by one jet, sharing out the neurons by worth."""

import math
from bisect import bisect_left
from functools import reduce
from typing import NamedTuple

import numpy as np

from coercivity.core.extent import marginal
from coercivity.core.fit import History
from coercivity.core.jet import Jet
from coercivity.core.problem import Problem
from coercivity.core.solver.expansion import Expansion, first_orders
from coercivity.core.state import State, combine

ROUNDING = 2e-15
"""Relative to the solution, coefficients below this are noise."""


class Goal(NamedTuple):
    """Stop at this absolute error or at this many neurons, whichever comes first."""

    error: float
    width: int


class Candidate(NamedTuple):
    """A state in the closure of M_width, with its true error."""

    state: State
    width: int
    error: float
    history: History


def fit_clusters(problem: Problem, parts: list[State], goal: Goal) -> Candidate:
    """The narrowest sum of one jet for each part that meets the goal, or the best there is."""
    noise = ROUNDING * problem.solution_norm
    aim = max(goal.error, noise)
    each = Goal(aim / np.sqrt(len(parts)), goal.width)
    expansions = [_expand(part, each, problem.solution_norm) for part in parts]
    for _ in range(8):
        candidate, predicted = _select(problem, expansions, Goal(aim, goal.width))
        if candidate.error <= max(goal.error, 30 * noise):
            break
        if candidate.width >= goal.width:
            break
        beyond = candidate.error**2 - predicted**2
        if len(parts) == 1 and predicted <= aim and 0 < beyond < (0.9 * goal.error) ** 2:
            aim = math.sqrt(goal.error**2 - beyond)  # Pythagoras: the expansion missed that much
            continue
        if len(parts) > 1 and 0.6 * candidate.error < predicted <= aim:
            aim = 0.9 * predicted * goal.error / candidate.error  # overlapping errors added up
            continue
        # Something lies past the highest orders, though the terms before it had died away.
        grown = [e.grown(np.ones(problem.dim, dtype=bool)) for e in expansions]
        if not any(grown):
            break
        expansions = [
            _sufficient(new, each, problem.solution_norm) if new else old
            for old, new in zip(expansions, grown, strict=True)
        ]
    return candidate


def _expand(part: State, goal: Goal, solution_norm: float) -> Expansion:
    """An expansion long enough for the goal, about the better of two natural centers."""
    marginals = [marginal(part, axis) for axis in range(part.dim)]
    share = min(max(goal.error / solution_norm, 1e-8), 0.1)
    centers = [np.array([along.mean() for along in marginals])]
    for _, atom in part.terms:  # a jet's own center is exact, and the mean only nearly so
        if isinstance(atom, Jet) and np.allclose(atom.center, centers[0], rtol=0, atol=1e-9):
            centers = [np.asarray(atom.center)]
    # Lopsided parts do better about the middle of their range than about their center of mass.
    middle = np.array([sum(along.span(share**2 * along.mass.sum())) / 2 for along in marginals])
    if 0.25 < np.linalg.norm(middle - centers[0]) < 64:
        centers.append(middle)
    orders, expansions = first_orders(marginals, share), []
    for center in centers:
        expansions.append(_sufficient(Expansion(part, center, orders), goal, solution_norm))
        if part.dim == 1:
            orders = expansions[0].orders
            if orders[0] > 256 and abs(centers[-1] - centers[0]) < 2:  # too small a move to matter
                break
    return min(expansions, key=lambda expansion: _cost(expansion, goal))


def _sufficient(expansion: Expansion, goal: Goal, solution_norm: float) -> Expansion:
    """The expansion, grown until its highest orders no longer matter."""
    enough = max(goal.error / 2, 4 * ROUNDING * solution_norm)
    while expansion.remainder > enough:
        short = expansion.remainders > enough / np.sqrt(expansion.part.dim)
        grown = expansion.grown(short & (expansion.orders < 2 * goal.width), enough)
        if grown is None:
            break
        expansion = grown
    return expansion


def _cost(expansion: Expansion, goal: Goal) -> tuple[float, float]:
    """The neurons needed for the goal, and the squared error that they leave."""
    losses = expansion.truncation_losses[: goal.width + 1] + expansion.remainder**2
    met = np.flatnonzero(losses <= goal.error**2)
    return (met[0], losses[met[0]]) if len(met) else (np.inf, losses[-1])


def _select(problem: Problem, expansions: list[Expansion], goal: Goal) -> tuple[Candidate, float]:
    """The candidate, and how far it is from the full expansions."""
    worths = [e.worth[e.ranking] for e in expansions]
    owners = np.arange(len(expansions)).repeat(list(map(len, worths)))
    owners = owners[(-np.concatenate(worths)).argsort(kind="stable")][: goal.width]
    counts = [_running(owners == i) for i in range(len(expansions))]
    pairs = list(zip(expansions, counts, strict=True))
    truncated = reduce(np.add, (e.truncation_losses[count] for e, count in pairs))
    remainder = math.hypot(*(e.remainder for e in expansions))
    allowed = max(0.98 * goal.error, remainder / 8) ** 2

    def is_enough(width: int) -> bool:
        return sum(e.best(count[width], 1e-2)[1] for e, count in pairs) <= allowed

    # Projecting does a little better than truncating, so the search starts a little earlier.
    closed = np.concatenate([truncated[:-1], [0]])
    low, high = (max(int((closed <= k * allowed).argmax()), 1) for k in (6, 1))
    width = bisect_left(range(high), True, low, key=is_enough)
    solved = [(e, *e.best(count[width], 1e-14)) for e, count in pairs]
    jets = [e.jet(coefficients) for e, coefficients, _ in solved if len(coefficients)]
    state, loss = combine([jet.terms[0] for jet in jets]), sum(loss for *_, loss in solved)
    error = problem.error(state)

    # By Pythagoras, a shorter truncation adds its own loss to what the expansions miss.
    errors = np.sqrt(truncated[1 : width + 1] + max(error**2 - loss, 0))
    errors[-1] = error
    squares = sum(_running(e.coefficients[e.ranking] ** 2)[count] for e, count in pairs)
    offsets = sum(e.center @ e.center * (count > 0) for e, count in pairs)
    history = History(
        step=np.arange(1, width + 1),
        error=errors,
        axis="width",
        parameter_norm=np.sqrt(squares + offsets)[1 : width + 1],
    )
    return Candidate(state, sum(jet.width for jet in jets), error, history), float(np.sqrt(loss))


def _running(values: np.ndarray) -> np.ndarray:
    """Entry n: the sum of the first n values."""
    return np.concatenate([[0], values.cumsum()])
