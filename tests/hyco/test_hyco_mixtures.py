import numpy as np
import pytest

import coercivity as cg
from coercivity import hyco
from coercivity.hyco.coordinates import best_weights, neuron_coordinates

Z = np.linspace(-3, 3, 7)
LINE, READINGS = hyco.Sensors(Z, time=1), np.sin(Z) + 0.5
WEIGHTS = {"nu": 0.1, "lam": 1}
QUICK = {"tol": None, "checkpoints": 1, "restarts": 0, **WEIGHTS}


@pytest.mark.parametrize(("dim", "spread"), [(1, 0.1), (1, 100), (2, 1), (2, 20), (3, 0.1), (3, 4)])
def test_fourier_coordinates_reproduce_the_gram_matrices(dim, spread):
    centers = np.random.default_rng(dim).uniform(-spread, spread, (4, dim))
    columns = neuron_coordinates(np.tile(centers, (2, 1)), np.arange(8) < 4)[..., 0]
    grams = [np.asarray(cg.gram(centers, norm)) for norm in ("H-1", "L2", "H1")]
    expected = np.block([grams[:2], grams[1:]])
    assert abs(columns.T @ columns - expected).max() < 1e-12 * expected.max()


def test_variable_projection_gives_the_loss_and_its_gradient():
    rng = np.random.default_rng(0)
    sensors, y = hyco.Sensors(rng.normal(size=(4, 2)), time=0.3), rng.normal(size=4)
    (centers, direction), roles = rng.normal(size=(2, 6, 2)), np.array([0, 1, 1, 2, 2, 2])

    def loss(x):
        weights = best_weights(sensors, y, hyco.Coupling(**WEIGHTS), x, roles).weights
        triple = [cg.Mixture(weights[roles == k], x[roles == k]) for k in range(3)]
        return hyco.loss(sensors, y, triple, **WEIGHTS)

    _, residual, jacobian = best_weights(sensors, y, hyco.Coupling(**WEIGHTS), centers, roles)
    difference = (loss(centers + 1e-5 * direction) - loss(centers - 1e-5 * direction)) / 2e-5
    assert residual @ residual / 2 == pytest.approx(loss(centers), rel=1e-10)
    assert residual @ jacobian @ direction.ravel() == pytest.approx(difference, rel=1e-5)


def test_mixtures_converge_to_the_exact_triple_as_they_widen():
    exact, errors = hyco.minimize(LINE, READINGS, **WEIGHTS), []
    for width in (3, 8, 16):
        fit = hyco.train(LINE, READINGS, widths=width, steps=25, **QUICK)
        assert hyco.Coupling(**WEIGHTS).coercivity * fit.error**2 <= fit.loss - exact.loss
        assert fit.error == pytest.approx(np.linalg.norm(fit.triple.distances(exact)), rel=1e-4)
        errors.append(fit.relative_error)
    assert errors[0] > 10 * errors[1] > 100 * errors[2]
    assert errors[2] < 1e-4


@pytest.mark.parametrize(("dim", "time", "width"), [(1, 0.25, 16), (2, 1, 8), (3, 1, 4)])
def test_the_triple_is_nearly_as_good_as_a_mixture_trained_on_u_syn_alone(dim, time, width):
    sites = Z if dim == 1 else np.random.default_rng(0).normal(size=(2, dim))
    sensors, y = hyco.Sensors(sites, time=time), READINGS[-len(sites) :]
    steps = 30 if dim == 1 else 10
    fit = hyco.train(sensors, y, widths=width, steps=steps, **QUICK)
    alone = cg.Problem.from_solution(hyco.minimize(sensors, y, **WEIGHTS).synthetic)
    rival = cg.train(alone, width, steps=steps, restarts=0, tol=None, progress=False)
    assert fit.relative_error < 2 * rival.relative_error
    assert fit.relative_error < (4e-3, 0.06, 0.25)[dim - 1]


@pytest.mark.parametrize(("dim", "time"), [(2, 0.25), (2, 9.0), (3, 0.25), (3, 9.0)])
def test_many_neurons_have_the_loss_that_closed_forms_give(dim, time):
    rng, width = np.random.default_rng(dim), {2: 64, 3: 40}[dim]
    sensors, y = hyco.Sensors(rng.normal(size=(5, dim)), time=time), rng.normal(size=5)
    centers, roles = rng.uniform(-3, 3, (3 * width, dim)), np.repeat(range(3), width)
    weights, residual, _ = best_weights(sensors, y, hyco.Coupling(**WEIGHTS), centers, roles)
    triple = [cg.Mixture(weights[roles == k], centers[roles == k]) for k in range(3)]
    least = hyco.minimize(sensors, y, **WEIGHTS).loss
    excess = hyco.loss(sensors, y, triple, **WEIGHTS) - least
    assert residual @ residual / 2 - least == pytest.approx(excess, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    ("dim", "time", "widths"), [(2, 1, (8, 24, 64)), (2, 0.25, (8, 24, 64)), (3, 1, (4, 12, 32))]
)
def test_the_error_keeps_falling_with_the_width_in_the_plane_and_in_space(dim, time, widths):
    sites = np.random.default_rng(0).uniform(-2, 2, (6, dim))
    sensors, y = hyco.Sensors(sites, time=time), np.sin(sites[:, 0]) + 0.5
    fits = [hyco.train(sensors, y, widths=width, steps=4, **QUICK) for width in widths]
    assert fits[0].error > 1.5 * fits[1].error > 1.5**2 * fits[2].error
    exact = hyco.minimize(sensors, y, **WEIGHTS)
    assert fits[2].error == pytest.approx(np.linalg.norm(fits[2].triple.distances(exact)), rel=1e-4)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_independent_widths_reach_a_triple_known_by_hand(dim):
    # With ρ = AG the states are multiples of G, and the source needs a simplex and its center.
    neuron = cg.Mixture([1.0], np.full((1, dim), 30.0))
    sensor = hyco.Functionals([neuron.apply_operator()])
    fit = hyco.train(sensor, [1.0], nu=1, lam=1, widths=(dim + 2, 1, 1), tol=1e-3)
    c = 1 / ((1 + dim / 4) * (8 * np.pi) ** (-dim / 2) + 1 / 3)
    limit = hyco.Triple(c / 3 * neuron.apply_operator(), 2 * c / 3 * neuron, c * neuron)
    assert [v.width for v in fit.triple] == [dim + 2, 1, 1]
    assert (fit.triple.distances(limit) < 4e-3 * limit.norms()).all()


