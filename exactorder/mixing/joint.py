"""The joint law of ``(X_0, X_lag)``, held as π and the law of ``X_lag`` given each value of ``X_0``."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from exactorder.algebra import dense
from exactorder.algebra.exponential import MOST_FORMULA_TERMS, Exponential
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number, exact, is_constant, sign
from exactorder.algebra.powers import require_short_power
from exactorder.algebra.regions.domain import EVERYWHERE, Domain
from exactorder.algebra.vector import ONE, Vector, objects
from exactorder.chains.build import as_chain, as_process
from exactorder.chains.chain import Chain
from exactorder.chains.discretized import Discretized
from exactorder.chains.states import whole_number
from exactorder.deadline import checkpoint
from exactorder.errors import InvalidInput, Undecided
from exactorder.mixing.arithmetic import Arithmetic, Constants, Value, arithmetic_for
from exactorder.mixing.combinations import Combination, Flow
from exactorder.render.numbers import short_text

FULL_LENGTH_ENTRIES = 100  # a power holds, in all, at most this many numbers of the greatest length


class Joint:
    """Conditional laws K, one a row, beside the stationary law. ``K_ij − π_j = unit·deviation[i, j]``."""

    unit: fmpq = ONE

    def __init__(self, conditional: np.ndarray, law: Vector, arithmetic: Arithmetic) -> None:
        self.conditional, self.law, self.arithmetic = conditional, law, arithmetic

    @staticmethod
    def of(conditional: np.ndarray, law: Vector, domain: Domain = EVERYWHERE) -> Joint:
        if dense.is_rational(conditional) and law.is_rational():
            return RationalJoint(*dense.to_flint(conditional).numer_denom(), law)
        return Joint(conditional, law, arithmetic_for([*conditional.flat, *law], domain))

    @cached_property
    def weights(self) -> np.ndarray:
        """A positive multiple of π."""
        return self.law.items

    @cached_property
    def deviation(self) -> np.ndarray:
        return self.conditional - self.law.items

    @cached_property
    def distances(self) -> list[Value]:
        """The total variation between each conditional law and π."""
        return [self.arithmetic.norm(row / 2) for row in self.deviation]

    def extremes(self) -> np.ndarray:
        """Return rows in which the greatest and the least ``K_ij − π_j`` of each column j occur."""
        return self.deviation


class RationalJoint(Joint):
    """Integers over one denominator, which spares a greatest common divisor for each entry."""

    def __init__(self, numerators: fmpz_mat, denominator: fmpz, law: Vector) -> None:
        self.numerators = dense.from_flint(numerators)
        self.denominator, self.law, self.arithmetic = denominator, law, Constants()
        weights, self.mass = fmpq_mat([list(law)]).numer_denom()
        self.weights = objects(weights.entries())
        self.unit = fmpq(1, denominator * self.mass)

    @cached_property
    def conditional(self) -> np.ndarray:  # type: ignore[override]
        return self.numerators * fmpq(1, self.denominator)

    @cached_property
    def deviation(self) -> np.ndarray:
        return self._deviation(self.numerators)

    def _deviation(self, numerators: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return numerators * self.mass - (self.weights if weights is None else weights) * self.denominator

    @cached_property
    def distances(self) -> list[Value]:
        # π is often far longer than the power, so it is multiplied once a row, and not once an entry.
        is_above = self.numerators > self.weights * self.denominator // self.mass
        sums = (np.where(is_above, part, fmpz()).sum(axis=1) for part in (self.numerators, self.weights))
        return list(self._deviation(*sums) * self.unit)

    def extremes(self) -> np.ndarray:
        return (
            self._deviation(np.array([self.numerators.max(axis=0), self.numerators.min(axis=0)])) * self.unit
        )


class View(NamedTuple):
    """A change from the conditional laws K to ``before·K·after``."""

    before: np.ndarray
    after: np.ndarray

    def __call__(self, conditional: np.ndarray) -> np.ndarray:
        return dense.product(dense.product(self.before, conditional), self.after)


class ExponentialJoint(Joint):
    """``K = exp(time·generator)``, which is worked out only when it is needed."""

    def __init__(
        self, generator: Matrix, time: Number, law: Vector, domain: Domain, view: View | None
    ) -> None:
        self.generator, self.time, self.law, self.view = generator, time, law, view
        seen = [x for part in view or () for x in part.flat]
        self.arithmetic = arithmetic_for([*generator.irrational(), time, *law, *seen], domain)

    @cached_property
    def conditional(self) -> np.ndarray:  # type: ignore[override]
        exponential, view = Exponential(self.generator.to_dense()), self.view or np.asarray
        size = self.generator.size
        if size**2 * exponential.resolvent.degree > MOST_FORMULA_TERMS:
            raise Undecided(
                f"The closed form of this {size}×{size} exponential is too long to work with. "
                "Use fewer states, or the kernel G.uniformize()."
            )
        if (numbers := exponential.numbers(self.time)) is not None:
            return view(numbers)
        flow, moments = Flow(exponential, self.time), np.stack(list(map(view, exponential.powers)), axis=-1)
        entries = objects(Combination(tuple(entry), flow) for row in moments for entry in row)
        return entries.reshape(moments.shape[:2])


@dataclass(frozen=True)
class Passage:
    """A chain, and a number of its steps or a length of its time."""

    chain: Chain
    length: int | Number

    @classmethod
    def of(cls, process: Any, lag: Any, name: str = "lag") -> Passage:
        process = as_process(process)
        if isinstance(process, Discretized):
            return cls(process.generator, exact(process.delta) * whole_number(lag, name))
        chain = as_chain(process)
        if chain.discrete:
            return cls(chain, whole_number(lag, name))
        if is_constant(time := exact(lag)) and sign(time) < 0:
            raise InvalidInput(f"{name} must be a time of at least 0, not {short_text(lag)}.")
        return cls(chain, time)

    def joint(
        self, step: Matrix, law: Vector, view: View | None = None, domain: Domain = EVERYWHERE
    ) -> Joint:
        """Return the laws after this passage under ``step``: the chain's matrix, or a closed part of it."""
        domain &= self.chain.domain
        if isinstance(self.length, int) or not self.length:
            return _power_joint(step, int(self.length), law, domain, view)
        return ExponentialJoint(step, self.length, law, domain & Domain.of(None, [self.length]), view)


def _power_joint(step: Matrix, steps: int, law: Vector, domain: Domain, view: View | None) -> Joint:
    if not step.is_rational:
        require_short_power(step, steps)
        power = (step**steps).to_dense()
        return Joint.of(view(power) if view else power, law, domain)
    require_short_power(step, steps * max(step.size**2 // FULL_LENGTH_ENTRIES, 1))
    integers, denominator = dense.to_flint(step.to_dense()).numer_denom()
    numerators = integers ** min(steps, 1)
    for digit in f"{steps:b}"[1:]:
        checkpoint()
        numerators = numerators * numerators * integers if digit == "1" else numerators * numerators
    denominator = denominator if denominator == 1 else denominator**steps
    if view is None and law.is_rational():
        return RationalJoint(numerators, denominator, law)
    power = dense.from_flint(fmpq_mat(numerators))
    return Joint.of((view(power) if view else power) * fmpq(1, denominator), law, domain)


@singledispatch
def joint_law(process: Any, lag: Any) -> Joint:
    """Return the law of ``(X_0, X_lag)`` on the states of positive mass. An observed process registers its own."""
    passage = Passage.of(process, lag)
    chain = passage.chain
    return passage.joint(chain.operator.step, chain.probabilities[chain.support])
