"""A user's function of one point, frozen as it is now and compiled for batches of points."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from coercivity.core.arrays import Array, is_traced

BATCH = {1: 4096, 2: 16384, 3: 16384}
"""Every batch has this many points, so one compilation serves all meshes."""

_compiled: dict[Hashable, Callable[..., Array]] = {}
_COMPILED_KEPT = 64


class Formula:
    """The traced form of `function`: later changes to the variables it reads do not reach it."""

    def __init__(self, function: Callable[[Array], Array], dim: int, name: str) -> None:
        self.dim, self.name = dim, name
        try:
            with strict_indexing():
                # A new wrapper, or JAX would reuse its trace from before the globals changed.
                traced = jax.make_jaxpr(lambda x: function(x))(jax.ShapeDtypeStruct((dim,), float))
        except IndexError as error:
            raise ValueError(
                f"{name} reads past a point of shape ({dim},): {error}. Check dim, and write "
                f"{name} for one point, with x[0] as its first coordinate."
            ) from error
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"JAX cannot trace {name} at one point of shape ({dim},). Write it with jax.numpy "
                f"instead of NumPy or math, and jnp.where instead of if. {type(error).__name__}: "
                f"{str(error).splitlines()[0]}"
            ) from error
        results = traced.out_avals
        if len(results) != 1 or math.prod(results[0].shape) != 1 or results[0].dtype.kind == "c":
            raise ValueError(
                f"{name} must return one real number for one point of shape ({dim},), but returns "
                f"{', '.join(result.str_short() for result in results) or 'nothing'}."
            )
        if is_traced(traced.consts):
            raise TypeError(f"{name} depends on a traced value; build it outside jit and grad.")
        self.is_single_precision = results[0].dtype == np.float32
        self._jaxpr, self._constants = traced.jaxpr, [np.array(c) for c in traced.consts]

    def _at_point(self, constants: list[Array], x: Array) -> Array:
        value = jax.core.eval_jaxpr(self._jaxpr, constants, x)[0]
        return jnp.asarray(value, dtype=float).reshape(())

    def at_point(self, x: Array) -> Array:
        """The value at one point, for use under JAX's transformations."""
        return self._at_point(self._constants, x)

    @cached_property
    def _on_batch(self) -> Callable[..., Array]:
        """Formulas that differ only in the arrays they close over share one compilation."""
        key = _structure(self._jaxpr)
        if key not in _compiled:
            if len(_compiled) == _COMPILED_KEPT:
                del _compiled[next(iter(_compiled))]
            batch = jax.ShapeDtypeStruct((self.dim, BATCH[self.dim]), float)
            on_batch = jax.jit(jax.vmap(self._at_point, (None, 1)))
            _compiled[key] = on_batch.lower(self._constants, batch).compile()
        return _compiled[key]

    def __call__(self, points: Array) -> Array:
        """Values at points of shape (n, d)."""
        if is_traced(points):
            return jax.vmap(self.at_point)(points)
        size, values = BATCH[self.dim], np.empty(len(points))
        batch = np.empty((self.dim, size))
        with jax.ensure_compile_time_eval():
            for start in range(0, len(points), size):
                rows = np.asarray(points[start : start + size])
                batch[:, : len(rows)], batch[:, len(rows) :] = rows.T, rows[:1].T
                result = np.asarray(self._on_batch(self._constants, batch))
                values[start : start + size] = result[: len(rows)]
        if not np.abs(values).max(initial=0) < 1e140:
            worst = np.flatnonzero(~(np.abs(values) < 1e140))
            worst = worst[np.argmin(np.linalg.norm(points[worst], axis=1))]
            raise ValueError(
                f"{self.name} is {values[worst]} at x = {points[worst].tolist()}. It must be "
                "finite (below 1e140) everywhere and decay far out. If a factor such as cosh "
                "overflows where the function has long vanished, pass a smaller reach."
            )
        return values

    def on_grid(self, axes: list[np.ndarray]) -> np.ndarray:
        """Values on the tensor grid with these coordinates."""
        if self.dim == 1:
            return self(axes[0][:, None])
        values = np.empty([len(x) for x in axes])
        rows = max(1, 4 * BATCH[self.dim] // math.prod(values.shape[1:]))
        for start in range(0, len(values), rows):
            grid = np.meshgrid(axes[0][start : start + rows], *axes[1:], indexing="ij", copy=False)
            points = np.stack(grid).reshape(self.dim, -1).T
            values[start : start + rows] = self(points).reshape(grid[0].shape)
        return values

    def derivative(self, axis: int) -> "Formula":
        """∂_axis of the formula."""
        return Formula(_along(self.at_point, axis), self.dim, f"The derivative of {self.name}")

    def operated(self) -> "Formula":
        """A = 1 - Δ applied to the formula."""

        def operated(x: Array) -> Array:
            seconds = (_along(_along(self.at_point, i), i)(x) for i in range(self.dim))
            return self.at_point(x) - sum(seconds)

        return Formula(operated, self.dim, f"The Laplacian of {self.name}")


def _structure(jaxpr: Jaxpr) -> Hashable:
    """A key that is equal for equal programs. The function itself is no key: its globals change."""
    numbers: dict[Any, int] = {}

    def name(variable: Any) -> Hashable:
        if isinstance(variable, Literal):
            return variable.aval, np.asarray(variable.val).tobytes()
        return numbers.setdefault(variable, len(numbers))

    inputs = tuple((name(v), v.aval) for v in [*jaxpr.constvars, *jaxpr.invars])
    steps = tuple(
        (
            step.primitive,
            *step.params,
            *map(_setting, step.params.values()),
            *map(name, [*step.invars, *step.outvars]),
        )
        for step in jaxpr.eqns
    )
    return inputs, steps, tuple(map(name, jaxpr.outvars))


def _setting(value: Any) -> Hashable:
    """A step's parameter as a key. The body of a loop or a branch is a new object in each trace."""
    if isinstance(value, ClosedJaxpr) and not value.consts:
        return _structure(value.jaxpr)
    return tuple(map(_setting, value)) if type(value) is tuple else value


def _along(function: Callable[[Array], Array], axis: int) -> Callable[[Array], Any]:
    # Forward mode, because reverse mode lets NaN leak out of the unused branch of a `where`.
    return lambda x: jax.jvp(function, (x,), (np.eye(len(x))[axis],))[1]


@contextmanager
def strict_indexing() -> Iterator[None]:
    """Left to itself, JAX reads x[1] of a point in d = 1 as x[0]."""
    before = jax.config.jax_check_static_indices  # type: ignore[attr-defined]
    jax.config.update("jax_check_static_indices", True)
    try:
        yield
    finally:
        jax.config.update("jax_check_static_indices", before)
