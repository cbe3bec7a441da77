"""Each loss against its definition, with the source taken from the strong form of the equation."""

import numpy as np
import pytest
from scipy import integrate

import coercivity as cg

equations = cg.equations
EXAMPLES = [equations.variable_coefficient, equations.cubic, equations.heat]


def gaussian(x, order=0):
    return np.polyval([[1], [-1 / 2, 0], [1 / 4, 0, -1 / 2], [-1 / 8, 0, 3 / 4, 0]][order], x) * (
        np.exp(-(x**2) / 4) / np.sqrt(4 * np.pi)
    )


def pair(h):
    return lambda x, order=0: (gaussian(x + h, order) - gaussian(x - h, order)) / (2 * h)


def solution(x, order=0):
    return gaussian(x, order + 1)


@pytest.mark.parametrize("h", [0.4, 3.0])
def test_the_variable_coefficient_gap_is_a_difference_of_energies(h):
    a = lambda x: 2 + np.sin(3 * x)
    f = lambda x: solution(x) - 3 * np.cos(3 * x) * solution(x, 1) - a(x) * solution(x, 2)

    def energy(v):
        density = lambda x: (a(x) * v(x, 1) ** 2 + v(x) ** 2) / 2 - f(x) * v(x)
        flux = sum(np.sign(x) * a(x) * solution(x, 1) * v(x) for x in (-2, 2))
        return integrate.quad(density, -2, 2)[0] - flux

    gap = equations.variable_coefficient(h)
    assert gap.loss == pytest.approx(energy(pair(h)) - energy(solution), rel=1e-9)
    assert gap.error**2 / 2 < gap.loss < 3 * gap.error**2 / 2


@pytest.mark.parametrize("h", [0.4, 3.0])
def test_the_nonlinear_gap_is_a_difference_of_energies(h):
    x = np.linspace(-20, 20, 401)
    f = solution(x) - solution(x, 2) + 500 * solution(x) ** 3
    energy = lambda v: np.trapezoid((v(x, 1) ** 2 + v(x) ** 2) / 2 + 125 * v(x) ** 4 - f * v(x), x)
    gap = equations.cubic(h)
    assert gap.loss == pytest.approx(energy(pair(h)) - energy(solution), rel=1e-9)
    assert gap.loss > 1.5 * gap.error**2 / 2


def test_the_error_keeps_its_digits(reference):
    cases = [case for case in reference["collision"]["cases"] if case["input"]["d"] == 1]
    assert cases
    for case in cases:
        exact = float(case["output"]["h1_error"])
        assert equations.cubic(case["input"]["h"]).error == pytest.approx(exact, rel=1e-10, abs=0)


def test_the_heat_example_matches_plancherel():
    xi = np.linspace(0, 8, 161)[:-1] + 0.025
    initial = (np.sin(0.5 * xi) / 0.5 - xi) ** 2 * np.exp(-2 * xi**2) * 0.05 / np.pi
    in_time = -np.expm1(-2 * xi**2) / (2 * xi**2)
    gap = equations.heat(0.5)
    assert gap.loss == pytest.approx(initial.sum() / 2, rel=1e-10)
    assert gap.error**2 == pytest.approx(initial @ ((1 + xi**2) * in_time), rel=1e-10)


@pytest.mark.parametrize("example", EXAMPLES)
def test_weights_escape_while_states_and_losses_converge(example):
    np.testing.assert_allclose(
        np.log10(np.divide(example(1e-5), example(1e-6))), [-1, 2, 4], rtol=1e-8
    )


@pytest.mark.parametrize("example", EXAMPLES)
@pytest.mark.parametrize("h", [0, np.inf, 50])
def test_bad_spacings_are_refused(example, h):
    with pytest.raises(ValueError, match="h must be"):
        example(h)


def test_a_coefficient_must_be_positive():
    with pytest.raises(ValueError, match="positive"):
        equations.variable_coefficient(0.1, np.sin)


@pytest.mark.parametrize(
    ("given", "a"),
    [
        (lambda x: 1 + x[0] ** 2, lambda x: 1 + x**2),
        (lambda x: 1 + 100.0 * (x > 0.3),) * 2,
        (lambda x: 2 + np.cos(700 * x),) * 2,
    ],
)
def test_a_coefficient_may_take_one_point_or_be_rough(given, a):
    x, v = np.linspace(-2, 2, 100_001), pair(0.4)
    density = a(x) * (v(x, 1) - solution(x, 1)) ** 2 + (v(x) - solution(x)) ** 2
    loss = equations.variable_coefficient(0.4, given).loss
    assert loss == pytest.approx(np.trapezoid(density, x) / 2, rel=2e-3)
