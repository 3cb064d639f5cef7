"""Lowest terms for a quotient of polynomials whose coefficients are algebraic numbers."""

from functools import lru_cache
from itertools import count

from flint import fmpq, fmpq_mpoly, fmpq_poly, fmpz, nmod_poly

from exactorder.algebra.fields.algebraic import quotient_modulo
from exactorder.algebra.fields.field import Field
from exactorder.algebra.fields.generators import Surd
from exactorder.deadline import checkpoint
from exactorder.errors import Undecided

MAX_CONJUGATE_TERMS = 2**12
MOST_SURDS_TO_CANCEL = 8  # a prime has all of k square roots with probability 2^−k


def over_algebraic_numbers(
    field: Field, top: fmpq_mpoly, bottom: fmpq_mpoly
) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """Make the denominator's leading coefficient rational. In one variable, cancel the common factor too.

    Only constants multiply the denominator. The conjugate of a polynomial would bring false poles.
    """
    split = len(field.generators) - len(field.algebraic)
    degrees = list(map(max, top.degrees(), bottom.degrees()))
    variables = [k for k in range(split) if degrees[k] > 0]
    if len(variables) == 1 and any(degrees[split:]) and _may_cancel(field, top, bottom, variables[0]):
        common, rest = top, bottom
        while not rest.is_zero():
            (rest,) = _rationalised(field, rest)
            common, rest = rest, field.reduce(common % rest)
        top, bottom = field.reduce(top // common), field.reduce(bottom // common)
    bottom, top = _rationalised(field, bottom, top)
    return top, bottom


def _rationalised(field: Field, *polys: fmpq_mpoly) -> tuple[fmpq_mpoly, ...]:
    """Multiply the polynomials by a constant that makes the first one's leading coefficient 1."""
    split = len(field.generators) - len(field.algebraic)
    for k, generator in enumerate(field.algebraic, split):
        checkpoint()
        head = polys[0].monomial(0)[:split]
        lead = {(0,) * split + m[split:]: c for m, c in polys[0].terms() if m[:split] == head}
        if not any(monomial[k] for monomial in lead):
            continue
        if len(lead) > MAX_CONJUGATE_TERMS:
            raise Undecided("A denominator holds too many independent square roots to be rationalised.")
        if isinstance(generator, Surd):
            factor = field.context.from_dict({m: -c if m[k] else c for m, c in lead.items()})
        else:
            poly = as_univariate(field.context.from_dict(lead), k)
            factor = field.univariate(quotient_modulo(fmpq_poly([1]), poly, generator.minimal), k)
        polys = tuple(field.reduce(poly * factor) for poly in polys)
    return tuple(poly / polys[0].leading_coefficient() for poly in polys)


def as_univariate(poly: fmpq_mpoly, variable: int) -> fmpq_poly:
    """Return a polynomial that holds no other variable."""
    coefficients = [fmpq(0)] * (poly.degrees()[variable] + 1)
    for monomial, c in poly.terms():
        coefficients[monomial[variable]] = c
    return fmpq_poly(coefficients)


def _may_cancel(field: Field, top: fmpq_mpoly, bottom: fmpq_mpoly, variable: int) -> bool:
    """Look for a common factor modulo a prime, since Euclid's algorithm in the field is slow."""
    if (
        min(top.degrees()[variable], bottom.degrees()[variable]) < 1
        or len(field.algebraic) > MOST_SURDS_TO_CANCEL
    ):
        return False
    prime, roots = _split_prime(field)
    first, second = (nmod_poly(as_univariate(p.subs(roots), variable).numer(), prime) for p in (top, bottom))
    return first.gcd(second).degree() > 0


@lru_cache(maxsize=64)
def _split_prime(field: Field) -> tuple[int, dict[int, int]]:
    """Return a prime modulo which each algebraic generator has a value, and those values."""
    for prime in (n for n in count(2**31) if fmpz(n).is_prime()):
        checkpoint()
        roots = [nmod_poly(generator.minimal.numer(), prime).roots() for generator in field.algebraic]
        if all(roots):
            break
    return prime, {k: int(found[0][0]) for k, found in enumerate(roots, len(field.generators) - len(roots))}
