"""The physics-informed variant: a ReLU³ trunk trained on residuals, with no solution data.

The equation is u_t − u_xx + u = f(x) on (0, 1)², with u = 0 at t = 0, x = 0 and x = 1.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import ArrayLike, Float

from coercivity.core import checks
from coercivity.core.mesh.panels import gauss_rule
from coercivity.lazy.elliptic import (
    LABEL_SCALE,
    SineSources,
    as_unit_interval,
    read_sensors,
    require_sources,
    rescaled,
)
from coercivity.lazy.gram import frobenius
from coercivity.lazy.network import Network, residual
from coercivity.lazy.samples import Samples, require_room

TIME_STRETCH = 2.0


@dataclass(frozen=True, eq=False)
class Collocation(Samples):
    """Samples for the network with trunk σ(c·y)³, where y = (2(t − ½), x − ½, ½).

    Attributes:
        interior: How many of the points come first and test (∂_t − ∂_x² + 1) N(f_i) against
            their labels. The others test N(f_i) itself.
    """

    interior: int

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.integer("interior", self.interior, minimum=0, maximum=len(self.points))
        if self.points.shape[1] != 3:
            raise ValueError(f"points must have three columns, but has shape {self.points.shape}.")

    def trunk_features(
        self, weights: Float[np.ndarray, "3 m"]
    ) -> tuple[Float[np.ndarray, "n2 m"], Float[np.ndarray, "n2 3 m"]]:
        """σ³, plus (∂_t − ∂_x²) σ³ = 6c₀σ² − 6c₁²σ at interior points; and the gradients in c."""
        inside = (np.arange(len(self.points)) < self.interior)[:, None]
        drive = self.points @ weights
        active = drive > 0
        relu, c0, c1 = drive * active, weights[0:1], weights[1:2]
        square = relu * relu
        features = square * relu + inside * (3 * TIME_STRETCH * c0 * square - 6 * c1**2 * relu)
        along_y = 3 * square + inside * (6 * TIME_STRETCH * c0 * relu - 6 * c1**2 * active)
        first, second = np.eye(3)[:2, None, :, None]
        return features, (
            self.points[:, :, None] * along_y[:, None, :]
            + first * (3 * TIME_STRETCH * inside * square)[:, None, :]
            - second * (12 * inside * c1 * relu)[:, None, :]
        )


def _lift(t: ArrayLike, x: ArrayLike) -> Float[np.ndarray, "n 3"]:
    t, x = as_unit_interval("t", t), as_unit_interval("x", x)
    if t.shape != x.shape:
        raise ValueError(f"t and x must have one length, but have lengths {len(t)} and {len(x)}.")
    return np.column_stack([TIME_STRETCH * (t - 0.5), x - 0.5, np.full_like(t, 0.5)])


def parabolic_samples(
    sources: SineSources, *, interior: int = 6, boundary: int = 6, seed: int = 0
) -> Collocation:
    """Quasi-random interior points labeled 10 f_i(x), then boundary points labeled 0.

    The boundary points lie in turn on the sides t = 0, x = 0 and x = 1.
    """
    interior, boundary = checks.integer("interior", interior), checks.integer("boundary", boundary)
    inputs = read_sensors(sources)
    require_room("The samples", max(len(inputs), 8) * (interior + boundary))
    shift = np.random.default_rng(checks.integer("seed", seed, 0)).random((2, 1))
    # Irrational steps spread the points evenly, and even spacing keeps λ_min away from zero.
    t, x = (shift + np.outer([0.7548776662, 0.5698402910], np.arange(interior))) % 1
    rank, side = np.divmod(np.arange(boundary), 3)
    along = (rank + 0.5) / (rank.max() + 1)
    points = _lift(np.r_[t, np.where(side, along, 0)], np.r_[x, np.where(side, side - 1, along)])
    labels = np.pad(LABEL_SCALE * sources(x), ((0, 0), (0, boundary)))
    return Collocation(inputs, points, labels, interior)


def parabolic_solution(
    sources: SineSources, t: ArrayLike, x: ArrayLike
) -> Float[np.ndarray, "n1 n"]:
    """u_i(t, x) = Σ_k a_ik (1 − exp(−μ_k t)) sin(kπx)/μ_k, with μ_k = 1 + k²π².

    Here and in `parabolic_states`, `t` and `x` list the coordinates of n points.
    """
    require_sources(sources)
    _lift(t, x)
    rates = 1 + sources.frequencies[:, None] ** 2
    growth = -np.expm1(-rates * as_unit_interval("t", t)[None, :]) / rates
    return sources.coefficients @ (growth * sources.modes(x))


def parabolic_states(
    network: Network, sources: SineSources, t: ArrayLike, x: ArrayLike
) -> Float[np.ndarray, "n1 n"]:
    """The states v_i(t, x) that the network with a ReLU³ trunk offers in place of u_i(t, x)."""
    unlabeled = Collocation.unlabeled(read_sensors(sources), _lift(t, x), interior=0)
    return residual(network, unlabeled) / LABEL_SCALE


def parabolic_error(network: Network, sources: SineSources) -> float:
    """The relative state error (Σ‖v_i − u_i‖² / Σ‖u_i‖²)^(1/2) in L²((0, 1)²), to about 1%."""
    sources, (nodes, weights) = rescaled(sources), gauss_rule(20)
    t, x = (np.reshape(np.meshgrid(nodes, nodes), (2, -1)) + 1) / 2
    states = parabolic_states(network, sources, t, x)
    exact, roots = parabolic_solution(sources, t, x), np.sqrt(np.outer(weights, weights)).ravel()
    return frobenius(roots * (states - exact)) / frobenius(roots * exact)
