"""Variances of ``exp(ΔG)``, and their limit as Δ → 0 (Mira and Leisen, Theorem 16).

With ``L = −G`` and centred f, ``v(f, exp(ΔG)) = <f, coth(ΔL/2) f>``, reversible or not.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import factorial
from typing import TYPE_CHECKING, Any, NamedTuple

import sympy
from flint import fmpq

from exactorder.algebra.closed_forms import COTH, EXP, closed_form, coth_limit
from exactorder.algebra.evaluate import evaluate
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number, exact, is_constant, known_sign, to_sympy
from exactorder.algebra.resolvent import Pole, Resolvent, moments
from exactorder.algebra.vector import ZERO, Vector
from exactorder.chains.build import as_process
from exactorder.chains.discretized import Discretized
from exactorder.chains.operator import Process
from exactorder.chains.states import whole_number
from exactorder.deadline import checkpoint
from exactorder.errors import InvalidInput, NotApplicable
from exactorder.limits import MAX_DEGREE
from exactorder.render.numbers import short_text
from exactorder.render.plots import line_plot
from exactorder.variance.asymptotic import asymptotic_variance, covariance_table, variance_value
from exactorder.variance.finite_time import autocovariance_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOTTED_POINTS = 48


class _Covariance(NamedTuple):
    """The partial fractions of the symmetrised ``<f, (z − L)⁻¹g>``."""

    drift: Number  # the residue at 0, where f and g have different means on the closed classes
    poles: list[Pole]

    def at(self, delta: Number) -> sympy.Expr:
        return self._unless_infinite(closed_form(self.poles, COTH, delta / 2))

    def limit(self) -> sympy.Expr:
        return self._unless_infinite(to_sympy(2 * coth_limit(self.poles)))

    def _unless_infinite(self, finite: sympy.Expr) -> sympy.Expr:
        growth = variance_value(self.drift, ZERO)
        return growth if growth.is_infinite else growth + finite


def _covariances(generator: Process, functions: Sequence[Any]) -> list[list[_Covariance]]:
    operator, vectors = generator.represent(functions)
    laplacian = operator.laplacian.to_dense()
    resolvent = Resolvent.of(laplacian, diagonalizable=operator.is_reversible)
    centred = list(map(operator.centre, vectors))
    weighted = [operator.gram.apply(f) / operator.mass for f in centred]
    table = [[Vector.of(moments(laplacian, f, g, resolvent.degree)) for g in centred] for f in weighted]

    def covariance(i: int, j: int) -> _Covariance:
        poles = resolvent.poles(list((table[i][j] + table[j][i]) / 2))
        drift = next(pole.numerators[0][0] for pole in poles if not pole.factor[0])
        return _Covariance(drift, [pole for pole in poles if pole.factor[0]])

    return [[covariance(i, j) for j in range(len(table))] for i in range(len(table))]


@covariance_table.register
def _sampled_covariances(chain: Discretized, functions: Sequence[Any]) -> list[list[sympy.Expr]]:
    return [[each.at(chain.delta) for each in row] for row in _covariances(chain.generator, functions)]


@autocovariance_of.register
def _sampled_autocovariance(chain: Discretized, f: Any, lag: Any) -> sympy.Expr:
    return autocovariance_of(chain.generator, f, chain.delta * whole_number(lag, "lag"))


def exponential_moment(generator: Matrix, left: Vector, right: Vector, time: Any) -> sympy.Expr:
    """Return ``leftᵀ·exp(time·generator)·right`` in closed form."""
    time = exact(time)
    if known_sign(time) < 0:
        raise InvalidInput(f"lag must be a time of at least 0, not {short_text(to_sympy(time))}.")
    if not time:
        return to_sympy(left.dot(right))
    rates = generator.to_dense()
    resolvent = Resolvent.of(rates)
    return closed_form(resolvent.poles(moments(rates, left, right, resolvent.degree)), EXP, time)


def _as_generator(G: Any) -> Process:
    process = as_process(G)
    if process.discrete:
        raise NotApplicable("This needs a generator, whose rows sum to 0, and not a kernel.")
    return process


def discretization_limit(G: Any, f: Any) -> sympy.Expr:
    """Return the limit of ``Δ·v(f, exp(ΔG))`` as Δ → 0, taken term by term on its closed form.

    It solves no Poisson equation, so its equality with ``v(f, G)`` is a check of Theorem 16.

    >>> discretization_limit([["-a", "a"], ["b", "-b"]], [1, 0])
    2*a*b/(a + b)**3
    """
    return _covariances(_as_generator(G), [f])[0][0].limit()


def discretization_series(G: Any, f: Any, order: int) -> tuple[sympy.Expr, ...]:
    """Return ``c_0 … c_order`` of ``Δ·v(f, exp(ΔG)) = v(f,G) − 2 Σ B_2k Δ^2k <f, G^(2k−1) f>/(2k)!``.

    The series converges for Δ below 2π over the spectral radius.

    >>> discretization_series([[-1, 1], [2, -2]], [1, 0], 4)
    (4/27, 0, 1/9, 0, -1/60)
    """
    generator, order = _as_generator(G), whole_number(order, "order")
    if order > MAX_DEGREE:
        raise InvalidInput(f"order must be at most {MAX_DEGREE:,}.")
    operator, (power,) = generator.represent([f])
    weighted = operator.gram.apply(operator.centre(power)) / operator.mass
    series = [asymptotic_variance(generator, f), *[sympy.S.Zero] * order]
    for k in range(2, order + 1):
        checkpoint()
        power = operator.laplacian.apply(power)
        if k % 2 == 0:
            series[k] = to_sympy(2 * fmpq.bernoulli(k) / factorial(k) * weighted.dot(power))
    return tuple(series)


def plot_discretization(G: Any, f: Any, up_to: Any = None) -> Figure:
    """Draw ``Δ·v(f, exp(ΔG))`` against Δ, and its limit. The default range is twice the correlation time."""
    generator = _as_generator(G)
    covariance = _covariances(generator, [f])[0][0]
    limit = evaluate(covariance.limit())
    if not 0 < limit < float("inf"):
        raise InvalidInput(f"There is nothing to draw: the variance is {'oo' if limit else 0} at every Δ.")
    end = exact(float(2 * limit / evaluate(autocovariance_of(generator, f, 0))) if up_to is None else up_to)
    if not is_constant(end) or known_sign(end) <= 0:
        raise InvalidInput(f"up_to must be a positive number, not {short_text(to_sympy(end))}.")
    steps = [end * fmpq(k, _PLOTTED_POINTS) for k in range(1, _PLOTTED_POINTS + 1)]
    deltas = [float(evaluate(to_sympy(delta))) for delta in steps]
    values = [x * float(evaluate(covariance.at(delta))) for x, delta in zip(deltas, steps, strict=True)]
    curve = {"Δ·v(f, exp(ΔG))": ([0.0, *deltas], [float(limit), *values])}
    return line_plot("Δ", "variance per unit of time", curve, levels={"v(f, G)": float(limit)})
