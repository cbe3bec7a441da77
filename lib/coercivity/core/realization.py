"""Lemma 5.3: a jet as a cluster of neurons that are about to collide.

The nodes are the part of a tensor grid that the jet's multi-indices pick out. Such nodes are
unisolvent, and the moment equations (30) split into one-dimensional solves along the grid's lines.
"""

import math
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np

from coercivity.core import checks, hermite
from coercivity.core.jet import Jet
from coercivity.core.mixture import Mixture
from coercivity.core.state import State, Term, check_state

MAX_WIDTH = 100_000
POOR = 0.01
"""A best relative error above this draws a warning."""


def realize(state: State, h: float | None = None) -> Mixture:
    """The mixture that replaces each jet of `state` by `jet.width` neurons, as in Lemma 5.3.

    The neurons lie within `h` of the jet's center along each axis. For a jet of order L the
    weights are O(h^-L) and the error is O(h); it is O(h²) in d = 1, at order one, and for a single
    D^α G. Mixtures of G in `state` are kept as they are. Without `h` each jet gets its
    `jets.best_half_width`, with a warning if float64 weights cannot hold it to 1%.

    >>> from coercivity import gaussian_derivative
    >>> pair = realize(gaussian_derivative(1), h=0.25)
    >>> pair.weights.round(9).tolist(), pair.centers.tolist()
    ([2.0, -2.0], [[-0.25], [0.25]])
    """
    check_state("state", state)
    h = None if h is None else checks.positive("h", h)
    parts = []
    for atom in map(_jet_or_mixture, state.terms):
        if isinstance(atom, Mixture):
            parts.append(atom)
            continue
        cluster = _Cluster(atom)
        half_width, error = cluster.search() if h is None else (h, 0.0)
        if error > POOR:
            warnings.warn(
                f"Float64 weights cannot hold this jet of order {atom.order}: the best h, "
                f"{half_width:.2g}, leaves a relative error of about {error:.1g}. Keep the jet, "
                "lower its order, or fit a mixture to it with cg.train.",
                RuntimeWarning,
                stacklevel=2,
            )
        parts.append(cluster.mixture(half_width))
    return Mixture(
        np.concatenate([part.weights for part in parts]),
        np.concatenate([part.centers for part in parts]),
    )


def best_half_width(jet: Jet) -> float:
    """The h at which `realize(jet, h)`, evaluated in float64, comes closest to the jet.

    Truncation, of size h^p, meets rounding, of size ε h^-L, near h = ε^(1/(L+p)).
    """
    checks.instance("jet", jet, Jet, "cg.gaussian_derivative(2)")
    return _Cluster(jet).search()[0]


def _jet_or_mixture(term: Term) -> Jet | Mixture:
    power, atom = term
    if isinstance(atom, Jet) and power >= 0:
        return atom.operated(power)
    if isinstance(atom, Mixture) and power == 0 and atom.time == 1:
        return atom
    raise TypeError(
        f"state must be a sum of jets and mixtures of G, but holds {f'A^{power} ' * bool(power)}"
        f"{atom!r}. Approximate it by a jet first, with cg.rates.project or cg.solve."
    )


@cache
def _nodes(order: int) -> np.ndarray:
    """Chebyshev points of [-1, 1], each as far as it can be from those before it."""
    remaining = np.sin(np.pi * (np.arange(order + 1) - order / 2) / max(order, 1))
    nodes, distance = [], np.ones(order + 1)
    for _ in range(order + 1):
        nodes.append(remaining[distance.argmax()])
        distance *= np.abs(remaining - nodes[-1])
    return np.array(nodes)


def _to_newton(
    values: np.ndarray, nodes: np.ndarray, rows: np.ndarray, below: np.ndarray, degree: np.ndarray
) -> None:
    """Turn moments against powers into moments against the Newton polynomials of `nodes`."""
    for k in range(len(nodes) - 1):
        values[rows[degree > k]] -= nodes[k] * values[below[degree > k]]


def _to_weights(
    values: np.ndarray, nodes: np.ndarray, rows: np.ndarray, below: np.ndarray, degree: np.ndarray
) -> None:
    """Turn Newton moments into weights: the transpose of taking divided differences."""
    for k in reversed(range(len(nodes) - 1)):
        upper = degree > k
        values[rows[upper]] /= nodes[degree[upper]] - nodes[degree[upper] - k - 1]
        values[below[upper]] -= values[rows[upper]]


