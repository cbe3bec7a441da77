"""The dual certificate, which proves a measure optimal for (41) or shows where it is not."""

import math
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import unique_rows
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.products import neuron_inner
from coercivity.core.state import check_pair
from coercivity.relaxation.frank_wolfe import Round, assess
from coercivity.relaxation.load import Load, check_centers, summable_solution
from coercivity.relaxation.objective import Atoms, Objective

SMALLEST_DELTA, LARGEST_DELTA = 1e-12, 1e12


@dataclass(frozen=True, kw_only=True, eq=False)
class Certificate:
    """The function η(x) = (G(· - x), u - G ∗ μ) / (2δ‖μ‖), and what it says about μ.

    The measure μ minimizes (41) exactly when |η| ≤ 1, and η is the sign of each atom at its center.

    Attributes:
        problem: The problem, with solution u.
        state: The mixture G ∗ μ.
        delta: The strength δ of the penalty.
        total_variation: The norm ‖μ‖.
        error: The state error ‖G ∗ μ - u‖ in H¹.
        peak: The maximum of |η| over the whole space.
        duality_gap: An upper bound on J_δ(μ) - min J_δ, up to rounding.
    """

    problem: Problem = field(repr=False)
    state: Mixture
    delta: float
    total_variation: float
    error: float
    peak: float
    duality_gap: float

    @property
    def objective_gap(self) -> float:
        """J_δ(μ) - J(u), as ½‖G ∗ μ - u‖² + δ‖μ‖² so that nothing cancels."""
        norm = self.total_variation
        return self.error * self.error / 2 + self.delta * norm * norm

    def __call__(self, x: Any) -> jax.Array:
        """η at points of shape (n, d), or (n,) in d = 1. It is zero when f = 0 and μ = 0."""
        x = checks.points("x", x, self.state.dim)
        level = 2 * self.delta * self.total_variation or 1.0
        return neuron_inner(x, (summable_solution(self.problem) - self.state) / level)


def certify(problem: Problem, v: Mixture, delta: float) -> Certificate:
    """Audit any mixture as a candidate for the minimizer of (41), in d = 1 or 2.

    >>> import coercivity as cg
    >>> problem = cg.Problem.from_solution(cg.gaussian_derivative((1,)))
    >>> pair = cg.Mixture([1.0, -1.0], [-0.5, 0.5])
    >>> certify(problem, pair, delta=1e-4).peak > 1
    True
    """
    check_dimension(problem)
    objective = Objective(Load(problem), check_delta("delta", delta))
    atoms = atoms_of("v", v, objective.load)
    if problem.solution_norm and not atoms.width:
        raise ValueError("v is zero, and the certificate divides by its total variation.")
    return certificate_of(objective, assess(objective, atoms))


def certificate_of(objective: Objective, result: Round) -> Certificate:
    """The solver's findings, back in the units of the problem."""
    load, atoms = objective.load, result.atoms
    state = mixture_of(atoms, load)
    return Certificate(
        problem=load.problem,
        state=state,
        delta=objective.delta,
        total_variation=load.scale * float(atoms.masses.sum()),
        error=load.problem.error(state),
        peak=result.peaks.highest / (objective.level(atoms) or 1.0),
        duality_gap=load.scale * result.duality_gap * load.scale,
    )


def total_variation(v: Mixture) -> float:
    """‖Σ w_j δ_(x_j)‖, which is Σ|w_j| once the weights at equal centers have been added.

    >>> total_variation(Mixture([2.0, -3.0, 1.0], [0.0, 0.0, 1.0]))
    2.0
    """
    checks.instance("v", v, Mixture, "cg.Mixture(weights, centers)")
    return float(np.abs(_merged(v)[0]).sum())


def _merged(v: Mixture) -> tuple[np.ndarray, np.ndarray]:
    """One weight for each distinct center, summed without rounding."""
    centers, site = unique_rows(np.asarray(v.centers))
    weights = np.bincount(site, np.asarray(v.weights))
    for shared in np.flatnonzero(np.bincount(site) > 1):
        weights[shared] = math.fsum(np.asarray(v.weights)[site == shared])
    return weights, centers


def atoms_of(name: str, v: Mixture, load: Load) -> Atoms:
    """The measure of the argument `name`, in the solver's units."""
    checks.instance(name, v, Mixture, "cg.Mixture(weights, centers)")
    check_pair(v, load.problem.solution, names=(name, "The problem"))
    if v.time != 1:
        raise ValueError(f"{name} must be a mixture of G itself, but has time={v.time:g}.")
    if np.abs(v.weights).max() > min(1e100 * load.scale, 1e145):
        raise ValueError(f"{name} has weights so large that the objective overflows; rescale it.")
    weights, centers = _merged(v)
    atoms = Atoms(np.sign(weights), np.abs(weights) / load.scale, centers).active()
    check_centers(name, atoms.centers)
    return atoms


def mixture_of(atoms: Atoms, load: Load) -> Mixture:
    """The state of a measure, with its centers in order. The zero measure has one idle neuron."""
    if not atoms.width:
        return Mixture([0.0], np.zeros((1, load.dim)))
    order = np.lexsort(atoms.centers.T[::-1])
    return Mixture(load.scale * atoms.weights[order], atoms.centers[order])


def check_dimension(problem: Problem) -> None:
    """Refuse anything but a problem on the line or in the plane, of a size that can be squared."""
    check_problem(problem)
    if problem.dim > 2:
        raise ValueError(
            f"problem is in dimension {problem.dim}, but the search over all centers works for "
            "d = 1 and 2. Use cg.train(problem, width, penalty=delta) for a local minimum."
        )
    check_scale(problem)


def check_delta(name: str, value: Any) -> float:
    """One penalty strength. Outside this range one term of (41) drowns in the other's rounding."""
    return checks.between(name, value, SMALLEST_DELTA, LARGEST_DELTA)
