"""The spaces H^m(K), the projection Π_L and the tail estimate (29), in dimensions 1 and 2."""

import math
from functools import reduce
from typing import Any

import numpy as np
from jaxtyping import Float

from coercivity.core import checks, hermite
from coercivity.core.arrays import EPS
from coercivity.core.extent import bounds
from coercivity.core.jet import Jet
from coercivity.core.mesh import gaussians, panels
from coercivity.core.regrouping import centers_of
from coercivity.core.state import State
from coercivity.jets.sampling import Samples, integrand, mesh_of, sample
from coercivity.jets.spectrum import conjugated, eigenvalue, synthesize, truncated

REACH = 44.0
"""√K v must have faded well before this distance along each axis; K overflows soon after."""
MAX_ORDER = {1: hermite.MAX_ORDER - 1, 2: 128}


def weighted_norm(v: State, smoothness: int = 0) -> float:
    """‖v‖ in H^m(K) for m = `smoothness` ≤ 2: the root of ∫ (v² + |∇v|² + |D²v|²) K up to order m.

    |D²v|² sums over all d² second derivatives, so a mixed one counts twice.

    >>> from coercivity.jets import eigenfunction
    >>> round(weighted_norm(eigenfunction(3), 1) ** 2, 9)  # 1 + μ_3
    3.0
    """
    smoothness = checks.integer("smoothness", smoothness, 0, 2)
    v, unit = integrand("v", v)
    return unit * math.sqrt(_weighted_samples(v, smoothness, 0).density.sum())


def weighted_projection(v: State, order: int) -> Jet:
    """Π_L v: the orthogonal projection on V_L in L²(K), which keeps the moments up to order L.

    It is right to about 1e-14 of ‖v‖ in L²(K), which for a far neuron is far more than its height.

    >>> from coercivity import Mixture
    >>> taylor = weighted_projection(Mixture([1.0], [0.5]), 2)
    >>> taylor.derivative_coefficients()[0].round(9).tolist()
    [1.0, -0.5, 0.125]
    """
    order = checks.integer("order", order, 0)
    v, unit = integrand("v", v)
    return project_samples(_weighted_samples(v, 0, order), order, unit)


def project_samples(samples: Samples, order: int, unit: float = 1.0) -> Jet:
    """Π_L v from samples of √K v / `unit`."""
    tables = [table.T for table in _tables(samples, order)]
    return synthesize(unit * panels.contract(samples.derivatives[0][0], tables))


def weighted_tail(v: State, orders: Any) -> Float[np.ndarray, " n"]:
    """‖v - Π_L v‖ in H¹(K) for each L of `orders`: the left side of (29)."""
    orders = [checks.integer("orders", order, 0) for order in checks.vector("orders", orders)]
    top, (v, unit) = max(orders), integrand("v", v)
    samples = _weighted_samples(v, 1, top)
    (values,), gradient = samples.derivatives
    tables = _tables(samples, top + 1)
    plain = [table[:, :-1] for table in tables]
    # g_n' = -√((n + 1)/2) g_(n+1)
    slopes = [-table[:, 1:] * np.sqrt(np.arange(1, top + 2) / 2) for table in tables]
    bases = [plain, *([*plain[:i], slopes[i], *plain[i + 1 :]] for i in range(v.dim))]
    coefficients = panels.contract(values, [table.T for table in plain])

    def tail(order: int) -> float:
        kept = truncated(coefficients, order)
        pairs = zip([values, *gradient], bases, strict=True)
        return math.hypot(*(np.linalg.norm(f - panels.contract(kept, basis)) for f, basis in pairs))

    return unit * np.array([tail(order) for order in orders])


def tail_constant(order: int, dim: int = 1) -> float:
    """√(2/(d + L + 1)), for which ‖v - Π_L v‖_H¹(K) ≤ constant · ‖v‖_H²(K): (29) made explicit."""
    return eigenvalue(checks.integer("order", order, 0) + 1, dim) ** -0.5


def _tables(samples: Samples, order: int) -> list[np.ndarray]:
    rules = zip(samples.axes, samples.roots, strict=True)
    return [conjugated(x, order) * roots[:, None] for x, roots in rules]


def _weighted_samples(v: State, smoothness: int, order: int) -> Samples:
    """√K times an `integrand` and its derivatives, on panels that resolve √K g_n up to `order`."""
    checks.integer("order", order, 0, MAX_ORDER[v.dim])
    radius = max(REACH, math.sqrt(2) * hermite.radius(order + 1))
    lattice = panels.lattice(np.zeros(1), radius, gaussians.jet_panel(order // 2, v.dim))
    mesh = tuple(np.union1d(lattice, edges[np.abs(edges) < REACH]) for edges in mesh_of(v))
    axes, roots, derivatives = sample(v, mesh, smoothness)
    inside = [np.exp(np.minimum(x * x, REACH**2) / 8) * (np.abs(x) < REACH) for x in axes]
    root = reduce(np.multiply.outer, inside)
    samples = Samples(axes, roots, [part * root for part in derivatives])
    _check_trustworthy(v, samples)
    return samples


def _check_trustworthy(v: State, samples: Samples) -> None:
    """Refuse a state whose weighted norm lies out of reach, or in the rounding of a jet."""
    sizes = np.abs(samples.derivatives[0][0])
    far = samples.squared_radius > (0.75 * REACH) ** 2
    # K makes a far neuron dominate, however small its weight.
    places = [*bounds(v), *(centers_of(atom) for _, atom in v.terms)]
    if sizes[far].max() > 1e-6 * sizes.max() or any(np.abs(x).max() > REACH for x in places):
        raise ValueError(
            f"v does not decay fast enough for the weight K: v exp(|x|²/8) has not faded by "
            f"|x| = {0.75 * REACH:g}. Cut it off first, with cg.rates.localize."
        )
    for _, atom in v.terms:
        if isinstance(atom, Jet):
            plain = np.linalg.norm(atom.coefficients)
            rounding = EPS * plain * 3 ** (atom.order / 2)  # ‖ψ_n‖_K ≈ 3^(n/2)
            if rounding > 1e-6 * max(plain, np.linalg.norm(sizes)):
                raise ValueError(
                    f"v holds a jet of order {atom.order}, or neurons that cancel into one, whose "
                    "rounding errors the weight K would magnify past its norm's sixth digit. Keep "
                    "the order to 40 or less."
                )
