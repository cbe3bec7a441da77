"""The load ⟨G(· − x), u⟩ of a neuron, and its gradient in the center x."""

import math

import numpy as np
from jaxtyping import Shaped

from coercivity.core.jet import Jet
from coercivity.core.mixture import Mixture
from coercivity.core.products import exponent, hermite_inner
from coercivity.core.radial import balls, radial_derivatives
from coercivity.core.state import Combination, State, Term

Table = Shaped[np.ndarray, "P d+1"]

_FARTHEST = 75.0  # no jet reaches this far, and exp(y²/8) is still a float


class Loads:
    """For each center, a row with the load and then its gradient, in the inner product `norm`.

    Attributes:
        is_closed: Whether every term has a closed form, so that the centers may be balls.
    """

    def __init__(self, solution: State, norm: str) -> None:
        self.norm, self.closed, self.others = norm, [], []
        for term in solution.terms:
            power, atom = term.power + exponent(norm), term.atom
            if power >= 0 and isinstance(atom, Jet):
                self.closed.append(Term(0, atom.operated(power)))
            elif power >= 0 and isinstance(atom, Mixture):
                self.closed.append(Term(power, atom))
            else:
                self.others.append(Combination((term,)))
        self.is_closed = not self.others

    def __call__(self, centers: Shaped[np.ndarray, "P d"]) -> Table:
        tables = [_by_moments(state, self.norm, centers) for state in self.others]
        for power, atom in self.closed:
            if isinstance(atom, Mixture):
                tables.append(_of_mixture(atom, power, centers))
            elif isinstance(atom, Jet):
                tables.append(_of_jet(atom, centers))
        return np.sum(tables, axis=0)


def _by_moments(state: State, norm: str, centers: np.ndarray) -> Table:
    """ψ_0 is a multiple of G, and ψ_(e_k) twice that multiple of −∂_k G."""
    indices = np.eye(state.dim + 1, state.dim, -1, dtype=int)
    factors = (8 * np.pi) ** (-state.dim / 4) * np.append(1, np.full(state.dim, 0.5))
    return np.array([factors * hermite_inner(state, x, indices, norm) for x in centers])


def _of_mixture(mixture: Mixture, power: int, centers: np.ndarray) -> Table:
    weights, rows = np.asarray(mixture.weights), []
    for center in centers:
        offsets = center[None] - np.asarray(mixture.centers)
        value, slope = radial_derivatives(offsets, 1 + mixture.time, power, 2)
        rows.append([value @ weights, *(2 * (slope * weights) @ offsets)])
    return np.array(rows)


def _of_jet(jet: Jet, centers: np.ndarray) -> Table:
    """A neuron at the offset y meets ψ_n in exp(−y²/8) (y/2)^n / √n! along each axis."""
    offsets = centers - np.asarray(jet.center)[None]
    offsets = np.clip(offsets, -_FARTHEST, _FARTHEST) + 0 * offsets  # a clipped ball stays a ball
    n = np.arange(1, jet.indices.max() + 1)
    steps = balls(0.5 / np.sqrt(n)) if centers.dtype == object else 0.5 / np.sqrt(n)
    one = np.ones((*offsets.shape, 1), centers.dtype)
    powers = np.cumprod(np.concatenate([one, offsets[..., None] * steps], axis=-1), axis=-1)
    slopes = np.concatenate([0 * one, powers[..., :-1] * (steps * n)], axis=-1)

    # Each term has factors along a few axes only, however large the dimension.
    count = np.count_nonzero(jet.indices, axis=1).max()
    axes = np.argsort(jet.indices == 0, axis=1, kind="stable")[:, :count]
    slots = list(zip(axes.T, np.take_along_axis(jet.indices, axes, axis=1).T, strict=True))
    factors = [powers[:, axis, degree] for axis, degree in slots]
    envelope = np.exp((offsets * offsets).sum(axis=1) / -8) * (8 * np.pi) ** (-jet.dim / 4)
    start = np.outer(envelope, jet.coefficients)
    values = math.prod(factors, start=start).sum(axis=1)
    gradients = values[:, None] * offsets / -4
    for i, (axis, degree) in enumerate(slots):
        others = math.prod(factors[:i] + factors[i + 1 :], start=start)
        np.add.at(gradients.T, axis, (others * slopes[:, axis, degree]).T)
    return np.column_stack([values, gradients])
