"""The constants of Proposition 2.4 on a finite-dimensional space, and least squares in it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.arrays import EPS
from coercivity.core.fit import Fit, History
from coercivity.core.mixture import Mixture
from coercivity.core.state import State

MAX_CONDITION = 1e10
MAX_WIDTH = 2048


class Stability(NamedTuple):
    """How a residual operator B distorts norms.

    Attributes:
        constant: The least C_B with ‖z‖ ≤ C_B‖Bz‖, the paper's (7); infinite if B has a kernel.
        operator_norm: ‖B‖.
        kernel_dimension: The dimension of that kernel.
        weakest: The coefficients of a unit vector z with the least ‖Bz‖, where there is a basis.
    """

    constant: float
    operator_norm: float
    kernel_dimension: int = 0
    weakest: Float[np.ndarray, " P"] | None = None

    def error_bound(self, best: float, eta: float = 0.0) -> float:
        """The paper's (8), C_B(‖B‖ d_P + √η), with d_P = `best`.

        The constants must hold on a space that contains the solution as well as the class.
        """
        best, eta = checks.number("best", best), checks.number("eta", eta)
        if min(best, eta) < 0:
            raise ValueError(f"best and eta must not be negative, but are {best} and {eta}.")
        if math.isinf(self.constant):
            return math.inf
        return self.constant * (self.operator_norm * best + math.sqrt(eta))


def stability(operator: Any, basis: Any = None) -> Stability:
    """The best constants of B on the span of φ_1, ..., φ_P: extreme singular values.

    Column j of `operator` is Bφ_j in orthonormal coordinates of Y, and column j of `basis` is
    φ_j in orthonormal coordinates of X. Without `basis`, the φ_j are orthonormal.

    >>> stability([[4.0, 0.0], [0.0, 0.5]]).error_bound(best=0.1)
    0.8
    """
    operator = _matrix("operator", operator)
    width = checks.integer("The number of columns of operator", operator.shape[1], 1, MAX_WIDTH)
    basis = np.eye(width) if basis is None else _matrix("basis", basis)
    if basis.shape[1] != width:
        raise ValueError(f"basis has {basis.shape[1]} columns, but operator has {width}.")
    if len(basis) < width or np.linalg.cond(basis) > MAX_CONDITION:
        raise ValueError(
            "The basis is linearly dependent to working precision. Use fewer functions, or "
            "centers farther apart."
        )
    return best_constants(_tall(operator), basis)


def resolved_stability(operator: np.ndarray, basis: np.ndarray) -> tuple[Stability, np.ndarray]:
    """The constants on the part of the span that float64 resolves, and that part's directions.

    Crowded neurons have combinations that cannot be told from zero. They are left out.
    """
    _, lengths, directions = np.linalg.svd(basis, full_matrices=False)
    if lengths[0] == 0:
        raise ValueError("Every neuron vanishes on the domain. Move the centers closer to it.")
    kept = directions[lengths * MAX_CONDITION > lengths[0]].T
    constants = best_constants(_tall(operator @ kept), basis @ kept)
    assert constants.weakest is not None
    return constants._replace(weakest=kept @ constants.weakest), kept


def _tall(operator: np.ndarray) -> np.ndarray:
    """Add rows of zeros, which change no norm and give a wide matrix its null singular values."""
    rows, width = operator.shape
    return np.pad(operator, ((0, max(width - rows, 0)), (0, 0)))


def best_constants(operator: np.ndarray, basis: np.ndarray) -> Stability:
    """The kernel of `stability`, for matrices with at least as many rows as columns."""
    _, lengths, directions = np.linalg.svd(basis, full_matrices=False)
    orthonormal = directions.T / lengths  # the weights of an orthonormal basis
    _, gains, vectors = np.linalg.svd(operator @ orthonormal, full_matrices=False)
    blind = int(np.sum(gains <= len(gains) * EPS * gains[0]))
    constant = math.inf if blind else 1 / float(gains[-1])
    return Stability(constant, float(gains[0]), blind, orthonormal @ vectors[-1])


def _matrix(name: str, value: Any) -> np.ndarray:
    matrix = checks.array(name, value)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"{name} must be a nonempty matrix, but has shape {matrix.shape}.")
    if matrix.any():
        checks.between(f"The largest entry of {name}", np.abs(matrix).max(), 1e-140, 1e140)
    return matrix


@dataclass(frozen=True, kw_only=True, eq=False)
class ResidualFit(Fit):
    """The least residual at fixed centers, beside the true error that it may or may not control.

    Attributes:
        loss: The squared residual ‖Bv - g‖².
        stability: The constants of B on the span of the neurons, as far as float64 resolves it.
    """

    loss: float
    stability: Stability = field(repr=False)


def least_residual(
    centers: Float[np.ndarray, "P d"],
    system: tuple[Float[np.ndarray, "m P"], Float[np.ndarray, " m"]],
    basis: Float[np.ndarray, "n P"],
    errors: Callable[[State], tuple[float, float]],
    tol: float | None,
) -> ResidualFit:
    """Solve `system` for the least weights of least residual, and judge them by the true error.

    `errors` gives that error of a state, and the norm of the solution.
    """
    tol = None if tol is None else checks.positive("tol", tol)
    operator, data = system
    constants, directions = resolved_stability(operator, basis)
    weights = directions @ np.linalg.lstsq(operator @ directions, data)[0]
    state, loss = Mixture(weights, centers), float(np.sum((operator @ weights - data) ** 2))
    error, size = errors(state)
    relative_error = error / (size or 1.0)
    converged = tol is not None and relative_error <= tol
    reason = f"The least loss is {loss:.1e}, and the relative state error is {relative_error:.1e}."
    if tol is not None and not converged:
        reason += (
            f" On these neurons the stability constant is {constants.constant:.2g}; if it is "
            "large, the loss needs more conditions, and otherwise the state needs more neurons."
        )
    fit = ResidualFit(
        state=state,
        width=len(weights),
        loss=loss,
        stability=constants,
        error=error,
        relative_error=relative_error,
        converged=converged,
        reason=reason,
        history=History(step=np.zeros(1, int), error=np.array([error]), loss=np.array([loss])),
    )
    return fit if tol is None else fit.warn_unless_converged()
