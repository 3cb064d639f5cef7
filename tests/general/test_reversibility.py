import pytest
import sympy

import exactorder as eo
from exactorder.general import (
    autoregression,
    conjugate_gibbs,
    diffusion,
    from_moments,
    gaussian_gibbs,
    mixture,
)

x = sympy.Symbol("x")
SIGMA = [[2, 1, 0], [1, 2, 1], [0, 1, 2]]


def test_chains_that_are_built_reversible():
    chains = [
        autoregression("r", 1),
        gaussian_gibbs(SIGMA, overrelax="-1/2"),
        gaussian_gibbs(SIGMA, "palindromic"),
        conjugate_gibbs("beta-binomial", n="n", a=1, b=2),
        diffusion("-x", "1 + x^2", "x"),
        from_moments(lambda k: (1 + x) / 4 if k else 1, x),  # on two points
    ]
    assert all(map(eo.is_reversible, chains))


def test_witnesses_are_the_first_monomials_out_of_balance():
    sweep = gaussian_gibbs(SIGMA, "systematic")
    assert eo.is_reversible(sweep).witness == sweep.variables[:2]
    assert not eo.is_reversible(mixture([sweep, gaussian_gibbs(SIGMA)]))
    assert eo.is_reversible(mixture([sweep, sweep.reversal()]))
    halving = eo.is_reversible(from_moments(lambda k: (x**k + (x + 1) ** k) / 2 ** (k + 1), x))
    assert halving.witness == (x, x**3) and "53/320" in halving.reason


def test_a_sweep_is_reversible_only_without_correlation():
    verdict = eo.is_reversible(gaussian_gibbs([[1, "r"], ["r", 1]], "systematic"))
    assert verdict.region.as_set() == {0}


def test_finitely_many_moments_prove_nothing():
    independent = from_moments(lambda k: sympy.Rational(1, k + 1), x)
    with pytest.raises(eo.Undecided, match="up to degree 12"):
        eo.is_reversible(independent)


def test_poisson_solutions_give_the_variance():
    for chain, f in (gaussian_gibbs(SIGMA, "systematic"), "x1^2 + x3"), (diffusion("1 - x", "x", "x"), "x^3"):
        g, square = chain.poisson_solution(f), eo.autocovariance(chain, f, 0)
        assert chain.moment(g) == 0
        assert 2 * chain.moment(f"({f})*({g})") - square * int(chain.discrete) == eo.asymptotic_variance(
            chain, f
        )
    with pytest.raises(eo.InvalidInput, match="no solution"):
        gaussian_gibbs(1, overrelax=-1).poisson_solution("x^2")


def test_a_beta_binomial_chain_against_a_sampled_diffusion():
    P, G = conjugate_gibbs("beta-binomial", n=2, a=1, b=1), diffusion("1 - 2*x", "2*x*(1 - x)", "x")
    verdict = eo.dominates(P, G.discretize("1/4"))
    assert verdict.holds and verdict.degree is None
    assert eo.dominates(P, G.discretize("1/4"), degree=20)
    assert not eo.dominates(P, G.discretize("1/2"))
