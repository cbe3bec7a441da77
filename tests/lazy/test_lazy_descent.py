"""Training against the theorems' bounds, the linear dynamics and the predicted slopes."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import expm

import coercivity as cg
from coercivity import lazy

SOURCES = lazy.SineSources.random(4)
SAMPLES = lazy.elliptic_samples(SOURCES)


@pytest.mark.parametrize("seed", range(3))
def test_gradient_descent_meets_its_bound(seed):
    run = lazy.descend(lazy.initialize(SAMPLES, 256, seed=seed), SAMPLES, learning_rate=0.5)
    assert np.all(run.loss / run.loss[0] <= lazy.loss_bound(SAMPLES, run.time, learning_rate=0.5))


def test_gradient_flow_meets_its_bound_and_ends_at_the_time_asked():
    run = lazy.flow(lazy.initialize(SAMPLES, 256), SAMPLES, time=100)
    assert run.time[-1] == pytest.approx(100)
    assert np.all(run.loss / run.loss[0] <= lazy.loss_bound(SAMPLES, run.time))


def test_the_bounds_and_the_width_on_one_sample_where_both_gaps_are_a_quarter():
    samples = lazy.Samples([[1]], [[1]], [[1]])
    assert lazy.loss_bound(samples, 6) == pytest.approx(np.exp(-3))
    assert lazy.loss_bound(samples, 6, learning_rate=2) == pytest.approx(1 / 8)
    width = lazy.theorem_width(samples, failure=0.1)
    assert width == pytest.approx(64 * np.log(10) * np.log(10 * width) ** 3)


def test_a_wide_flow_follows_the_matrix_exponential():
    start = lazy.initialize(SAMPLES, 8192)
    run = lazy.flow(start, SAMPLES, time=4)
    linear = expm(-4 * np.add(*lazy.grams(start, SAMPLES))) @ lazy.residual(start, SAMPLES).ravel()
    error = lazy.residual(run.network, SAMPLES).ravel() - linear
    assert np.linalg.norm(error) < 0.01 * np.linalg.norm(linear)


@pytest.mark.parametrize("factor", [100, 1000])
def test_the_default_steps_follow_a_network_out_of_the_lazy_regime(factor):
    samples = lazy.Samples(SAMPLES.inputs, SAMPLES.points, factor * SAMPLES.labels)
    start = lazy.initialize(samples, 64)
    run = lazy.flow(start, samples, time=1)
    fine = lazy.descend(start, samples, steps=5000, learning_rate=2e-4)
    assert run.time[-1] == 1
    assert run.loss[-1] == pytest.approx(fine.loss[-1], rel=0.1)
    assert run.weight_drift == pytest.approx(fine.weight_drift, rel=0.01)
    assert lazy.descend(start, samples, steps=1000, tol=1e-5).converged


def test_a_lazy_network_keeps_its_first_step():
    start = lazy.initialize(SAMPLES, 256)
    largest = np.linalg.eigvalsh(np.add(*lazy.grams(start, SAMPLES)))[-1]
    np.testing.assert_allclose(np.diff(lazy.descend(start, SAMPLES).time), 1 / largest)


def test_drift_has_the_predicted_slopes():
    slopes = lazy.drift(SAMPLES, [64, 256, 1024, 4096], seeds=8, steps=60).slopes()
    # The kernel's exponent moves with the seeds, between the proved -1/2 and the heuristic -3/4.
    expected = {"gram_error": -0.5, "weight_drift": -0.5, "kernel_drift": -0.7}
    assert slopes == pytest.approx(expected, abs=0.1)


def test_the_physics_informed_residual_decays_toward_zero_not_toward_the_labels():
    samples = lazy.parabolic_samples(SOURCES)
    start = lazy.initialize(samples, 64)
    before = lazy.residual(start, samples).ravel()
    moved = lazy.descend(start, samples, steps=1, learning_rate=1e-9).network
    velocity = (lazy.residual(moved, samples).ravel() - before) / 1e-9
    gram = np.add(*lazy.grams(start, samples))
    np.testing.assert_allclose(velocity, -gram @ before, atol=1e-4 * np.abs(velocity).max())
    assert not np.allclose(velocity, gram @ (samples.labels.ravel() - before), rtol=0.1)


def test_zero_training_error_is_not_a_small_state_error():
    run = lazy.descend(lazy.initialize(SAMPLES, 256), SAMPLES, steps=2000, tol=1e-12)
    assert run.converged
    assert lazy.elliptic_error(run.network, SOURCES) > 0.5


def test_the_labels_solve_their_equations():
    x, t, h = np.array([0.2, 0.6]), np.array([0.03, 0.5]), 1e-4
    u = SOURCES.solution
    np.testing.assert_allclose(
        u(x) - (u(x + h) - 2 * u(x) + u(x - h)) / h**2, SOURCES(x), atol=1e-6
    )

    def w(t, x):
        return lazy.parabolic_solution(SOURCES, t, x)

    rate = (w(t + h / 10, x) - w(t - h / 10, x)) / (h / 5)
    curvature = (w(t, x + h) - 2 * w(t, x) + w(t, x - h)) / h**2
    np.testing.assert_allclose(rate - curvature + w(t, x), SOURCES(x), atol=1e-6)
    np.testing.assert_allclose(u([0, 1]), 0, atol=1e-16)
    np.testing.assert_allclose(w([0, 0.4, 0.4], [0.3, 0, 1]), 0, atol=1e-16)


def test_collocation_labels_belong_to_their_points():
    samples = lazy.parabolic_samples(SOURCES, interior=5, boundary=7)
    t, x = samples.points[:, 0] / 2 + 0.5, samples.points[:, 1] + 0.5
    np.testing.assert_allclose(samples.labels[:, :5], 10 * SOURCES(x[:5]))
    np.testing.assert_allclose(lazy.parabolic_solution(SOURCES, t[5:], x[5:]), 0, atol=1e-16)
    assert not samples.labels[:, 5:].any()


def test_elliptic_error_matches_adaptive_quadrature():
    source = lazy.SineSources([1.0, -2.0])
    network = lazy.initialize(SAMPLES, 8)

    def density(x, weight):
        near = [x - 1e-7, x, x + 1e-7]
        (values,) = weight * lazy.elliptic_states(network, source, near) - source.solution(near)
        return values[1] ** 2 + ((values[2] - values[0]) / 2e-7) ** 2

    error, size = (quad(density, 1e-6, 1 - 1e-6, (k,), epsrel=1e-3, epsabs=0)[0] for k in (1, 0))
    assert lazy.elliptic_error(network, source) == pytest.approx(np.sqrt(error / size), rel=0.01)


def test_elliptic_error_sees_the_ripples_of_many_kinks():
    sources = lazy.SineSources.random(20, modes=8)
    samples = lazy.elliptic_samples(sources, np.linspace(0, 1, 17))
    network = lazy.descend(lazy.initialize(samples, 200), samples, steps=50).network
    network.trunk[0, :4] = 0  # neurons without a kink
    x = np.linspace(0, 1, 50_001)
    size = lambda v: np.sqrt(np.trapezoid(v**2, x).sum() + np.sum(np.diff(v) ** 2) / x[1])
    exact = sources.solution(x)
    expected = size(lazy.elliptic_states(network, sources, x) - exact) / size(exact)
    assert lazy.elliptic_error(network, sources) == pytest.approx(expected, rel=3e-4)


def test_parabolic_error_matches_a_fine_midpoint_rule():
    network = lazy.initialize(lazy.parabolic_samples(SOURCES), 8)
    t, x = (np.mgrid[:200, :50].reshape(2, -1) + 0.5) / [[200], [50]]
    exact = lazy.parabolic_solution(SOURCES, t, x)
    misfit = lazy.parabolic_states(network, SOURCES, t, x) - exact
    expected = np.linalg.norm(misfit) / np.linalg.norm(exact)
    assert lazy.parabolic_error(network, SOURCES) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("learning_rate", [50, 1e300])
def test_a_diverging_run_warns_and_returns_finite_weights(learning_rate):
    with pytest.warns(cg.ConvergenceWarning, match="diverged"):
        run = lazy.descend(lazy.initialize(SAMPLES, 64), SAMPLES, learning_rate=learning_rate)
    assert not run.converged
    assert np.sum(lazy.residual(run.network, SAMPLES) ** 2) == pytest.approx(run.loss[-1])


def test_a_missed_tolerance_warns():
    with pytest.warns(cg.ConvergenceWarning, match="misses tol"):
        run = lazy.descend(lazy.initialize(SAMPLES, 16), SAMPLES, steps=3, tol=1e-9)
    assert not run.converged
    assert len(run.loss) == 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net: lazy.descend(net, SAMPLES, learning_rate=0), "learning_rate"),
        (lambda net: lazy.descend(net, SAMPLES, steps=10**9), "steps"),
        (lambda net: lazy.descend(net, SAMPLES, tol=-1), "tol"),
        (lambda net: lazy.descend(net._replace(trunk=np.nan * net.trunk), SAMPLES), "weights"),
        (lambda net: lazy.flow(net, SAMPLES, time=1e12), "time"),
        (lambda net: lazy.loss_bound(SAMPLES, -1), "time"),
        (lambda net: lazy.theorem_width(SAMPLES, failure=2), "failure"),
        (lambda net: lazy.drift(SAMPLES, []), "widths"),
        (lambda net: lazy.drift(SAMPLES, [1, 2], seeds=6, steps=5).slopes(), "did not move"),
        (lambda net: lazy.theorem_width(lazy.Samples([1e-60], [1], [1])), "Rescale"),
        (lambda net: lazy.elliptic_error(net, lazy.SineSources([0])), "zero"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(lazy.initialize(SAMPLES, 4))
