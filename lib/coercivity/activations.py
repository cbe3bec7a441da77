"""Collisions q_h = (σ(· + h) - σ(· - h)) / 2h of common activations on (-2, 2). The paper's §7.

An `activation` is one of the names in `ACTIVATIONS`, which are "tanh", "sigmoid", "softplus",
"sine", "relu" and "relu2" (the square of the ReLU), or an `Activation` of your own.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import linalg, special

from coercivity.core import checks
from coercivity.core.arrays import EPS
from coercivity.core.checks import between
from coercivity.core.mesh import panels
from coercivity.core.mesh.halving import until_settled

HALF_LENGTH = 2.0
SMALLEST_H = 1e-4
"""At this spacing rounding changes a second-order error in its fourth digit."""
QUOTIENT_RANGE = 1e-8, 1e8
"""Spacings at which float64 keeps half the digits of a quotient."""
DERIVATIVES_IN_NORM = {"L2": 0, "sup": 0, "H1": 1, "H2": 2}


class Activation(NamedTuple):
    """A function σ that is smooth away from 0.

    Attributes:
        derivatives: From an array x to σ, σ', σ'' and σ''' there, ignoring any Dirac masses.
        smoothness: The largest k with σ in H^k.
    """

    derivatives: Callable[[np.ndarray], tuple[np.ndarray, ...]]
    smoothness: float = math.inf


def _tanh(x: np.ndarray) -> tuple[np.ndarray, ...]:
    t = np.tanh(x)
    slope = 1 - t * t
    return t, slope, -2 * t * slope, (6 * t * t - 2) * slope


def _sigmoid(x: np.ndarray) -> tuple[np.ndarray, ...]:
    s = special.expit(x)
    slope = s * (1 - s)
    return s, slope, (1 - 2 * s) * slope, (1 - 6 * slope) * slope


def _relu(x: np.ndarray) -> tuple[np.ndarray, ...]:
    return np.maximum(x, 0), np.heaviside(x, 0.5), 0 * x, 0 * x


ACTIVATIONS = {
    "tanh": Activation(_tanh),
    "sigmoid": Activation(_sigmoid),
    "softplus": Activation(lambda x: (np.logaddexp(0, x), *_sigmoid(x)[:3])),
    "sine": Activation(lambda x: (np.sin(x), np.cos(x), -np.sin(x), -np.cos(x))),
    "relu": Activation(_relu, 1),
    "relu2": Activation(lambda x: (np.maximum(x, 0) ** 2, *(2 * d for d in _relu(x)[:3])), 2),
}


def derivatives(activation: str | Activation, x: Any) -> Float[np.ndarray, "4 ..."]:
    """σ, σ', σ'' and σ''' at `x`, stacked along a new first axis."""
    x = checks.array("x", x)
    with np.errstate(over="ignore"):  # reported below, by name
        rows = _look_up(activation).derivatives(x)
    if len(rows) != 4 or any(np.shape(row) not in ((), x.shape) for row in rows):
        raise ValueError(
            f"activation must give σ and three derivatives, each a number or of shape {x.shape}, "
            f"but gave the shapes {[np.shape(row) for row in rows]}."
        )
    return checks.array("The activation's values", [np.broadcast_to(row, x.shape) for row in rows])


def quotient(activation: str | Activation, x: Any, h: float) -> Float[np.ndarray, "3 ..."]:
    """q_h, q_h' and q_h'' at `x`, for h ≥ 1e-8."""
    x, h = checks.array("x", x), between("h", h, *QUOTIENT_RANGE)
    if (farthest := np.abs(x).max(initial=0)) > 1e12 * h:
        raise ValueError(f"x reaches {farthest:g}, where rounding loses h = {h:g}. Raise h.")
    return (derivatives(activation, x + h) - derivatives(activation, x - h))[:3] / (2 * h)


def collision_error(activation: str | Activation, h: float, norm: str = "H1") -> float:
    """‖q_h - σ'‖ in "L2", "sup", "H1" or "H2", for 1e-4 ≤ h ≤ 1; infinite if σ' is too rough.

    >>> round(collision_error("relu", 0.06, "L2"), 12), collision_error("relu", 0.06, "H1")
    (0.1, inf)
    """
    h, smoothness = check_spacing(h), _look_up(activation).smoothness - 1
    return _distance(activation, h, lambda x: derivatives(activation, x)[1:], norm, smoothness)


