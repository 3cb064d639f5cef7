"""Correctly rounded decimals of exact values."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from typing import Any

import sympy
from flint import fmpq, fmpz

_PRECISIONS = (64, 256, 1024, 4096)  # extra bits, tried in turn


def rounded(value: Any, digits: int, imaginary: bool = False) -> Decimal | None:
    """Return the real or imaginary part of a constant to ``digits`` significant digits, if they can be had.

    ``value`` is an ``fmpq``, a SymPy expression, or has a method ``ball(bits)`` that encloses it.

    >>> rounded(sympy.sqrt(2), 5)
    Decimal('1.4142')
    """
    if isinstance(value, fmpq | sympy.Rational):
        return _round(fmpq(0 if imaginary else value.p, value.q), digits)
    for bits in _PRECISIONS:
        bounds = _bounds(value, 4 * digits + bits, imaginary)
        if len(roundings := {_round(bound, digits) for bound in bounds}) == 1:
            return roundings.pop()
    return None


def _round(value: fmpq, digits: int) -> Decimal:
    # Divide in FLINT to a few digits more than asked. A last digit 1 stands for any remainder.
    shift = digits + 3 - int((value.p.bit_length() - value.q.bit_length()) * 0.30103)
    scaled = abs(value) * fmpq(10) ** shift
    kept = scaled.floor() * 10 + (scaled.q != 1)
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return context.create_decimal(f"{'-' * (value < 0)}{kept}e{-shift - 1}") if value else Decimal(0)


def _bounds(value: Any, bits: int, imaginary: bool) -> list[fmpq]:
    if hasattr(value, "ball"):
        ball = value.ball(bits)
        ball = ball.imag if imaginary else ball.real
        if not ball.is_finite():
            return []
        middle, radius = (_dyadic(*part.man_exp()) for part in (ball.mid(), ball.rad()))
        return [middle - radius, middle + radius]
    # SymPy does not track cancellation inside every function, so two precisions must agree.
    numbers = [value.evalf(digits, maxn=bits).as_real_imag() for digits in (bits // 3, bits // 2)]
    if not all(part.is_Number and part.is_finite for number in numbers for part in number):
        return []
    rough, fine = ([sympy.Rational(part) for part in number] for number in numbers)
    if abs(fine[imaginary]) * 2 ** (bits // 4) < abs(rough[imaginary]) < abs(fine[not imaginary]):
        return [fmpq(0)]  # noise, which shrinks as the precision grows
    margins = (1 - fmpq(1, 2**bits), 1 + fmpq(1, 2**bits))
    return [fmpq(x[imaginary].p, x[imaginary].q) * margin for x in (rough, fine) for margin in margins]


def _dyadic(mantissa: fmpz, exponent: int) -> fmpq:
    return mantissa * fmpq(2) ** int(exponent)


def decimal_text(number: Decimal) -> str:
    """Return ``number`` with all of its digits, and an exponent where it is very large or small."""
    plain = -5 <= number.adjusted() < len(number.as_tuple().digits)
    return format(number, "f" if plain else "e")
