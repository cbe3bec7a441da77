"""Where a state lives."""

from typing import NamedTuple

import numpy as np

from coercivity.core import hermite
from coercivity.core.arrays import binary_exponent
from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import panels
from coercivity.core.mixture import Mixture
from coercivity.core.regrouping import amplitudes_of
from coercivity.core.state import Atom, State


class Marginal(NamedTuple):
    """The squared size of a state along one axis: `mass` on pieces of `length` at rising `x`."""

    x: np.ndarray
    mass: np.ndarray
    length: np.ndarray

    def span(self, floor: float) -> tuple[float, float]:
        """The interval with at most `floor` of mass on either side of it."""
        inside = np.minimum(self.mass.cumsum(), self.mass[::-1].cumsum()[::-1]) > floor
        x = self.x[inside] if inside.any() else [self.mean()]
        return float(x[0]), float(x[-1])

    def mean(self) -> float:
        """The center of mass."""
        return float(self.x @ self.mass / (self.mass.sum() or 1.0))


def marginal(state: State, axis: int) -> Marginal:
    """The atoms' masses side by side. Powers of A are ignored, so for A⁻¹f this describes f."""
    parts = [_atom_marginal(atom, axis) for _, atom in state.terms]
    if len(parts) == 1 and not isinstance(state.terms[0].atom, Mixture):  # in order already
        return parts[0]
    x, mass, length = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(x, kind="stable")
    return Marginal(x[order], mass[order], length[order])


def bounds(state: State, share: float = 1e-13) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a box outside which the state's atoms have about `share` of their norm."""
    state = state / unit_of(state)
    marginals = (marginal(state, axis) for axis in range(state.dim))
    low, high = np.array([along.span(share**2 * along.mass.sum()) for along in marginals]).T
    return low, high


def unit_of(state: State) -> float:
    """A power of two near the state's largest amplitude. Divide by it to keep squares in range."""
    largest = max(_amplitude(atom) for _, atom in state.terms)
    return 2.0 ** binary_exponent(largest)


def _amplitude(atom: Atom) -> float:
    if isinstance(atom, Function):
        return abs(float(atom.scale)) * float(np.abs(atom.resolved.sampled.values).max())
    return float(np.abs(amplitudes_of(atom)).max()) if isinstance(atom, Mixture | Jet) else 0.0


def _atom_marginal(atom: Atom, axis: int) -> Marginal:
    if isinstance(atom, Function):
        resolved, scale = atom.resolved, float(atom.scale)
        x, mass, length = resolved.once(
            ("marginal", axis), lambda: _on_mesh(resolved.sampled, axis)
        )
        return Marginal(x, scale * mass * scale, length)
    if isinstance(atom, Jet):
        degrees = atom.indices[:, axis]
        reach = np.ceil(hermite.radius(degrees.max())) + 3
        offsets = np.arange(-reach, reach + 0.25, 0.5)
        shapes = hermite.functions(offsets, degrees.max()) ** 2 / 2
        x = np.asarray(atom.center)[axis] + offsets
        mass = shapes @ np.bincount(degrees, np.asarray(atom.coefficients) ** 2)
    elif isinstance(atom, Mixture):
        offsets = np.arange(-14, 14.25, 0.5)
        x = (np.asarray(atom.centers)[:, axis, None] + offsets * atom.time**0.5).ravel()
        sizes = np.asarray(atom.weights) ** 2 * (8 * np.pi * atom.time) ** (-atom.dim / 2)
        mass = np.outer(sizes, hermite.functions(offsets, 0) ** 2 / 2).ravel()
    else:
        raise TypeError(f"{atom!r} is not square-integrable; use a narrow Mixture in its place.")
    return Marginal(x, mass, np.zeros(len(x)))


def _on_mesh(sampled: panels.Sampled, axis: int) -> Marginal:
    (x, roots), axes = panels.nodes(sampled.mesh[axis]), range(len(sampled.mesh))
    return Marginal(x, np.einsum(sampled.values, axes, sampled.values, axes, [axis]), roots**2)
