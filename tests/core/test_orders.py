import pickle
import random
import re
from contextlib import nullcontext
from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given

import exactorder as eo
from tests import oracle
from tests.benchmarks.inputs import birth_death, covariance_pair
from tests.core.agreement import assert_refutes, checked_verdicts, fast_paths, sabotage
from tests.known import CASES, rows
from tests.strategies import pairs, random_chain, randoms

TOY = [CASES["ML-toy"]["inputs"][name] for name in "PQ"]
FLIP, COIN = rows("0 1; 1 0"), rows("1/2 1/2; 1/2 1/2")


def chains(P, Q, pi):
    return [(eo.Kernel if oracle.is_kernel(P) else eo.Generator)(matrix, pi=pi) for matrix in (P, Q)]


@given(pairs, randoms)
def test_every_order_agrees_with_the_oracle(pair, rng):
    answers = [verdict.holds for _, verdict in checked_verdicts(*pair)]
    with fast_paths(), sabotage(rng):
        assert [verdict.holds for _, verdict in checked_verdicts(*pair)] == answers


@given(pairs)
def test_the_witness_is_an_indicator_where_one_will_do(pair):
    for order in ("covariance", "efficiency"):
        witness = eo.dominates(*chains(*pair), order).witness
        if witness and not set(witness) <= {0, 1}:
            for indicator in product((0, 1), repeat=len(witness)):
                with pytest.raises(AssertionError):
                    assert_refutes(indicator, *pair, order)


@given(pairs, randoms)
def test_costs(pair, rng):
    cost = rng.randint(1, 3), Fraction(rng.randint(1, 9), 2)
    verdict = eo.dominates(*chains(*pair), cost=cost)
    assert verdict.holds == oracle.is_more_efficient(*pair, cost)
    if not verdict:
        assert_refutes(verdict.witness, *pair, "efficiency", cost)
    eo.check(verdict.certificate())


@given(randoms)
def test_a_chain_ties_with_itself_seen_beside_an_independent_one(rng):
    (P, _), (noise, _) = random_chain(rng, 3), random_chain(rng, 2)
    states = list(product(range(3), range(2)))
    both = eo.Kernel([[P[x][y] * noise[u][v] for y, v in states] for x, u in states], states=states)
    comparison = eo.compare(both, P, through=(lambda state: state[0], None))
    assert comparison.forward["efficiency"] and comparison.backward["efficiency"]
    dearer = eo.dominates(both, P, cost=(10**30 + 1, 10**30), through=({s: s[0] for s in states}, None))
    assert not dearer and dearer.witness[::2] == dearer.witness[1::2]
    for verdict in (dearer, comparison.forward["efficiency"]):
        eo.check(verdict.certificate())


@given(pairs)
def test_reversibility(pair):
    P, _, pi = pair
    verdict = eo.is_reversible(chains(*pair)[0])
    assert verdict.holds == oracle.is_reversible(P, pi)
    if not verdict:
        i, j = verdict.witness
        assert pi[i] * P[i][j] != pi[j] * P[j][i]
    eo.check(verdict.certificate())


@pytest.mark.parametrize(
    ("size", "rank", "circulation"), [(60, None, False), (30, 9, False), (18, None, True)]
)
def test_dense_chains_ordered_by_a_gram_matrix(size, rank, circulation):
    P, Q = covariance_pair(random.Random(size), size, rank, circulation)
    comparison, pi = eo.compare(P, Q), [Fraction(str(mass)) for mass in eo.Kernel(P).pi]
    assert comparison.forward["covariance"] and not comparison.forward["peskun"]
    assert comparison.forward["efficiency"] or circulation
    for order in ("covariance", "efficiency"):
        assert_refutes(comparison.backward[order].witness, Q, P, pi, order)
        eo.check(comparison.forward[order].certificate())
        eo.check(comparison.backward[order].certificate())


def test_sparse_chains_past_the_dense_limit():
    P, Q = (eo.Kernel(birth_death(random.Random(0), 6000, slowdown)) for slowdown in (1, 2))
    forward, backward = eo.dominates(P, Q), eo.dominates(Q, P)
    assert forward.holds and not backward.holds
    assert eo.asymptotic_variance(Q, backward.witness) > eo.asymptotic_variance(P, backward.witness)
    eo.check(forward.certificate())


def test_the_tested_matrix_is_weighted_by_pi():
    P, Q = (eo.Kernel(CASES["trap-unweighted"]["inputs"][name]) for name in "PQ")
    for order in ("covariance", "loewner", "efficiency"):
        assert eo.dominates(P, Q, order).matrix == sympy.diag(*P.pi) * (Q.matrix - P.matrix)


def test_the_tested_matrix_of_non_reversible_efficiency_is_the_variance_gap():
    P, Q = (CASES["nonrev-covariance-not-efficiency"]["inputs"][name] for name in "PQ")
    f = sympy.Matrix([3, -1, 7])
    gap = eo.asymptotic_variance(Q, f) - eo.asymptotic_variance(P, f)
    assert (f.T * eo.dominates(P, Q).matrix * f)[0] == gap