class _Cluster:
    """What the moment equations of one jet need, whatever h is."""

    def __init__(self, jet: Jet) -> None:
        self.jet, self.center = jet, np.asarray(jet.center)
        self.derivatives, self.orders = jet.derivative_coefficients()
        if jet.order == 1:
            return
        self.indices = hermite.downward_closure(jet.indices)
        checks.integer("The width of the jet", len(self.indices), 1, MAX_WIDTH)
        position = {alpha.tobytes(): row for row, alpha in enumerate(self.indices)}
        self.occupied = [position[alpha.tobytes()] for alpha in self.orders]
        self.lines = []
        for degrees, step in zip(self.indices.T, np.eye(jet.dim, dtype=int), strict=True):
            rows = np.flatnonzero(degrees)
            below = [position[beta.tobytes()] for beta in self.indices[rows] - step]
            self.lines.append((rows, np.array(below, dtype=int), degrees[rows]))

    def mixture(self, h: float) -> Mixture:
        with np.errstate(all="ignore"):
            weights, centers = self._pair(h) if self.jet.order == 1 else self._grid(h)
        if not np.isfinite(weights).all():
            raise checks.TooLargeError(
                f"h = {h:g} is too small for this jet of order {self.jet.order}: in float64 its "
                "centers coincide or its weights overflow. Raise h, or omit it."
            )
        return Mixture(weights, centers)

    def _pair(self, h: float) -> tuple[np.ndarray, np.ndarray]:
        """a G + g·∇G from two neurons along g: the paper's (19) when a = 0."""
        value = self.derivatives[~self.orders.any(axis=1)].sum()
        gradient = self.derivatives @ self.orders
        slope = math.hypot(*gradient)
        direction = gradient / slope if slope else np.eye(len(gradient))[0]
        centers = np.array([self.center - h * direction, self.center + h * direction])
        return value / 2 + np.array([slope, -slope]) / math.dist(*centers), centers

    def _grid(self, h: float) -> tuple[np.ndarray, np.ndarray]:
        highest = self.indices.max(axis=0)
        places = [x + h * _nodes(order) for x, order in zip(self.center, highest, strict=True)]
        # The equations are solved for the centers as float64 holds them.
        nodes = [(place - x) / h for place, x in zip(places, self.center, strict=True)]
        factors = np.cumprod([1.0, *(np.arange(1, highest.max() + 1) / -h)])
        values = np.zeros(len(self.indices))
        values[self.occupied] = self.derivatives * factors[self.orders].prod(axis=1)
        for sweep in (_to_newton, _to_weights):
            for axis_nodes, line in zip(nodes, self.lines, strict=True):
                sweep(values, axis_nodes, *line)
        centers = [place[degrees] for place, degrees in zip(places, self.indices.T, strict=True)]
        return values, np.column_stack(centers)

    def search(self) -> tuple[float, float]:
        """The best h, and its relative error in L², by importance sampling of the values."""
        jet = self.jet
        normal = np.random.default_rng(0).standard_normal((128, jet.dim))
        spread = np.sqrt(1 + 2 * (jet.indices.mean(axis=0) + 1 / jet.dim))
        points = self.center[None] + spread[None] * normal
        importance = np.exp((normal**2).sum(axis=1) / 4)
        target = np.asarray(jet(points))
        size = math.hypot(*(importance * target))
        if size == 0 or jet.order == 0:
            return 1.0, 0.0

        def error(h: float) -> float:
            try:
                return math.hypot(*(importance * (np.asarray(self.mixture(h)(points)) - target)))
            except checks.TooLargeError:
                return math.inf

        best, least = _minimize(error, 3 * math.sqrt(jet.order), 1.25 ** max(1, 16 // jet.order))
        return best, least / size


def _minimize(error: Callable[[float], float], largest: float, ratio: float) -> tuple[float, float]:
    """Descend from `largest` by `ratio` until rounding has taken over, then refine."""
    errors, h = {largest: error(largest)}, largest
    while h > 1e-9 and errors[h] <= 30 * min(errors.values()):
        h /= ratio
        errors[h] = error(h)
    while True:
        best = min(errors, key=errors.__getitem__)
        if ratio < 1.3:
            return best, errors[best]
        ratio = math.sqrt(ratio)
        errors |= {h: error(h) for h in (best / ratio, best * ratio)}
