import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import quad

import coercivity as cg
from coercivity.diagnosis import diagnose


@pytest.fixture(scope="module")
def problem():
    return cg.Problem.from_solution(cg.gaussian_derivative(1))


@pytest.fixture(scope="module")
def zero():
    return lambda dim: cg.Problem.from_solution(cg.Mixture([0.0], np.zeros((1, dim))))


def gaussians(p, x):
    return p["w"] @ jnp.exp(-((x[0] - p["x"]) ** 2) / 4) / np.sqrt(4 * np.pi)


PAIRS = [{"w": np.array([0.5, -0.5]) / h, "x": np.array([-h, h])} for h in (0.5, 0.25, 0.125)]


@pytest.mark.parametrize("box", [None, (-14, 14)])
def test_a_colliding_network_reproduces_table_1(problem, box):
    report = diagnose(problem, gaussians, iter(PAIRS), steps=[10, 20, 30], box=box)
    np.testing.assert_allclose(report.error, [1.45609e-2, 3.71097e-3, 9.32243e-4], rtol=1e-5)
    np.testing.assert_allclose(report.leaf_norms["w"], [1.414214, 2.828427, 5.656854], rtol=1e-6)
    np.testing.assert_allclose(report.relative_error * problem.solution_norm, report.error)
    assert report.parameter_norm[0] == pytest.approx(np.sqrt(2.5))
    assert report.step.tolist() == [10, 20, 30] and "'w', which grew most" in report.summary()


def test_a_tanh_network_is_measured_against_a_source_alone():
    problem = cg.Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    report = diagnose(problem, lambda a, x: a * jnp.tanh(x), [0.3], box=(-1, 2))
    slope = lambda x: 0.3 / np.cosh(x) ** 2 + np.tanh(x) / np.cosh(x)
    squared, _ = quad(lambda x: (0.3 * np.tanh(x) - 1 / np.cosh(x)) ** 2 + slope(x) ** 2, -1, 2)
    assert report.error[0] == pytest.approx(np.sqrt(squared), rel=1e-8)


def test_kinks_and_fast_ripples_are_resolved(zero):
    kink = diagnose(zero(1), lambda b, x: jax.nn.relu(x - b), [0.123], box=(-1, 1))
    assert kink.error[0] == pytest.approx(np.sqrt(0.877**3 / 3 + 0.877), rel=0.01)
    ripple = diagnose(zero(1), lambda n, x: jnp.sin(n * x) / n, [500.0], box=(0, 2 * np.pi))
    assert ripple.error[0] == pytest.approx(np.sqrt(np.pi), rel=0.01)


def test_a_box_in_the_plane_has_its_own_sides(zero):
    report = diagnose(zero(2), lambda a, x: a * x[0] * x[1], [3.0], box=([0, 0], [1, 2]))
    assert report.error[0] == pytest.approx(3 * np.sqrt(8 / 9 + 8 / 3 + 2 / 3))


def test_pytrees_may_hold_functions_integers_and_float32_and_may_grow(zero):
    apply = lambda p, x: p["activation"](x[0]) ** p["power"] * sum(map(jnp.sum, p["layers"]))
    fixed = {"activation": jnp.sin, "power": 1}
    path = [{**fixed, "layers": [np.float32([3])]}, {**fixed, "layers": [np.ones(1) * 3, 4.0]}]
    report = diagnose(zero(1), apply, path, box=(0, 4))
    np.testing.assert_allclose(report.error, [6, 14])
    np.testing.assert_allclose(report.parameter_norm, np.hypot([3, 5], 1))
    assert report.leaf_norms["layers.1"].tolist() == [0, 4]


@pytest.mark.parametrize("weights", [np.array([3, -4]), [3, -4], [3.0, -4], np.array([3j, -4])])
def test_whole_and_complex_numbers_count_but_flags_and_keys_do_not(zero, weights):
    apply = lambda p, x: jnp.abs(jnp.asarray(p["w"])).sum()
    tree = {"w": weights, "flag": True, "keys": (jax.random.key(1), jax.random.PRNGKey(1))}
    report = diagnose(zero(1), apply, [tree], box=(0, 1))
    np.testing.assert_allclose([report.error[0], report.parameter_norm[0]], [7, 5])


