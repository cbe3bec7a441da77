import jax.numpy as jnp
import mpmath
import numpy as np
import pytest

import coercivity as cg
from coercivity import galerkin


@pytest.fixture(scope="module")
def sech():
    return cg.Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)


def exact_gram(first, second):
    """The H1 products of neurons in the current mpmath precision."""
    dim = first.shape[1]

    def entry(a, b):
        r2 = sum((mpmath.mpf(s) - mpmath.mpf(t)) ** 2 for s, t in zip(a, b, strict=True))
        return (1 + dim / 4 - r2 / 16) * mpmath.exp(-r2 / 8) / mpmath.sqrt(8 * mpmath.pi) ** dim

    return mpmath.matrix([[entry(a, b) for b in second] for a in first])


def distance_from_sech(weights, centers):
    """The H1 distance by the trapezoidal rule."""
    x = np.linspace(-80, 80, 3201)
    offsets = np.subtract.outer(x, np.ravel(centers))
    bumps = np.exp(-(offsets**2) / 4) / np.sqrt(4 * np.pi)
    error = bumps @ np.asarray(weights) - 1 / np.cosh(x)
    slope = -offsets / 2 * bumps @ np.asarray(weights) + np.tanh(x) / np.cosh(x)
    return np.sqrt(np.trapezoid(error**2 + slope**2, x))


def test_energy_gap_is_half_the_squared_error(sech):
    for weights, centers in np.random.default_rng(0).normal(scale=2, size=(5, 2, 3)):
        gap = float(sech.energy(cg.Mixture(weights, centers))) - sech.minimum
        assert gap == pytest.approx(distance_from_sech(weights, centers) ** 2 / 2, rel=1e-10)


def test_redundant_parameters_give_one_state():
    state = cg.Mixture([2, -1], [0, 1])
    for weights, centers in [
        ([-1, 2], [1, 0]),
        ([2, -1, 0], [0, 1, 1e3]),
        ([1e6 + 2, -1e6, -1], [0, 0, 1]),
    ]:
        assert cg.distance(cg.Mixture(weights, centers), state) == 0


def test_a_narrow_target_costs_more_at_fixed_variance():
    centers = np.linspace(-4, 4, 9)
    errors = [
        galerkin.project(cg.Problem.from_solution(cg.Mixture([1], [0], time)), centers)
        for time in (1, 0.5, 0.1)
    ]
    assert errors[0].relative_error < 1e-12
    assert 1e-3 < errors[1].relative_error < 0.1 < errors[2].relative_error


@pytest.mark.parametrize("spacing", [2.0, 0.5, 0.2])
def test_the_error_is_orthogonal_to_every_neuron(sech, spacing):
    centers = spacing * np.arange(-3, 4) + 0.3
    fit = galerkin.project(sech, centers)
    largest = np.abs(np.asarray(fit.state.weights)).max()
    products = np.asarray(cg.neuron_inner(centers, fit.state - sech.solution))
    assert np.abs(products).max() < 1e-14 * largest + 1e-12
    assert fit.error**2 + cg.norm(fit.state) ** 2 == pytest.approx(8 / 3, rel=1e-8)


@pytest.mark.parametrize(
    ("dim", "width", "scale"),
    [(1, 6, 3.0), (1, 6, 0.05), (1, 12, 1.0), (2, 10, 0.01), (3, 8, 0.01), (10, 8, 1.0)],
)
def test_projection_matches_high_precision(dim, width, scale):
    rng = np.random.default_rng(width)
    centers, sites = scale * rng.normal(size=(width, dim)), rng.normal(size=(3, dim))
    weights = rng.normal(size=3)
    fit = galerkin.project(cg.Problem.from_solution(cg.Mixture(weights, sites)), centers)
    with mpmath.workdps(80):
        matrix, u = exact_gram(centers, centers), mpmath.matrix(weights)
        loads = exact_gram(centers, sites) * u
        squared = u.T * exact_gram(sites, sites) * u - loads.T * mpmath.lu_solve(matrix, loads)
        eigenvalues = mpmath.eigsy(matrix, eigvals_only=True)
        error, condition = float(mpmath.sqrt(squared[0])), max(eigenvalues) / min(eigenvalues)
    assert fit.rank == width
    assert fit.error == pytest.approx(error, rel=1e-6, abs=0)
    assert fit.condition == pytest.approx(float(condition), rel=1e-3)


