"""The norm of a sum of terms from its values on a mesh, for d ≤ 3.

The terms are added before anything is squared, so a small difference keeps its digits. Each term
is a small core times one matrix for each axis, and the sum is formed a slab at a time.
"""

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from coercivity.core import checks, heat, hermite
from coercivity.core.extent import unit_of
from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import gaussians, green, panels
from coercivity.core.mesh.panels import NODES, Mesh, Sampled
from coercivity.core.mixture import Mixture
from coercivity.core.state import Combination, Term

MAX_PANELS = {1: 100_000, 2: 160**2, 3: 32**3}
MAX_DIAGONALIZED = 200
"""Panels along one axis in d > 1, where a negative exponent takes a dense eigendecomposition."""
SKETCH = 48
BLOCK = 128
"""Neurons tabulated at a time."""

Monomials = dict[tuple[int, ...], int]
Part = Sampled | Jet | tuple[Mixture, Monomials]
"""A term with its derivatives taken; for a mixture, Σ coefficient · D^γ is still to be applied."""

Piece = tuple[np.ndarray, list[np.ndarray]]
"""A core and its factors. A core with one axis is diagonal: one entry for each neuron."""


def quadrature_norm(terms: list[Term], exponent: int) -> float:
    """The norm with weight (1 + |ξ|²)^exponent of terms whose powers are all ≥ 0."""
    if exponent > 1:
        return quadrature_norm([Term(power + 1, atom) for power, atom in terms], exponent - 2)
    unit = unit_of(Combination(tuple(terms)))
    if not 1e-100 < unit < 1e100:  # the squares would leave float64
        return unit * quadrature_norm([Term(k, a._scaled(1 / unit)) for k, a in terms], exponent)
    slopes = range(terms[0].atom.dim if exponent == 1 else 0)
    components = ([_part(term, axis) for term in terms] for axis in (None, *slopes))
    return math.sqrt(sum(_squared_norm(parts, min(exponent, 0)) for parts in components))


def _part(term: Term, axis: int | None) -> Part:
    """A^power atom, or its derivative along `axis`."""
    power, atom = term
    if isinstance(atom, Function):
        resolved = atom.resolved.operated(power)
        mesh, values = (resolved if axis is None else resolved.derivative(axis)).sampled
        return Sampled(mesh, float(atom.scale) * values)
    if isinstance(atom, Jet):
        return atom._differentiated(power, axis)
    assert isinstance(atom, Mixture)
    monomials = heat.operator_monomials(power, atom.dim).items()
    return atom, {tuple(n + (i == axis) for i, n in enumerate(gamma)): c for gamma, c in monomials}


def _edges(part: Part) -> Mesh:
    if isinstance(part, Sampled):
        return part.mesh
    if isinstance(part, Jet):
        axes = zip(np.asarray(part.center), part.indices.max(axis=0), strict=True)
        return tuple(gaussians.jet_edges(center, order, part.dim) for center, order in axes)
    return tuple(gaussians.mixture_edges(x, part[0].time) for x in np.asarray(part[0].centers).T)


def _common_mesh(parts: list[Part], exponent: int) -> Mesh:
    mesh = [reduce(np.union1d, edges) for edges in zip(*map(_edges, parts), strict=True)]
    if exponent < -1:
        mesh = list(map(green.solution_edges, mesh))
    elif exponent == -1 and len(mesh) > 1:  # A⁻¹r must fade before the mesh ends
        mesh = [np.union1d(edges, [edges[0] - 12, edges[-1] + 12]) for edges in mesh]
    counts, limit = [len(edges) - 1 for edges in mesh], MAX_PANELS[len(mesh)]
    if math.prod(counts) > limit or (len(mesh) > 1 and max(counts) > MAX_DIAGONALIZED):
        raise checks.TooLargeError(
            f"These states need {' × '.join(map(str, counts))} panels, past the limit of {limit:,} "
            f"in all and {MAX_DIAGONALIZED} an axis in d > 1. Remove neurons that lie far "
            "from the rest."
        )
    return tuple(mesh)


