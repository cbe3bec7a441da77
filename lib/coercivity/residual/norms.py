"""Norms of the residual Av - f from its point values alone.

Nothing here uses the solution or a Gaussian formula, so it is an independent side of (44).
"""

import math
from typing import Any

import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.problem import Problem, check_problem
from coercivity.core.state import State, check_pair
from coercivity.residual.coverage import check_covered, check_no_needles, on_grid

EXPONENTS = {"H-2": -2, "H-1": -1, "L2": 0, "H1": 1, "H2": 2}
MAX_POINTS = 2**22
NEGLIGIBLE = 1e-6
"""The most that may remain at the edge of a grid or of its spectrum, relative to the peak."""


def pointwise(problem: Problem, v: State, points: Any) -> Float[np.ndarray, " n"]:
    """The residual (Av - f)(z_i) at points of shape (n, d), or (n,) in d = 1."""
    check_problem(problem)
    check_pair(v, problem.solution, names=("v", "The problem"))
    points = checks.points("points", points, problem.dim)
    return np.asarray(v.apply_operator(1)(points)) - np.asarray(problem.source(points))


def sampled_norm(values: Any, spacing: float, norm: str = "H-1") -> float:
    """A Sobolev norm, "H-2" to "H2", of a function sampled on a uniform grid in d ≤ 3.

    The function must be smooth on the scale of the grid, and must have faded well before its
    edge. Otherwise the samples do not determine the norm, and they are refused.

    >>> x = np.arange(-20, 20, 0.25)
    >>> round(sampled_norm(np.exp(-x**2), 0.25, "L2") ** 4 / np.pi, 12)
    0.5
    """
    k, values = EXPONENTS[checks.choice("norm", norm, EXPONENTS)], checks.array("values", values)
    spacing, values = checks.positive("spacing", spacing), np.squeeze(values)
    if not 1 <= values.ndim <= 3 or min(values.shape) < 8:
        raise ValueError(
            f"values must be a grid with 1 to 3 axes of at least 8 points, but has shape "
            f"{values.shape}."
        )
    _check_faded(values, "The function has not faded at the edge of the grid: widen it.")
    if not 1e-30 <= spacing <= 1e30:
        raise ValueError(f"spacing must lie between 1e-30 and 1e30, but is {spacing}.")
    shape, peak = values.shape, float(np.abs(values).max()) or 1.0
    if k < 0:  # A⁻¹ has tails like exp(-|x|), which must not wrap around
        shape = tuple(n + min(math.ceil(12 / spacing), 8 * n) for n in shape)
        if min(shape) * spacing < 24:
            raise ValueError(
                f"A grid of length {min(values.shape) * spacing:g} is too short for a negative "
                "norm. Pad it with zeros to a length of 12."
            )
    if math.prod(shape) > 8 * MAX_POINTS:
        raise checks.TooLargeError(
            f"The transform of values would have shape {shape}, more than {8 * MAX_POINTS} points. "
            "Use a coarser grid."
        )
    spectrum = np.fft.fftshift(np.abs(np.fft.fftn(values / peak, shape, range(values.ndim))))
    _check_faded(
        spectrum,
        "The grid does not resolve the function: refine it, unless the function is rough or "
        "mostly rounding error.",
    )
    frequencies = [np.fft.fftshift(2 * np.pi * np.fft.fftfreq(n, spacing)) for n in shape]
    symbol = 1 + sum(xi**2 for xi in np.ix_(*frequencies))
    return peak * math.sqrt(np.mean(symbol**k * spectrum**2) * spacing**values.ndim)


def grid_norm(
    problem: Problem, v: State, norm: str = "H-1", *, radius: float = 14.0, spacing: float = 0.4
) -> float:
    """‖Av - f‖ from samples on the cube |x_k| ≤ radius, for a smooth residual in d ≤ 3.

    In "H-1" it equals ‖v - u‖ in H¹, by (44); in "L2", the error in H²; in "H-2", that in L².
    A grid that misses part of the residual, beyond its edge or between its points, is refused.
    `problem.error` and `cg.distance` give the same numbers for any source, with no grid to choose.
    """
    check_problem(problem)
    check_pair(v, problem.solution, names=("v", "The problem"))
    dim = checks.integer("The dimension of the problem", problem.dim, 1, 3)
    radius, spacing = checks.positive("radius", radius), checks.positive("spacing", spacing)
    if 2 * radius / spacing + 1 > MAX_POINTS ** (1 / dim):
        raise checks.TooLargeError(
            f"radius={radius:g} and spacing={spacing:g} give more than {MAX_POINTS} points in "
            f"dimension {dim}. Lower radius or raise spacing."
        )
    for name, state in (("v", v), ("the source", problem.source)):
        check_no_needles(name, state, spacing)
    residual = without_cancellation("v", v).apply_operator(1) - problem.source
    axis = np.arange(-radius, radius + spacing / 2, spacing)
    values = on_grid(residual, [axis] * dim)
    result = sampled_norm(values, spacing, norm)
    check_covered(residual, axis, values)
    return result


def _check_faded(values: np.ndarray, advice: str) -> None:
    edge = max(np.abs(values.take([0, -1], axis)).max() for axis in range(values.ndim))
    if edge > NEGLIGIBLE * (peak := np.abs(values).max()):
        raise ValueError(f"{advice} A fraction {edge / peak:.1e} of the peak is cut off.")
