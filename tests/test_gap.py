import jax
import jax.numpy as jnp
import numpy as np
import pytest

from coercivity import gap


def test_only_the_boundary_target_escapes():
    times = np.geomspace(1e2, 1e10, 9)
    represented, boundary = gap.gradient_flow((1, 1), times), gap.gradient_flow((0, 1), times)
    np.testing.assert_allclose(represented.parameters[-1], [1, 1], rtol=1e-7)
    assert np.all(np.diff(boundary.parameters[:, 1]) > 0)
    np.testing.assert_allclose(boundary.parameters[-3:, 1], (4 * times[-3:]) ** 0.25, rtol=1e-4)
    np.testing.assert_allclose(boundary.errors[-3:], (4 * times[-3:]) ** -0.25, rtol=1e-4)


def test_velocity_is_the_negative_gradient_of_the_loss():
    def loss(theta, u):
        return jnp.sum((jnp.array([theta[0], theta[0] * theta[1]]) - u) ** 2) / 2

    gradient = jax.jit(jax.grad(loss))
    for theta, u in np.random.default_rng(0).normal(size=(10, 2, 2)):
        np.testing.assert_allclose(gap.velocity(theta, u), -gradient(theta, u), rtol=1e-12)


def test_the_error_never_rises_along_the_flow():
    for target, start in np.random.default_rng(1).normal(size=(6, 2, 2)):
        run = gap.gradient_flow(target, np.append(0, np.geomspace(1e-2, 1e3, 30)), start)
        np.testing.assert_allclose(run.parameters[0], start)
        assert np.all(np.diff(run.errors) < 1e-7)


@pytest.mark.parametrize("size", [1e-12, 1e-30, 1e-200])
def test_the_flow_leaves_the_saddle_at_the_linearized_rate(size):
    rate = (np.sqrt(5) - 1) / 2  # the Hessian at the origin is [[1, −1], [−1, 0]]
    start = size * np.array([rate, 1])
    run = gap.gradient_flow((0, 1), [np.log(1e-5 / size) / rate], start)
    np.testing.assert_allclose(run.parameters[0], 1e-5 / size * start, rtol=1e-4)


@pytest.mark.parametrize("bound", [1e-30, 1e-9, 1, 1e12])
def test_exact_minimizers_are_one_point_at_every_scale(bound):
    expected = np.tile([bound / (1 + bound**2), bound], (200, 1))
    np.testing.assert_allclose(gap.near_minimizers(bound, 0), expected, rtol=1e-7)


@pytest.mark.parametrize("bound", [0.5, 1, 3])
@pytest.mark.parametrize("epsilon", [0.01, 0.2, 1.0])
def test_state_bound_holds_and_is_sharp(bound, epsilon):
    grid = np.stack(np.meshgrid(np.linspace(-2, 2, 4001), np.linspace(-bound, bound, 101)), -1)
    errors = gap.error(grid)
    best = errors.min() ** 2 / 2
    assert gap.best_energy_error(bound) == pytest.approx(best, rel=1e-3)
    worst = errors[errors**2 / 2 <= best + epsilon].max()
    assert worst == pytest.approx(gap.state_bound(best, epsilon), rel=1e-3)
    outline = gap.near_minimizers(bound, epsilon)
    np.testing.assert_allclose(gap.error(outline), worst, rtol=2e-3)
    assert outline[:, 1].max() == pytest.approx(bound)


def test_state_bound_uses_the_smallest_curvature():
    offsets = np.random.default_rng(2).normal(size=(2000, 2))
    energies = offsets**2 @ np.array([0.3, 5.0]) / 2
    bounds = np.array([gap.state_bound(0, energy, convexity=0.3) for energy in energies])
    assert 0.999 < np.max(np.linalg.norm(offsets, axis=1) / bounds) <= 1


def test_nonattainment_forces_escape():
    for epsilon in 10.0 ** np.arange(-2, -12, -2):
        nearest = np.linalg.norm(gap.near_minimizers(1e9, epsilon), axis=1).min()
        assert nearest == pytest.approx((2 * epsilon) ** -0.5, rel=0.02)


def test_redundant_parameters_escape_although_a_minimizer_exists():
    assert gap.error([[0, 0], [0, 1e3], [0, 1e30]], target=(0, 0)).tolist() == [0, 0, 0]


def test_training_can_miss_a_minimizer_that_exists():
    assert gap.error((-0.25, -4), (-0.25, 1)) == 0
    run = gap.gradient_flow((-0.25, 1), [1e8])
    assert run.parameters[0, 1] > 100
    assert run.errors[0] == pytest.approx(0.25, abs=0.005)


@pytest.mark.parametrize("three", [3, [3], np.float32([3])])
def test_a_number_may_come_in_any_wrapping(three):
    assert gap.best_energy_error(three) == 0.05
    np.testing.assert_array_equal(gap.near_minimizers(three, 0.1), gap.near_minimizers(3.0, 0.1))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: gap.realization([1, 2, 3]), "parameters"),
        (lambda: gap.error([1, np.nan]), "parameters"),
        (lambda: gap.error([1e200, 1e200]), "parameters"),
        (lambda: gap.velocity([1e200, 1e200], (0, 1)), "parameters"),
        (lambda: gap.gradient_flow((0, 1), [1], start=(1e3, 0)), "start"),
        (lambda: gap.gradient_flow((0, 1), [1], start=(1e-300, 0)), "start"),
        (lambda: gap.state_bound(1e308, 0), "alpha"),
        (lambda: gap.gradient_flow((0, 1, 2), [1]), "target"),
        (lambda: gap.gradient_flow((0, 1e9), [1]), "target"),
        (lambda: gap.gradient_flow((0, 1), []), "times"),
        (lambda: gap.gradient_flow((0, 1), [2, 1]), "times"),
        (lambda: gap.gradient_flow((0, 1), [1e20]), "times"),
        (lambda: gap.best_energy_error(0), "bound"),
        (lambda: gap.near_minimizers(1e200, 0), "bound"),
        (lambda: gap.near_minimizers(1, -1), "epsilon"),
        (lambda: gap.state_bound(0.1, 0.1, convexity=0), "convexity"),
    ],
)
def test_bad_input_names_the_argument(call, name):
    with pytest.raises(ValueError, match=name):
        call()