def test_nested_centers_lower_the_energy(sech):
    fits = [galerkin.project(sech, np.linspace(-8, 8, 2**k + 1)) for k in range(1, 7)]
    errors = [fit.relative_error for fit in fits]
    assert np.all(np.diff(errors) < 0)
    assert errors[-1] < 2e-3


def test_hundreds_of_crowded_centers_in_the_plane():
    centers = np.random.default_rng(1).uniform(-4, 4, size=(300, 2))
    fit = galerkin.project(cg.Problem.from_solution(cg.gaussian_derivative((1, 0))), centers)
    assert fit.condition > 1e20
    assert fit.relative_error < 1e-10


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_repeated_centers_change_nothing(dim):
    problem = cg.Problem.from_solution(cg.gaussian_derivative((1,) + (0,) * (dim - 1)))
    centers = np.random.default_rng(2).normal(size=(4, dim))
    once, twice = (
        galerkin.project(problem, centers),
        galerkin.project(problem, [*centers, *centers]),
    )
    assert (twice.rank, twice.width) == (4, 8)
    assert "4 of its 8" in twice.reason
    assert cg.distance(once.state, twice.state) < 1e-10 * problem.solution_norm


@pytest.mark.parametrize("factor", [0, 1e-30, 1e30, 1e-280, 1e280])
def test_projection_commutes_with_scaling_and_translation(factor):
    centers, sites = np.linspace(-1, 1, 7), np.array([-2.0, 0.4])
    plain = galerkin.project(cg.Problem.from_solution(cg.Mixture([1, 2], sites)), centers)
    problem = cg.Problem.from_solution(factor * cg.Mixture([1, 2], sites + 500))
    moved = galerkin.project(problem, centers[::-1] + 500)
    assert moved.error == pytest.approx(factor * plain.error, rel=1e-7, abs=0)


@pytest.mark.parametrize("width", [2, 3, 5])
def test_condition_number_grows_at_the_predicted_rate(width):
    spacings = np.geomspace(0.003, 0.03, 4)
    conditions = [galerkin.condition_number(h * np.arange(width)) for h in spacings]
    slope = np.polyfit(np.log(spacings), np.log(conditions), 1)[0]
    assert slope == pytest.approx(-2 * (width - 1), abs=0.01)


def test_condition_number_of_a_pair_and_of_one_neuron():
    assert galerkin.condition_number([0, 1e-9]) == pytest.approx(80 / 7 * 1e18, rel=1e-5)
    assert galerkin.condition_number([3.0]) == 1
    assert galerkin.condition_number([1, 1]) == pytest.approx(1e28)


@pytest.mark.parametrize("dim", [2, 4, 100])
def test_a_crowded_pair_keeps_its_digits_in_any_dimension(dim):
    h = 1e-4
    problem = cg.Problem.from_solution(cg.gaussian_derivative((1,) + (0,) * (dim - 1)))
    fit = galerkin.project(problem, cg.collision.pair(h, dim).centers)
    assert fit.error < cg.collision.state_error(h, dim)
    tight = galerkin.condition_number(cg.collision.pair(1e-9, dim).centers)
    assert tight == pytest.approx(4 * (dim + 4) / (dim + 6) * 1e18, rel=1e-5)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_loads_stay_in_range_in_high_dimension(factor):
    u, centers = cg.gaussian_derivative((1,) + (0,) * 255), cg.collision.pair(1, 256).centers
    plain, scaled = (galerkin.project(cg.Problem(c * u), centers) for c in (1, factor))
    np.testing.assert_allclose(scaled.state.weights, factor * plain.state.weights, rtol=1e-12)


