"""Boundary conditions imposed through the loss: a residual in a product space (Remark 2.5)."""

import math
from typing import Any

import numpy as np
from jaxtyping import Float
from scipy import linalg

from coercivity.core import checks, heat
from coercivity.core.cancellation import without_cancellation
from coercivity.core.mesh import panels
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.state import State
from coercivity.residual.estimate import ResidualFit, Stability, least_residual
from coercivity.residual.pieces import coordinates, edges_for

MIN_MODES, MAX_MODES = 192, 1536
MAX_LENGTH = 40.0
MAX_WIDTH = 256
MAX_PENALTY = 1e12
"""Beyond this, the boundary terms push the interior one below rounding."""


class Interval:
    """The equation Av = f on (left, right), with the boundary values of u penalized.

    The residual operator is Bv = (Av, √β v(left), √β v(right)), from H¹ to H⁻¹ × ℝ², where β is
    `penalty`. The H⁻¹ norm is dual to H¹₀, and is computed by testing with 192 sines, or with up
    to 1,536 for a rough source. Integrals follow each state's kinks and needles. A state with a
    jump, which is not in H¹, is refused. Norms are right to about 1e-12 of the size of the neurons.

    >>> Interval(-1, 1).constants(penalty=0).kernel_dimension
    2
    """

    def __init__(self, left: float, right: float) -> None:
        self.left, self.right = checks.number("left", left), checks.number("right", right)
        self.length = self.right - self.left
        if not 1e-3 <= self.length <= MAX_LENGTH:
            raise ValueError(
                f"right - left must lie between 0.001 and {MAX_LENGTH:g}, but is {self.length}."
            )

    def constants(self, penalty: float) -> Stability:
        """The exact constants of B on all of H¹, for the length ℓ.

        They are C_B² = max(1, coth(ℓ/2)/β) and ‖B‖² = max(1, β coth(ℓ/2)). For β = 0 the kernel
        is spanned by exp(x) and exp(-x).
        """
        penalty, coth = _check_penalty(penalty), 1 / math.tanh(self.length / 2)
        if penalty == 0:
            return Stability(math.inf, 1.0, 2)
        return Stability(math.sqrt(max(1, coth / penalty)), math.sqrt(max(1, penalty * coth)))

    def norm(self, v: State) -> float:
        """The H¹ norm of v over the interval."""
        v = self._checked("v", v)
        return float(linalg.norm(coordinates("v", [v], self._edges(v))))

    def best_error(self, problem: Problem, centers: Any) -> float:
        """The d_P of Proposition 2.4: the H¹ distance of u from the span of the neurons."""
        u = self._solution(problem)
        edges = self._edges(u)
        target = coordinates("The solution", [u], edges)
        return _distance_from_span(target, _basis(self._centers(centers), edges))

    def distance_to_solutions(self, problem: Problem, v: State) -> float:
        """The H¹ distance of v from u + span(exp(x), exp(-x)), the solutions of Av = f alone."""
        error, edges = self._error(self._checked("v", v), self._solution(problem))
        x, roots = panels.nodes(edges)
        rising, falling = roots * np.exp(x - self.right), roots * np.exp(self.left - x)
        return _distance_from_span(error, np.block([[rising, rising], [falling, -falling]]).T)

    def solve(
        self, problem: Problem, centers: Any, *, penalty: float = 1.0, tol: float | None = 1e-2
    ) -> ResidualFit:
        """Minimize ‖Av - f‖² + β Σ (v - u)², summed over both ends, at fixed centers.

        Of the solution u only the two boundary values are used. Errors are in H¹ over the
        interval; the fit warns if the relative one exceeds `tol`, unless tol=None.
        """
        u, centers = self._solution(problem), self._centers(centers)
        ends, root = np.array([self.left, self.right]), _check_penalty(penalty) ** 0.5

        def neurons(x: np.ndarray, power: int) -> np.ndarray:
            return heat.kernel(np.subtract.outer(x, centers) ** 2, 1.0, power, 1)

        def errors(v: State) -> tuple[float, float]:
            return float(linalg.norm(self._error(self._checked("v", v), u)[0])), self.norm(u)

        edges = self._edges(u)
        x, tests = self._tests(edges)
        operator = np.vstack([tests @ neurons(x, 1), root * neurons(ends, 0)])
        data = np.concatenate([tests @ np.asarray(problem.source(x)), root * np.asarray(u(ends))])
        basis = _basis(centers, edges)
        return least_residual(centers[:, None], (operator, data), basis, errors, tol)

    def _edges(self, *states: State) -> np.ndarray:
        return edges_for(states, self.left, self.right)

    def _error(self, v: State, u: State) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates of v - u, and the panels to which they refer."""
        edges = self._edges(v, u)
        return coordinates("v or the solution", [v, -u], edges), edges

    def _tests(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Nodes, and the matrix that integrates values there against sines orthonormal in H¹₀."""
        # A panel holds up to eight half-waves. The outer two may be slivers, and say nothing.
        finest = np.diff(edges)[1:-1].min(initial=self.length)
        modes = int(np.clip(8 * self.length / finest, MIN_MODES, MAX_MODES))
        x, roots = panels.nodes(np.union1d(edges, np.linspace(self.left, self.right, modes // 6)))
        frequencies = np.pi * np.arange(1, modes + 1)[:, None] / self.length
        sines = np.sin(frequencies * (x - self.left)[None]) * roots[None] ** 2
        return x, sines / np.sqrt((1 + frequencies**2) * self.length / 2)

    def _solution(self, problem: Problem) -> State:
        check_problem(problem)
        check_scale(problem)
        return self._checked("problem", problem.solution)

    @staticmethod
    def _checked(name: str, v: State) -> State:
        v = without_cancellation(name, v)
        checks.integer(f"The dimension of {name}", v.dim, 1, 1)
        return v

    @staticmethod
    def _centers(centers: Any) -> Float[np.ndarray, " P"]:
        distinct = np.unique(checks.vector("centers", centers))
        checks.integer("The number of centers", len(distinct), 1, MAX_WIDTH)
        return distinct

    def __repr__(self) -> str:
        return f"Interval({self.left:g}, {self.right:g})"


def _basis(centers: np.ndarray, edges: np.ndarray) -> Float[np.ndarray, "n P"]:
    """The neurons, in the `coordinates` of these panels."""
    x, roots = panels.nodes(edges)
    tables = heat.derivatives(np.subtract.outer(x, centers), 1)
    return np.vstack([roots[:, None] * tables[..., order] for order in (0, 1)])


def _distance_from_span(vector: np.ndarray, columns: np.ndarray) -> float:
    return float(linalg.norm(vector - columns @ np.linalg.lstsq(columns, vector)[0]))


def _check_penalty(penalty: float) -> float:
    penalty = checks.number("penalty", penalty)
    if penalty < 0:
        raise ValueError(f"penalty must not be negative, but is {penalty}.")
    if penalty > MAX_PENALTY:
        raise ValueError(f"penalty must be at most {MAX_PENALTY:g}, but is {penalty}.")
    return penalty
