"""General states: any square-integrable JAX function in dimension 1, 2 or 3."""

import copy
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from coercivity.core import checks, heat, hermite
from coercivity.core.arrays import Array, is_traced, namespace
from coercivity.core.formula import Formula
from coercivity.core.mesh import adapt, gaussians, green, panels, smoothing
from coercivity.core.mesh.panels import Mesh, Sampled
from coercivity.core.state import Atom


class TooRoughError(ValueError):
    """A function lacks the derivatives that were asked of it."""


class Resolved:
    """A formula, its samples, and whatever has been derived from them so far."""

    def __init__(self, formula: Formula, reach: float, start: Mesh | None = None) -> None:
        self.formula, self.reach = formula, reach
        tolerance = 1e-6 if formula.is_single_precision else adapt.TOLERANCE
        self.sampled = adapt.resolve(
            formula.on_grid, formula.dim, reach, formula.name, tolerance, start
        )
        self._derived: dict[tuple[Any, ...], Any] = {}

    def once(self, key: tuple[Any, ...], make: Callable[[], Any]) -> Any:
        """The result of `make()`, kept under `key`."""
        if key not in self._derived:
            self._derived[key] = make()
        return self._derived[key]

    def derivative(self, axis: int) -> "Resolved":
        """∂_axis of the function."""
        return self.once(("derivative", axis), lambda: self._differentiated(axis))

    def operated(self, power: int) -> "Resolved":
        """A^power of the function, for power ≥ 0."""
        if power == 0:
            return self
        return self.once(("operated",), lambda: self._differentiated(None)).operated(power - 1)

    def solved(self, k: int) -> Sampled:
        """A^(-k) of the function, for k ≥ 0."""
        return self.once(("solved", k), lambda: green.solve(self.sampled, k)) if k else self.sampled

    def smoothed(self, time: float, power: int) -> Sampled:
        """G_time ∗ A^power of the function."""
        source = self.solved(max(-power, 0))
        return self.once((time, power), lambda: smoothing.smooth(source, time, max(power, 0)))

    def windowed(self, sampled: Sampled) -> "Resolved":
        """A part of this function known only by its samples, which is all that moments need."""
        part = copy.copy(self)
        part.sampled, part._derived = sampled, {}
        return part

    def _differentiated(self, axis: int | None) -> "Resolved":
        formula = self.formula.operated() if axis is None else self.formula.derivative(axis)
        result = Resolved(formula, self.reach, self.sampled.mesh)
        if _parts_defect(self.sampled, result.sampled, axis) > 3e-3:
            space, flaw = ("H²", "a kink or a jump") if axis is None else ("H¹", "a jump")
            raise TooRoughError(
                f"{self.formula.name} is not in {space}: it has {flaw}, so this norm of it is "
                "infinite. Use a weaker norm, or smooth the function."
            )
        return result


def _parts_defect(function: Sampled, derived: Sampled, axis: int | None) -> float:
    """How badly integration by parts fails for ∂_axis, or for A if `axis` is None.

    Automatic differentiation does not see the Dirac mass at a jump; this does.
    """
    dim, frames = len(function.mesh), []
    for i, edges in enumerate(function.mesh):
        mass = np.cumsum((adapt.profile(function.values, i) ** 2).sum(axis=-1))
        low, high = panels.nodes(edges)[0][np.searchsorted(mass, mass[-1] * np.array([0.1, 0.9]))]
        frames.append((0.7 * low + 0.3 * high, max(high - low, 1e-9) / 2))

    def tested(sampled: Sampled) -> np.ndarray:
        """Integrals against the derivatives, up to second order, of one broad Gaussian."""
        rules = zip(map(panels.nodes, sampled.mesh), frames, strict=True)
        factors = [
            (heat.derivatives(x - middle, 2, scale**2) * roots[:, None]).T
            for (x, roots), (middle, scale) in rules
        ]
        return panels.contract(sampled.values, factors)

    own, unit = tested(function), np.eye(dim, dtype=int)
    if axis is None:
        by_parts = own.flat[0] - sum(own[tuple(2 * row)] for row in unit)
    else:
        by_parts = -own[tuple(unit[axis])]
    test_norm = np.prod([(8 * np.pi * scale**2) ** -0.25 for _, scale in frames])
    size = test_norm * (np.linalg.norm(derived.values) + np.linalg.norm(function.values))
    return abs(tested(derived).flat[0] - by_parts) / size if size else 0.0


