"""Negative powers of A = 1 - Δ on panels, for the whole space.

In one dimension A⁻¹ is convolution with exp(-|x|)/2, which is applied to piecewise polynomials
exactly. In more dimensions its eigenvectors along each axis diagonalize A. Working with the
inverse keeps every number below 1, however narrow a panel is.
"""

from functools import lru_cache

import numpy as np

from coercivity.core.mesh import panels
from coercivity.core.mesh.panels import NODES, Sampled


@lru_cache(maxsize=512)
def _panel_integrals(width: float) -> np.ndarray:
    """A⁻¹ within one panel, and below it the integrals against exp(-distance) from either edge."""
    y, weights = panels.gauss_rule(56)
    span = min(width, 38.0)
    lag = span * (1 + y) / 2
    decay = np.exp(-lag) * weights * span / 2
    y, weights = panels.gauss_rule()
    overlap = 1 - lag[:, None] / width
    behind = panels.legendre(overlap * (1 + y) - 1)
    # Reflecting the panel turns the points behind into the points ahead.
    ahead = (
        behind[:, ::-1]
        * (-1.0) ** np.arange(NODES)
        * (decay[:, None] * overlap * weights)[..., None]
    )
    one_sided = ahead.reshape(-1, NODES).T @ behind.reshape(-1, NODES)
    block = panels.to_legendre().T @ (one_sided + one_sided.T) @ panels.to_legendre() / 2
    left = decay @ panels.cardinal(2 * lag / width - 1, width / 2)
    return np.vstack([block, left, left[::-1]])


def invert_line(widths: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(1 - ∂²)⁻¹ along the first axis of `values`, projected on its panels of `widths`."""
    integrals = np.array(list(map(_panel_integrals, widths.tolist())))
    own = integrals @ values.reshape(len(widths), NODES, -1)
    fade, incoming = np.exp(-widths).tolist(), np.zeros((len(widths), 2, own.shape[2]))
    for side, order in enumerate([slice(None), slice(None, None, -1)]):
        emitted, carried = own[order, -1 - side], incoming[order, side]
        if own.shape[2] == 1:  # a loop over floats is ten times quicker than one over rows
            emitted, carried = emitted[:, 0].tolist(), carried[:, 0]
        total = 0.0
        for i, factor in enumerate(fade[order][:-1]):
            carried[i + 1] = total = factor * total + emitted[i]
    from_outside = integrals[:, NODES:].swapaxes(1, 2) @ incoming / 2
    return (own[:, :NODES] + from_outside).reshape(values.shape)


def modes(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues of -∂² on these panels, and the matrix from stored values to its eigenbasis."""
    return _modes(np.diff(edges).tobytes())


@lru_cache(maxsize=8)
def _modes(frozen_widths: bytes) -> tuple[np.ndarray, np.ndarray]:
    widths = np.frombuffer(frozen_widths)
    inverses, vectors = np.linalg.eigh(invert_line(widths, np.eye(len(widths) * NODES)))
    return 1 / np.clip(inverses, 1e-20, 1) - 1, np.ascontiguousarray(vectors.T)


def symbol(eigenvalues: list[np.ndarray]) -> np.ndarray:
    """The eigenvalues of A on a tensor grid, from those of -∂² along each axis."""
    return sum(np.ix_(*eigenvalues), start=np.ones(()))


def solution_edges(edges: np.ndarray) -> np.ndarray:
    """Panels for A⁻¹f, which spreads beyond f and varies on the scale 1 next to narrow panels."""
    edges = np.union1d(edges, [edges[0] - 32, edges[0] - 8, edges[-1] + 8, edges[-1] + 32])
    while True:
        widths = np.diff(edges)
        beside = np.pad(widths, 1, constant_values=np.inf)
        abrupt = widths > np.maximum(8, 4 * np.minimum(beside[:-2], beside[2:]))
        abrupt &= widths > 1e-9 * np.abs(edges[:-1])
        if not abrupt.any():
            return edges
        edges = np.union1d(edges, (edges[:-1] + widths / 2)[abrupt])


def solve(source: Sampled, k: int) -> Sampled:
    """A^(-k) of a piecewise polynomial, to about ten digits where it is smooth."""
    mesh = tuple(map(solution_edges, source.mesh))
    values = source.on(mesh).values
    if len(mesh) == 1:
        for _ in range(k):
            values = invert_line(np.diff(mesh[0]), values)
        return Sampled(mesh, values)
    eigenvalues, bases = zip(*map(modes, mesh), strict=True)
    values = panels.contract(values, list(bases))
    values /= symbol(list(eigenvalues)) ** k
    return Sampled(mesh, panels.contract(values, [basis.T for basis in bases]))
