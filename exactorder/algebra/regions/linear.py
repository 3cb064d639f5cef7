"""Numbers that are linear in a generator, and the bounds that they set."""

from collections.abc import Hashable

from flint import fmpq

from exactorder.algebra.fields.element import fraction
from exactorder.algebra.fields.generators import Exponential, Generator, Parameter
from exactorder.algebra.fields.univariate import coefficients
from exactorder.algebra.numbers import Element, Number, logarithm, sign
from exactorder.algebra.regions.box import Interval, half_line
from exactorder.algebra.regions.conditions import Signs, times


def linear_parts(x: Element, generator: Generator) -> tuple[Number, Number] | None:
    """Return a and b if the polynomial ``x`` is ``a·generator + b``, and they are free of its parameter."""
    k = x.field.index[generator.key]
    if x.numerator.degrees()[k] != 1 or sum(bool(g.names & generator.names) for g in x.generators) > 1:
        return None
    b, a = (fraction(x.field, c, x.field.one) for c in coefficients(x.numerator, k))
    return a, b


def parameter_of(generator: Generator) -> Parameter | None:
    """Return the parameter that the generator is, or that it is an exponential of."""
    if isinstance(generator, Exponential):
        return generator.parameter
    return generator if isinstance(generator, Parameter) else None


def is_linear(x: Element) -> bool:
    is_flat = x.numerator.total_degree() == 1 and x.denominator.is_one()
    return is_flat and all(isinstance(g, Parameter) for g in x.generators)


def slopes(x: Number) -> dict[Hashable, fmpq]:
    """Return the coefficient of each parameter of a linear number, and under None its constant term."""
    if not isinstance(x, Element) or not is_linear(x):
        return {}
    return {x.field.generators[m.index(1)].key if 1 in m else None: c for m, c in x.numerator.terms()}


def bound_of(factor: Element, allowed: Signs) -> tuple[str, Interval] | None:
    """Return the bound on one parameter that the signs of this factor amount to, if they do."""
    varying = [generator for generator in factor.generators if generator.names]
    parameter = parameter_of(varying[0]) if len(varying) == 1 else None
    parts = parameter and linear_parts(factor, varying[0])
    if parameter is None or not parts:
        return None
    end = -parts[1] / parts[0]
    if isinstance(varying[0], Exponential):
        if sign(end) <= 0:
            return None
        end = logarithm(end) / varying[0].step
    return parameter.name, half_line(end, times(allowed, frozenset({sign(parts[0])})))
