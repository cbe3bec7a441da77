"""Find where a function lives, and refine panels until they resolve it.

A uniform scan comes first, so that nothing within reach is overlooked. Panels are then merged
where the function is smooth, halved toward kinks and jumps, and added outward along slow tails.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np

from coercivity.core.mesh import panels
from coercivity.core.mesh.panels import NODES, Mesh, Sampled

Sampler = Callable[[list[np.ndarray]], np.ndarray]
"""Values on the tensor grid with the given coordinates."""

TOLERANCE = 5e-14
SMALLEST = 1e-140
"""Below this norm, the squares of a function's errors leave float64."""
REACH = {1: 128.0, 2: 32.0, 3: 16.0}
"""Half-width of the default scan, by dimension."""
MAX_REACH = {1: 2.0**15, 2: 128.0, 3: 32.0}
SCAN_PANEL = {1: 0.5, 2: 2.0, 3: 4.0}
"""The scan's nodes are at most 0.065 of this width apart."""
MAX_SCAN_PANELS = {1: 2**17, 2: 128, 3: 8}
MAX_PANELS = {1: 4096, 2: 48, 3: 10}


def resolve(
    sample: Sampler, dim: int, reach: float, name: str, tolerance: float, start: Mesh | None = None
) -> Sampled:
    """The function `name` as a piecewise polynomial, from a scan or from the mesh `start`."""
    mesh = start or _scan(sample, dim, reach, tolerance)
    while True:
        sampled = _sample_on(sample, mesh)
        profiles = [profile(sampled.values, axis) for axis in range(dim)]
        size = np.linalg.norm(sampled.values)
        if size < SMALLEST and sampled.values.any():
            raise ValueError(
                f"{name} is nonzero but below {SMALLEST:g} wherever it was sampled. Rescale it, or "
                "if it lives far from the origin, pass a larger reach."
            )
        floor = tolerance * size
        kept = [support(columns, floor / 8) for columns in profiles]
        sampled = restrict(sampled, kept)
        profiles = [columns[span] for columns, span in zip(profiles, kept, strict=True)]
        mesh = tuple(
            _refined(edges, columns, floor, MAX_PANELS[dim])
            for edges, columns in zip(sampled.mesh, profiles, strict=True)
        )
        if all(len(new) == len(old) for new, old in zip(mesh, sampled.mesh, strict=True)):
            for edges, columns in zip(mesh, profiles, strict=True):
                _check_resolved(name, edges, columns, floor)
            return sampled


def _sample_on(sample: Sampler, mesh: Mesh) -> Sampled:
    return Sampled(mesh, _weighted(sample, list(map(panels.nodes, mesh))))


