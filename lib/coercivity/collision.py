"""Two neurons collide (the paper's §4).

The pair q_h = (G(· + h e₁) − G(· − h e₁))/(2h) tends to ∂₁G, which no mixture represents.
Half-distances h lie between 1e-100 and 1000, and may be arrays except in `pair`.
"""

from math import factorial
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float
from numpy.typing import DTypeLike

from coercivity.core import checks
from coercivity.core.mixture import Mixture

MIN_SEPARATION, MAX_SEPARATION = 1e-100, 1e3
MAX_WEIGHT = 1e100
MAX_EVALUATIONS = 2e7  # values of h times quadrature nodes: about 1 GB
MAX_PENALTY = 0.1  # not far above this, the path's infimum is the zero state at h = ∞

_SINE_SERIES = [(-1) ** (k + 1) / factorial(2 * k + 3) for k in reversed(range(9))]


class PenalizedPair(NamedTuple):
    """The minimizer of (23): h, Σ|w_j| = 1/h, ‖q_h − G′‖ and J_δ − J(G′)."""

    h: float
    total_variation: float
    error: float
    objective_gap: float


def pair(h: float, dim: int = 1) -> Mixture:
    """The state q_h of (19): weights ±1/(2h) at the centers ∓h e₁.

    >>> pair(0.25).weights.tolist()
    [2.0, -2.0]
    """
    h = float(_separations(checks.number("h", h)))
    centers = np.zeros((2, _dimension(dim)))
    centers[:, 0] = -h, h
    return Mixture(np.array([1, -1]) / (2 * h), centers)


def state_error(
    h: Float[ArrayLike, "*batch"],
    dim: int = 1,
) -> Float[np.ndarray, "*batch"]:
    """The H¹ norm of q_h − ∂₁G, by quadrature of (20), to full relative accuracy.

    >>> print(f"{state_error(0.5):.5e}")
    1.45609e-02
    """
    h, dim = _separations(h), _dimension(dim)
    xi, measure = _h1_rule(h.max(), h.size, dim)
    defect = xi**3 * _sine_defect(h[..., None] * xi)  # (sin(hξ)/h − ξ)/h²
    return h**2 * np.sqrt(defect**2 @ measure) * (8 * np.pi) ** ((1 - dim) / 4)


def error_constant(dim: int = 1) -> float:
    """C_G of (22), the limit of ‖q_h − ∂₁G‖²/h⁴: 5(d + 10)(8π)^(−d/2)/3072.

    >>> round(error_constant(), 6)
    0.003571
    """
    dim = _dimension(dim)
    return 5 * (dim + 10) * (8 * np.pi) ** (-dim / 2) / 3072


def textbook_gap(
    h: Float[ArrayLike, "*batch"], dtype: DTypeLike = np.float64
) -> Float[np.ndarray, "*batch"]:
    """J(q_h) − J(G′) as ½ w·Kw − w·b + ½‖G′‖² in d = 1: exact on paper, and ruined by rounding.

    It is here to be compared with ``state_error(h)**2 / 2``. Do not use it to measure an error.
    """
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"dtype must be a floating-point type, got {dtype!r}.")
    with np.errstate(all="ignore"):
        h = _separations(h).astype(dtype)
        w, scale = 1 / (2 * h), (8 * np.pi) ** -0.5
        diagonal = scale * 5 / 4
        off_diagonal = scale * (5 - h**2) / 4 * np.exp(-(h**2) / 2)
        load = scale * h * (28 - h**2) / 64 * np.exp(-(h**2) / 8)
        gap = w**2 * diagonal - w**2 * off_diagonal - 2 * w * load + scale * 7 / 32
    if not np.isfinite(gap).all():
        raise ValueError(f"h = {h[~np.isfinite(gap)].min():g} overflows {h.dtype}; use h nearer 1.")
    return gap


def landscape(
    weight: Float[ArrayLike, "*batch"], h: Float[ArrayLike, "*batch"], target: float = 0.0
) -> Float[np.ndarray, "*batch"]:
    """The energy gap of w(G(· + h) − G(· − h)) in d = 1, free of cancellation.

    The solution is q_s with s = `target`, where q_0 = G′. `weight` and `h` have the same shape,
    or one of them is a number. The product 2wh is rounded once, which matters below 1e-30.

    >>> float(landscape(1.0, 0.5, target=0.5))
    0.0
    """
    w, h = checks.array("weight", weight), _separations(h)
    if w.ndim and h.ndim and w.shape != h.shape:
        raise ValueError(f"weight has shape {w.shape} and h has {h.shape}; use np.meshgrid.")
    if w.size == 0 or abs(w).max() > MAX_WEIGHT:
        raise ValueError(f"weight must hold numbers within ±{MAX_WEIGHT:g}, got {w}.")
    target = _target(target)
    xi, measure = _h1_rule(max(h.max(), target), max(w.size, h.size))
    factor = (2 * w * h)[..., None]
    distinct, positions = np.unique(h, return_inverse=True)  # a grid repeats each h many times
    bend = _bend(distinct, xi)[positions.reshape(h.shape)]
    residual = (factor - 1) * xi + factor * bend - _bend(target, xi)
    return residual**2 @ measure / 2


