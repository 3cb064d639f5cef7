"""Families whose regions are known."""

import itertools
import pickle

import pytest
import sympy
from sympy import EmptySet, FiniteSet, Interval, Rational, Union, exp, log, oo, sqrt

import exactorder as eo
from exactorder import samplers
from tests.regions.builders import is_true, s, t

HALF = Rational(1, 2)
IID = [[HALF, HALF], [HALF, HALF]]
a, beta = sympy.symbols("a beta")


def flip(p, **options):
    return eo.Kernel([[1 - p, p], [p, 1 - p]], **options)


def test_a_sign_that_depends_on_a_parameter():
    laplacian = sympy.Matrix([[1, -1], [-1, 1]])
    verdict = eo.is_psd((a - Rational(1, 3)) * laplacian)

    assert verdict.region.as_set() == Interval(Rational(1, 3), oo)
    assert verdict.point[a] < Rational(1, 3) and verdict.witness == (1, 0)
    assert eo.is_psd((a**2 - 2 * a + 1) * laplacian).holds


def test_unsimplified_entries_are_reversible():
    assert eo.is_reversible([["1-p(1-p)", "p(1-p)"], ["p-p^2", "1-p+p^2"]]).holds


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ([[t, 0], [0, 1 / t]], Interval.open(0, oo)),
        ([[t, 1], [1, 1 / t]], Interval.open(0, oo)),
        ([[-(t**2), 0], [0, 1]], FiniteSet(0)),
        ([[t, t**2 - 2], [t**2 - 2, 0]], FiniteSet(sqrt(2))),
        ([[abs(t) - 1, 0], [0, 2 - t]], Union(Interval(-oo, -1), Interval(1, 2))),
        ([[-abs(t - HALF)]], FiniteSet(HALF)),
        ([[t, sqrt(2)], [sqrt(2), t - 1]], Interval(2, oo)),
        ([[t, 1], [1, exp(Rational(-7, 10))]], Interval(exp(Rational(7, 10)), oo)),
        ([[t, 1], [1, -t]], EmptySet),
        ([[t, t], [t, t + 1 - exp(t)]], FiniteSet(0)),
    ],
)
def test_regions_on_the_line(matrix, expected):
    assert eo.is_psd(matrix).region.as_set() == expected


def test_a_chain_that_stops_ties_at_infinite_variance():
    slow, fast = (eo.Generator([[-k * t, k * t], [k * t, -k * t]]) for k in (1, 2))

    assert eo.dominates(fast, slow).region.as_set() == Interval(0, oo)
    assert eo.dominates(slow, fast).region.as_set() == FiniteSet(0)


def test_a_curve_on_which_a_transition_vanishes_has_its_own_answer():
    def cycle(rate, exchange):
        rates = {(0, 1): rate + exchange, (1, 0): exchange, (1, 2): rate, (2, 0): rate}
        return eo.Generator(rates, pi=[1, 1, 1], where=[t >= 0, s >= 0])

    region = eo.dominates(cycle(t, s), cycle(2 * t, 1)).region

    for x, y in itertools.product([0, HALF, 1, 3], repeat=2):
        assert (
            is_true(region.as_condition(), {s: x, t: y})
            == region.contains({s: x, t: y})
            == (y == 0 and x >= 1)
        )


def test_weights_that_all_vanish_still_give_a_law():
    assert not eo.dominates(flip(Rational(1, 4), pi=[t, t], where="t <= 0"), IID)


def test_a_state_of_no_mass_is_admissible_when_the_law_is_computed():
    rates = [[-1, 1], [t, -t]]
    assert eo.dominates(eo.Generator(rates), eo.Generator(rates)).region.as_set() == Interval(0, oo)


def test_eigenvalue_order_can_flip_where_the_support_shrinks():
    def chain(p, q):
        return eo.Generator(
            {(0, 1): p, (1, 0): p, (1, 2): q * t, (2, 1): q}, pi=[1, 1, t], where="0 <= t <= 1"
        )

    assert eo.dominates(chain(2, 1), chain(1, 50), "eigenvalue").region.as_set() == FiniteSet(0)


def test_eigenvalue_order_has_isolated_solutions():
    def path(p, q):
        return eo.Generator({(0, 1): p, (1, 0): p, (1, 2): q, (2, 1): q}, where="0 < t < 3")

    region = eo.dominates(path(t**2, 3 - t**2), path(2, 1), "eigenvalue").region
    assert region.as_set() == FiniteSet(1, sqrt(2))


def test_eigenvalue_order_in_two_parameters_has_a_verdict_but_no_region():
    assert eo.dominates(flip(s + t, where="s > 1/4, t > 1/4"), IID, "eigenvalue")
    with pytest.raises(eo.Undecided, match="one parameter"):
        eo.dominates(flip(s + t), IID, "eigenvalue").region.as_condition()


def test_a_cost_can_be_a_parameter():
    # The variances are (1 − p)/p times that of independent draws.
    assert eo.dominates(flip(Rational(3, 4)), IID, cost=(s, 1)).region.as_set() == Interval.Lopen(0, 3)


def test_a_lifted_walk_beats_metropolis_if_it_seldom_turns():
    lifted, plain = samplers.lifted_walk([1, 1, 1], t), samplers.metropolis([1, 1, 1])
    through = (lambda state: state[0], None)
    end = eo.dominates(lifted, plain, through=through).region.as_set().sup

    assert eo.dominates(lifted.subs({t: end}), plain, through=through)
    assert not eo.dominates(lifted.subs({t: end + Rational(1, 10**9)}), plain, through=through)


