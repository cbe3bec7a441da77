"""`train`: check the request, run one or several descents, and report the best."""

from typing import Any

import numpy as np

from coercivity.core import checks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.fit import Fit
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem, check_problem, check_scale
from coercivity.core.progress import progress_bar
from coercivity.core.state import check_pair
from coercivity.core.training.loss import Loss
from coercivity.core.training.optimizer import Optimizer
from coercivity.core.training.run import Run
from coercivity.core.training.start import draw_start, without_weakest
from coercivity.core.training.verdict import judge

MAX_WIDTH = 512
MAX_PARAMETERS = 2048
MAX_COLLOCATION_ENTRIES = 25_000_000


def train(
    problem: Problem,
    width: int | None = None,
    *,
    start: Mixture | None = None,
    optimizer: Any = "varpro",
    loss: str = "energy",
    points: Any = None,
    penalty: float | None = None,
    tol: float | None = 1e-8,
    steps: int | None = None,
    learning_rate: float | None = None,
    time: float | None = None,
    seed: int = 0,
    restarts: int | None = None,
    progress: bool = True,
) -> Fit:
    """Optimize the raw weights and centers of a mixture, the paper's (13).

    The run stops when the true state error meets `tol`, whatever the loss is. If it cannot get
    there, it returns its last sound state with `converged=False`, and warns with the reason.

    A collision is followed down to rounding in two cases. In the first, the centers move along at
    most three axes, in groups that lie 30 or more apart and each span under about 80 (less in
    d = 2 and 3). In the second, u or f is made of mixtures and jets, and P(d + 1) is at most 256.
    Otherwise it stops near a relative error of 1e-6; `solve` has no such limit.

    Args:
        problem: The equation to solve.
        width: The number of neurons P, at most 512, and with P(d + 1) at most 2,048.
        start: A mixture to start from, instead of a random one.
        optimizer: "varpro" (variable projection with Levenberg–Marquardt), "lm" (the same on all
            parameters), "lbfgs", "flow" (gradient flow, by a stiff integrator), "gd", "adam",
            or any optax optimizer.
        loss: "energy" (10); "H-1" or "L2" for ½‖Av − f‖² in that norm, the first being the energy
            gap by (44); or "collocation" for half the mean of (Av − f)² over `points`.
        points: The collocation points, of shape (n, d).
        penalty: Adds δ(Σ|w_j|)² to the loss, as in (41). That biases the state, so a stationary
            point of the penalized loss then counts as converged.
        tol: The relative H¹ error to reach. With None the run goes on until it stalls or its
            budget ends, and neither counts as converged nor warns, unless it diverges.
        steps: The budget of one descent: by default 200 for "varpro" (2,000 with a penalty),
            500 for "lm", 2,000 for "lbfgs", 5,000 for "flow", and otherwise 10,000.
        learning_rate: For "gd" (by default the inverse curvature at the start) and "adam" (0.01).
            The defaults measure weights in the power of ten nearest to ‖u‖/‖G‖.
        time: The final time of "flow"; by default 1e12 over the largest curvature at the start.
        seed: Fixes the random starts.
        restarts: How many more starts to try while `tol` is missed. By default 24 / (Pd)
            for "varpro" from a random start up to P = 8, with d counted up to 3, and otherwise
            none. The history is that of the best descent.
        progress: Whether to show a progress bar once a run has lasted five seconds.

    >>> from coercivity import gaussian_derivative
    >>> fit = train(Problem.from_solution(gaussian_derivative(1)), width=2)
    >>> fit.converged, fit.relative_error < 1e-8, bool(fit.history.weight_norm[-1] > 1000)
    (True, True, True)
    """
    check_problem(problem)
    width = _checked_width(problem, width, start)
    check_scale(problem)
    problem = _summable(problem)
    method = Optimizer(optimizer, steps, learning_rate, time, penalized=penalty is not None)
    tol = None if tol is None else checks.positive("tol", tol)
    rng = np.random.default_rng(checks.integer("seed", seed, 0))
    if restarts is None:
        is_cheap = method.name == "varpro" and start is None and width <= 8
        restarts = 24 // (width * min(problem.dim, 3)) if is_cheap else 0
    restarts = checks.integer("restarts", restarts, 0)
    if points is not None:
        most = MAX_COLLOCATION_ENTRIES // (width * (problem.dim + 1))
        count = len(checks.points("points", points, problem.dim))
        checks.integer("At this width, the number of points", count, 1, most)
    objective = Loss(problem, loss, points, penalty)
    goal = None if tol is None else tol * (problem.solution_norm or 1.0)

    best: Run | None = None
    with progress_bar(show=progress, total=method.steps) as bar:
        for attempt in range(restarts + 1):
            bar.update(-bar.n)
            if attempt == 0 and start is not None:
                initial = np.asarray(start.weights), np.asarray(start.centers)
            else:
                # Every other restart moves only the least useful neuron of the best state.
                kept = None
                if best is not None and attempt % 2 and width > 1:
                    kept = without_weakest(best.checkpoints[-1][1], problem)
                initial = draw_start(problem, width, rng, kept)
            settings: dict[str, Any] = {"steps": method.steps, "axis": method.axis}
            run = Run(objective, *initial, goal=goal, advance=bar.update, **settings)
            method.finish(run)
            if best is None or run.ending == "tolerance" or _improves(run, best):
                best = run
            if run.ending == "tolerance":
                break
    assert best is not None
    fit = judge(best, method, tol)
    return fit if tol is None and best.ending != "diverged" else fit.warn_unless_converged()


def _summable(problem: Problem) -> Problem:
    """The same problem, with jets for any neurons of its own that cancel beyond float64."""
    if not any(isinstance(atom, Mixture) for _, atom in problem.solution.terms):
        return problem
    return Problem(without_cancellation("The solution", problem.solution))


def _improves(run: Run, best: Run) -> bool:
    """Whether `run` found a better minimum, and not just the same one with other rounding."""
    return run.final_loss < (1 - 1e-7) * best.final_loss


def _checked_width(problem: Problem, width: int | None, start: Mixture | None) -> int:
    if start is not None:
        checks.instance("start", start, Mixture, "cg.Mixture(weights, centers)")
        check_pair(start, problem.solution, names=("start", "The problem"))
        if start.time != 1:
            raise ValueError(f"start must be made of G, with time=1, but has time={start.time}.")
        if max(np.abs(start.weights).max(), np.abs(start.centers).max()) >= 1e90:
            raise ValueError(
                "start has a weight or center of 1e90 or more; start from smaller ones."
            )
        if width is not None and checks.integer("width", width) != start.width:
            raise ValueError(f"width is {width}, but start has {start.width} neurons; give one.")
        width = start.width
    if width is None:
        raise TypeError("Give the number of neurons, as in width=2, or a mixture as start.")
    most = min(MAX_WIDTH, MAX_PARAMETERS // (problem.dim + 1))
    return checks.integer("width", width, 1, most)
