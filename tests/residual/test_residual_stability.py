import jax.numpy as jnp
import numpy as np
import pytest

import coercivity as cg
from coercivity import residual

TARGET = cg.Problem.from_solution(cg.gaussian_derivative(1))
BUMP = cg.Problem.from_solution(cg.Mixture([2.0], [1.0], time=0.6))
CENTERS = np.arange(-6.0, 7.0)
SIX = np.linspace(-3, 3, 6)


@pytest.mark.parametrize("seed", range(5))
def test_stable_residual_estimate_holds_on_arbitrary_classes(seed):
    rng = np.random.default_rng(seed)
    operator, basis, errors = (rng.normal(size=shape) for shape in [(5, 3), (4, 3), (3, 40)])
    constants = residual.stability(operator, basis)
    distances, losses = np.linalg.norm(basis @ errors, axis=0), ((operator @ errors) ** 2).sum(0)
    for distance, loss in zip(distances, losses, strict=True):
        assert distance <= constants.error_bound(distances.min(), loss - losses.min())
    assert np.linalg.norm(basis @ constants.weakest) == pytest.approx(1)
    assert np.linalg.norm(operator @ constants.weakest) == pytest.approx(1 / constants.constant)


def test_estimate_is_attained_by_a_class_of_two_points():
    constants = residual.stability(np.diag([3.0, 0.1]))
    assert constants.error_bound(best=1.0) == pytest.approx(30)  # (0, 30) ties with (1, 0)
    assert constants.error_bound(best=0.0, eta=4.0) == pytest.approx(20)


def test_least_dual_residual_is_the_best_approximation():
    best = cg.galerkin.project(TARGET, SIX)
    least = residual.grid_norm(TARGET, best.state) ** 2
    rival = residual.collocate(TARGET, SIX, np.linspace(-5, 5, 7), tol=None)
    eta = residual.grid_norm(TARGET, rival.state) ** 2 - least
    assert eta > 0
    assert rival.error**2 == pytest.approx(best.error**2 + eta, rel=1e-8)


def test_zero_collocation_loss_with_a_wrong_state_is_reported():
    with pytest.warns(cg.ConvergenceWarning, match="stability constant is inf"):
        fit = residual.collocate(TARGET, CENTERS, np.linspace(-6, 6, 4))
    assert fit.loss < 1e-28
    assert fit.relative_error > 0.5
    assert not fit.converged


def test_more_points_cure_collocation_only_if_they_cover_the_neurons():
    wide = residual.collocate(TARGET, CENTERS, np.linspace(-6, 6, 48), tol=0.02)
    narrow = residual.collocate(TARGET, CENTERS, np.linspace(-3, 3, 48), tol=None)
    assert wide.converged
    assert narrow.loss < wide.loss
    assert narrow.relative_error > 1


