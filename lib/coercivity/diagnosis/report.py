"""The state error of a network along its training, beside the size of its parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.arrays import Array
from coercivity.core.fit import History
from coercivity.core.function import Function
from coercivity.core.problem import Problem, check_problem
from coercivity.core.progress import progress_bar
from coercivity.diagnosis.box import Box
from coercivity.diagnosis.network import Apply, Network, split


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diagnosis(History):
    """The history of a network that was trained elsewhere.

    Attributes:
        relative_error: The state error over ‖u‖, on the same domain.
        leaf_norms: The Euclidean norm of each array of parameters, by its path in the pytree.
    """

    relative_error: Float[np.ndarray, " n"]
    leaf_norms: dict[str, Float[np.ndarray, " n"]]

    def summary(self) -> str:
        """What happened to the state and to the parameters, from first checkpoint to last."""
        growth = {name: norms[-1] - norms[0] for name, norms in self.leaf_norms.items()}
        leader = max(growth, key=growth.__getitem__)
        rows = {"relative H¹ error": self.relative_error, "parameter norm": self.parameter_norm}
        if growth[leader] > 0:
            rows[f"norm of {leader!r}, which grew most"] = self.leaf_norms[leader]
        return "\n".join(
            f"{name}: {values[0]:.3g} → {values[-1]:.3g}"
            for name, values in rows.items()
            if values is not None
        )


def diagnose(
    problem: Problem,
    apply: Apply,
    checkpoints: Iterable[Any],
    *,
    steps: Any = None,
    box: Any = None,
    reach: float | None = None,
    progress: bool = True,
) -> Diagnosis:
    """Measure the true H¹ error and the parameter norm of a JAX model at each checkpoint, d ≤ 3.

    This is the paper's advice in §9: judge the state in the norm of the PDE, and read the
    parameters as a diagnostic of the representation. No exact solution is needed.

    Args:
        problem: The equation that the model was trained to solve.
        apply: `apply(parameters, x)` maps one point of shape (d,) to one number.
        checkpoints: The parameter pytrees, in the order of training. Their shapes may change.
            Every number counts in the norm, except Booleans, unsigned integers and random keys.
        steps: The step at which each was saved; by default 0, 1, 2, ...
        box: A pair (lower, upper) of numbers or points, on which to measure the model.
            Without it the error is taken on the whole space, so the model has to decay.
            A bump narrower than 0.03, 0.13 or 0.3 in d = 1, 2 or 3 can be missed either way.
        reach: Without a box, how far out to look for the model; see `Function`.
        progress: Whether to show a progress bar once the work has lasted five seconds.

    >>> import jax.numpy as jnp
    >>> problem = Problem.from_solution(lambda x: 1 / jnp.cosh(x[0]) ** 2, dim=1)
    >>> apply = lambda p, x: p["a"] * (jnp.tanh(x + p["b"]) - jnp.tanh(x - p["b"]))
    >>> path = [{"a": 0.5 / h, "b": h} for h in (0.1, 0.01)]
    >>> print(diagnose(problem, apply, path, box=(-8, 8)).summary())
    relative H¹ error: 0.0048 → 4.82e-05
    parameter norm: 5 → 50
    norm of 'a', which grew most: 5 → 50
    """
    check_problem(problem)
    checks.integer("For a network, the dimension", problem.dim, 1, 3)
    if not callable(apply):
        raise TypeError(f"apply must be a function of (parameters, x), but is {apply!r:.60}.")
    if isinstance(checkpoints, Mapping) or not isinstance(checkpoints, Iterable):
        raise TypeError("checkpoints must be a sequence of pytrees; for one, pass [parameters].")
    if box is not None and reach is not None:
        raise ValueError("reach applies to the whole space; give either box or reach.")
    model = partial(apply)  # hashable, whatever `apply` is
    networks = [split(model, tree, f"checkpoints[{i}]") for i, tree in enumerate(checkpoints)]
    if not networks:
        raise ValueError("checkpoints is empty; give at least one parameter pytree.")
    count = len(networks)
    steps = np.arange(count) if steps is None else checks.vector("steps", steps, count)

    domain = _WholeSpace(problem, reach) if box is None else Box(problem.solution, box)
    if domain.solution_norm < 1e-12 * problem.solution_norm:
        raise ValueError(
            f"box is {box!r:.60}, where the solution vanishes; move it onto the source."
        )
    shown = progress_bar(networks, show=progress, unit="checkpoint")
    errors = np.array([domain.error(network) for network in shown])
    names = dict.fromkeys(name for network in networks for name in network.norms)
    leaf_norms = {name: np.array([n.norms.get(name, 0.0) for n in networks]) for name in names}
    return Diagnosis(
        step=steps,
        error=errors,
        relative_error=errors / (domain.solution_norm or 1.0),
        parameter_norm=np.hypot.reduce(list(leaf_norms.values()), axis=0),
        leaf_norms=leaf_norms,
    )


class _WholeSpace:
    def __init__(self, problem: Problem, reach: float | None) -> None:
        self.problem, self.reach, self.solution_norm = problem, reach, problem.solution_norm

    def error(self, network: Network) -> float:
        def model(x: Array) -> Array:
            # JAX would write a lone float into the program, and compile each checkpoint anew.
            arrays = [jnp.asarray(a[None])[0] if _is_lone(a) else a for a in network.arrays]
            return network.architecture.value(arrays, x)

        try:
            state = Function(model, self.problem.dim, self.reach, name="The network")
            return self.problem.error(state)
        except ValueError as error:
            advice = "To measure a network on its own domain, pass box=(lower, upper)."
            raise ValueError(f"{error} {advice}") from error


def _is_lone(array: Array) -> bool:
    return isinstance(array, np.ndarray) and array.ndim == 0
