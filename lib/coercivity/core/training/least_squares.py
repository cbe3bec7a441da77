"""Nonlinear least squares in NumPy: Levenberg–Marquardt, and variable projection.

Nothing here knows about the PDE. Both routines work on a residual vector, never on its
square or on normal equations, and both keep the precision of the arrays they are given.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

Vector = Float[np.ndarray, " k"]
Linearization = tuple[Float[np.ndarray, " n"], Float[np.ndarray, "n k"]]


def levenberg_marquardt(
    linearize: Callable[[Vector], Linearization | None], x: Vector
) -> Iterator[Vector]:
    """Yield iterates that decrease ‖r(x)‖, and stop when no damped step does.

    A step p minimizes ‖r + Jp‖² + λ‖p‖². Steps are computed only on demand, so the caller
    decides when to stop. SciPy's routines stop on tolerances in x and in the gradient, which
    a collision meets long before the state is accurate.

    Args:
        linearize: Maps x to the residual r and its Jacobian J, or to None to forbid x.
        x: The starting point, which is not yielded.

    >>> valley = lambda x: (np.array([x[0] ** 2 - 2]), np.array([[2 * x[0]]]))
    >>> *_, root = levenberg_marquardt(valley, np.array([1.0]))
    >>> print(root.round(12))
    [1.41421356]
    """
    current, damping = linearize(x), 1e-3
    if not _is_finite(current):
        raise ValueError("The residual or its Jacobian is not finite at the starting point.")
    while current is not None:
        residual, jacobian = current
        size, rounding = np.linalg.norm(residual), float(np.finfo(residual.dtype).eps)
        left, singular, right = np.linalg.svd(jacobian, full_matrices=False)
        if size == 0 or singular[0] == 0:
            return
        # In units of ‖r‖ and ‖J‖, so that the scale of the data does not matter.
        along, gains, reach = left.T @ residual / size, singular / singular[0], size / singular[0]
        for trial_damping in _dampings(damping, rounding):
            taken = gains**2 / (gains**2 + trial_damping)
            predicted = np.sum(along**2 * taken * (2 - taken))
            if predicted < 50 * rounding:
                continue
            trial = x - reach * (along * gains / (gains**2 + trial_damping)) @ right
            current = linearize(trial)
            if current is None or not _is_finite(current):
                continue
            achieved = 1 - min(float(np.linalg.norm(current[0]) / size), 1.0) ** 2
            if achieved > max(1e-3 * predicted, 10 * rounding):
                break
        else:
            return
        quality = achieved / predicted
        factor = 0.1 if quality > 0.9 else 0.3 if quality > 0.5 else 1 if quality > 0.25 else 2
        x, damping = trial, max(trial_damping * factor, rounding**2)
        yield x


def _dampings(last: float, rounding: float) -> list[float]:
    """The values of λ/‖J‖² to try: the last good one, then more, then less.

    Less comes into it because heavy damping can hide a long valley below the rounding of r.
    """
    more = [last * factor for factor in (1, 4, 16, 1e2, 1e3, 1e5, 1e8, 1e12, 1e18, 1e26)]
    less = [last * factor for factor in (1e-2, 1e-4, 1e-6, 1e-9, 1e-13)]
    return [value for value in more + less if rounding**2 <= value <= 1 / rounding]


def _is_finite(linearization: Linearization | None) -> bool:
    return linearization is not None and all(np.isfinite(part).all() for part in linearization)


class Elimination(NamedTuple):
    """The best weights at given centers, and the least-squares problem left for the centers.

    The residual and the Jacobian are expressed in an orthonormal basis of their own span.
    """

    weights: Float[np.ndarray, " P"]
    residual: Float[np.ndarray, " m"]
    jacobian: Float[np.ndarray, "m P*d"]


def eliminate(
    design: Float[np.ndarray, "n P"],
    slopes: Float[np.ndarray, "n P d"],
    target: Float[np.ndarray, " n"],
    *,
    penalty: float = 0.0,
    rounding: float | None = None,
) -> Elimination:
    """Variable projection: minimize ½‖Φw − b‖² + δ(Σ|w_j|)² over the weights w alone.

    The Jacobian is Kaufman's: the motion Σ w_j ∂Φ_j of the residual, less the part that a
    change of weights undoes. It gives the exact gradient of the reduced loss.

    Args:
        design: The matrix Φ, whose column j depends on the center x_j only.
        slopes: The derivative of column j in each coordinate of x_j.
        target: The vector b.
        penalty: The coefficient δ of the discrete counterpart of (41).
        rounding: The relative accuracy of Φ; by default, that of its dtype. The weights are
            charged for the rounding they amplify, which keeps them finite when centers repeat.
    """
    _, width, dim = slopes.shape
    if rounding is None:
        rounding = float(np.finfo(design.dtype).eps)
    design, slopes, target = _shortened(design, slopes, target)
    ridge = rounding * np.linalg.norm(design, axis=0).max() or 1.0
    # The ridge takes P more rows. Once the signs are known, the penalty takes one.
    design, slopes, target = (_padded(part, width + 1) for part in (design, slopes, target))
    design[-width - 1 : -1] = ridge * np.eye(width)
    if not penalty:
        return project_out(design, slopes, target)
    signs = _lasso_signs(design, target, penalty)
    design[-1], active = np.sqrt(2 * penalty) * signs, signs != 0
    best = project_out(design[:, active], slopes[:, active], target)
    weights = np.zeros(width, design.dtype)
    jacobian = np.zeros((len(best.residual), width * dim), design.dtype)
    weights[active], jacobian[:, np.repeat(active, dim)] = best.weights, best.jacobian
    return Elimination(weights, best.residual, jacobian)


def project_out(
    design: Float[np.ndarray, "n P"],
    slopes: Float[np.ndarray, "n P d"],
    target: Float[np.ndarray, " n"],
) -> Elimination:
    """The core of `eliminate`, for independent columns and no penalty."""
    rows, width, dim = slopes.shape
    columns = np.column_stack([design, slopes.reshape(rows, width * dim), target])
    triangle = np.asarray(np.linalg.qr(columns, mode="r"))
    # Its first rows lie along the neurons, and the others across them.
    along, across = triangle[:width], triangle[width:]
    weights = np.linalg.solve(along[:, :width], along[:, -1])
    jacobian = across[:, width:-1] * np.repeat(weights, dim)[None]
    return Elimination(weights, -across[:, -1], jacobian)


def _shortened(
    design: np.ndarray, slopes: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same problem in fewer rows. Blocks that fit in cache factor twice as fast as a whole."""
    rows, width, dim = slopes.shape
    blocks = rows // max(1024, 8 * width * (dim + 1))
    if blocks < 4:
        return design, slopes, target
    columns = np.column_stack([design, slopes.reshape(rows, width * dim), target])
    short = np.vstack([np.linalg.qr(block, mode="r") for block in np.array_split(columns, blocks)])
    return short[:, :width], short[:, width:-1].reshape(-1, width, dim), short[:, -1]


def _padded(array: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([array, np.zeros((rows, *array.shape[1:]), array.dtype)])


def _lasso_signs(
    design: Float[np.ndarray, "n P"], target: Float[np.ndarray, " n"], penalty: float
) -> Float[np.ndarray, " P"]:
    """The signs of the penalized weights, from w = w⁺ − w⁻ with both parts nonnegative."""
    from scipy.optimize import nnls

    triangle = np.asarray(np.linalg.qr(np.column_stack([design, target]), mode="r"))
    design, target, width = triangle[:, :-1], triangle[:, -1], design.shape[1]
    matrix = np.block([[design, -design], [np.full((1, 2 * width), np.sqrt(2 * penalty))]])
    scaled_target = np.append(target, 0) / (np.abs(target).max() or 1.0)
    parts, _ = nnls(matrix / np.abs(matrix).max(), scaled_target, maxiter=200 * width)
    return np.sign(parts[:width] - parts[width:])