def test_a_failed_efficiency_verdict_shows_both_variances():
    assert (
        eo.dominates(TOY[1], TOY[0]).reason == "For f = (1, 0, 0, 0), v(f, P) = 3/8 exceeds v(f, Q) = 7/32."
    )


def test_labels_are_matched():
    wet_first = eo.Kernel(rows("1/4 3/4; 1/2 1/2"), states=["wet", "dry"])
    dry_first = eo.Kernel(rows("1/2 1/2; 3/4 1/4"), states=["dry", "wet"])
    comparison = eo.compare(wet_first, dry_first)
    assert all(comparison.forward.values()) and all(comparison.backward.values())
    assert eo.dominates(wet_first @ wet_first, dry_first, "peskun").witness == ("wet", "dry")
    with pytest.raises(eo.InvalidInput, match=r"different states.*'dry'"):
        eo.dominates(wet_first, eo.Kernel(COIN, states=["wet", "damp"]))


def test_a_comparison_marks_an_order_that_does_not_apply_and_reports_the_rest():
    comparison = eo.compare(*(CASES["ML-not-antisymmetric"]["inputs"][name] for name in "PQ"))
    forward = comparison.as_dict()["forward"]
    assert forward["eigenvalue"]["status"] == "not applicable" and forward["efficiency"]["holds"] is True
    assert "not applicable" in str(comparison)
    with pytest.raises(eo.InvalidInput, match="reversible"):
        comparison.forward["eigenvalue"]


def test_a_timeout_is_undecided():
    with pytest.raises(eo.Undecided, match="timeout"):
        eo.dominates(*TOY, timeout=0)
    assert "UNDECIDED" in str(eo.compare(*TOY, timeout=0))


def test_verdicts_and_comparisons_pickle():
    comparison = eo.compare(*covariance_pair(random.Random(1), 20, rank=5))
    text = str(comparison)
    assert str(pickle.loads(pickle.dumps(comparison))) == text
    eo.check(pickle.loads(pickle.dumps(comparison.forward["covariance"])).certificate())


def test_reversibility_without_a_unique_law():
    assert eo.is_reversible(rows("1 0 0; 1/4 1/4 1/2; 0 0 1"))
    with pytest.raises(eo.InvalidInput, match="not unique"):
        eo.is_reversible(rows("0 1 0 0; 0 0 1 0; 1 0 0 0; 0 0 0 1"))


def test_reversibility_is_not_decided_by_a_tolerance():
    e = Fraction(1, 10**9)
    assert not eo.is_reversible([[1 - e, e, 0], [0, 1 - e, e], [e, 0, 1 - e]])


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (rows("1/4 3/4; 1/2 1/2"), {}, "different stationary laws: state 0 has mass 1/2 in one and 2/5"),
        (rows("-1 1; 1 -1"), {}, "kernel and the other is a generator"),
        (TOY[0], {}, "2 states and the other has 4"),
        (COIN, {"order": "best"}, "order 'best' is unknown"),
        (COIN, {"order": "peskun", "cost": (1, 2)}, "efficiency order alone"),
        (COIN, {"cost": (1, 0)}, "cost must be positive"),
        (COIN, {"cost": 2}, "cost must be a pair"),
        (COIN, {"through": lambda state: state[0]}, "no label for the state 0"),
        (COIN, {"through": (None, lambda state: 0)}, "different stationary laws"),
    ],
)
def test_bad_comparisons(second, options, message):
    with pytest.raises(eo.InvalidInput, match=message):
        eo.dominates(FLIP, second, **options)


def test_long_variances_are_shown_to_the_digits_of_the_exact_ones():
    weights = random.Random(2).sample(range(1, 1000), 35)
    fast, slow = eo.samplers.barker(weights), eo.samplers.lazy(eo.samplers.barker(weights))
    for context in (nullcontext(), sabotage(random.Random(3))):
        with context:
            verdict = eo.dominates(slow, fast)
            shown = [Fraction(text) for text in re.findall(r"≈([-\d.e]+\d)", verdict.reason)]
        for chain, value in zip((slow, fast), shown, strict=True):
            assert abs(eo.asymptotic_variance(chain, verdict.witness) / value - 1) < 5e-10


def test_a_near_tie_shows_its_margin():
    P, Q = (CASES["trap-1e-30-fails"]["inputs"][name] for name in "PQ")
    assert re.search(r"exceeds .* by .*(e-3\d|/\d{30})", eo.dominates(P, Q).reason)


def test_latex_shows_a_small_tested_matrix():
    assert r"\frac{1}{40} & \frac{1}{40} & - \frac{1}{40}" in eo.dominates(*TOY).latex()
    assert "pmatrix" not in eo.dominates(*TOY, "peskun").latex()
