import mpmath
import numpy as np
import pytest

import coercivity as cg
from coercivity import collision

TABLE_1 = [
    ("0.50000", "1.414214", "1.45609e-02", "1.06010e-04"),
    ("0.25000", "2.828427", "3.71097e-03", "6.88567e-06"),
    ("0.12500", "5.656854", "9.32243e-04", "4.34539e-07"),
    ("0.06250", "11.313708", "2.33343e-04", "2.72246e-08"),
    ("0.03125", "22.627417", "5.83535e-05", "1.70257e-09"),
]


def derivative(dim=1):
    return cg.gaussian_derivative((1,) + (0,) * (dim - 1))


def slope(x, y):
    return np.polyfit(np.log(x), np.log(y), 1)[0]


@pytest.mark.parametrize("row", TABLE_1)
def test_table_1_matches_the_paper(row):
    h = float(row[0])
    state = collision.pair(h)
    for error in (collision.state_error(h), cg.distance(state, derivative(), "H1")):
        norm = np.linalg.norm(state.weights)
        assert (f"{h:.5f}", f"{norm:.6f}", f"{error:.5e}", f"{error**2 / 2:.5e}") == row


def test_quadrature_matches_high_precision(reference):
    for case in reference["collision"]["cases"]:
        error = collision.state_error(case["input"]["h"], case["input"]["d"])
        assert error == pytest.approx(float(case["output"]["h1_error"]), rel=1e-13, abs=0)


@pytest.mark.parametrize("h", [3.0, 30.0, 1000.0])
def test_quadrature_resolves_distant_neurons(h):
    assert collision.state_error(h) ** 2 / 2 == pytest.approx(collision.textbook_gap(h), rel=1e-12)


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_states_converge_while_parameters_escape(dim):
    hs = 2.0 ** -np.arange(4, 20, 3)
    pairs = [collision.pair(h, dim) for h in hs]
    errors = [cg.distance(state, derivative(dim), "H1") for state in pairs]
    assert slope(hs, errors) == pytest.approx(2, abs=1e-3)
    assert slope(hs, [np.linalg.norm(state.weights) for state in pairs]) == pytest.approx(-1)


def test_error_constant_is_the_limit(reference):
    for case in reference["constants"]["cases"]:
        dim, constant = case["input"]["d"], float(case["output"]["C_G"])
        assert collision.error_constant(dim) == pytest.approx(constant, rel=1e-14, abs=0)
        limit = (collision.state_error(1e-100, dim) / 1e-200) ** 2
        assert limit == pytest.approx(constant, rel=1e-13, abs=0)


def test_bounded_weights_keep_a_distance_from_the_derivative():
    rng = np.random.default_rng(0)
    for h in (2.0, 1.0, 0.5):
        total = 1 / h
        tail = mpmath.quad(
            lambda xi, total=total: (xi - total) ** 2 * mpmath.exp(-2 * xi**2), [total, mpmath.inf]
        )
        floor = float(mpmath.sqrt(tail / mpmath.pi))
        weights = rng.normal(size=5)
        rival = cg.Mixture(weights * total / abs(weights).sum(), rng.normal(size=5))
        assert 0 < floor <= collision.state_error(h)
        assert floor <= cg.distance(rival, derivative(), "H1")


def test_the_valley_has_no_lowest_point():
    hs = np.geomspace(1e-5, 2, 60)
    floor = collision.landscape(collision.best_weight(hs), hs)
    assert floor[0] > 0
    assert np.all(np.diff(floor) > 0)
    ratio = 2 * floor[20] / collision.state_error(hs[20]) ** 2
    assert ratio == pytest.approx(142 / 385, rel=1e-5)


@pytest.mark.parametrize("h", [1e-100, 1e-8, 0.7, 30, 1000])
@pytest.mark.parametrize("target", [0, 1e-30, 2, 1000])
def test_best_weight_matches_high_precision(h, target):
    def k(r):
        return (20 - r**2) * mpmath.exp(-(r**2) / 8)

    with mpmath.workdps(400):
        t, s = mpmath.mpf(h), mpmath.mpf(target or 1e-150)
        expected = float((k(t - s) - k(t + s)) / (2 * s) / (k(0 * t) - k(2 * t)))
    assert collision.best_weight(h, target) == pytest.approx(expected, rel=1e-12, abs=0)


def test_padding_the_pair_changes_nothing():
    state = collision.pair(0.01)
    padded = cg.Mixture(np.append(state.weights, [0, 0]), np.append(state.centers, [3, -40]))
    assert cg.distance(padded, derivative(), "H1") == pytest.approx(collision.state_error(0.01))


