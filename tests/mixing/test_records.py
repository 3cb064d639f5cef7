import pickle
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise, product
from math import prod

import numpy as np
import pytest
import scipy.linalg
import sympy
from sympy import Rational

import exactorder as eo
from exactorder import mixing
from tests.known import CASES, rows
from tests.mixing import brute
from tests.mixing.brute import NAMES, number
from tests.strategies import random_chain, random_law

SPLIT = CASES["R-split-chain"]
P3 = SPLIT["inputs"]["P"]


def rationals(texts):
    return texts and tuple(map(Rational, texts))


def test_known_minorizations():
    found, expect = mixing.minorization(P3, small_set=[0, 1]), SPLIT["expect"]
    assert (found.epsilon, found.nu) == (Rational(expect["eps"]), rationals(expect["nu"]))
    assert found.residual[:2, :].tolist() == [list(rationals(row)) for row in expect["residual_rows"]]
    assert mixing.minorization(P3).epsilon == Rational(expect["doeblin_all_states"])
    assert mixing.regeneration(P3, [1, 0, 0], [0, 1]).variance == Rational(expect["v"])
    case = CASES["mixing-nonreversible"]
    for steps, (epsilon, nu) in case["expect"]["doeblin_eps_nu"].items():
        found = mixing.minorization(case["inputs"]["P"], int(steps[2:]))
        assert (found.epsilon, found.nu) == (Rational(epsilon), rationals(nu))
    case = CASES["R-rate-needs-root"]
    assert mixing.minorization(case["inputs"]["P"], 6).epsilon == Rational(case["expect"]["doeblin_at_t"])


@pytest.mark.parametrize("seed", range(30))
def test_minorization_splits_the_power_and_is_the_largest(seed):
    rng = random.Random(seed)
    chain, matrix, pi = brute.any_chain(rng, 5)
    steps, members = rng.randint(1, 3), rng.sample(range(len(pi)), rng.randint(1, len(pi)))
    found, power = mixing.minorization(chain, steps, members), brute.power(matrix, steps)
    assert found.epsilon == power[members].min(axis=0).sum()
    eo.Kernel(found.residual)
    for i, j in product(range(len(pi)), repeat=2):
        share = found.epsilon if i in members else 0
        assert power[i, j] == (share and share * found.nu[j]) + (1 - share) * found.residual[i, j]


@pytest.mark.parametrize("seed", range(30))
def test_tours_give_the_asymptotic_variance(seed):
    rng = random.Random(seed)
    size = rng.randint(2, 6)
    (matrix, pi), f = random_chain(rng, size), [rng.randint(-5, 5) for _ in range(size)]
    members = rng.sample(range(size), rng.randint(1, size))
    while not mixing.minorization(matrix, 1, members).epsilon:
        members.pop()
    tours = mixing.regeneration(matrix, f, members)
    assert tours.variance == eo.asymptotic_variance(matrix, f)
    assert tours.mean_length * tours.epsilon * sum(pi[i] for i in members) == 1
    assert tours.mean == np.dot(pi, f)


def test_tours_at_the_edges():
    assert mixing.regeneration(rows("1/3 2/3; 1/3 2/3"), [1, 0], None).mean_length == 1
    assert mixing.regeneration(rows("0 1; 1 0"), [1, 0], 0).variance == 0
    transient = CASES["transient"]
    assert mixing.regeneration(transient["inputs"]["P"], [1, 0, 100], [1, 2]).variance == Rational(10, 27)
    for chain, small_set, message in (
        (transient["inputs"]["P"], [2], "never reached"),
        (eo.Kernel(np.eye(3, dtype=int), pi=[1, 1, 0]), [0], "never reached"),
        (rows("0 1 0; 0 0 1; 1 0 0"), [0, 1], "ε is 0"),
        (P3, [], "empty"),
        (P3, [3], "not a state"),
        (P3, [True, False, True], "truth values"),
    ):
        with pytest.raises(eo.InvalidInput, match=message):
            mixing.regeneration(chain, [1, 0, 0], small_set)


def test_tours_with_parameters_and_labels():
    P = eo.Kernel(rows("1-p p; 1/3 2/3"), states=["wet", "dry"])
    for small_set in ("wet", {"wet", "dry"}):
        gap = mixing.regeneration(P, [1, 0], small_set).variance - eo.asymptotic_variance(P, [1, 0])
        assert all(gap.subs(P.parameters[0], Rational(k, 7)) == 0 for k in (1, 6))


