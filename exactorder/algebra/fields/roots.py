"""Between algebraic ``Element``s and isolated real roots."""

from flint import arb, fmpq, fmpq_mpoly_ctx, fmpq_poly, fmpz

from exactorder.algebra.fields.algebraic import enclosed_root
from exactorder.algebra.fields.element import Element, Number
from exactorder.algebra.fields.generators import Algebraic, Surd
from exactorder.algebra.roots import RealRoot
from exactorder.deadline import checkpoint


def is_algebraic(x: Number) -> bool:
    """Return whether ``x`` is a rational or a real algebraic constant."""
    return not isinstance(x, Element) or all(isinstance(g, Surd | Algebraic) for g in x.generators)


def rational_square_root(value: fmpq) -> Number:
    """Return the square root of a non-negative rational."""
    radicand, outside = value.p * value.q, fmpz(1)
    if radicand.is_square():
        return fmpq(radicand.isqrt(), value.q)
    for prime in (2, 3, 5, 7):  # not needed, but then common roots share a generator with no join
        while radicand.bit_length() < 64 and radicand % prime**2 == 0:
            radicand, outside = radicand // prime**2, outside * prime
    return Element.of(Surd(radicand)) * fmpq(outside, value.q)


def from_root(root: RealRoot) -> Number:
    """Return a real root as a number."""
    if root.is_rational:
        return root.low
    minimal = root.minimal()
    if minimal.degree() > 2:
        return Element.of(Algebraic(root))
    c, b, a = minimal.coeffs()
    centre = fmpq(-b, 2 * a)
    return centre + rational_square_root(fmpq(b * b - 4 * a * c)) * root.compare(centre) / (2 * a)


def to_root(x: Number, index: int = 1) -> RealRoot:
    """Return an algebraic constant, or the ``index``-th root of a positive one, as an isolated root."""
    if not isinstance(x, Element):
        if index == 1:
            return RealRoot.of(x)
        return enclosed_root(fmpq_poly([-x, *[0] * (index - 1), 1]).numer(), lambda: arb(x).root(index))
    small = x.shrunk()
    context = fmpq_mpoly_ctx.get(("x", len(small.field.generators) + 1), "lex")
    *variables, z = context.gens()
    norm = z - small.numerator.compose(*variables, ctx=context)
    for k, _, relation in small.field.relations:
        checkpoint()
        norm = norm.resultant(relation.compose(*variables, ctx=context), k)
    coefficients = {int(monomial[-1]) * index: c for monomial, c in norm.terms()}
    poly = fmpq_poly([coefficients.get(k, 0) for k in range(max(coefficients) + 1)]).numer()
    return enclosed_root(poly, lambda: small.enclosure({}) if index == 1 else small.enclosure({}).root(index))
