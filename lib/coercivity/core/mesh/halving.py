"""Quadrature of a function that comes with no mesh of its own."""

import math
from collections.abc import Callable

import numpy as np

from coercivity.core import checks

MAX_PANELS = 4096


def until_settled(
    name: str, measure: Callable[[np.ndarray], float], edges: np.ndarray, noise: float = 0.0
) -> float:
    """`measure(edges)`, with the panels halved until two results agree to 1e-3, or to `noise`."""
    previous = math.nan
    while len(edges) <= MAX_PANELS + 1:
        value = measure(edges)
        if math.isclose(value, previous, rel_tol=1e-3, abs_tol=noise):
            return value
        edges, previous = np.union1d(edges, (edges[1:] + edges[:-1]) / 2), value
    raise checks.TooLargeError(
        f"{name} is too steep to integrate on {MAX_PANELS} panels; use a smoother one."
    )
