"""Polynomials in one main variable, as lists of coefficients, and their subresultants."""

from typing import Any, TypeAlias

from exactorder.algebra.fields.univariate import as_univariate, from_univariate
from exactorder.deadline import checkpoint

Coefficients: TypeAlias = list[Any]  # ascending, and the last is not zero


def derivative(f: Coefficients) -> Coefficients:
    return [k * c for k, c in enumerate(f)][1:]


def subresultants(f: Coefficients, g: Coefficients) -> list[Coefficients]:
    """Return the lesser of f and g, then their regular subresultants by descending degree, up to sign.

    Both have integer coefficients. Wherever their leading coefficients are not zero, their greatest common
    divisor is the last of these whose own leading coefficient is not zero. One of degree 0 is the resultant.
    Ducos, "Optimizations of the subresultant algorithm" (2000).
    """
    f, g = (f, g) if len(f) >= len(g) else (g, f)
    context = f[-1].context()
    if len(g) <= 2 or any(max(c.degrees()[1:]) > 0 for c in (*f, *g)):
        return _chain(f, g)
    # In the first variable alone, dense integer polynomials are many times faster.
    chain = _chain(*([as_univariate(c, 0).numer() for c in poly] for poly in (f, g)))
    return [[from_univariate(c, 0, context) for c in h] for h in chain]


def _chain(f: Coefficients, g: Coefficients) -> list[Coefficients]:
    chain = [g]
    lead = g[-1] ** (len(f) - len(g))
    following = _pseudo_remainder(f, g)
    while following:
        previous, drop = chain[-1], len(chain[-1]) - len(following)
        top, bottom = following[-1] ** (drop - 1), lead ** (drop - 1)
        chain.append(following if drop == 1 else [c * top / bottom for c in following])
        divisor = lead**drop * previous[-1] if len(following) > 1 else 1
        following = [c / divisor for c in _pseudo_remainder(previous, following)]
        lead = chain[-1][-1]
    return chain


def _pseudo_remainder(f: Coefficients, g: Coefficients) -> Coefficients:
    """Return the remainder of ``lc(g)^(deg f − deg g + 1)·f`` by g."""
    if len(g) == 1:
        return []
    *lower, lead = g
    while len(f) >= len(g):
        checkpoint()
        *f, top = f
        shift = len(f) - len(lower)
        f = [lead * c - top * lower[k - shift] if k >= shift else lead * c for k, c in enumerate(f)]
    while f and f[-1].is_zero():
        f.pop()
    return f
