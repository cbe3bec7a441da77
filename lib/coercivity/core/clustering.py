"""Which neurons of a mixture cancel one another."""

from typing import Any

import numpy as np
from flint import ctx
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from coercivity.core.mixture import Mixture
from coercivity.core.radial import balls, radial_derivatives

_MOST_BITS = 4096


def cancelling_groups(mixture: Mixture, cancellation: float) -> list[list[int]]:
    """The largest groups whose sides' norms add to more than `cancellation` times their own.

    The groups are the nodes of the single-linkage tree, so each is split at its widest gap.
    """
    if mixture.width == 1:
        return []
    tree = _Tree(np.asarray(mixture.centers))
    norms = tree.norms(np.asarray(mixture.weights)[tree.order])
    groups, pending = [], [len(norms) - 1]
    while pending:
        if (node := pending.pop()) in tree.sides:
            left, right = tree.sides[node]
            if norms[left] + norms[right] > cancellation * norms[node]:
                groups.append(sorted(tree.order[slice(*tree.spans[node])].tolist()))
            else:
                pending += [left, right]
    return sorted(groups)


class _Tree:
    """The single-linkage tree. Its first P nodes are the neurons in `order`, the last its root."""

    def __init__(self, centers: np.ndarray) -> None:
        width, links = len(centers), hierarchy.linkage(np.minimum(pdist(centers), 1e150), "single")
        self.order = hierarchy.leaves_list(links)
        self.centers = centers[self.order]
        renamed = np.append(np.argsort(self.order), np.arange(width, 2 * width))
        self.sides = dict(enumerate(renamed[links[:, :2].astype(int)].tolist(), start=width))
        self.spans = [(j, j + 1) for j in range(width)]
        self.joints = np.zeros(width - 1, int)  # the node that joins neuron j to neuron j + 1
        for node, (left, right) in self.sides.items():
            self.spans.append((self.spans[left][0], self.spans[right][1]))
            self.joints[self.spans[left][1] - 1] = node

    def norms(self, weights: np.ndarray) -> list[Any]:
        """The H¹ norm of every node in units of ‖G‖, in as many bits as its cancellation needs."""
        sizes = np.abs(weights[weights != 0])
        if np.all((sizes > 1e-100) & (sizes < 1e100)):
            squares, is_accurate = self._squares(weights, self.centers, 52)
            if is_accurate:
                return np.sqrt(squares).tolist()
        bits = 128
        while True:
            with ctx.workprec(bits):
                squares, is_accurate = self._squares(balls(weights), balls(self.centers), bits)
                if is_accurate or bits == _MOST_BITS:
                    return [abs(square.mid()).sqrt() for square in squares]
            bits *= 2

    def _squares(self, weights: np.ndarray, centers: np.ndarray, bits: int) -> tuple[Any, bool]:
        """Each pair of neurons counts once, at the lowest node that holds both."""
        squares, totals = np.append(weights * weights, 0 * weights[1:]), list(np.abs(weights))
        peak = radial_derivatives(0 * centers[:1], time=2.0, power=1, count=1)[0]
        reach = (8 * bits) ** 0.5  # neurons at distance r overlap by about exp(−r²/8)
        for i, center in enumerate(self.centers[:-1]):
            near = np.flatnonzero(np.abs(self.centers[i + 1 :] - center[None]).max(axis=1) < reach)
            if near.size:
                offsets = centers[i + 1 + near] - centers[i][None]
                overlaps = radial_derivatives(offsets, time=2.0, power=1, count=1)[0] / peak
                nodes = np.maximum.accumulate(self.joints[i:])[near]
                np.add.at(squares, nodes, overlaps * weights[i + 1 + near] * (2 * weights[i]))
        for node, (left, right) in self.sides.items():
            squares[node] += squares[left] + squares[right]
            totals.append(totals[left] + totals[right])
        return squares, bool(np.all(squares * 2 ** (bits - 14) >= np.square(totals)))
