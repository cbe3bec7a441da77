"""The centered differences (51) of G, as mixtures and in exact arithmetic."""

import math
from functools import reduce
from typing import Any

import numpy as np

from coercivity.core import checks, hermite
from coercivity.core.jet import check_indices
from coercivity.core.mixture import Mixture

MAX_DERIVATIVE = 64
MAX_SPACING = 100.0


def stencil(alpha: Any, h: float) -> Mixture:
    """The mixture D_{h,m} G of (51) for α = m; for a multi-index, the tensor product of A.4.

    Neighboring centers are `h` apart, so m = 1 is the pair (19) with half-distance h/2.

    >>> second = stencil(2, h=0.5)
    >>> second.weights.tolist(), second.centers.tolist()
    ([4.0, -8.0, 4.0], [[0.5], [0.0], [-0.5]])
    """
    orders = check_indices("alpha", checks.vector("alpha", alpha)[None])[0].tolist()
    h = _checked_spacing(h)
    checks.integer("The largest entry of alpha", max(orders), 0, MAX_DERIVATIVE)
    hermite.check_size(math.prod(m + 1 for m in orders), len(orders))
    rows = [np.array([(-1.0) ** (m - j) * math.comb(m, j) for j in range(m + 1)]) for m in orders]
    with np.errstate(all="ignore"):
        weights = reduce(np.kron, [row / np.float64(h) ** (len(row) - 1) for row in rows])
    if not np.isfinite(weights).all():
        raise ValueError(f"h = {h:g} is so small that the weights overflow. Raise h.")
    steps = np.zeros((1, 0))
    for m in orders:
        steps = np.c_[steps.repeat(m + 1, axis=0), np.tile(m / 2 - np.arange(m + 1), len(steps))]
    return Mixture(weights, h * steps)


def stencil_error(m: int, h: float) -> float:
    """‖D_{h,m} G - G^(m)‖ in H¹(ℝ) for the exact weights, which float64 may be unable to hold.

    The stencil's symbol is (iξ)^m sinc(hξ/2)^m, so the error is about (m h²/24) ‖G^(m+2)‖.

    >>> f"{stencil_error(8, 1e-3):.4e}"
    '9.3001e-06'
    """
    m, h = checks.integer("m", m, 0, MAX_DERIVATIVE), _checked_spacing(h)
    # The integrand is entire, so the midpoint rule is exact once it resolves the frequency m h.
    step = 1 / (8 + m * h)
    xi = np.arange(step / 2, 6 + math.sqrt(m), step)
    z = h * xi / 2
    series = sum((-z * z) ** k / math.factorial(2 * k + 1) for k in range(1, 10))
    defect = np.where(z < 1, series, np.sinc(z / np.pi) - 1)
    # s^m - 1 = (s - 1)(1 + s + ... + s^(m-1)) does not cancel near s = 1.
    symbol = xi**m * defect * sum((1 + defect) ** k for k in range(m))
    return math.sqrt(step / np.pi) * math.hypot(*(np.hypot(1, xi) * symbol * np.exp(-xi * xi)))


def _checked_spacing(h: float) -> float:
    h = checks.positive("h", h)
    if h > MAX_SPACING:
        raise ValueError(f"h must be at most {MAX_SPACING:g}, but is {h:g}.")
    return h