def test_a_walk_on_a_cycle_is_reversible_on_a_line():
    walk = eo.Kernel([[1 - s - t, s, t], [t, 1 - s - t, s], [s, t, 1 - s - t]])
    verdict = eo.is_reversible(walk)

    assert verdict.point[s] != verdict.point[t]
    assert is_true(verdict.region.as_condition(), {s: HALF, t: HALF})
    assert eo.is_reversible(eo.Kernel(walk, where="s = t"))


def test_metropolis_barker_and_lazy_metropolis_are_ordered_for_all_weights():
    weights = sympy.symbols("a b c d", positive=True)
    metropolis, barker = samplers.metropolis(weights), samplers.barker(weights)
    forward, backward = eo.dominates(metropolis, barker), eo.dominates(barker, metropolis)

    assert forward and eo.dominates(barker, samplers.lazy(metropolis))
    assert forward.region.as_condition() == sympy.And(*(sympy.Gt(x, 0, evaluate=False) for x in weights))
    assert list(backward.point) == list(weights)
    assert not eo.dominates(barker.subs(backward.point), metropolis.subs(backward.point))


def test_metropolis_dominates_glauber_at_every_temperature():
    states = list(itertools.product((1, -1), repeat=5))
    target = {x: exp(beta * sum(map(int.__mul__, x, x[1:]))) for x in states}
    pairs = ((x, y) for x in states for y in states if sum(map(int.__ne__, x, y)) == 1)
    proposal = dict.fromkeys(pairs, Rational(1, 5))

    assert eo.dominates(samplers.metropolis(target, proposal), samplers.barker(target, proposal))


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, Interval(0, log(2) / 2)),
        ("1/10 < beta < 5", Interval.Lopen(Rational(1, 10), log(2) / 2)),
        (
            "beta < 1/5 or beta > 1/4",
            Union(Interval.Ropen(0, Rational(1, 5)), Interval.Lopen(HALF / 2, log(2) / 2)),
        ),
    ],
)
def test_exponentials_are_answered_in_beta(where, expected):
    verdict = eo.dominates(flip(exp(-2 * beta), where=where), IID)

    assert verdict.region.as_set() == expected
    assert verdict.point[beta].is_Rational and not verdict.region.contains(verdict.point)
    assert verdict.region.contains({beta: log(2) / 2})


def test_three_parameters_are_decided_by_open_cells():
    u = sympy.Symbol("u")
    matrix = [[s**2 - s + 1, u], [u, t**2 - t + 1]]

    assert eo.is_psd(matrix, where="-3/4 <= u <= 3/4")
    assert not eo.is_psd(matrix, where="-3/4 <= u <= 0.7500001, s > 0.4999, t > 0.4999")


def test_open_cells_do_not_prove_what_fails_on_a_thin_part():
    u = sympy.Symbol("u")
    with pytest.raises(eo.Undecided):
        eo.prove((s**2 - 2) ** 2 + (t - s) ** 2 + (u - t) ** 2 > 0)


def test_many_parameters_are_proved_at_the_vertices_or_undecided():
    xs = sympy.symbols("x:5")
    matrix = [[3 + xs[0], sum(xs[1:4]) - 1], [sum(xs[1:4]) - 1, 2 + xs[4]]]

    assert eo.is_psd(matrix, where=[sympy.And(x >= 0, x <= 1) for x in xs])
    with pytest.raises(eo.Undecided, match="Neither a proof nor a counterexample"):
        eo.prove(sum(x**2 for x in xs) >= xs[0] * sum(xs[1:]))


@pytest.mark.parametrize("where", ["t > 2", "t^2 - t + 1 < 0", "t < 1/4, t > 1/2", False, "t^2 > 2t, t > 0"])
def test_an_empty_admissible_set_is_an_error(where):
    with pytest.raises(eo.InvalidInput, match="admissible"):
        eo.dominates(flip(t, where=where), IID)


def test_symbols_of_one_name_pool_their_assumptions():
    positive = sympy.Symbol("t", positive=True)
    region = eo.dominates(flip(HALF - t / 4), flip(positive)).region

    assert region.as_set() == Interval.Lopen(0, Rational(2, 5))
    assert region.parameters == (positive,) and not region.contains({"t": 0})


def test_an_integer_is_not_refuted_between_the_integers():
    n, m = sympy.symbols("n m", integer=True)
    verdict = eo.prove((n - 40) * (n - 42) >= 0)

    assert eo.prove(n**2 >= n)
    assert verdict.point == {n: 41} and not verdict.region.contains({n: HALF})
    with pytest.raises(eo.Undecided, match="assumptions"):
        eo.prove(n**2 + m**2 >= n + m)


def test_a_region_pickles_prints_and_checks_its_points():
    verdict = eo.dominates(flip(t), IID)
    assert str(verdict.region).endswith("Interval(1/2, 1)") and r"\frac{1}{2}" in verdict.region.latex()
    copy = pickle.loads(pickle.dumps(verdict))

    assert copy.point == verdict.point and copy.region.as_set() == Interval(HALF, 1)
    assert verdict.as_dict()["point"] == {"t": str(verdict.point[t])}
    with pytest.raises(eo.InvalidInput, match="Give a number for t"):
        copy.region.contains({"s": 1})


def test_a_region_honours_its_timeout():
    region = eo.dominates(flip(t), IID, timeout=60).region

    assert region.timeout == 60
    with pytest.raises(eo.Undecided, match="timeout"):
        eo.Region(region.family, region.domain, timeout=0).as_set()


def test_plots_show_the_cells():
    line = eo.prove(t**2 * (t - 1) >= 0, where="t < 2").region.plot()
    plane = eo.is_psd([[s, 1], [1, t]]).region.plot()

    assert [label.get_text() for label in line.axes[0].get_xticklabels()] == ["2", "0", "1"]
    assert {text.get_text() for text in plane.axes[0].get_legend().get_texts()} >= {"holds", "fails"}