@pytest.mark.parametrize("target", [0.125, 0.5, 2.0])
def test_a_represented_target_is_attained(target):
    hs = target * 2.0 ** np.linspace(-1, 1, 21)
    weights = collision.best_weight(hs, target)
    floor = collision.landscape(weights, hs, target)
    assert floor.argmin() == 10
    assert floor[10] < 1e-28
    assert weights[10] == pytest.approx(1 / (2 * target))


def test_one_neuron_attains_its_minimum():
    best = np.sqrt(20 - 12 * np.sqrt(2))
    centers = np.append(best, np.linspace(-20, 20, 401))
    overlaps = np.asarray(cg.neuron_inner(centers, derivative(), "H1"))
    assert abs(overlaps).argmax() == 0
    weight = overlaps[0] / cg.norm(cg.Mixture([1], [0]), "H1") ** 2
    assert f"{best:.7f}" == "1.7405279"
    assert f"{cg.distance(cg.Mixture([weight], [best]), derivative(), 'H1'):.7f}" == "0.2296982"


def test_landscape_agrees_with_distance():
    for w, h, s in np.random.default_rng(1).uniform(0.1, 3, size=(8, 3)):
        state = cg.Mixture([w, -w], [-h, h])
        for target, solution in [(0, derivative()), (s, collision.pair(s))]:
            gap = cg.distance(state, solution, "H1") ** 2 / 2
            assert collision.landscape(w, h, target) == pytest.approx(gap, rel=1e-8)


def test_penalized_optimum_matches_high_precision(reference):
    for case in reference["regularised"]["cases"]:
        path = case["output"]["two_atom_path"]
        expected = [float(path[key]) for key in ("h", "tv", "h1_error", "objective_gap")]
        best = collision.penalized_optimum(case["input"]["delta"])
        np.testing.assert_allclose(best, expected, rtol=2e-7)


def test_penalized_optimum_has_the_predicted_powers():
    deltas = np.geomspace(1e-40, 1e-12, 5)
    h, total, error, _ = np.transpose([collision.penalized_optimum(delta) for delta in deltas])
    np.testing.assert_allclose(h, (deltas / collision.error_constant()) ** (1 / 6), rtol=1e-3)
    assert slope(deltas, total) == pytest.approx(-1 / 6, abs=1e-3)
    assert slope(deltas, error) == pytest.approx(1 / 3, abs=1e-3)


def test_the_largest_penalty_still_has_a_global_minimizer():
    best = collision.penalized_optimum(collision.MAX_PENALTY)
    scan = collision.penalized_gap(np.geomspace(0.1, 1000, 200), collision.MAX_PENALTY)
    assert best.objective_gap <= scan.min()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_textbook_gap_drowns_in_the_predicted_noise(dtype):
    hs = np.geomspace(1e-6, 0.5, 300)
    computed = collision.textbook_gap(hs, dtype)
    noise = np.finfo(dtype).eps * 0.25 / (2 * hs**2)
    mistakes = abs(computed - collision.state_error(hs) ** 2 / 2) / noise
    assert computed.dtype == dtype
    assert 0.1 < mistakes.max() < 3
    assert (computed < 0).sum() > 30


def test_ordinary_variations_agree():
    expected = collision.state_error(np.array([1.0, 2.0]))
    for hs in ([1, 2], (1.0, 2.0), np.float32([1, 2])):
        np.testing.assert_array_equal(collision.state_error(hs), expected)
    for two in (2.0, [2], np.array([2])):
        assert collision.error_constant(two) == collision.error_constant(2)
        assert collision.state_error(0.1, two) == collision.state_error(0.1, 2)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: collision.pair(0), "h"),
        (lambda: collision.pair(0.1, dim=0), "dim"),
        (lambda: collision.state_error([0.1, -1]), "h"),
        (lambda: collision.state_error([]), "h"),
        (lambda: collision.state_error(np.nan), "h"),
        (lambda: collision.state_error(1e9), "h"),
        (lambda: collision.pair(1e-320), "h"),
        (lambda: collision.best_weight(1e-320), "h"),
        (lambda: collision.state_error(np.full(10**6, 1e3)), "h"),
        (lambda: collision.textbook_gap(1e-30, np.float32), "h"),
        (lambda: collision.textbook_gap(1000, np.float16), "h"),
        (lambda: collision.landscape(1e300, 1), "weight"),
        (lambda: collision.landscape([], 1), "weight"),
        (lambda: collision.penalized_gap(1e-100, 1e300), "delta"),
        (lambda: collision.landscape(np.ones((3, 1)), np.ones(3)), "weight"),
        (lambda: collision.best_weight(1, target=-1), "target"),
        (lambda: collision.penalized_optimum(0), "delta"),
        (lambda: collision.penalized_optimum(1), "delta"),
    ],
)
def test_bad_input_names_the_argument(call, name):
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        call()
