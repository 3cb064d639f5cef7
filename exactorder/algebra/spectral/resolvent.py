"""Partial fractions of ``uᵀ(z − A)⁻¹v = Σ_k μ_k / z^(k+1)``, from the moments ``μ_k = uᵀAᵏv``.

They give ``uᵀg(A)v`` for any function g, and need no eigenvectors.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from exactorder.algebra import dense
from exactorder.algebra.numbers import Number
from exactorder.algebra.polynomials import Polynomial
from exactorder.algebra.spectral.pencils import characteristic_polynomial
from exactorder.algebra.vector import ONE, Vector

UNIT = Polynomial([ONE])


class Pole(NamedTuple):
    """``Σ_j numerators[j](λ) / denominator(λ) / (z − λ)^(j+1)``, summed over the roots λ of ``factor``.

    The denominator is 1 up to degree 2. Above it, dividing would make the coefficients far longer.
    """

    factor: Polynomial
    numerators: list[Polynomial]
    denominator: Polynomial


class Resolvent:
    """The poles that a matrix can have: ``factors`` with multiplicities, whose product annihilates it."""

    def __init__(self, factors: Sequence[tuple[Polynomial, int]]) -> None:
        self.factors = factors
        self.annihilator = prod((factor for factor, times in factors for _ in range(times)), start=UNIT)
        self._cofactors = [self._cofactor(factor, times) for factor, times in factors]

    @classmethod
    def of(cls, matrix: np.ndarray, diagonalizable: bool = False) -> "Resolvent":
        factors = characteristic_polynomial(matrix).factors()
        if diagonalizable:
            factors = [(factor, 1) for factor, _ in factors]
        elif any(times > 1 for _, times in factors) and dense.is_rational(matrix):
            factors = Polynomial(dense.to_flint(matrix).minpoly().coeffs()).factors()
        return cls(factors)

    @property
    def degree(self) -> int:
        """The number of moments that fix all the others."""
        return self.annihilator.degree

    def _cofactor(self, factor: Polynomial, times: int) -> tuple[list[Polynomial], Polynomial, Polynomial]:
        """Return the series of ``annihilator / (z − λ)^times`` at λ, and 1 over its head as a fraction."""
        series = _taylor(self.annihilator, factor, 2 * times)[times:]
        if times == 1 and factor.degree > 2:
            return series, UNIT, series[0]
        return series, series[0].inverse(factor), UNIT

    def poles(self, moments: Sequence[Number]) -> list[Pole]:
        """Return one pole for each factor, from the first ``degree`` moments."""
        product = self.annihilator * Polynomial(reversed(moments[: self.degree]))
        numerator = Polynomial(product.coefficients[self.degree :])
        poles = []
        for (factor, times), (series, inverse, denominator) in zip(
            self.factors, self._cofactors, strict=True
        ):
            quotient: list[Polynomial] = []
            for head in _taylor(numerator, factor, times):
                for known, coefficient in zip(reversed(quotient), series[1:], strict=False):
                    head -= known * coefficient
                quotient.append(head * inverse % factor)
            poles.append(Pole(factor, quotient[::-1], denominator))
        return poles


def moments(matrix: np.ndarray, left: Vector, right: Vector, count: int) -> list[Number]:
    """Return ``leftᵀ·matrix^k·right`` for ``k < count``."""
    found, column = [left.dot(right)], right.items[:, None]
    while len(found) < count:
        column = dense.product(matrix, column)
        found.append(left.dot(Vector(column[:, 0])))
    return found


def _taylor(poly: Polynomial, factor: Polynomial, length: int) -> list[Polynomial]:
    """Return the first Taylor coefficients of ``poly`` at a root of ``factor``, as polynomials in it."""
    series = []
    for k in range(1, length + 1):
        series.append(poly % factor)
        poly = poly.derivative() * (ONE / k)
    return series
