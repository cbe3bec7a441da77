"""The H¹ error of a network on a box, for models that mean nothing outside their domain."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import Array
from coercivity.core.mesh.panels import gauss_rule
from coercivity.core.mixture import Mixture
from coercivity.core.state import State
from coercivity.diagnosis import values
from coercivity.diagnosis.network import Architecture, Network

_NODES = 8
_LONGEST_PANEL = {1: 0.25, 2: 1.0, 3: 3.0}
_MAX_POINTS = 2**22


class _Rule(NamedTuple):
    """The nodes and the weights along each axis, and u beside its gradient on their grid."""

    axes: values.Axes
    weights: list[np.ndarray]
    exact: np.ndarray


class Box:
    """Tensor Gauss rules on a box, each twice as fine as the last, with u and ∇u on each."""

    def __init__(self, solution: State, corners: Any) -> None:
        dim = checks.integer("With a box, the dimension", solution.dim, 1, 3)
        if not hasattr(corners, "__len__") or len(corners) != 2:
            raise ValueError(f"box must be a pair (lower, upper), but is {corners!r:.60}.")
        lower, upper = (checks.vector("box", corner) for corner in corners)
        if {len(lower), len(upper)} - {1, dim} or not (lower < upper).all():
            raise ValueError(
                f"box must be (lower, upper) with lower < upper, each one number or {dim}, "
                f"but is ({lower.tolist()}, {upper.tolist()})."
            )
        lower, upper = np.broadcast_to(lower, dim), np.broadcast_to(upper, dim)
        with np.errstate(over="ignore"):
            counts = np.maximum(4, np.ceil((upper - lower) / _LONGEST_PANEL[dim]))
            if np.prod(2 * _NODES * counts) > _MAX_POINTS:
                raise checks.TooLargeError(
                    f"box needs over {_MAX_POINTS:,} points; make it smaller."
                )
        self.edges = [
            _refined(np.linspace(lower[axis], upper[axis], int(count) + 1), solution, axis)
            for axis, count in enumerate(counts)
        ]
        if self._size(level=1) > _MAX_POINTS:
            raise checks.TooLargeError(
                f"The problem's narrow neurons need over {_MAX_POINTS:,} points in this box. "
                "Widen them, or leave out box."
            )
        self._solution = values.of_state(solution)
        self._rules: dict[int, _Rule] = {}
        self.solution_norm = _norm(self._rule(1).exact, self._rule(1).weights)

    def error(self, network: Network) -> float:
        """‖v − u‖ in H¹ of the box, on finer rules until two in a row agree to 1%."""
        compiled = partial(_model_with_gradients, network.architecture, network.arrays)
        model = partial(values.in_batches, compiled)
        level, previous = 0, math.inf
        while self._size(level) <= _MAX_POINTS:
            rule = self._rule(level)
            misfit = model(rule.axes) - rule.exact
            if not np.isfinite(misfit).all():
                raise ValueError("The network or its gradient is NaN or infinite inside the box.")
            error = _norm(misfit, rule.weights)
            slack = 0.01 * error + 1e-12 * self.solution_norm
            if abs(error - previous) <= slack:
                # A steep step between two nodes is missed by every gradient, but not by the values.
                excess = _least_slope(misfit[0], rule) - error - 5 * slack
                if excess <= 0 or excess <= 10 * _rounding(model, rule):
                    return error
            level, previous = level + 1, error
        raise checks.TooLargeError(
            f"The network varies too fast for {_MAX_POINTS:,} points; use a smaller box. "
            "If it jumps, as it does in half precision, its H¹ error is infinite."
        )

    def _size(self, level: int) -> int:
        return math.prod(_NODES * (len(edges) - 1) * 2**level for edges in self.edges)

    def _rule(self, level: int) -> _Rule:
        if level not in self._rules:
            nodes, weights = gauss_rule(_NODES)
            parts = 2**level
            shares = np.add.outer(np.arange(parts), (nodes + 1) / 2).ravel() / parts
            axes = [(e[:-1, None] + np.outer(np.diff(e), shares)).ravel() for e in self.edges]
            sizes = [np.kron(np.diff(e), np.tile(weights / 2 / parts, parts)) for e in self.edges]
            self._rules[level] = _Rule(axes, sizes, self._solution(axes))
        return self._rules[level]


def _refined(edges: np.ndarray, solution: State, axis: int) -> np.ndarray:
    """More edges, closing in on each of the solution's neurons that could hide between nodes."""
    longest, extra = edges[1] - edges[0], [edges]
    for power, atom in solution.terms:
        # On the line, A⁻¹ turns a narrow neuron into a mere kink.
        if isinstance(atom, Mixture) and (power >= 0 or atom.dim > 1):
            spread = atom.time**0.5
            radii = spread * 4.0 ** np.arange(1, math.log(longest / spread, 4))
            extra.append(np.add.outer(atom.centers[:, axis], np.r_[-radii, radii]).ravel())
    return np.unique(np.clip(np.concatenate(extra), edges[0], edges[-1]))


def _norm(array: np.ndarray, weights: list[np.ndarray]) -> float:
    """The L² norm over the last axes, which have these weights, and the Euclidean over the rest."""
    unit = np.abs(array).max() or 1.0
    total = (array / unit) ** 2
    for along in reversed(weights):
        total = total @ along
    return float(unit * np.sqrt(np.sum(total)))


def _least_slope(samples: np.ndarray, rule: _Rule) -> float:
    """The least norm of the gradient of any function with these samples: that of the chords."""

    def along_axes() -> Iterator[float]:
        for axis, x in enumerate(rule.axes):
            weights = list(rule.weights)
            weights[axis] = 1 / np.maximum(np.diff(x), np.spacing(np.abs(x).max()))
            yield _norm(np.diff(samples, axis=axis), weights)

    return math.hypot(*along_axes())


def _rounding(model: values.OnGrid, rule: _Rule) -> float:
    """What the model's rounding adds to `_least_slope`, judged by moving the nodes a little."""
    nudge = 1e-4 * min(np.median(np.diff(x)) for x in rule.axes)
    near, far = (model([x + k * nudge for x in rule.axes]) for k in (1, 2))
    return _least_slope(far[0] - near[0] - nudge * (far[1:] + near[1:]).sum(axis=0) / 2, rule)


@partial(jax.jit, static_argnums=0)
def _model_with_gradients(architecture: Architecture, arrays: list[Array], points: Array) -> Array:
    return values.with_gradients(partial(architecture.value, arrays), points)
