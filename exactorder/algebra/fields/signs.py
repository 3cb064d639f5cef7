"""The sign of a constant, and the signs that can be read off a formula."""

from math import prod

from flint import fmpq_mpoly

from exactorder.algebra.fields.element import Element, Number
from exactorder.algebra.fields.field import Field
from exactorder.algebra.fields.generators import Exponential
from exactorder.errors import InvalidInput

MOST_SHIFTED_TERMS = 10_000


def is_constant(x: Number) -> bool:
    """Return whether ``x`` depends on no parameter."""
    return not isinstance(x, Element) or not x.names


def sign(x: Number) -> int:
    """Return the sign of a constant, or raise ``Undecided`` for an opaque one that cannot be told from 0."""
    if not isinstance(x, Element):
        return (x > 0) - (x < 0)
    if x.names:
        raise InvalidInput(f"A number is needed, but this one depends on {', '.join(sorted(x.names))}.")
    return x.sign()


def known_sign(x: Number) -> int:
    """Return 1 if ``x >= 0`` and -1 if ``x <= 0`` by its coefficients and assumptions, else 0."""
    if not isinstance(x, Element) or not x.names:
        return sign(x)
    return _known_sign(x.numerator, x.field) * _known_sign(x.denominator, x.field)


def _known_sign(poly: fmpq_mpoly, field: Field) -> int:
    # exp(β) with β ≥ 0 is 1 plus something non-negative.
    at_least_one = [isinstance(g, Exponential) and known_sign(g.argument) > 0 for g in field.generators]
    result = _common_sign(poly, field)
    if result or not any(at_least_one) or prod(d + 1 for d in poly.degrees()) > MOST_SHIFTED_TERMS:
        return result
    shifted = (x + int(shift) for x, shift in zip(field.context.gens(), at_least_one, strict=True))
    return _common_sign(poly.compose(*shifted), field)


def _common_sign(poly: fmpq_mpoly, field: Field) -> int:
    signs = {
        prod((g.known_sign for g, e in zip(field.generators, monomial, strict=True) if e % 2), start=sign(c))
        for monomial, c in poly.terms()
    }
    return signs.pop() if len(signs) == 1 else 0
