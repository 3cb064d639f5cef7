"""Lowest terms for a quotient of polynomials whose coefficients are algebraic numbers."""

from functools import lru_cache
from itertools import count

from flint import fmpq_mpoly, fmpq_poly, fmpz, nmod_poly

from exactorder.algebra.fields.algebraic import quotient_modulo
from exactorder.algebra.fields.field import Field
from exactorder.algebra.fields.generators import Surd
from exactorder.algebra.fields.univariate import as_univariate, from_univariate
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
        lead = _leading_constant(polys[0], split)
        if lead.degrees()[k] <= 0:
            continue
        if len(lead) > MAX_CONJUGATE_TERMS:
            raise Undecided("A denominator holds too many independent square roots to be rationalised.")
        if isinstance(generator, Surd):
            factor = 2 * lead.subs({k: 0}) - lead
        else:
            inverse = quotient_modulo(fmpq_poly([1]), as_univariate(lead, k), generator.minimal)
            factor = from_univariate(inverse, k, field.context)
        polys = tuple(field.reduce(poly * factor) for poly in polys)
    return tuple(poly / polys[0].leading_coefficient() for poly in polys)


def _leading_constant(poly: fmpq_mpoly, variables: int) -> fmpq_mpoly:
    """Return the leading coefficient, as a polynomial in the first few variables."""
    head = poly.monomial(0)[:variables]
    return poly // poly.context().term(exp_vec=(*head, *[0] * (poly.context().nvars() - variables)))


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
