"""The coercivity gap in two parameters (the paper's §2).

The toy network Φ(a, b) = (a, ab) produces every point of the plane except the nonzero points of
the vertical axis. With the energy E(v) = ½‖v − u‖², a target on that axis is approached only by
parameters that escape. A `Point` is a pair of numbers, and `BOUNDARY_TARGET` is (0, 1).
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float

from coercivity.core import checks

BOUNDARY_TARGET = (0.0, 1.0)

Point = Float[ArrayLike, " 2"] | tuple[float, float]

# Past these the valley is too narrow for float64 to follow.
MAX_TIME = 1e12
MAX_BOUND = 1e12
MAX_COORDINATE = 100.0
MIN_START = 1e-250
MAX_MAGNITUDE = 1e100  # the gradient is cubic, and must not overflow


class Trajectory(NamedTuple):
    """The three levels (2) along one run: parameters, states and their errors ‖v − u‖."""

    target: Float[np.ndarray, " 2"]
    times: Float[np.ndarray, " n"]
    parameters: Float[np.ndarray, "n 2"]
    states: Float[np.ndarray, "n 2"]
    errors: Float[np.ndarray, " n"]


def realization(parameters: Float[ArrayLike, "*batch 2"]) -> Float[np.ndarray, "*batch 2"]:
    """The toy realization map Φ(a, b) = (a, ab).

    >>> realization([0.25, 4]).tolist()
    [0.25, 1.0]
    """
    a, b = np.moveaxis(_pairs("parameters", parameters), -1, 0)
    return np.stack([a, a * b], axis=-1)


def error(
    parameters: Float[ArrayLike, "*batch 2"], target: Point = BOUNDARY_TARGET
) -> Float[np.ndarray, "*batch"]:
    """The state error ‖Φ(a, b) − u‖. The loss is half its square."""
    offset = realization(parameters) - _point("target", target)
    return np.hypot(offset[..., 0], offset[..., 1])


def velocity(parameters: Point, target: Point) -> Float[np.ndarray, " 2"]:
    """The vector field −∇L(a, b) of the gradient flow."""
    return _velocity(*_point("parameters", parameters), *_point("target", target))


def gradient_flow(
    target: Point,
    times: Float[ArrayLike, " n"],
    start: Point = (1.5, -0.5),
) -> Trajectory:
    """Follow Θ′ = −∇L(Θ) from `start` at time 0, and record it at the increasing `times`.

    Times may reach 1e12, and the coordinates of `target` and `start` ±100.

    >>> run = gradient_flow((0, 1), [1e4, 1e8])
    >>> run.parameters[:, 1].round(1).tolist(), run.errors.round(3).tolist()
    ([14.1, 141.4], [0.071, 0.007])
    """
    from scipy.integrate import solve_ivp

    goal, origin = _point("target", target, MAX_COORDINATE), _point("start", start, MAX_COORDINATE)
    clock = checks.vector("times", times)
    if clock[0] < 0 or clock[-1] > MAX_TIME or np.any(np.diff(clock) <= 0):
        raise ValueError(f"times must increase within [0, {MAX_TIME:g}], got {clock}.")
    # A start next to the saddle at the origin must not drown in the absolute tolerance.
    size = min(max(*abs(origin), abs(goal[0])), 1) or 1
    if size < MIN_START:
        raise ValueError(f"start must be zero, or at least {MIN_START:g} from it, got {origin}.")
    run = solve_ivp(
        lambda _, parameters: _velocity(*parameters, *goal),
        (0, max(clock[-1], 1)),
        origin,
        method="LSODA",
        t_eval=clock,
        jac=lambda _, parameters: -_hessian(parameters, goal),
        rtol=1e-8,
        atol=1e-14 * size,
    )
    if not run.success:
        raise RuntimeError(f"The flow could not be followed; use shorter times. {run.message}")
    return Trajectory(goal, clock, run.y.T, realization(run.y.T), error(run.y.T, goal))


def best_energy_error(bound: float) -> float:
    """α_P = 1/(2(1 + P²)) for the target (0, 1) and the class with |b| ≤ P = `bound`."""
    bound = checks.positive("bound", bound)
    if bound > MAX_BOUND:
        raise ValueError(f"bound must be at most {MAX_BOUND:g}, got {bound:g}.")
    return 0.5 / (1 + bound**2)


def near_minimizers(bound: float, epsilon: float) -> Float[np.ndarray, "n 2"]:
    """The outline of the parameters with 0 ≤ b ≤ `bound` and loss at most α_P + `epsilon`.

    The target is (0, 1). Changing the sign of both parameters gives the other near-minimizers.
    """
    bound = checks.positive("bound", bound)
    alpha, epsilon = best_energy_error(bound), _nonnegative("epsilon", epsilon)
    level = 2 * (alpha + epsilon)
    # The floor has this level where b² = 1/level − 1, written here so that P² survives beside 1.
    lowest = min(np.sqrt(max(2 * alpha * bound**2 - 2 * epsilon, 0) / level), bound)
    b = lowest + (bound - lowest) * np.linspace(0, 1, 100) ** 2
    stretch = 1 + b**2
    room = 2 * epsilon - 2 * alpha * (bound - b) * (bound + b) / stretch  # level − 1/stretch
    floor, half_width = b / stretch, np.sqrt(np.maximum(room, 0) / stretch)
    a = np.append(floor - half_width, (floor + half_width)[::-1])
    return np.stack([a, np.append(b, b[::-1])], axis=-1)


def state_bound(alpha: float, epsilon: float, convexity: float = 1.0) -> float:
    """The bound √(2(α + ε)/λ) of (4) on the state error of a near-minimizer; λ = `convexity`.

    >>> state_bound(0.1, 0.025)
    0.5
    """
    gap = _nonnegative("alpha", alpha) + _nonnegative("epsilon", epsilon)
    return float(np.sqrt(2 * gap) / np.sqrt(checks.positive("convexity", convexity)))


def _velocity(a: float, b: float, u1: float, u2: float) -> Float[np.ndarray, " 2"]:
    """The negative gradient of the loss ½(a − u₁)² + ½(ab − u₂)²."""
    return -np.array([(a - u1) + (a * b - u2) * b, (a * b - u2) * a])


def _hessian(
    parameters: Float[np.ndarray, " 2"], target: Float[np.ndarray, " 2"]
) -> Float[np.ndarray, "2 2"]:
    a, b = parameters
    mixed = 2 * a * b - target[1]
    return np.array([[1 + b**2, mixed], [mixed, a**2]])


def _point(name: str, value: Point, limit: float = MAX_MAGNITUDE) -> Float[np.ndarray, " 2"]:
    return _pairs(name, checks.vector(name, value, 2), limit)


def _pairs(
    name: str, value: ArrayLike, limit: float = MAX_MAGNITUDE
) -> Float[np.ndarray, "*batch 2"]:
    array = checks.array(name, value)
    if array.shape[-1:] != (2,):
        raise ValueError(f"{name} must hold pairs of numbers, got shape {array.shape}.")
    if np.any(abs(array) > limit):
        raise ValueError(f"{name} must lie within ±{limit:g}, got {array}.")
    return array


def _nonnegative(name: str, value: float) -> float:
    number = checks.number(name, value)
    if not 0 <= number <= MAX_MAGNITUDE:
        raise ValueError(f"{name} must be from 0 to {MAX_MAGNITUDE:g}, got {value!r}.")
    return number
