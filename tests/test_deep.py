import numpy as np
import pytest

import coercivity as cg

deep = cg.deep


@pytest.mark.parametrize("activation", ["tanh", "softplus", "sine"])
@pytest.mark.parametrize("widths", [(3, 4), (1, 1), (5, 3, 6)])
def test_the_collision_passes_through_later_layers(widths, activation):
    network = deep.random_network(widths, seed=len(activation))
    coarse, fine = (deep.collision_error(network, h, activation) for h in (1e-2, 1e-3))
    assert coarse / fine == pytest.approx(100, rel=1e-3)
    coarse, fine = (deep.parameter_norm(deep.collide(network, h)) for h in (1e-5, 1e-6))
    assert fine / coarse == pytest.approx(10, rel=1e-3)


def test_the_limit_of_the_smallest_network():
    unit = deep.Layer([[1.0]], [0.0])
    x = np.linspace(-2, 2, 9)
    inner = np.cosh(x) ** -2
    exact = np.tanh(inner), -2 * np.tanh(x) * inner / np.cosh(inner) ** 2
    np.testing.assert_allclose(deep.evaluate([unit] * 3, x, limit=True), exact, atol=1e-14)
    np.testing.assert_allclose(deep.evaluate(deep.collide([unit] * 3, 1e-4), x), exact, atol=1e-7)


def test_slopes_are_derivatives_of_values():
    network, x = deep.random_network((4, 5, 2)), np.linspace(-2, 2, 7)
    difference = (deep.evaluate(network, x + 1e-5) - deep.evaluate(network, x - 1e-5))[0] / 2e-5
    np.testing.assert_allclose(deep.evaluate(network, x)[1], difference, atol=1e-9)


def test_bad_input_is_refused():
    network = deep.random_network()
    with pytest.raises(ValueError, match="Layer 1 needs"):
        deep.collide([network[0], network[2]], 0.1)
    with pytest.raises(ValueError, match="activation"):
        deep.collision_error(network, 0.1, "relu")
    with pytest.raises(ValueError, match="widths"):
        deep.random_network((3, 0))


@pytest.mark.parametrize("bias", [0.0, 0.3, 517.0])
def test_a_steep_neuron_is_resolved_wherever_it_switches(bias):
    # The error is h²/6 times the third derivative of tanh, whose square integrates to 64/21;
    # that of the fourth integrates to 256/15.
    exact = 0.01**2 / 6 * np.sqrt(64 / 21 / 1e3 + 256 / 15 * 1e3)
    error = cg.deep.collision_error([([[1e3]], [bias]), ([[1]], [0])], 0.01)
    assert error == pytest.approx(exact, rel=1e-3)


def test_what_cannot_be_computed_is_refused():
    with pytest.raises(ValueError, match="too steep"):
        cg.deep.collision_error([([[1e9]], [0]), ([[1]], [0])], 0.01)
    with pytest.raises(TypeError, match="must be a pair"):
        cg.deep.evaluate([1, 2], [1.0])
    with pytest.raises(ValueError, match="number of widths"):
        cg.deep.random_network([2048] * 1000)


@pytest.mark.parametrize("scale", [1e-200, 1e-30, 1e200])
def test_the_error_scales_with_the_last_weights_and_ignores_the_last_bias(scale):
    *hidden, last = network = deep.random_network()
    error = deep.collision_error([*hidden, deep.Layer(scale * last.weights, [1e15])], 0.1)
    assert error / scale == pytest.approx(deep.collision_error(network, 0.1))


def test_a_steep_later_layer_is_resolved_or_refused():
    network = lambda k: [([[1.0]], [0]), ([[k]], [-k / 2]), ([[1.0]], [0])]
    x = np.linspace(-2, 2, 200_001)
    split, limit = deep.collide(network(3e3), 0.1), deep.evaluate(network(3e3), x, limit=True)
    expected = np.sqrt(np.trapezoid(((deep.evaluate(split, x) - limit) ** 2).sum(axis=0), x))
    assert deep.collision_error(network(3e3), 0.1) == pytest.approx(expected, rel=1e-3)
    with pytest.raises(ValueError, match="too steep"):
        deep.collision_error(network(1e6), 0.1)
    with pytest.raises(ValueError, match="overflows"):
        deep.evaluate([([[1e200]], [0])] * 2, [1.0], "relu")