def _pieces(part: Part, mesh: Mesh) -> Iterator[Piece]:
    if isinstance(part, Sampled):
        core, bases = _compressed(part.values)
        yield core, list(map(panels.resample, bases, part.mesh, mesh))
        return
    rules = [panels.nodes(edges) for edges in mesh]
    if isinstance(part, Jet):
        core = np.zeros(part.indices.max(axis=0) + 1)
        core[tuple(part.indices.T)] = np.asarray(part.coefficients)
        axes = zip(rules, np.asarray(part.center), core.shape, strict=True)
        split = [(*hermite.factored(x - c, n - 1), roots) for (x, roots), c, n in axes]
        yield core, [np.multiply(t, (rest * roots)[:, None], out=t) for t, rest, roots in split]
        return
    mixture, monomials = part
    order = max(max(gamma) for gamma in monomials)
    for start in range(0, mixture.width, BLOCK):
        weights = np.asarray(mixture.weights)[start : start + BLOCK]
        centers = np.asarray(mixture.centers)[start : start + BLOCK]
        tables = [
            heat.derivatives(x[:, None] - c, order, mixture.time) * roots[:, None, None]
            for (x, roots), c in zip(rules, centers.T, strict=True)
        ]
        for gamma, coefficient in monomials.items():
            yield coefficient * weights, [t[..., n] for t, n in zip(tables, gamma, strict=True)]


def _on_line(part: Part, edges: np.ndarray) -> np.ndarray:
    """The stored values of a part in d = 1, where a Gaussian visits only the panels near it."""
    if isinstance(part, Sampled):
        return panels.resample(part.values, part.mesh[0], edges)
    values = np.zeros(NODES * (len(edges) - 1))
    for local, low, high in _stretches(part):
        first = max(int(edges.searchsorted(low, side="right")) - 1, 0)
        last = min(int(edges.searchsorted(high)), len(edges) - 1)
        for core, (table,) in _pieces(local, (edges[first : last + 1],)):
            values[NODES * first : NODES * last] += table @ core
    return values


def _stretches(part: Jet | tuple[Mixture, Monomials]) -> Iterator[tuple[Part, float, float]]:
    """A jet, or runs of neighboring neurons, with the interval outside which each is negligible."""
    if isinstance(part, Jet):
        center, reach = np.asarray(part.center)[0], hermite.radius(part.indices.max()) + 3
        yield part, center - reach, center + reach
        return
    mixture, monomials = part
    x, reach = np.asarray(mixture.centers)[:, 0], 15 * math.sqrt(mixture.time)
    for run in np.array_split(np.argsort(x), math.ceil(len(x) / BLOCK)):
        local = mixture.select(run) if len(run) < len(x) else mixture
        yield (local, monomials), x[run[0]] - reach, x[run[-1]] + reach


def _compressed(values: np.ndarray) -> Piece:
    """The array as a core times orthonormal factors; for a smooth function the core is small."""
    bases = []
    for axis in range(values.ndim):
        lines = values.reshape(len(values), -1)
        sketch = lines @ np.random.default_rng(0).uniform(-1, 1, (lines.shape[1], SKETCH))
        vectors, sizes, _ = np.linalg.svd(sketch, full_matrices=False)
        rank = np.count_nonzero(sizes > 4e-16 * sizes[0]) + 4
        is_low = rank < SKETCH - 4
        if not is_low and axis == 0:  # a rough function: spare it the copies
            return values, [np.eye(length) for length in values.shape]
        bases.append(vectors[:, :rank] if is_low else np.eye(len(values)))
        values = panels.contract(values, [bases[-1].T])
    return values, bases


def _slab(piece: Piece, rows: slice) -> np.ndarray:
    core, (first, *others) = piece
    if core.ndim > 1:
        return panels.contract(core, [first[rows], *others])
    leading = first[rows] * core
    return (leading if len(others) == 1 else leading[:, None] * others[0]) @ others[-1].T


def _squared_norm(parts: list[Part], exponent: int) -> float:
    mesh = _common_mesh(parts, exponent)
    if len(mesh) == 1:
        values = solved = reduce(np.add, (_on_line(part, mesh[0]) for part in parts))
        for _ in range(-exponent):
            solved = green.invert_line(np.diff(mesh[0]), solved)
        return max(float(values @ solved), 0.0)
    pieces = [piece for part in parts for piece in _pieces(part, mesh)]
    if exponent:
        eigenvalues, bases = zip(*map(green.modes, mesh), strict=True)
        pieces = [(core, list(map(np.matmul, bases, factors))) for core, factors in pieces]
    lengths = [NODES * (len(edges) - 1) for edges in mesh]
    total, thickness = 0.0, max(16, 2**21 // math.prod(lengths[1:]))
    for start in range(0, lengths[0], thickness):
        rows = slice(start, start + thickness)
        squares = reduce(np.ndarray.__iadd__, (_slab(piece, rows) for piece in pieces)) ** 2
        if exponent:
            squares /= green.symbol([eigenvalues[0][rows], *eigenvalues[1:]]) ** -exponent
        total += float(squares.sum())
    return total
