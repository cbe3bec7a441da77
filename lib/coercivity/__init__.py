"""Gaussian neural solvers for -Δu + u = f, with errors that can be trusted.

Importing this package turns on float64 in JAX. The solvers, and topic modules such as
`coercivity.rates`, load on first use.
"""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

import jax

from coercivity.core.distances import distance, norm
from coercivity.core.fit import ConvergenceWarning, Fit, History
from coercivity.core.function import Function
from coercivity.core.jet import Jet, gaussian_derivative
from coercivity.core.mixture import Mixture
from coercivity.core.problem import Problem
from coercivity.core.products import gram, inner, neuron_inner
from coercivity.core.state import Combination, State

if TYPE_CHECKING:
    from coercivity.core.realization import realize
    from coercivity.core.renormalization import renormalize
    from coercivity.core.solver import solve
    from coercivity.core.training import train

jax.config.update("jax_enable_x64", True)

__all__ = [
    "Combination",
    "ConvergenceWarning",
    "Fit",
    "Function",
    "History",
    "Jet",
    "Mixture",
    "Problem",
    "State",
    "distance",
    "gaussian_derivative",
    "gram",
    "inner",
    "neuron_inner",
    "norm",
    "realize",
    "renormalize",
    "solve",
    "train",
]

_ON_FIRST_USE = {
    "realize": "realization",
    "renormalize": "renormalization",
    "solve": "solver",
    "train": "training",
}


def _topics() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def __getattr__(name: str) -> Any:
    if name in _ON_FIRST_USE:
        return getattr(importlib.import_module(f"{__name__}.core.{_ON_FIRST_USE[name]}"), name)
    if name in _topics():
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_topics()]
