"""The certificate, the duality gap, and the bounds behind the global rates."""

import mpmath
import numpy as np
import pytest

import coercivity as cg
from coercivity.relaxation.load import Load
from coercivity.relaxation.objective import Atoms, Objective

relaxation = cg.relaxation
TARGET = cg.gaussian_derivative((1,))
DERIVATIVE = cg.Problem.from_solution(TARGET)


@pytest.mark.parametrize("dim", [1, 2])
def test_the_correlation_and_its_derivatives_match_inner_products(dim):
    rng = np.random.default_rng(dim)
    u = cg.Mixture(rng.normal(size=3), 8 + rng.normal(size=(3, dim)), time=0.3)
    u = u / cg.norm(u)
    atoms = Atoms(np.array([1.0, -1.0]), rng.uniform(size=2), 8 + rng.normal(size=(2, dim)))
    error, points = u - cg.Mixture(atoms.weights, atoms.centers), 8 + 2 * rng.normal(size=(5, dim))
    p = Objective(Load(cg.Problem.from_solution(u)), 1.0).correlation(atoms, points)

    def moment(alpha):
        jets = (cg.gaussian_derivative(alpha, x) for x in points)
        return [(-1) ** alpha.sum() * float(cg.inner(jet, error)) for jet in jets]

    unit = np.eye(dim, dtype=int)
    np.testing.assert_allclose(p.value, moment(0 * unit[0]), atol=1e-14)
    for i in range(dim):
        np.testing.assert_allclose(p.gradient[:, i], moment(unit[i]), atol=1e-14)
        for j in range(dim):
            np.testing.assert_allclose(p.hessian[:, i, j], moment(unit[i] + unit[j]), atol=1e-14)


@pytest.mark.parametrize("seed", range(8))
def test_the_duality_gap_bounds_the_distance_to_the_minimum(reference, seed):
    case, rng = reference["regularised"]["cases"][1], np.random.default_rng(seed)
    exact, noise = case["output"]["global"], 10 ** rng.uniform(-4, 0)
    w, x = np.float64(exact["weights_at_positive_centres"]), np.float64(exact["positive_centres"])
    v = cg.Mixture(
        np.r_[w, -w] + noise * rng.normal(size=4), np.r_[x, -x] + noise * rng.normal(size=4)
    )
    verdict = relaxation.certify(DERIVATIVE, v, 1e-3)
    assert 0 < verdict.objective_gap - float(exact["objective_gap"]) <= verdict.duality_gap

    sampled = np.abs(verdict(np.linspace(-15, 15, 30001))).max()
    assert verdict.peak == pytest.approx(sampled, rel=1e-6)
    # The same gap, as primal minus dual value with the error as the dual variable.
    highest = 2e-3 * verdict.total_variation * verdict.peak
    dual = float(cg.inner(TARGET - v, TARGET)) - verdict.error**2 / 2 - highest**2 / 4e-3
    assert verdict.duality_gap == pytest.approx(verdict.objective_gap - dual, rel=1e-7, abs=0)


def test_the_certificate_ignores_order_splitting_and_idle_neurons():
    plain = relaxation.certify(DERIVATIVE, cg.Mixture([1, -1], [-0.5, 0.5]), 1e-4)
    other = relaxation.certify(DERIVATIVE, cg.Mixture([-3, 1, 2, 0], [0.5, -0.5, 0.5, 1e50]), 1e-4)
    assert other.duality_gap == pytest.approx(plain.duality_gap, rel=1e-12)
    assert other.total_variation == plain.total_variation == 2
    assert relaxation.total_variation(cg.Mixture([2.0**60, 1, -(2.0**60)], [0, 0, 0])) == 1


def test_the_certificate_tells_a_local_minimum_of_training_from_the_global_one():
    def trained(centers):
        start = cg.Mixture([-0.1, 0.5, -0.5, 0.1], centers)
        return relaxation.certify(
            DERIVATIVE, cg.train(DERIVATIVE, start=start, penalty=1e-3).state, 1e-3
        )

    assert trained([-3, -1, 1, 3]).peak < 1.001 and trained([-30, -1, 1, 30]).peak > 1.2


def test_the_zero_mixture_has_no_certificate():
    with pytest.raises(ValueError, match="v is zero"):
        relaxation.certify(DERIVATIVE, cg.Mixture([1, -1], [2, 2]), 1e-3)


def test_minimizing_measures_can_escape_for_any_source():
    u = cg.Mixture([1.0], [3.0])
    hs = np.geomspace(1e-8, 1e-2, 4)
    states = [u + cg.Mixture([h**-0.5, -(h**-0.5)], [-h, h]) for h in hs]
    errors = [cg.distance(v, u) for v in states]
    np.testing.assert_allclose(errors, 2 * np.sqrt(hs) * cg.norm(TARGET), rtol=1e-4)
    np.testing.assert_allclose(list(map(relaxation.total_variation, states)), 1 + 2 / np.sqrt(hs))


@pytest.mark.parametrize("budget", [0.0, 0.7, 3.0, 9.0])
def test_the_least_energy_gap_matches_its_closed_form(budget):
    with mpmath.workdps(60):
        t = mpmath.mpf(budget)
        tail = lambda k: mpmath.gammainc((k + 1) / 2, 2 * t * t) / mpmath.sqrt(2) ** (k + 3)
        polynomial = [t * t, -2 * t, 1 + t * t, -2 * t, 1]
        exact = sum(c * tail(k) for k, c in enumerate(polynomial)) / (2 * mpmath.pi)
    assert relaxation.least_energy_gap(budget) == pytest.approx(float(exact), rel=1e-11, abs=0)


def test_the_least_energy_gap_has_the_stated_asymptotics():
    assert relaxation.least_energy_gap(15.0) * 64 * np.pi * 15 * np.exp(450) == pytest.approx(
        1, abs=0.01
    )


@pytest.mark.parametrize("budget", [0.8, 1.5, 2.2])
def test_the_comb_spends_its_budget_and_meets_the_upper_bound(budget):
    comb = relaxation.riesz_comb(budget, width=800)
    assert relaxation.total_variation(comb) == pytest.approx(budget, rel=1e-3)
    ratio = DERIVATIVE.error(comb) ** 2 / 2 / relaxation.least_energy_gap(budget)
    assert ratio == pytest.approx(4, rel=2e-3)


def test_bad_budgets_are_refused():
    with pytest.raises(ValueError, match="negative"):
        relaxation.least_energy_gap([1, -1])
    with pytest.raises(ValueError, match="width"):
        relaxation.riesz_comb(1, width=10**9)
