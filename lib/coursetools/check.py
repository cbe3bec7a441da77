"""The checks that problem sets run on a student's answers. Imports only NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

PASSED = "All checks in this cell passed."


class CheckFailed(AssertionError):
    """A wrong answer. `lesson` may be shown for a hidden check; `evidence` may not."""

    def __init__(self, lesson: str, evidence: str = "") -> None:
        super().__init__(f"{lesson}\n{evidence}".strip())
        self.lesson = lesson

    def _render_traceback_(self) -> list[str]:
        # IPython shows this instead of a traceback through the checking code.
        return [f"Not yet. {self}"]


def that(condition: ArrayLike, message: str) -> None:
    """Fail with `message` unless `condition` has entries and all of them are true.

    >>> that([1 < 2, 2 < 3], "The errors must increase.")
    """
    entries = np.asarray(condition)
    if isinstance(condition, Iterator):  # which would count as true, whatever it yields
        entries = np.array(list(condition))
    if entries.size == 0 or not entries.all() or (entries != entries).any():
        raise CheckFailed(message)


def close(
    got: Any, expected: ArrayLike, message: str, rtol: float = 1e-8, atol: float = 0.0
) -> None:
    """Fail unless max |got - expected| <= atol + rtol * max |expected|, in equal shapes.

    >>> close(0.1 + 0.2, 0.3, "Add the two numbers.")
    """
    target = np.asarray(expected)
    if not np.isfinite(target).all():
        raise CheckFailed(message, "The value to compare with is NaN or infinite.")
    values = _numbers(got, target.shape, message)
    difference = np.max(np.abs(values - target), initial=0.0)
    allowed = atol + rtol * np.max(np.abs(target), initial=0.0)
    if not difference <= allowed:  # a tolerance computed from the answer may be NaN
        raise CheckFailed(
            message,
            f"Got      {_brief(values)}\nExpected {_brief(target)}\n"
            f"They differ by {difference:.2g}; up to {allowed:.2g} is accepted.",
        )


def slope(x: ArrayLike, y: Any, expected: float, message: str, tol: float = 0.1) -> None:
    """Fail unless the least-squares slope of log y against log x is `expected` +- `tol`.

    >>> slope([1, 2, 4], [3, 12, 48], 2, "The error is of second order.")
    """
    values = _numbers(y, np.shape(x), message)
    if np.iscomplexobj(values) or (values <= 0).any():
        raise CheckFailed(message, f"A rate needs positive values; got {_brief(values)}.")
    fitted = np.polyfit(np.log(x), np.log(values), 1)[0]
    if not abs(fitted - expected) <= tol:
        raise CheckFailed(
            message, f"The log-log slope is {fitted:.2f}; expected {expected:g} ± {tol:g}."
        )


def passed() -> None:
    """End a check. The grader gives points only to a check that got this far."""
    print(PASSED)


def _numbers(got: Any, shape: tuple[int, ...], message: str) -> NDArray[Any]:
    if got is None:
        raise CheckFailed("Your function returned None. Is a `return` missing?")
    try:
        values = np.asarray(got, dtype=complex)
    except (TypeError, ValueError):
        raise CheckFailed(
            f"Expected numbers of shape {shape}, but got a {type(got).__name__}. {message}"
        ) from None
    if values.size == 1 == np.prod(shape):
        values = values.reshape(shape)
    if values.shape != shape:
        raise CheckFailed(f"Expected shape {shape}, but got {values.shape}. {message}")
    if not np.isfinite(values).all():
        raise CheckFailed(f"Your result contains NaN or infinity. {message}")
    return values if values.imag.any() else values.real


def _brief(values: NDArray[Any]) -> str:
    return np.array2string(values, precision=10, threshold=8, edgeitems=2)
