"""The equation -Δu + u = f on the whole space, and its energy."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import jax

from coercivity.core import checks
from coercivity.core.arrays import Array, namespace, to_jax
from coercivity.core.distances import norm, norm_of_terms
from coercivity.core.function import Function
from coercivity.core.products import inner, neuron_inner
from coercivity.core.state import State, check_pair, check_state

StateLike = State | Callable[[Array], Array]


@jax.tree_util.register_pytree_node_class
class Problem:
    """The equation -Δu + u = f on ℝ^d, the paper's (9), from `from_source` or `from_solution`.

    `solution` is the state u = A⁻¹f, whether or not it has a formula: you can evaluate it, and
    take its `distance` from another state in any norm.

    >>> import jax.numpy as jnp
    >>> problem = Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    >>> round(float(problem.solution(0.0)), 9), round(problem.solution_norm**2, 9)
    (1.0, 2.666666667)
    """

    def __init__(self, solution: State) -> None:
        check_state("solution", solution)
        self.solution = solution

    @classmethod
    def from_source(
        cls, f: StateLike, dim: int | None = None, *, reach: float | None = None
    ) -> "Problem":
        """The problem with source f: a state, or a JAX function of one point of shape (dim,).

        A function needs `dim` ≤ 3. `reach` widens the search for where it lives; see `Function`.
        """
        return cls(_as_state("f", f, dim, reach).apply_operator(-1))

    @classmethod
    def from_solution(
        cls, u: StateLike, dim: int | None = None, *, reach: float | None = None
    ) -> "Problem":
        """The problem with solution u: a state, or a JAX function of one point that is in H¹."""
        problem = cls(_as_state("u", u, dim, reach))
        if not isinstance(u, State):
            _ = problem.solution_norm  # refuses a function with a jump now, not at first use
        return problem

    @property
    def dim(self) -> int:
        """The dimension d."""
        return self.solution.dim

    @property
    def source(self) -> State:
        """The state f = Au."""
        return self.solution.apply_operator(1)

    @cached_property
    def solution_norm(self) -> float:
        """‖u‖ in H¹, which equals ‖f‖ in H⁻¹."""
        return norm(self.solution)

    @property
    def minimum(self) -> float:
        """The least energy, I = J(u) = -‖u‖²/2."""
        return -(self.solution_norm**2) / 2

    def load(self, centers: Any) -> jax.Array:
        """⟨f, G(· - x_j)⟩ = (G ∗ f)(x_j) for each center; differentiable."""
        return neuron_inner(centers, self.solution)

    def energy(self, v: State) -> jax.Array:
        """J(v) = ‖v‖²/2 - ⟨f, v⟩, the paper's (10); works under `jit`, `grad` and `vmap`.

        For the gap J(v) - J(u) use `error(v) ** 2 / 2`: subtracting energies cancels its digits.
        """
        self._check(v)
        xp = namespace(self, v)
        return to_jax(xp.asarray(inner(v, v)) / 2 - xp.asarray(inner(v, self.solution)))

    def error(self, v: State) -> float:
        """‖v - u‖ in H¹, computed as ‖Av - f‖ in H⁻¹ where only f is known."""
        self._check(v)
        return norm_of_terms([*v.terms, *(-self.solution).terms], 1)

    def relative_error(self, v: State) -> float:
        """`error(v)` as a fraction of ‖u‖; for f = 0, the error itself."""
        return self.error(v) / (self.solution_norm or 1.0)

    def _check(self, v: State) -> None:
        check_pair(v, self.solution, names=("v", "The problem"))

    def __repr__(self) -> str:
        return f"Problem(solution={self.solution!r})"

    def tree_flatten(self) -> tuple[tuple[State], None]:
        return (self.solution,), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: tuple[State]) -> "Problem":
        problem = object.__new__(cls)
        problem.solution = leaves[0]
        return problem


def check_problem(value: Any) -> None:
    """Refuse anything but a problem."""
    checks.instance("problem", value, Problem, "cg.Problem.from_source(f, dim=1)")


def check_scale(problem: Problem) -> None:
    """Refuse a problem whose squared errors would leave float64."""
    if problem.solution_norm and not 1e-140 < problem.solution_norm < 1e140:
        raise ValueError(
            f"The problem's solution has norm {problem.solution_norm:.1e}, too far from 1 for "
            "float64 to hold its squared errors. Rescale the source."
        )


def _as_state(name: str, value: StateLike, dim: int | None, reach: float | None) -> State:
    if isinstance(value, State):
        if dim is not None and checks.integer("dim", dim) != value.dim:
            raise ValueError(f"dim is {dim}, but {name} is a state in dimension {value.dim}.")
        return value
    if dim is None and callable(value):
        raise TypeError(
            f"{name} is a function, so give the dimension of its points: dim=1, 2 or 3."
        )
    return Function(value, 1 if dim is None else dim, reach, name=name)
