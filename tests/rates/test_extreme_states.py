"""Every integral must survive a tight cluster, a split neuron and an extreme scale."""

import numpy as np
import pytest

import coercivity as cg
from coercivity import jets, rates

solved_by = cg.Problem.from_solution
X = np.linspace(-3, 3, 7)

MEASUREMENTS = {
    "weighted_norm": lambda v: jets.weighted_norm(v, 2),
    "weighted_tail": lambda v: jets.weighted_tail(v, [2, 7]),
    "weighted_projection": lambda v: jets.weighted_projection(v, 9)(X),
    "weighted_operator": lambda v: jets.weighted_operator(v, X),
    "moment_norm": rates.moment_norm,
    "size": rates.size,
    "localize": lambda v: rates.localize(v, 2)(X),
    "tapered_projection": lambda v: rates.tapered_projection(v, 9)(X),
    "project": lambda v: rates.project(cg.Problem.from_source(v), 9)(X),
    "construct": lambda v: rates.construct(solved_by(v), 10)(X),
    "energy_balance": lambda v: rates.energy_balance(solved_by(v), 3),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_weights_of_1e26_do_not_swamp_the_result(name):
    measure = MEASUREMENTS[name]
    cluster, jet = jets.stencil(8, 2.0**-10), cg.gaussian_derivative(8)
    expected = np.asarray(measure(jet))
    assert np.abs(np.asarray(measure(cluster)) - expected).max() < 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize("factor", [1e-200, 1e200])
@pytest.mark.parametrize("name", sorted(MEASUREMENTS.keys() - {"localize", "energy_balance"}))
def test_results_scale_with_the_state_where_its_square_would_leave_float64(name, factor):
    measure, v = MEASUREMENTS[name], cg.Mixture([1.0, -2.0], [0.5, 1.5]) + cg.gaussian_derivative(1)
    np.testing.assert_allclose(np.asarray(measure(factor * v)) / factor, measure(v), rtol=1e-8)


def test_the_energy_balance_is_quadratic_or_refused():
    measure, v = MEASUREMENTS["energy_balance"], cg.gaussian_derivative(1)
    np.testing.assert_allclose(np.divide(measure(1e-100 * v), 1e-200), measure(v), rtol=1e-12)
    with pytest.raises(ValueError, match="Rescale"):
        measure(1e-200 * v)


@pytest.mark.parametrize(("center", "time"), [(1e17, 1.0), (1e200, 1.0), (1.0, 1e-30)])
def test_a_neuron_too_narrow_for_its_distance_is_refused_unless_it_is_idle(center, time):
    with pytest.raises(ValueError, match="Move it toward the origin"):
        rates.moment_norm(cg.Mixture([1.0], [center], time))
    assert rates.moment_norm(cg.Mixture([0.0], [center], time)) == 0


def test_splitting_a_neuron_changes_nothing():
    whole = cg.Mixture([1.0, 2.0], [[0.0, 1.0], [9.0, 0.0]])
    split = cg.Mixture([2.0**60, 1.0, -(2.0**60), 2.0], [[0.0, 1.0]] * 3 + [[9.0, 0.0]])
    assert rates.moment_norm(split) == pytest.approx(rates.moment_norm(whole), rel=1e-9)
    assert rates.moment_norm(whole - whole) == 0
