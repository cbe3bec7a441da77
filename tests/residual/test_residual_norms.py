import jax.numpy as jnp
import numpy as np
import pytest

import coercivity as cg
from coercivity import residual

TARGET = cg.Problem.from_solution(cg.gaussian_derivative(1))
PAIR = cg.Mixture([0.5, -0.3], [-2.0, 1.5])


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_residual_norm_is_the_error_two_derivatives_higher(dim):
    rng = np.random.default_rng(dim)
    problem = cg.Problem.from_solution(cg.gaussian_derivative([1] + [0] * (dim - 1)))
    v = cg.Mixture(rng.normal(size=3), rng.uniform(-1, 1, (3, dim)))
    for weak, strong in [("H-1", "H1"), ("L2", "H2"), ("H-2", "L2")]:
        sampled = residual.grid_norm(problem, v, weak, radius=11, spacing=0.55)
        assert sampled == pytest.approx(cg.distance(v, problem.solution, strong), rel=1e-9)


def test_isometry_holds_when_only_the_source_is_given():
    problem = cg.Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    x = np.linspace(-30, 30, 1201)
    offsets = x[:, None] - np.array([[-2.0, 1.5]])
    neurons = np.exp(-(offsets**2) / 4) / np.sqrt(4 * np.pi) * np.array([[0.5, -0.3]])
    error = neurons.sum(axis=1) - 1 / np.cosh(x)
    slope = (-offsets / 2 * neurons).sum(axis=1) + np.tanh(x) / np.cosh(x)
    expected = np.sqrt(np.trapezoid(error**2 + slope**2, x))
    assert residual.grid_norm(problem, PAIR, spacing=0.1) == pytest.approx(expected, rel=1e-10)


def test_dual_norm_of_a_bump_counts_the_tails_beyond_the_grid():
    x, bump = np.arange(-6, 6.01, 0.1), cg.Mixture([1.0], [0.0], time=0.2)
    assert residual.sampled_norm(bump(x), 0.1) == pytest.approx(cg.norm(bump, "H-1"), rel=1e-9)


@pytest.mark.parametrize("loss", ["energy", "H-1", "L2", "collocation"])
def test_parameters_escape_under_every_loss(loss):
    points = np.linspace(-6, 6, 10) if loss == "collocation" else None
    run = cg.train(TARGET, start=PAIR, loss=loss, points=points, tol=1e-7).history
    slope = np.polyfit(np.log(run.weight_norm[-4:]), np.log(run.error[-4:]), 1)[0]
    assert slope == pytest.approx(-2, abs=0.1)
    assert run.weight_norm[-1] > 500


def needle(x):
    return jnp.exp(-(x @ x) / 4) + jnp.exp(-(x - 0.2) @ (x - 0.2) / 0.05**2)


@pytest.mark.parametrize(
    "source", [needle, lambda x: jnp.exp(-(x[0] ** 2) / 4) * jnp.cos(16 * x[0])]
)
@pytest.mark.parametrize("scale", [1, 1e-30])
def test_what_hides_between_the_samples_is_refused_until_they_are_refined(source, scale):
    hidden = scale * cg.Function(source, dim=1)
    for problem, v in [
        (cg.Problem.from_source(hidden), scale * PAIR),
        (cg.Problem.from_solution(scale * PAIR), hidden.apply_operator(-1)),
    ]:
        with pytest.raises(ValueError, match="refine"):
            residual.grid_norm(problem, v)
        fine = residual.grid_norm(problem, v, spacing=0.01)
        assert fine == pytest.approx(problem.error(v), rel=1e-6, abs=0)


def test_a_needle_is_found_in_the_plane():
    v = cg.Mixture([1.0], [[0.5, 0.0]])
    with pytest.raises(ValueError, match="needle"):
        residual.grid_norm(cg.Problem.from_source(needle, dim=2), v)
    smooth = cg.Problem.from_source(lambda x: x[1] * jnp.exp(-(x @ x) / 3), dim=2)
    assert residual.grid_norm(smooth, v) == pytest.approx(smooth.error(v))


@pytest.mark.parametrize(
    "stray", [cg.Mixture([1e-2], [500.0]), 1e-4 * cg.gaussian_derivative(2, [-90.0])]
)
@pytest.mark.parametrize("scale", [1, 1e-200])
def test_a_faint_bump_outside_the_grid_is_refused_if_the_residual_is_fainter(stray, scale):
    problem = cg.Problem.from_solution(scale * TARGET.solution)
    with pytest.raises(ValueError, match="widen"):
        residual.grid_norm(problem, scale * (cg.collision.pair(1e-2) + stray))


def test_colliding_neurons_are_summed_without_rounding():
    v = cg.collision.pair(1e-12)
    assert residual.grid_norm(TARGET, 2 * v) == pytest.approx(TARGET.solution_norm, rel=1e-9)
    interval = residual.Interval(-15, 15)
    assert interval.norm(v) == pytest.approx(TARGET.solution_norm, rel=1e-9)


def test_residual_of_the_solution_is_zero():
    assert residual.grid_norm(TARGET, TARGET.solution) == 0
    near_the_edge = cg.Mixture([1.0], [9.0])
    assert residual.grid_norm(cg.Problem.from_solution(near_the_edge), near_the_edge) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: residual.grid_norm(TARGET, cg.Mixture([1.0], [12.0])), "widen"),
        (lambda: residual.grid_norm(TARGET, cg.Mixture([1.0], [500.0])), "widen"),
        (lambda: residual.grid_norm(TARGET, PAIR, spacing=1.5), "refine"),
        (lambda: residual.grid_norm(TARGET, PAIR, spacing=1e-9), "points"),
        (lambda: residual.grid_norm(TARGET, PAIR, "H3"), "norm"),
        (lambda: residual.sampled_norm([np.nan] * 9, 0.1), "finite"),
        (lambda: residual.sampled_norm([0.0, 1.0, 0.0], 0.1), "at least 8"),
        (lambda: residual.pointwise(TARGET, PAIR, []), "empty"),
        (lambda: residual.pointwise(TARGET, PAIR, np.zeros((3, 2))), "shape"),
    ],
)
def test_samples_that_do_not_determine_the_norm_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
