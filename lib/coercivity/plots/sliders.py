"""The values that a widget's slider runs over."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from coercivity.plots.text import plain


class Slider:
    """A slider over `values`, which are numbers or strings.

    `label` is plain text and defaults to the argument's name. The slider starts at the value
    nearest to `start`, or in the middle. `format` is how floats are shown beside it. A mapping
    gives each value a name to show instead.

    >>> slider = Slider(np.geomspace(1, 0.001, 4), label="spacing h", start=0.1)
    >>> slider.names, slider.start
    (['1', '0.1', '0.01', '0.001'], 1)
    """

    def __init__(
        self,
        values: Iterable,
        label: str | None = None,
        *,
        start: Any = None,
        format: str = ".3g",
    ) -> None:
        if isinstance(values, str) or not np.iterable(values):
            raise TypeError(f"values must be a list, range or array, got {values!r}.")
        if _is_min_max_step(values):
            raise ValueError(
                f"values must be the slider's own values, and {values} looks like (min, max, "
                "step); pass np.arange(min, max, step), or a list."
            )
        if isinstance(values, Mapping):
            keys, self.values = list(values), list(values.values())
        else:
            keys = self.values = [plain(value) for value in values]
        if len(keys) < 2:
            raise ValueError(f"A slider needs at least two values, got {len(keys)}.")
        if any(isinstance(key, float) and np.isnan(key) for key in keys):
            raise ValueError(f"values must not contain NaN, got {keys}.")
        self.names = [f"{key:{format}}" if isinstance(key, float) else str(key) for key in keys]
        if len(set(self.names)) < len(keys):
            raise ValueError(
                f"values must differ as shown, got {self.names}; drop repeats or widen format."
            )
        self.label = None if label is None else str(label)
        self.start = len(keys) // 2 if start is None else _position(plain(start), keys)


def values_at(sliders: Mapping[str, Slider], positions: Iterable[int]) -> dict[str, Any]:
    """The arguments that named sliders stand for at these positions."""
    return {name: s.values[i] for (name, s), i in zip(sliders.items(), positions, strict=True)}


def _is_min_max_step(values: Any) -> bool:
    """Whether the values are a range as ipywidgets' `interact` takes it."""
    match values:
        case tuple((Real() as low, Real() as high, Real() as step)):
            return 0 < float(step) < min(float(high), float(high) - float(low))
    return False


def _position(start: Any, keys: list) -> int:
    if start in keys:
        return keys.index(start)
    if all(isinstance(key, Real) for key in [start, *keys]) and np.isfinite(start):
        return int(np.argmin(np.abs(np.array(keys) - start)))
    raise ValueError(f"start must be one of {keys}, got {start!r}.")
