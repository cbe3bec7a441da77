"""Each set of coordinates reproduces the loss and the derivatives of its closed form."""

import jax
import numpy as np
import pytest

import coercivity as cg
from coercivity.core.training.atlas import atlas
from coercivity.core.training.chart import Chart
from coercivity.core.training.joint import Joint
from coercivity.core.training.loads import Loads
from coercivity.core.training.loss import Loss, traced_loss
from coercivity.core.training.residual import Tangent
from coercivity.core.training.start import moving_axes


def random_mixture(rng, width, dim, shift=0.0):
    return cg.Mixture(rng.normal(size=width), shift + rng.normal(size=(width, dim)))


def squared(residual, v):
    design, _, target = residual.features(np.asarray(v.centers))
    return np.sum((design @ np.asarray(v.weights) - target) ** 2)


@pytest.mark.parametrize("norm", ["H1", "H2"])
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_a_chart_gives_the_squared_distance_up_to_one_constant(dim, norm):
    rng = np.random.default_rng(dim)
    sharp = cg.Mixture([1.0], np.full((1, dim), 40.0), time=0.05)  # far from being in the chart
    v, other = (0.3 * random_mixture(rng, 2, dim, shift=40) for _ in range(2))
    chart = Chart(sharp, norm, np.vstack([v.centers, other.centers]), list(range(dim)))
    expected = cg.distance(v, sharp, norm) ** 2 - cg.distance(other, sharp, norm) ** 2
    assert squared(chart, v) - squared(chart, other) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("dim", [1, 2])
def test_an_atlas_gives_the_squared_distance_up_to_one_constant(dim):
    rng = np.random.default_rng(dim)
    broad = cg.Mixture([30.0], np.zeros((1, dim)), time=300)  # overlaps every group
    places = np.outer([40, -35, 0, 40, -35], np.ones(dim))
    v, other = (random_mixture(rng, 5, dim, shift=places) for _ in range(2))
    residual = atlas(broad, "H1", np.asarray(v.centers), list(range(dim)))
    other = cg.Mixture(other.weights, np.clip(other.centers, *residual.box))
    expected = cg.distance(v, broad) ** 2 - cg.distance(other, broad) ** 2
    assert squared(residual, v) - squared(residual, other) == pytest.approx(expected, rel=1e-10)
    assert not residual.covers(np.asarray(v.centers)[::-1])


@pytest.mark.parametrize("norm", ["H1", "H2"])
@pytest.mark.parametrize("dim", [1, 40])
def test_a_chart_sees_a_collision_that_the_gram_formula_cannot(dim, norm):
    direction, h = np.eye(dim)[-1], 2.0**-12
    problem = cg.Problem.from_solution(cg.gaussian_derivative(direction))
    centers = np.outer([-h, h], direction)
    v = cg.Mixture([0.5 / h, -0.5 / h], centers)
    chart = Chart(problem.solution, norm, centers, moving_axes(problem, centers))
    assert squared(chart, v) ** 0.5 / cg.distance(v, problem.solution, norm) == pytest.approx(
        1, 1e-3
    )


def test_a_chart_of_a_source_gives_the_squared_distance_up_to_one_constant():
    rng = np.random.default_rng(0)
    u = cg.Mixture([1.0], [[0.5, 0.0]], time=0.05).apply_operator(-1) + random_mixture(rng, 1, 2)
    v, other = (0.3 * random_mixture(rng, 2, 2) for _ in range(2))
    for norm in ("H1", "H2"):
        chart = Chart(u, norm, np.vstack([v.centers, other.centers]), [0, 1])
        expected = cg.distance(v, u, norm) ** 2 - cg.distance(other, u, norm) ** 2
        assert squared(chart, v) - squared(chart, other) == pytest.approx(expected, rel=1e-8)


def test_loads_and_their_gradients_agree_with_inner_products():
    rng = np.random.default_rng(0)
    jet = cg.Jet([1.0, -2.0, 0.5], [[0, 0, 0, 0], [2, 0, 1, 0], [1, 1, 1, 3]], rng.normal(size=4))
    sharp = cg.Mixture([1.0, -3.0], rng.normal(size=(2, 4)), time=0.3)
    u = jet + sharp.apply_operator(1) + sharp.apply_operator(-2)
    centers = np.vstack([rng.normal(size=(2, 4)), np.full(4, 1e4)])
    table, load = Loads(u, "H1")(centers), lambda x: np.asarray(cg.neuron_inner(x, u))
    slopes = [(load(centers + e[None]) - load(centers - e[None])) / 2e-5 for e in 1e-5 * np.eye(4)]
    np.testing.assert_allclose(table, np.column_stack([load(centers), *slopes]), atol=1e-10)


def test_a_refined_tangent_sees_a_collision_that_the_gram_formula_cannot():
    direction, h = np.array([1, 2, -2, 4, 0]) / 8, 2.0**-14
    u, centers = cg.Jet.from_derivatives(direction, np.eye(5)), np.outer([-h, h], direction)
    v = cg.Mixture([0.5 / h, -0.5 / h], centers)
    refined = Tangent(u, "H1").refined(centers)
    assert squared(refined, v) ** 0.5 / cg.distance(v, u) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "dim", "penalty"), [("energy", 2, 1e-2), ("L2", 5, None), ("collocation", 2, None)]
)
def test_residuals_give_the_gradient_and_hessian_of_the_closed_form(kind, dim, penalty):
    rng = np.random.default_rng(0)
    problem, v = cg.Problem.from_solution(random_mixture(rng, 3, dim)), random_mixture(rng, 2, dim)
    points = 2 * rng.normal(size=(30, dim)) if kind == "collocation" else None
    loss, parameters = Loss(problem, kind, points, penalty), jax.tree.map(np.asarray, v)
    residual = loss.residual(parameters.centers, list(range(dim)))
    joint = Joint(residual, loss, parameters.weights, parameters.centers, unit=1.0)
    closed = lambda x: traced_loss(loss.name, loss.data, x[:2], x[2:].reshape(2, dim))
    gradient = jax.jit(jax.grad(closed))

    values, jacobian = joint.linearize(joint.start)
    np.testing.assert_allclose(values @ jacobian, gradient(joint.start), rtol=1e-7, atol=1e-14)
    assert isinstance(residual, Tangent) == (dim > 3)
    if dim <= 3:
        steps = 1e-5 * np.eye(len(joint.start))
        columns = [np.subtract(gradient(joint.start + e), gradient(joint.start - e)) for e in steps]
        np.testing.assert_allclose(joint.hessian(joint.start), np.array(columns) / 2e-5, atol=1e-7)
