"""Chains whose entries are symbols, and a test of identities that relies on SymPy alone.

The symbols are positive. An identity extends by continuity to a rate of 0, if the chain stays irreducible.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sympy
from sympy import Expr, Matrix, symbols

import exactorder as eo

WEIGHTS = symbols("w:3", positive=True)
LAMBDAS, BETAS = symbols("lambda2 lambda3", real=True), symbols("beta2 beta3", negative=True)
F, H = Matrix(symbols("f:3", real=True)), Matrix(symbols("h:3", real=True))  # any two functions


def two_states(kind: Any = eo.Kernel) -> Any:
    """Every irreducible chain on two states."""
    p, q = symbols("p q", positive=True)
    return kind({(0, 1): p, (1, 0): q})


def three_states(name: str, kind: Any = eo.Kernel, reversible: bool = True) -> Any:
    """Every chain on three states with the law ``WEIGHTS``: a flow on each edge, and one round the cycle."""
    edges, circulation = symbols(f"{name}:3", positive=True), 0 if reversible else symbols(name, real=True)
    rates = {}
    for i, j, flow in zip((0, 1, 2), (1, 2, 0), edges, strict=True):
        rates[i, j], rates[j, i] = (flow + circulation) / WEIGHTS[i], (flow - circulation) / WEIGHTS[j]
    return kind(rates, pi=WEIGHTS)


def with_eigenvalues(values: Sequence[Expr], kind: Any) -> tuple[Any, list[Matrix]]:
    """Every reversible chain on three states, built from its spectrum, with its orthogonal eigenvectors."""
    (a, b, c), t = WEIGHTS, symbols("t", real=True)
    u, v = Matrix([b, -a, 0]), Matrix([c, c, -a - b])  # centred, and orthogonal
    vectors = [Matrix([1, 1, 1]), u + t * v, t * c * (a + b + c) * u - a * b * v]
    weighted = [vector.T * sympy.diag(*WEIGHTS) for vector in vectors]
    terms = (
        x * right * left / left.dot(right) for x, right, left in zip(values, vectors, weighted, strict=True)
    )
    return kind(sum(terms, sympy.zeros(3)), pi=WEIGHTS), vectors


def identical(left: Any, right: Any) -> bool:
    """Whether two rational functions, or matrices of them, are the same. Each ``exp`` counts as a symbol."""
    difference = left - right
    variables = sorted(difference.free_symbols | difference.atoms(sympy.exp), key=str)
    ring = sympy.ring(variables or "x", sympy.ZZ)[0]

    @cache
    def fraction(x: Expr) -> tuple[Any, dict[Any, int]]:
        """Return the numerator, and the denominator as a product of powers. This needs no slow gcd."""
        if x.is_Rational:
            return ring(x.p), {ring(x.q): 1}
        if x.is_Pow and x.exp.is_Integer:
            top, bottom = fraction(x.base)
            if x.exp < 0:
                if not top:
                    raise ZeroDivisionError(f"{x.base} is identically 0.")
                top, bottom = product(bottom), {top: 1}
            return top ** abs(x.exp.p), {factor: k * abs(x.exp.p) for factor, k in bottom.items()}
        if not (x.is_Add or x.is_Mul):
            return ring(x), {}
        parts = [fraction(part) for part in x.args]
        factors = dict.fromkeys(factor for _, bottom in parts for factor in bottom)
        common = {f: (max if x.is_Add else sum)(bottom.get(f, 0) for _, bottom in parts) for f in factors}
        if x.is_Mul:
            return ring.mul(top for top, _ in parts), common
        terms = (top * product({f: common[f] - bottom.get(f, 0) for f in common}) for top, bottom in parts)
        return ring.add(terms), common

    def product(powers: dict[Any, int]) -> Any:
        return ring.mul(factor**k for factor, k in powers.items())

    return not any(fraction(x)[0] for x in (difference if difference.is_Matrix else [difference]))
