"""Observations with densities of any kind, for a few sensors that are not local averages."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from jaxtyping import Float

from coercivity.core import checks
from coercivity.core.cancellation import without_cancellation
from coercivity.core.distances import distance, norm
from coercivity.core.extent import bounds
from coercivity.core.products import terms_inner
from coercivity.core.state import State, check_pair, check_state, combine
from coercivity.hyco.point_masses import PointMasses
from coercivity.hyco.sensors import Observations

MAX_FUNCTIONALS = 200
STEP = 2.0**-10
"""The step of the differences in a center, which leaves twelve digits of the gradient."""


class Functionals(Observations):
    """Any bounded observations, ℓ_i(v) = ⟨ρ_i, v⟩, from a list of up to 200 states ρ_i.

    `centers` says roughly where each one looks, by default in the middle of its density. It only
    tells `train` where to put its first neurons.

    >>> from coercivity import Mixture, gaussian_derivative
    >>> slope = Functionals([-gaussian_derivative(1)])  # the local average of v'
    >>> bool(slope.measure(Mixture([1.0], [1.0]))[0] > 0)
    True
    """

    def __init__(self, densities: Sequence[State], centers: Any = None) -> None:
        checks.instance("densities", densities, Sequence, "[cg.gaussian_derivative(1)]")
        count = checks.integer("The number of densities", len(densities), 1, MAX_FUNCTIONALS)
        check_state("densities[0]", densities[0])
        for i, density in enumerate(densities):
            check_pair(density, densities[0], names=(f"densities[{i}]", "densities[0]"))
        self._norms = np.array([norm(density, "H-1") for density in densities])
        for i in np.flatnonzero(self._norms).tolist():
            checks.between(f"The norm of densities[{i}]", self._norms[i], 1e-120, 1e120)
        self.densities = tuple(without_cancellation("densities", rho) for rho in densities)
        dim = densities[0].dim
        if centers is None:
            centers = [_middle(density) for density in densities]
        self.centers = checks.points("centers", centers, dim)
        if len(self.centers) != count:
            raise ValueError(f"centers must have {count} points, but has {len(self.centers)}.")

    def density(self, coefficients: Any) -> State:
        pairs = zip(
            checks.vector("coefficients", coefficients, len(self)), self.densities, strict=True
        )
        return combine([term for c, density in pairs for term in (c * density).terms])

    def measure(self, v: State) -> Float[np.ndarray, " N"]:
        self._check_state(v)
        return np.array(
            [terms_inner(density.terms, v.terms, 0) for density in self.densities], float
        )

    def gram(self) -> Float[np.ndarray, "N N"]:
        return self._gram.copy()

    @cached_property
    def _gram(self) -> Float[np.ndarray, "N N"]:
        gram = np.empty((len(self), len(self)))
        for i, j in combinations_with_replacement(range(len(self)), 2):
            gram[i, j] = gram[j, i] = terms_inner(
                self.densities[i].terms, self.densities[j].terms, -1
            )
        # Where neurons cancel, a sum over their pairs loses digits that a distance keeps.
        lossy = np.flatnonzero(
            abs(gram.diagonal() - self._norms**2) > 1e-9 * self._norms**2
        ).tolist()
        units = {i: self.densities[i] / (self._norms[i] or 1.0) for i in lossy}
        for i, j in combinations_with_replacement(lossy, 2):
            cosine = 1 - distance(units[i], units[j], "H-1") ** 2 / 2
            gram[i, j] = gram[j, i] = cosine * self._norms[i] * self._norms[j]
        return gram

    def measure_neurons(self, centers: Float[np.ndarray, "P d"]) -> Float[np.ndarray, "N P 1+d"]:
        centers = checks.points("centers", centers, self.dim)
        # Differences of fourth order: a reading is smooth in x_j, and is cheap at many centers.
        shifts = np.kron(STEP * np.array([[1], [-1], [2], [-2]]), np.eye(self.dim))
        points = centers[None] + np.vstack([np.zeros(self.dim), shifts])[:, None]
        flat = points.reshape(-1, self.dim)
        loads = [
            sum(atom.smoothed(flat, 1.0, k) for k, atom in rho.terms) for rho in self.densities
        ]
        values = np.reshape(loads, (len(self), -1, len(centers))).transpose(0, 2, 1)
        a, b, c, d = np.split(values[..., 1:], 4, axis=-1)
        return np.concatenate([values[..., :1], (8 * (a - b) - (c - d)) / (12 * STEP)], axis=-1)

    def __repr__(self) -> str:
        return f"Functionals(count={len(self)}, dim={self.dim})"


def _middle(density: State) -> Float[np.ndarray, " d"]:
    corners = [
        atom.centers if isinstance(atom, PointMasses) else np.array(bounds(atom, 1e-3))
        for _, atom in density.terms
    ]
    return np.vstack(corners).mean(axis=0)
