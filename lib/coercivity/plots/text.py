"""Tables, source listings, and the check that ties a number in the prose to the code."""

import inspect
import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from coercivity.core import checks


@dataclass(frozen=True, repr=False)
class Markdown:
    """Text that a notebook renders and a terminal prints."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


def table(columns: Mapping[str, Iterable], formats: str | list[str] = ".4g") -> Markdown:
    """Tabulate columns given by heading. Text stays text, apart from ``$...$`` mathematics.

    `formats` is one format specification for the floats of all columns, or one for each.

    >>> table({"$h$": [1.0, 0.5], "error": [0.25, 0.0625]}, ["g", ".2e"])
    | $h$ | error |
    | --: | --: |
    | 1 | 2.50e-01 |
    | 0.5 | 6.25e-02 |
    """
    checks.instance("columns", columns, Mapping, '{"heading": [1.0, 2.0]}')
    for heading, column in columns.items():
        if isinstance(column, str) or not np.iterable(column):
            raise TypeError(f"Column {heading!r} must be a list or array, got {column!r}.")
    values = [[plain(value) for value in column] for column in columns.values()]
    specs = [formats] * len(values) if isinstance(formats, str) else formats
    lengths = [len(column) for column in values]
    if len(set(lengths)) != 1:
        raise ValueError(f"columns must be one or more of equal length, got lengths {lengths}.")
    if len(specs) != len(values):
        raise ValueError(f"formats has {len(specs)} entries for {len(values)} columns.")
    rules = [":--" if all(isinstance(v, str) for v in column) else "--:" for column in values]
    body = [[_entry(v, spec) for v in column] for column, spec in zip(values, specs, strict=True)]
    rows = [[_escape(str(heading)) for heading in columns], rules, *zip(*body, strict=True)]
    return Markdown("\n".join(f"| {' | '.join(row)} |" for row in rows))


def plain(value: Any) -> Any:
    """Python's own number for a NumPy or JAX scalar, or for a row of an (N, 1) column."""
    return value.item() if getattr(value, "shape", None) in [(), (1,)] else value


def _entry(value: Any, spec: str) -> str:
    is_inexact = isinstance(value, float | complex | np.inexact)
    return format(value, spec) if is_inexact else _escape(str(value))


def _escape(text: str) -> str:
    parts = re.split(r"(\$[^$]+\$)", " ".join(text.split()))
    parts[::2] = [re.sub(r"([\\`*_{}\[\]<>|&$])", r"\\\1", part) for part in parts[::2]]
    # A bar would end the table's cell, even inside mathematics.
    parts[1::2] = [part.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}") for part in parts[1::2]]
    return "".join(parts)


def show_source(*definitions: Any, docstring: bool = True) -> Markdown:
    """List the real source of functions or classes, jitted or not, without their doctests.

    With ``docstring=False`` the docstrings are left out altogether.
    """
    listings = []
    for definition in definitions:
        source = textwrap.dedent(inspect.getsource(definition))
        if docstring:
            source = re.sub(r'(?s)\n\s*>>> .*?(\n *""")', r"\1", source)
            source = re.sub(r'(?m)^( +r?""".+)\n *"""', r'\1"""', source)
        else:
            source = re.sub(r'(?ms)^ +r?""".*?"""\n', "", source)
        listings.append(source)
    return Markdown("````python\n" + "\n\n".join(listings) + "````")


_NUMBER = re.compile(
    r"(?P<digits>[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)\.?\d*(?:e[-+]?\d+)?(?!\d*\^))?"
    r"(?:(?:\\times|\\cdot)?10\^\{?(?P<power>[-+]?\d+)\}?)?"
    r"(?P<percent>\\?%)?"
)


def quoted(text: str, value: Any) -> None:
    r"""Raise unless `value` rounds to `text`, a number exactly as the prose writes it.

    A bare power of ten stands for an order of magnitude: the nearest power to `value`.

    >>> quoted("3.14", np.pi)
    >>> quoted(r"2.5\times10^{-3}", 0.00248)
    >>> quoted("12%", 0.1234)
    >>> quoted("10^{-8}", 2e-8)
    >>> quoted("3.15", np.pi)
    Traceback (most recent call last):
    AssertionError: The prose says 3.15, but the code gives 3.141592654.
    """
    checks.instance("text", text, str, '"0.35", in quotes, so that its last digit is known')
    match = _NUMBER.fullmatch(re.sub(r"\s|\\,|\{,\}", "", text).replace("−", "-"))
    if not match or not (match["digits"] or match["power"]):
        raise ValueError(rf"text must be a number such as 0.35, 12% or 2\times10^3, got {text!r}.")
    power = int(match["power"] or 0) - (2 if match["percent"] else 0)
    value = float(plain(np.asarray(value)))
    if match["digits"]:
        number = Decimal(match["digits"].replace(",", "")).scaleb(power)
        last_place = 10.0 ** int(number.as_tuple().exponent)
        agrees = abs(value - float(number)) <= 0.5 * last_place * (1 + 1e-9)
    else:
        agrees = 10 ** (power - 0.5) <= value <= 10 ** (power + 0.5)
    if not agrees:
        raise AssertionError(f"The prose says {text}, but the code gives {value:.10g}.")
