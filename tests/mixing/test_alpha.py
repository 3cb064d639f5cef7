import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy

import exactorder as eo
from exactorder import mixing
from exactorder.mixing import coefficients
from tests.mixing import brute


def permutations_mixed(rng, size, count):
    return sum(np.eye(size, dtype=object)[rng.sample(range(size), size)] for _ in range(count)) * Fraction(
        1, count
    )


@pytest.mark.parametrize("seed", range(40))
def test_ties_and_near_ties_against_enumeration(seed):
    rng = random.Random(seed)
    size = rng.randint(5, 9)
    blocks = [rng.randrange(3) for _ in range(size)]
    within = np.array([[Fraction(a == b, blocks.count(a)) for b in blocks] for a in blocks])
    parts = [
        within,
        np.eye(size, dtype=object),
        permutations_mixed(rng, size, 1),
        permutations_mixed(rng, size, 7),
    ]
    weights = [Fraction(1, 10 ** rng.choice([0, 0, 13, 15, 40, 200])) * rng.randint(0, 2) for _ in parts]
    P = (sum(w * part for w, part in zip(weights, parts, strict=True)) + Fraction(1, size)) / (
        sum(weights) + 1
    )
    assert mixing.alpha(P.tolist(), 1) == brute.alpha(P / size)


def test_masses_of_very_different_sizes():
    masses = np.array([Fraction(1, 10 ** (9 * k)) for k in range(9)])
    pi = masses / masses.sum()
    P = (np.eye(9, dtype=object) + pi) / 2
    assert mixing.alpha(P.tolist(), 3) == brute.alpha(brute.joint(P, pi, 3))


def test_millions_of_ties():
    assert mixing.alpha(brute.lazy_independent(24, Fraction(1, 3)), 50) == Fraction(1, 4 * 3**50)
    assert mixing.alpha(brute.lazy_independent(101, Fraction(1, 3)), 1) == Fraction(50 * 51, 3 * 101**2)
    assert mixing.alpha([[Fraction(k, 5050) for k in range(1, 101)]] * 100, 1) == 0
    assert mixing.alpha(np.ones((24, 24), int) - 24 * np.eye(24, dtype=int), 1) == sympy.exp(-24) / 4


def test_24_states_with_the_alpha_of_a_factor():
    """An independent coordinate changes nothing, and this one makes no two rows equal."""
    small = np.array(brute.dense_rows(random.Random(3), 12))
    noise = np.full((2, 2), Fraction(1, 2)) + np.array([[1, -1], [-1, 1]]) * Fraction(1, 10**40)
    assert mixing.alpha(np.kron(small, noise).tolist(), 1) == mixing.alpha(small.tolist(), 1)


@pytest.mark.parametrize("seed", range(10))
def test_bounds_hold_the_true_value(seed, monkeypatch):
    P = eo.Kernel(brute.dense_rows(random.Random(seed), 9))
    value = mixing.alpha(P, 1 + seed % 3)
    monkeypatch.setattr(coefficients, "MOST_ALPHA_STATES", 5)
    with pytest.raises(eo.Undecided, match="lies between") as caught:
        mixing.alpha(P, 1 + seed % 3)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.lower <= value <= error.upper


def test_bounds_that_meet_are_an_answer():
    cycle = np.roll(np.eye(40, dtype=int), 1, axis=1)
    assert mixing.alpha(cycle, 3) == Fraction(1, 4)
    cube = [[Fraction((i ^ j).bit_count() <= 1, 6) for j in range(32)] for i in range(32)]
    assert mixing.alpha(cube, 2) == Fraction(2, 3) ** 2 / 4
