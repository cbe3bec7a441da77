"""The scaled Gaussian flow, between the Galerkin projection and the collision."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import coercivity as cg
from coercivity import lazy

PROBLEM = cg.Problem.from_solution(cg.gaussian_derivative(1))
START = [-1.5, 1.5]


def half_distance(fit):
    return fit.history.centers[:, 1, 0]


def test_the_flow_is_that_of_the_scaled_parameters():
    alpha = 3.0
    xi = np.linspace(0, 7, 141)
    measure = (1 + xi**2) * np.exp(-2 * xi**2) * xi[1] / np.pi

    def velocity(_, y):  # the odd pair (a, -a) at (-h, h), on the Fourier side
        a, h = y
        misfit = measure * (alpha * np.sqrt(2) * a * np.sin(h * xi) - xi)
        slopes = alpha * np.sqrt(2) * np.array([np.sin(h * xi), a * xi * np.cos(h * xi)])
        return -slopes @ misfit / (2 * alpha**2)

    a, h = solve_ivp(velocity, (0, 2000), [0, 1.5], rtol=1e-9, atol=1e-12).y[:, -1]
    state = lazy.bridge(PROBLEM, START, alpha=alpha, time=2000).state
    np.testing.assert_allclose(state.centers, [[-h], [h]], rtol=1e-5)
    np.testing.assert_allclose(state.weights, alpha * a / np.sqrt(2) * np.array([1, -1]), rtol=1e-5)


def test_a_large_scale_gives_the_galerkin_state():
    fit = lazy.bridge(PROBLEM, START, alpha=1e5)
    assert cg.distance(fit.state, cg.galerkin.project(PROBLEM, START).state) < 1e-7


@pytest.mark.parametrize("alpha", [1, 30, 1000])
def test_the_centers_obey_the_energy_bound(alpha):
    history = lazy.bridge(PROBLEM, [-0.7, 2.0], alpha=alpha).history
    moved = np.linalg.norm(history.centers - history.centers[0], axis=(1, 2))
    assert np.all(moved <= PROBLEM.solution_norm * np.sqrt(history.step / 2) / alpha)
    assert np.all(np.diff(history.error) < 1e-12)


def test_the_delay_grows_like_the_square_of_the_scale():
    ends = [
        half_distance(lazy.bridge(PROBLEM, START, alpha=a, time=500 * a**2))[-1] for a in (30, 300)
    ]
    assert ends[0] < 1
    assert ends[0] == pytest.approx(ends[1], rel=0.01)


def test_late_in_the_collision_the_scale_is_forgotten():
    ends = [half_distance(lazy.bridge(PROBLEM, START, alpha=a, time=1e10))[-1] for a in (1, 3)]
    assert ends[0] == pytest.approx(ends[1], rel=0.01)


def test_a_center_at_the_origin_does_not_stall_the_integrator():
    problem = cg.Problem.from_solution(cg.Mixture([1.0], [0.0], time=0.5))
    fit = lazy.bridge(problem, [-1.5, 0, 1.5], alpha=1)
    assert fit.converged and fit.history.step[-1] == 1e5


def test_a_time_out_of_reach_warns_and_keeps_a_finite_state():
    with pytest.warns(cg.ConvergenceWarning, match="cannot reach"):
        fit = lazy.bridge(PROBLEM, START, alpha=1, time=1e40)
    assert not fit.converged
    assert fit.relative_error < 0.01


@pytest.mark.parametrize(
    ("centers", "options", "message"),
    [
        (START, {"alpha": 0}, "alpha"),
        (START, {"alpha": 1, "time": np.inf}, "time"),
        ([[0, 1]], {"alpha": 1}, "centers"),
        (np.arange(500), {"alpha": 1}, "at most"),
    ],
)
def test_bad_input_is_named(centers, options, message):
    with pytest.raises(ValueError, match=message):
        lazy.bridge(PROBLEM, centers, **options)


def test_a_problem_whose_energy_overflows_is_refused():
    with pytest.raises(ValueError, match="Rescale"):
        lazy.bridge(cg.Problem(1e200 * PROBLEM.solution), START, alpha=1)