def assert_maximal(coupling, law, close=lambda x: x):
    margins = [Counter(), Counter()]
    for (first, later, other), p in coupling.joint.items():
        assert p > 0
        margins[0][first, later] += p
        margins[1][first, other] += p
    pi = law.sum(axis=1)
    for i, j in product(range(len(pi)), repeat=2):
        assert margins[0][i, j] == close(law[i, j]) and margins[1][i, j] == close(pi[i] * pi[j])


@pytest.mark.parametrize("seed", range(20))
def test_coupling_has_the_right_margins_and_attains_beta(seed):
    chain, matrix, pi = brute.any_chain(random.Random(seed), 5)
    coupling = mixing.coupling(chain, seed % 3)
    assert_maximal(coupling, brute.joint(matrix, pi, seed % 3))
    disagreement = sum(p for (_, x, y), p in coupling.joint.items() if x != y)
    assert disagreement == coupling.disagreement == mixing.beta(chain, seed % 3)


def test_coupling_with_parameters_and_in_continuous_time():
    P = eo.Kernel(rows("1-p p 0; 0 1/2 1/2; 1/3 0 2/3"))
    at = {P.parameters[0]: Rational(1, 5)}
    found = {key: value for key, p in mixing.coupling(P, 2).joint.items() if (value := p.subs(at))}
    assert found == mixing.coupling(P.subs(at), 2).joint
    coupling = mixing.coupling(rows("-1 1 0; 0 -2 2; 1 0 -1"), "1/2")
    assert number(sum(coupling.joint.values())) == pytest.approx(1)
    unequal = sum(p for (_, x, y), p in coupling.joint.items() if x != y)
    assert number(unequal) == pytest.approx(number(coupling.disagreement))


@pytest.mark.parametrize("seed", range(20))
def test_an_observed_process_inherits_the_bound(seed):
    rng = random.Random(seed)
    (chain, matrix, pi), lag, width = brute.any_chain(rng), rng.randint(1, 3), rng.randint(1, 4)
    emission = np.array([random_law(rng, width, rng.randrange(width)) for _ in pi])
    seen = mixing.observed(chain, emission)
    for name, expected in brute.coefficients(emission.T @ brute.joint(matrix, pi, lag) @ emission).items():
        value = number(getattr(mixing, name)(seen, lag))
        assert value == pytest.approx(float(expected), abs=1e-12)
        assert value <= number(seen.bound(name, lag))
    assert mixing.beta(seen, 0) == 1 - sum(x**2 for x in seen.pi)


def test_observed_generators_labels_and_doubles():
    G = eo.Generator(rows("-1 1 0; 1 -3 2; 0 2 -2"), states="abc")
    seen = mixing.observed(G, {"a": {"low": 1}, "c": {"high": 1}, "b": {"low": "1/3", "high": "2/3"}})
    emission = np.array(seen.emission, float)
    law = emission.T @ scipy.linalg.expm(np.array(G.matrix, float)) @ emission / 3
    assert seen.states == ("low", "high")
    assert [number(getattr(mixing, name)(seen, 1)) for name in NAMES] == pytest.approx(
        list(brute.coefficients(law).values())
    )
    assert sum(mixing.observed(P3, np.random.default_rng(1).dirichlet([1] * 4, 3)).pi) == 1
    noisy = mixing.observed(rows("3/4 1/4; 1/4 3/4"), rows("1-e e; e 1-e"))
    assert sympy.expand(mixing.rho(noisy, 1) - (1 - 2 * sympy.Symbol("e")) ** 2 / 2) == 0


@pytest.mark.parametrize(
    ("emission", "message"),
    [
        (rows("1 0; 0 1"), "2 rows, but the chain has 3"),
        (rows("1 0; 0 1; 1"), "1 entries"),
        (rows("1 0; 0 1; 1/2 1/3"), "sums to 5/6"),
        (rows("1 0; 0 1; 2 -1"), "negative"),
        ([1, 0, 0], "must be a matrix"),
        (None, "must be a matrix"),
        ([[], [], []], "sum to 0"),
    ],
)
def test_bad_emissions(emission, message):
    with pytest.raises(eo.InvalidInput, match=message):
        mixing.observed(P3, emission)


@pytest.mark.parametrize("seed", range(20))
def test_sums_against_all_paths(seed):
    rng = random.Random(seed)
    (chain, matrix, pi), n = brute.any_chain(rng), rng.randint(1, 4)
    f, law = [Fraction(rng.randint(-2, 2), 3) for _ in pi], Counter()
    for path in product(range(len(pi)), repeat=n):
        law[sum(f[i] for i in path)] += pi[path[0]] * prod(matrix[i][j] for i, j in pairwise(path))
    assert list(mixing.sum_distribution(chain, f, n).items()) == sorted((+law).items())


