import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special

import coercivity as cg
from coercivity import hyco


@pytest.mark.parametrize("time", [1e-12, 1e-3, 0.25, 30.0])
def test_sensor_norms_match_their_closed_forms(time):
    root = np.sqrt(2 * time)
    expected = [
        special.erfcx(root) / 2,
        np.exp(2 * time) * special.exp1(2 * time) / (4 * np.pi),
        (1 / (root * np.sqrt(np.pi)) - special.erfcx(root)) / (4 * np.pi),
    ]
    measured = [hyco.Sensors(np.zeros((1, dim)), time=time).gram()[0, 0] for dim in (1, 2, 3)]
    assert measured == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("time", [1e-6, 0.25, 9.0])
def test_tabulated_gram_matches_quadrature_at_every_scale(dim, time):
    centers = np.random.default_rng(dim).normal(size=(30, dim)) * np.logspace(-4, 2, 30)[:, None]
    expected = np.asarray(cg.gram(centers, "H-1", time=time))
    assert abs(hyco.Sensors(centers, time=time).gram() - expected).max() < 1e-12 * expected.max()


@pytest.mark.parametrize(
    ("dim", "time"), [(1, 0), (1, 0.25), (2, 0.25), (2, 50), (3, 1.0), (3, 20)]
)
def test_a_reading_is_the_inner_product_with_a_representer(dim, time):
    rng = np.random.default_rng(dim)
    sensors, c = hyco.Sensors(rng.normal(size=(4, dim)), time=time), rng.normal(size=4)
    v = cg.Mixture([1.0, -2.0], rng.normal(size=(2, dim))) + cg.gaussian_derivative([1] * dim)
    representer, x = sensors.density(c).apply_operator(-1), rng.normal(size=(5, dim))
    assert c @ sensors.measure(v) == pytest.approx(float(cg.inner(v, representer)))
    assert sensors.gram() @ c == pytest.approx(sensors.measure(representer))
    assert sensors.representers(x) @ c == pytest.approx(np.asarray(representer(x)))


def test_functionals_of_gaussians_are_sensors():
    centers, neurons = np.array([[0.0, 1.0], [1.0, -1.0]]), np.array([[0.5, 0.2], [-1.0, 0.0]])
    sensors = hyco.Sensors(centers, time=0.3)
    general = hyco.Functionals([cg.Mixture([1.0], [z], time=0.3) for z in centers])
    assert general.gram() == pytest.approx(sensors.gram())
    assert general.measure_neurons(neurons) == pytest.approx(sensors.measure_neurons(neurons))
    fits = [hyco.minimize(each, [1, 2], nu=0.1, lam=1) for each in (sensors, general)]
    assert fits[0].triple.distances(fits[1]).max() < 1e-10


def test_point_sensors_are_the_limit_of_narrow_ones():
    z, y, x = [-1.0, 0.3, 2.0], [1.0, -0.5, 0.7], np.linspace(-3, 3, 7)
    point, narrow = (hyco.minimize(hyco.Sensors(z, time=s), y, nu=0.1, lam=1) for s in (0, 1e-16))
    assert np.asarray(point.synthetic(x)) == pytest.approx(
        np.asarray(narrow.synthetic(x)), abs=1e-7
    )


def test_a_kinked_state_is_measured_against_a_problem_given_by_its_source():
    problem = cg.Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    masses = hyco.PointMasses([2.0], [0.0])

    def density(x):  # of the squared H¹ distance between exp(-|x|) and sech
        return (np.exp(-x) - 1 / np.cosh(x)) ** 2 + (np.exp(-x) - np.tanh(x) / np.cosh(x)) ** 2

    expected = np.sqrt(2 * integrate.quad(density, 0, 40)[0])
    assert problem.error(masses.apply_operator(-1)) == pytest.approx(expected)
    assert cg.distance(masses, problem.source, "H-1") == pytest.approx(expected)


def test_norms_of_point_masses():
    masses = hyco.PointMasses([1.0, -1.0], [0.0, 0.7])
    assert cg.norm(masses, "H-1") ** 2 == pytest.approx(1 - np.exp(-0.7))
    smoother = masses.apply_operator(-1)
    assert cg.norm(smoother, "L2") ** 2 == pytest.approx((1 - 1.7 * np.exp(-0.7)) / 2)
    assert cg.distance(smoother, (1 + 1e-12) * smoother) == pytest.approx(0.71e-12, rel=0.01, abs=0)
    assert float(jax.jit(jax.grad(smoother))(-1.0)) == pytest.approx(float(smoother(-1.0)))
    with pytest.raises(ValueError, match="not in H2"):
        cg.norm(smoother, "H2")


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_colliding_point_masses_keep_their_norm(scale):
    # The limit is a dipole, whose potential ±exp(-|x|)/2 has norm 1/2 in L².
    dipole = hyco.PointMasses(scale * np.array([1e12, -1e12]), [0, 1e-12])
    assert cg.norm(dipole.apply_operator(-1), "L2") / scale == pytest.approx(0.5)
    assert cg.norm(dipole, "H-1") / scale == pytest.approx(1e6)


def test_the_norm_of_mixed_powers_of_point_masses_is_their_inner_product():
    rng = np.random.default_rng(0)
    parts = [hyco.PointMasses(rng.normal(size=3), [0, *rng.normal(size=2)]) for _ in range(3)]
    v = sum(masses.apply_operator(-k) for k, masses in enumerate(parts, start=1))
    assert cg.norm(v) ** 2 == pytest.approx(float(cg.inner(v, v)), rel=1e-12)


@pytest.mark.parametrize("h", [1e-5, 1e-7, 1e-12])
def test_colliding_densities_have_the_gram_matrix_of_their_limit(h):
    gram = hyco.Functionals([cg.collision.pair(h), -3 * cg.collision.pair(2 * h)]).gram()
    squared = cg.norm(cg.gaussian_derivative(1), "H-1") ** 2
    np.testing.assert_allclose(gram / squared, [[1, -3], [-3, 9]], rtol=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hyco.Sensors(np.zeros((3, 2)), time=0), "not bounded on H¹ in dimension 2"),
        (lambda: hyco.Sensors(np.zeros((3, 3)), time=0), "not bounded on H¹ in dimension 3"),
        (lambda: hyco.Sensors([], time=1), "empty"),
        (lambda: hyco.Sensors([np.nan], time=1), "finite"),
        (lambda: hyco.Sensors([0.0], time=-1), "time"),
        (lambda: hyco.Sensors(np.zeros(5001), time=1), "at most 5000"),
        (lambda: hyco.Sensors([0.0], time=1).measure(cg.gaussian_derivative((1, 0))), "dimension"),
        (lambda: hyco.Functionals([]), "at least 1"),
        (lambda: hyco.Functionals([cg.Mixture([1e200], [0])]), "norm of densities"),
        (lambda: hyco.Functionals([cg.gaussian_derivative(1)], [0, 1]), "1 points"),
        (lambda: hyco.PointMasses([1.0], [0.0])(0.0), "no values"),
    ],
)
def test_bad_sensors_are_refused_with_the_reason(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_general_sensors_are_placed_where_their_densities_are():
    densities = [cg.gaussian_derivative(1, [40.0]), hyco.PointMasses([1, -1], [2, 4])]
    assert hyco.Functionals(densities).centers.ravel() == pytest.approx([40, 3])
