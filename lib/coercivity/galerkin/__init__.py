"""The best state with fixed centers: Galerkin projection (the paper's §3.3).

Close centers make the Gram matrix K singular in float64 long before the projection stops being
well defined. So we solve least squares with a matrix B for which BᵀB = K: its condition number
is the square root of K's, and it is computed without forming K.
"""

from coercivity.galerkin.linear import LinearSolution, least_squares
from coercivity.galerkin.projection import MAX_CENTERS, Projection, condition_number, project

__all__ = [
    "MAX_CENTERS",
    "LinearSolution",
    "Projection",
    "condition_number",
    "least_squares",
    "project",
]