def _weighted(sample: Sampler, rules: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    values = sample([x for x, _ in rules])
    for axis, (_, roots) in enumerate(rules):
        values *= roots.reshape(-1, *[1] * (len(rules) - 1 - axis))
    return values


def profile(values: np.ndarray, axis: int) -> np.ndarray:
    """A few random combinations of the lines along `axis`, of shape (panels, NODES, few).

    They have the norms of the whole array to a small factor, which makes each axis a
    one-dimensional problem.
    """
    length, before = values.shape[axis], math.prod(values.shape[:axis])
    if values.ndim == 1:
        return values.reshape(-1, NODES, 1)
    mixing = _random_columns(values.size // length)
    if axis == values.ndim - 1:
        lines = values.reshape(-1, length).T @ mixing
    else:
        lines = (values.reshape(before, length, -1) @ mixing.reshape(before, -1, 6)).sum(axis=0)
    return lines.reshape(-1, NODES, 6)


def _random_columns(rows: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((rows, 6)) / math.sqrt(6)


def _norms(blocks: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("pnc,pnc->p", blocks, blocks))


def support(columns: np.ndarray, floor: float) -> slice:
    """The panels to keep, so that the function has faded below `floor` before both ends."""
    quarter = NODES // 4
    alive = np.flatnonzero(_norms(columns) > floor)
    if len(alive) == 0:
        return slice(0, 1)
    first, last = alive[0], alive[-1]
    first -= np.linalg.norm(columns[first, :quarter]) > floor
    last += np.linalg.norm(columns[last, -quarter:]) > floor
    return slice(max(first, 0), min(last + 1, len(columns)))


def restrict(sampled: Sampled, kept: list[slice]) -> Sampled:
    """The function on a run of panels along each axis."""
    mesh = tuple(e[s.start : s.stop + 1] for e, s in zip(sampled.mesh, kept, strict=True))
    window = tuple(slice(s.start * NODES, s.stop * NODES) for s in kept)
    return Sampled(mesh, np.ascontiguousarray(sampled.values[window]))


def _scan(sample: Sampler, dim: int, reach: float, tolerance: float) -> Mesh:
    half_width = 2.0 ** math.ceil(math.log2(max(reach, SCAN_PANEL[dim])))
    count = min(round(2 * half_width / SCAN_PANEL[dim]), MAX_SCAN_PANELS[dim])
    edges, x, roots = _uniform(half_width, count)
    values = _weighted(sample, [(x, roots)] * dim)
    size = np.linalg.norm(values)
    # Zero, or out of reach? Coarser looks farther out tell most such cases apart.
    with suppress(ValueError):  # an overflow out there is no fault of the function
        for _ in range(2):
            if size < SMALLEST:
                values, edges = _sample_on(sample, (16 * edges,) * dim).values, 16 * edges
                size = np.linalg.norm(values)
    floor = tolerance * size
    return tuple(_merged(edges, profile(values, axis), floor) for axis in range(dim))


@lru_cache(maxsize=1)
def _uniform(half_width: float, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    edges = np.linspace(-half_width, half_width, count + 1)
    return edges, *panels.nodes(edges)


def _merged(edges: np.ndarray, columns: np.ndarray, floor: float) -> np.ndarray:
    """Join pairs of equal panels, level by level, wherever one polynomial serves for both."""
    count, _, few = columns.shape
    keep, joinable, stride = np.ones(count + 1, dtype=bool), np.ones(count, dtype=bool), 1
    lines = columns.transpose(2, 0, 1)
    while stride < count and edges[2 * stride] - edges[0] <= 32:
        lines, lost = (lines.reshape(-1, 2 * NODES) @ matrix for matrix in _joining())
        squares = (lost * lost).reshape(few, -1, NODES + 2).sum(axis=0)
        fits = np.sqrt(np.add.reduceat(squares, [0, NODES], axis=1)).sum(axis=1) <= floor
        joinable = joinable[::2] & joinable[1::2] & fits
        keep[stride :: 2 * stride] = ~joinable
        stride *= 2
    return edges[keep]


@cache
def _joining() -> tuple[np.ndarray, np.ndarray]:
    """From two panels to their union, and to what the union misses or barely resolves."""
    halves = panels.halves()
    missed = np.linalg.qr(halves, mode="complete")[0][:, NODES:]
    return halves, np.hstack([missed, halves @ panels.to_legendre()[-2:].T])


def _tails(columns: np.ndarray) -> np.ndarray:
    return _norms(panels.to_legendre()[-2:] @ columns)


@cache
def _end_values() -> np.ndarray:
    return panels.cardinal(np.array([-1.0, 1.0]), 1.0)


def _refined(edges: np.ndarray, columns: np.ndarray, floor: float, limit: int) -> np.ndarray:
    """`edges` with the worst panels halved and the ends extended, within `limit` panels."""
    widths, middles = np.diff(edges), (edges[:-1] + edges[1:]) / 2
    # A jump between a panel's end and its last node shows only as a step to the next panel.
    ends = _end_values() @ columns / np.sqrt(widths / 2)[:, None, None]
    steps = np.zeros(len(edges))
    steps[1:-1] = _norms(ends[1:, :1] - ends[:-1, 1:])
    hidden = np.maximum(steps[:-1], steps[1:]) * np.sqrt(widths) / 400
    # Rounding a node moves the function by eps·|x|·f', which no refinement removes.
    noise = 1e-15 * np.abs(middles) * _norms(columns) / np.maximum(widths, 1)
    # What is wrong on a narrow panel counts for less: loads and H⁻¹ norms average over it.
    errors = (np.maximum(_tails(columns), hidden) - noise) * np.sqrt(np.minimum(widths, 1))
    errors[_at_rounding_width(edges)] = 0
    outward = np.array([edges[0] - 4 * max(widths[0], 1), edges[-1] + 4 * max(widths[-1], 1)])
    errors = np.concatenate([errors, 4 * _leaks(columns) * (np.abs(outward) < 1e18)])

    wanted, room = np.flatnonzero(errors > floor), max(limit - len(widths), 0)
    if 2 * len(wanted) > room:
        wanted = np.flatnonzero(errors > max(floor, errors.max() / 8))
        wanted = wanted[np.argsort(-errors[wanted])[:room]]
    return np.sort(np.concatenate([edges, np.concatenate([middles, outward])[wanted]]))


def _at_rounding_width(edges: np.ndarray) -> np.ndarray:
    return np.diff(edges) < 1e-12 * np.maximum(np.abs(edges[1:]), 0.01)


def _leaks(columns: np.ndarray) -> np.ndarray:
    """The size of the function just inside each end of the mesh."""
    quarter = NODES // 4
    return _norms(np.array([columns[0, :quarter], columns[-1, -quarter:]]))


def _check_resolved(name: str, edges: np.ndarray, columns: np.ndarray, floor: float) -> None:
    total = np.linalg.norm(columns)
    if _leaks(columns).max() > floor:
        x, far = panels.nodes(edges)[0].reshape(-1, NODES), np.abs(edges).max() / 2
        if np.linalg.norm(columns[np.abs(x) > far]) > 0.05 * total:
            raise ValueError(
                f"{name} does not decay: much of it lies beyond |x| = {far:.3g}. "
                "It must be square-integrable on the whole space; multiply it by a cut-off."
            )
    singular = np.linalg.norm(columns[_at_rounding_width(edges)])
    if max(singular, np.linalg.norm(_tails(columns))) > 0.1 * total:
        raise ValueError(
            f"{name} is too rough to resolve on {len(edges) - 1} panels an axis. It must be "
            "square-integrable, and smooth between a moderate number of kinks and jumps."
        )
