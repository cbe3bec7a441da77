"""Residual losses, and the stability that makes a small residual mean a small error (§2.4, §8.1).

A residual operator B maps a space X of states to a space Y, and its kernel is its null space.
To train weights and centers under a residual loss, use `cg.train(problem, loss=...)`.
"""

from coercivity.residual.collocation import collocate, collocation_loss, collocation_stability
from coercivity.residual.estimate import ResidualFit, Stability, stability
from coercivity.residual.interval import Interval
from coercivity.residual.norms import grid_norm, pointwise, sampled_norm

__all__ = [
    "Interval",
    "ResidualFit",
    "Stability",
    "collocate",
    "collocation_loss",
    "collocation_stability",
    "grid_norm",
    "pointwise",
    "sampled_norm",
    "stability",
]
