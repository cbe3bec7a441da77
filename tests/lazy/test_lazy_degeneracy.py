"""Degenerate samples: their names, the null spaces and the loss floors that they cause."""

import numpy as np
import pytest

from coercivity import lazy

POINTS = lazy.lift([0.25, 0.5, 0.75])
F, G = np.random.default_rng(0).standard_normal((2, 8)) / 3
Z = np.random.default_rng(1).standard_normal((2, 3))


def squared(vector):
    return np.sum(vector**2)


CASES = [
    ([0 * F, G], "inputs[0] is zero", squared(Z[0])),
    ([F, F], "inputs[0] and inputs[1] are duplicates", squared(Z[0] - Z[1]) / 2),
    ([F, 3 * F], "inputs[0] and inputs[1] are parallel", squared(Z[1] - 3 * Z[0]) / 10),
    ([F, -F], "inputs[0] and inputs[1] are antipodal", 0),
    ([F, G], "no zero or parallel samples", 0),
]


@pytest.mark.parametrize(("inputs", "words", "floor"), CASES)
def test_training_ends_on_the_floor_of_the_closed_form(inputs, words, floor):
    samples = lazy.Samples(inputs, POINTS, Z)
    diagnosis = lazy.diagnose(samples)
    assert str(diagnosis).startswith(words + ":")
    assert diagnosis.floor == pytest.approx(floor)
    run = lazy.descend(lazy.initialize(samples, 128), samples, steps=1500)
    assert run.loss[-1] == pytest.approx(floor, abs=1e-5)


def test_a_single_zero_sample_has_no_parallel_pair_and_no_spectral_gap():
    samples = lazy.Samples([[0, 0]], [[1, 0]], [[2]])
    assert lazy.smallest_eigenvalues(samples.inputs, samples.points) == (0, 0)
    assert lazy.diagnose(samples).floor == 4
    with pytest.raises(ValueError, match=r"inputs\[0\] is zero"):
        lazy.theorem_width(samples)


def test_unlifted_points_are_parallel():
    diagnosis = lazy.diagnose(lazy.Samples([F, G], [0.25, 0.5, 0.75], Z))
    assert [(found.kind, found.among) for found in diagnosis.findings] == [
        ("parallel", "points")
    ] * 2
    assert diagnosis.nullity == 4


@pytest.mark.parametrize(("pairs", "rank"), [(1, 1), (3, 3), (3, 2), (6, 4)])
def test_antipodal_pairs_give_nullity_pairs_minus_rank(pairs, rank):
    rng = np.random.default_rng(pairs)
    half = rng.standard_normal((pairs, rank)) @ rng.standard_normal((rank, 8))
    samples = lazy.Samples(np.vstack([half, -half]), [[1.0]], np.ones(2 * pairs))
    assert lazy.diagnose(samples).nullity == pairs - rank


@pytest.mark.parametrize("seed", range(12))
def test_nullity_and_floor_agree_with_the_null_space_of_both_grams(seed):
    rng = np.random.default_rng(seed)

    def crowded(count):
        directions = np.array([[1.0, 0], [0, 1], [1, 1], [1, -1]])
        return directions[rng.integers(4, size=count)] * rng.integers(-2, 3, size=(count, 1))

    samples = lazy.Samples(crowded(7), crowded(3), rng.standard_normal((7, 3)))
    diagnosis = lazy.diagnose(samples)
    for gram in lazy.limit_grams(samples.inputs, samples.points):
        values, vectors = np.linalg.eigh(gram)
        null = vectors[:, values < 1e-10]
        assert diagnosis.nullity == null.shape[1]
        assert diagnosis.floor == pytest.approx(squared(samples.labels.ravel() @ null), abs=1e-8)


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e30, 1e200])
def test_the_floor_does_not_depend_on_the_units_of_the_inputs(scale):
    diagnosis = lazy.diagnose(lazy.Samples(scale * np.array([F, 3 * F]), POINTS, Z))
    assert diagnosis.floor == pytest.approx(squared(Z[1] - 3 * Z[0]) / 10)


def test_a_short_sample_is_not_taken_for_zero():
    assert lazy.diagnose(lazy.Samples([1e-20 * F, G], POINTS, Z)).nullity == 0


def test_a_short_sample_does_not_disturb_the_floor_of_long_ones():
    samples = lazy.Samples([1e-20 * F, G, 3 * G], POINTS, [Z[0] + 1, *Z])
    assert lazy.diagnose(samples).floor == pytest.approx(squared(Z[1] - 3 * Z[0]) / 10)


def test_a_short_sample_has_a_small_gap_and_not_none():
    # For orthogonal samples K₀ is diagonal, and K₁ has the off-diagonal entry |x||x′|/2π.
    gaps = lazy.smallest_eigenvalues([[1e-30, 0], [0, 1]], [[1.0]])
    np.testing.assert_allclose(gaps, 1e-60 / 4 * np.array([1 - np.pi**-2, 1]))


def test_collocation_is_refused_because_the_floor_is_for_regression():
    with pytest.raises(TypeError, match="Collocation"):
        lazy.diagnose(lazy.parabolic_samples(lazy.SineSources.random(2)))
