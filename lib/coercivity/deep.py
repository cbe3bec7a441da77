"""A collision in the first layer of a deep network on (-2, 2). The paper's §7.

A `Network` is a list of layers from one input to one output, with the activation between them.
An `activation` is one of the names in `coercivity.activations`.
"""

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import linalg

from coercivity import activations
from coercivity.activations import QUOTIENT_RANGE, check_spacing
from coercivity.core import checks
from coercivity.core.checks import between
from coercivity.core.mesh import panels
from coercivity.core.mesh.halving import MAX_PANELS, until_settled

MAX_WIDTH, MAX_DEPTH = 2048, 32


class Layer(NamedTuple):
    """The affine map z -> weights @ z + biases."""

    weights: Float[np.ndarray, "outputs inputs"]
    biases: Float[np.ndarray, " outputs"]


Network = Sequence[Layer]
"""Layers from one input to one output, with the activation between them."""


def random_network(widths: Any = (3, 4), seed: int = 0) -> list[Layer]:
    """A network with these hidden widths, and normal parameters scaled to each layer's inputs."""
    hidden = [checks.integer("widths", n, 1, MAX_WIDTH) for n in checks.vector("widths", widths)]
    checks.integer("The number of widths", len(hidden), 1, MAX_DEPTH)
    rng = np.random.default_rng(checks.integer("seed", seed, 0))
    return [
        Layer(rng.normal(size=(outputs, inputs)) / math.sqrt(inputs), rng.normal(size=outputs))
        for inputs, outputs in itertools.pairwise([1, *hidden, 1])
    ]


def collide(network: Network, h: float) -> list[Layer]:
    """The network with its first neuron split into a pair that imitates σ'."""
    (a, b), (W, c), *later = _checked(network)
    h = between("h", h, *QUOTIENT_RANGE)
    first = Layer(np.vstack([a[:1], a]), np.hstack([b[0] + h, b[0] - h, b[1:]]))
    outgoing = W[:, :1] / (2 * h)
    second = Layer(np.hstack([outgoing, -outgoing, W[:, 1:]]), c)
    return [first, second, *later]


def evaluate(
    network: Network, x: Any, activation: str = "tanh", *, limit: bool = False
) -> Float[np.ndarray, "2 n"]:
    """The network's values and slopes at `x`; with `limit`, its first neuron is σ' and not σ."""
    layers = _inputs(_checked(network), checks.vector("x", x), activation, limit)
    return np.vstack(deque(layers, maxlen=1)[0])


def collision_error(network: Network, h: float, activation: str = "tanh") -> float:
    """The H¹ distance from `collide(network, h)` to its limit; σ is smooth, and 1e-4 ≤ h ≤ 1.

    >>> network = random_network(widths=(3, 4))
    >>> round(collision_error(network, 0.02) / collision_error(network, 0.01), 2)
    4.0
    """
    smooth = [name for name, known in activations.ACTIVATIONS.items() if known.smoothness > 4]
    activation = checks.choice("activation", activation, smooth)
    *hidden, last = _checked(network)
    network = [*hidden, Layer(last.weights, np.zeros(1))]  # that bias cancels, but for rounding
    split = collide(network, check_spacing(h))

    def measure(edges: np.ndarray) -> float:
        x, roots = panels.nodes(edges)
        defect = evaluate(split, x, activation) - evaluate(network, x, activation, limit=True)
        return float(linalg.norm((defect * roots[None]).ravel()))

    # No neuron, in any layer, may switch between two nodes.
    count, needed = 0, 8
    while count < needed and count <= MAX_PANELS:
        count = min(needed, MAX_PANELS + 1)
        edges = activations.HALF_LENGTH * np.linspace(-1, 1, count + 1)
        layers = _inputs(split, panels.nodes(edges)[0], activation, limit=False)
        *inner, output = ([np.abs(part).max() for part in layer] for layer in layers)
        steepest = max(slope for _, slope in inner)
        needed = 2 ** math.ceil(math.log2(max(steepest / 4, 8)))
    return until_settled("network", measure, edges, noise=1e-10 * max(output))


def parameter_norm(network: Network) -> float:
    """The Euclidean norm of all the weights and biases."""
    return math.hypot(*(linalg.norm(part.ravel()) for layer in _checked(network) for part in layer))


def _inputs(
    layers: list[Layer], x: np.ndarray, activation: str, limit: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield what each layer's activation receives, and its slope. The last is the output."""
    values, slopes = x[None], np.ones((1, len(x)))
    for depth, (weights, biases) in enumerate(layers):
        with np.errstate(over="ignore", invalid="ignore"):
            values, slopes = weights @ values + biases[:, None], weights @ slopes
        if not (np.isfinite(values).all() and np.isfinite(slopes).all()):
            raise ValueError(f"Layer {depth} of network overflows; scale its weights down.")
        yield values, slopes
        if depth < len(layers) - 1:
            sigma = activations.derivatives(activation, values)
            if limit and depth == 0:
                sigma[:2, 0] = sigma[1:3, 0]
            values, slopes = sigma[0], sigma[1] * slopes


def _checked(network: Network) -> list[Layer]:
    if not isinstance(network, Sequence) or len(network) < 2:
        raise ValueError("network must be a list of at least two layers; see random_network.")
    layers, inputs = [], 1
    for depth, layer in enumerate(network):
        if not isinstance(layer, tuple | list) or len(layer) != 2:
            raise TypeError(f"Layer {depth} of network must be a pair (weights, biases).")
        weights, biases = layer
        biases = checks.vector(f"The biases of layer {depth}", biases)
        weights = checks.array(f"The weights of layer {depth}", weights)
        shape = (1 if depth == len(network) - 1 else len(biases), inputs)
        if weights.shape != shape or len(biases) != shape[0]:
            raise ValueError(
                f"Layer {depth} needs weights of shape {shape} and {shape[0]} biases, "
                f"but has {weights.shape} and {len(biases)}."
            )
        layers.append(Layer(weights, biases))
        inputs = len(biases)
    return layers