def best_weight(h: Float[ArrayLike, "*batch"], target: float = 0.0) -> Float[np.ndarray, "*batch"]:
    """The weight that minimizes `landscape` for each h: the floor of the valley."""
    h = _separations(h)
    return _overlap(h, _target(target)) / _overlap(h, h) / (2 * h)


def penalized_gap(h: Float[ArrayLike, "*batch"], delta: float) -> Float[np.ndarray, "*batch"]:
    """J_δ(μ_h) − J(G′) = ½‖q_h − G′‖² + δ/h², the left side of (23)."""
    return state_error(h) ** 2 / 2 + _penalty(delta, MAX_WEIGHT) / _separations(h) ** 2


def penalized_optimum(delta: float) -> PenalizedPair:
    """Minimize (23) over h, for 0 < δ ≤ 0.1. As δ → 0, h ≈ (δ/C_G)^(1/6), which is (24).

    This is the best state on the path q_h. `cg.relaxation.minimize` finds the best of all.

    >>> round(penalized_optimum(1e-2).h, 4)
    1.2917
    """
    from scipy.optimize import minimize_scalar

    delta = _penalty(delta, MAX_PENALTY)
    guess = (delta / error_constant()) ** (1 / 6)
    h = minimize_scalar(
        lambda h: penalized_gap(h, delta),
        bounds=(guess / 2, 2 * guess),
        options={"xatol": 1e-10 * guess},
    ).x.item()
    return PenalizedPair(h, 1 / h, float(state_error(h)), float(penalized_gap(h, delta)))


def _overlap(h: np.ndarray, s: np.ndarray | float) -> np.ndarray:
    """(q_h, q_s) in d = 1, up to a constant: k(h − s) − k(h + s) over hs, with no cancellation."""
    from scipy.special import exprel

    t, squared = -h * s / 2, (h - s) ** 2
    return np.exp(-squared / 8) * ((20 - squared) * exprel(t) + 8 * np.exp(t))


def _h1_rule(
    reach: float, count: int, dim: int = 1
) -> tuple[Float[np.ndarray, " n"], Float[np.ndarray, " n"]]:
    """The trapezoidal rule for (1/2π) ∫ g(ξ)² (1 + ξ²) exp(−2ξ²) dξ, for `count` odd functions g.

    It is exact to rounding if g holds no frequency above `reach`. Each further dimension,
    integrated out, adds ¼ to the weight 1 + ξ².
    """
    step = 2 * np.pi / (2 * reach + 24)
    xi = np.arange(step, 5.5, step)
    if count * len(xi) > MAX_EVALUATIONS:
        raise checks.TooLargeError(
            f"h has {count} values, and a half-distance of {reach:g} allows "
            f"{int(MAX_EVALUATIONS / len(xi))} in one call. Split the array."
        )
    weight = 1 + (dim - 1) / 4 + xi**2
    return xi, step / np.pi * weight * np.exp(-2 * xi**2)


def _sine_defect(t: Float[np.ndarray, "*batch"]) -> Float[np.ndarray, "*batch"]:
    """S(t) = (sin t − t)/t³ for t ≥ 0, by its series where the subtraction would cancel."""
    large = np.maximum(t, 1)
    return np.where(t < 1, np.polyval(_SINE_SERIES, t**2), (np.sin(large) - large) / large**3)


def _bend(h: ArrayLike, xi: Float[np.ndarray, " n"]) -> Float[np.ndarray, "*batch n"]:
    """sin(hξ)/h − ξ, which is 0 at h = 0."""
    h = np.asarray(h, float)[..., None]
    return h**2 * xi**3 * _sine_defect(h * xi)


def _separations(h: ArrayLike) -> Float[np.ndarray, "*batch"]:
    values = checks.array("h", h)
    if values.size == 0 or values.min() < MIN_SEPARATION or values.max() > MAX_SEPARATION:
        raise ValueError(
            f"h must be positive, from {MIN_SEPARATION:g} to {MAX_SEPARATION:g}, got {values}."
        )
    return values


def _target(target: float) -> float:
    s = checks.number("target", target)
    if not 0 <= s <= MAX_SEPARATION:
        raise ValueError(f"target must be 0 (for G′) or up to {MAX_SEPARATION:g}, got {s:g}.")
    return s


def _penalty(delta: float, limit: float) -> float:
    delta = checks.positive("delta", delta)
    if delta > limit:
        raise ValueError(f"delta must be at most {limit:g}, got {delta:g}.")
    return delta


def _dimension(dim: int) -> int:
    return checks.integer("dim", dim, 1, checks.MAX_DIM)
