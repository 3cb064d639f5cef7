"""SymPy's printers, made safe for integers past Python's limit on digits and for any symbol name."""

import re
from typing import Any

import sympy
from flint import fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from exactorder.render.escape import GREEK, latex_text

_NAME = re.compile(r"([^\W\d_]+)_?(\d*)|([^\W\d_]+)_([^\W_]+)")


class _Text(StrPrinter):
    def _print_Rational(self, number: sympy.Rational) -> str:
        return str(fmpq(number.p, number.q))

    _print_Integer = _print_Rational


class _Latex(LatexPrinter):
    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        match = _NAME.fullmatch(symbol.name)
        if not match:
            return rf"\text{{{latex_text(symbol.name)}}}"
        base, *subscript = map(_latex_word, filter(None, match.groups()))
        return base + "".join(f"_{{{word}}}" for word in subscript)


def _latex_word(word: str) -> str:
    if word in GREEK or word in GREEK.values():
        return "\\" + GREEK.get(word, word)
    if word.isascii():
        return word if len(word) == 1 or word.isdigit() else rf"\mathit{{{word}}}"
    return rf"\text{{{latex_text(word)}}}"


def expression_text(expression: Any) -> str:
    """Return ``str(expression)``, however long its integers."""
    return _Text().doprint(expression)


def expression_latex(expression: Any) -> str:
    """Return ``sympy.latex(expression)``, in a form that needs amsmath alone."""
    return _Latex().doprint(expression).replace(r"\mathbb", r"\mathbf")
