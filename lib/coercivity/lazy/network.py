"""The shallow branch–trunk ReLU network, which maps a function f to a function N(f)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from coercivity.core import checks
from coercivity.core.arrays import BLOCK_ENTRIES, is_traced
from coercivity.lazy.samples import MAX_ENTRY, Samples, as_rows, require_room, require_samples


class Network(NamedTuple):
    """N(f)(y) = m^(−1/2) Σ_l [p^(−1/2) Σ_k s_lk σ(b_lk·f)] σ(c_l·y), with σ = ReLU.

    The neuron index l is the last axis, so that NumPy's inner loops run along the width.

    Attributes:
        trunk: The weights c_l.
        branch: The weights b_lk.
        signs: The signs s_lk, which are never trained.
    """

    trunk: Float[np.ndarray, "D m"]
    branch: Float[np.ndarray, "p q m"]
    signs: Float[np.ndarray, "p m"]

    @property
    def width(self) -> int:
        """The number m of trunk neurons."""
        return self.trunk.shape[-1]

    def branch_features(
        self, inputs: Float[np.ndarray, "n1 q"]
    ) -> tuple[Float[np.ndarray, "n1 m"], Float[np.ndarray, "p n1 m"]]:
        """The brackets B_il of the formula, and the gates g with ∂B_il/∂b_lk = g_kil f_i."""
        drive = inputs @ self.branch
        gates = (drive > 0) * (self.signs[:, None, :] / len(self.signs) ** 0.5)
        return (gates * drive).sum(axis=0), gates

    def __call__(self, inputs: ArrayLike, points: ArrayLike) -> Float[np.ndarray, "n1 n2"]:
        """The values N(f_i)(y_j), one row an input. For a ReLU³ trunk use `parabolic_states`."""
        return residual(self, Samples.unlabeled(inputs, points))


def require_match(network: Network, samples: Samples) -> None:
    """Raise unless `network` can be evaluated on `samples`."""
    checks.instance("network", network, Network, "lazy.initialize(samples, 256)")
    _require_weights(network)
    require_samples(samples)
    q = as_rows("inputs", samples.inputs, MAX_ENTRY).shape[1]
    dim = as_rows("points", samples.points, MAX_ENTRY).shape[1]
    if (q, dim) != (network.branch.shape[1], len(network.trunk)):
        raise ValueError(
            f"The network takes inputs of length {network.branch.shape[1]} and points of length "
            f"{len(network.trunk)}, but these have lengths {q} and {dim}. "
            "Build it with initialize(samples, width)."
        )


def feature_count(network: Network, samples: Samples) -> int:
    """How many numbers each neuron adds to the largest array of features."""
    return max(len(network.signs) * len(samples.inputs), samples.points.size)


def blocks(network: Network, size: int) -> Iterator[Network]:
    """The neurons `size` at a time, so that a sum over them needs memory for no more."""
    for start in range(0, network.width, size):
        yield Network(*(array[..., start : start + size] for array in network))


def _require_weights(network: Network) -> None:
    for name, array in zip(Network._fields, network, strict=True):
        if not hasattr(array, "shape"):
            raise TypeError(f"network.{name} is a {type(array).__name__}; wrap it in np.array.")
        if not is_traced(array) and not np.isfinite(array).all():
            raise ValueError(f"network.{name} holds weights that are NaN or infinite.")
    trunk, branch, signs = (array.shape for array in network)
    if len(branch) != 3 or 0 in branch or (trunk[1:], signs) != (branch[2:], branch[::2]):
        raise ValueError(
            "The network's trunk, branch and signs must have shapes (D, m), (p, q, m) and (p, m), "
            f"but have shapes {trunk}, {branch} and {signs}."
        )


def initialize(
    samples: Samples, width: int, *, branches: int = 4, seed: int = 0, paired: bool = False
) -> Network:
    """A network for `samples` with N(0, I) weights and fair random signs.

    Args:
        samples: The data, which fix the lengths of the weight vectors.
        width: The number m of trunk neurons.
        branches: The number p of branch neurons that feed each of them.
        seed: Fixes the draw.
        paired: Give each neuron a twin with opposite signs, so that N = 0 at the start.
    """
    require_samples(samples)
    width, branches = checks.integer("width", width), checks.integer("branches", branches)
    if paired and width % 2:
        raise ValueError(f"width must be even when paired=True, but is {width}.")
    q, dim = samples.inputs.shape[1], samples.points.shape[1]
    require_room("The weights", width * (branches * q + dim))
    rng = np.random.default_rng(checks.integer("seed", seed, minimum=0))
    drawn = width // 2 if paired else width
    trunk = rng.standard_normal((dim, drawn))
    branch = rng.standard_normal((branches, q, drawn))
    signs = rng.choice([-1.0, 1.0], (branches, drawn))
    if paired:
        return Network(np.tile(trunk, 2), np.tile(branch, 2), np.hstack([signs, -signs]))
    return Network(trunk, branch, signs)


def residual(network: Network, samples: Samples) -> Float[np.ndarray, "n1 n2"]:
    """The misfits r_ij = N(f_i)(y_j) − z_ij. JAX can differentiate it in the weights."""
    require_match(network, samples)
    count = feature_count(network, samples)
    # A loop would be unrolled under JAX, and compile for minutes.
    size = network.width if is_traced(network) else max(8, BLOCK_ENTRIES // 4 // count)
    require_room("The features", min(size, network.width) * count)
    total = sum(
        block.branch_features(samples.inputs)[0] @ samples.trunk_features(block.trunk)[0].T
        for block in blocks(network, size)
    )
    return total / network.width**0.5 - samples.labels


def gradient(
    network: Network, samples: Samples
) -> tuple[float, Float[np.ndarray, "D m"], Float[np.ndarray, "p q m"]]:
    """‖r‖², and the gradients of ½‖r‖² in the trunk weights and in the branch weights."""
    branch, gates = network.branch_features(samples.inputs)
    trunk, slopes = samples.trunk_features(network.trunk)
    scale = network.width**-0.5
    misfit = scale * (branch @ trunk.T) - samples.labels
    in_trunk = np.einsum("jm,jdm->dm", (scale * misfit.T) @ branch, slopes)
    in_branch = samples.inputs.T @ (gates * ((scale * misfit) @ trunk)[None])
    return float(np.sum(misfit**2)), in_trunk, in_branch
