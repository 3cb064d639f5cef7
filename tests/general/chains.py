"""Chains that several tests share."""

import sympy
from sympy import Rational

import exactorder as eo

general = eo.general
x, r, s = sympy.symbols("x r s")
HALF = Rational(1, 2)
PLANE = [[1, HALF], [HALF, 1]]
SPACE = [[2, 1, 0], [1, 2, 1], [0, 1, 2]]


def ar(coefficient, where=None):
    return general.autoregression(coefficient, 1, where=where)


def beta_binomial(n, a=1, b=1):
    return general.conjugate_gibbs("beta-binomial", n=n, a=a, b=b)


def normal_moment(k, mean, variance):
    even = range(0, k + 1, 2)
    return sum(
        sympy.binomial(k, j) * mean ** (k - j) * variance ** (j // 2) * sympy.factorial2(j - 1) for j in even
    )


def ar_by_moments(coefficient, variance=1):
    return general.from_moments(
        lambda k: normal_moment(k, coefficient * x, variance * (1 - coefficient**2)), x
    )


def heavy_moment(k):
    """X′ = A·X + N(0, 1), with A = 3/2 one time in four, and else 0."""
    return (normal_moment(k, 3 * x / 2, 1) + 3 * normal_moment(k, 0, 1)) / 4


def on_points(points, kernel):
    """Return a finite kernel by its moments. It must map polynomials to those of no higher degree."""

    def moment(k):
        values = sympy.Matrix(kernel) * sympy.Matrix([Rational(point) ** k for point in points])
        return sympy.interpolate(list(zip(points, values, strict=True)), x)

    return general.from_moments(moment, x)
