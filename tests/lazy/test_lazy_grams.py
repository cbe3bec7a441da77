"""The network, its gradient and its Gram matrices, against JAX and against quadrature."""

import tracemalloc

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from coercivity import lazy
from coercivity.lazy.network import gradient

SOURCES = lazy.SineSources.random(3, seed=5)
REGRESSION = lazy.elliptic_samples(SOURCES, [0.1, 0.7])
COLLOCATION = lazy.parabolic_samples(SOURCES, interior=3, boundary=2)


def operator(trunk, branch, signs, f, y, power=1):
    """The formula for N(f)(y), written out with nothing from the library."""
    p, m = signs.shape
    inner = jnp.sum(signs * jax.nn.relu(jnp.einsum("kqr,q->kr", branch, f)), axis=0) / p**0.5
    return jnp.sum(inner * jax.nn.relu(y @ trunk) ** power) / m**0.5


def regression_outputs(trunk, branch, signs):
    def value(f, y):
        return operator(trunk, branch, signs, f, y)

    return jax.vmap(jax.vmap(value, (None, 0)), (0, None))(REGRESSION.inputs, REGRESSION.points)


def collocation_outputs(trunk, branch, signs):
    def value(f, y, inside):
        def v(t, x):
            lifted = jnp.array([2 * (t - 0.5), x - 0.5, 0.5])
            return operator(trunk, branch, signs, f, lifted, power=3)

        t, x = y[0] / 2 + 0.5, y[1] + 0.5
        return v(t, x) + inside * (jax.jacfwd(v)(t, x) - jax.jacfwd(jax.jacfwd(v, 1), 1)(t, x))

    over_points = jax.vmap(value, (None, 0, 0))
    return jax.vmap(over_points, (0, None, None))(
        COLLOCATION.inputs, COLLOCATION.points, np.arange(5) < 3
    )


@pytest.mark.parametrize(
    ("samples", "outputs"), [(REGRESSION, regression_outputs), (COLLOCATION, collocation_outputs)]
)
def test_values_gradient_and_grams_match_automatic_differentiation(samples, outputs):
    network = lazy.initialize(samples, 7, branches=2, seed=1)
    jacobians, values = jax.jit(jax.jacrev(lambda *w: (outputs(*w),) * 2, (0, 1), True))(*network)
    misfit = np.asarray(values) - samples.labels
    jacobians = [np.reshape(jacobian, (misfit.size, -1)) for jacobian in jacobians]

    np.testing.assert_allclose(lazy.residual(network, samples), misfit, atol=1e-12)
    loss, *slopes = gradient(network, samples)
    assert loss == pytest.approx(np.sum(misfit**2))
    for slope, gram, jacobian in zip(slopes, lazy.grams(network, samples), jacobians, strict=True):
        np.testing.assert_allclose(slope.ravel(), misfit.ravel() @ jacobian, atol=1e-10)
        np.testing.assert_allclose(gram, jacobian @ jacobian.T, atol=1e-10)


def test_jax_can_differentiate_the_residual():
    network = lazy.initialize(REGRESSION, 5)
    slope = jax.jit(jax.grad(lambda net: jnp.sum(lazy.residual(net, REGRESSION) ** 2) / 2))(network)
    np.testing.assert_allclose(slope.branch, gradient(network, REGRESSION)[2], atol=1e-12)


def test_kernels_match_quadrature_on_the_circle():
    rows = np.random.default_rng(0).standard_normal((5, 2))
    angles = np.linspace(0, 2 * np.pi, 200_000, endpoint=False)
    drive = rows @ np.array([np.cos(angles), np.sin(angles)])
    active, relu = (drive > 0).astype(float), np.maximum(drive, 0)
    k0, k1 = lazy.relu_kernels(rows)
    np.testing.assert_allclose(k0, rows @ rows.T * (active @ active.T) / len(angles), atol=1e-4)
    np.testing.assert_allclose(k1, 2 * relu @ relu.T / len(angles), atol=1e-8)  # E|w|² = 2


