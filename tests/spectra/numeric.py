"""Independent answers in mpmath, at 60 digits."""

from fractions import Fraction

import mpmath

import exactorder as eo


def number(x):
    return mpmath.mpf(Fraction(x).numerator) / Fraction(x).denominator


def matrix(rows):
    return mpmath.matrix([[number(x) for x in row] for row in rows])


def close(exact, expected, digits=40):
    return abs(eo.evaluate(exact, 55) - expected) <= mpmath.mpf(10) ** -digits * max(1, abs(expected))


def eigenvalues(rows, pi):
    support = [i for i, mass in enumerate(pi) if mass]
    restricted = matrix([[rows[i][j] for j in support] for i in support])
    return [restricted[0, 0]] if len(support) == 1 else mpmath.eig(restricted, right=False)


def sampled(generator, delta):
    return mpmath.expm(matrix(generator) * number(delta))


def variance(kernel, pi, f):
    """Return ``v(f)`` for an mpmath kernel, as the limit of ``<f, (1 + rP)(1 − rP)⁻¹f>`` when r → 1."""
    with mpmath.workdps(120):
        mean = sum(mass * x for mass, x in zip(pi, f, strict=True))
        centred, r = matrix([[x - mean] for x in f]), 1 - mpmath.mpf(10) ** -30
        solution = mpmath.lu_solve(mpmath.eye(len(f)) - r * kernel, centred)
        return sum(number(mass) * x * (2 * y - x) for mass, x, y in zip(pi, centred, solution, strict=True))
