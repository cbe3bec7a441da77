"""The collision q_h -> G' in three other equations, with G' as solution or initial value.

Every loss is reported above its infimum, in a form with no terms that cancel. The paper's §7.
The half-distance h is one number, at most 4.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coercivity.core import checks
from coercivity.core.checks import between
from coercivity.core.heat import derivatives
from coercivity.core.mesh import panels
from coercivity.core.mesh.halving import until_settled

SMALLEST_H, LARGEST_H = 1e-30, 4.0


class Gap(NamedTuple):
    """The three levels at one spacing h.

    Attributes:
        weight_norm: The Euclidean norm of the two weights.
        error: The state error, in the norm that the equation controls.
        loss: The loss, less its infimum.
    """

    weight_norm: float
    error: float
    loss: float


def variable_coefficient(
    h: float, coefficient: Callable[[np.ndarray], Any] | float = lambda x: 2 + np.sin(3 * x)
) -> Gap:
    """-(a u')' + u = f on (-2, 2) with the flux given at the ends, for a smooth coefficient a > 0.

    With e = q_h - G', the loss is ½∫ a e'² + e², and the error is that of H¹(-2, 2).
    `coefficient` is a number, a function of an array of points, or one of a point of shape (1,).
    It is known only by its samples, so a spike narrower than 0.005 can be missed.

    >>> gap = variable_coefficient(0.1, 1)
    >>> round(gap.loss / gap.error**2, 12)
    0.5
    """

    def integral(edges: np.ndarray, a: Callable[[np.ndarray], Any] | float = coefficient) -> float:
        x, roots = panels.nodes(edges)
        value, slope = (_defect(x, h) * roots) ** 2
        return float((value + _positive_values(a, x) * slope).sum())

    edges = np.linspace(-2, 2, 17)
    return _gap(h, integral(edges, 1), until_settled("coefficient", integral, edges) / 2)


def cubic(h: float, strength: float = 500.0) -> Gap:
    """-u'' + u + γu³ = f on the line, with γ = `strength`.

    The energy is J(v) + γ/4 ∫v⁴, and the error is that of H¹.
    """
    strength = checks.positive("strength", strength)
    x, roots = panels.nodes(np.linspace(-20, 20, 21))
    u, (e, slope) = derivatives(x, 1)[:, 1], _defect(x, h)
    squared = (e**2 + slope**2) @ roots**2
    quartic = (e**2 * (2 * u**2 + (2 * u + e) ** 2)) @ roots**2
    return _gap(h, squared, squared / 2 + strength / 4 * quartic)


def heat(h: float) -> Gap:
    """u_t = u_xx for 0 < t < 1 with u(0) = G', and the exact solutions G_(1+t)(x - x_j) as neurons.

    The loss is the initial misfit ½‖e(0)‖² in L², and the error is that of L²(0, 1; H¹).
    """
    x, roots = panels.nodes(np.linspace(-24, 24, 13))
    times, time_roots = panels.nodes(np.array([0.0, 1.0]))
    squares = [((_defect(x, h, 1 + t) * roots) ** 2).sum() for t in times]
    return _gap(h, squares @ time_roots**2, ((_defect(x, h)[0] * roots) ** 2).sum() / 2)


def _positive_values(coefficient: Callable[[np.ndarray], Any] | float, x: np.ndarray) -> np.ndarray:
    a = checks.vector("coefficient", coefficient(x) if callable(coefficient) else coefficient)
    if len(a) == 1 and callable(coefficient):  # it may have read x[0] alone
        a = checks.vector("coefficient", [coefficient(point) for point in x[:, None]])
    if len(a) not in (1, len(x)) or a.min() <= 0:
        raise ValueError(
            f"coefficient must give one positive number for each point, but gave {len(a)} for "
            f"{len(x)} points, with the least value {a.min():g}."
        )
    return a


def _defect(x: np.ndarray, h: float, time: float = 1.0) -> np.ndarray:
    """q_h - G' and its derivative, as Taylor's remainder h² ∫ (1 - |s|)²/4 G'''(x + hs) ds."""
    h = between("h", h, SMALLEST_H, LARGEST_H)
    s, roots = panels.nodes(np.array([-1.0, 0.0, 1.0]))
    higher = derivatives(x[:, None] + h * s, 4, time)[..., 3:]
    return h**2 * higher.transpose(2, 0, 1) @ (roots * (1 - np.abs(s)) / 2) ** 2


def _gap(h: float, squared_error: float, loss: float) -> Gap:
    return Gap(1 / (math.sqrt(2) * checks.number("h", h)), math.sqrt(squared_error), float(loss))
