"""From escaping weights to the bounded coordinates of the state they approach."""

import math
from typing import NamedTuple

import numpy as np

from coercivity.core import checks, hermite
from coercivity.core.clustering import cancelling_groups
from coercivity.core.distances import distance, norm
from coercivity.core.jet import Jet
from coercivity.core.mixture import Mixture
from coercivity.core.precise import expand
from coercivity.core.products import atom_inner, hermite_inner
from coercivity.core.state import Combination, State, Term

MAX_WIDTH = 2048
MAX_RECENTERED = 6000
MAX_REMAINDER = 1000


class Renormalized(NamedTuple):
    """A mixture with each cluster of canceling neurons replaced by a jet.

    This is not a `Fit`, because renormalizing solves nothing. It sees no problem and no tolerance,
    and its `error` is the change that it made, where a fit's is the distance to the solution. That
    distance is `problem.error(found.state)`.

    Attributes:
        state: The jets plus the neurons that belong to no cluster; `realize` goes back.
        jets: One jet for each cluster: its center and its bounded coefficients.
        clusters: The positions in the mixture of each cluster's neurons.
        error: The H¹ distance between `state` and the mixture, to about 1e-15 of the jets' norms.
    """

    state: State
    jets: list[Jet]
    clusters: list[list[int]]
    error: float


def renormalize(mixture: Mixture, *, cancellation: float = 10.0) -> Renormalized:
    """Find the clusters of an escaping mixture, and the jets that they are about to become.

    A cluster is a group of neurons that cannot be split at its widest gap without the two sides'
    norms adding to more than `cancellation` times its own. The default finds the paper's q_h for
    h < 0.16. The mixture may have up to 2,048 neurons.

    >>> h = 1e-6
    >>> found = renormalize(Mixture([0.5 / h, 3.0, -0.5 / h], [2 - h, -1.0, 2 + h]))
    >>> found.clusters, found.jets[0].derivative_coefficients()[0].round(6).tolist()[1]
    ([[0, 2]], 1.0)
    """
    checks.instance("mixture", mixture, Mixture, "cg.train(problem, width=2).state")
    checks.integer("The mixture's width", mixture.width, 1, MAX_WIDTH)
    if mixture.time != 1:
        raise ValueError(f"mixture must have time=1, as M_P does, but has time={mixture.time}.")
    if checks.number("cancellation", cancellation) <= 1:
        raise ValueError(f"cancellation must be above 1, but is {cancellation}.")
    clusters = cancelling_groups(mixture, cancellation)
    if not clusters:
        return Renormalized(mixture, [], [], 0.0)
    groups = [mixture.select(members) for members in clusters]
    jets = [_limit(group) for group in groups]
    others = sorted(set(range(mixture.width)).difference(*clusters))
    atoms = [*jets, mixture.select(others)] if others else jets
    state = atoms[0] if len(atoms) == 1 else Combination(tuple(Term(0, atom) for atom in atoms))
    return Renormalized(state, jets, clusters, _change(groups, jets) or distance(mixture, state))


def _limit(cluster: Mixture) -> Jet:
    """The jet that k colliding neurons approach.

    In general position they span the jets of the least order L with C(L + d, d) ≥ k; on a line
    they reach order k - 1. Between the two, the order rises until what is left over is no larger
    than the O(h) that the collision will remove, or than 1% for a group too wide to be colliding.
    """
    weights, centers = np.abs(cluster.weights), np.asarray(cluster.centers)
    center = np.average(centers, axis=0, weights=weights)
    spread, size = np.linalg.norm(centers - center, axis=1).max(), norm(cluster)
    if size == 0:
        return Jet([0.0], np.zeros((1, cluster.dim)), center)
    distinct = min(len(np.unique(centers, axis=0)), hermite.MAX_ORDER + 1)
    lowest = next(n for n in range(distinct) if math.comb(n + cluster.dim, n) >= distinct)
    allowed = size * (max(2 * spread, 1e-12) if spread < 0.15 else 0.01)
    for order in range(lowest, distinct):
        jet = _recentered(cluster, center, order, spread, _bits(cluster, size))
        if order == distinct - 1 or distance(cluster, jet) <= allowed:
            break
    return jet


def _bits(cluster: Mixture, size: float) -> int:
    """A precision in which the cluster's neurons can be summed to a state of this size."""
    return 80 + max(0, math.ceil(math.log2(np.abs(cluster.weights).sum()) - math.log2(size)))


def _recentered(cluster: Mixture, center: np.ndarray, order: int, spread: float, bits: int) -> Jet:
    """The cluster's Hermite series cut at `order`, about the center that leaves least behind.

    Moving the center by s adds -s·∇jet, which can absorb terms of the next order. In d = 1 that
    lowers the error from O(h) to O(h²).
    """

    def truncation(center: np.ndarray) -> Jet:
        indices = hermite.multi_indices(order, cluster.dim)
        return Jet(expand(cluster, center, indices, bits), indices, center)

    jet = truncation(center)
    if math.comb(order + 1 + cluster.dim, cluster.dim) > MAX_RECENTERED:
        return jet
    beyond = hermite.multi_indices(order + 1, cluster.dim)[len(jet.indices) :]
    slopes = [hermite_inner(jet.derivative(i), center, beyond, "L2") for i in range(cluster.dim)]
    step = np.linalg.lstsq(np.transpose(slopes), -expand(cluster, center, beyond, bits))[0]
    # A longer step means that the top order is missing, and so says nothing about the center.
    return truncation(center + step) if np.linalg.norm(step) <= 2 * spread else jet


def _change(clusters: list[Mixture], jets: list[Jet]) -> float | None:
    """‖Σ (cluster − jet)‖ in time linear in their number, or None where `distance` is needed."""
    remainders = list(filter(None, map(_remainder, clusters, jets)))
    if len(remainders) < len(jets):
        return None
    unit = max(float(np.abs(part.coefficients).max()) for part in remainders)
    if unit < 1e-300:
        return None
    remainders = [part._scaled(1 / unit) for part in remainders]
    centers = np.array([part.center for part in remainders])
    reaches = 2 * np.sqrt([part.order for part in remainders]) + 4
    own = cross = 0.0
    for i, part in enumerate(remainders):
        gaps, image = np.abs(centers[:i] - centers[i][None]).max(axis=1), part.operated(1)
        near = np.flatnonzero(gaps < reaches[:i] + reaches[i])
        own += float(atom_inner(part, image, 0))
        cross += 2 * sum(float(atom_inner(remainders[j], image, 0)) for j in near)
    return unit * math.sqrt(own + cross) if own + cross > 1e-4 * own else None


def _remainder(cluster: Mixture, jet: Jet) -> Jet | None:
    """The rest of the cluster's Hermite series, which has nothing left to cancel; None if long.

    A neuron at distance s puts at most (s/2)^n / √n! of its norm into the terms of degree n.
    """
    center, size = np.asarray(jet.center), float(np.abs(jet.coefficients).max())
    spread = max(math.dist(x, center) for x in cluster.centers.tolist())
    if not size or not spread:
        return None
    bits, order = _bits(cluster, size), jet.order + 2
    while math.comb(order + cluster.dim, order) <= MAX_REMAINDER:
        bound = order * math.log(spread / 2) - math.lgamma(order + 1) / 2
        if order > spread * spread and bound < (27 - bits) * math.log(2):
            indices = hermite.multi_indices(order, cluster.dim)[len(jet.indices) :]
            return Jet(expand(cluster, center, indices, bits + 53), indices, center)
        order += 1
    return None