def test_a_steep_step_between_the_nodes_is_found(zero):
    line = diagnose(zero(1), lambda a, x: jnp.tanh(a * (x - 0.123)), [1e4], box=(-1, 1))
    assert line.error[0] == pytest.approx(np.sqrt(2 + 4e4 / 3), rel=0.01)


def test_a_jump_is_refused_even_if_it_passes_through_nodes(zero):
    with pytest.raises(ValueError, match="infinite"):
        diagnose(zero(2), lambda a, x: a * jnp.sign(x[0] + x[1]), [1.0], box=(-1, 1))


def test_the_rounding_of_huge_weights_is_not_taken_for_a_jump():
    problem = cg.Problem.from_solution(lambda x: 1 / jnp.cosh(x) ** 2, dim=1)
    apply = lambda h, x: (jnp.tanh(x + h) - jnp.tanh(x - h)) / (2 * h)
    errors = diagnose(problem, apply, [1e-4, 1e-10], box=(-8, 8)).relative_error
    assert errors[0] == pytest.approx(4.82e-9, rel=0.01) and errors[1] < 1e-4


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_a_narrow_solution_of_any_size_is_measured_whole(scale):
    u = cg.Mixture([scale], [0.0]) + cg.Mixture([1e-3 * scale], [0.123], time=1e-8)
    half = lambda a, x: a * jnp.exp(-(x**2) / 4) / np.sqrt(4 * np.pi)
    report = diagnose(cg.Problem.from_solution(u), half, [scale / 2], box=(-12, 12))
    expected = cg.distance(cg.Mixture([scale / 2], [0.0]), u)
    assert report.error[0] / expected == pytest.approx(1, rel=0.01)


def test_a_solution_that_is_itself_a_collision_keeps_its_digits():
    problem = cg.Problem.from_solution(cg.Mixture([2.0**39, -(2.0**39)], [-(2.0**-40), 2.0**-40]))
    limit = lambda a, x: -a * x / 2 * jnp.exp(-(x**2) / 4) / np.sqrt(4 * np.pi)
    assert diagnose(problem, limit, [1.0], box=(-9, 9)).relative_error[0] < 1e-12


def test_the_solution_of_a_source_has_its_gradient_along_every_axis():
    dim, shift = 2, np.array([0.0, 0.5])
    bump = lambda x: jnp.exp(-jnp.sum((x - shift) ** 2) / 2)
    source = lambda x: (1 + dim - jnp.sum((x - shift) ** 2)) * bump(x)
    problem = cg.Problem(2 * cg.Problem.from_source(source, dim=dim).solution)
    report = diagnose(problem, lambda a, x: a * bump(x), [1.0, 2.0], box=(-2, 3))
    np.testing.assert_allclose(report.relative_error, [0.5, 0], atol=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"checkpoints": []}, "checkpoints is empty"),
        ({"checkpoints": PAIRS[0]}, "sequence of pytrees"),
        ({"checkpoints": [{"w": True}]}, "holds no numbers"),
        ({"checkpoints": [PAIRS[0], {"w": np.array([np.nan])}]}, r"checkpoints\[1\]\['w'\]"),
        ({"steps": [1, 2]}, "steps must have 3"),
        ({"apply": None}, "apply must be a function"),
        ({"apply": lambda p, x: p["w"]}, "one real number"),
        ({"apply": lambda p, x: jnp.log(x)}, "NaN or infinite"),
        ({"apply": lambda p, x: jnp.tanh(x), "box": None}, "does not decay.*pass box"),
        ({"apply": lambda p, x: np.exp(x)}, "apply cannot be traced"),
        ({"apply": lambda p, x: 1.0 if x[0] > 0 else 0.0, "box": None}, "cannot be traced"),
        ({"apply": lambda p, x: x[1]}, "reads past"),
        ({"box": (200, 201)}, "solution vanishes"),
        ({"box": 3}, "pair"),
        ({"box": (1, -1)}, "lower < upper"),
        ({"box": ([0, 0], [1, 1])}, "one number or 1"),
        ({"box": (-1e9, 1e9)}, "smaller"),
        ({"box": (-1e308, 1e308)}, "smaller"),
        ({"reach": 10}, "either box or reach"),
    ],
)
def test_bad_input_is_refused_by_name(problem, options, message):
    arguments = {"apply": gaussians, "checkpoints": PAIRS, "box": (-1, 1), **options}
    with pytest.raises((ValueError, TypeError), match=message):
        diagnose(problem, **arguments)
