"""Numbers as integer polynomials in one list of generators, and back."""

from collections.abc import Iterable, Sequence

from flint import fmpq, fmpq_mpoly, fmpz_mpoly, fmpz_mpoly_ctx

from exactorder.algebra.fields.element import Number, common_field, fraction, parts, rational_content
from exactorder.algebra.fields.field import Field
from exactorder.algebra.fields.generators import Exponential, Generator, Parameter

MOST_TERMS_TO_FACTOR = 400
MOST_DEGREE_TO_FACTOR = 100
Factors = tuple[fmpq, list[tuple[fmpq_mpoly, int]]]


def integer_fractions(numbers: Sequence[Number]) -> tuple[Field, list[tuple[fmpz_mpoly, fmpz_mpoly]]]:
    """Return a common field, and each number's coprime numerator and denominator over the integers.

    Variable k stands for ``field.generators[k]``. A denominator's leading coefficient is positive.
    """
    field = common_field(numbers)
    context = fmpz_mpoly_ctx.get(field.context.names(), "lex")
    pairs = []
    for x in numbers:
        top, bottom = parts(x, field)
        content = rational_content(top).gcd(rational_content(bottom))
        pairs.append(
            tuple(context.from_dict({m: c.p for m, c in (p / content).terms()}) for p in (top, bottom))
        )
    return field, pairs


def from_polynomial(field: Field, poly: fmpz_mpoly | fmpq_mpoly) -> Number:
    """Return the number that a polynomial in the field's generators stands for."""
    return fraction(field, field.context.from_dict(poly.to_dict()), field.one)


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


def are_independent(generators: Iterable[Generator]) -> bool:
    """Return whether each generator is a parameter or the exponential of one, all for different parameters.

    They then take their values independently. ``β`` and ``exp(β)`` do not.
    """
    names: list[str] = []
    for generator in generators:
        is_exponential = isinstance(generator, Exponential) and generator.parameter is not None
        if not (isinstance(generator, Parameter) or is_exponential):
            return False
        names += generator.names
    return len(names) == len(set(names))
