"""How well a measure of total variation T can represent u = G' in d = 1, within a factor of 4.

These bounds are this course's own. They give the rates of the global minimizer of (41).
"""

from typing import Any

import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.mesh import panels
from coercivity.core.mixture import Mixture


def least_energy_gap(total_variation: Any) -> Float[np.ndarray, "..."]:
    """B(T) = ∫_T^∞ (1 + ξ²)(ξ - T)² exp(-2ξ²) dξ / 2π, for one T ≥ 0 or an array of them.

    Every measure with ‖μ‖ ≤ T has ½‖G ∗ μ - G'‖² ≥ B(T), because its transform is at most T.

    >>> f"{least_energy_gap(3.0):.3e}"
    '2.762e-11'
    """
    budget = checks.array("total_variation", total_variation)
    if (budget < 0).any():
        raise ValueError(f"total_variation must not be negative, but holds {budget.min():g}.")
    # The closed form in erfc cancels for large T; this integrand is positive.
    excess, roots = panels.nodes(np.array([0, 0.25, 1, 2.5, 6]))
    xi = np.minimum(budget, 30)[..., None] + excess
    return ((1 + xi**2) * np.exp(-2 * xi**2)) @ (excess * roots) ** 2 / (2 * np.pi)


def riesz_comb(total_variation: float, width: int = 2000) -> Mixture:
    """The `width` central atoms of M. Riesz's measure, whose transform is a triangle wave.

    The weight at (k + ½)π/T is (-1)^(k+1) T / (π(k + ½))². The whole comb has total variation T and
    an energy gap of at most 4B(T); cutting it off changes the state by about T / width².

    >>> comb = riesz_comb(np.pi, width=4)
    >>> comb.centers[:, 0].tolist()
    [-1.5, -0.5, 0.5, 1.5]
    """
    budget = checks.between("total_variation", total_variation, 1e-100, 1e100)
    width = checks.integer("width", width, 1, 1_000_000)
    k = np.arange(width) - width // 2
    return Mixture(-((-1.0) ** k) * budget / (np.pi * (k + 0.5)) ** 2, (k + 0.5) * (np.pi / budget))
