"""Bounds on what an expression grows to when it is expanded, so that a huge one is refused unbuilt."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy

from exactorder.errors import InvalidInput
from exactorder.limits import MAX_DEGREE, MAX_DIGITS

MAX_TERMS = 1_000_000
MAX_TOTAL_DIGITS = 100_000_000
MAX_ROOT_DIGITS = 1_000
MAX_EXPONENT = MAX_DIGITS * math.log(10)


class Size(NamedTuple):
    """Upper bounds on the digits of a coefficient, the total degree and the number of terms."""

    digits: float
    degree: float = 0
    terms: float = 1
    variables: frozenset = frozenset()


def require_product(factors: Sequence[sympy.Expr]) -> None:
    """Raise ``InvalidInput`` if the product is past the limits."""
    _product([_size(factor) for factor in factors])


def require_power(base: sympy.Expr, exponent: sympy.Expr) -> None:
    """Raise ``InvalidInput`` if ``base**exponent`` is past the limits."""
    _power(base, exponent)


def require_root(base: sympy.Expr) -> None:
    """Raise ``InvalidInput`` if SymPy, which looks for factors under a root, would take minutes over it."""
    if _size(base.as_coeff_Mul()[0]).digits > MAX_ROOT_DIGITS:
        raise InvalidInput(
            f"A number under a root has more than {MAX_ROOT_DIGITS:,} digits, which is the limit."
        )


def require_exponential(argument: sympy.Expr) -> None:
    """Raise ``InvalidInput`` if ``exp(argument)`` is past the limits."""
    _exponential(argument)


@lru_cache(maxsize=1024)
def _size(expression: sympy.Expr) -> Size:
    if expression.is_Rational:
        return Size(math.log10(max(abs(expression.p), expression.q)))
    if expression.is_Pow:
        return _power(*expression.args)
    if isinstance(expression, sympy.exp):
        return _exponential(expression.args[0])
    if expression.is_Mul:
        return _product([_size(factor) for factor in expression.args])
    if expression.is_Add:
        return _sum([_size(term) for term in expression.args])
    if isinstance(expression, sympy.Min | sympy.Max | sympy.Abs):
        return _sum([_variable(expression), *map(_size, expression.args)])
    return _variable(expression)


def _variable(expression: sympy.Expr, digits: float = 0) -> Size:
    return Size(digits, 1, 1, frozenset([expression]))


def _sum(sizes: list[Size]) -> Size:
    digits, degrees, terms, variables = zip(*sizes, strict=True)
    return Size(max(digits) + math.log10(len(sizes)), max(degrees), sum(terms), frozenset().union(*variables))


def _product(sizes: list[Size]) -> Size:
    digits, degrees, terms, variables = zip(*sizes, strict=True)
    return _checked(Size(sum(digits), sum(degrees), math.prod(terms), frozenset().union(*variables)))


def _power(base: sympy.Expr, exponent: sympy.Expr) -> Size:
    if isinstance(base, sympy.exp) or base is sympy.E:
        return _exponential(base.as_base_exp()[1] * exponent)
    digits, degree, terms, variables = _size(base)
    times = _magnitude(exponent)
    if not exponent.is_Integer:
        variables |= {(base, exponent)}
        degree = max(degree, 1 / max(times, 1))
    terms = _monomials(times, terms - 1) if terms > 1 else 1
    # To take a q-th root, SymPy works out the (q − 1)-th power of the base.
    index = min(max(term.as_coeff_Mul(rational=True)[0].q for term in sympy.Add.make_args(exponent)), 10**30)
    return _checked(Size(digits * max(times, index - 1), degree * times, terms, variables))


def _exponential(argument: sympy.Expr) -> Size:
    for term in sympy.Add.make_args(argument):
        for logarithm in term.atoms(sympy.log):
            _power(logarithm.args[0], term.as_coeff_Mul()[0])  # exp(k·log x) turns into x**k
    return _checked(_variable(argument, _magnitude(argument) / math.log(10)))


def _magnitude(expression: sympy.Expr) -> float:
    """Return the sum of the sizes of the terms' constant factors, capped well past every limit."""
    total = 0.0
    for term in sympy.Add.make_args(expression):
        constant = sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if factor.is_number))
        value = abs(constant.evalf(5))
        total += min(float(value), 1e30) if value.is_Number and value.is_finite else 1e30
    return total


def _monomials(degree: float, variables: float) -> float:
    """Return the number of monomials up to this degree, capped well past the limit."""
    few, many = sorted((math.ceil(degree), math.ceil(variables)))
    return math.inf if few > 30 else float(min(math.comb(few + many, few), 10**30))


def _checked(size: Size) -> Size:
    terms = min(size.terms, _monomials(size.degree, len(size.variables)))
    for amount, limit, what in (
        (size.digits, MAX_DIGITS, "digits in a number"),
        (size.degree, MAX_DEGREE, "as its degree"),
        (terms, MAX_TERMS, "terms"),
        (terms * size.digits, MAX_TOTAL_DIGITS, "digits in all"),
    ):
        if amount > limit:
            raise InvalidInput(
                f"Expanded, the expression has more than {limit:,} {what}, which is the limit."
            )
    return size._replace(terms=terms)
