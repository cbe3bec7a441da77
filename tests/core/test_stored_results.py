"""Results that version 1.0 pickled still open. Never write `release-1.0.pickle` again."""

import pickle
from pathlib import Path

import jax.numpy as jnp
import pytest

import coercivity as cg


@pytest.mark.parametrize("name", ["solve", "train", "galerkin", "relaxation"])
def test_a_stored_fit_still_has_the_error_that_it_records(name):
    stored = pickle.loads(Path(__file__).with_name("release-1.0.pickle").read_bytes())
    sech = cg.Problem.from_source(lambda x: 2 / jnp.cosh(x[0]) ** 3, dim=1)
    fit, problem = stored[name], sech if name == "solve" else stored["problem"]
    assert problem.error(fit.state) == pytest.approx(fit.error, rel=1e-6)
    assert fit.history.error[-1] == pytest.approx(fit.error, rel=1e-6)