@pytest.mark.parametrize("far", [[200], [-1e100, 90, 90.5, 1e6]])
def test_distant_centers_do_not_disturb_a_crowded_group(far):
    problem, near = cg.Problem.from_solution(cg.gaussian_derivative((2,))), [-1e-3, 0, 1e-3]
    alone, fit = galerkin.project(problem, near), galerkin.project(problem, far + near)
    assert fit.rank == len(far + near)
    assert fit.error == pytest.approx(alone.error, rel=1e-6)
    np.testing.assert_allclose(fit.state.weights[-3:], alone.state.weights, rtol=1e-8)


@pytest.mark.parametrize("gap", [20, 40])
def test_a_long_row_of_centers_matches_high_precision(gap):
    centers = np.append([-1e-5, 1e-5, 3e-5, gap + 0.5], gap * np.arange(1, 8))[:, None]
    sites, weights = np.array([[-1.0], [0.7], [gap + 1.0], [7.0 * gap - 2]]), [1, -2, 3, 1]
    fit = galerkin.project(cg.Problem.from_solution(cg.Mixture(weights, sites)), centers)
    with mpmath.workdps(80):
        matrix = exact_gram(centers, centers)
        best = mpmath.lu_solve(matrix, exact_gram(centers, sites) * mpmath.matrix(weights))
        eigenvalues = mpmath.eigsy(matrix, eigvals_only=True)
    np.testing.assert_allclose(fit.state.weights[:5], np.array(best, float).ravel()[:5], rtol=1e-3)
    assert fit.condition == pytest.approx(float(max(eigenvalues) / min(eigenvalues)), rel=1e-3)


def test_lengthening_a_fine_grid_loses_no_accuracy(sech):
    short, long = (galerkin.project(sech, np.arange(-end, end, 0.55)) for end in (22, 55))
    assert long.condition > 1e20
    true = distance_from_sech(long.state.weights, long.state.centers)
    assert true < short.error
    assert long.error == pytest.approx(true, rel=1e-2)


def test_a_fit_that_had_to_leave_out_directions_says_so():
    problem = cg.Problem.from_solution(cg.gaussian_derivative((1, 0, 0, 0, 0)))
    centers = 1e-9 * np.random.default_rng(3).normal(size=(6, 5))
    with pytest.warns(cg.ConvergenceWarning, match="only 1 of its 6"):
        assert not galerkin.project(problem, centers).converged


@pytest.mark.parametrize(
    ("p", "q"), [(0, 0), (1021, 1021), (0, 1021), (1021, 500), (-1070, -1070), (-1070, -100)]
)
def test_least_squares_works_at_every_scale(p, q):
    design, target = np.array([[4.0, 4], [4, -4], [4, 2], [7, 7]]), np.array([7.0, 5, 6, 7])
    solution = galerkin.least_squares(np.ldexp(design, p), np.ldexp(target, q))
    expected = np.linalg.solve(design.T @ design, design.T @ target)
    np.testing.assert_allclose(solution.weights, np.ldexp(expected, q - p), rtol=1e-12)
    assert solution.condition == pytest.approx(np.linalg.cond(design.T @ design))


def test_weights_outside_float64_are_refused():
    for scale in (1e-300, 1e300):
        with pytest.raises(ValueError, match="Rescale target"):
            galerkin.least_squares(scale * np.eye(2), [1 / scale, 0])
    with pytest.raises(ValueError, match="Rescale the source"):
        galerkin.project(cg.Problem(1e306 * cg.gaussian_derivative(1)), [-1e-5, 1e-5])


def test_bad_input_names_the_argument(sech):
    for centers in ([], [0, np.nan], [1e300], np.zeros((3, 2)), np.zeros(5000)):
        with pytest.raises(ValueError, match="centers"):
            galerkin.project(sech, centers)
    with pytest.raises(TypeError, match="problem"):
        galerkin.project(sech.solution, [0])
    with pytest.raises(ValueError, match="design"):
        galerkin.least_squares([1, 2], [1, 2])
    with pytest.raises(ValueError, match="target"):
        galerkin.least_squares(np.eye(2), [1, 2, 3])
