import numpy as np
import pytest

import coercivity as cg

activations = cg.activations
NORMS = ["L2", "sup", "H1", "H2"]


@pytest.mark.parametrize("name", activations.ACTIVATIONS)
def test_each_derivative_is_the_slope_of_the_one_before(name):
    x = np.array([-1.7, -0.2, 0.4, 1.3])
    slopes = activations.quotient(name, x, 1e-5)
    np.testing.assert_allclose(slopes, activations.derivatives(name, x)[1:], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "rates"),
    [(name, [2, 2, 2, 2]) for name in ("tanh", "sigmoid", "softplus", "sine")]
    + [("relu", [0.5, 0, -0.5, None]), ("relu2", [1.5, 1, 0.5, -0.5])],
)
def test_the_table_of_activation_against_norm(name, rates):
    measured = [activations.collision_rate(name, norm) for norm in NORMS]
    assert measured == pytest.approx(rates, abs=2e-3)


@pytest.mark.parametrize("h", [1e-4, 0.3, 1])
def test_errors_match_closed_forms(h):
    relu = [activations.collision_error("relu", h, norm) for norm in NORMS]
    assert relu == pytest.approx([np.sqrt(h / 6), 0.5, np.inf, np.inf])
    # The sine's quotient is sinc(h) cos x, and cos² + sin² integrates to the interval's length.
    sine = activations.collision_error("sine", h, "H1")
    assert sine == pytest.approx(2 * (1 - np.sin(h) / h), rel=1e-3 if h < 0.1 else 1e-12, abs=0)


def test_an_activation_of_your_own():
    exponential = activations.Activation(lambda x: (np.exp(x),) * 4)
    exact = (np.sinh(0.5) / 0.5 - 1) * 2 * np.sqrt(np.sinh(4))
    assert activations.collision_error(exponential, 0.5, "H2") == pytest.approx(exact)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("gelu", 0.1), "activation"),
        (("tanh", 1e-9), "h must be from"),
        (("tanh", 0.1, "H3"), "norm"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        activations.collision_error(*arguments)


def test_an_activation_of_your_own_may_have_constant_derivatives():
    cube = cg.activations.Activation(lambda x: (x**3, 3 * x**2, 6 * x, 6))
    # Its quotient is σ' + h², on an interval of length 4.
    assert cg.activations.collision_error(cube, 0.1, "H2") == pytest.approx(2 * 0.1**2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [(lambda x: (x, x), "three derivatives"), (lambda x: (x * np.nan,) * 4, "must be finite")],
)
def test_a_faulty_activation_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        cg.activations.collision_error(cg.activations.Activation(rows), 0.1)


def test_the_least_spacing_is_accepted_in_float32_and_a_lost_quotient_is_refused():
    error = cg.activations.collision_error("relu", np.float32(1e-4), "L2")
    assert error == pytest.approx(np.sqrt(1e-4 / 6))
    with pytest.raises(ValueError, match="h must be from"):
        cg.activations.quotient("tanh", 0.3, 1e-20)


def rescaled_tanh(height=1.0, steepness=1.0, shift=0.0):
    def rows(x):
        value, *slopes = activations.derivatives("tanh", steepness * x)
        return shift + height * value, *(height * steepness**k * s for k, s in enumerate(slopes, 1))

    return activations.Activation(rows)


@pytest.mark.parametrize("height", [1e-200, 1e-30, 1e200])
def test_the_height_of_an_activation_scales_its_error_and_not_its_rate(height):
    error = activations.collision_error(rescaled_tanh(height), 0.1) / height
    assert error == pytest.approx(activations.collision_error("tanh", 0.1))
    assert activations.collision_rate(rescaled_tanh(height)) == pytest.approx(2, abs=1e-3)


@pytest.mark.parametrize("steepness", [1e3, 1e5])
def test_a_steep_activation_is_resolved(steepness):
    # σ'' outweighs the rest, and the square of tanh'' integrates to 16/15.
    error = activations.collision_error(rescaled_tanh(steepness=steepness), 0.5)
    assert error == pytest.approx(np.sqrt(16 / 15 * steepness**3), rel=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: activations.collision_error(rescaled_tanh(shift=1e14), 0.01),
        lambda: activations.collision_rate(activations.Activation(lambda x: (1e6 * x, 1e6, 0, 0))),
        lambda: activations.quotient("relu", 1e20, 1e-4),
    ],
)
def test_rounding_is_not_reported_as_a_result(call):
    with pytest.raises(ValueError, match="rounding"):
        call()
