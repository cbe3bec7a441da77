import math

import numpy as np
import pytest
from scipy import integrate

import coercivity as cg

kernels = cg.kernels


@pytest.mark.parametrize("xi", [0.0, 0.7, 2.0])
def test_multipliers_are_the_transforms_of_their_kernels(xi):
    def transform(kernel):
        return 2 * integrate.quad(lambda x: float(kernel(x)) * np.cos(xi * x), 0, 45, limit=200)[0]

    assert transform(cg.Mixture([1], [0])) == pytest.approx(kernels.gaussian_multiplier(xi))
    for order in (1, 1.6, 3):
        expected = kernels.matern_multiplier(xi, order)
        assert transform(lambda x, s=order: kernels.matern(x, s)) == pytest.approx(expected)


def test_matern_kernels_include_the_green_functions():
    r = np.array([1e-3, 0.5, 4.0])
    np.testing.assert_allclose(kernels.matern(-r, 2), (1 + r) * np.exp(-r) / 4)
    np.testing.assert_allclose(kernels.matern(r, 1, dim=3), np.exp(-r) / (4 * np.pi * r))
    np.testing.assert_allclose(kernels.matern([0, 1e-300, 1e300], 2), [0.25, 0.25, 0])
    assert kernels.matern(0, 1, dim=2) == np.inf


def test_the_rough_quotient_diverges_as_the_closed_form_says():
    h = np.geomspace(1e-12, 30, 8)
    exact = np.sqrt(-np.expm1(-2 * h)) / (2 * h)
    np.testing.assert_allclose(kernels.matern_quotient_norm(h, 1), exact, rtol=1e-9)


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize("excess", [-0.4, -0.2, 0.3, 2])
def test_the_matern_quotient_is_bounded_above_the_threshold(dim, excess):
    order = 1 + dim / 4 + excess
    coarse, fine = kernels.matern_quotient_norm([1e-8, 1e-9], order, dim)
    assert np.log10(coarse / fine) == pytest.approx(min(2 * excess, 0), abs=1e-3)
    peak, side = kernels.matern([0, 1.0], 2 * order - 1, dim)
    assert kernels.matern_quotient_norm(0.5, order, dim) ** 2 == pytest.approx(2 * (peak - side))
    assert kernels.matern_quotient_norm(0.5, 0.5 + dim / 4, dim) == np.inf


@pytest.mark.parametrize(("dim", "constant"), [(2, 2 * np.pi), (3, 2 * np.pi**2), (6, None)])
def test_the_order_zero_identity(dim, constant):
    rng = np.random.default_rng(dim)
    from_fourier = kernels.riesz_multiplier(1.0, dim - 1, dim)
    assert from_fourier == pytest.approx(constant or 2 * np.pi**3.5 / math.gamma(2.5))
    for _ in range(4):
        norms = kernels.riesz_norms(rng.normal(size=3), 10 ** rng.uniform(-3, 3, 3), dim)
        assert norms.gradient / norms.density == pytest.approx(from_fourier, rel=1e-10)


def test_the_low_frequency_obstruction_needs_the_plane_and_mass():
    def growth(weights, dim):
        near, far = (kernels.riesz_norms(weights, [1, 2], dim, r).state ** 2 for r in (1e7, 1e8))
        return (far - near) / np.log(10)

    assert growth([1, 2], 2) == pytest.approx(2 * np.pi * 3**2)
    assert abs(growth([1, -1], 2)) < 1e-9 and abs(growth([1, 2], 3)) < 1e-4


@pytest.mark.parametrize("time", [0.01, 1, 400])
def test_the_gradient_does_not_control_the_state(time):
    norms = kernels.riesz_norms([1], [time], dim=3)
    assert norms.state / norms.gradient == pytest.approx(2 * np.sqrt(time), rel=1e-7)


def test_the_potential_of_a_gaussian_is_newtons():
    r = np.array([0.1, 2.0, 50.0])
    exact = [math.erf(x / (2 * 3**0.5)) / x for x in r]
    np.testing.assert_allclose(kernels.riesz_potential(r, alpha=1, dim=3, time=3), exact)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.riesz_multiplier(1, alpha=2, dim=2), "below dim"),
        (lambda: kernels.matern([np.nan], 1), "r must be finite"),
        (lambda: kernels.matern(1, 500), "order must be from"),
        (lambda: kernels.matern_quotient_norm([1, 0], 2), "h must be positive"),
        (lambda: kernels.riesz_norms([1], [1], dim=1), "dim"),
        (lambda: kernels.riesz_norms([1, 2], [1], dim=2), "2 entries"),
        (lambda: kernels.riesz_norms([1], [-1], dim=2), "times must be positive"),
        (lambda: kernels.riesz_norms([1], [1], dim=2, radius=1e200), "radius"),
        (lambda: kernels.gaussian_multiplier(1e200), "xi must be at most"),
        (lambda: kernels.riesz_multiplier(1, 1e-320, 2), "alpha must be from"),
        (lambda: kernels.matern_quotient_norm(1e-300, 2), "h must be from"),
        (lambda: kernels.riesz_potential(1, 19, 20, time=1e-100), "time must be from"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("time", [1e-12, 1e12])
@pytest.mark.parametrize("dim", [3, 20])
def test_the_default_ball_holds_a_bump_of_any_width(time, dim):
    norms = kernels.riesz_norms([1], [time], dim)
    constant = float(kernels.riesz_multiplier(1, dim - 1, dim))
    assert norms.gradient / norms.density == pytest.approx(constant, rel=1e-8)
    assert norms.state / norms.gradient == pytest.approx(np.sqrt(4 * time / (dim - 2)), rel=1e-7)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_the_matern_kernel_of_order_one_half_has_gain_one_and_infinite_energy(dim):
    xi = np.geomspace(1e-6, 1e6, 13)
    np.testing.assert_allclose(np.hypot(1, xi) * kernels.matern_multiplier(xi, 0.5), 1, rtol=1e-14)
    assert kernels.matern_quotient_norm(1.0, 0.5, dim) == np.inf


def test_the_potential_keeps_its_power_law_far_from_a_narrow_bump():
    r = np.array([1e3, 1e15])
    np.testing.assert_allclose(kernels.riesz_potential(r, 19, 20, time=1e-12), r**-19)


def test_bumps_that_cancel_are_merged_or_refused():
    merged = kernels.riesz_norms([1e20, -1e20, 1], [1, 1, 2], dim=3)
    assert merged == pytest.approx(kernels.riesz_norms([1], [2], dim=3))
    with pytest.raises(ValueError, match="cancel"):
        kernels.riesz_norms([1e15, -1e15], [1, 1 + 1e-15], dim=2)
