import math

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import quad

import coercivity as cg
from coercivity import jets, rates
from coercivity.hyco.point_masses import PointMasses


@pytest.fixture(scope="module")
def plane():
    return cg.Problem.from_solution(cg.Mixture([1.0, -0.5], [[1.0, 0.0], [-0.5, 2.0]]))


def test_construction_matches_the_reference(reference, targets):
    for case in reference["best_in_VL"]["cases"]:
        problem, order = targets[case["input"]["u"]], case["input"]["L"]
        error = problem.error(rates.construct(problem, order + 1))
        assert error == pytest.approx(float(case["output"]["paper_h1_error"]), rel=1e-7), case["id"]


def test_construction_in_the_plane_keeps_the_moments_of_the_cut_off_state(plane):
    v = rates.construct(plane, width=12)
    assert (v.order, v.width) == (3, 10)
    line = np.linspace(-14, 14, 401)
    x = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    cut = rates.cutoff(np.hypot(*x.T) / math.sqrt(math.log(12) / 4))
    expected = np.asarray(plane.solution(x)) * cut
    for monomial in (x[:, 0] ** 0, x[:, 1] ** 2, x[:, 0] * x[:, 1] ** 2):
        assert np.asarray(v(x)) @ monomial == pytest.approx(expected @ monomial, rel=1e-3)


def test_construction_is_the_projection_of_the_localized_state():
    problem = cg.Problem.from_solution(cg.Mixture([1.0, 2.0], [-1.0, 4.0]))
    expected = jets.weighted_projection(rates.localize(problem.solution, 3), 40)
    assert cg.distance(rates.construct(problem, 41, radius=3), expected) < 1e-8


def test_cut_off_costs_one_over_the_radius_and_inflates_the_weighted_norm():
    # A tail |x|^-s has a second moment if s > 3/2, and costs R^(1/2 - s).
    u = cg.Function(lambda x: (0.25 + x[0] ** 2) ** -0.875, 1)
    radii, moment, second = np.array([3.0, 6.0, 12.0]), rates.moment_norm(u, 0), cg.norm(u, "H2")
    states = [rates.localize(u, radius) for radius in radii]
    tails = np.array([cg.distance(v, u) for v in states])
    assert np.all(tails <= moment / radii)
    assert np.polyfit(np.log(radii), np.log(tails), 1)[0] == pytest.approx(-1.25, abs=0.1)
    inflated = np.array([jets.weighted_norm(v, 2) for v in states])
    assert np.all(inflated <= second * np.exp(radii**2 / 2))
    assert np.log(inflated[-1]) / radii[-1] ** 2 == pytest.approx(0.5, abs=0.15)


def test_cutoff_is_a_step_of_slope_at_most_two():
    t = np.linspace(0, 3, 3001)
    slopes = np.diff(rates.cutoff(t)) / np.diff(t)
    assert slopes.max() <= 0
    assert slopes.min() == pytest.approx(-2, rel=1e-4)


def test_moment_norms_match_closed_forms(targets, plane):
    slow = targets["1/(1+x^2)"].solution
    assert rates.moment_norm(slow) ** 2 == pytest.approx(np.pi, rel=1e-6)
    assert rates.moment_norm(slow, 1) ** 2 == pytest.approx(3 * np.pi / 2, rel=1e-6)
    assert rates.moment_norm(targets["(1+|x|)exp(-|x|)/4"].source) ** 2 == pytest.approx(3 / 8)
    neuron = cg.Mixture([1.0], [[3.0, 4.0]])
    assert rates.moment_norm(neuron) ** 2 == pytest.approx((1 + 25 + 2) / (8 * np.pi))
    tailed = cg.gaussian_derivative(0).apply_operator(-1)
    density = lambda k: (
        np.exp(-2 * k * k) / (1 + k * k) ** 2 * (1 + (2 * k + 2 * k / (1 + k * k)) ** 2)
    )
    assert rates.moment_norm(tailed) ** 2 == pytest.approx(quad(density, 0, 9)[0] / np.pi)


def test_weighted_elliptic_estimate_and_its_energy_argument(targets, plane):
    for problem in (*targets.values(), plane):
        u, source = problem.solution, rates.moment_norm(problem.source)
        assert cg.norm(u, "H2") == pytest.approx(cg.norm(problem.source, "L2"))
        balances = [rates.energy_balance(problem, radius) for radius in (1, 1e7)]
        for energy, load, flux in balances:
            assert energy == pytest.approx(load + flux, rel=1e-6)
        assert balances[0].energy < balances[1].energy <= 5 * source**2
        assert balances[1].energy == pytest.approx(rates.moment_norm(u, 1) ** 2, rel=1e-5)
        assert balances[1].flux == pytest.approx(problem.dim * cg.norm(u, "L2") ** 2, rel=1e-5)


def test_point_masses_are_refused_by_name():
    with pytest.raises(TypeError, match=r"u holds .* which no mesh resolves"):
        rates.size(PointMasses([1.0], [0.0]).apply_operator(-1))


def test_near_minimizers_meet_the_state_bound_with_equality():
    # One neuron misses G' by 0.2296982 at best; the energies are subtracted independently.
    problem = cg.Problem.from_solution(cg.gaussian_derivative(1))
    best = 0.2296982
    for weight, center in np.random.default_rng(0).normal(size=(5, 2)):
        v = cg.Mixture([weight], [center])
        excess = float(problem.energy(v)) - (problem.minimum + best**2 / 2)
        assert rates.state_bound(best, excess) == pytest.approx(problem.error(v))


def test_diagonal_selection_meets_its_tolerance_when_the_plain_diagonal_does_not():
    problem = cg.Problem.from_solution(100 * cg.gaussian_derivative(1))
    for width in (2, 4, 8):
        # Wider sequences start farther out, so k = P stays at the same state.
        states = [100 * jets.stencil(1, 4 * width / k) for k in range(1, 8 * width)]
        excess = np.array([float(problem.energy(v)) - problem.minimum for v in states])
        k, tolerance = rates.select(excess, width), 1 / math.log(2 + width)
        assert excess[width - 1] > excess[k - 1] > tolerance >= excess[k]
        assert problem.error(states[k]) <= rates.state_bound(0, tolerance)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rates.moment_norm(cg.Function(lambda x: 1 / jnp.hypot(1, x[0]), 1)), "too slowly"),
        (lambda: rates.localize(cg.gaussian_derivative(0), 0), "radius must be positive"),
        (lambda: rates.localize(cg.gaussian_derivative(0), 50), "radius must be at most"),
        (lambda: rates.localize(cg.gaussian_derivative(0), 1e-9), "at least 0.1"),
        (lambda: rates.paper_radius(1), "width must be at least 2"),
        (lambda: rates.select([3.0, 2.0], 5), "never falls"),
        (lambda: rates.state_bound(1, -1), "must not be negative"),
        (lambda: rates.target("smooth"), "name must be one of"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
