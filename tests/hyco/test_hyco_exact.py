import tracemalloc

import numpy as np
import pytest
from scipy import linalg

import coercivity as cg
from coercivity import hyco

LINE = hyco.Sensors([-4, -2, 0, 2, 4], time=0.25)
READINGS = np.array([0.2, -0.5, 0.7, -0.1, 0.4])
WEIGHTS = {"nu": 0.02, "lam": 0.05}


@pytest.mark.parametrize("index", range(6))
def test_minimizer_and_rates_match_the_reference(reference, index):
    case = reference["hyco"]["cases"][index]
    given, expected = case["input"], {k: np.array(v, float) for k, v in case["output"].items()}
    sensors = hyco.Sensors(given["centres"], time=given["s"])
    weights = {"nu": given["nu"], "lam": given["lam"]}
    fit = hyco.minimize(sensors, given["y"], **weights)
    computed = {
        "minimum": fit.loss,
        "coefficients": fit.coefficients,
        "u_syn": fit.synthetic(given["points"]),
        "rate_general": hyco.contraction(sensors, **weights),
        "rate_from_zero": hyco.contraction(sensors, from_zero=True, **weights),
    }
    for name, value in expected.items():
        np.testing.assert_allclose(computed[name], value, rtol=1e-11)


@pytest.mark.parametrize(("dim", "time"), [(1, 0), (1, 0.25), (2, 0.5), (2, 50), (3, 1.0), (3, 20)])
def test_loss_grows_quadratically_from_the_minimizer(dim, time):
    rng = np.random.default_rng(dim)
    sensors, y = hyco.Sensors(rng.normal(size=(4, dim)), time=time), rng.normal(size=4)
    fit = hyco.minimize(sensors, y, **WEIGHTS)
    step = hyco.Triple(*(cg.Mixture(rng.normal(size=2), rng.normal(size=(2, dim))) for _ in "fps"))
    up, down = (
        hyco.loss(sensors, y, [v + t * e for v, e in zip(fit.triple, step, strict=True)], **WEIGHTS)
        for t in (1, -1)
    )
    assert hyco.loss(sensors, y, fit, **WEIGHTS) == pytest.approx(fit.loss, rel=1e-10)
    assert up == pytest.approx(down, rel=1e-9)
    assert up - fit.loss >= hyco.Coupling(**WEIGHTS).coercivity * np.sum(step.norms() ** 2)


@pytest.mark.parametrize(("nu", "lam"), [(1, 1), (0.01, 5), (30, 0.002)])
def test_coercivity_constant_is_attained_away_from_the_sensors(nu, lam):
    matrix = [[1 + nu, -1, 0], [-1, 1 + lam, -lam], [0, -lam, lam]]
    shares, far = linalg.eigh(matrix)[1][:, 0], cg.Mixture([1.0], [60.0])
    triple = hyco.Triple(shares[0] * far.apply_operator(), shares[1] * far, shares[2] * far)
    ratio = hyco.loss(LINE, np.zeros(5), triple, nu=nu, lam=lam) / np.sum(triple.norms() ** 2)
    assert hyco.Coupling(nu, lam).coercivity == pytest.approx(ratio, rel=1e-7)
    assert 1 <= 2 * ratio * (3 / nu + 2 + 1 / lam) <= 3


def test_coercivity_constant_keeps_its_digits_for_a_tiny_weight():
    assert hyco.Coupling(1e-30, 1).coercivity == pytest.approx(1e-30 / 6, rel=1e-12, abs=0)


def test_repeated_noisy_sensors_act_as_their_mean():
    noise = np.random.default_rng(0).normal(size=5)
    twice = hyco.Sensors(np.tile(LINE.centers, (2, 1)), time=0.25)
    double = hyco.minimize(twice, np.append(READINGS + noise, READINGS - noise), **WEIGHTS)
    single = hyco.minimize(LINE, READINGS, **WEIGHTS)
    assert double.triple.distances(single).max() < 1e-12
    assert double.loss == pytest.approx(single.loss + np.mean(noise**2) / 2)