@pytest.mark.parametrize("dim", [1, 2])
def test_weakest_state_attains_the_discrete_constant(dim):
    rng = np.random.default_rng(dim)
    centers, zero = rng.uniform(-4, 4, (5, dim)), cg.Mixture([0.0], np.zeros((1, dim)))
    for count in (3, 20):
        points = rng.uniform(-4, 4, (count, dim))
        constants = residual.collocation_stability(centers, points)
        state = cg.Mixture(constants.weakest, centers)
        seen = residual.collocation_loss(cg.Problem.from_solution(zero), state, points) ** 0.5
        assert constants.kernel_dimension == max(5 - count, 0)
        assert cg.norm(state) == pytest.approx(1)
        assert seen == pytest.approx(1 / constants.constant, abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_discrete_stability_bounds_the_collocation_error(seed):
    points = np.random.default_rng(seed).uniform(-7, 7, 30)
    fit = residual.collocate(TARGET, CENTERS, points, tol=None)
    best = cg.galerkin.project(TARGET, CENTERS)
    loss = residual.collocation_loss(TARGET, best.state, points)
    assert best.error <= fit.error <= best.error + fit.stability.constant * loss**0.5


def test_collocation_ignores_repeated_centers_and_the_scale_of_the_source():
    points = np.linspace(-6, 6, 20, dtype=np.float32)
    plain = residual.collocate(TARGET, SIX, points, tol=None)
    huge = cg.Problem.from_solution(1e30 * TARGET.solution)
    varied = residual.collocate(huge, [*SIX, SIX[0]], points[:, None], tol=None)
    assert varied.relative_error == pytest.approx(plain.relative_error, rel=1e-6)


def test_crowded_centers_improve_the_fit():
    centers, points = np.linspace(-6, 6, 60), np.linspace(-12, 12, 200)
    fit = residual.collocate(TARGET, centers, points, tol=1e-6)
    assert residual.grid_norm(TARGET, 2 * fit.state) == pytest.approx(TARGET.solution_norm)
    assert cg.norm(cg.Mixture(fit.stability.weakest, centers)) == pytest.approx(1, rel=0.05)
    assert residual.Interval(-2, 2).solve(BUMP, [*centers, 100], tol=1e-4).converged


def test_a_repeated_center_leaves_the_constants_alone():
    once, twice = (residual.collocation_stability(c, CENTERS) for c in (SIX, [*SIX, SIX[2]]))
    assert twice[:3] == pytest.approx(once[:3])


def test_a_neuron_that_no_point_sees_gets_no_weight():
    fit = residual.collocate(BUMP, [54.0], [0.0], tol=None)
    assert (fit.relative_error, fit.stability.constant) == (pytest.approx(1), np.inf)


@pytest.mark.parametrize("penalty", [0.01, 0.8, 1.0, 50.0])
def test_boundary_constants_are_approached_by_a_rich_span(penalty):
    interval = residual.Interval(-1, 1.5)
    measured = interval.solve(BUMP, np.linspace(-3, 3, 8), penalty=penalty, tol=None).stability
    assert measured[:2] == pytest.approx(interval.constants(penalty)[:2], rel=1e-4)


@pytest.mark.parametrize("penalty", [1e-4, 1.0, 1e3])
def test_boundary_penalty_obeys_the_estimate(penalty):
    interval = residual.Interval(-2, 2)
    fit, best = interval.solve(BUMP, SIX, penalty=penalty, tol=None), interval.best_error(BUMP, SIX)
    assert best <= fit.error <= interval.constants(penalty).error_bound(best)


def test_with_a_kernel_the_residual_is_the_distance_to_the_solution_set():
    interval = residual.Interval(-2, 2)
    fit = interval.solve(BUMP, SIX, penalty=0, tol=None)
    assert fit.loss**0.5 == pytest.approx(interval.distance_to_solutions(BUMP, fit.state), rel=1e-4)
    assert fit.error > 50 * fit.loss**0.5


@pytest.mark.parametrize(
    "make",
    [
        lambda: BUMP.solution,
        lambda: 1e200 * BUMP.solution,
        lambda: 1e-200 * cg.gaussian_derivative(12),
        lambda: cg.Mixture([1], [0.01], time=1e-7),
        lambda: cg.hyco.PointMasses([1, -2], [0.3, 1]).apply_operator(-1),
        lambda: cg.Function(lambda x: jnp.exp(-jnp.abs(x[0] - 0.3)), dim=1),
        lambda: BUMP.solution + cg.Function(lambda x: jnp.exp(-(((x[0] - 0.16) / 0.03) ** 2)), 1),
    ],
)
def test_norm_on_a_long_interval_is_the_norm_on_the_line(make):
    v = make()
    assert residual.Interval(-19.3, 20).norm(v) == pytest.approx(cg.norm(v), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "source",
    [lambda x: 1.0 * (jnp.abs(x[0]) < 0.7), lambda x: jnp.exp(-(x[0] ** 2)) * jnp.cos(200 * x[0])],
)
def test_the_dual_norm_follows_a_rough_source(source):
    interval, problem = residual.Interval(-2, 2), cg.Problem.from_source(source, dim=1)
    fit = interval.solve(problem, SIX, penalty=0, tol=None)
    expected = interval.distance_to_solutions(problem, fit.state)
    assert fit.loss**0.5 == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("jump", [0.0, 0.3])
def test_a_jump_is_refused_only_inside_the_interval(jump):
    step = cg.Function(lambda x: 1.0 * (x[0] > jump) * (x[0] < 3), dim=1)
    with pytest.raises(ValueError, match="jump"):
        residual.Interval(-2, 2).norm(step)
    assert residual.Interval(1, 2).norm(step) == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: residual.stability([1.0, 2.0]), "matrix"),
        (lambda: residual.stability(np.eye(2), np.ones((2, 2))), "dependent"),
        (lambda: residual.stability(np.eye(2), np.eye(3)), "columns"),
        (lambda: residual.stability(np.eye(2)).error_bound(-1.0), "negative"),
        (lambda: residual.collocate(TARGET, SIX, []), "empty"),
        (lambda: residual.collocate(TARGET, SIX, SIX, tol=0), "positive"),
        (lambda: residual.stability(np.ones((1, 50_000))), "at most 2048"),
        (lambda: residual.Interval(0, 1).solve(BUMP, SIX, penalty=1e40), "at most"),
        (lambda: residual.Interval(0, 1).solve(BUMP, [100.0]), "vanishes"),
        (lambda: residual.Interval(-2, 2).norm(cg.Mixture([1], [0.01], time=1e-12)), "resolve"),
        (lambda: residual.Interval(1e15, 1e15 + 4).norm(BUMP.solution), "too coarse"),
        (lambda: residual.Interval(0, 1).solve(cg.Problem(1e200 * BUMP.solution), SIX), "Rescale"),
        (lambda: residual.stability(1e200 * np.eye(2), 1e-200 * np.eye(2)), "largest entry"),
        (lambda: residual.grid_norm(BUMP, cg.Mixture([1], [0.2], time=1e-4)), "resolve"),
        (lambda: residual.sampled_norm(np.eye(1, 99, 50), 1e-320), "spacing"),
        (lambda: residual.Interval(1, 0), "right - left"),
        (lambda: residual.Interval(0, 1).solve(BUMP, SIX, penalty=-1), "negative"),
        (lambda: residual.Interval(0, 1).norm(cg.gaussian_derivative((1, 0))), "dimension"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
