"""Distances between states, free of cancellation.

Three methods are tried in order of cost, and each is trusted only as far as its rounding bound
allows: the Gram formula in float64, the difference sampled on a mesh, and ball arithmetic.
"""

import math
from contextlib import suppress
from functools import cache
from itertools import combinations

import numpy as np

from coercivity.core import checks
from coercivity.core.arrays import EPS, is_traced
from coercivity.core.extent import bounds, unit_of
from coercivity.core.function import Function, TooRoughError
from coercivity.core.jet import Jet
from coercivity.core.mixture import Mixture
from coercivity.core.precise import precise_norm
from coercivity.core.products import atom_inner, exponent, terms_inner
from coercivity.core.quadrature import quadrature_norm
from coercivity.core.regrouping import (
    add_concentric_jets,
    amplitudes_of,
    cancel_equal_neurons,
    centers_of,
    neuron_norms,
    split_by_box,
    tamed,
)
from coercivity.core.state import (
    Combination,
    Singular,
    State,
    Term,
    check_pair,
    check_state,
    combine,
)

FEW = 48
"""Up to this many neurons and Hermite terms, ball arithmetic is quicker than a mesh."""
MAX_PRECISE_TERMS = 1100
FAR = 1e6
"""Past this coordinate, a mesh's nodes round too coarsely to integrate a neuron."""


def distance(v: State, u: State, norm: str = "H1") -> float:
    """‖v - u‖ in "L2", "H1", "H2" or "H-1", however close the states and large their weights.

    Between Gaussian states the result is right to 1e-8 of its value plus 1e-15; a jet adds the
    rounding of its own coefficients, and past 48 terms in d > 3 keeps four digits. With a
    `Function` it is right to 1e-13 of the states' size plus about 1e-6 of its value, or 1% where
    the function jumps across a curve or surface, or weights cancel along a very long row.

    >>> from coercivity import gaussian_derivative
    >>> h = 2.0**-20
    >>> q = Mixture([1 / (2 * h), -1 / (2 * h)], [-h, h])
    >>> f"{distance(q, gaussian_derivative(1)):.1e}"
    '5.4e-14'
    """
    check_pair(v, u)
    return norm_of_terms([*v.terms, *(-u).terms], exponent(norm))


def norm(v: State, norm: str = "H1") -> float:
    """‖v‖, in the norms and with the accuracy of `distance`."""
    check_state("v", v)
    return norm_of_terms(list(v.terms), exponent(norm))


def norm_of_terms(terms: list[Term], k: int) -> float:
    """The norm of exponent k of a sum of terms that are checked already."""
    if is_traced([atom for _, atom in terms]):
        raise TypeError(
            "Distances adapt their precision to the numbers, so they cannot run under jit, grad "
            "or vmap. Differentiate cg.inner or problem.energy instead."
        )
    for _, atom in terms:
        if isinstance(atom, Singular):
            return atom.norm_of_sum(terms, k)
    terms = cancel_equal_neurons(terms)
    if not terms:
        return 0.0
    # ‖A^j v‖ in the norm k is ‖v‖ in the norm k + 2j: no term is left with a negative power.
    lowest = min(power for power, _ in terms)
    terms, k = [Term(power - lowest, atom) for power, atom in terms], k + 2 * lowest
    terms = add_concentric_jets(terms)
    if any(isinstance(atom, Function) for _, atom in terms):
        return _general_norm(terms, k)

    dim, on_mesh = terms[0].atom.dim, cache(lambda: _trusted_mesh_norm(terms, k))
    # The Gram formula makes a call for each pair of terms, where a mesh makes one for each term.
    if dim <= 2 and len(terms) > 12 * dim:
        value = on_mesh()
        if value and value > 1e-5 * unit_of(Combination(tuple(terms))):  # the jets do not cancel
            return value
    squared, size = _gram_formula(terms, k)
    if size == 0 and not any(amplitudes_of(atom).any() for _, atom in terms):
        return 0.0
    count = sum(len(amplitudes_of(atom)) for _, atom in terms)
    rounding = (1024 if k < 0 or count > FEW else 64) * EPS * size * size
    if 1e-280 < rounding < 1e-8 * squared < math.inf:
        return math.sqrt(squared)
    if count > FEW and dim <= 3 and 1e-140 < size < 1e140:
        value = on_mesh()
        if value is not None:
            return value
    hermite_terms = sum(len(atom.indices) for _, atom in terms if isinstance(atom, Jet))
    if hermite_terms > FEW and rounding < 1e-4 * squared < math.inf:
        return math.sqrt(squared)
    if hermite_terms > MAX_PRECISE_TERMS:
        raise checks.TooLargeError(
            f"These states are too close for float64, and their {hermite_terms} Hermite terms are "
            f"past the limit of {MAX_PRECISE_TERMS} for high precision. Lower the jets' order."
        )
    return precise_norm(terms, k, negligible=min(1e-18, 1e-30 * size) or 1e-320)


