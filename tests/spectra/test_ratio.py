from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given
from sympy import Rational, oo

import exactorder as eo
from tests import oracle
from tests.known import CASES, rows
from tests.spectra.test_spectrum import build, cycle
from tests.strategies import random_pair, randoms

FAIR, FLIP = rows("1/2 1/2; 1/2 1/2"), cycle(2)


def is_at_most(first, second, pi, bound):
    return oracle.is_more_efficient(first, second, pi, cost=(1, bound))


def fraction(value):
    return Fraction(mpmath.nstr(eo.evaluate(value, 55), 55))


@given(randoms)
def test_the_ends_are_the_costs_at_which_efficiency_order_flips(rng):
    first, second, pi = random_pair(rng, 4)
    if sum(map(bool, pi)) == 1 or oracle.is_kernel(first) != oracle.is_kernel(second):
        return
    try:
        low, high = eo.efficiency_ratio(build(first, pi), build(second, pi))
    except eo.InvalidInput:
        assert is_at_most(first, second, pi, Fraction(1, 9)) and is_at_most(second, first, pi, Fraction(1, 9))
        return
    margin = Fraction(1, 10**40)
    for P, Q, end in ((first, second, high), (second, first, oo if low == 0 else 1 / low)):
        if end == oo:
            assert not is_at_most(P, Q, pi, 10**200)
        elif end == 0:
            assert is_at_most(P, Q, pi, Fraction(1, 10**200))
        else:
            assert is_at_most(P, Q, pi, fraction(end) * (1 + margin))
            assert not is_at_most(P, Q, pi, fraction(end) * (1 - margin))


def test_ties_are_exact():
    toy = CASES["ML-toy"]["inputs"]

    assert eo.efficiency_ratio(toy["P"], toy["Q"]) == (Rational(3, 8), 1)
    assert eo.efficiency_ratio(toy["P"], toy["Q"], cost=(8, 3)) == (1, Rational(8, 3))
    P = eo.Kernel(rows("0 1 0; 0 1/2 1/2; 1 0 0"))
    assert eo.efficiency_ratio(P, P.reversal()) == (1, 1)


def test_zero_and_infinite_variances():
    stuck = [[1, 0], [0, 1]]

    assert eo.efficiency_ratio(FLIP, FAIR) == eo.efficiency_ratio(FAIR, stuck) == (0, 0)
    assert eo.efficiency_ratio(FAIR, FLIP) == eo.efficiency_ratio(stuck, FAIR) == (oo, oo)
    with pytest.raises(eo.InvalidInput, match="Every function"):
        eo.efficiency_ratio(FLIP, FLIP)


def test_through_labels():
    toy = CASES["ML-toy"]["inputs"]["P"]

    assert eo.efficiency_ratio(toy, FAIR, through=(lambda state: state // 2, None)) == (Rational(3, 2),) * 2


def test_parameters():
    c, t = sympy.symbols("c t")
    low, high = eo.efficiency_ratio(rows("-t t 0; t -t-1 1; 0 1 -1"), rows("-1 1 0; 1 -2 1; 0 1 -1"))

    assert [(low.subs(t, x), high.subs(t, x)) for x in (2, Rational(1, 3))] == [(Rational(1, 2), 1), (1, 3)]
    assert eo.efficiency_ratio(FAIR, FAIR, cost=(c, 2)) == (c / 2, c / 2)
