"""Arguments as users type them, turned into float64 or refused with the reason.

Under `jit` the shapes are still checked; the values cannot be.
"""

from collections.abc import Collection
from typing import Any

import jax.numpy as jnp
import numpy as np

from coercivity.core.arrays import Array, is_traced, namespace

MAX_DIM = 256
"""Squared norms carry the factor (8π)^(-d/2), which float64 loses soon after this dimension."""


class TooLargeError(ValueError):
    """The work would pass a stated size limit."""


def array(name: str, value: Any) -> Array:
    """A float64 copy of `value`, which must hold finite real numbers."""
    try:
        values = namespace(value).asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths; give a regular array.") from None
    if values.dtype.kind == "O" and all(isinstance(item, int | float) for item in values.flat):
        values = values.astype(float)  # Python integers past 2**63
    if values.dtype.kind not in "biuf" and not jnp.issubdtype(values.dtype, jnp.floating):
        raise TypeError(f"{name} must hold real numbers, but is {_describe(value)}.")
    values = values.astype(float)
    if not is_traced(values) and not np.isfinite(values).all():
        where = np.argwhere(~np.isfinite(values))[0].tolist()
        raise ValueError(
            f"{name} must be finite, but {name}{where or ''} is {values[tuple(where)]}. "
            "Remove or replace that value."
        )
    return values


def vector(name: str, value: Any, length: int | None = None) -> Array:
    """A nonempty vector of shape (n,), from that, a column or a single number."""
    values = array(name, value)
    if values.shape[1:] not in ((), (1,)) or values.size == 0:
        raise ValueError(
            f"{name} must be a nonempty vector of shape (n,), but has shape {values.shape}."
        )
    if length is not None and values.size != length:
        raise ValueError(f"{name} must have {length} entries, but has {values.size}.")
    return values.reshape(-1)


def points(name: str, value: Any, dim: int | None = None) -> Array:
    """A nonempty set of points of shape (n, d), where shape (n,) means d = 1."""
    values = array(name, value)
    if values.size == 0:
        raise ValueError(f"{name} is empty (shape {values.shape}); give at least one point.")
    shaped = values.reshape(-1, 1) if values.ndim < 2 else values
    if shaped.ndim != 2 or dim not in (None, shaped.shape[1]):
        raise ValueError(
            f"{name} must have shape (n, {dim or 'd'}), one point a row, "
            f"but has shape {values.shape}."
        )
    integer(f"The dimension of {name}", shaped.shape[1], 1, MAX_DIM)
    return shaped


def number(name: str, value: Any) -> float:
    """One finite real number."""
    if type(value) in (int, float) and abs(value) < 1e300:
        return float(value)
    values = array(name, value)
    if values.size != 1:
        raise ValueError(f"{name} must be one number, but has shape {values.shape}.")
    return float(values.reshape(()))


def positive(name: str, value: Any) -> float:
    """One finite number above zero."""
    checked = number(name, value)
    if checked <= 0:
        raise ValueError(f"{name} must be positive, but is {checked}.")
    return checked


def between(name: str, value: Any, low: float, high: float) -> float:
    """One positive number from `low` to `high`. A limit rounded to float32 still counts."""
    checked = positive(name, value)
    if not low * (1 - 1e-7) <= checked <= high * (1 + 1e-7):
        raise ValueError(
            f"{name} must be from {low:g} to {high:g}, where float64 gives a reliable result, "
            f"but is {checked:.8g}."
        )
    return checked


def integer(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    """One whole number from `minimum` to `maximum`; 3.0 counts as 3."""
    checked = number(name, value)
    if not checked.is_integer():
        raise ValueError(f"{name} must be a whole number, but is {checked}.")
    if checked < minimum:
        raise ValueError(f"{name} must be at least {minimum}, but is {int(checked)}.")
    if maximum is not None and checked > maximum:
        raise ValueError(f"{name} must be at most {maximum}, but is {int(checked)}.")
    return int(checked)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """One of `options`, whatever its case and surrounding spaces."""
    for option in options:
        if isinstance(value, str) and value.strip().casefold() == option.casefold():
            return option
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, but is {value!r}.")


def instance(name: str, value: Any, kind: type, example: str) -> None:
    """Refuse a `value` that is not a `kind`, showing how to make one."""
    if not isinstance(value, kind):
        raise TypeError(
            f"{name} must be a {kind.__name__}, such as {example}, but is {_describe(value)}."
        )


def _describe(value: Any) -> str:
    return f"{repr(value)[:60]} of type {type(value).__name__}"
