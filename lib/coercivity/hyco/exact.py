"""The minimizer of (47) in closed form, and the choice of ν by cross-validation."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.fit import History
from coercivity.hyco.functional import Coupling, HybridFit
from coercivity.hyco.sensors import Observations, check_data

ACCURACY = 1e-6
"""`minimize` warns if rounding may have cost more than this, relative to the triple."""
ADVICE = (
    "The sensors overlap too much, or differ too much in strength, for so weak a penalty: raise "
    "the smaller of nu and lam."
)


def minimize(sensors: Observations, y: Any, *, nu: float, lam: float) -> HybridFit:
    """The unique minimizer of (47) over H⁻¹ × H¹ × H¹ (Proposition 8.1).

    It is kernel ridge regression: (K + NκI)c = y and u_syn = Σ c_i A⁻¹ρ_i, with the minimum
    κ y·c/2. The reported `error` estimates the rounding, from one step of refinement.

    >>> from coercivity.hyco import Sensors
    >>> fit = minimize(Sensors([0.0], time=0), [1.0], nu=1.0, lam=1.0)
    >>> round(float(fit.synthetic(0.0)), 12), round(fit.loss, 12)
    (0.6, 0.2)
    """
    y, coupling = check_data(sensors, y), Coupling(nu, lam)
    gram, scale = sensors.gram(), np.abs(y).max() or 1.0
    ridge = len(y) * coupling.kappa
    solution, correction = _ridge_solve(gram, ridge, y / scale)
    rounding, relative_error = rounding_error(gram, ridge, solution, correction)
    error = float(scale * rounding * np.linalg.norm(coupling.shares))
    converged = relative_error <= ACCURACY
    trouble = f"Rounding cost about {relative_error:.1e} of the triple. {ADVICE}"

    coefficients = scale * solution
    source, physical, synthetic = coupling.relax(sensors.density(coefficients).apply_operator(-1))
    return HybridFit(
        state=synthetic,
        physical=physical,
        source=source,
        coefficients=coefficients,
        loss=float(coupling.kappa * (y @ coefficients) / 2),
        width=len(y),
        error=error,
        relative_error=relative_error,
        converged=converged,
        reason="Solved in closed form." if converged else trouble,
        history=History(step=np.zeros(1, int), error=np.array([error])),
    ).warn_unless_converged()


def rounding_error(
    gram: np.ndarray, ridge: float, solution: np.ndarray, correction: np.ndarray
) -> tuple[float, float]:
    """The norm of a correction to u_syn, and its ratio to that of u_syn, for readings of size 1."""
    size, rounding = (np.sqrt(abs(c @ gram @ c)) for c in (solution, correction))
    # Readings can cancel, and a triple that is zero up to rounding is then no failure.
    top = gram.diagonal().max()
    size = max(size, 1e-8 * np.sqrt(top) / (top + ridge))
    return float(rounding), float(rounding / (size or 1.0))


def _ridge_solve(gram: np.ndarray, ridge: float, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The solution of (K + ridge·I)c = y, and the correction that its residual asks for."""
    from scipy.linalg import cho_factor, cho_solve

    matrix = gram.copy()
    matrix[np.diag_indices_from(matrix)] += ridge
    try:
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"K + NκI is singular in float64, with Nκ = {ridge:.1e}. {ADVICE}"
        ) from None
    solution = cho_solve(factor, y, check_finite=False)
    return solution, cho_solve(factor, y - gram @ solution - ridge * solution, check_finite=False)


class CrossValidation(NamedTuple):
    """The candidates for ν, and the root-mean-square leave-one-out error of each."""

    nus: Float[np.ndarray, " m"]
    scores: Float[np.ndarray, " m"]

    @property
    def nu(self) -> float:
        """The candidate with the least score."""
        return float(self.nus[np.argmin(self.scores)])


def cross_validate(
    sensors: Observations, y: Any, *, lam: float, nus: Any = None
) -> CrossValidation:
    """Score each ν by how well u_syn predicts a reading whose term was deleted from (47).

    With H = (K + NκI)⁻¹ that prediction misses y_i by (Hy)_i / H_ii, so one eigendecomposition
    serves all N deletions and all ν. By default ν runs from 1e-8 to 10, four values a decade;
    `nus` may list up to 1,000 others.
    """
    y = check_data(sensors, y)
    nus = np.logspace(-8, 1, 37) if nus is None else checks.vector("nus", nus)
    checks.integer("The number of nus", len(nus), 1, 1000)
    ridges = np.array([len(y) * Coupling(nu, lam).kappa for nu in nus])
    eigenvalues, vectors = sensors.spectrum
    if eigenvalues[0] + ridges.min() < 1e-14 * eigenvalues[-1]:
        raise ValueError(f"K + NκI is singular in float64 for nu={nus.min():g} in nus. {ADVICE}")
    misses = leave_one_out(eigenvalues, vectors, y, ridges)
    return CrossValidation(nus, np.hypot.reduce(np.abs(misses), axis=0) / np.sqrt(len(y)))


def leave_one_out(
    eigenvalues: Float[np.ndarray, " N"],
    vectors: Float[np.ndarray, "N N"],
    y: Float[np.ndarray, " N"],
    ridges: Float[np.ndarray, " m"],
) -> Float[np.ndarray, "N m"]:
    """The miss at each sensor for each ridge Nκ, from the eigendecomposition of K."""
    inverses = 1 / np.add.outer(eigenvalues, ridges)  # the eigenvalues of each H
    products = vectors @ (inverses * (vectors.T @ y)[:, None])  # H y
    diagonals = vectors**2 @ inverses  # H_ii
    return products / diagonals
