"""States on an interval as piecewise polynomials, on panels that follow their features."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from jaxtyping import Float

from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import gaussians, panels
from coercivity.core.mixture import Mixture
from coercivity.core.state import Atom, State
from coercivity.residual.coverage import check_no_needles

FINEST = 2.0**-24
"""The narrowest panel, as a share of the interval. Narrower ones would differentiate rounding."""
MISMATCH = 1e-5
"""How far neighboring pieces may disagree at their common edge, relative to the largest value."""


def edges_for(states: Sequence[State], left: float, right: float) -> np.ndarray:
    """The edges of panels from `left` to `right` on which the states are smooth."""
    length = right - left
    if max(-left, right) > 1e9 * min(length, 1):
        raise ValueError(f"Float64 is too coarse near {left:g}; shift the interval toward 0.")
    for state in states:
        check_no_needles("the state", state, 256 * FINEST * length)
    wanted = [_edges(atom) for state in states for _, atom in state.terms]
    # Multiples of 2 suit the neurons and exp(±x), and coincide with the atoms' own edges.
    inner = np.concatenate([2.0 * np.arange(math.floor(left / 2), right / 2), *wanted])
    unit = 2.0 ** math.floor(math.log2(FINEST * length))
    inner = np.round(inner[(left + 2 * unit < inner) & (inner < right - 2 * unit)] / unit) * unit
    return np.union1d(inner, [left, right])


def coordinates(name: str, parts: Sequence[State], edges: np.ndarray) -> Float[np.ndarray, " n"]:
    """Samples of the sum of `parts`, then of its slope, whose Euclidean norm is its H¹ norm."""
    x, roots = panels.nodes(edges)
    samples = np.array([part(x) for part in parts])
    values = samples.sum(axis=0).reshape(-1, panels.NODES)
    to_slopes, to_ends = _matrices()
    ends = values @ to_ends
    if np.abs(ends[1:, 0] - ends[:-1, 1]).max(initial=0) > MISMATCH * np.abs(samples).max():
        raise ValueError(
            f"{name} cannot be resolved on ({edges[0]:g}, {edges[-1]:g}): it has a jump there, or "
            "is mostly rounding error. Use a continuous state."
        )
    slopes = (values - values[:, :1]) @ to_slopes / (np.diff(edges)[:, None] / 2)
    return np.concatenate([roots * values.ravel(), roots * slopes.ravel()])


def _edges(atom: Atom) -> np.ndarray:
    if isinstance(atom, Function):
        return atom.resolved.sampled.mesh[0]
    if isinstance(atom, Jet):
        return gaussians.jet_edges(float(atom.center[0]), int(atom.indices.max()), 1)
    centers = np.ravel(atom.centers)  # type: ignore[attr-defined]
    return gaussians.mixture_edges(centers, atom.time) if isinstance(atom, Mixture) else centers


@cache
def _matrices() -> tuple[np.ndarray, np.ndarray]:
    """From values at the nodes of [-1, 1] to the slopes there, and to the values at its ends."""
    legendre, (y, _) = np.polynomial.legendre, panels.gauss_rule()
    series = np.linalg.inv(legendre.legvander(y, panels.NODES - 1))
    return legendre.legval(y, legendre.legder(series)), legendre.legval([-1, 1], series)
