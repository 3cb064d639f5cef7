"""The two quadratic forms on cubics, for the chains of ``eo.general``, which live on the line."""

from typing import Any

from sympy import Matrix, Symbol, hessian, symbols

import exactorder as eo

X = Symbol("x")
COEFFICIENTS = symbols("c1:4", real=True)
CUBIC = Matrix(COEFFICIENTS).dot([X, X**2, X**3])


def orders_on_cubics(P: Any, Q: Any, where: Any) -> tuple[eo.Verdict, eo.Verdict]:
    """Covariance order and efficiency order, each from its own form."""

    def one_step(chain: Any) -> Any:
        """``<f, Pf>``, or ``<f, Gf>``: the slope of the autocovariance at time 0."""
        if chain.discrete:
            return eo.autocovariance(chain, CUBIC, 1)
        t = symbols("t", positive=True)
        return eo.autocovariance(chain, CUBIC, t).diff(t).subs(t, 0)

    gaps = one_step(Q) - one_step(P), eo.asymptotic_variance(Q, CUBIC) - eo.asymptotic_variance(P, CUBIC)
    covariance, efficiency = (eo.is_psd(hessian(gap, COEFFICIENTS), where=where) for gap in gaps)
    return covariance, efficiency
