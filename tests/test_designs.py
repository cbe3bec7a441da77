"""Designs, their comparison and nonnegative weights, against closed forms and optimality."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import kstest, norm

import coercivity as cg
from coercivity import designs
from coercivity.designs.work import count_work


def neuron_source(center, scale=1.0):
    """f = scale·G(· − center), whose footprint is the normal law of variance 4."""
    return cg.Problem.from_source(cg.Mixture([scale], [center]))


@pytest.fixture(scope="module")
def sech():
    return designs.target("smooth")


@pytest.fixture(scope="module")
def study(sech):
    return designs.compare(sech, [25, 64], seeds=2, steps=4, progress=False)


@pytest.mark.parametrize("dim", [1, 2])
def test_targets_have_the_solutions_they_claim(dim):
    x = np.random.default_rng(0).normal(size=(5, dim))
    centers = np.array([[-2.1, 0.8], [0.3, -1.3], [1.9, 1.1]])[:, :dim]
    expected = {
        "represented": cg.Mixture([1, -0.8, 1.2], centers)(x),
        "boundary": cg.gaussian_derivative((1, 0)[:dim])(x),
        "smooth": np.prod(1 / np.cosh(x), axis=1),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(designs.target(name, dim).solution(x), values, atol=1e-9)


def test_the_rough_solution_is_the_tent_smoothed_by_the_green_function():
    values = designs.target("rough").solution([0.0, 3.0])
    np.testing.assert_allclose(values, [np.exp(-1), np.exp(-3) * (np.cosh(1) - 1)], rtol=1e-9)


def test_random_centers_follow_the_footprint():
    density = designs.footprint(neuron_source(50.0))
    assert kstest(density.random(512).ravel(), norm(50, 2).cdf).pvalue > 0.01
    assert kstest(density.stretched(3).random(512).ravel(), norm(50, 6).cdf).pvalue > 0.01


def test_two_lloyd_centers_are_the_means_of_the_half_normal_laws():
    centers = np.sort(designs.footprint(neuron_source(0.0)).lloyd(2).ravel())
    np.testing.assert_allclose(centers, 2 * np.sqrt(2 / np.pi) * np.array([-1, 1]), atol=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_lloyd_sweeps_lower_the_distortion_and_part_the_centers(seed):
    density = designs.footprint(neuron_source([1.0, -2.0]))
    designed = [density.lloyd(20, seed=seed, sweeps=count) for count in (0, 1, 2, 5, 100)]
    assert np.all(np.diff([density.distortion(centers) for centers in designed]) < 0)
    assert pdist(designed[-1]).min() > 2 * pdist(density.random(20, seed=seed)).min()


def test_the_distortion_falls_at_the_quantization_rate():
    density, widths = designs.footprint(neuron_source([0.0, 0.0])), [16, 32, 64, 128]
    distortions = [density.distortion(density.lloyd(width)) for width in widths]
    assert np.polyfit(np.log(widths), np.log(distortions), 1)[0] == pytest.approx(-1, abs=0.1)


def test_a_grid_fills_the_box_of_the_quantiles():
    centers = designs.footprint(neuron_source(5.0)).grid(4).ravel()
    expected = 5 + norm(0, 2).ppf(0.99) * np.array([-0.75, -0.25, 0.25, 0.75])
    np.testing.assert_allclose(centers, expected, atol=0.03)


@pytest.mark.parametrize("scale", [1e-300, -1e30, 1e308])
def test_designs_follow_a_translation_and_ignore_a_scaling_of_the_source(scale):
    here = designs.footprint(neuron_source([0.0, 0.0]))
    there = designs.footprint(neuron_source([7.0, -3.0], scale))
    for method in ("random", "lloyd", "grid"):
        moved = getattr(there, method)(9) - getattr(here, method)(9)
        np.testing.assert_allclose(moved, np.tile([7, -3], (9, 1)), atol=1e-9)


@pytest.mark.parametrize(("order", "variance"), [(60, 8), (200, 4), (256, 4)])
def test_the_footprint_of_a_high_derivative_is_never_rounding_noise(order, variance):
    # G ∗ f oscillates under exp(−x²/16), and is about 2^(−order/2) of f.
    density = designs.footprint(cg.Problem.from_solution(cg.gaussian_derivative(order)))
    assert density.distortion([0.0]) == pytest.approx(variance, rel=0.02)


@pytest.mark.parametrize(
    "near", [cg.Mixture([1e8, -1e8], [0, 1e-8]), cg.Mixture([1.0], [0.0], time=1e-20)]
)
def test_a_collision_or_a_spike_does_not_hide_a_distant_neuron(near):
    density = designs.footprint(cg.Problem.from_source(near + cg.Mixture([1.0], [50.0])))
    other = 1 if near.width == 1 else 2 / np.sqrt(8 * np.pi)  # ∫|G₂′| = 2G₂(0)
    share = density.mass[density.points[:, 0] > 25].sum()
    assert share == pytest.approx(1 / (1 + other), rel=0.01)


@pytest.mark.parametrize(("unit", "origin", "mass"), [(1e-200, 0, 1e-200), (1, 1e9, 1e308)])
def test_a_sweep_ignores_the_units_and_the_origin(unit, origin, mass):
    points = origin + unit * np.outer(np.arange(4), np.ones(5))
    moved = designs.lloyd_sweep(points, np.full(4, mass), points[[0, 3]])
    np.testing.assert_allclose((moved[:, 0] - origin) / unit, [0.5, 2.5])


def test_distant_bumps_both_get_centers_in_three_dimensions():
    problem = cg.Problem.from_source(cg.Mixture([1, 1], [[-30, 0, 0], [30, 0, 0]]))
    first = designs.footprint(problem).lloyd(16)[:, 0]
    assert np.all(np.abs(np.abs(first) - 30) < 6)
    assert first.min() < 0 < first.max()


@pytest.mark.parametrize("spacing", [1.0, 1.5, 3.0, 8.0])
def test_long_grids_approach_the_symbol_from_below(spacing):
    measured = np.linalg.cond(cg.gram(spacing * np.arange(300)))
    assert 0.98 < measured / designs.grid_condition(spacing) < 1 + 1e-7


def test_the_comparison_reports_each_state_truly(sech, study):
    assert len(study) == 2 * (4 * 2 + 2)
    x = np.linspace(-30, 30, 3001)
    source = 2 / np.cosh(x) ** 3
    for trial in study:
        if trial.parameter_norm < 1e6:  # beyond, pointwise sums cancel
            misfit = np.asarray(trial.fit.state.apply_operator()(x)) - source
            assert trial.residual == pytest.approx(
                np.linalg.norm(misfit) / np.linalg.norm(source), rel=1e-4
            )
        assert trial.fit.width <= trial.width
        assert trial.steps == (4 if trial.method in ("trained", "penalized") else 1)


def test_the_condition_number_of_a_jet_is_that_of_its_basis(sech):
    (trial,) = designs.compare(sech, [17], "renormalized")
    indices = trial.fit.state.indices
    basis = [cg.Jet(row, indices) for row in np.eye(len(indices))]
    matrix = [[float(cg.inner(a, b)) for a in basis] for b in basis]
    assert trial.condition == pytest.approx(np.linalg.cond(matrix))


def test_no_mixture_beats_the_floor_but_the_renormalized_solver_does(study):
    xi = np.linspace(0, 20, 2001)

    def floor(total):
        excess = np.maximum(np.pi / np.cosh(np.pi * xi / 2) - total * np.exp(-(xi**2)), 0)
        return np.sqrt(np.trapezoid((1 + xi**2) * excess**2, xi) / np.pi)

    for trial in study:
        if trial.method != "renormalized":
            assert trial.fit.error > floor(trial.parameter_norm)
    assert study.values("renormalized", 64) * np.sqrt(8 / 3) < floor(1e16)


def test_the_spread_is_over_different_seeds_and_repeats(sech, study):
    spread = study.spread("random")
    assert np.all((spread.low < spread.median) & (spread.median < spread.high))
    again = designs.compare(sech, np.array([25.0]), " Random", seeds=2)
    np.testing.assert_array_equal(again.values("random", 25), study.values("random", 25))
    assert (study + designs.compare(sech, 9, "grid")).spread("grid").widths.tolist() == [9, 25, 64]


def test_work_has_the_stated_prices():
    matrix, x = np.eye(6), np.linspace(0, 1, 50)
    assert count_work(lambda: np.linalg.svd(matrix[:, :2])) == 10 * 6 * 2 * 2
    assert count_work(lambda: np.linalg.solve(matrix, matrix[0])) == 6**3 / 3
    assert count_work(lambda: designs.lloyd_sweep(x, x, [0.2, 0.5, 0.7])) == 50 * 3
    assert count_work(lambda: cg.gram(x)) == 50**2


def test_work_repeats_and_counts_every_method_and_every_step(sech):
    first, again = (designs.compare(sech, 25, seeds=1, steps=3) for _ in range(2))
    assert all(25**3 < a.work == b.work for a, b in zip(first, again, strict=True))
    short, long = (designs.compare(sech, 4, "trained", seeds=1, steps=n)[0] for n in (2, 8))
    assert long.work > 1.5 * short.work


def test_a_single_start_of_training_can_end_in_a_local_minimum():
    runs = designs.compare(designs.target("represented"), 4, "trained", seeds=10, steps=100)
    errors = np.sort(runs.values("trained", 4))
    assert errors[7] < 1e-12
    assert errors[8] > 0.2


def test_long_training_stalls_on_the_line(sech):
    runs = designs.compare(sech, 25, "trained", seeds=3, steps=100)
    assert all(trial.steps < 100 and trial.error > 1e-3 for trial in runs)


def test_long_training_beats_the_renormalized_solver_on_the_rough_target_in_the_plane():
    methods = ["trained", "renormalized"]
    trained, solved = designs.compare(designs.target("rough", 2), 36, methods, seeds=1, steps=100)
    assert trained.error < 0.9 * solved.error


def test_a_zero_source_is_solved_by_every_method():
    problem = neuron_source(0.0, scale=0.0)
    assert all(t.error == t.residual == 0 for t in designs.compare(problem, [4], seeds=1))
    assert designs.nonnegative(problem, [0, 1]).error == 0


@pytest.mark.parametrize(("seed", "dim", "scale"), [(0, 1, 1), (1, 2, 1e30), (2, 5, 1e-30)])
def test_nonnegative_weights_are_optimal_and_bounded(seed, dim, scale):
    rng = np.random.default_rng(seed)
    u = cg.Mixture(scale * np.array([1, 2, -1]), rng.normal(size=(3, dim)), time=0.6)
    centers = np.tile(rng.normal(size=(20, dim)), (2, 1))
    state = designs.nonnegative(cg.Problem.from_solution(u), centers).state
    weights, size = np.asarray(state.weights), cg.norm(u)
    slopes = np.asarray(cg.neuron_inner(centers, state - u)) / size
    assert weights.min() >= 0 < weights.max()
    assert slopes.min() > -1e-7
    assert np.abs(slopes[weights > 0]).max() < 1e-7
    assert np.linalg.norm(weights) <= (8 * np.pi) ** (dim / 4) * size


def test_signed_weights_go_negative_and_nonnegative_ones_stall_on_a_sharp_peak(sech):
    signed = cg.galerkin.project(sech, np.linspace(-8, 8, 13)).state
    assert np.asarray(signed(np.linspace(-12, 12, 241))).min() < -1e-3
    coarse, fine = (designs.nonnegative(sech, np.linspace(-8, 8, n)).error for n in (17, 257))
    assert 0.99 * coarse < fine <= coarse


def test_nonnegative_weights_for_a_collision_are_those_of_its_limit():
    pair = cg.Mixture([2.0**45, -(2.0**45)], [-(2.0**-46), 2.0**-46])
    near, limit = (
        designs.nonnegative(cg.Problem.from_solution(u), [-3, -2, 0]).state.weights
        for u in (pair, cg.gaussian_derivative(1))
    )
    np.testing.assert_allclose(near, limit, atol=1e-10)


def test_nonnegative_weights_converge_for_a_blurred_source():
    fit = designs.nonnegative(neuron_source(0.0), np.linspace(-16, 16, 65))
    assert fit.relative_error < 1e-6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: designs.compare(p, [0]), "widths"),
        (lambda p: designs.compare(p, []), "widths"),
        (lambda p: designs.compare(p, [10**6]), "at most"),
        (lambda p: designs.compare(p, [4], ["sobol"]), "methods"),
        (lambda p: designs.compare(p, [4], []), "methods"),
        (lambda p: designs.compare(p, [4], penalty=0), "penalty"),
        (lambda p: designs.compare(p, [5]), "such as 4"),
        (lambda p: designs.compare(p, [4], "grid").values("grid", 9), "width"),
        (lambda p: designs.footprint(p).grid(4, spacing=-1), "spacing"),
        (lambda p: designs.footprint(neuron_source(np.zeros(4))), "dimension"),
        (lambda p: designs.footprint(neuron_source(1e17)), "Shift"),
        (lambda p: designs.footprint(p).stretched(1e308), "spread"),
        (lambda p: designs.nonnegative(p, [0.0, 1.0]), "centers"),
        (lambda p: designs.lloyd_sweep([0, 1], [1, -1], [0]), "mass"),
        (lambda p: designs.lloyd_sweep([0, 1e200], [1, 1], [0]), "points"),
        (lambda p: designs.compare(p, [4], None), "methods"),
        (lambda p: designs.grid_condition(0.01), "spacing"),
        (lambda p: designs.target("wiggly"), "name"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(neuron_source([0.0, 0.0]))