def test_limit_grams_are_the_wide_limit_row_for_row():
    finite = lazy.grams(lazy.initialize(REGRESSION, 100_000, branches=2), REGRESSION)
    limit = lazy.limit_grams(REGRESSION.inputs, REGRESSION.points)
    np.testing.assert_allclose(finite, limit, atol=0.008)
    assert np.abs(limit[0] - limit[1]).max() > 0.03  # so a swap of the two would show


def test_smallest_eigenvalues_are_those_of_the_full_matrices():
    full = np.linalg.eigvalsh(lazy.limit_grams(REGRESSION.inputs, REGRESSION.points))[:, 0]
    assert lazy.smallest_eigenvalues(REGRESSION.inputs, REGRESSION.points) == pytest.approx(full)


def test_nearly_parallel_rows_keep_their_digits():
    k0, _ = lazy.relu_kernels([[1, 0], [1, 1e-9]])
    assert k0[0, 0] - k0[0, 1] == pytest.approx(1e-9 / (2 * np.pi), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_limit_grams_ignore_rotations_and_scale_with_the_samples(seed):
    rng = np.random.default_rng(seed)
    inputs, points = rng.standard_normal((4, 3)), rng.standard_normal((2, 2))
    turned = 1e30 * inputs @ np.linalg.qr(rng.standard_normal((3, 3))).Q
    expected = 1e60 * np.array(lazy.limit_grams(inputs, points))
    np.testing.assert_allclose(lazy.limit_grams(turned, points), expected, atol=1e47)


def test_grams_of_a_wide_network_need_far_less_memory_than_its_jacobian():
    samples = lazy.elliptic_samples(lazy.SineSources.random(16), np.linspace(0, 1, 8))
    network = lazy.initialize(samples, 16_384)
    tracemalloc.start()
    lazy.grams(network, samples)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < samples.labels.size * network.branch.nbytes / 20


def test_a_wide_network_is_summed_in_blocks_of_bounded_memory():
    network, points = lazy.initialize(REGRESSION, 10_001), lazy.lift(np.linspace(0, 1, 257))
    tracemalloc.start()
    values = network(REGRESSION.inputs, points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(points) * network.trunk.nbytes / 10
    assert values[1, 7] == pytest.approx(float(operator(*network, REGRESSION.inputs[1], points[7])))


def test_a_paired_network_starts_at_zero():
    network = lazy.initialize(REGRESSION, 64, paired=True)
    assert np.abs(network(REGRESSION.inputs, lazy.lift([0.0, 0.3, 1.0]))).max() < 1e-15


def test_lists_integers_and_float32_give_the_same_grams():
    inputs, points = [[1, 2], [3, -1]], (1, -2)
    expected = lazy.limit_grams(np.array(inputs, float), np.array([[1.0], [-2.0]]))
    np.testing.assert_array_equal(lazy.limit_grams(inputs, points), expected)
    np.testing.assert_array_equal(lazy.limit_grams(np.float32(inputs), points), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lazy.limit_grams([[np.nan, 1]], [[1]]), "inputs"),
        (lambda: lazy.limit_grams([[1]], []), "points"),
        (lambda: lazy.limit_grams([[1e200]], [[1]]), "inputs"),
        (lambda: lazy.SineSources(np.ones(9)), "modes"),
        (lambda: lazy.SineSources.random(10**10), "count"),
        (lambda: lazy.parabolic_samples(SOURCES, interior=10**10), "limit"),
        (lambda: lazy.limit_grams(np.ones((400, 2)), np.ones((400, 2))), "limit"),
        (lambda: lazy.Samples(np.eye(3), np.eye(2), np.ones((2, 3))), "labels"),
        (lambda: lazy.Samples(np.eye(3), np.eye(3), np.ones(3)), "labels"),
        (lambda: lazy.initialize(REGRESSION, 0), "width"),
        (lambda: lazy.initialize(REGRESSION, 10**9), "limit"),
        (lambda: lazy.initialize(REGRESSION, 3, paired=True), "even"),
        (lambda: lazy.grams(lazy.initialize(REGRESSION, 2), COLLOCATION), "length"),
        (lambda: lazy.lift([0.5, 1.5]), r"\[0, 1\]"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
