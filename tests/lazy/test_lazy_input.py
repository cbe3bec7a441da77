"""Networks built by hand, and data at the edge of float64."""

import numpy as np
import pytest

import coercivity as cg
from coercivity import lazy

SOURCES = lazy.SineSources.random(2)
SAMPLES = lazy.elliptic_samples(SOURCES)
NETWORK = lazy.initialize(SAMPLES, 8)


@pytest.mark.parametrize("use", [lazy.residual, lazy.grams, lazy.descend])
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"trunk": np.nan * NETWORK.trunk}, ValueError, "trunk holds"),
        ({"signs": NETWORK.signs[:, :1]}, ValueError, "must have shapes"),
        ({"branch": NETWORK.branch[..., :3]}, ValueError, "must have shapes"),
        ({"branch": NETWORK.branch.tolist()}, TypeError, "branch"),
    ],
)
def test_a_malformed_network_is_refused(use, change, error, message):
    with pytest.raises(error, match=message):
        use(NETWORK._replace(**change), SAMPLES)


@pytest.mark.parametrize("scale", [1e-200, 1e30])
def test_state_errors_ignore_the_scale_of_the_sources(scale):
    scaled = lazy.SineSources(scale * SOURCES.coefficients)
    cubic = lazy.initialize(lazy.parabolic_samples(SOURCES), 8)
    for error, network in (lazy.elliptic_error, NETWORK), (lazy.parabolic_error, cubic):
        assert error(network, scaled) == pytest.approx(error(network, SOURCES))


@pytest.mark.parametrize("scale", [1e-100, 1e60])
def test_training_and_its_divergence_ignore_the_units_of_the_data(scale):
    scaled = lazy.Samples(scale * SAMPLES.inputs, SAMPLES.points, scale * SAMPLES.labels)
    run, plain = (lazy.descend(NETWORK, data, steps=20) for data in (scaled, SAMPLES))
    np.testing.assert_allclose(run.loss / scale**2, plain.loss)
    assert run.kernel_drift / scale**2 == pytest.approx(plain.kernel_drift)
    with pytest.warns(cg.ConvergenceWarning, match="diverged"):
        lazy.descend(NETWORK, scaled, learning_rate=500 / scale**2)


def test_a_network_that_starts_on_its_labels_does_not_diverge():
    zero = lazy.Samples.unlabeled(SAMPLES.inputs, SAMPLES.points)
    run = lazy.descend(lazy.initialize(zero, 64, paired=True), zero, steps=50)
    assert len(run.loss) == 51 and run.loss.max() < 1e-28


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(ValueError, match="labels"):
        lazy.Samples([1], [1], [1e200])
    with pytest.raises(ValueError, match="inputs"):
        NETWORK(1e200 * SAMPLES.inputs, SAMPLES.points)
    with pytest.raises(ValueError, match="cannot hold its square"):
        lazy.descend(NETWORK, lazy.Samples.unlabeled(1e-200 * SAMPLES.inputs, SAMPLES.points))
    with pytest.raises(ValueError, match="steps"):
        huge = lazy.Samples(SAMPLES.inputs, SAMPLES.points, 1e30 * SAMPLES.labels)
        lazy.flow(NETWORK, huge, time=1)
    with pytest.raises(ValueError, match="seeds"):
        lazy.drift(SAMPLES, [8], seeds=10**12)
