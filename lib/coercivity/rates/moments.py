"""Norms with the weight 1 + |x|², and the energy argument of A.3, in dimensions 1 and 2."""

import math
from typing import NamedTuple

import numpy as np

from coercivity.core import checks
from coercivity.core.function import Function
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.state import State
from coercivity.jets.sampling import integrand, mesh_of, sample


def moment_norm(v: State, smoothness: int = 0) -> float:
    """‖v‖ in the paper's L²_1, or in H¹_1 with `smoothness=1`: the weight is 1 + |x|²; d ≤ 2.

    >>> from coercivity import Jet
    >>> round(moment_norm(Jet([1.0], [0])) ** 2, 9)  # ψ_0² has mass 1 and variance 1
    2.0
    """
    smoothness = checks.integer("smoothness", smoothness, 0, 1)
    v, unit = integrand("v", v)
    samples = sample(v, mesh_of(v), smoothness)
    squared_radius = samples.squared_radius
    density = (1 + squared_radius) * samples.density
    # Panels follow a slow tail for many decades, so a divergent integral ends up far out.
    far = squared_radius > max(1e-2 * squared_radius.max(), 1e12)
    has_tails = any(isinstance(atom, Function) for _, atom in v.terms)
    if has_tails and density[far].sum() > 1e-3 * density.sum():
        raise ValueError(
            "v decays too slowly for the weight 1 + |x|²: the integral is infinite, or converges "
            "too slowly to compute. Cut it off first, with cg.rates.localize."
        )
    return unit * math.sqrt(density.sum())


class EnergyBalance(NamedTuple):
    """The three integrals of (49), for which energy = load + flux.

    Attributes:
        energy: ∫ ρ (|∇u|² + u²).
        load: ∫ ρ f u.
        flux: -∫ u ∇u·∇ρ.
    """

    energy: float
    load: float
    flux: float


def energy_balance(problem: Problem, radius: float) -> EnergyBalance:
    """The equation tested with ρ_R u, where ρ_R = 1 + |x|²/(1 + |x|²/R²) satisfies (48); d ≤ 2.

    As R = `radius` ≥ 1 grows, the energy rises to ‖u‖² in H¹_1, and stays below 5‖f‖² in L²_1.
    """
    check_problem(problem)
    check_scale(problem)
    radius = checks.positive("radius", radius)
    if radius < 1:
        raise ValueError(f"radius must be at least 1, but is {radius:g}.")
    u, unit = integrand("The solution", problem.solution)
    f = u.apply_operator()
    own = map(np.union1d, mesh_of(u), mesh_of(f))
    mesh = tuple(np.union1d(edges, [-4, -1, 0, 1, 4]) for edges in own)  # where ρ_R bends
    samples, source = sample(u, mesh, 1), sample(f, mesh, 0).derivatives[0][0]
    (values,), gradient = samples.derivatives
    damping = 1 / (1 + samples.squared_radius / radius / radius)
    rho = 1 + samples.squared_radius * damping
    radial = sum(x * slope for x, slope in zip(np.ix_(*samples.axes), gradient, strict=True))
    densities = rho * samples.density, rho * source * values, -2 * damping**2 * values * radial
    return EnergyBalance(*(unit * float(density.sum()) * unit for density in densities))
