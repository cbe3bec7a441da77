import jax.numpy as jnp
import numpy as np
import optax
import pytest

import coercivity as cg


def fourier_error(v):
    """‖v − G′‖ in H¹ by the trapezoid rule, the difference formed before it is squared."""
    xi = np.arange(0.025, 7, 0.05)
    gap = np.exp(-1j * np.outer(xi, v.centers)) @ np.asarray(v.weights) - 1j * xi
    return np.sqrt(0.05 / np.pi * np.sum((1 + xi**2) * np.exp(-2 * xi**2) * np.abs(gap) ** 2))


def missed(*arguments, match, **options):
    with pytest.warns(cg.ConvergenceWarning, match=match) as caught:
        fit = cg.train(*arguments, **options)
    assert not fit.converged and caught[0].filename == __file__
    assert np.isfinite([fit.error, *fit.state.weights.tolist(), *fit.history.error]).all()
    return fit


@pytest.mark.parametrize("seed", range(8))
def test_any_seed_reaches_eight_digits_while_the_weights_escape(collision, seed):
    fit = cg.train(collision, width=2, seed=seed)
    assert fit.converged and fit.relative_error <= 1e-8 and fit.history.weight_norm[-1] > 1e3
    assert fit.error == pytest.approx(fourier_error(fit.state), rel=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_any_seed_recovers_a_two_neuron_solution(seed):
    rng = np.random.default_rng(seed)
    weights = rng.choice([-1, 1], 2) * 10 ** rng.uniform(-2, 0, 2)
    centers = rng.uniform(-90, 90) + np.array([0, 10 ** rng.uniform(-0.3, 2)])
    fit = cg.train(cg.Problem.from_solution(cg.Mixture(weights, centers)), width=2, seed=seed)
    order = np.argsort(fit.history.centers[-1, :, 0])
    assert fit.converged
    np.testing.assert_allclose(fit.history.weights[-1, order], weights, rtol=1e-3)
    np.testing.assert_allclose(fit.history.centers[-1, order, 0], centers, atol=1e-3)


def test_one_neuron_finds_the_attained_minimum(collision):
    fit = missed(collision, 1, restarts=2, match="Stalled.*raise width")
    assert abs(fit.history.centers[-1, 0, 0]) == pytest.approx(1.7405279, abs=1e-6)
    assert fit.error == pytest.approx(0.2296982, abs=1e-7)


@pytest.mark.parametrize("dim", [2, 3, 100])
def test_collisions_reach_eight_digits_in_any_dimension(dim):
    solution = cg.gaussian_derivative(np.eye(dim)[1], center=np.full(dim, 7.0))
    fit = cg.train(cg.Problem.from_solution(solution), width=2)
    assert fit.converged and cg.distance(fit.state, solution) <= 1e-8 * cg.norm(solution)


@pytest.mark.parametrize("loss", ["energy", "L2"])
def test_collisions_along_many_axes_reach_eight_digits(loss):
    oblique = cg.Jet.from_derivatives([1, -2, 0.5, 3, 1], np.eye(5), np.arange(5))
    solution = 1e30 * (oblique + cg.Mixture([2.0], np.ones((1, 5))))
    fit = cg.train(cg.Problem.from_solution(solution), width=3, loss=loss, progress=False)
    assert fit.converged and cg.distance(fit.state, solution) <= 1e-8 * cg.norm(solution)


@pytest.mark.parametrize("places", [[[-95.0], [0.0], [90.0]], [[-500.0, 0.0], [0.0, 70.0]]])
def test_distant_collisions_each_reach_eight_digits(places):
    along = np.eye(len(places[0]))[0]
    solution = sum(cg.gaussian_derivative(along, place) for place in places)
    fit = cg.train(cg.Problem.from_solution(solution), width=2 * len(places))
    assert fit.converged and cg.distance(fit.state, solution) <= 1e-8 * cg.norm(solution)


def test_a_chain_of_collisions_too_long_for_one_chart_reaches_eight_digits():
    places = 20.0 * np.arange(6)
    solution = sum(cg.gaussian_derivative(1, place) for place in places)
    start = cg.Mixture(np.repeat([1, -1], 6), np.append(places - 0.5, places + 0.5))
    fit = cg.train(cg.Problem.from_solution(solution), start=start, progress=False)
    assert fit.converged and cg.distance(fit.state, solution) <= 1e-8 * cg.norm(solution)


def test_a_solution_whose_own_neurons_cancel_is_still_reached():
    h = 2.0**-30
    solution = cg.Mixture(np.array([1, -2, 1]) / h**2, [-h, 0, h])
    fit = cg.train(cg.Problem.from_solution(solution), width=3, tol=1e-5)
    true = cg.distance(fit.state, cg.gaussian_derivative(2))
    assert fit.converged and fit.error == pytest.approx(true, rel=1e-3)


def test_a_wide_penalized_run_finishes_near_the_global_minimum(collision):
    fit = cg.train(collision, 64, penalty=1e-8, progress=False)
    best = cg.relaxation.minimize(collision, 1e-8).state
    least = collision.error(best) ** 2 / 2 + 1e-8 * np.abs(best.weights).sum() ** 2
    assert fit.converged and least <= fit.history.loss[-1] < 1.1 * least


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_a_source_whose_square_leaves_float64_is_refused(collision, scale):
    with pytest.raises(ValueError, match="Rescale the source"):
        cg.train(cg.Problem.from_solution(scale * collision.solution), 2)


def test_a_run_that_creeps_at_a_large_error_asks_for_width():
    broad = cg.Problem.from_solution(cg.Mixture([1.0], [0.0], time=400))
    missed(broad, 4, restarts=0, match="raise width")


def test_a_mixture_in_general_position_is_recovered_in_ten_dimensions():
    solution = cg.Mixture([1, -0.6, 2], np.random.default_rng(0).normal(size=(3, 10)))
    fit = cg.train(cg.Problem.from_solution(solution), width=3)
    np.testing.assert_allclose(np.sort(fit.state.weights), [-0.6, 1, 2], rtol=1e-5)


def test_a_source_given_as_a_function_far_from_the_origin():
    def source(x):
        y = x[0] - 93
        return (y**3 / 8 - 5 * y / 4) * jnp.exp(-(y**2) / 4) / jnp.sqrt(4 * jnp.pi)

    fit = cg.train(cg.Problem.from_source(source, dim=1), width=2)
    centered = cg.Mixture(fit.state.weights, np.asarray(fit.state.centers) - 93)
    assert fit.converged and fit.error == pytest.approx(fourier_error(centered), rel=0.02)


def test_every_recorded_error_is_true_for_a_function_in_the_plane():
    problem = cg.Problem.from_source(
        lambda x: x[1] * jnp.exp(-((x[0] - 9) ** 2) - x[1] ** 2), dim=2
    )
    history = cg.train(problem, width=9, steps=5, tol=None).history
    true = [
        problem.error(cg.Mixture(*p)) for p in zip(history.weights, history.centers, strict=True)
    ]
    np.testing.assert_allclose(history.error, true, rtol=1e-4)
    assert np.all(np.diff(history.error) < 0)


def test_a_point_source_attracts_one_neuron():
    fit = cg.train(cg.Problem.from_source(cg.hyco.PointMasses([1], [5])), 1, restarts=1, tol=None)
    # The weight is G(0)/‖G‖², and ‖G‖² = 1.25/√(8π).
    assert fit.history.weights[-1, 0] == pytest.approx(np.sqrt(2) / 1.25)
    assert fit.history.centers[-1, 0, 0] == pytest.approx(5, abs=1e-6)


def test_huge_weights_are_not_spent_on_fitting_rounding_errors():
    problem = cg.Problem.from_solution(cg.rates.hard_target(32))
    assert cg.train(problem, 32, steps=30, tol=None).relative_error < 1


def test_raw_weights_hit_a_wall_and_say_so():
    problem = cg.Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    fit = missed(problem, 32, match="escaped.*rounding")
    assert 1e-4 < fit.relative_error < 1e-2 and fit.history.weight_norm[-1] > 1e10


def test_the_history_describes_its_own_parameters(collision):
    fit = cg.train(collision, start=cg.Mixture([1, 2, -1], [-1, 0.5, 3]), steps=3, tol=None)
    history = fit.history
    assert history.step.tolist() == [0, 1, 2, 3] and not fit.converged and "3 steps" in fit.reason
    assert history.separation[0] == 1.5
    assert history.parameter_norm[0] == pytest.approx(np.sqrt(16.25))
    for weights, centers, gap, condition in zip(
        history.weights, history.centers, history.energy_gap, history.condition, strict=True
    ):
        energy = float(collision.energy(cg.Mixture(weights, centers)))
        assert gap == pytest.approx(energy - collision.minimum, rel=1e-6)
        assert condition == pytest.approx(np.linalg.cond(np.asarray(cg.gram(centers))))


@pytest.mark.parametrize("scale", [1e-30, 1e30])
@pytest.mark.parametrize("optimizer", ["varpro", "lm", "gd", "adam"])
def test_the_size_of_the_source_does_not_matter(collision, optimizer, scale):
    options = {"width": 2, "optimizer": optimizer, "steps": 8, "restarts": 0, "tol": None}
    scaled = cg.train(cg.Problem.from_solution(scale * collision.solution), **options)
    plain = cg.train(collision, **options)
    assert scaled.relative_error == pytest.approx(plain.relative_error, rel=1e-3)
    assert plain.error < plain.history.error[0]


def test_ordinary_variations_give_the_same_result(collision, pair):
    points = np.arange(-6, 7)
    expected = cg.train(collision, start=pair, loss="collocation", points=points.astype(float))
    mixed = cg.Mixture(np.float32([[0.5], [-0.5]]), (-1, 1))
    for variant in (points.tolist(), points[:, None], points.astype(np.float32)):
        fit = cg.train(collision, 2.0, start=mixed, loss="Collocation", points=variant)
        assert fit.error == expected.error
    assert (
        cg.train(collision, start=pair, loss="H-1").error == cg.train(collision, start=pair).error
    )
    assert cg.train(collision, 2, seed=3).error == cg.train(collision, 2, seed=3).error


def test_a_zero_source_and_repeated_centers_just_work(collision):
    nothing = cg.train(cg.Problem.from_solution(0 * collision.solution), width=3)
    assert nothing.converged and nothing.error == 0
    assert cg.train(collision, start=cg.Mixture([1, 1], [0.5, 0.5])).converged


def test_centers_may_travel_far_from_their_start():
    problem = cg.Problem.from_solution(cg.Mixture([1.0], [7.0]))
    for optimizer in ("varpro", "lm", "lbfgs"):
        assert cg.train(problem, start=cg.Mixture([1.0], [3.0]), optimizer=optimizer).converged


def test_a_small_loss_with_a_wrong_state_is_not_convergence(collision):
    fit = missed(collision, 6, loss="collocation", points=[-1, 1], match="Add points")
    assert fit.history.loss[-1] < 1e-25 and fit.relative_error > 0.05


@pytest.mark.parametrize(
    "options", [{"optimizer": "gd", "learning_rate": 100}, {"optimizer": optax.scale(np.nan)}]
)
def test_divergence_returns_the_last_sound_state_even_without_a_tolerance(collision, pair, options):
    fit = missed(collision, start=pair, tol=None, match="Diverged", **options)
    assert fit.error == pytest.approx(collision.error(fit.state))


def test_an_unfinished_run_says_why(collision, pair):
    missed(collision, start=pair, optimizer="lm", steps=5, match="budget of 5 steps")
    missed(collision, start=pair, optimizer="flow", time=10, match="final time 10.*Raise time")
    missed(collision, start=pair, optimizer="gd", penalty=1e-3, steps=5, match="budget")
    missed(collision, start=cg.Mixture([1, 1], [500, 502]), match="No neuron overlaps")


def test_progress_appears_on_long_runs_only(collision, capsys, monkeypatch):
    cg.train(collision, 2)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr("coercivity.core.progress.DELAY", 0)
    cg.train(collision, 2, progress=False)
    assert capsys.readouterr().err == ""
    cg.train(collision, 2)
    assert "/200" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": None}, "number of neurons"),
        ({"width": 0}, "width must be at least 1"),
        ({"width": 2.5}, "whole number"),
        ({"width": 10**9}, "width must be at most"),
        ({"start": cg.Mixture([1], [0])}, "width is 2, but start has 1"),
        ({"start": cg.Mixture([1, 1], np.eye(2))}, "dimension 2"),
        ({"start": cg.Mixture([1, 1], [0, 1], time=2)}, "time=1"),
        ({"start": cg.Mixture([1e200, 1], [0, 1])}, "smaller"),
        ({"start": [1, 2]}, "start must be a Mixture"),
        ({"optimizer": "newton"}, "optimizer must be one of"),
        ({"optimizer": optax.adam}, "optax.adam\\(0.01\\)"),
        ({"loss": "H1"}, "loss must be one of"),
        ({"loss": "collocation"}, "points is missing"),
        ({"points": [0.0]}, "points is given"),
        ({"loss": "collocation", "points": []}, "points is empty"),
        ({"loss": "collocation", "points": [0, np.nan]}, "points must be finite"),
        ({"loss": "collocation", "points": np.ones((3, 2))}, "shape \\(n, 1\\)"),
        ({"penalty": 0}, "penalty must be positive"),
        ({"tol": -1}, "tol must be positive"),
        ({"tol": np.nan}, "tol must be finite"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"learning_rate": 0.1}, "learning_rate goes with"),
        ({"optimizer": "gd", "learning_rate": 0}, "learning_rate must be positive"),
        ({"time": 1.0}, 'time goes with "flow"'),
        ({"seed": -1}, "seed must be at least 0"),
        ({"restarts": -1}, "restarts must be at least 0"),
    ],
)
def test_bad_input_is_refused_by_name(collision, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cg.train(collision, **{"width": 2, **options})
