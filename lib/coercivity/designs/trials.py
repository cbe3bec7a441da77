"""What a comparison records: one `Trial` a run, gathered in a `Comparison`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from coercivity import galerkin
from coercivity.core import checks, hermite
from coercivity.core.distances import distance, norm
from coercivity.core.fit import Fit
from coercivity.core.jet import Jet
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem
from coercivity.core.regrouping import amplitudes_of
from coercivity.core.state import Atom
from coercivity.designs.work import count_work

QUANTITIES = ("error", "residual", "parameter_norm", "condition", "steps", "work", "seconds")


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """One method at one width and seed. The diagnostics are computed on first use.

    Attributes:
        method: The method's name.
        width: The number of neurons that it was allowed.
        seed: Its seed; zero for a method that draws nothing.
        seconds: The CPU time that it took, which alone differs from run to run.
        fit: Its result.
        problem: The equation.
        rerun: Computes the fit again.
    """

    method: str
    width: int
    seed: int
    seconds: float
    fit: Fit
    problem: Problem = field(repr=False)
    rerun: Callable[[], Fit] = field(repr=False)

    @property
    def error(self) -> float:
        """The relative H¹ state error, which by (44) is also the relative H⁻¹ residual."""
        return self.fit.relative_error

    @cached_property
    def residual(self) -> float:
        """The relative residual ‖Av − f‖/‖f‖ in L²."""
        solution = self.problem.solution
        return distance(self.fit.state, solution, "H2") / (norm(solution, "H2") or 1.0)

    @property
    def parameter_norm(self) -> float:
        """Σ|w_j|, the total variation in (41); for a jet, the same sum of Hermite coefficients."""
        return float(sum(np.abs(amplitudes_of(atom)).sum() for _, atom in self.fit.state.terms))

    @cached_property
    def condition(self) -> float:
        """The condition number of the basis's H¹ Gram matrix; of several clusters, the worst."""
        if isinstance(self.fit, galerkin.Projection):
            return self.fit.condition
        return max(_condition(atom) for _, atom in self.fit.state.terms)

    @property
    def steps(self) -> int:
        """How many least-squares steps made the state: one, unless the centers were trained."""
        history = self.fit.history
        return int(history.step[-1]) if history.axis == "step" else 1

    @cached_property
    def work(self) -> int:
        """The operations that choosing the basis, solving and measuring the error take.

        Unlike `seconds` it is the same in every run. It repeats the trial, so it is slow to read.
        """
        return count_work(self.rerun)


def _condition(atom: Atom) -> float:
    if isinstance(atom, Mixture):
        return galerkin.condition_number(atom.centers)
    assert isinstance(atom, Jet)
    stencil = hermite.gram_stencil(atom.indices)
    matrix = np.zeros((len(atom.indices),) * 2)
    matrix[stencil.rows, stencil.columns] = stencil.entries
    eigenvalues = np.linalg.eigvalsh(matrix)
    return float(eigenvalues[-1] / eigenvalues[0])


class Spread(NamedTuple):
    """The least, the median and the greatest value over the seeds, at each width."""

    widths: Int[np.ndarray, " n"]
    low: Float[np.ndarray, " n"]
    median: Float[np.ndarray, " n"]
    high: Float[np.ndarray, " n"]


@dataclass(frozen=True, repr=False)
class Comparison:
    """The trials on one problem. Iterate over it, index it, or join two with `+`."""

    trials: tuple[Trial, ...]

    def __iter__(self) -> Iterator[Trial]:
        return iter(self.trials)

    def __len__(self) -> int:
        return len(self.trials)

    def __getitem__(self, index: int) -> Trial:
        return self.trials[index]

    def __add__(self, other: Comparison) -> Comparison:
        checks.instance("The other summand", other, Comparison, "designs.compare(problem, [4])")
        if len({id(trial.problem) for trial in (*self, *other)}) > 1:
            raise ValueError("The comparisons are of different problems; keep them apart.")
        return Comparison(self.trials + other.trials)

    def __repr__(self) -> str:
        return f"Comparison({len(self.trials)} trials of {', '.join(self.methods)})"

    @property
    def methods(self) -> list[str]:
        """The methods that were run, in order."""
        return list(dict.fromkeys(trial.method for trial in self))

    def values(self, method: str, width: int, quantity: str = "error") -> Float[np.ndarray, " n"]:
        """A quantity of `Trial` for a method at a width, one entry a seed.

        It is "error", "residual", "parameter_norm", "condition", "steps", "work" or "seconds".
        """
        method = checks.choice("method", method, self.methods)
        quantity = checks.choice("quantity", quantity, QUANTITIES)
        width = checks.integer("width", width)
        if width not in (widths := self._widths(method)):
            raise ValueError(f"width must be one of {widths} for {method!r}, but is {width}.")
        chosen = [trial for trial in self if (trial.method, trial.width) == (method, width)]
        return np.array([getattr(trial, quantity) for trial in chosen])

    def spread(self, method: str, quantity: str = "error") -> Spread:
        """The range of a quantity over the seeds, against the width."""
        widths = self._widths(checks.choice("method", method, self.methods))
        rows = [np.quantile(self.values(method, width, quantity), [0, 0.5, 1]) for width in widths]
        return Spread(np.array(widths), *np.transpose(rows))

    def _widths(self, method: str) -> list[int]:
        return sorted({trial.width for trial in self if trial.method == method})
