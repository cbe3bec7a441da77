"""The comparison that the paper's §9 asks for: six ways to spend P neurons."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import process_time

from numpy.typing import ArrayLike

from coercivity import galerkin
from coercivity.core import checks
from coercivity.core.fit import Fit
from coercivity.core.problem import Problem, check_problem
from coercivity.core.progress import progress_bar
from coercivity.core.solver import solve
from coercivity.core.training import train
from coercivity.designs.placement import MAX_WIDTH, footprint
from coercivity.designs.trials import Comparison, Trial

METHODS = ("random", "lloyd", "grid", "trained", "penalized", "renormalized")
_UNSEEDED = ("grid", "renormalized")


def compare(
    problem: Problem,
    widths: ArrayLike,
    methods: str | Sequence[str] = METHODS,
    *,
    seeds: int = 3,
    steps: int = 10,
    penalty: float = 1e-8,
    progress: bool = True,
) -> Comparison:
    """Run each method at each width, and from `seeds` seeds if it draws random numbers.

    Args:
        problem: The equation, in dimension 1, 2 or 3.
        widths: The numbers of neurons, at most 512. A grid needs them to be powers n^d.
        methods: Any of "random", "lloyd" and "grid" (the best weights on the fixed centers of
            `Footprint`), "trained" (`train` by variable projection, from one start), "penalized"
            (the same with δ(Σ|w_j|)² added) and "renormalized" (`solve`). By default all six.
        seeds: How many seeds.
        steps: The budget of each training run.
        penalty: The δ of "penalized".
        progress: Whether to show a progress bar once the work has lasted five seconds.

    >>> from coercivity.designs import target
    >>> study = compare(target("smooth"), [64], ["grid", "renormalized"])
    >>> [f"{trial.method} {trial.error:.0e}" for trial in study]
    ['grid 3e-03', 'renormalized 3e-05']
    """
    check_problem(problem)
    sizes = [checks.integer("widths", n, 1, MAX_WIDTH) for n in checks.vector("widths", widths)]
    listed = (
        methods if isinstance(methods, Iterable) and not isinstance(methods, str) else [methods]
    )
    names = [checks.choice("methods", name, METHODS) for name in listed]
    if not names:
        raise ValueError(f"methods is empty; give some of {', '.join(map(repr, METHODS))}.")
    seeds, steps = checks.integer("seeds", seeds, 1, 10**4), checks.integer("steps", steps)
    penalty, density = checks.positive("penalty", penalty), footprint(problem)
    grids = {width: density.grid(width) for width in sizes if "grid" in names}

    project = partial(galerkin.project, problem)
    descend = partial(train, problem, tol=None, steps=steps, restarts=0, progress=False)
    runners: dict[str, Callable[[int, int], Fit]] = {
        "random": lambda width, seed: project(density.random(width, seed=seed)),
        "lloyd": lambda width, seed: project(density.lloyd(width, seed=seed)),
        "grid": lambda width, seed: project(grids[width]),
        "trained": lambda width, seed: descend(width, seed=seed),
        "penalized": lambda width, seed: descend(width, seed=seed, penalty=penalty),
        "renormalized": lambda width, seed: solve(problem, width=width),
    }

    def run(method: str, width: int, seed: int) -> Trial:
        job, start = partial(runners[method], width, seed), process_time()
        fit = job()
        return Trial(
            method=method,
            width=width,
            seed=seed,
            seconds=process_time() - start,
            fit=fit,
            problem=problem,
            rerun=job,
        )

    jobs = [
        (method, width, seed)
        for method in dict.fromkeys(names)
        for width in dict.fromkeys(sizes)
        for seed in range(1 if method in _UNSEEDED else seeds)
    ]
    bar = progress_bar(jobs, show=progress)
    return Comparison(tuple(run(*job) for job in bar))