def _gram_formula(terms: list[Term], k: int) -> tuple[float, float]:
    """The squared norm as a sum of inner products, and the size of what cancels in that sum."""
    with np.errstate(over="ignore", invalid="ignore"):
        own = [float(atom_inner(atom, atom, k + 2 * power)) for power, atom in terms]
        cross = (atom_inner(a, b, k + i + j) for (i, a), (j, b) in combinations(terms, 2))
        squared = sum(own) + 2 * float(sum(cross))
        size = sum(
            neuron_norms(atom, k + 2 * power, 1)
            if isinstance(atom, Mixture)
            else abs(square) ** 0.5
            for (power, atom), square in zip(terms, own, strict=True)
        )
    return squared, size


def _general_norm(terms: list[Term], k: int) -> float:
    """The norm of terms among which is a `Function`."""
    functions = [term for term in terms if isinstance(term.atom, Function)]
    gaussians = [term for term in terms if not isinstance(term.atom, Function)]
    refusal = None
    try:
        if len(functions) == 1 and (value := _from_own_norm(functions[0], gaussians, k)):
            return value
        if not any(np.abs(centers_of(atom)).max() > FAR for _, atom in gaussians):
            return _mesh_norm(terms, k, relative=1e-5)[0]
    except TooRoughError:
        # Shifting the powers asked for a derivative too many; inner products share them out.
        squared, size = _gram_formula(terms, k)
        if squared < 1e-9 * size**2:
            raise
        return math.sqrt(squared)
    except checks.TooLargeError as error:
        refusal = error
    # No mesh spans these neurons, but those far from the functions have nothing to cancel.
    low, high = bounds(combine(functions), 1e-4)
    near, far = split_by_box(terms, np.maximum(low - 30, -FAR), np.minimum(high + 30, FAR))
    if refusal and not far:
        raise refusal
    cross = terms_inner(far, near, k)
    apart = _mesh_norm(near, k, 1e-5)[0] ** 2 + norm_of_terms(far, k) ** 2
    if refusal and 2 * abs(cross) > 0.999 * apart:  # the cut went through a row that cancels
        raise refusal
    return math.sqrt(apart + 2 * cross)


def _from_own_norm(term: Term, gaussians: list[Term], k: int) -> float | None:
    """The Gram formula with the function's own norm, which is kept, if it loses few digits.

    In d > 1 a common mesh is dear, and dearest for rough functions, where little cancels.
    """
    power, function = term
    assert isinstance(function, Function)
    resolved, powers = function.resolved, [k + power + i for i, _ in gaussians]
    # Neurons read their loads from a table, which is small only for G itself in the plane.
    times = {atom.time for _, atom in gaussians if isinstance(atom, Mixture)}
    is_cheap = times <= ({1} if function.dim == 2 else set())
    if gaussians and (function.dim == 1 or min(powers) < 0 or not is_cheap):
        return None
    unscaled = [Term(power, Function.tree_unflatten(resolved, (1.0,)))]
    own = resolved.once(("norm", power, k), lambda: quadrature_norm(unscaled, k))
    own *= abs(float(function.scale))
    if not gaussians:
        return own
    squared, size = _gram_formula(gaussians, k)
    if not 1e-140 < own + size < 1e140:
        return None
    least = 3e-7 * (own + size) ** 2
    if abs(squared - own**2) < least:  # for a projection, that is the squared distance itself
        return None
    squared += own**2 + 2 * terms_inner(gaussians, [term], k)
    return math.sqrt(squared) if squared > least else None


def _trusted_mesh_norm(terms: list[Term], k: int) -> float | None:
    """The norm of Gaussian terms on a mesh, if one is small enough and keeps nine digits."""
    if max(np.abs(centers_of(atom)).max() for _, atom in terms) > FAR:
        return None
    with suppress(checks.TooLargeError):
        value, trusted = _mesh_norm(terms, k, relative=1e-9)
        return value if trusted else None
    return None


def _mesh_norm(terms: list[Term], k: int, relative: float) -> tuple[float, bool]:
    """The norm on a mesh, and whether large weights have left it `relative` accuracy."""
    value = quadrature_norm(terms, k)
    noisy = [_noise([term], k) > relative * value for term in terms]
    if not any(noisy):
        return value, True
    try:
        rewritten = [
            Term(power, part)
            for (power, atom), is_noisy in zip(terms, noisy, strict=True)
            for part in (tamed(atom) if is_noisy else [atom])
        ]
    except checks.TooLargeError:
        # No jet spans these neurons. The mesh's own value will do while it keeps two digits.
        if _noise(terms, k) > 1e-2 * value:
            raise
        return value, False
    if len(rewritten) != len(terms) or any(
        a.atom is not b.atom for a, b in zip(rewritten, terms, strict=True)
    ):
        value = quadrature_norm(rewritten, k)
    return value, _noise(rewritten, k) <= relative * value + 2e-16


def _noise(terms: list[Term], k: int) -> float:
    """The rounding error of summing the neurons on a mesh."""
    return EPS * sum(
        neuron_norms(atom, k + 2 * power, 2) for power, atom in terms if isinstance(atom, Mixture)
    )
