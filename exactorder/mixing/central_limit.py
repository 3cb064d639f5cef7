"""Which of the conditions for a central limit theorem hold, and at what rates (Robert 1994, sections 1 and 3)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sympy

from exactorder.algebra.numbers import exact, to_sympy
from exactorder.algebra.vector import Vector
from exactorder.chains.build import as_kernel
from exactorder.chains.chain import Kernel
from exactorder.deadline import checkpoint
from exactorder.errors import Undecided
from exactorder.mixing.arithmetic import arithmetic_for, written
from exactorder.mixing.joint import require_short_matrix_power
from exactorder.mixing.renewal import common_part
from exactorder.render.report import Displayed, Report
from exactorder.spectra.gap import second_modulus_cell
from exactorder.variance.asymptotic import asymptotic_variance

COEFFICIENTS = ("alpha", "beta", "phi", "psi", "rho")


class Doeblin(NamedTuple):
    """``φ(n) ≤ (1 − epsilon)^⌊n/steps⌋``. If no power has a minorization, ``steps`` is ``oo`` and ``epsilon`` is 0."""

    steps: sympy.Expr
    epsilon: sympy.Expr


@dataclass(frozen=True, repr=False)
class CentralLimit(Displayed):
    """What holds for ``(f(X_1) + … + f(X_n) − n·E f)/√n``. The rates are computed when first asked for.

    All but ``harris_recurrent`` concern the stationary chain, on the states of positive mass.
    """

    harris_recurrent: bool  # there is one closed class
    period: int
    mixing: bool  # α, β, φ, ψ and ϱ tend to 0: on a finite space, all of them or none
    variance: sympy.Expr
    effective_fraction: sympy.Expr  # <f,f>/variance; nan if f is constant
    normal: bool  # the limit is N(0, variance)
    degenerate: bool  # the limit is 0
    _kernel: Kernel
    notes: tuple[str, ...]

    @property
    def conditions(self) -> dict[str, bool]:
        """Whether each coefficient tends to 0, and whether Doeblin's and Davydov's conditions hold."""
        return dict.fromkeys((*COEFFICIENTS, "doeblin", "davydov"), self.mixing)

    @property
    def davydov(self) -> bool:
        """Whether ``Σ α(n)^((γ−2)/γ)`` is finite. α falls geometrically or not at all, so γ > 2 has no effect."""
        return self.mixing

    @cached_property
    def _rate(self) -> Any:
        return second_modulus_cell(self._kernel) if self.mixing else sympy.S.One

    @property
    def rate(self) -> sympy.Expr:
        """The exact geometric rate of the coefficients: the largest modulus after one unit eigenvalue."""
        return written(self._rate)

    @cached_property
    def doeblin(self) -> Doeblin:
        """The fewest steps that have a minorization on every state, and its largest ε."""
        if not self.mixing:
            return Doeblin(sympy.oo, sympy.S.Zero)
        steps = _fewest_steps(self._kernel)
        require_short_matrix_power(self._kernel.step, steps)
        floor = common_part(self._kernel**steps, np.arange(self._kernel.size))
        return Doeblin(sympy.Integer(steps), to_sympy(floor.sum()))

    @property
    def doeblin_bound(self) -> sympy.Expr:
        """The bound ``(1 − ε)^(1/steps)`` on the rate."""
        steps, epsilon = self.doeblin
        return sympy.Pow(1 - epsilon, 1 / steps, evaluate=bool(steps == 1 or epsilon in (0, 1)))

    @cached_property
    def min_entry_bound(self) -> sympy.Expr:
        """Robert's bound ``1 − min p_ij`` on the rate."""
        kernel = self._kernel
        entries = kernel.step.entries()[2]
        if len(entries) < kernel.size**2:
            return sympy.S.One
        arithmetic = arithmetic_for(entries.irrational(), kernel.domain)
        return written(arithmetic.largest(map(arithmetic.lift, -entries + 1)))

    def report(self) -> Report:
        words = {True: "yes", False: "no"}
        rates = {
            "exact geometric rate": "_rate",
            "Doeblin bound": "doeblin_bound",
            "1 − min p": "min_entry_bound",
        }
        rows: list[list[Any]] = [
            ["Harris recurrent", words[self.harris_recurrent]],
            ["period", self.period],
            ["α-, β-, φ-, ψ- and ϱ-mixing", words[self.mixing]],
            ["Davydov's summability", words[self.davydov]],
        ]
        notes = [self._conclusion(), *self.notes]
        for label, name in rates.items():
            try:
                rows.append([label, getattr(self, name)])
            except Undecided as error:
                rows.append([label, "UNDECIDED"])
                notes.append(f"Undecided: {error}")
        rows.append(["asymptotic variance", self.variance])
        fraction = self.effective_fraction
        rows.append(
            ["effective sample fraction", "undefined: f is constant" if fraction is sympy.nan else fraction]
        )
        return Report("Central limit theorem", rows=rows, notes=notes)

    def _conclusion(self) -> str:
        if self.degenerate:
            return "The limit is degenerate: the variance is 0, and the centred sums stay bounded."
        if self.normal:
            return "The limit is normal" + (", though the chain does not mix." if not self.mixing else ".")
        if self.variance.has(sympy.oo):
            return "There is no limit: f has different means on the closed classes."
        return "The limit is a mixture of normal laws: f has different variances on the closed classes."


