"""A loss as the squared length of a vector Φ(centers) w − b, with the derivatives of Φ.

Forming the vector before squaring it is what lets an optimizer see errors far below 1e-8.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from flint import arb_mat, ctx
from jaxtyping import Float

from coercivity.core import distances
from coercivity.core.arrays import EPS
from coercivity.core.mixture import Mixture
from coercivity.core.products import exponent
from coercivity.core.radial import balls, radial_derivatives
from coercivity.core.state import State
from coercivity.core.training.least_squares import Linearization
from coercivity.core.training.loads import Loads

Weights = Float[np.ndarray, " P"]
Centers = Float[np.ndarray, "P d"]

MAX_PRECISE_PARAMETERS = 256


class Features(NamedTuple):
    """Φ, the derivative of each of its columns in its own center, and b."""

    design: Float[np.ndarray, "n P"]
    slopes: Float[np.ndarray, "n P d"]
    target: Float[np.ndarray, " n"]


class Residual(ABC):
    """Coordinates in which the loss is ½‖Φw − b‖², up to a constant.

    Attributes:
        rounding: The relative accuracy of Φ.
        box: The corners of the region where the coordinates hold, for all centers or for each.
    """

    rounding = EPS
    box: tuple[np.ndarray, np.ndarray] = (np.array([-np.inf]), np.array([np.inf]))

    @abstractmethod
    def features(self, centers: Centers) -> Features:
        """Φ, its derivatives and b at these centers."""

    def covers(self, centers: Centers, margin: float = 0.0) -> bool:
        """Whether every center lies at least `margin` inside the box."""
        lower, upper = self.box
        inside = (centers >= lower + margin) & (centers <= upper - margin)
        return bool(inside.all()) and bool(np.abs(centers).max() < 1e100)

    def complete(
        self, linear: Linearization, features: Features, weights: Weights, centers: Centers
    ) -> Linearization:
        """Add a row for whatever the coordinates miss, if that varies with the parameters."""
        return linear

    def refined(self, centers: Centers) -> "Residual | None":
        """Slower coordinates with less rounding, if there are any."""
        return None


class Collocation(Residual):
    """The values (Av − f)(p_i)/√n at n points."""

    def __init__(self, points: Float[np.ndarray, "n d"], values: Float[np.ndarray, " n"]) -> None:
        self.points, self.values = points, values

    def features(self, centers: Centers) -> Features:
        offsets = self.points[:, None] - centers[None]
        value, slope = radial_derivatives(offsets, time=1.0, power=1, count=2)
        root = np.sqrt(len(self.points))
        return Features(value / root, -2 * slope[..., None] * offsets / root, self.values / root)


class Tangent(Residual):
    """Orthonormal coordinates for the span of the neurons and of their first derivatives.

    They exist for any centers in any dimension. But they come from a Gram matrix, which halves
    the digits, so a collision stalls near a relative error of 1e-6 until they are `refined`.
    """

    rounding = 1e-8

    def __init__(self, solution: State, norm: str) -> None:
        self.solution, self.norm, self.size = solution, norm, distances.norm(solution, norm)
        self.loads = Loads(solution, norm)

    def features(self, centers: Centers) -> Features:
        columns, target = _square_root(self._gram(centers), self.loads(centers).ravel())
        columns = columns.reshape(len(target), len(centers), -1)
        return Features(columns[..., 0], columns[..., 1:], target)

    def refined(self, centers: Centers) -> Residual | None:
        is_small = centers.size + len(centers) <= MAX_PRECISE_PARAMETERS
        if self.rounding == Tangent.rounding and is_small and self.loads.is_closed:
            return _PreciseTangent(self.solution, self.norm)
        return None

    def complete(
        self, linear: Linearization, features: Features, weights: Weights, centers: Centers
    ) -> Linearization:
        seen = np.linalg.norm(features.design @ weights - features.target)
        missed = self.size**2 - features.target @ features.target
        terms = self.size + np.linalg.norm(features.design, axis=0) @ np.abs(weights)
        if missed + seen**2 < 1e-6 * terms**2:  # that subtraction has lost too many digits
            total = distances.distance(Mixture(weights, centers), self.solution, self.norm)
            missed = (total - seen) * (total + seen)
        return np.append(linear[0], np.sqrt(max(missed, 0))), np.pad(linear[1], ((0, 1), (0, 0)))

    def _gram(self, centers: Centers) -> Float[np.ndarray, "P*(d+1) P*(d+1)"]:
        """Inner products of G(· − x_j) and of its derivatives in x_j, from one radial kernel."""
        width, dim = centers.shape
        z = centers[:, None] - centers[None]
        value, slope, bend = radial_derivatives(z, time=2.0, power=exponent(self.norm), count=3)
        blocks = np.empty((width, width, dim + 1, dim + 1), centers.dtype)
        blocks[..., 0, 0] = value
        blocks[..., 1:, 0] = 2 * slope[..., None] * z
        blocks[..., 0, 1:] = -blocks[..., 1:, 0]
        blocks[..., 1:, 1:] = -4 * bend[..., None, None] * z[..., :, None] * z[..., None, :]
        diagonal = np.arange(1, dim + 1)
        blocks[..., diagonal, diagonal] -= 2 * slope[..., None]
        return blocks.transpose(0, 2, 1, 3).reshape(width * (dim + 1), -1)


class _PreciseTangent(Tangent):
    """The same coordinates to full accuracy, from a Gram matrix with twice the digits.

    In the eigenbasis of its float64 rounding, the rows that cancel come out small. Each can then
    be rounded on its own scale.
    """

    rounding = 8 * EPS

    def features(self, centers: Centers) -> Features:
        basis = np.linalg.eigh(self._gram(centers))[1]
        with ctx.workprec(128):
            exact, rotation = balls(centers), arb_mat(basis.tolist())
            rows = arb_mat([*self._gram(exact).tolist(), self.loads(exact).ravel().tolist()])
            rotated = np.array((rows * rotation).tolist())
            gram = np.array((rotation.transpose() * arb_mat(rotated[:-1].tolist())).tolist(), float)
        scales = np.sqrt(np.maximum(gram.diagonal(), 1e-15 * gram.max()))
        loads = rotated[-1].astype(float)
        columns, target = _square_root(gram / np.outer(scales, scales), loads / scales)
        columns = (columns @ (basis * scales).T).reshape(len(target), len(centers), -1)
        return Features(columns[..., 0], columns[..., 1:], target)


def _square_root(gram: np.ndarray, loads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Φ and b with ΦᵀΦ = `gram` and Φᵀb = `loads`, less the directions lost to rounding."""
    eigenvalues, vectors = np.linalg.eigh(gram)
    kept = eigenvalues > 1e-15 * eigenvalues[-1]
    roots, vectors = np.sqrt(eigenvalues[kept]), vectors[:, kept]
    return roots[:, None] * vectors.T, loads @ vectors / roots
