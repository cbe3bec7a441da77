"""A square root of the Gram matrix: the neurons in an H¹-orthonormal basis."""

import numpy as np
from jaxtyping import Float

from coercivity.core import heat
from coercivity.core.arrays import in_blocks
from coercivity.core.problem import Problem
from coercivity.core.state import State
from coercivity.core.training.chart import Chart, chart_rows
from coercivity.core.training.residual import Centers
from coercivity.core.training.start import moving_axes

_MAX_ENTRIES = 2.5e7  # of the matrix B: 200 MB

Coordinates = tuple[Float[np.ndarray, "n P"], Float[np.ndarray, " n"]]


def orthonormal_coordinates(problem: Problem, centers: Centers) -> Coordinates | None:
    """The neurons and u in an H¹-orthonormal basis, as B and y, if B fits in memory."""
    axes = moving_axes(problem, centers)
    rows = chart_rows(centers, axes)
    if rows * len(centers) <= _MAX_ENTRIES:
        chart = Chart(problem.solution, "H1", centers, axes)
        cost = int(rows) * problem.dim
        columns = in_blocks(np, lambda block: chart.features(block).design.T, centers, cost)
        return columns.T, chart.target
    return _fourier_coordinates(problem.source, centers[:, 0]) if problem.dim == 1 else None


def _fourier_coordinates(source: State, centers: Float[np.ndarray, " P"]) -> Coordinates | None:
    """Coordinates for a long row of centers: a Fourier series on an interval that holds them.

    Both f and the neurons are sampled at a heat time that the grid resolves, and the transform
    then moves them to their true times. No neuron has a frequency above 6.5, to rounding.
    """
    step, time, margin = 0.25, 0.125, 18
    x = np.arange(centers.min() // 1 - margin, centers.max() + margin, step)[:, None]
    if len(x) * len(centers) > _MAX_ENTRIES:
        return None
    xi = 2 * np.pi * np.fft.rfftfreq(len(x), step)
    xi = xi[xi < 6.5, None]

    def series(samples: np.ndarray, multiplier: np.ndarray) -> np.ndarray:
        scale = np.sqrt(np.where(xi > 0, 2, 1) * step / len(x))
        coefficients = scale * multiplier * np.fft.rfft(samples, axis=0)[: len(xi)]
        return np.vstack([coefficients.real, coefficients.imag])

    loads = sum(atom.smoothed(x, time, power) for power, atom in source.terms)
    neurons = heat.kernel((x - centers) ** 2, 1 - time, 0, 1)
    multiplier = np.sqrt(1 + xi**2) * np.exp(-time * xi**2)
    return series(neurons, multiplier), series(np.reshape(loads, (-1, 1)), 1 / multiplier)[:, 0]
