"""The global minimizer of (41), against high-precision values and independent optimality checks."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize

import coercivity as cg
from coercivity.hyco.point_masses import PointMasses

relaxation = cg.relaxation
DERIVATIVE = cg.Problem.from_solution(cg.gaussian_derivative((1,)))


def assert_optimal(fit, problem, points, slack=2e-6):
    """The optimality conditions, from the core's inner products and not from the solver's."""
    v = fit.state

    def eta(x):
        p = np.asarray(problem.load(x)) - np.asarray(cg.neuron_inner(x, v))
        return p / (2 * fit.delta * np.abs(v.weights).sum())

    assert fit.converged
    assert np.abs(eta(points)).max() < 1 + slack
    np.testing.assert_allclose(eta(v.centers), np.sign(v.weights), atol=slack)


def square(center, reach):
    line = np.linspace(-reach, reach, 81)
    return np.stack(np.meshgrid(line + center[0], line + center[1]), axis=-1).reshape(-1, 2)


@pytest.fixture(scope="module")
def fits():
    return relaxation.path(DERIVATIVE, np.geomspace(1e-2, 1e-10, 13))


@pytest.mark.parametrize("index", range(6))
def test_matches_the_high_precision_minimizer(reference, index):
    case = reference["regularised"]["cases"][index]
    fit, exact = relaxation.minimize(DERIVATIVE, case["input"]["delta"]), case["output"]["global"]
    assert fit.converged and fit.width == exact["atoms"]
    assert fit.objective_gap == pytest.approx(float(exact["objective_gap"]), rel=1e-9, abs=0)
    assert fit.total_variation == pytest.approx(float(exact["tv"]), rel=1e-6)
    assert fit.error == pytest.approx(float(exact["h1_error"]), rel=1e-5, abs=0)
    right = slice(fit.width // 2, None)
    centers, weights = np.asarray(fit.state.centers)[right, 0], np.asarray(fit.state.weights)[right]
    np.testing.assert_allclose(centers, np.float64(exact["positive_centres"]), atol=1e-3)
    np.testing.assert_allclose(weights, np.float64(exact["weights_at_positive_centres"]), rtol=1e-3)


def test_every_delta_on_a_path_is_certified(fits):
    for fit in fits:
        assert_optimal(fit, DERIVATIVE, np.linspace(-40, 40, 4001))
        assert 0 <= fit.duality_gap <= 2e-6 * fit.objective_gap


def test_stability_is_traded_against_bias(fits):
    assert np.all(np.diff([fit.total_variation for fit in fits]) > 0)
    assert np.all(np.diff([fit.error for fit in fits]) < 0)


def test_the_global_rates(fits):
    deltas, errors, budgets = np.array([(f.delta, f.error, f.total_variation) for f in fits[6:]]).T
    assert np.polyfit(np.log(deltas), np.log(errors), 1)[0] == pytest.approx(0.5, abs=0.005)
    ell = np.log(1 / deltas)
    assert np.ptp(budgets**2 - ell / 2 + np.log(ell) / 4) < 0.1 < np.ptp(budgets**2 - ell / 2)
    floor = relaxation.least_energy_gap(budgets)
    assert np.all((floor < errors**2 / 2) & (errors**2 / 2 < 4 * floor))


def test_a_path_keeps_its_order_and_agrees_with_cold_starts():
    deltas = [3e-7, 2e-3, 3e-7, 5e-5]
    for delta, fit in zip(deltas, relaxation.path(DERIVATIVE, deltas), strict=True):
        cold = relaxation.minimize(DERIVATIVE, delta)
        assert fit.delta == delta
        assert fit.objective_gap == pytest.approx(cold.objective_gap, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "start",
    [
        cg.Mixture([1e9, -1e9], [-5e-10, 5e-10]),
        cg.Mixture([-1, 1], [-1, 1]),
        cg.Mixture([1, 1, 0, 2], [0.5, 0.5, 3, 500]),
        cg.Mixture([0], [0]),
    ],
)
def test_the_start_does_not_matter(reference, start):
    exact = float(reference["regularised"]["cases"][2]["output"]["global"]["objective_gap"])
    fit = relaxation.minimize(DERIVATIVE, 1e-4, start=start)
    assert fit.width == 8 and fit.objective_gap == pytest.approx(exact, rel=1e-9, abs=0)


@pytest.mark.parametrize("delta", [1e-9, 1e-2, 1e9])
@pytest.mark.parametrize("center", [[8.0], [-24.0, 1000.3]])
def test_one_neuron_is_shrunk_by_the_closed_form_factor(delta, center):
    u = cg.Mixture([-3.0], [center])
    fit = relaxation.minimize(cg.Problem.from_solution(u), delta)
    squared = (1 + u.dim / 4) * (8 * np.pi) ** (-u.dim / 2)
    assert fit.total_variation == pytest.approx(
        3 * squared / (squared + 2 * delta), rel=1e-9, abs=0
    )
    exact = 9 * delta * squared / (squared + 2 * delta)
    assert fit.objective_gap == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("factor", "shift"), [(1e30, 8.0), (-1e-30, -977.3), (1e135, 0), (1e-135, 0)]
)
def test_scaling_and_translating_the_source_carry_over(factor, shift):
    base = relaxation.minimize(DERIVATIVE, 1e-5)
    moved = cg.Problem.from_solution(factor * cg.gaussian_derivative((1,), [shift]))
    fit = relaxation.minimize(moved, 1e-5)
    np.testing.assert_allclose(
        fit.state.weights, factor * np.asarray(base.state.weights), rtol=1e-6
    )
    np.testing.assert_allclose(fit.state.centers, np.asarray(base.state.centers) + shift, atol=1e-6)
    assert fit.objective_gap == pytest.approx(factor**2 * base.objective_gap, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("source", "delta"),
    [
        (lambda x: 2 / jnp.cosh(x[0]) ** 3, 1e-8),
        (lambda x: 1e-30 * (jnp.abs(x[0] - 7) < 3), 1e-6),
        (lambda x: jnp.exp(-((x[0] - 88) ** 2)) - jnp.exp(-jnp.abs(x[0] + 40)), 1e-5),
        (lambda x: 1 / (1 + x[0] ** 2), 1e-4),
    ],
    ids=["smooth", "tiny with jumps", "two far bumps", "slow decay"],
)
def test_general_sources_on_the_line(source, delta):
    problem = cg.Problem.from_source(source, dim=1)
    fit = relaxation.minimize(problem, delta)
    assert_optimal(fit, problem, np.linspace(-130, 130, 5201), slack=1e-5)
    direct = float(problem.energy(fit.state)) - problem.minimum + delta * fit.total_variation**2
    assert fit.objective_gap == pytest.approx(direct, rel=1e-6, abs=0)


def test_a_flat_certificate_is_still_certified():
    # G_2 = G * G, so the positive measure G dx of mass 1 is nearly optimal.
    problem = cg.Problem.from_solution(cg.Mixture([1.0], [0.0], time=2))
    fit = relaxation.minimize(problem, 1e-10)
    assert_optimal(fit, problem, np.linspace(-20, 20, 4001), slack=5e-5)
    assert fit.objective_gap == pytest.approx(1e-10, rel=1e-6, abs=0)


def test_peaks_closer_than_the_search_grid_are_found():
    problem = cg.Problem.from_solution(cg.Mixture([1, 2, -1], [0, 0.3, 100]))
    assert_optimal(relaxation.minimize(problem, 1e-5), problem, np.linspace(-2, 2, 4001))


@pytest.mark.parametrize("seed", range(6))
def test_random_mixtures_are_certified(seed):
    rng, dim = np.random.default_rng(seed), 1 + seed % 2
    u = cg.Mixture(rng.normal(size=4), 2 * rng.normal(size=(4, dim)), time=rng.uniform(0.4, 1.5))
    problem, points = cg.Problem.from_solution(u), 6 * rng.normal(size=(5000, dim))
    assert_optimal(relaxation.minimize(problem, 10 ** rng.uniform(-4, -2)), problem, points, 1e-5)


def test_the_planar_derivative_agrees_with_a_search_over_pairs():
    u = cg.gaussian_derivative((1, 0))

    def objective(theta):
        w, h = theta
        return cg.distance(cg.Mixture([w, -w], [[-h, 0], [h, 0]]), u) ** 2 / 2 + 4e-3 * w**2

    options = {"xatol": 1e-6, "fatol": 1e-14}
    best = optimize.minimize(objective, [0.5, 1.0], method="Nelder-Mead", options=options)
    fit = relaxation.minimize(cg.Problem.from_solution(u), 1e-3)
    assert fit.width == 2 and fit.objective_gap == pytest.approx(best.fun, rel=1e-8, abs=0)


def test_a_radial_solution_puts_its_atoms_on_circles():
    problem = cg.Problem.from_solution(cg.Mixture([1], [[0, 0]], time=0.5))
    fit = relaxation.minimize(problem, 1e-3)
    assert_optimal(fit, problem, square((0, 0), 9), slack=1e-5)
    radii = np.linalg.norm(fit.state.centers, axis=1)[np.asarray(fit.state.weights) < 0]
    assert len(radii) >= 6 and np.ptp(radii) < 1e-2


def test_a_general_source_far_out_in_the_plane():
    def source(x):
        return 1e30 * jnp.cos(2 * x[0] + x[1]) * jnp.exp(-((x[0] - 15) ** 2 + (x[1] + 9) ** 2) / 3)

    problem = cg.Problem.from_source(source, dim=2)
    assert_optimal(relaxation.minimize(problem, 1e-5), problem, square((15, -9), 10), slack=1e-5)


@pytest.mark.parametrize("dim", [1, 2])
def test_zero_source_gives_the_zero_measure(dim):
    problem = cg.Problem.from_source(lambda x: 0 * x[0], dim=dim)
    for start in (None, cg.Mixture([1.0], np.ones((1, dim)))):
        fit = relaxation.minimize(problem, 1e-3, start=start)
        assert fit.converged and not np.any(fit.state.weights)
        assert fit.objective_gap == fit.duality_gap == fit.total_variation == 0
        assert not np.any(fit.certificate(np.ones((3, dim))))


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"steps": 2}, "Raise steps"),
        ({"max_atoms": 4}, "Raise max_atoms"),
        ({"tol": 1e-30}, "rounding"),
    ],
)
def test_a_missed_tolerance_warns_and_its_gap_is_still_a_bound(reference, options, advice):
    exact = float(reference["regularised"]["cases"][3]["output"]["global"]["objective_gap"])
    with pytest.warns(cg.ConvergenceWarning, match=advice):
        fit = relaxation.minimize(DERIVATIVE, 1e-6, **options)
    assert not fit.converged and fit.width <= options.get("max_atoms", 16)
    assert fit.objective_gap - fit.duality_gap <= exact * (1 + 1e-12)


def test_the_history_ends_at_the_result():
    fit = relaxation.minimize(DERIVATIVE, 1e-6)
    assert np.all(np.diff(fit.history.loss) < 0)
    assert (fit.history.loss[-1], fit.history.error[-1]) == (fit.objective_gap, fit.error)


def test_the_history_holds_the_errors_of_shorter_runs():
    problem = cg.Problem.from_source(lambda x: 3e20 / jnp.cosh(x[0]) ** 3, dim=1)
    history = relaxation.minimize(problem, 1e-8).history
    with pytest.warns(cg.ConvergenceWarning):
        short = relaxation.minimize(problem, 1e-8, steps=4)
    assert history.step[2] == short.history.step[-1] == 4
    assert history.error[2] == pytest.approx(problem.error(short.state), rel=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0}, "delta must be positive"),
        ({"delta": np.nan}, "delta must be finite"),
        ({"delta": 1e-20}, "delta must be from"),
        ({"delta": [1e-2, 1e-3]}, "one number"),
        ({"tol": -1}, "tol"),
        ({"steps": 0}, "steps"),
        ({"max_atoms": 10**6}, "max_atoms"),
        ({"start": cg.Mixture([1], [[0, 0]])}, "dimension 2"),
        ({"start": cg.Mixture([1], [0], time=2)}, "time=2"),
        ({"start": cg.Mixture([1], [1e200])}, "beyond"),
        ({"start": cg.Mixture([1e200], [0])}, "overflows"),
        ({"problem": cg.Problem.from_solution(cg.Mixture([1e200], [0]))}, "Rescale the source"),
        ({"problem": cg.Problem.from_solution(cg.Mixture([1], [1e17]))}, "center beyond"),
        ({"start": [1.0]}, "start must be a Mixture"),
        ({"problem": cg.gaussian_derivative((1,))}, "must be a Problem"),
        ({"problem": cg.Problem.from_solution(cg.gaussian_derivative((1, 0, 0)))}, "dimension 3"),
        ({"problem": cg.Problem.from_solution(cg.Mixture([1], [[0, 0]], time=1e9))}, "spread out"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        relaxation.minimize(**({"problem": DERIVATIVE, "delta": 1e-3} | options))


def test_a_long_tail_is_covered_in_few_rounds_and_certified_across_the_windows():
    problem = cg.Problem.from_source(lambda x: 1 / (1 + x[0] ** 2), dim=1)
    fit = relaxation.minimize(problem, 1e-6, steps=22)
    assert np.ptp(fit.state.centers) > 300
    assert_optimal(fit, problem, np.linspace(-300, 300, 3001), slack=1e-5)


def test_a_slow_tail_in_the_plane_is_covered_and_certified():
    problem = cg.Problem.from_source(lambda x: 1 / (1 + x @ x) ** 1.5, dim=2)
    fit = relaxation.minimize(problem, 1e-5)
    assert np.abs(fit.state.centers).max() > 8
    assert_optimal(fit, problem, square((0.1, 0.2), 24), slack=1e-5)


@pytest.mark.parametrize(("order", "h", "delta"), [(8, 2.0**-10, 1e-4), (1, 2.0**-23, 1e-10)])
def test_a_solution_of_colliding_neurons_has_the_minimizer_of_their_limit(order, h, delta):
    fit, limit = (
        relaxation.minimize(cg.Problem.from_solution(u), delta)
        for u in (cg.jets.stencil(order, h), cg.gaussian_derivative(order))
    )
    assert fit.objective_gap == pytest.approx(limit.objective_gap, rel=1e-4, abs=0)
    eta = fit.certificate(fit.state.centers)
    np.testing.assert_allclose(eta, np.sign(fit.state.weights), atol=1e-4)


def test_a_point_source_agrees_with_a_very_narrow_bump():
    point = cg.Problem.from_source(PointMasses([1.0, -2.0], [0.0, 40.0]))
    bump = cg.Problem.from_source(cg.Mixture([1.0, -2.0], [0.0, 40.0], time=1e-9))
    fit, close = relaxation.minimize(point, 1e-3), relaxation.minimize(bump, 1e-3)
    assert_optimal(fit, point, np.linspace(-20, 60, 1601))
    np.testing.assert_allclose(fit.state.weights, close.state.weights, atol=1e-5)


def test_an_audit_finds_a_peak_far_below_the_level():
    problem = cg.Problem.from_source(lambda x: jnp.exp(-((x[0] - 60) ** 2)), dim=1)
    verdict = relaxation.certify(problem, cg.Mixture([1e-3], [0]), 1e4)
    assert verdict.peak == pytest.approx(5**-0.5 / 20)  # (G * f)(60) over 2δT
