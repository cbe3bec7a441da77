"""From approximation and optimization errors to state errors (Theorem 5.1, Proposition 5.9)."""

import math
from typing import Any

import numpy as np

from coercivity.core import checks


def state_bound(best_error: float, tolerance: float) -> float:
    """√(δ_P² + 2ε_P), the bound (27) on the error of any v_P with J(v_P) ≤ I_P + ε_P.

    >>> state_bound(3.0, 8.0)
    5.0
    """
    best_error, tolerance = (
        checks.number("best_error", best_error),
        checks.number("tolerance", tolerance),
    )
    if min(best_error, tolerance) < 0:
        raise ValueError(
            f"best_error and tolerance must not be negative, but are {best_error} and {tolerance}."
        )
    return math.hypot(best_error, 2 * math.sqrt(tolerance / 2))


def select(excess: Any, width: int, tolerance: float | None = None) -> int:
    """The first k, from 0, with J(v_P^k) - I_P ≤ `tolerance`, given those differences as `excess`.

    This is the diagonal choice k(P) of Proposition 5.9. The default is its (36), 1/log(2 + P).

    >>> select([1.0, 0.5, 0.25, 0.125], width=10)
    2
    """
    excess, width = checks.vector("excess", excess), checks.integer("width", width)
    tolerance = checks.positive(
        "tolerance", 1 / math.log(2 + width) if tolerance is None else tolerance
    )
    if excess.min() > tolerance:
        raise ValueError(
            f"excess never falls to the tolerance {tolerance:.3g}: its least value is "
            f"{excess.min():.3g}. Follow the sequence further, or raise the tolerance."
        )
    return int(np.argmax(excess <= tolerance))
