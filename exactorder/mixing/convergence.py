"""The total variation distance from the stationary law, and the time that it takes to become small."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb, arb_mat, ctx, fmpq

from exactorder.algebra import dense, graph
from exactorder.algebra.numbers import Number, enclose, exact, parameters, sign, to_sympy
from exactorder.algebra.powers import power_apply
from exactorder.algebra.regions.domain import Domain
from exactorder.algebra.roots.real import precisions
from exactorder.algebra.spectral.exponential import ball_matrix, exponential_balls
from exactorder.algebra.vector import Vector
from exactorder.chains.build import as_kernel, as_process
from exactorder.chains.discretized import Discretized
from exactorder.chains.validation import start_law
from exactorder.deadline import checkpoint
from exactorder.errors import InvalidInput
from exactorder.mixing.arithmetic import Value, sign_of, written
from exactorder.mixing.coefficients import phi_of
from exactorder.mixing.joint import Joint, Passage, View
from exactorder.render.numbers import short_text

TIE_FACTOR = 64  # times the precision that the input calls for, past which a near tie is settled exactly


def total_variation(P: Any, n: Any, start: Any = None) -> sympy.Expr:
    """Return ``½·Σ_j |Pr(X_n = j) − π_j|``. ``start`` is a state or a law, by default the worst state of all.

    For a generator, ``n`` is a time.

    >>> P = [["1/2", "1/2"], ["1/4", "3/4"]]
    >>> total_variation(P, 2), total_variation(P, 2, start=1)
    (1/24, 1/48)
    """
    passage = Passage.of(P, n, "n")
    return written(_distance(passage, None if start is None else start_law(start, passage.chain.states)))


def _distance(passage: Passage, start: Vector | None = None) -> Value:
    chain, law = passage.chain, passage.chain.probabilities
    if start is None:
        joint = passage.joint(chain.step, law)
    else:
        domain = Domain.of(chain.domain, nonnegative=start.irrational())
        if isinstance(passage.length, int):
            joint = Joint.of(power_apply(chain.step.T, start, passage.length).items[None], law, domain)
        else:
            joint = passage.joint(
                chain.step, law, View(start.items[None], dense.identity(chain.size)), domain
            )
    return phi_of(joint)


def mixing_time(P: Any, epsilon: Any = Fraction(1, 4)) -> sympy.Expr:
    """Return the least n with ``total_variation(P, n) ≤ epsilon``, or ``oo`` if there is none.

    The work grows with the number of digits of n, so there is no cap on n.

    >>> mixing_time([["0.999999999", "1e-9"], ["1e-9", "0.999999999"]]), mixing_time([[0, 1], [1, 0]])
    (346573590, oo)
    """
    process = as_process(P)
    kernel = process if isinstance(process, Discretized) else as_kernel(process)
    passage, level = Passage.of(kernel, 1), exact(epsilon)
    chain = passage.chain
    if symbols := (*kernel.parameters, *parameters([level])):
        raise InvalidInput(
            f"A mixing time needs numbers, but this depends on {symbols[0]}. Substitute a value with subs first."
        )
    if sign(level) < 0:
        raise InvalidInput(f"epsilon must be at least 0, not {short_text(to_sympy(level))}.")
    if sign(level - 1) >= 0:
        return sympy.S.Zero
    periods = [graph.period(chain.step.select(members)) if chain.discrete else 1 for members in chain.classes]
    if sign(level - 1 + fmpq(1, sum(periods))) < 0:  # whichever law is meant
        return sympy.oo
    # The distance falls to 1 − (the least mass of a cyclic class), and reaches it unless that is 0.
    masses = [
        chain.probabilities[members].sum() / d for members, d in zip(chain.classes, periods, strict=True)
    ]
    if any(sign(level - 1 + mass) < 0 for mass in masses):
        return sympy.oo
    search = _Search(kernel, level)
    if not level and not search.is_nilpotent():
        return sympy.oo
    return to_sympy(fmpq(search.first()))


class _Imprecise(Exception):
    """The balls are too wide to decide."""


class _Search:
    """Doubling and bisection on enclosures of the powers. The distance never rises."""

    def __init__(self, kernel: Any, level: Number) -> None:
        self.kernel, self.level, self.passage = kernel, level, Passage.of(kernel, 1)
        chain = self.passage.chain
        self.law, self.matrix = chain.probabilities, chain.step.to_dense()
        numbers = Vector.concatenate([chain.step.values, Vector.of([level, exact(self.passage.length)])])
        self.least_bits = 128 + 2 * int(np.abs(numbers.frexp()[1]).max())
        self.level_bits = level.height_bits() if isinstance(level, fmpq) else 0

    def is_nilpotent(self) -> bool:
        """Return whether the distance is ever 0. If it is, it is so before there are as many steps as states."""
        if not self.passage.chain.discrete:
            return len(self.law) == 1
        steps = len(self.law).bit_length()
        return self._with_enough_bits(lambda: self._is_within(self._squares(steps)[-1], 2**steps))

    def first(self) -> int:
        return self._with_enough_bits(self._bisect)

    def _with_enough_bits(self, job: Callable[[], Any]) -> Any:
        precision = precisions(self.least_bits)
        while True:
            try:
                with ctx.workprec(next(precision)):
                    return job()
            except _Imprecise:
                continue

    def _squares(self, count: int) -> list[arb_mat]:
        chain, length = self.passage.chain, exact(self.passage.length)
        squares = [
            ball_matrix(self.matrix) if chain.discrete else exponential_balls(self.matrix, length, ctx.prec)
        ]
        for _ in range(count):
            squares.append(squares[-1] * squares[-1])
        return squares

    def _bisect(self) -> int:
        power, steps = ball_matrix(dense.identity(len(self.law))), 0
        if self._is_within(power, 0):
            return 0
        squares = self._squares(0)
        while not self._is_within(squares[-1], 1 << len(squares) - 1):
            squares.append(squares[-1] * squares[-1])
        for k in reversed(range(len(squares) - 1)):
            if not self._is_within(later := power * squares[k], steps + (1 << k)):
                power, steps = later, steps + (1 << k)
        return steps + 1

    def _is_within(self, power: arb_mat, steps: int) -> bool:
        """Return whether the distance after ``steps`` is at most the level."""
        checkpoint()
        law, level = ball_matrix(self.law.items[None]).entries(), enclose(self.level, ctx.prec)
        is_open = False
        for row in power.tolist():
            distance = sum((abs(x - mass) for x, mass in zip(row, law, strict=True)), arb()) / 2
            if distance > level:
                return False
            is_open = is_open or not (distance <= level or self._covers(row, law))
        if not is_open:
            return True
        is_short = steps * self.least_bits <= 16 * ctx.prec
        if is_short or ctx.prec > TIE_FACTOR * (self.least_bits + steps.bit_length()) + 2 * self.level_bits:
            return sign_of(_distance(Passage.of(self.kernel, steps)) - self.level) <= 0
        raise _Imprecise

    def _covers(self, row: list[arb], law: list[arb]) -> bool:
        """Bound the distance by the mass of the states that may be short of π. This sees it rest at its limit."""
        is_short = np.array([not x >= mass for x, mass in zip(row, law, strict=True)])
        return sign(self.law[is_short].sum() - self.level) <= 0