@jax.tree_util.register_pytree_node_class
class Function(Atom):
    """The state given by a JAX `function` from one point of shape (d,) to a number; d ≤ 3.

    The function is scanned out to `reach` along each axis (by default 128, 32 and 16 in d = 1, 2
    and 3) and followed from there along its tails. A separate bump beyond `reach`, or one narrower
    than 0.03, 0.13 or 0.26, can be missed. `name` is what error messages call it.

    >>> import jax.numpy as jnp
    >>> float(Function(lambda x: 1 / jnp.cosh(x[0]), dim=1)(0.0))
    1.0
    """

    def __init__(
        self,
        function: Callable[[Array], Array],
        dim: int,
        reach: float | None = None,
        *,
        name: str = "function",
    ) -> None:
        if not callable(function):
            raise TypeError(f"{name} must be a function or a state, but is {function!r:.60}.")
        dim = checks.integer("dim", dim)
        if dim > 3:
            raise ValueError(
                f"dim is {dim}, but a general function needs quadrature and works for dim ≤ 3. "
                "In higher dimensions give a state: a Mixture or a gaussian_derivative."
            )
        reach = adapt.REACH[dim] if reach is None else checks.positive("reach", reach)
        if reach > adapt.MAX_REACH[dim]:
            raise ValueError(
                f"reach must be at most {adapt.MAX_REACH[dim]:g} in dimension {dim}, but is "
                f"{reach:g}. Shift {name} toward the origin."
            )
        self.resolved = Resolved(Formula(function, dim, name), reach)
        self.scale: Array = 1.0

    @property
    def dim(self) -> int:
        return self.resolved.formula.dim

    def smoothed(self, points: Array, time: float, power: int) -> Array:
        if time > 0:
            return self.scale * self.resolved.smoothed(time, power).at(points)
        if power < 0:
            return self.scale * self.resolved.solved(-power).at(points)
        return self.scale * self.resolved.operated(power).formula(points)

    def moments(self, center: Array, indices: np.ndarray, power: int) -> Array:
        xp = namespace(center)
        mesh, values = self.resolved.solved(-power)
        for axis, edges in enumerate(mesh):
            order = int(indices[:, axis].max())
            if is_traced(center):  # the jet could be anywhere within reach
                middle, radius = 0.0, self.resolved.reach + hermite.radius(order)
            else:
                middle, radius = np.asarray(center)[axis], hermite.radius(order + 8)
            finer = panels.lattice(np.array([middle]), radius, gaussians.jet_panel(order, self.dim))
            finer = np.union1d(edges, finer[(finer > edges[0]) & (finer < edges[-1])])
            x, roots = panels.nodes(finer)
            table, rest = hermite.factored(x - xp.asarray(center)[axis], order)
            values = panels.resample(values, edges, finer)
            lines = values.reshape(len(x), -1) * (rest * roots)[:, None]
            values = (lines.T @ table).reshape(*values.shape[1:], -1)
        return self.scale * values[tuple(indices.T)]

    def _scaled(self, factor: Array) -> "Function":
        return Function.tree_unflatten(self.resolved, (self.scale * factor,))

    def __repr__(self) -> str:
        return f"Function({self.resolved.formula.name}, dim={self.dim})"

    def tree_flatten(self) -> tuple[tuple[Array], Resolved]:
        return (self.scale,), self.resolved

    @classmethod
    def tree_unflatten(cls, resolved: Resolved, leaves: tuple[Array]) -> "Function":
        function = object.__new__(cls)
        function.resolved, function.scale = resolved, leaves[0]
        return function
