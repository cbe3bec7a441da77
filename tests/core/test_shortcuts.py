"""The fast paths give what the plain ones give."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import coercivity as cg
from coercivity.core import heat
from coercivity.core.formula import Formula
from coercivity.core.quadrature import quadrature_norm
from coercivity.core.state import Term


@pytest.mark.parametrize("time", [1e-20, 0.01, 2.0, 100.0, 1e8])
@pytest.mark.parametrize(("k", "dim"), [(1, 1), (1, 2), (4, 3), (2, 10)])
def test_the_tabulated_resolvent_keeps_its_digits_far_into_the_tail(time, k, dim):
    r = np.append(0, np.geomspace(1e-3 * time**0.5, 300 + 30 * time**0.5, 200))
    times, weights = heat.resolvent_rule(k, time, heat.FARTHEST)
    summed = sum(
        w * heat.kernel(r**2, time + s, 0, dim) for s, w in zip(times, weights, strict=True)
    )
    np.testing.assert_allclose(heat.kernel(r**2, time, -k, dim), summed, rtol=5e-12, atol=1e-250)
    assert heat.kernel(np.array([np.inf]), time, -k, dim) == 0


def test_formulas_with_loops_share_a_compilation_only_if_their_bodies_agree():
    def looped(factor):
        def f(x):
            return jax.lax.fori_loop(0, 2, lambda _, y: factor * y, jnp.sin(x[0]))

        return Formula(f, 1, "f")

    first, same, other = looped(2.0), looped(2.0), looped(3.0)
    assert first._on_batch is same._on_batch
    points = np.array([[np.pi / 2]])
    assert [formula(points)[0] for formula in (first, same, other)] == [4, 4, 9]


@pytest.mark.parametrize("f", [lambda x: x @ x < 2, lambda x: 1 / (1 + x @ x) ** 2])
def test_a_large_error_from_inner_products_is_that_of_the_mesh(f):
    source = -3 * cg.Function(f, 2)
    for v in (cg.Mixture([-9.0, 2.0], np.eye(2)), cg.gaussian_derivative((2, 1), [0.5, 0])):
        on_mesh = quadrature_norm([Term(1, v), Term(0, -source)], -1)
        assert cg.Problem.from_source(source).error(v) == pytest.approx(on_mesh, rel=1e-9)


def test_runs_of_neurons_on_a_long_line_add_up_to_the_gram_formula():
    rng = np.random.default_rng(0)
    v = cg.Mixture(rng.normal(size=700), rng.uniform(-300, 300, 700))
    jet = cg.gaussian_derivative(9, 17.3)
    on_mesh = quadrature_norm([Term(0, v), Term(0, jet)], 1)
    assert on_mesh**2 == pytest.approx(float(cg.inner(v + jet, v + jet)), rel=1e-11)


@pytest.mark.parametrize("norm", ["H-1", "H1"])
def test_many_separate_jets_have_the_norm_of_their_inner_product(norm):
    rng = np.random.default_rng(1)
    jets = sum(cg.Jet(rng.normal(size=2), [0, 3], [x]) for x in rng.uniform(-20, 20, 13))
    squared = float(cg.inner(jets, jets, norm))
    assert cg.norm(jets, norm) ** 2 == pytest.approx(squared, rel=1e-10)


def test_many_colliding_jets_keep_their_digits():
    h, sites = 2.0**-40, 3.0 * np.arange(10)
    pairs = sum(cg.Jet([s / h], [1], [x - s * h / 2]) for x in sites for s in (1, -1))
    limit = sum(cg.Jet([1.0], [1], [x]).derivative() for x in sites)
    assert cg.norm(pairs) == pytest.approx(cg.norm(limit), rel=1e-10)
