"""One checkpoint of a user's model, split into numbers that JAX traces and the rest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import Array
from coercivity.core.formula import strict_indexing

Apply = Callable[[Any, Array], Array]


class Architecture(NamedTuple):
    """All of a model but its real parameters. Checkpoints that share it share one compilation."""

    apply: Apply
    structure: Any
    fixed: tuple[Any, ...]

    def value(self, arrays: list[Array], x: Array) -> Array:
        """The model at one point of shape (d,)."""
        remaining = iter(arrays)
        leaves = [next(remaining) if leaf is None else leaf for leaf in self.fixed]
        try:
            with strict_indexing():
                output = jnp.asarray(self.apply(self.structure.unflatten(leaves), x))
        except IndexError as error:
            raise ValueError(
                f"apply reads past the end of an array: {error}. It is given one point of shape "
                f"{x.shape}, so check the dimension of the problem."
            ) from error
        except jax.errors.JAXTypeError as error:
            raise TypeError(
                f"apply cannot be traced by JAX ({type(error).__name__}). Write it with "
                "jax.numpy in place of numpy or math, and jnp.where in place of if."
            ) from error
        if output.size != 1 or jnp.iscomplexobj(output):
            raise ValueError(
                f"apply must return one real number for one point of shape {x.shape}, but returns "
                f"{output.dtype} of shape {output.shape}."
            )
        return output.reshape(()).astype(float)


class Network(NamedTuple):
    """A model at one checkpoint, and the norm of each of its numerical leaves."""

    architecture: Architecture
    arrays: list[Array]
    norms: dict[str, float]


def split(apply: Apply, parameters: Any, name: str) -> Network:
    """Separate the arrays in `parameters` from other leaves, such as activation functions."""
    leaves, structure = jax.tree.flatten_with_path(parameters)
    arrays, fixed, norms = [], [], {}
    for path, leaf in leaves:
        is_array = isinstance(leaf, np.ndarray | np.generic | jax.Array | float | complex)
        # Whole numbers count, since 2 may stand for 2.0. Flags and random keys do not.
        if (is_array or isinstance(leaf, int)) and _is(leaf, jnp.inexact, jnp.signedinteger):
            sizes = np.abs(leaf) if _is(leaf, jnp.complexfloating) else leaf
            values = checks.array(name + jax.tree_util.keystr(path), sizes)
            label = jax.tree_util.keystr(path, simple=True, separator=".") or "parameters"
            norms[label] = float(np.hypot.reduce(np.abs(values).ravel(), initial=0.0))
            leaf = values if _is(leaf, jnp.floating) else leaf  # integers may serve as indices
        if is_array:
            arrays.append(leaf)
        fixed.append(None if is_array else leaf)
    if not norms:
        raise ValueError(
            f"{name} holds no numbers. Give a sequence of parameter pytrees, "
            "one for each checkpoint."
        )
    return Network(Architecture(apply, structure, tuple(fixed)), arrays, norms)


def _is(leaf: Any, *kinds: Any) -> bool:
    dtype = leaf.dtype if hasattr(leaf, "dtype") else np.dtype(type(leaf))
    return any(jnp.issubdtype(dtype, kind) for kind in kinds)
