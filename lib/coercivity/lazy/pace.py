"""The length of a training step, when the caller leaves it to the library."""

from dataclasses import dataclass

import numpy as np

from coercivity.lazy.gram import grams
from coercivity.lazy.network import Network
from coercivity.lazy.samples import Samples

_STALE = 0.1  # weights that have moved by this share of their size have other Gram matrices


def natural_step(network: Network, samples: Samples) -> float:
    """1/λ_max(H + H̃): half the largest step at which the linear dynamics are stable."""
    largest = float(np.linalg.eigvalsh(np.add(*grams(network, samples)))[-1])
    return 1 / largest if largest > np.finfo(float).tiny else 1.0


@dataclass
class Pace:
    """The step `usual`, shortened where it would be unsafe if `stride` is given.

    A lazy network keeps `usual` throughout. Large labels make the weights grow, and λ_max with
    them, until a step chosen at the start oscillates.

    Attributes:
        usual: The longest step.
        stride: The share of its size by which a layer may move in one step.
        multiple: The longest step as a multiple of `natural_step` at the latest weights.
        stable: That step, once the weights have moved far enough for it to be computed.
    """

    usual: float
    stride: float | None = None
    multiple: float = 1.5
    stable: float = np.inf
    _traveled: float = 0.0

    def step(self, network: Network, samples: Samples, slopes: list[np.ndarray]) -> float:
        """The next step from `network`, where the loss has the gradients `slopes`."""
        if self.stride is None:
            return self.usual
        if self._traveled > _STALE:
            self.stable, self._traveled = self.multiple * natural_step(network, samples), 0.0
        speed = max(map(_relative, slopes, (network.trunk, network.branch)))
        step = min(self.usual, self.stable, self.stride / speed if speed else np.inf)
        self._traveled += step * speed
        return step


def _relative(slope: np.ndarray, weights: np.ndarray) -> float:
    return float(np.abs(slope).max() / (np.abs(weights).max() or 1.0))
