import numpy as np
import pytest

import coercivity as cg
from coercivity.core import hermite


def stencil(weights, offsets, h, order, center, direction):
    return cg.Mixture(np.divide(weights, h**order), center + h * np.outer(offsets, direction))


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_pairs_triples_and_a_bystander_at_once(dim):
    rng, h = np.random.default_rng(dim), 2.0**-14
    e = np.array([1.0, -0.5, 0.25][:dim])
    a, b, c = np.outer([-3, 1, 1.25], np.ones(dim))
    bystander = cg.Mixture([0.7], [c])
    v = stencil([0.5, -0.5], [-1, 1], h, 1, a, e) + stencil([1, -2, 1], [-1, 0, 1], h, 2, b, e)
    order = rng.permutation(6)
    v = v + bystander
    found = cg.renormalize(cg.Mixture(v.weights[order], v.centers[order]))

    unit = np.eye(dim, dtype=int)
    first = cg.Jet.from_derivatives(e, unit, a)
    second = cg.Jet.from_derivatives(
        np.outer(e, e).ravel(), (unit[:, None] + unit).reshape(-1, dim), b
    )
    assert sorted(sorted(order[members]) for members in found.clusters) == [[0, 1], [2, 3, 4]]
    assert sorted(jet.order for jet in found.jets) == [1, 2]
    assert cg.distance(found.state, first + second + bystander) < h * h
    assert found.error < h * h


@pytest.mark.parametrize(("dim", "order"), [(1, 3), (2, 1), (2, 2), (3, 2)])
def test_renormalizing_undoes_realizing(dim, order):
    rng = np.random.default_rng(dim + order)
    indices = hermite.multi_indices(order, dim)
    jet = cg.Jet(rng.normal(size=len(indices)), indices, rng.normal(size=dim))
    for h in (1e-2, 1e-3):
        (found,) = cg.renormalize(cg.realize(jet, h)).jets
        assert found.order == order
        assert cg.distance(found, jet) < 3 * h * cg.norm(jet)


def test_the_coordinates_stay_bounded_while_the_weights_escape():
    for h in 10.0 ** -np.arange(1, 13):
        (jet,) = cg.renormalize(cg.Mixture([0.5 / h, -0.5 / h], [-h, h])).jets
        np.testing.assert_allclose(jet.derivative_coefficients()[0], [0, 1], atol=h * h + 1e-15)


def test_a_mixture_that_does_not_escape_is_left_alone():
    v = cg.Mixture([1.0, 1.0, -2.0, 0.0, 3.0], [0.0, 1e-9, 4.0, 4.0, 0.0])
    found = cg.renormalize(v)
    assert (found.clusters, found.error, found.state.width) == ([], 0, 5)


def test_neurons_that_cancel_exactly_leave_nothing():
    assert cg.norm(cg.renormalize(cg.Mixture([1e9, -1e9], [2.0, 2.0])).state) == 0


@pytest.mark.parametrize(("dim", "scale"), [(1, 1e-200), (1, 1.0), (2, 1e200), (12, 1.0)])
def test_the_change_of_many_overlapping_clusters_is_their_distance(dim, scale):
    rng = np.random.default_rng(dim)
    places = 1.5 * np.outer(np.arange(5), np.eye(dim)[0])
    steps = 1e-2 * rng.uniform(0.5, 1, (5, dim))
    weights = scale * rng.uniform(20, 50, 5)
    v = cg.Mixture([*weights, *-weights], np.vstack([places + steps, places - steps]))
    state, _, clusters, error = cg.renormalize(v)
    assert clusters == [[j, j + 5] for j in range(5)]
    assert error / cg.distance(v, state) == pytest.approx(1, abs=1e-6)


def test_clusters_are_found_whatever_their_depth_size_and_place():
    deep = stencil([1, -4, 6, -4, 1], range(5), 2.0**-40, 4, 0.0, [1.0])
    v = deep + cg.Mixture([1e-250, -1e-250, 1e250], [9, 9.01, 1e200])
    found = cg.renormalize(v)
    assert found.clusters == [[0, 1, 2, 3, 4], [5, 6]]
    assert cg.distance(found.jets[0], cg.gaussian_derivative(4)) < 1e-10


def test_a_wide_group_in_the_plane_keeps_its_state():
    x, y = np.meshgrid(*[0.5 * np.arange(-1, 2)] * 2)
    v = cg.Mixture(np.outer([1, -2, 1], [1, -2, 1]).ravel(), np.c_[x.ravel(), y.ravel()])
    found = cg.renormalize(v, cancellation=2)
    assert len(found.jets) == 1 and cg.distance(found.state, v) <= 0.01 * cg.norm(v)


def test_bad_input_is_refused():
    with pytest.raises(TypeError, match="mixture must be a Mixture"):
        cg.renormalize(cg.gaussian_derivative(1))
    with pytest.raises(ValueError, match="cancellation"):
        cg.renormalize(cg.Mixture(1, 0), cancellation=1)


def test_a_lopsided_triple_is_recentered_to_second_order():
    steps = 2.0 ** -np.arange(4, 10)
    triples = (cg.Mixture(np.array([2, -3, 1]) / (3 * h * h), [0, h, 3 * h]) for h in steps)
    errors = [cg.renormalize(v).error for v in triples]
    assert np.polyfit(np.log(steps), np.log(errors), 1)[0] == pytest.approx(2, abs=0.1)
