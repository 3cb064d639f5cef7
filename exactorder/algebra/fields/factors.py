"""Factors of a polynomial, as far as they are cheap to find."""

from functools import lru_cache

from flint import fmpq, fmpq_mpoly, fmpz, fmpz_poly

from exactorder.algebra.fields.element import rational_content
from exactorder.algebra.fields.univariate import as_univariate, from_univariate, only_variable
from exactorder.deadline import checkpoint

MOST_TERMS_TO_FACTOR = 400
MOST_DEGREE_TO_FACTOR = 100
Factors = tuple[fmpq, list[tuple[fmpq_mpoly, int]]]


def cheap_factors(poly: fmpq_mpoly) -> Factors:
    """Return a rational, and primitive integer polynomials with their powers. A small one is split fully."""
    if len(poly) > MOST_TERMS_TO_FACTOR or poly.total_degree() > MOST_DEGREE_TO_FACTOR:
        return monomial_factors(poly)
    return irreducible_factors(poly)


def irreducible_factors(poly: fmpq_mpoly) -> Factors:
    """Split fully. A high degree in one variable takes seconds, so the last few such are remembered."""
    checkpoint()
    if len(poly) < 2 or poly.total_degree() <= MOST_DEGREE_TO_FACTOR or (k := only_variable(poly)) is None:
        content, factors = poly.factor()
        return content, [(factor, int(times)) for factor, times in factors]
    content, (*monomial, (rest, _)) = monomial_factors(poly)
    factors = _univariate_factors(tuple(as_univariate(rest, k).numer().coeffs()))
    return content, [*monomial, *((from_univariate(f, k, poly.context()), times) for f, times in factors)]


@lru_cache(maxsize=32)
def _univariate_factors(coefficients: tuple[fmpz, ...]) -> list[tuple[fmpz_poly, int]]:
    poly = fmpz_poly(list(coefficients))
    n, (first, *middle, last) = poly.degree(), coefficients
    if poly.is_cyclotomic():
        return [(poly, 1)]
    if last == abs(first) == 1 and not any(middle):  # tⁿ ± 1, as geometric weights give
        orders = (d for d in range(1, 2 * n + 1) if 2 * n % d == 0 and (n % d == 0) == (first < 0))
        return [(fmpz_poly.cyclotomic(d), 1) for d in orders]
    return [(factor, int(times)) for factor, times in poly.factor()[1]]


def monomial_factors(poly: fmpq_mpoly) -> Factors:
    """Split off only the content and the variables that divide every term."""
    monomial, content = poly.term_content(), rational_content(poly)
    factors = [(x, int(e)) for x, e in zip(poly.context().gens(), monomial.degrees(), strict=True) if e]
    rest = poly / monomial / content
    return content, factors if rest.is_one() else [*factors, (rest, 1)]
