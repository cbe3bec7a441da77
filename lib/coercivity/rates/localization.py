"""The proof of Theorem 5.5 as a construction: cut off, then project in the weighted space."""

import math
from typing import Any

import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import Array, namespace
from coercivity.core.cancellation import without_cancellation
from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import gaussians
from coercivity.core.problem import Problem, check_problem
from coercivity.core.state import State
from coercivity.jets import dimension, largest_order
from coercivity.jets.sampling import integrand, mesh_of, sample
from coercivity.jets.weighted import MAX_ORDER, project_samples

MIN_RADIUS, MAX_RADIUS = 0.1, 16.0
"""A smaller support can fall between the nodes of a mesh; past a larger one K overflows."""


def cutoff(t: Any) -> Array:
    """The smooth step φ(t) of A.2: one for t ≤ 1, zero for t ≥ 2; differentiable.

    Between them it is 1/(1 + exp(1/(2 - t) - 1/(t - 1))).

    >>> cutoff([0.5, 1.5, 2.5]).tolist()
    [1.0, 0.5, 0.0]
    """
    t = checks.array("t", t)
    xp = namespace(t)
    inner = xp.clip(t, 1.002, 1.998)  # beyond these, φ is within exp(-498) of its limit
    rise, fall = xp.exp(-1 / (inner - 1)), xp.exp(-1 / (2 - inner))
    return xp.where(t < 1.998, fall / (rise + fall), 0.0)


def localize(u: State, radius: float) -> Function:
    """u_R = u φ(|x|/R), which is u up to R = `radius` and zero from 2R on; 0.1 ≤ R ≤ 16, d ≤ 3."""
    u = without_cancellation("u", u)
    radius = _checked_radius(radius)
    scale = np.full(u.dim, 1 / radius)  # an array, so that all radii share one compilation

    def localized(x: Array) -> Array:
        xp = namespace(x)
        # φ is flat near the origin, where |x| has no derivative.
        return u(x) * cutoff(xp.sqrt(xp.maximum(xp.sum((scale * x) ** 2), 0.25)))

    return Function(localized, u.dim, reach=2 * radius, name="The localized state")


def paper_radius(width: int, dim: int = 1) -> float:
    """R = √(log P / 2d), the radius chosen in the proof of Theorem 5.5; R ≥ 1 once P ≥ e^(2d)."""
    return math.sqrt(math.log(checks.integer("width", width, 2)) / (2 * checks.integer("dim", dim)))


def construct(problem: Problem, width: int, *, radius: float | None = None) -> Jet:
    """Π_L(u_R), the state behind Theorem 5.5, with the largest L that `width` neurons allow.

    The radius is the paper's unless one is given. `cg.realize` turns the result into a mixture.
    The order is at most 1023 in d = 1, and 128 in d = 2.

    >>> from coercivity.rates import target
    >>> problem = target("analytic")
    >>> round(problem.error(construct(problem, width=17)), 4)
    0.4441
    """
    check_problem(problem)
    (u, unit), dim = integrand("The solution", problem.solution), problem.dim
    order = largest_order(checks.integer("width", width, 1, dimension(MAX_ORDER[dim], dim)), dim)
    radius = _checked_radius(paper_radius(width, dim) if radius is None else radius)
    # Sampling u_R directly on its support saves compiling it, as `localize` would.
    count = max(4, math.ceil(radius / gaussians.jet_panel(order, dim)))
    box = np.linspace(-2 * radius, 2 * radius, 4 * count + 1)
    mesh = tuple(np.union1d(box, edges[np.abs(edges) < 2 * radius]) for edges in mesh_of(u))
    samples = sample(u, mesh, 0)
    squared = samples.squared_radius
    values = samples.derivatives[0] * cutoff(np.sqrt(squared) / radius) * np.exp(squared / 8)
    return project_samples(samples._replace(derivatives=[values]), order, unit)


def _checked_radius(radius: float) -> float:
    radius = checks.positive("radius", radius)
    if not MIN_RADIUS <= radius <= MAX_RADIUS:
        raise ValueError(
            f"radius must be at most {MAX_RADIUS:g} and at least {MIN_RADIUS:g}, but is {radius:g}."
        )
    return radius
