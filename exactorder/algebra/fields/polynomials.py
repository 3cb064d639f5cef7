"""Numbers as integer polynomials in one list of generators, and back."""

from collections.abc import Iterable, Sequence

from flint import fmpq_mpoly, fmpz_mpoly, fmpz_mpoly_ctx

from exactorder.algebra.fields.element import Number, common_field, fraction, parts, rational_content
from exactorder.algebra.fields.field import Field
from exactorder.algebra.fields.generators import Exponential, Generator, Parameter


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
