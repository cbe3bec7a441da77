"""Whether a uniform grid has seen all of a residual.

Samples cannot tell: a needle between them, a wave that aliases and a bump outside the grid all
leave them smooth. So these checks ask the state where it lives, and on what scale.
"""

import numpy as np
from jaxtyping import Float
from scipy import sparse

from coercivity.core.extent import marginal, unit_of
from coercivity.core.function import Function
from coercivity.core.mesh import panels
from coercivity.core.mixture import Mixture
from coercivity.core.regrouping import cancel_equal_neurons
from coercivity.core.state import State, combine

UNSEEN = 1e-4
"""The largest feature that may go unseen, relative to what the samples show."""
ROUNDING = 1e-12
NEIGHBORS = 64


def check_no_needles(name: str, state: State, spacing: float) -> None:
    """Refuse a Gaussian so narrow that it could pass unseen between samples this far apart."""
    for _, atom in state.terms:
        if isinstance(atom, Mixture) and 16 * atom.time < spacing**2:
            raise ValueError(
                f"Samples {spacing:.2g} apart do not resolve {name}, which has a Gaussian with "
                f"time={atom.time:g}. Use cg.norm or problem.error, which need no samples."
            )


def check_covered(residual: State, axis: Float[np.ndarray, " n"], values: np.ndarray) -> None:
    """Refuse `values`, taken on the cube with this `axis`, if they miss part of the residual."""
    if not (terms := cancel_equal_neurons(list(residual.terms))):
        return
    residual, spacing, peak = combine(terms), axis[1] - axis[0], np.abs(values).max()
    unit = unit_of(residual)
    residual, values, peak = residual / unit, values / unit, peak / unit
    marginals = [marginal(residual, k) for k in range(residual.dim)]
    rounding = ROUNDING * np.sqrt(marginals[0].mass.sum())

    size = np.linalg.norm(values) * spacing ** (residual.dim / 2)
    farthest = np.abs([along.span((UNSEEN * size + rounding) ** 2) for along in marginals]).max()
    if farthest > -axis[0]:
        raise ValueError(f"The states reach |x| = {farthest:.3g}: widen radius={-axis[0]:g}.")

    for _, atom in residual.terms:
        if isinstance(atom, Function):
            # Its own mesh resolves it with room to spare, so some of the nodes will do.
            nodes = (panels.nodes(edges)[0][1::3] for edges in atom.resolved.sampled.mesh)
            probes = [x[(axis[0] <= x) & (x <= axis[-1])] for x in nodes]
            if not all(map(len, probes)):
                continue
            expected = values
            for x in probes:
                lines = _interpolation(axis, x) @ expected.reshape(len(axis), -1)
                expected = panels.rotate(lines.reshape(len(x), *expected.shape[1:]))
            if np.abs(on_grid(residual, probes) - expected).max() > UNSEEN * peak + rounding:
                raise ValueError(
                    "The grid does not resolve the residual, which has a needle, a kink or a "
                    f"fast wave between the samples: refine spacing={spacing:g}, or use "
                    "problem.error, which needs no grid."
                )


def on_grid(state: State, axes: list[np.ndarray]) -> np.ndarray:
    """The values on the tensor grid with these coordinates."""
    return np.asarray(state(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)))


def _interpolation(axis: np.ndarray, x: np.ndarray) -> sparse.csr_array:
    """The matrix from samples on `axis` to band-limited values at x, by a windowed sinc."""
    position = (x - axis[0]) / (axis[1] - axis[0])
    columns = position.astype(int)[:, None] + np.arange(-NEIGHBORS, NEIGHBORS + 1)[None]
    inside = (columns >= 0) & (columns < len(axis))
    offsets = (position[:, None] - columns)[inside]
    entries = np.sinc(offsets) * np.exp(-((4 * offsets / NEIGHBORS) ** 2))
    return sparse.csr_array((entries, (inside.nonzero()[0], columns[inside])), (len(x), len(axis)))
