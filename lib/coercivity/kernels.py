"""Gaussian, Matérn and Riesz kernels: how much each one smooths. The paper's §7.

The argument `order` is the Matérn order s, and `alpha` the Riesz exponent, with 0 < α < d.
`Values` are NumPy arrays in the shape of the first argument.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import integrate, special

from coercivity.core import checks, heat
from coercivity.core.checks import between
from coercivity.core.mesh import panels

Values = Float[np.ndarray, "..."]

MAX_DIM = 20
MAX_MATERN_ORDER = 20
LARGEST = 1e30
"""Sizes beyond this, and below its reciprocal, are refused: their powers leave float64."""
LARGEST_TIME = 1e12


def gaussian_multiplier(xi: Any) -> Values:
    """exp(-|ξ|²), the transform (12) of G, at the frequencies |ξ| = `xi`."""
    return np.exp(-(_moderate("xi", xi) ** 2))


def matern_multiplier(xi: Any, order: float) -> Values:
    """(1 + |ξ|²)^(-s), the transform of the Matérn kernel of order s."""
    return (1 + _moderate("xi", xi) ** 2) ** -checks.positive("order", order)


def riesz_multiplier(xi: Any, alpha: float, dim: int) -> Values:
    """C |ξ|^(α - d), the transform of the Riesz kernel |x|^(-α) of (42). It is infinite at 0.

    >>> float(riesz_multiplier(1.0, alpha=1, dim=3) / np.pi)  # Newton's potential
    4.0
    """
    alpha, dim = _check_riesz(alpha, dim)
    gammas = math.gamma((dim - alpha) / 2) / math.gamma(alpha / 2)
    with np.errstate(divide="ignore", over="ignore"):
        decay = np.abs(_moderate("xi", xi)) ** (alpha - dim)
        return np.pi ** (dim / 2) * 2 ** (dim - alpha) * gammas * decay


def matern(r: Any, order: float, dim: int = 1) -> Values:
    """The Green's function K_s of (1 - Δ)^s at the distances `r`; infinite at 0 if s ≤ d/2.

    >>> round(float(matern(0.0, order=1)), 12)  # exp(-|x|)/2
    0.5
    """
    order, dim = _check_matern(order, dim)
    r, nu = np.abs(checks.array("r", r)), order - dim / 2
    at_origin = 2 ** (nu - 1) * math.gamma(nu) if nu > 0 else np.inf
    with np.errstate(all="ignore"):  # near 0 the product is 0 × ∞, and its limit takes over
        bessel = special.kv(nu, np.minimum(r, 1e3))
        profile = np.where(np.isfinite(bessel), np.minimum(r, 1e3) ** nu * bessel, at_origin)
    return 2 ** (1 - order) / ((2 * np.pi) ** (dim / 2) * math.gamma(order)) * profile


def matern_quotient_norm(h: Any, order: float, dim: int = 1) -> Values:
    """The H¹ norm of (K_s(· + h e_1) - K_s(· - h e_1)) / 2h, for one h > 0 or an array of them.

    It stays bounded as h → 0 exactly when s > 1 + d/4, and is infinite when s ≤ 1/2 + d/4.
    """
    order, dim = _check_matern(order, dim)
    h = _scales("h", h)
    power = 2 * order - 1
    if power <= dim / 2:
        return np.full(h.shape, np.inf)

    # The square is (K_p(0) - K_p(2h)) / 2h² with p = 2s - 1. Writing K_p as a sum of heat kernels,
    # ∫ t^(p-1) e^(-t) G_t dt / Γ(p), lets expm1 take the difference without cancellation.
    def squared(spacing: float) -> float:
        knee = 2 * math.log(spacing)

        def integrand(log_t: float) -> float:
            fraction = -math.expm1(-math.exp(min(knee - log_t, 50)))
            return math.exp((power - dim / 2) * log_t - math.exp(log_t) - knee) * fraction

        low = min(knee, 0) - 40
        body = integrate.quad(integrand, low, 6, points=[min(knee, 0), 1], epsabs=0, epsrel=1e-11)
        return body[0] + integrand(low) / (power - dim / 2)

    constant = 2 * math.gamma(power) * (4 * np.pi) ** (dim / 2)
    return np.sqrt(np.reshape([squared(spacing) for spacing in h.flat], h.shape) / constant)


def riesz_potential(r: Any, alpha: float, dim: int, time: float = 1.0) -> Values:
    """(|x|^(-α) ∗ G_t)(r), a confluent hypergeometric function that behaves like r^(-α) far out."""
    alpha, dim = _check_riesz(alpha, dim)
    r, time = _moderate("r", r), checks.number("time", _scales("time", time, LARGEST_TIME))
    far = r**2 > 1e18 * time  # the power law is exact there, and the series can underflow
    power_law = np.abs(np.where(far, r, 1.0)) ** -alpha
    return np.where(far, power_law, _potential(r, alpha, dim, time)[0])[()]


def _potential(r: np.ndarray, alpha: float, dim: int, time: float) -> tuple[Values, Values]:
    """The Riesz potential of G_t, and its derivative in r."""
    a, b, z = alpha / 2, dim / 2, -(r**2) / (4 * time)
    height = (4 * time) ** -a * math.gamma(b - a) / math.gamma(b)
    slope = -r / (2 * time) * a / b * special.hyp1f1(a + 1, b + 1, z)
    return height * special.hyp1f1(a, b, z), height * slope


class RieszNorms(NamedTuple):
    """The L² norms of a density μ, of its state v = |x|^(1-d) ∗ μ, and of ∇v."""

    density: float
    state: float
    gradient: float


def riesz_norms(weights: Any, times: Any, dim: int, radius: float | None = None) -> RieszNorms:
    """The norms on the ball of `radius`, for μ = Σ w_j G_(t_j) in d ≥ 2, by quadrature.

    The default radius is 1e9 times that of the widest bump, which stands for the whole space.
    There `gradient` is a constant times `density`: the order-zero case of (43). In
    d = 2, `state` grows without bound with the radius unless the weights sum to zero.

    >>> norms = riesz_norms([1.0], [1.0], dim=2)
    >>> round(norms.gradient / norms.density / np.pi, 9)
    2.0
    """
    weights = checks.vector("weights", weights)
    times = _scales("times", checks.vector("times", times, len(weights)), LARGEST_TIME)
    times, bump = np.unique(times, return_inverse=True)
    weights, dim = np.bincount(bump, weights), checks.integer("dim", dim, 2, MAX_DIM)
    radius = 1e9 * math.sqrt(max(times)) if radius is None else radius
    radius = checks.number("radius", _scales("radius", radius, 1e15))
    finest = min(math.sqrt(min(times)), radius) / 2
    edges = np.geomspace(finest, radius, 2 + math.ceil(math.log2(radius / finest)))
    r, roots = panels.nodes(np.append(0, edges))
    sphere = 2 * np.pi ** (dim / 2) / math.gamma(dim / 2)
    bumps = [(heat.kernel(r**2, t, 0, dim), *_potential(r, dim - 1, dim, t)) for t in times]
    measure = math.sqrt(sphere) * roots * r ** ((dim - 1) / 2)
    norms = np.hypot.reduce(np.tensordot(weights, bumps, 1) * measure, axis=1)
    sizes = np.hypot.reduce(np.tensordot(np.abs(weights), np.abs(bumps), 1) * measure, axis=1)
    if np.any(norms < 1e-12 * sizes):
        raise ValueError(
            "The bumps cancel to within rounding, so float64 cannot measure their sum. Move the "
            "times farther apart."
        )
    return RieszNorms(*norms.tolist())


def _moderate(name: str, value: Any) -> Values:
    values = checks.array(name, value)
    if (size := np.abs(values).max(initial=0)) > LARGEST:
        raise ValueError(f"{name} must be at most {LARGEST:g} in size, but reaches {size:g}.")
    return values


def _scales(name: str, value: Any, largest: float = LARGEST) -> Values:
    values = checks.array(name, value)
    for extreme in (values.min(initial=1), values.max(initial=1)):
        between(name, extreme, 1 / largest, largest)
    return values


def _check_riesz(alpha: Any, dim: Any) -> tuple[float, int]:
    alpha = between("alpha", alpha, 1 / LARGEST, MAX_DIM)
    dim = checks.integer("dim", dim, 1, MAX_DIM)
    if alpha >= dim:
        raise ValueError(
            f"alpha must be below dim = {dim} for an integrable kernel, but is {alpha}."
        )
    return alpha, dim


def _check_matern(order: Any, dim: Any) -> tuple[float, int]:
    order = between("order", order, 1 / LARGEST, MAX_MATERN_ORDER)
    return order, checks.integer("dim", dim, 1, MAX_DIM)
