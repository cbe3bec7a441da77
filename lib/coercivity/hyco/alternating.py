"""Alternating minimization of (47): physics given u_syn, then u_syn given the physics."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import linalg

from coercivity.core import checks
from coercivity.core.distances import distance
from coercivity.core.fit import History
from coercivity.core.state import State
from coercivity.hyco.exact import ADVICE, rounding_error
from coercivity.hyco.functional import Coupling, HybridFit
from coercivity.hyco.sensors import Observations, check_data, check_sensors

MAX_SWEEPS = 10**6


def contraction(sensors: Observations, *, nu: float, lam: float, from_zero: bool = False) -> float:
    """The factor by which a sweep of `alternate` shrinks the error in the long run.

    It is θ = `Coupling.theta` in general. With `from_zero` it is θNλ/(Nλ + σ), with σ the
    least positive eigenvalue of K, and smaller still if the data have no component along its
    eigenvector.
    """
    check_sensors(sensors)
    coupling = Coupling(nu, lam)
    if not from_zero:
        return coupling.theta
    eigenvalues, ridge = sensors.spectrum[0], len(sensors) * coupling.lam
    return coupling.theta * float(ridge / (ridge + min(eigenvalues[eigenvalues > 0], default=0)))


def sweep(
    eigenvalues: np.ndarray, y: np.ndarray, start_readings: np.ndarray, coupling: Coupling
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield the iterates u_syn = share·start + Σ c_i A⁻¹ρ_i, in the eigenbasis of K."""
    share, c, ridge = 1.0, np.zeros_like(y), len(y) * coupling.lam
    while True:
        yield share, c
        share, c = coupling.theta * share, coupling.theta * c  # u_phy = θ u_syn
        misfit = y - share * start_readings - eigenvalues * c  # y - ℓ(u_phy)
        c = c + misfit / (eigenvalues + ridge)  # u_syn = u_phy + a ridge fit of the misfit


def alternate(
    sensors: Observations,
    y: Any,
    *,
    nu: float,
    lam: float,
    start: State | HybridFit | None = None,
    tol: float | None = 1e-8,
    sweeps: int = 20_000,
) -> HybridFit:
    """Minimize (47) exactly in (f_*, u_phy), then in u_syn, and repeat.

    `start` is the first u_syn, or an earlier fit, and by default zero. The run stops at the
    relative error `tol`; with tol=None it makes all `sweeps` and does not warn. Each recorded
    triple is u_syn together with the physics fitted to it.

    >>> from coercivity.hyco import Sensors
    >>> fit = alternate(Sensors([0.0], time=0), [1.0], nu=1.0, lam=1.0)
    >>> round(float(fit.history.error[5] / fit.history.error[4]), 6)  # 4/9
    0.444444
    """
    y, coupling = check_data(sensors, y), Coupling(nu, lam)
    sweeps = checks.integer("sweeps", sweeps, 1, MAX_SWEEPS)
    tol = None if tol is None else checks.positive("tol", tol)
    start = start.synthetic if isinstance(start, HybridFit) else start
    if start is not None:
        checks.instance("start", start, State, "cg.Mixture(weights, centers)")
    eigenvalues, vectors = sensors.spectrum
    data, roots = vectors.T @ y, np.sqrt(eigenvalues)
    limit = data / (eigenvalues + len(y) * coupling.kappa)
    rounding, relative_rounding = _rounding(sensors, y, len(y) * coupling.kappa)

    def represented(c: np.ndarray) -> State:
        return sensors.density(vectors @ c).apply_operator(-1)

    # The start splits into a combination of representers and a part that no sensor sees.
    readings = np.zeros_like(y) if start is None else vectors.T @ sensors.measure(start)
    seen = readings / np.where(roots > 0, eigenvalues, np.inf)
    unseen = 0.0 if start is None else distance(start, represented(seen))

    # If the minimizer is zero, errors are relative to the start.
    size = float(np.hypot.reduce(np.abs(roots * limit)))
    size, errors = size or math.hypot(unseen, *(roots * seen)) or 1.0, []
    for count, (share, c) in enumerate(sweep(eigenvalues, data, readings, coupling)):
        visible = roots * (c + share * seen - limit)
        errors.append(math.hypot(share * unseen, linalg.norm(visible, check_finite=False)))
        settled = tol is not None and errors[-1] <= tol * size
        if settled or count == sweeps:
            break

    state = represented(c) if start is None else share * start + represented(c)
    source, physical, synthetic = coupling.relax(state)
    minimum = coupling.kappa * (data @ limit) / 2
    excess = (coupling.kappa * errors[-1] ** 2 + np.mean((roots * visible) ** 2)) / 2
    product_errors = np.linalg.norm(coupling.shares) * np.maximum(errors, rounding)
    relative_error = max(errors[-1] / size, relative_rounding)
    converged = tol is not None and relative_error <= tol
    reason = f"Reached relative error {relative_error:.1e} in {count} sweeps."
    if settled and not converged:
        reason += f" Rounding allows no better. {ADVICE}"
    elif not converged:
        reason += (
            f" A sweep may shrink it by only θ = {coupling.theta:.6g}: raise sweeps, or call "
            "cg.hyco.minimize."
        )
    fit = HybridFit(
        state=synthetic,
        physical=physical,
        source=source,
        loss=float(minimum + excess),
        width=len(y),
        error=float(product_errors[-1]),
        relative_error=relative_error,
        converged=converged,
        reason=reason,
        history=History(step=np.arange(count + 1), error=product_errors),
    )
    return fit if tol is None else fit.warn_unless_converged()


def _rounding(sensors: Observations, y: np.ndarray, ridge: float) -> tuple[float, float]:
    """How far the rounded spectrum of K moves the limit of the sweeps: absolute, and relative."""
    (eigenvalues, vectors), gram, scale = sensors.spectrum, sensors.gram(), np.abs(y).max() or 1.0

    def solve(readings: np.ndarray) -> np.ndarray:
        return vectors @ (readings @ vectors / (eigenvalues + ridge))

    c = solve(y / scale)
    error, relative = rounding_error(gram, ridge, c, solve(y / scale - gram @ c - ridge * c))
    if not relative < 0.05:
        raise ValueError(f"K + NκI is singular in float64, with Nκ = {ridge:.1e}. {ADVICE}")
    return scale * error, relative
