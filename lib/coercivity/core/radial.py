"""The kernel A^k G_t and its slopes, by one formula for floats and for python-flint's balls."""

from typing import Any

import numpy as np
from flint import arb

from coercivity.core import heat


def balls(values: Any) -> np.ndarray:
    """Floats as an array of exact balls, whose arithmetic has the precision of `flint.ctx`."""
    return np.asarray(np.frompyfunc(arb, 1, 1)(np.asarray(values, dtype=float)))


def radial_derivatives(offsets: np.ndarray, time: float, power: int, count: int) -> list[Any]:
    """A^power G_time as a function of s = |offset|², and its first `count` − 1 derivatives in s.

    The offsets, of shape (..., d), are floats or balls, and the results are of the same kind.
    """
    is_precise, dim = offsets.dtype == object, offsets.shape[-1]
    t = arb(time) if is_precise else time
    with np.errstate(over="ignore"):
        z = (offsets * offsets).sum(axis=-1) / (-4 * t)
    z = z if is_precise else np.maximum(z, -1e4)  # an overflowed square must give 0, not inf · 0
    gaussian = np.exp(z) * (4 * np.pi * time) ** (-dim / 2)
    polynomial, derivatives = np.array(heat.radial_polynomial(power, t, dim)[::-1]), []
    for _ in range(count):
        derivatives.append(np.polyval(polynomial, z) * gaussian)
        polynomial = np.polyadd(polynomial, np.polyder(polynomial)) / (-4 * t)
    return derivatives
