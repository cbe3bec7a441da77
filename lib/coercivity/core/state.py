"""One notion of state: a finite sum of powers of A applied to atoms.

An atom is a `Mixture`, a `Jet` or a `Function`. Keeping A^k symbolic makes the solution A⁻¹f of
any problem a state like the others, so every error in the library is a distance between states.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import jax
import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import Array, to_jax

MAX_POWER = 4


class State(ABC):
    """A function on ℝ^d that can be evaluated, added, scaled and measured.

    Write `v(x)`, `v + w`, `v - w`, `2 * v` and `v / 2`, for any states of the same dimension.
    """

    # NumPy and JAX scalars defer to our operators, so that `np.float64(2) * v` is a state.
    __array_ufunc__ = None

    @property
    @abstractmethod
    def dim(self) -> int:
        """The dimension d of the space the state lives on."""

    @property
    @abstractmethod
    def terms(self) -> tuple["Term", ...]:
        """The state as Σ A^power atom: pairs of a power and a `Mixture`, `Jet` or other state."""

    @abstractmethod
    def _scaled(self, factor: Array) -> "State": ...

    def __call__(self, x: Any) -> jax.Array:
        """Values at points of shape (..., d); in d = 1 also at a number or at shape (n,)."""
        x = checks.array("x", x)
        if self.dim == 1 and x.ndim < 2:
            x = x[..., None]
        if x.shape[-1:] != (self.dim,):
            raise ValueError(
                f"x must have shape (n, {self.dim}) for a state in dimension {self.dim}, "
                f"but has shape {x.shape}."
            )
        points = x.reshape(-1, self.dim)
        values: Array = sum(atom.smoothed(points, 0.0, power) for power, atom in self.terms)
        return to_jax(values.reshape(x.shape[:-1]))

    def apply_operator(self, k: int = 1) -> "State":
        """The state A^k v, with A = 1 - Δ and |k| ≤ 4. With k = -1 it solves Au = v."""
        k = checks.integer("k", k, -MAX_POWER, MAX_POWER)
        for power, _ in self.terms:
            checks.integer("The power of A", power + k, -MAX_POWER, MAX_POWER)
        return combine([Term(power + k, atom) for power, atom in self.terms])

    def __add__(self, other: Any) -> "State":
        if isinstance(other, int) and other == 0:  # the start of `sum`
            return self
        check_pair(self, other, names=("The left operand", "The right operand"))
        return combine([*self.terms, *other.terms])

    __radd__ = __add__

    def __mul__(self, factor: Any) -> "State":
        return self._scaled(checks.vector("A state's factor", factor, 1)[0])

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> "State":
        return self * (1 / divisor)

    def __neg__(self) -> "State":
        return self._scaled(-1.0)

    def __sub__(self, other: "State") -> "State":
        return self + -other


class Atom(State):
    """A state with a representation of its own."""

    @property
    def terms(self) -> tuple["Term", ...]:
        return (Term(0, self),)

    @abstractmethod
    def _scaled(self, factor: Array) -> "Atom": ...

    @abstractmethod
    def smoothed(self, points: Array, time: float, power: int) -> Array:
        """(G_time ∗ A^power v)(points): at time 0 its values, at time 1 the loads of neurons."""

    @abstractmethod
    def moments(self, center: Array, indices: np.ndarray, power: int) -> Array:
        """⟨ψ_α(· - center), A^power v⟩ in L² for each row α of `indices`, with power ≤ 0."""

    def _merged(self, other: "Atom") -> "Atom | None":
        """The sum as a single atom, where there is one."""
        return None


class Singular(Atom):
    """An atom too rough for a mesh, such as a sum of point masses. It measures itself."""

    @abstractmethod
    def inner(self, other: Atom, power: int) -> Array:
        """⟨self, A^power other⟩ in L²."""

    @abstractmethod
    def norm_of_sum(self, terms: list["Term"], exponent: int) -> float:
        """The norm of a sum of terms that this atom is among."""


class Term(NamedTuple):
    """A^power applied to an atom."""

    power: int
    atom: Atom


@jax.tree_util.register_pytree_node_class
class Combination(State):
    """What sums of unlike states and `apply_operator` return. Its parts are in `terms`."""

    def __init__(self, terms: tuple[Term, ...]) -> None:
        self._terms = terms

    @property
    def dim(self) -> int:
        return self._terms[0].atom.dim

    @property
    def terms(self) -> tuple[Term, ...]:
        return self._terms

    def _scaled(self, factor: Array) -> "Combination":
        return Combination(tuple(Term(power, atom._scaled(factor)) for power, atom in self._terms))

    def __repr__(self) -> str:
        return " + ".join(f"A^{k} {atom!r}" if k else repr(atom) for k, atom in self._terms)

    def tree_flatten(self) -> tuple[list[Atom], tuple[int, ...]]:
        return [atom for _, atom in self._terms], tuple(power for power, _ in self._terms)

    @classmethod
    def tree_unflatten(cls, powers: tuple[int, ...], atoms: list[Atom]) -> "Combination":
        return cls(tuple(map(Term, powers, atoms)))


def combine(terms: list[Term]) -> State:
    """The sum of `terms`, with like atoms merged and a lone atom unwrapped."""
    kept: list[Term] = []
    for power, atom in terms:
        for position, earlier in enumerate(kept):
            if earlier.power == power and (merged := earlier.atom._merged(atom)) is not None:
                kept[position] = Term(power, merged)
                break
        else:
            kept.append(Term(power, atom))
    return kept[0].atom if len(kept) == 1 and kept[0].power == 0 else Combination(tuple(kept))


def check_state(name: str, value: Any) -> None:
    """Refuse anything but a state."""
    checks.instance(name, value, State, "cg.Mixture(weights, centers) or cg.Function(f, dim)")
    # An optimizer's update rebuilds the pytree without passing through a constructor.
    for leaf in jax.tree.leaves(value):
        if not isinstance(leaf, jax.core.Tracer) and not np.isfinite(np.asarray(leaf)).all():
            raise ValueError(f"{name} has NaN or infinite parameters; go back to a finite iterate.")


def check_pair(v: Any, u: Any, names: tuple[str, str] = ("v", "u")) -> None:
    """Refuse anything but two states in one dimension."""
    check_state(names[0], v)
    check_state(names[1], u)
    if v.dim != u.dim:
        raise ValueError(
            f"{names[0]} is in dimension {v.dim} but {names[1].lower()} is in dimension {u.dim}. "
            "Centers of shape (P,) mean d = 1; use shape (P, d) otherwise."
        )
