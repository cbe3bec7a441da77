"""Data for learning f ↦ u, where −u″ + u = f on (0, 1) and u(0) = u(1) = 0."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from coercivity.core import checks
from coercivity.core.arrays import in_blocks
from coercivity.core.mesh import panels
from coercivity.lazy.gram import frobenius
from coercivity.lazy.network import Network, require_match, residual
from coercivity.lazy.samples import Samples, as_rows

MAX_COUNT = 10**6
SENSORS = np.arange(1, 9) / 9
LABEL_SCALE = 10.0  # u is about a tenth of f, and the network's values are of order one


def as_unit_interval(name: str, value: ArrayLike) -> Float[np.ndarray, " n"]:
    """A nonempty list of coordinates in [0, 1]."""
    x = checks.vector(name, value)
    if x.min() < 0 or x.max() > 1:
        raise ValueError(f"{name} must lie in [0, 1], but ranges over [{x.min():g}, {x.max():g}].")
    return x


@dataclass(frozen=True, eq=False)
class SineSources:
    """The sources f_i(x) = Σ_k a_ik sin(kπx), k = 1, 2, …, one a row of `coefficients`.

    There are at most eight modes, since the eight sensors cannot tell more apart.
    """

    coefficients: Float[np.ndarray, "n1 modes"]

    def __post_init__(self) -> None:
        rows = as_rows(
            "coefficients", np.atleast_2d(checks.array("coefficients", self.coefficients))
        )
        checks.integer("The number of modes", rows.shape[1], maximum=len(SENSORS))
        object.__setattr__(self, "coefficients", rows)

    @classmethod
    def random(cls, count: int, *, modes: int = 4, seed: int = 0) -> SineSources:
        """Sources with Gaussian coefficients, scaled to unit length at the sensors."""
        shape = (
            checks.integer("count", count, maximum=MAX_COUNT),
            checks.integer("modes", modes, maximum=len(SENSORS)),
        )
        drawn = cls(np.random.default_rng(checks.integer("seed", seed, 0)).standard_normal(shape))
        return cls(drawn.coefficients / np.linalg.norm(drawn(SENSORS), axis=1, keepdims=True))

    @property
    def frequencies(self) -> Float[np.ndarray, " modes"]:
        """The numbers kπ."""
        return np.pi * np.arange(1, self.coefficients.shape[1] + 1)

    def modes(self, x: ArrayLike) -> Float[np.ndarray, "modes n"]:
        """The values sin(kπx)."""
        return np.sin(np.outer(self.frequencies, as_unit_interval("x", x)))

    def __call__(self, x: ArrayLike) -> Float[np.ndarray, "n1 n"]:
        """The values f_i(x)."""
        return self.coefficients @ self.modes(x)

    def solution(self, x: ArrayLike) -> Float[np.ndarray, "n1 n"]:
        """The values u_i(x) = Σ_k a_ik sin(kπx)/(1 + k²π²)."""
        return self.coefficients @ (self.modes(x) / (1 + self.frequencies[:, None] ** 2))


def require_sources(sources: SineSources) -> None:
    """Refuse anything but `SineSources`."""
    checks.instance("sources", sources, SineSources, "lazy.SineSources.random(4)")


def read_sensors(sources: SineSources) -> Float[np.ndarray, "n1 8"]:
    """The network's inputs: the sources at the points i/9."""
    require_sources(sources)
    return sources(SENSORS)


def lift(x: ArrayLike) -> Float[np.ndarray, "n 2"]:
    """The unit vectors along (4(x − ½), 1). Unlifted, all points of (0, 1) are parallel."""
    slope = 4 * (as_unit_interval("x", x) - 0.5)
    return np.column_stack([slope, np.ones_like(slope)]) / np.hypot(slope, 1)[:, None]


def elliptic_samples(sources: SineSources, x: ArrayLike = (0.25, 0.5, 0.75)) -> Samples:
    """Inputs f_i at the eight sensors, points `lift(x)`, and labels 10 u_i(x_j)."""
    return Samples(read_sensors(sources), lift(x), LABEL_SCALE * sources.solution(x))


def elliptic_states(
    network: Network, sources: SineSources, x: ArrayLike
) -> Float[np.ndarray, "n1 n"]:
    """The states v_i(x) that the network offers in place of the solutions u_i(x)."""
    return residual(network, Samples.unlabeled(read_sensors(sources), lift(x))) / LABEL_SCALE


def elliptic_error(network: Network, sources: SineSources) -> float:
    """The relative state error (Σ‖v_i − u_i‖² / Σ‖u_i‖²)^(1/2) in H¹(0, 1).

    Between two kinks of the trunk, v = (As + B)/√(1 + s²) with s = 4(x − ½), so the integral is
    taken piece by piece, and A and B are running sums over the neurons that have switched.
    """
    sources = rescaled(sources)
    require_match(network, Samples.unlabeled(read_sensors(sources), lift(0.5)))
    slope, offset = trunk = np.asarray(network.trunk, float)
    with np.errstate(all="ignore"):
        kinks = np.where(slope == 0, -np.sign(offset), -offset / slope / 4) + 0.5
    edges = np.union1d(np.linspace(0, 1, 65), np.clip(kinks, 0, 1))
    x, roots = panels.nodes(edges, 2)
    order, s = np.argsort(kinks), 4 * (x - 0.5)
    passed, length = np.searchsorted(kinks[order], x), np.hypot(s, 1)
    k = sources.frequencies[:, None]
    modes = np.stack([np.sin(k * x), k * np.cos(k * x)]) / (1 + k**2)

    def errors(coefficients: Float[np.ndarray, "n modes"]) -> Float[np.ndarray, " 1"]:
        branch, _ = network.branch_features(coefficients @ sources.modes(SENSORS))
        terms = np.asarray(branch) * trunk[:, None, :] / (LABEL_SCALE * network.width**0.5)
        at_left = terms[..., slope < 0].sum(axis=-1, keepdims=True)
        switches = np.where(slope < 0, -terms, terms)[..., order]
        A, B = np.concatenate([at_left, switches], axis=-1).cumsum(axis=-1)[..., passed]
        states = np.stack([(A * s + B) / length, 4 * (A - B * s) / length**3])
        return np.array([frobenius(roots * (states - coefficients @ modes))])

    size = frobenius(sources.coefficients / np.sqrt(2 * (1 + sources.frequencies**2)))
    return frobenius(in_blocks(np, errors, sources.coefficients, 8 * len(x))) / size


def rescaled(sources: SineSources) -> SineSources:
    """The sources at unit size, which changes no relative error, since N(tf) = tN(f) for t > 0."""
    require_sources(sources)
    if not (unit := np.abs(sources.coefficients).max()):
        raise ValueError("Every source is zero, so there is no relative error to report.")
    return SineSources(sources.coefficients / unit)
