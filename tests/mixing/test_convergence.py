import random
from fractions import Fraction
from itertools import count

import mpmath
import numpy as np
import pytest
import scipy.linalg
import sympy

import exactorder as eo
from exactorder.mixing import mixing_time, total_variation
from tests.known import rows
from tests.mixing import brute


def flip(p):
    return [[1 - p, p], [p, 1 - p]]


@pytest.mark.parametrize("seed", range(60))
def test_distances_and_times_against_stepping(seed):
    rng = random.Random(seed)
    chain, matrix, pi = brute.any_chain(rng, 5)
    steps, state = rng.randint(0, 6), rng.randrange(len(pi))
    tie = brute.distance(matrix, pi, steps)
    assert total_variation(chain, steps) == tie
    assert total_variation(chain, steps, state) == abs(brute.power(matrix, steps)[state] - pi).sum() / 2
    assert total_variation(chain, steps, pi) == 0
    for epsilon in (tie, tie * (1 - Fraction(1, 10**60)), Fraction(1, 4), Fraction(1, 2), Fraction(2, 3), 0):
        time = mixing_time(chain, epsilon)
        if time == sympy.oo:
            assert brute.distance(matrix, pi, 200) > epsilon
        else:
            assert brute.distance(matrix, pi, int(time)) <= epsilon
            assert time == 0 or brute.distance(matrix, pi, int(time) - 1) > epsilon


@pytest.mark.parametrize("digits", [9, 18, 200])
def test_there_is_no_cap_on_the_steps(digits):
    with mpmath.workdps(3 * digits):
        expected = int(mpmath.ceil(mpmath.log(0.5) / mpmath.log1p(-2 * mpmath.mpf(10) ** -digits)))
    assert mixing_time(flip(Fraction(1, 10**digits))) == expected


def test_ties_at_many_steps():
    tie = Fraction(49, 50) ** 3000 / 2
    assert mixing_time(flip(Fraction(1, 100)), tie) == 3000
    assert mixing_time(flip(Fraction(1, 100)), tie - Fraction(1, 10**6000)) == 3001
    assert mixing_time(eo.Generator([[-1, 1], [1, -1]]).discretize("1/10"), "exp(-20)/2") == 100


def test_epsilon_at_the_limit():
    assert mixing_time(flip(1), "1/2") == 0 and mixing_time(flip(1), "0.4999") == sympy.oo
    slow = np.kron(np.array(flip(1)), np.array(flip(Fraction(1, 10**9)))).tolist()
    assert mixing_time(slow, "1/2") == mixing_time(flip(Fraction(1, 10**9)), "1/4")
    assert mixing_time(rows("1 0; 0 1")) == sympy.oo
    assert mixing_time(eo.Kernel(rows("1 0; 0 1"), pi=[1, 0]), "0.99") == sympy.oo
    with pytest.raises(eo.InvalidInput, match="not unique"):
        mixing_time(rows("1 0; 0 1"), "0.6")


def test_epsilon_zero_and_transient_starts():
    assert mixing_time(rows("1/2 1/2 0 0; 0 0 1/2 1/2; 1/2 1/2 0 0; 0 0 1/2 1/2"), 0) == 2
    assert mixing_time(rows("0 1 0; 0 0 1; 0 0 1"), 0) == 2
    assert mixing_time(flip(Fraction(1, 2) - Fraction(1, 10**300)), 0) == sympy.oo
    assert mixing_time(rows("1/2 1/2; 0 1"), "1/1024") == 10
    assert mixing_time([[1]], 0) == 0


def test_continuous_time():
    G = eo.Generator(rows("-1 1 0 0; 0 -2 2 0; 1 0 -4 3; 5 0 0 -5"))

    def distances(time):
        return (
            abs(scipy.linalg.expm(np.array(G.matrix, float) * time) - np.array(G.pi, float)).sum(axis=1) / 2
        )

    assert brute.number(total_variation(G, "1/2")) == pytest.approx(distances(0.5).max())
    assert brute.number(total_variation(G, "1/2", start=3)) == pytest.approx(distances(0.5)[3])
    assert mixing_time(G.discretize("1/50")) == next(n for n in count() if distances(n / 50).max() <= 0.25)
    assert mixing_time(G.discretize(1), 0) == sympy.oo


def test_parameters_and_bad_input():
    P = eo.Kernel(rows("1-p p; p 1-p"))
    assert total_variation(P, 3).subs(P.parameters[0], 1) == Fraction(1, 2)
    for arguments, message in (
        ((P,), "subs"),
        ((flip(1), -1), "at least 0"),
    ):
        with pytest.raises(eo.InvalidInput, match=message):
            mixing_time(*arguments)