def test_a_point_sensor_is_fitted_nearly_as_well_as_the_weights_allow():
    # |v̂| ≤ exp(-ξ²) Σ|w_j| bounds the error from below, and û is a multiple of 1/(1 + ξ²).
    fit = hyco.train(hyco.Sensors([0.0], time=0), [1.0], widths=16, steps=20, **QUICK)
    budget = np.abs(fit.synthetic.weights).sum() * (1 / 2 + 1 / 12)
    xi = np.tan(np.linspace(0, np.pi / 2, 4001)[:-1])
    missed = np.maximum(1 - budget * (1 + xi**2) * np.exp(-(xi**2)), 0)
    floor = np.sqrt(np.mean(missed**2))
    assert 0.3 < floor < fit.history.relative_errors[-1, 2] < 1.3 * floor


def test_restarts_keep_the_run_with_the_least_loss():
    runs = [{**QUICK, "restarts": restarts} for restarts in range(4)]
    losses = [hyco.train(LINE, READINGS, widths=3, steps=1, **run).loss for run in runs]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] < losses[0]


def test_three_states_converge_while_their_parameters_escape():
    slope = cg.gaussian_derivative(1)
    sensor = hyco.Functionals([slope.apply_operator()])
    start = [cg.Mixture(np.ones(len(x)), x) for x in ([-3, -1, 1, 3], [-2, 2], [-2.5, 2.5])]
    fit = hyco.train(sensor, [1.0], nu=1, lam=1, start=start, tol=1e-4)
    c = 1 / (7 / 16 / np.sqrt(8 * np.pi) + 1 / 3)
    limit = [c / 3 * slope.apply_operator(), 2 * c / 3 * slope, c * slope]
    errors, norms = fit.history.relative_errors[-4:, 2], fit.history.weight_norms
    assert fit.converged
    assert fit.triple.distances(limit).max() < 1e-4
    assert (norms[-1] > 30 * norms[0]).all()
    assert np.polyfit(np.log(errors), np.log(norms[-4:, 2]), 1)[0] == pytest.approx(-0.5, abs=0.05)


def test_a_run_resumes_from_an_earlier_fit_and_scales_with_the_data():
    first = hyco.train(LINE, READINGS, widths=4, steps=2, **QUICK)
    resumed = hyco.train(LINE, 1e30 * READINGS, start=first, steps=0, **QUICK)
    assert resumed.relative_error == pytest.approx(first.relative_error)


def test_zero_data_gives_the_zero_triple():
    fit = hyco.train(LINE, np.zeros(7), widths=2, **WEIGHTS)
    assert fit.converged
    assert not fit.triple.norms().any()


@pytest.mark.parametrize(("steps", "reason"), [(1, "steps ran out"), (500, "raise the widths")])
def test_a_missed_tolerance_warns_and_says_why(steps, reason):
    with pytest.warns(cg.ConvergenceWarning, match=reason):
        assert not hyco.train(LINE, READINGS, widths=1, steps=steps, **WEIGHTS).converged


@pytest.mark.parametrize(
    ("sensors", "options", "message"),
    [
        (LINE, {}, "either widths"),
        (LINE, {"widths": (1, 2)}, "3 entries"),
        (LINE, {"widths": 0}, "at least 1"),
        (LINE, {"widths": 10**6}, "at most 128"),
        (LINE, {"widths": 2, "steps": 1e30}, "at most"),
        (LINE, {"widths": 2, "restarts": -1}, "at least 0"),
        (LINE, {"widths": 2, "tol": 0}, "positive"),
        (LINE, {"start": [cg.gaussian_derivative(1)] * 3}, "Mixture"),
        (hyco.Sensors(np.zeros((7, 4)), time=1), {"widths": 2}, "at most 3"),
        (hyco.Sensors(100 * np.eye(7, 3), time=1), {"widths": 8}, "too many"),
    ],
)
def test_bad_options_are_refused_with_their_cause(sensors, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hyco.train(sensors, READINGS, **WEIGHTS, **options)
