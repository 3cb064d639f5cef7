"""Factors of a polynomial, as far as they are cheap to find."""

from flint import fmpq, fmpq_mpoly

from exactorder.algebra.fields.element import rational_content

MOST_TERMS_TO_FACTOR = 400
MOST_DEGREE_TO_FACTOR = 100
Factors = tuple[fmpq, list[tuple[fmpq_mpoly, int]]]


def cheap_factors(poly: fmpq_mpoly) -> Factors:
    """Return a rational, and primitive integer polynomials with their powers. A small one is split fully."""
    if len(poly) > MOST_TERMS_TO_FACTOR or poly.total_degree() > MOST_DEGREE_TO_FACTOR:
        return monomial_factors(poly)
    content, factors = poly.factor()
    return content, [(factor, int(times)) for factor, times in factors]


def monomial_factors(poly: fmpq_mpoly) -> Factors:
    """Split off only the content and the variables that divide every term."""
    monomial, content = poly.term_content(), rational_content(poly)
    factors = [(x, int(e)) for x, e in zip(poly.context().gens(), monomial.degrees(), strict=True) if e]
    rest = poly / monomial / content
    return content, factors if rest.is_one() else [*factors, (rest, 1)]
