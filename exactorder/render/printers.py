"""SymPy's printers, made safe for integers past Python's limit on digits and for any symbol name."""

import re
from collections.abc import Callable
from typing import Any

import sympy
from flint import fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.printer import Printer
from sympy.printing.str import StrPrinter

from exactorder.render.escape import GREEK, latex_text

_NAME = re.compile(r"([^\W\d_]+)_?(\d*)|([^\W\d_]+)_([^\W_]+)")


Rewrite = Callable[[sympy.Expr], sympy.Expr]


class _Rewriting(Printer):
    """Rewrites each outermost expression as it prints it, so that sets and conditions are never rebuilt."""

    def __init__(self, rewrite: Rewrite | None) -> None:
        super().__init__()
        self.rewrite = rewrite

    def _print(self, part: Any, **options: Any) -> str:
        if self.rewrite and isinstance(part, sympy.Expr):
            return type(self)(None)._print(self.rewrite(part), **options)
        return super()._print(part, **options)


class _Text(_Rewriting, StrPrinter):
    def _print_Rational(self, number: sympy.Rational) -> str:
        return str(fmpq(number.p, number.q))

    _print_Integer = _print_Rational

    def _print_Interval(self, interval: sympy.Interval) -> str:
        # SymPy's own method passes the ends to str, and so around this printer.
        low, high, *is_open = interval.args
        left, right = (bool(o) and not end.is_infinite for o, end in zip(is_open, (low, high), strict=True))
        form = ".open" if left and right else ".Lopen" if left else ".Ropen" if right else ""
        if form and (low.is_infinite or high.is_infinite):
            form = ".open"
        return f"Interval{form}({self._print(low)}, {self._print(high)})"


class _Latex(_Rewriting, LatexPrinter):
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


def expression_text(expression: Any, rewrite: Rewrite | None = None) -> str:
    """Return ``str(expression)``, however long its integers."""
    return _Text(rewrite).doprint(expression)


def expression_latex(expression: Any, rewrite: Rewrite | None = None) -> str:
    """Return ``sympy.latex(expression)``, in a form that needs amsmath alone."""
    return _Latex(rewrite).doprint(expression).replace(r"\mathbb", r"\mathbf")
