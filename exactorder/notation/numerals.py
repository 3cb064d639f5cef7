"""Numerals: integers, fractions, decimals and percentages, exactly as written."""

import re

from flint import fmpq, fmpz

from exactorder.errors import InvalidInput
from exactorder.limits import MAX_DIGITS

# Python can be set to refuse int(text) from 640 digits on. FLINT has no limit, but is slower to start.
_SHORT = 600
_DECIMAL = re.compile(r"([-+−]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+−]?)([0-9]+))?\s*(%?)")


def parse_rational(text: str) -> fmpq | None:
    """Return the number written as a numeral or a quotient of two, or ``None`` for any other text.

    >>> parse_rational("3/10"), parse_rational("-2.5e-1"), parse_rational("5%"), parse_rational("1 - p")
    (3/10, -1/4, 1/20, None)
    """
    top, slash, bottom = text.partition("/")
    if len(text) < _SHORT and top.isdigit() and text.isascii():
        if not slash:
            return fmpq(int(top))
        if bottom.isdigit() and (divisor := int(bottom)):
            return fmpq(int(top), divisor)
    numerator = _decimal(top.strip())
    if numerator is None or not slash:
        return numerator
    denominator = _decimal(bottom.strip())
    if denominator is None:
        return None
    if not denominator:
        raise InvalidInput(f"{quoted(text)} divides by zero.")
    return numerator / denominator


def _decimal(text: str) -> fmpq | None:
    match = _DECIMAL.fullmatch(text)
    if match is None:
        return None
    sign, whole, fraction, exponent_sign, exponent, percent = match.groups("")
    digits = whole + fraction
    shift = _integer(exponent[:_SHORT]) if exponent else 0
    shift = (-shift if exponent_sign in ("-", "−") else shift) - len(fraction) - 2 * len(percent)
    if len(digits) + max(shift, 0) > MAX_DIGITS or -shift > MAX_DIGITS or len(exponent) > _SHORT:
        raise InvalidInput(f"{quoted(text)} has more than {MAX_DIGITS:,} digits, which is the limit.")
    mantissa = -_integer(digits) if sign in ("-", "−") else _integer(digits)
    return fmpq(mantissa * 10**shift) if shift >= 0 else fmpq(mantissa, 10**-shift)


def _integer(digits: str) -> int:
    return int(digits) if len(digits) < _SHORT else int(fmpz(digits))


def quoted(text: str) -> str:
    """Return the text in quotes for a message, with the middle of a long one left out."""
    return repr(text if len(text) <= 60 else f"{text[:40]}…{text[-15:]}")
