"""Gaussian jets: the elements of V_L, which colliding neurons approach."""

from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import Float

from coercivity.core import checks, heat, hermite
from coercivity.core.arrays import (
    Array,
    in_blocks,
    is_traced,
    namespace,
    scatter_add,
    to_jax,
    unique_rows,
)
from coercivity.core.separable import Layout
from coercivity.core.state import Atom


@jax.tree_util.register_pytree_node_class
class Jet(Atom):
    """The state Σ c_α ψ_α(x - center), in orthonormal Hermite functions.

    Here ψ_n(x) = He_n(x) exp(-x²/4) / √(n! √(2π)), and ψ_α is their product over the axes.

    `indices` has one row α for each coefficient; shape (K,) means d = 1. A jet is a pytree of its
    coefficients and center, and `Jet.from_derivatives` builds it from the paper's basis D^α G.

    >>> jet = Jet([1.0, 0.5], [[0, 0], [1, 1]])
    >>> jet.order, jet.width
    (2, 4)
    """

    coefficients: Float[jax.Array, " K"]
    indices: np.ndarray
    center: Float[jax.Array, " d"]

    def __init__(self, coefficients: Any, indices: Any, center: Any = None) -> None:
        indices = check_indices("indices", indices)
        coefficients = checks.vector("coefficients", coefficients, len(indices))
        dim = indices.shape[1]
        center = np.zeros(dim) if center is None else checks.vector("center", center, dim)
        distinct, positions = unique_rows(indices)
        if len(distinct) < len(indices):
            coefficients, indices = scatter_add(coefficients, positions, len(distinct)), distinct
        self.coefficients, self.indices, self.center = to_jax(coefficients), indices, to_jax(center)

    @classmethod
    def from_derivatives(cls, coefficients: Any, indices: Any, center: Any = None) -> "Jet":
        """The jet Σ a_α D^α G(x - center)."""
        indices = check_indices("indices", indices)
        coefficients = checks.vector("coefficients", coefficients, len(indices))
        return cls(*hermite.change_basis(coefficients, indices, to_hermite=True), center)

    def derivative_coefficients(self) -> tuple[Array, np.ndarray]:
        """The a_α and the rows α with jet = Σ a_α D^α G(x - center).

        That basis is far from orthogonal: at high order the a_α cancel one another.
        """
        coefficients = namespace(self).asarray(self.coefficients)
        return hermite.change_basis(coefficients, self.indices, to_hermite=False)

    @property
    def dim(self) -> int:
        return self.indices.shape[1]

    @property
    def order(self) -> int:
        """The highest total degree L."""
        return int(self.indices.sum(axis=1).max())

    @cached_property
    def width(self) -> int:
        """How many colliding neurons realize the jet.

        That is one for each β below some α: C(L + d, d) for a full jet, as in Lemma 5.3. A jet of
        order one is a derivative in a single direction, and takes two in any dimension.
        """
        return self.order + 1 if self.order < 2 else len(hermite.downward_closure(self.indices))

    def derivative(self, axis: int = 0) -> "Jet":
        """The jet ∂_axis v."""
        axis = checks.integer("axis", axis, 0, self.dim - 1)
        return jax.tree.map(to_jax, self._differentiated(0, axis))

    def operated(self, power: int) -> "Jet":
        """A^power v written out as a jet, for power ≥ 0."""
        return jax.tree.map(to_jax, self._differentiated(checks.integer("power", power, 0)))

    def _differentiated(self, power: int, axis: int | None = None) -> "Jet":
        """A^power v, or its derivative along `axis`, without the cost of a transfer to JAX."""
        jet = self
        for _ in range(power):
            jet = jet._mapped(hermite.operator_stencil(jet.indices))
        return jet if axis is None else jet._mapped(hermite.derivative_stencil(jet.indices, axis))

    def smoothed(self, points: Array, time: float, power: int) -> Array:
        xp, jet = namespace(self, points), self._differentiated(power)
        layout = Layout(jet.indices)
        matrix = layout.fold(jet.coefficients)

        def values(x: Array) -> Array:
            offsets = x - xp.asarray(self.center)[None]

            def flow(extra: Array) -> Array:
                first, rest = layout.factors(hermite.functions(offsets, layout.order, time + extra))
                return ((first @ matrix) * rest).sum(axis=1)

            return heat.resolve(xp, flow, max(-power, 0), 1.0, offsets)

        # Long blocks share out the cost of the recurrence's steps.
        return in_blocks(xp, values, points, max(1, sum(matrix.shape) * self.dim // 8))

    def moments(self, center: Array, indices: np.ndarray, power: int) -> Array:
        xp = namespace(self, center)
        shift = xp.asarray(self.center) - xp.asarray(center)
        if xp is np and power == 0 and not shift.any():  # the ψ_α are orthonormal
            both, position = unique_rows(np.concatenate([self.indices, indices]))
            own, asked = np.split(position, [len(self.indices)])
            return scatter_add(self.coefficients, own, len(both))[asked]
        shifts, which = (
            np.unique(shift, return_inverse=True) if xp is np else (shift, range(self.dim))
        )
        rows, columns = Layout(indices), Layout(self.indices)
        matrix = columns.fold(self.coefficients)

        def flow(time: Array) -> Array:
            distinct = [hermite.overlaps(s, rows.order, columns.order, time) for s in shifts]
            tables = [distinct[i] for i in which]
            rest = xp.ones((len(columns.rest), len(rows.rest)))
            for table, alpha, beta in zip(tables[1:], rows.rest.T, columns.rest.T, strict=True):
                rest = rest * table[alpha[None], beta[:, None]]
            return tables[0] @ matrix @ rest

        return rows.unfold(heat.resolve(xp, flow, -power, 1.0, shift))

    def _mapped(self, stencil: hermite.Stencil) -> "Jet":
        coefficients = stencil.apply(self.coefficients)
        return Jet.tree_unflatten(_frozen(stencil.indices), (coefficients, self.center))

    def _scaled(self, factor: Array) -> "Jet":
        coefficients = to_jax(namespace(self, factor).asarray(self.coefficients) * factor)
        return Jet.tree_unflatten(_frozen(self.indices), (coefficients, self.center))

    def _merged(self, other: Atom) -> "Jet | None":
        if not isinstance(other, Jet) or is_traced(self.center, other.center):
            return None
        if not np.array_equal(self.center, other.center):
            return None
        both = namespace(self, other).concatenate([self.coefficients, other.coefficients])
        return Jet(both, np.concatenate([self.indices, other.indices]), self.center)

    def __repr__(self) -> str:
        return f"Jet(order={self.order}, dim={self.dim}, center={self.center})"

    def tree_flatten(self) -> tuple[tuple[Array, Array], tuple[bytes, int]]:
        return (self.coefficients, self.center), _frozen(self.indices)

    @classmethod
    def tree_unflatten(cls, frozen: tuple[bytes, int], leaves: tuple[Array, Array]) -> "Jet":
        jet = object.__new__(cls)
        jet.coefficients, jet.center = leaves
        jet.indices = np.frombuffer(frozen[0], dtype=np.int64).reshape(-1, frozen[1])
        return jet


def _frozen(indices: np.ndarray) -> tuple[bytes, int]:
    """The indices in the hashable form that JAX needs of a pytree's fixed part."""
    return indices.astype(np.int64).tobytes(), indices.shape[1]


def check_indices(name: str, value: Any) -> np.ndarray:
    """Multi-indices as integers of shape (K, d)."""
    indices = checks.points(name, np.asarray(value))
    bad = (indices < 0) | (indices > hermite.MAX_ORDER) | (indices != np.round(indices))
    if bad.any():
        raise ValueError(
            f"{name} must hold whole numbers from 0 to {hermite.MAX_ORDER}, "
            f"but holds {indices[bad][0]:g}."
        )
    return indices.astype(int)


def gaussian_derivative(alpha: Any, center: Any = None) -> Jet:
    """The state D^α G(x - center), with α one order for each axis; a single number means d = 1.

    >>> u = gaussian_derivative((1, 0))
    >>> u.dim, u.width
    (2, 2)
    """
    indices = check_indices("alpha", checks.vector("alpha", alpha)[None])
    return Jet.from_derivatives([1.0], indices, center)
