"""What the theorems of Xu, Li and Huang promise, and what can be measured against them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import ArrayLike, Float, Int

from coercivity.core import checks
from coercivity.lazy.degeneracy import diagnose
from coercivity.lazy.descent import descend
from coercivity.lazy.gram import frobenius, grams, limit_grams, smallest_eigenvalues
from coercivity.lazy.network import initialize
from coercivity.lazy.samples import Samples


def _spectral_gaps(samples: Samples) -> tuple[float, float]:
    diagnosis, gaps = diagnose(samples), smallest_eigenvalues(samples.inputs, samples.points)
    if diagnosis.nullity or min(gaps) == 0:
        cause = diagnosis if diagnosis.nullity else "some are nearly zero or nearly parallel"
        raise ValueError(f"The theorems need λ₀ > 0, but these samples have λ₀ = 0 ({cause}).")
    return gaps


def loss_bound(
    samples: Samples, time: ArrayLike, *, learning_rate: float | None = None
) -> Float[np.ndarray, "..."]:
    """The theorems' bound on ‖r(t)‖²/‖r(0)‖² for a wide enough network, with λ = λ₀ + λ̃₀.

    It is exp(−λt) for gradient flow, and (1 − ηλ/2)^k after k = t/η steps of size
    η = `learning_rate`.
    """
    rate, time = sum(_spectral_gaps(samples)), checks.array("time", time)
    if np.any(time < 0):
        raise ValueError(f"time must not be negative, but reaches {time.min():g}.")
    if learning_rate is None:
        return np.exp(-rate * time)
    step = checks.positive("learning_rate", learning_rate)
    if step * rate >= 2:
        raise ValueError(f"learning_rate must be below 2/λ = {2 / rate:.3g}, but is {step:g}.")
    return (1 - step * rate / 2) ** (time / step)


def theorem_width(samples: Samples, failure: float = 0.05) -> float:
    """The width that the theorems ask for, with their unknown constant set to one.

    It solves m = n⁴ log(n/δ) log³(m/δ) / (min(λ₀, λ̃₀)² (λ₀ + λ̃₀)²), where n = n₁n₂ and
    δ = `failure` is the probability that the guarantee may fail. The constant
    depends on the sizes of the samples and labels, so use this for data of size about one.
    """
    from scipy.optimize import fixed_point

    if checks.positive("failure", failure) >= 1:
        raise ValueError(f"failure is a probability and must be below 1, but is {failure}.")
    gaps, n = _spectral_gaps(samples), samples.labels.size
    if min(gaps) * sum(gaps) < 1e-100:
        raise ValueError(f"λ₀ = {gaps[0]:g} asks for a width past float64. Rescale the samples.")
    factor = n**4 * (np.log(n) - np.log(failure)) * (1 / min(gaps) / sum(gaps)) ** 2

    def required(width: np.ndarray) -> np.ndarray:
        return np.maximum(1, factor * (np.log(width) - np.log(failure)) ** 3)

    return float(fixed_point(required, 1e3 * max(factor, 1), method="iteration"))


class Drift(NamedTuple):
    """Three measures of laziness, one row a width and one column a seed.

    Attributes:
        widths: The widths m.
        gram_error: The Frobenius distance from H + H̃ at the start to H∞ + H̃∞.
        weight_drift: `Run.weight_drift`.
        kernel_drift: `Run.kernel_drift`.
    """

    widths: Int[np.ndarray, " widths"]
    gram_error: Float[np.ndarray, "widths seeds"]
    weight_drift: Float[np.ndarray, "widths seeds"]
    kernel_drift: Float[np.ndarray, "widths seeds"]

    def slopes(self) -> dict[str, float]:
        """The least-squares slope of each measure against the width, on logarithmic axes."""
        if len(set(self.widths)) < 2:
            raise ValueError(f"A slope needs two different widths, but widths is {self.widths}.")
        if not np.all(self[1:]):
            raise ValueError(
                "Some network did not move, as all its ReLUs were off. Use larger widths."
            )
        return {
            name: float(np.polyfit(np.log(self.widths), np.log(values).mean(axis=1), 1)[0])
            for name, values in zip(self._fields[1:], self[1:], strict=True)
        }


def drift(
    samples: Samples,
    widths: Sequence[int],
    *,
    seeds: int = 3,
    steps: int = 200,
    progress: bool = True,
) -> Drift:
    """Run gradient descent at each width from `seeds` starts, and measure how little moves.

    Every run takes `steps` steps of size 1/λ_max(H∞ + H̃∞). `progress` is that of `descend`.
    """
    _spectral_gaps(samples)
    sizes = [checks.integer("widths", width) for width in checks.vector("widths", widths)]
    limit = np.add(*limit_grams(samples.inputs, samples.points))
    step = 1 / np.linalg.eigvalsh(limit)[-1]
    table = np.empty((3, len(sizes), checks.integer("seeds", seeds, 1, 10**4)))
    for row, seed in np.ndindex(table.shape[1:]):
        start = initialize(samples, sizes[row], seed=seed)
        run = descend(start, samples, steps=steps, learning_rate=step, progress=progress)
        gram_error = frobenius(np.add(*grams(start, samples)) - limit)
        table[:, row, seed] = gram_error, run.weight_drift, run.kernel_drift
    return Drift(np.array(sizes), *table)
