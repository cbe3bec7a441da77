"""Problems with known solutions, and the one measure of error that judges every solver.

Formulas take the array module (NumPy, jax.numpy or torch) and then one array for each coordinate.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

GOAL = 1e-6
"""The relative H¹ error at which a solver has finished."""

Formula = Callable[..., Any]
Field = Callable[[np.ndarray], np.ndarray]
"""Values at points of shape (..., d)."""


@dataclass(frozen=True)
class Case:
    """A solution u with its source f, and the CPU seconds that a peer may spend on it."""

    dim: int
    u: Formula
    f: Formula
    budget: float
    is_standard: bool = False
    has_exponential_tail: bool = False

    def solution(self, x: np.ndarray) -> np.ndarray:
        """u at points of shape (..., d)."""
        return self.u(np, *np.moveaxis(x, -1, 0))

    def source(self, xp: Any, x: Any) -> Any:
        """f at points of shape (..., d)."""
        return self.f(xp, *(x[..., axis] for axis in range(self.dim)))

    def box(self, digits: float) -> np.ndarray:
        """Half-widths of the centered box outside which u is below 10^-digits of its peak."""
        size = np.abs(self.solution(self._everywhere))
        return np.abs(self._everywhere[size > size.max() * 10.0**-digits]).max(axis=0)

    def error(self, v: Field) -> float:
        """The relative H¹ error of v on the whole space, by the trapezoid rule."""
        x, exact = self._reference
        return float(np.linalg.norm(with_gradient(v, x) - exact) / np.linalg.norm(exact))

    @cached_property
    def _everywhere(self) -> np.ndarray:
        axis = np.arange(-48, 48, 0.01 if self.dim == 1 else 0.16)
        return np.stack(np.meshgrid(*[axis] * self.dim), axis=-1).reshape(-1, self.dim)

    @cached_property
    def _reference(self) -> tuple[np.ndarray, np.ndarray]:
        x = self._everywhere[(np.abs(self._everywhere) < self.box(12) + 1).all(axis=1)]
        return x, with_gradient(self.solution, x)


def with_gradient(v: Field, x: np.ndarray, h: float = 1e-5) -> np.ndarray:
    """v and its central differences, stacked. These are good to 1e-9, far below the goal."""
    value = lambda shift: np.asarray(v(x + shift))
    slopes = [(value(step) - value(-step)) / (2 * h) for step in h * np.eye(x.shape[-1])]
    return np.stack([value(0.0), *slopes])


def _times(u: Formula, factor: Formula) -> tuple[Formula, Formula]:
    """u, and the source f = factor · u."""
    return u, lambda xp, *x: factor(xp, *x) * u(xp, *x)


def _collision(xp: Any, *x: Any) -> Any:
    return -x[0] / 2 * xp.exp(-sum(c**2 for c in x) / 4) / math.sqrt(4 * math.pi) ** len(x)


def _wave(parts: Formula) -> tuple[Formula, Formula]:
    """u = exp(-a) cos φ and its source, from a, φ, Δa - |∇a|² + |∇φ|² and Δφ - 2∇a·∇φ."""

    def u(xp: Any, *x: Any) -> Any:
        a, phase, _, _ = parts(*x)
        return xp.exp(-a) * xp.cos(phase)

    def f(xp: Any, *x: Any) -> Any:
        a, phase, even, odd = parts(*x)
        return xp.exp(-a) * ((1 + even) * xp.cos(phase) + odd * xp.sin(phase))

    return u, f


def _packet(x: Any, y: Any) -> tuple[Any, ...]:
    return x**2 / 3 + y**2 / 6, x + y / 2, 9 / 4 - (2 * x / 3) ** 2 - (y / 3) ** 2, -(4 * x + y) / 3


def _chirp(x: Any) -> tuple[Any, ...]:
    da, dphase = 0.4 * (x - 1), 1 + x / 2
    return (x - 1) ** 2 / 5, x + x**2 / 4, 0.4 - da**2 + dphase**2, 0.5 - 2 * da * dphase


def _bumps(xp: Any, x: Any, y: Any) -> tuple[Any, Any]:
    near, far = (x - 2) ** 2 + (y - 1) ** 2, (x + 2) ** 2 + (y + 0.5) ** 2
    sharp, broad = xp.exp(-near / 2), -0.6 * xp.exp(-far / 5)
    return sharp + broad, (3 - near) * sharp + (1.8 - 0.16 * far) * broad


def _front(xp: Any, x: Any) -> tuple[Any, Any]:
    bell, step = xp.exp(-(x**2) / 6), xp.tanh(x - 1)
    return bell * step, bell * ((4 / 3 - x**2 / 9) * step + 2 * (1 - step**2) * (step + x / 3))


def _row(xp: Any, x: Any) -> tuple[Any, Any]:
    bells = [(x - c, a, h * xp.exp(-a * (x - c) ** 2)) for c, a, h in _ROW_OF_BUMPS]
    return sum(g for *_, g in bells), sum((1 + 2 * a - (2 * a * y) ** 2) * g for y, a, g in bells)


def _parts(both: Formula) -> tuple[Formula, Formula]:
    """u and f, from a formula that gives the two together."""
    return lambda *a: both(*a)[0], lambda *a: both(*a)[1]


_ROW_OF_BUMPS = ((-7, 0.6, 1.0), (0.5, 0.3, -0.5), (6, 0.9, 0.8))
_COLLISION = _times(_collision, lambda xp, *x: 2 + len(x) / 2 - sum(c**2 for c in x) / 4)
_SECH = (lambda xp, x: 1 / xp.cosh(x), lambda xp, x: 2 / xp.cosh(x) ** 3)
_LOPSIDED = _times(
    lambda xp, x: xp.exp(x / 2) / xp.cosh(1.5 * x),
    lambda xp, x: 3 + 1.5 * xp.tanh(1.5 * x) - 4.5 * xp.tanh(1.5 * x) ** 2,
)
_KINK = (lambda xp, x: (1 + abs(x)) * xp.exp(-abs(x)) / 2, lambda xp, x: xp.exp(-abs(x)))
_RIDGE = _times(
    lambda xp, x, y: xp.exp(-(y**2) / 3) / xp.cosh(x),
    lambda xp, x, y: 2 / xp.cosh(x) ** 2 + 2 / 3 - (2 * y / 3) ** 2,
)

CASES = {
    "G′": Case(1, *_COLLISION, budget=20, is_standard=True),
    "sech": Case(1, *_SECH, budget=20, is_standard=True, has_exponential_tail=True),
    "∂₁G": Case(2, *_COLLISION, budget=60, is_standard=True),
    "wave packet": Case(2, *_wave(_packet), budget=60, is_standard=True),
    "chirp": Case(1, *_wave(_chirp), budget=15),
    "lopsided": Case(1, *_LOPSIDED, budget=15, has_exponential_tail=True),
    "front": Case(1, *_parts(_front), budget=15),
    "three bumps": Case(1, *_parts(_row), budget=15),
    "kink": Case(1, *_KINK, budget=15, has_exponential_tail=True),
    "two bumps": Case(2, *_parts(_bumps), budget=25),
    "ridge": Case(2, *_RIDGE, budget=25, has_exponential_tail=True),
}