def test_known_sums():
    case = CASES["R-1.2-never-strict"]
    for n, ratio in case["expect"]["ratio_squared"].items():
        law = mixing.sum_distribution(case["inputs"]["P"], case["inputs"]["f"], int(n[2:])).items()
        assert sum(x**2 * p for x, p in law) / sum(abs(x) * p for x, p in law) ** 2 == Rational(ratio)
    given = CASES["R-1.2-not-sufficient"]["inputs"]
    assert max(map(abs, mixing.sum_distribution(given["P"], given["f"], 41))) == 18
    assert mixing.clt(given["P"], given["f"]).degenerate


def test_sums_with_symbols_and_past_the_limit():
    a, p = sympy.symbols("a p")
    assert mixing.sum_distribution(rows("1-p p; p 1-p"), [a, 0], 2) == {
        2 * a: (1 - p) / 2,
        a: p,
        0: (1 - p) / 2,
    }
    assert mixing.sum_distribution(P3, [1, 2, 3], 0) == {0: 1}
    with pytest.raises(eo.Undecided, match="fewer steps"):
        mixing.sum_distribution(rows("0 1; 1 0"), [1, 0], 10**12)


def test_known_limit_theorems():
    case = CASES["R-iid-heuristic"]
    for side in "PQ":
        found = mixing.clt(case["inputs"][side], case["inputs"]["f"])
        assert found.effective_fraction == Rational(case["expect"][side]["effective_fraction"])
        assert (found.rate, found.doeblin_bound, found.min_entry_bound) == rationals(["1/2", "1/2", "3/4"])
        assert found.harris_recurrent and found.normal and all(found.conditions.values())
    flip = mixing.clt(rows("0 1; 1 0"), [1, -1])
    assert flip.harris_recurrent and flip.degenerate and not flip.mixing and not flip.davydov
    assert (flip.rate, flip.doeblin_bound, flip.effective_fraction) == (1, 1, sympy.oo)
    rotating = mixing.clt(CASES["mixing-nonreversible"]["inputs"]["P"], [1, 0, 0])
    assert (rotating.rate, rotating.doeblin) == (sympy.sqrt(2) / 2, (3, Rational(1, 4)))
    given = CASES["reducible"]["inputs"]
    finite, infinite = (mixing.clt(eo.Kernel(given["P"], given["pi"]), given[f]) for f in "fg")
    assert not (finite.harris_recurrent or finite.normal) and "mixture" in str(finite)
    assert infinite.effective_fraction == 0 and "no limit" in str(infinite)
    assert "f is constant" in str(mixing.clt(P3, [2, 2, 2]))


@pytest.mark.parametrize("seed", range(15))
def test_the_rate_is_below_its_bounds(seed):
    chain, matrix, pi = brute.any_chain(random.Random(seed), 5)
    found, kept = mixing.clt(chain, range(len(pi))), np.flatnonzero(pi)
    moduli = sorted([0, *abs(np.linalg.eigvals(np.array(matrix, float)[np.ix_(kept, kept)]))])
    assert number(found.rate) == pytest.approx(moduli[-2], abs=1e-5)
    assert number(found.rate) <= number(found.doeblin_bound) + 1e-14
    assert found.mixing == (moduli[-2] < 1 - 1e-9) and found.doeblin_bound <= found.min_entry_bound


def test_records_are_immutable_picklable_and_print():
    coupling = mixing.coupling(P3, 1)
    with pytest.raises(TypeError):
        coupling.joint[0, 0, 0] = 1
    f = [1, 0, 0]
    for record in (
        coupling,
        mixing.minorization(P3),
        mixing.minorization(rows("0 1; 1 0")),
        mixing.regeneration(P3, f, [0]),
        mixing.observed(P3, rows("1 0; 0 1; 1 0")),
        mixing.clt(P3, f),
        mixing.clt(rows("1-p p 0; 0 1/2 1/2; 1/3 0 2/3"), f),
    ):
        assert "tabular" in record.latex() and "<table>" in record._repr_html_()
        copy = pickle.loads(pickle.dumps(record))
        assert copy == record and hash(copy) == hash(record) and repr(copy) == str(record)
        with pytest.raises(AttributeError):
            record.epsilon = 0
