"""One cluster: a generous Hermite expansion, with its terms ranked by worth.

Every leading run of the ranking is closed downward, so its length is a count of neurons.
"""

import math
from functools import cached_property, lru_cache

import numpy as np

from coercivity.core import hermite
from coercivity.core.arrays import unique_rows
from coercivity.core.extent import Marginal
from coercivity.core.jet import Jet
from coercivity.core.products import hermite_loads
from coercivity.core.projection import solve_gram
from coercivity.core.state import State

MAX_ORDER = {1: hermite.MAX_ORDER, 2: 256, 3: 128}
MAX_MEAN_ORDER = {1: hermite.MAX_ORDER, 2: 160, 3: 48}
"""The limit on the geometric mean of the orders, which keeps a hopeless problem to seconds."""


def max_mean_order(dim: int) -> int:
    """The same limit in any dimension."""
    affordable = (order for order in range(48, 0, -1) if math.comb(order + dim, dim) * dim < 10**5)
    return MAX_MEAN_ORDER.get(dim) or next(affordable)


def first_orders(marginals: list[Marginal], share: float) -> np.ndarray:
    """The orders to try first. A poor guess costs time, never accuracy."""
    if len(marginals) > 1:
        return np.full(len(marginals), {2: 24, 3: 16}.get(len(marginals), 1))
    # Fine panels mean high frequencies, and order L reaches the frequency √L.
    _, mass, length = marginals[0]
    spacing = mass @ length / (mass.sum() or 1.0)
    frequency = -math.log10(share) / (12 * spacing) if spacing else 0.0
    return np.array([min(16 * round(frequency**2 / 16) + 48, 512)])


@lru_cache(maxsize=8)
def _simplex_gram(*orders: int) -> hermite.Stencil:
    return hermite.gram_stencil(hermite.simplex(np.array(orders)))


class Expansion:
    """The H¹ projection of `part` on the jets at `center` with Σ α_i / orders_i ≤ 1."""

    def __init__(self, part: State, center: np.ndarray, orders: np.ndarray) -> None:
        self.part, self.center, self.orders = part, center, orders
        self.gram = _simplex_gram(*orders.tolist())
        own = [atom.indices for _, atom in part.terms if isinstance(atom, Jet)]
        if own and part.dim > 3:  # a sparse jet may be of higher order than a full one can be
            everything = np.concatenate([self.gram.indices, *map(hermite.downward_closure, own)])
            self.gram = hermite.gram_stencil(unique_rows(everything)[0])
        self.indices = self.gram.indices
        self.coefficients = solve_gram(self.gram, hermite_loads(part, center, self.indices, 1))
        self.sizes = np.abs(self.coefficients) * np.sqrt(self.gram.entries[: len(self.indices)])

    def grown(self, axes: np.ndarray, remainder: float = 0.0) -> "Expansion | None":
        """The same with higher orders along the marked axes, if the limits allow any.

        In d = 1 the new order is the one expected to leave this `remainder`.
        """
        dim, orders = self.part.dim, self.orders
        if dim > 3:
            wanted = np.minimum(2 * orders, max_mean_order(dim))
        elif dim == 1:
            wanted = np.where(
                axes, np.minimum(self._growth(remainder) * orders, MAX_ORDER[1]), orders
            )
        else:
            room = (max_mean_order(dim) ** dim / orders.prod()) ** (1 / max(axes.sum(), 1))
            factor = min(1.6, room if room > 1.1 else 1)
            wanted = np.where(axes, np.minimum(factor * orders + 1e-9, MAX_ORDER[dim]), orders)
        wanted = wanted.astype(int)
        return Expansion(self.part, self.center, wanted) if (wanted > orders).any() else None

    def _growth(self, remainder: float) -> float:
        """Extrapolate like exp(-c√n), as terms fade for a solution with poles or tails."""
        order = int(self.orders[0])
        halfway, last = self.worth[[order // 2, order - max(order // 16, 2)]]
        fall = math.log(halfway / last) if last else 0.0
        if not remainder or fall < 0.5:  # the bulk may lie just ahead
            return 2.0
        return min(max((1.05 + 0.28 * math.log(self.remainder / remainder) / fall) ** 2, 1.4), 8)

    @cached_property
    def remainders(self) -> np.ndarray:
        """By axis, the size of the outermost terms, which stands in for what lies beyond them."""
        shares = self.indices / self.orders
        axis = shares.argmax(axis=1)
        outermost = shares.sum(axis=1) > 1 - np.maximum(2 / self.orders, 1 / 16)[axis]
        return np.sqrt(np.bincount(axis, (outermost * self.sizes) ** 2, self.part.dim))

    @cached_property
    def remainder(self) -> float:
        """The size of all the outermost terms."""
        return math.hypot(*self.remainders)

    @cached_property
    def worth(self) -> np.ndarray:
        """For each α, the largest size among the terms that need it, those with β ≥ α."""
        if self.part.dim == 1:
            return np.maximum.accumulate(self.sizes[::-1])[::-1]
        worth = self.sizes
        for axis in range(self.part.dim):
            _, line = unique_rows(np.delete(self.indices, axis, axis=1))
            table = np.zeros((line.max() + 1, self.indices[:, axis].max() + 1))
            table[line, self.indices[:, axis]] = worth
            worth = np.maximum.accumulate(table[:, ::-1], axis=1)[:, ::-1][
                line, self.indices[:, axis]
            ]
        return worth

    @cached_property
    def ranking(self) -> np.ndarray:
        """The terms from most to least worth."""
        return np.lexsort([self.indices.sum(axis=1), -self.worth])

    @cached_property
    def _ranked_gram(self) -> hermite.Stencil:
        rank = np.argsort(self.ranking)
        _, rows, columns, entries = self.gram
        return hermite.Stencil(self.indices[self.ranking], rank[rows], rank[columns], entries)

    @cached_property
    def truncation_losses(self) -> np.ndarray:
        """Entry n: the squared H¹ norm of all terms after the first n."""
        _, rows, columns, entries = self._ranked_gram
        c = self.coefficients[self.ranking]
        shares = np.bincount(np.minimum(rows, columns), entries * c[rows] * c[columns], len(c) + 1)
        return np.maximum(np.cumsum(shares[::-1])[::-1], 0)

    def best(self, count: int, tolerance: float) -> tuple[np.ndarray, float]:
        """The projection on the first `count` terms, and its squared distance from the whole."""
        gram, c = self._ranked_gram, self.coefficients[self.ranking]
        loss = self.truncation_losses[count]
        if count == 0:
            return c[:0], loss
        # Only the correction to the truncation is solved for, so the loss keeps its digits.
        pull = gram.apply(np.where(np.arange(len(c)) < count, 0, c))[:count]
        kept = np.maximum(gram.rows, gram.columns) < count
        leading = hermite.Stencil(gram.indices[:count], *(part[kept] for part in gram[1:]))
        correction = solve_gram(leading, pull, tolerance)
        return c[:count] + correction, max(loss - pull @ correction, 0.0)

    def jet(self, coefficients: np.ndarray) -> Jet:
        """The jet with these coefficients on the leading terms."""
        return Jet(coefficients, self._ranked_gram.indices[: len(coefficients)], self.center)
