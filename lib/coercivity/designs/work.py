"""The cost of a computation as a count of operations, which unlike a clock can be repeated."""

import inspect
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import CodeType, FrameType
from typing import Any

import numpy as np

from coercivity.core import heat, hermite
from coercivity.designs.placement import sweep

Price = Callable[[dict[str, Any], Any], int]
"""The operations of one call, from its local variables and its result."""


def count_work(job: Callable[[], Any]) -> int:
    """The leading operations of `job()`, at the same prices whatever the method.

    Factoring an m × n matrix costs m·n·min(m, n) times a round constant: 1/6 for Cholesky's
    method, 1/3 for a linear system, 1 for QR or an inverse, 5 for eigenvectors and 10 for an SVD.
    A value of a neuron or of a Hermite function, a coordinate of a distance in Lloyd's algorithm,
    and an entry of a sparse product cost one each. All else is left out, so compare orders of
    magnitude. The job runs twice: the first run fills the tables that all later ones share.

    >>> count_work(lambda: np.linalg.qr(np.ones((30, 10))))
    3000
    """
    prices, total = _prices(), 0

    def charge(frame: FrameType, event: str, result: Any) -> None:
        nonlocal total
        if event == "return" and (price := prices.get(frame.f_code)):
            total += price(frame.f_locals, result)

    job()
    # A profile hook belongs to one thread, so this leaves the caller's own profiler alone.
    with ThreadPoolExecutor(1, initializer=sys.setprofile, initargs=(charge,)) as pool:
        pool.submit(job).result()
    return total


def _prices() -> dict[CodeType, Price]:
    linalg = np.linalg
    constants = {linalg.cholesky: 1 / 6, linalg.solve: 1 / 3, linalg.qr: 1, linalg.inv: 1}
    constants |= {linalg.eigh: 5, linalg.svd: 10}
    prices: dict[Any, Price] = {routine: _factoring(c) for routine, c in constants.items()}
    prices[heat.kernel] = lambda _, values: np.size(values)
    prices[hermite.factored] = lambda _, result: np.size(result[0])
    prices[hermite.Stencil.apply] = lambda local, _: len(local["self"].entries)
    prices[sweep] = lambda local, moved: np.size(local["mass"]) * np.size(moved)
    return {inspect.unwrap(function).__code__: price for function, price in prices.items()}


def _factoring(constant: float) -> Price:
    return lambda local, _: round(constant * np.size(local["a"]) * min(np.shape(local["a"])[-2:]))
