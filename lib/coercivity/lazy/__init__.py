"""Lazy training: wide operator networks whose weights barely move.

The model and the theorems are those of X. Xu, Y. Li and Z. Huang, arXiv:2412.05545. The N(0, I)
weights, the frozen signs, the loss ½‖r‖² and the two data sets are this library's choices.

The `residual` r obeys dr/dt = −(H + H̃) r, where the Gram matrix H belongs to the trunk weights and
H̃ to the branch weights. Their row i·n₂ + j is for input i and point j. `Grams` is a pair of
matrices.

The elliptic data are for −u″ + u = f on (0, 1), with f read at the eight sensors k/9. The
parabolic data are for u_t − u_xx + u = f(x) on (0, 1)². In both, u is zero at x = 0 and x = 1,
and in the second also at t = 0. To begin, see the example of `descend`.
"""

from coercivity.lazy.degeneracy import Diagnosis, Finding, diagnose
from coercivity.lazy.descent import Run, descend, flow
from coercivity.lazy.elliptic import (
    SineSources,
    elliptic_error,
    elliptic_samples,
    elliptic_states,
    lift,
)
from coercivity.lazy.gram import grams, limit_grams, relu_kernels, smallest_eigenvalues
from coercivity.lazy.guarantees import Drift, drift, loss_bound, theorem_width
from coercivity.lazy.network import Network, initialize, residual
from coercivity.lazy.parabolic import (
    Collocation,
    parabolic_error,
    parabolic_samples,
    parabolic_solution,
    parabolic_states,
)
from coercivity.lazy.samples import Samples
from coercivity.lazy.scaled import bridge

__all__ = [
    "Collocation",
    "Diagnosis",
    "Drift",
    "Finding",
    "Network",
    "Run",
    "Samples",
    "SineSources",
    "bridge",
    "descend",
    "diagnose",
    "drift",
    "elliptic_error",
    "elliptic_samples",
    "elliptic_states",
    "flow",
    "grams",
    "initialize",
    "lift",
    "limit_grams",
    "loss_bound",
    "parabolic_error",
    "parabolic_samples",
    "parabolic_solution",
    "parabolic_states",
    "relu_kernels",
    "residual",
    "smallest_eigenvalues",
    "theorem_width",
]
