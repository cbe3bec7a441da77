"""Gaussian jets: the weighted spectrum that approximates by them, and the stencils that make them.

This is §5.2, A.1 and A.4 of the paper. Lemma 5.3 itself is `cg.realize`. V_L is the span of the
D^α G with |α| ≤ L, and the weight is K = exp(|x|²/4). Weighted norms and projections need d ≤ 2.
"""

from coercivity.core.realization import best_half_width
from coercivity.jets.counts import dimension, largest_order, separate_stencils
from coercivity.jets.spectrum import eigenfunction, eigenvalue, weighted_operator
from coercivity.jets.stencils import stencil, stencil_error
from coercivity.jets.weighted import (
    tail_constant,
    weighted_norm,
    weighted_projection,
    weighted_tail,
)

__all__ = [
    "best_half_width",
    "dimension",
    "eigenfunction",
    "eigenvalue",
    "largest_order",
    "separate_stencils",
    "stencil",
    "stencil_error",
    "tail_constant",
    "weighted_norm",
    "weighted_operator",
    "weighted_projection",
    "weighted_tail",
]
