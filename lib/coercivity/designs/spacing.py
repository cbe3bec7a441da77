"""How the spacing of a uniform grid sets the condition number of its Gram matrix."""

import numpy as np

from coercivity.core import checks


def grid_condition(spacing: float) -> float:
    """The condition number of the H¹ Gram matrix of an infinite grid in d = 1.

    It bounds that of every finite part of the grid. It is max s / min s for the symbol
    s(θ) = Σ_k m((θ + 2πk)/h), m(ξ) = (1 + ξ²) exp(−2ξ²), and about exp(2π²/h²)/(2 + 2π²/h²)
    for a spacing h below 2.

    >>> f"{grid_condition(1.0):.2e}"
    '1.72e+07'
    """
    spacing = checks.between("spacing", spacing, 0.2, 100)  # at 0.2 the result is 1e211
    aliases = np.arange(-2 - int(spacing), 3 + int(spacing))
    xi = np.add.outer(np.linspace(0, np.pi, 257), 2 * np.pi * aliases) / spacing
    symbol = np.sum((1 + xi**2) * np.exp(-2 * xi**2), axis=1)
    return float(symbol.max() / symbol.min())