def clt(P: Any, f: Any) -> CentralLimit:
    """Report which conditions for a central limit theorem hold, with exact rates, and whether the limit is degenerate.

    >>> found = clt([[0, 1], ["2/3", "1/3"]], [1, 0])
    >>> found.mixing, found.rate, found.effective_fraction, found.degenerate
    (True, 2/3, 5, False)
    """
    chain = as_kernel(P)
    values = chain.values(f)[chain.support]
    kernel = chain.on(chain.support).with_law(chain.weights[chain.support])
    operator, variance = kernel.operator, asymptotic_variance(kernel, values)
    centred = operator.centre(values)
    spread = operator.inner(centred, centred)
    if is_finite := not operator.invariant_part(centred).any():
        fraction = to_sympy(spread / exact(variance)) if variance != 0 else sympy.oo if spread else sympy.nan
    else:
        fraction = sympy.S.Zero
    notes = ["The rates and conditions concern the states of positive mass."] * (kernel.size < chain.size)
    if chain.parameters or variance.free_symbols:
        notes.append("This is the generic case. It can fail where a transition or the variance vanishes.")
    return CentralLimit(
        harris_recurrent=len(chain.classes) == 1,
        period=kernel.period,
        mixing=len(kernel.classes) == 1 and kernel.period == 1,
        variance=variance,
        effective_fraction=fraction,
        normal=is_finite and _has_one_variance(kernel, values),
        degenerate=variance == 0,
        _kernel=kernel,
        notes=(*notes, *chain.notes),
    )


def _has_one_variance(kernel: Kernel, values: Vector) -> bool:
    if len(kernel.classes) == 1:
        return True
    first, *others = (
        exact(asymptotic_variance(kernel.on(members), values[members])) for members in kernel.classes
    )
    return all(x == first for x in others)


def _fewest_steps(kernel: Kernel) -> int:
    """Return the least power of an ergodic kernel that has a positive column. Every later power has one too."""

    def then(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        checkpoint()
        return np.sign(first @ second)

    step = kernel.step
    squares = [step.scatter(np.ones(len(step.rows)), step.diagonal.nonzero())]
    while not squares[-1].all(axis=0).any():
        squares.append(then(squares[-1], squares[-1]))
    reach, steps = np.eye(kernel.size), 0
    for k in reversed(range(len(squares) - 1)):
        if not (later := then(reach, squares[k])).all(axis=0).any():
            reach, steps = later, steps + 2**k
    return steps + 1