def collision_step(activation: str | Activation, h: float, norm: str = "H1") -> float:
    """‖q_h - q_(h/2)‖, which needs no limit; infinite if σ itself is too rough."""
    h, smoothness = check_spacing(h), _look_up(activation).smoothness
    return _distance(activation, h, lambda x: quotient(activation, x, h / 2), norm, smoothness)


def collision_rate(activation: str | Activation, norm: str = "H1") -> float | None:
    """The measured p in ‖q_h - q_(h/2)‖ ≈ C h^p; None if the neurons have infinite norm.

    The collision converges when p > 0.

    >>> [round(collision_rate("relu", norm), 2) for norm in ("L2", "H1")]
    [0.5, -0.5]
    """
    spacings = np.geomspace(1e-3, 1e-2, 4)
    steps = np.array([collision_step(activation, h, norm) for h in spacings])
    if np.isinf(steps).any():
        return None
    if steps.min() <= _rounding(activation, spacings[0], norm)[0]:
        raise ValueError("The quotients of this activation agree to rounding, so there is no rate.")
    return float(np.polyfit(np.log(spacings), np.log(steps), 1)[0])


def check_spacing(h: Any) -> float:
    """One spacing whose kinks lie inside the interval and whose quotient float64 can resolve."""
    return between("h", h, SMALLEST_H, 1)


def _distance(
    activation: str | Activation,
    h: float,
    other: Callable[[np.ndarray], np.ndarray],
    norm: str,
    smoothness: float,
) -> float:
    """From q_h to a function that comes with two derivatives and may break at multiples of h/2."""
    norm = checks.choice("norm", norm, DERIVATIVES_IN_NORM)
    order = DERIVATIVES_IN_NORM[norm]
    if order > smoothness:
        return math.inf
    # The binomial weights make this the library's norm, (1 + ξ²)^k in Fourier space.
    binomials = np.sqrt([[math.comb(order, k)] for k in range(3)])

    def measure(edges: np.ndarray) -> float:
        x, roots = panels.nodes(edges)
        if norm == "sup":  # a maximum may be a one-sided limit at a break
            x = np.concatenate([x, edges[:-1] + 1e-9 * h, edges[1:] - 1e-9 * h])
        difference = quotient(activation, x, h) - other(x)
        if norm == "sup":
            return float(np.abs(difference[0]).max())
        return float(linalg.norm((binomials * difference * roots[None]).ravel()))

    # An activation is steepest near 0, so the panels shrink toward the breaks.
    graded = np.add.outer(np.linspace(-1, 1, 5), [-1e-2, -1e-4, -1e-6, 0, 1e-6, 1e-4, 1e-2])
    edges = np.union1d(h * graded, np.linspace(-HALF_LENGTH, HALF_LENGTH, 9))
    noise, slope = _rounding(activation, h, norm)
    value = until_settled("activation", measure, edges, noise)
    if 1e-8 * slope < noise and value < noise:
        raise ValueError(
            f"At h = {h:g} the quotient is lost in the rounding of the activation's large values. "
            "Raise h, or subtract a constant from the activation."
        )
    return value


def _rounding(activation: str | Activation, h: float, norm: str) -> tuple[float, float]:
    """A bound on the rounding error of q_h in this norm, and the size of its limit."""
    order = DERIVATIVES_IN_NORM[checks.choice("norm", norm, DERIVATIVES_IN_NORM)]
    sizes = np.abs(derivatives(activation, np.linspace(-HALF_LENGTH, HALF_LENGTH, 16))).max(axis=1)
    return 8 * EPS * sizes[: order + 1].max() / h, sizes[1 : order + 2].max() or math.inf


def _look_up(activation: str | Activation) -> Activation:
    if isinstance(activation, Activation):
        return activation
    return ACTIVATIONS[checks.choice("activation", activation, ACTIVATIONS)]
