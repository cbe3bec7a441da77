"""A state and its derivatives on Gauss panels, for integrals that carry a weight."""

from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import EPS
from coercivity.core.cancellation import without_cancellation
from coercivity.core.distances import norm
from coercivity.core.extent import unit_of
from coercivity.core.formula import Formula
from coercivity.core.function import Function
from coercivity.core.jet import Jet
from coercivity.core.mesh import gaussians, panels
from coercivity.core.mesh.panels import NODES, Mesh
from coercivity.core.mixture import Mixture
from coercivity.core.regrouping import cancel_equal_neurons, centers_of
from coercivity.core.state import Singular, State, Term, check_state, combine

MAX_NODES = 2**23


class Samples(NamedTuple):
    """Values times √(quadrature weight), so that sums of products are integrals.

    `derivatives[k]` holds all d^k partial derivatives of order k along its first axis.
    """

    axes: list[np.ndarray]
    roots: list[np.ndarray]
    derivatives: list[np.ndarray]

    @property
    def squared_radius(self) -> np.ndarray:
        """|x|² at each node."""
        return reduce(np.add.outer, [x * x for x in self.axes])

    @property
    def density(self) -> np.ndarray:
        """The sum of the squares of all the derivatives at each node."""
        return sum(((part**2).sum(axis=0) for part in self.derivatives), np.zeros(()))


def integrand(name: str, v: State) -> tuple[State, float]:
    """`v`, checked and made safe to sample, as a state of moderate size and its unit."""
    check_state(name, v)
    if v.dim > 2:
        raise ValueError(
            f"{name} is in dimension {v.dim}, but weighted integrals need quadrature and work "
            "in dimensions 1 and 2."
        )
    for _, atom in v.terms:
        if isinstance(atom, Singular):
            raise TypeError(
                f"{name} holds {atom!r}, which no mesh resolves. Use narrow neurons in its place."
            )
    terms = cancel_equal_neurons(list(v.terms)) or [Term(0, Mixture([0.0], np.zeros((1, v.dim))))]
    v = without_cancellation(name, combine(terms))
    for _, atom in v.terms:
        farthest = np.abs(centers_of(atom)).max()
        if EPS * farthest > 1e-6 * (atom.time**0.5 if isinstance(atom, Mixture) else 1):
            raise ValueError(
                f"{name} has a center at a distance of {farthest:g}, where float64 cannot place "
                "nodes finely enough to integrate its neuron. Move it toward the origin."
            )
    unit = unit_of(v)
    return v / unit, unit


def mesh_of(v: State) -> Mesh:
    """Panels that resolve an `integrand`, kinks and tails included."""
    return tuple(reduce(np.union1d, edges) for edges in zip(*map(_edges, v.terms), strict=True))


def _edges(term: Term) -> Mesh:
    power, atom = term
    if isinstance(atom, Function):
        return atom.resolved.operated(max(power, 0)).solved(max(-power, 0)).mesh
    if isinstance(atom, Jet):
        orders = atom.indices.max(axis=0) + 2 * max(power, 0)
        mesh = tuple(map(partial(gaussians.jet_edges, dim=atom.dim), atom.center.tolist(), orders))
    else:
        assert isinstance(atom, Mixture)
        mesh = tuple(gaussians.mixture_edges(x, atom.time) for x in np.asarray(atom.centers).T)
    # A⁻¹ gives a Gaussian the tails of exp(-|x|).
    tails = np.array([8.0, 16.0, 32.0] if power < 0 else [])
    return tuple(np.union1d(edges, [edges[0] - tails, edges[-1] + tails]) for edges in mesh)


def sample(v: State, mesh: Mesh, smoothness: int) -> Samples:
    """`v` and its derivatives up to the order `smoothness`, which must be square-integrable."""
    count = np.prod([NODES * (len(edges) - 1) for edges in mesh])
    if count > MAX_NODES:
        raise checks.TooLargeError(
            f"This integral needs {count:,} nodes, past the limit of {MAX_NODES:,}. "
            "Lower the order, or use a smoother state."
        )
    axes, roots = map(list, zip(*map(panels.nodes, mesh), strict=True))
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, v.dim)
    scale = reduce(np.multiply.outer, roots)
    derivatives = [np.asarray(v(points)).reshape(1, *scale.shape) * scale]
    if smoothness:
        norm(v, f"H{smoothness}")  # refuses the jumps that automatic differentiation cannot see
        level: list[Jet | Formula] = [v if isinstance(v, Jet) else Formula(v, v.dim, "v")]
        for _ in range(smoothness):
            level = [part.derivative(axis) for part in level for axis in range(v.dim)]
            values = np.array([part(points) for part in level])
            derivatives.append(values.reshape(-1, *scale.shape) * scale)
    return Samples(axes, roots, derivatives)
