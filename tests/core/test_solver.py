import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import coercivity as cg
from coercivity.core import hermite
from coercivity.core.projection import project


def problem_for(u, dim):
    """The problem with solution u, told nothing but its source."""
    return cg.Problem.from_source(lambda x: u(x) - jnp.trace(jax.jacfwd(jax.jacfwd(u))(x)), dim)


def grid_error(state, u, low, high, count):
    """The relative H¹ error by the FFT on a uniform grid, which shares nothing with the solver."""
    axes = [np.linspace(a, b, count, endpoint=False) for a, b in zip(low, high, strict=True)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    exact = np.asarray(jax.jit(jnp.vectorize(u, signature="(d)->()"))(points))
    frequencies = np.ix_(*(2 * np.pi * np.fft.fftfreq(count, x[1] - x[0]) for x in axes))
    weight = np.sqrt(1 + sum(xi**2 for xi in frequencies))
    gap = np.asarray(state(points)) - exact
    return np.linalg.norm(weight * np.fft.fftn(gap)) / np.linalg.norm(weight * np.fft.fftn(exact))


def assert_solves(u, dim, tol, most, box):
    fit = cg.solve(problem_for(u, dim), tol)
    assert fit.converged
    assert fit.width <= most
    assert fit.width == sum(atom.width for _, atom in fit.state.terms)
    true = grid_error(fit.state, u, *box)
    assert true <= tol
    assert fit.relative_error == pytest.approx(true, rel=0.02, abs=1e-14)
    return fit


def sech(x):
    return 1 / jnp.cosh(x[0])


def test_sech_to_twelve_digits():
    assert_solves(sech, 1, 1e-12, 512, ([-64], [64], 2048))


@pytest.mark.parametrize("gap", [0.0, 2.5, 11.0, 24.0, 31.0, 34.0, 37.0, 60.0, 199.0])
def test_two_bumps_anywhere(gap):
    rng = np.random.default_rng(int(gap))
    centers = rng.uniform(-100, 100 - gap) + np.array([0, gap])
    rates, heights = rng.uniform(0.4, 1, 2), np.array([1, rng.uniform(-2, 2)])

    def u(x):
        return heights @ jnp.exp(-rates * (x - centers) ** 2)

    assert_solves(u, 1, 1e-8, 150, ([-140], [140], 4096))


@pytest.mark.parametrize("shift", [(0.0, 0.0), (17.3, -19.1)])
def test_a_wave_packet(shift):
    def u(point):
        x, y = point - np.array(shift)
        return jnp.exp(-(x**2) / 3 - y**2 / 6) * jnp.cos(x + y / 2)

    assert_solves(u, 2, 1e-8, 700, (np.add(shift, -22), np.add(shift, 22), 160))


@pytest.mark.parametrize(
    ("rates", "most"),
    [
        ((1 / 4, 1 / 5, 1, 0), 2500),
        ((0.3, 0.25, 0.18, 0.1), 2500),
        (
            (1 / 2, 1 / 3, 1 / 7, 0),
            3000,
        ),  # no axis has the width of G, so all three orders are high
    ],
)
def test_an_anisotropic_gaussian_in_three_dimensions(rates, most):
    def u(point):
        x, y, z = point - np.array([1.0, -2.0, 0.5])
        exponent = np.array(rates) @ jnp.array([x * x, y * y, z * z, x * y])
        return jnp.exp(-exponent) * (1 + x * y - z**2 / 2)

    assert_solves(u, 3, 1e-6, most, ([-14] * 3, [14] * 3, 96))


@pytest.mark.parametrize("dim", [1, 3, 10, 100])
def test_a_derivative_of_g_takes_two_neurons(dim):
    u = cg.gaussian_derivative(np.eye(dim)[dim // 2], center=np.linspace(0, 1, dim))
    for problem in (cg.Problem.from_solution(u), cg.Problem.from_source(u.operated(1))):
        fit = cg.solve(problem, width=2)
        assert (fit.width, fit.converged) == (2, True)
        assert cg.distance(fit.state, u) < 1e-12 * cg.norm(u)


def test_the_boundary_target_is_found_from_its_formula():
    fit = cg.solve(problem_for(lambda x: (x[0] - 7.3) * jnp.exp(-((x[0] - 7.3) ** 2) / 4), 1))
    assert fit.width == 2
    assert fit.state.center[0] == pytest.approx(7.3, abs=1e-12)


def test_separate_neurons_are_found_where_they_are_best():
    target = cg.Mixture([1.0, 0.6], [-1.5, 2.0])
    fit = cg.solve(problem_for(lambda x: target(x)[0], 1), width=2)
    assert cg.distance(fit.state, target) < 1e-8
    one = cg.solve(cg.Problem.from_solution(cg.gaussian_derivative(1)), width=1)
    assert one.error == pytest.approx(0.2296982, rel=1e-6)


def test_a_jump_gets_its_true_error_and_a_warning():
    problem = cg.Problem.from_source(lambda x: abs(x[0] - 0.2) < 1.1, dim=1)
    with pytest.warns(cg.ConvergenceWarning, match="a jump"):
        fit = cg.solve(problem, tol=1e-12)

    def u(x):
        return sum(
            s * jnp.sign(y) * -jnp.expm1(-abs(y)) / 2
            for s, y in ((1, x[0] + 0.9), (-1, x[0] - 1.3))
        )

    assert not fit.converged
    assert fit.relative_error < 5e-3
    assert fit.relative_error == pytest.approx(
        grid_error(fit.state, u, [-80], [80], 2**15), rel=0.02
    )


def test_a_kink_converges_at_the_rate_that_its_spectrum_predicts():
    # û ~ ξ⁻⁴ leaves K^(-5/2) in H¹ beyond the frequency K, and P neurons reach K = √P.
    problem = cg.Problem.from_source(lambda x: jnp.exp(-abs(x[0])), dim=1)
    widths = [128, 256, 512, 1024]
    errors = [cg.solve(problem, width=width).error for width in widths]
    assert np.polyfit(np.log(widths), np.log(errors), 1)[0] == pytest.approx(-1.25, abs=0.05)


@pytest.mark.parametrize("tol", [3e-3, 1e-3, 3e-4])
def test_slow_convergence_spends_no_neurons_past_the_tolerance(tol):
    fit = cg.solve(cg.Problem.from_source(lambda x: jnp.exp(-abs(x[0])), dim=1), tol)
    assert 0.9 * tol < fit.relative_error <= tol


@pytest.mark.parametrize(
    "u",
    [
        lambda x: jnp.exp(-(x[0] ** 2) / 900),
        lambda x: jnp.exp(-(x[0] ** 2) / 4) * jnp.cos(20 * x[0]),
        lambda x: sech(x - 80) - 1e-4 * sech(x + 90) + sech(x - 45),
    ],
    ids=["broad", "oscillating", "unequal bumps with tails"],
)
def test_solutions_unlike_a_gaussian(u):
    assert_solves(u, 1, 1e-8, 3000, ([-200], [200], 8192))


def test_a_width_is_respected_and_beats_the_full_jet(reference):
    problem = problem_for(sech, 1)
    for case in reference["best_in_VL"]["cases"]:
        order = case["input"]["L"]
        if case["input"]["u"] == "sech(x)" and order > 16:
            best = float(case["output"]["best_h1_error"])
            jet = project(problem, hermite.multi_indices(order, 1))
            assert problem.error(jet) == pytest.approx(best, rel=1e-4)
            fit = cg.solve(problem, width=order + 1)
            assert fit.width <= order + 1
            assert fit.error <= best * (1 + 1e-4)


def test_a_missed_tolerance_says_why():
    problem = problem_for(sech, 1)
    with pytest.warns(cg.ConvergenceWarning, match="Raise width"):
        assert not cg.solve(problem, tol=1e-10, width=40).converged
    with pytest.warns(cg.ConvergenceWarning, match="float64"):
        assert cg.solve(problem, tol=1e-18).relative_error < 1e-13


def test_the_history_holds_true_errors():
    problem = problem_for(sech, 1)
    fit = cg.solve(problem, 1e-6)
    first = cg.Jet(fit.state.coefficients[:31], fit.state.indices[:31], fit.state.center)
    assert fit.history.error[30] == pytest.approx(problem.error(first), rel=1e-3)
    assert fit.history.error[-1] == fit.error


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_scaling_the_source_scales_the_solution(scale):
    unit, scaled = (cg.solve(problem_for(lambda x, c=c: c * sech(x), 1)) for c in (1, scale))
    assert scaled.width == unit.width
    assert cg.distance(scaled.state / scale, unit.state) < 1e-13


def test_a_zero_source_has_the_zero_solution():
    fit = cg.solve(cg.Problem.from_source(lambda x: 0, dim=2))
    assert (fit.converged, fit.error, cg.norm(fit.state)) == (True, 0, 0)


@pytest.mark.parametrize("options", [{"tol": 0}, {"tol": math.nan}, {"width": 0}, {"width": 2.5}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        cg.solve(cg.Problem.from_solution(cg.gaussian_derivative(1)), **options)


def test_a_solution_given_as_colliding_neurons():
    h = 2.0**-10
    stencil = cg.Mixture(np.poly([1] * 8) / h**8, h * np.arange(-4, 5))
    problem, limit = cg.Problem.from_solution(stencil), cg.gaussian_derivative(8)
    assert cg.distance(project(problem, np.arange(9)), limit) < 1e-5 * cg.norm(limit)
    assert cg.solve(cg.Problem.from_source(stencil)).converged
