"""The definitions, by enumeration in fractions, and chains to try them on."""

from fractions import Fraction
from itertools import product

import numpy as np

import exactorder as eo
from tests.strategies import largest_exit, random_generator, random_law, uniformized

NAMES = ("alpha", "beta", "phi", "psi", "rho")


def array(matrix):
    return np.array([[Fraction(x) for x in row] for row in matrix])


def power(matrix, steps):
    return np.linalg.matrix_power(array(matrix), steps)


def joint(matrix, pi, lag):
    return np.array(pi)[:, None] * power(matrix, lag)


def events(size):
    return [np.array(bits) for bits in product([False, True], repeat=size)]


def coefficients(law):
    """Return the five coefficients of a joint law of fractions or doubles. ϱ is a double."""
    kept = law.sum(axis=1) > 0
    law = law[np.ix_(kept, kept)]
    pi = law.sum(axis=1)
    gaps, subsets = law - np.outer(pi, pi), events(len(pi))[1:]
    pairs = [(abs(gaps[B][:, A].sum()), pi[B].sum(), pi[A].sum()) for B in subsets for A in subsets]
    return {
        "alpha": max(gap for gap, _, _ in pairs),
        "beta": abs(gaps).sum() / 2,
        "phi": max(gap / b for gap, b, _ in pairs),
        "psi": max(gap / (a * b) for gap, b, a in pairs),
        "rho": np.linalg.norm(gaps.astype(float) / np.sqrt(np.outer(pi, pi).astype(float)), 2),
    }


def alpha(law):
    """Enumerate one side only, in the order of a Gray code."""
    pi = law.sum(axis=1)
    gaps = law - np.outer(pi, pi)
    sums, best = gaps[0] * 0, 0
    for k in range(1, 2 ** (len(pi) - 1)):
        i = (k & -k).bit_length() - 1
        sums = sums + gaps[i] if (k ^ k >> 1) >> i & 1 else sums - gaps[i]
        best = max(best, sum(x for x in sums if x > 0))
    return best


def distance(matrix, pi, steps):
    return abs(power(matrix, steps) - np.array(pi)).sum(axis=1).max() / 2


def any_chain(rng, largest=4, discrete=True):
    """Return a chain, its rows and its law. It is often periodic, reducible or with transient states."""
    size = rng.randint(1, largest)
    pi = random_law(rng, size, rng.choice([0, 0, rng.randrange(size)]))
    rows = random_generator(rng, pi, rng.random() < 0.4, rng.choice([1, 2, size, 3 * size]))
    if not discrete:
        return eo.Generator(rows, pi), rows, pi
    rows = uniformized(rows, largest_exit(rows) * rng.choice([1, 1, 2]))
    return eo.Kernel(rows, pi), rows, pi


def dense_rows(rng, size, total=None):
    """Return a positive kernel that is not reversible, with one denominator."""
    total = total or 10 * size
    cuts = [[0, *sorted(rng.sample(range(1, total), size - 1)), total] for _ in range(size)]
    return [[Fraction(int(x), total) for x in np.diff(row)] for row in cuts]


def lazy_independent(size, hold):
    return [[hold * (i == j) + (1 - hold) / size for j in range(size)] for i in range(size)]


def number(value):
    return float(eo.evaluate(value, 15))
