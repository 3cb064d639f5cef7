"""Robert's quantities as his definitions state them, by enumeration, and a finite test of mixing."""

from collections.abc import Iterator

from sympy import Expr, Matrix, diag, subsets

import exactorder as eo
from proofs_checks.forms import projection


def deviation(P: eo.Kernel, n: int) -> Matrix:
    """``Pr(X_0 = i, X_n = j) − π_i·π_j``."""
    return diag(*P.pi) * (P.matrix**n - projection(P))


def event_deviations(P: eo.Kernel, n: int) -> Iterator[tuple[Expr, Expr]]:
    """Yield ``π(B)`` and ``|Pr(X_0 ∈ B, X_n ∈ A) − π(B)·π(A)|`` for all events A and B that are not empty."""
    D, events = deviation(P, n).tolist(), list(subsets(P.states))[1:]
    for B in events:
        mass, row = sum(P.pi[i] for i in B), [sum(D[i][j] for i in B) for j in P.states]
        yield from ((mass, abs(sum(row[j] for j in A))) for A in events)


def printed_beta(P: eo.Kernel, n: int) -> Expr:
    """Robert's sum, on the partitions into single states. By the triangle inequality no others give more."""
    return sum(map(abs, deviation(P, n)))


def is_phi_mixing(P: eo.Kernel) -> bool:
    """2φ is submultiplicative, so one value below 1 proves that φ tends to 0 geometrically.

    A periodic chain has φ ≥ 1/2 at every lag. The lag 32 is enough for the chains that are searched.
    """
    return bool(2 * eo.mixing.phi(P, 32) < 1)


def has_doeblin(P: eo.Kernel) -> bool:
    """If any power has a minorization then this one has, by Wielandt's bound."""
    return bool(eo.mixing.minorization(P, (len(P.states) - 1) ** 2 + 1).epsilon > 0)