@pytest.mark.parametrize("scale", [0.0, 1e-30, 1e30])
def test_minimizer_respects_scaling_permutation_and_translation(scale):
    moved = hyco.Sensors(LINE.centers[::-1] + 1e3, time=0.25)
    fit = hyco.minimize(moved, scale * READINGS[::-1, None], **WEIGHTS)
    plain = hyco.minimize(LINE, READINGS.tolist(), **WEIGHTS)
    np.testing.assert_allclose(fit.coefficients[::-1], scale * plain.coefficients, rtol=1e-11)
    assert fit.converged


def test_two_thousand_sensors_in_the_plane_need_two_matrices():
    rng = np.random.default_rng(0)
    sensors, y = hyco.Sensors(rng.uniform(-10, 10, (2000, 2)), time=0.25), rng.normal(size=2000)
    tracemalloc.start()
    fit = hyco.minimize(sensors, y, nu=1e-4, lam=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    misfit = y[:20] - hyco.Sensors(sensors.centers[:20], time=0.25).measure(fit.synthetic)
    ridge = 2000 * hyco.Coupling(1e-4, 1).kappa
    np.testing.assert_allclose(misfit, ridge * fit.coefficients[:20], atol=1e-10)
    assert peak < 3 * 8 * 2000**2


def test_a_penalty_lost_in_rounding_is_reported():
    crowd = hyco.Sensors(np.linspace(0, 1, 40), time=1)
    y = np.random.default_rng(0).normal(size=40)
    with pytest.warns(cg.ConvergenceWarning, match="Rounding"):
        assert not hyco.minimize(crowd, y, nu=1e-14, lam=1).converged
    with pytest.raises(ValueError, match="raise the smaller of nu and lam"):
        hyco.minimize(crowd, y, nu=1e-30, lam=1)


def test_alternation_counts_rounding_in_its_error():
    crowd = hyco.Sensors(np.linspace(0, 1, 40), time=1)
    y = np.random.default_rng(0).normal(size=40)
    with pytest.warns(cg.ConvergenceWarning, match="Rounding"):
        assert not hyco.alternate(crowd, y, nu=1e-14, lam=1e-14).converged
    unequal = hyco.Functionals([cg.Mixture([1e9], [0]), cg.Mixture([1], [5])])
    for sensors, readings, weight in [(crowd, y, 1e-30), (unequal, [1, 1], 1)]:
        with pytest.raises(ValueError, match="singular in float64"):
            hyco.alternate(sensors, readings, nu=weight, lam=weight)


def test_cross_validation_equals_refitting_without_each_sensor():
    nus, scores = [1e-3, 0.1], []
    for nu in nus:
        kappa, misses = hyco.Coupling(nu, 1).kappa * 5 / 4, []  # the same ridge with four sensors
        for i in range(5):
            rest = hyco.Sensors(np.delete(LINE.centers, i), time=0.25)
            fit = hyco.minimize(rest, np.delete(READINGS, i), nu=1 / (1 / kappa - 2), lam=1)
            misses.append(READINGS[i] - LINE.measure(fit.synthetic)[i])
        scores.append(np.sqrt(np.mean(np.square(misses))))
    choice = hyco.cross_validate(LINE, READINGS, lam=1, nus=nus)
    assert choice.scores == pytest.approx(scores)
    assert choice.nu == nus[np.argmin(scores)]


@pytest.mark.parametrize("start", [None, cg.Mixture([3.0], [7.0])])
def test_alternation_contracts_at_the_predicted_rate(start):
    fit = hyco.alternate(LINE, READINGS, start=start, **WEIGHTS)
    predicted = hyco.contraction(LINE, from_zero=start is None, **WEIGHTS)
    assert fit.history.error[-1] / fit.history.error[-2] == pytest.approx(predicted, rel=1e-4)
    assert fit.converged
    assert fit.triple.distances(hyco.minimize(LINE, READINGS, **WEIGHTS)).max() < 1e-7


@pytest.mark.parametrize("time", [0, 0.25])
def test_alternation_is_the_sweep_on_states_and_reports_its_true_error(time):
    sensors, y = hyco.Sensors([-1, 0.5, 0.5, 2], time=time), np.array([1.0, 0.3, -0.2, 0.5])
    state = start = cg.Mixture([1.0, -2.0], [0.0, 3.0])
    for _ in range(3):
        physical = hyco.Coupling(**WEIGHTS).theta * state
        matrix = sensors.gram() + 4 * WEIGHTS["lam"] * np.eye(4)
        c = np.linalg.solve(matrix, y - sensors.measure(physical))
        state = physical + sensors.density(c).apply_operator(-1)
    with pytest.warns(cg.ConvergenceWarning, match="raise sweeps"):
        fit = hyco.alternate(sensors, y, start=start, sweeps=3, **WEIGHTS)
    exact, x = hyco.minimize(sensors, y, **WEIGHTS), np.linspace(-4, 4, 9)
    np.testing.assert_allclose(fit.synthetic(x), state(x), atol=1e-12)
    assert fit.error == pytest.approx(np.linalg.norm(fit.triple.distances(exact)))
    assert fit.loss == pytest.approx(hyco.loss(sensors, y, fit, **WEIGHTS))


def test_repeating_every_sensor_does_not_change_the_rate_from_zero():
    twice = hyco.Sensors(np.tile(LINE.centers, (2, 1)), time=0.25)
    rates = [hyco.contraction(sensors, from_zero=True, **WEIGHTS) for sensors in (LINE, twice)]
    assert rates[0] == pytest.approx(rates[1])


@pytest.mark.parametrize("solver", [hyco.minimize, hyco.alternate, hyco.train])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1.0, 2.0]}, "5 entries"),
        ({"y": [np.nan] * 5}, "finite"),
        ({"nu": 0}, "nu must be positive"),
        ({"lam": -1}, "lam must be positive"),
        ({"lam": np.inf}, "finite"),
        ({"sensors": [0.0, 1.0]}, "cg.hyco.Sensors"),
    ],
)
def test_bad_data_is_refused_by_every_solver(solver, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solver(**{"sensors": LINE, "y": READINGS, **WEIGHTS, **change})


def test_readings_that_cancel_give_the_zero_triple_without_a_warning():
    fit = hyco.minimize(hyco.Sensors([0, 0, 1], time=1), [1, -1, 0], nu=0.1, lam=1)
    assert fit.triple.norms().max() < 1e-14
    assert fit.loss == pytest.approx(1 / 3)


def test_alternation_toward_zero_is_judged_relative_to_its_start():
    sensors, start = hyco.Sensors([0.0], time=1), 1e-30 * cg.gaussian_derivative(1)
    fit = hyco.alternate(sensors, [0.0], nu=1, lam=1, start=start)
    assert fit.history.step[-1] == np.ceil(np.log(1e-8) / np.log(2 / 3))


def test_alternation_resumes_from_a_fit():
    sensors = hyco.Sensors([0.0, 1.0], time=1)
    exact = hyco.minimize(sensors, [1, 2], nu=1, lam=1)
    assert hyco.alternate(sensors, [1, 2], nu=1, lam=1, start=exact).history.step[-1] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: hyco.minimize(s, [1e200, 0, 0], nu=1, lam=1), "largest reading"),
        (lambda s: hyco.alternate(s, [1e-200, 0, 0], nu=1, lam=1), "largest reading"),
        (lambda s: hyco.cross_validate(s, [1, 2, 3], lam=1, nus=[1e-90, 1]), "singular"),
        (lambda s: hyco.cross_validate(s, [1, 2, 3], lam=1, nus=np.ones(2000)), "at most"),
        (lambda s: hyco.Sensors(np.eye(256), time=1e-20), "range of float64"),
        (lambda s: s.measure_neurons(np.eye(2)), "shape"),
    ],
)
def test_input_past_the_range_of_float64_or_a_size_limit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(hyco.Sensors([0, 0, 1], time=1))
