"""Efficiency order: ``v(f, P) ≤ v(f, Q)`` for all ``f`` (Mira and Leisen, Definition 1)."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from exactorder.algebra import dense, proposals
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number, is_constant, sign
from exactorder.algebra.questions import AllOf, Answer, Question, Semidefinite, Zero
from exactorder.algebra.vector import ONE, Vector
from exactorder.algebra.witness import (
    LARGEST_ENUMERATED,
    indicator_signs,
    negative_witness,
    rounded_witness,
    smallest_indicator,
)
from exactorder.orders.dominance import Covariance, Dominance, form_evidence, function_text, integer_tuple
from exactorder.orders.sides import Side
from exactorder.render.numbers import short_text
from exactorder.results.certificates import numerals
from exactorder.variance.estimate import Estimate, estimated_form
from exactorder.variance.form import poisson_vectors

_LARGEST_ESTIMATED = 2000
_LARGEST_SOLVED_FOR_REFEREE = 50


class Efficiency(Dominance):
    order = "efficiency"

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self.contest.first, self.contest.second

    @cached_property
    def _follows_from_covariance(self) -> bool:
        """Covariance order implies this claim when Q is reversible, and P costs no more."""
        first, second = self._sides
        saving = second.cost - first.cost
        is_cheaper = is_constant(saving) and sign(saving) >= 0
        return first.through is None and is_cheaper and second.chain.operator.is_reversible

    @cached_property
    def is_covariance(self) -> bool:
        """Theorem 6 makes the two orders one for reversible chains. With ``oo`` allowed, they may be reducible."""
        first, second = self._sides
        return (
            self._follows_from_covariance and first.cost == second.cost and first.chain.operator.is_reversible
        )

    @cached_property
    def finite_functions(self) -> dense.NullSpace:
        """The functions that have finite variance under Q."""
        return dense.null_space(self.contest.second.form.drift)

    def restricted(self, form: np.ndarray) -> np.ndarray:
        """Return a form in the basis of ``finite_functions``."""
        basis = self.finite_functions.basis
        return dense.product(basis.T, dense.product(form, basis)) if self.finite_functions.pivots else form

    @cached_property
    def _variance_test(self) -> tuple[Zero, Semidefinite]:
        first, second = self._sides
        difference = Matrix.of_dense(self.restricted(second.form.finite - first.form.finite))
        return (
            Zero(Vector(self.restricted(first.form.drift).diagonal())),
            Semidefinite(difference.spread(self.finite_functions.free, first.dimension), balanced=True),
        )

    def question(self) -> Question:
        return self.contest.covariance if self.is_covariance else AllOf(self._variance_test)

    def structure(self) -> Iterable[Number]:
        if self.is_covariance:
            return Covariance(self.contest).structure()
        entries = (x for side in self._sides for x in side.chain.laplacian.values.irrational())
        weights = (x for side in self._sides for x in side.chain.weights.irrational())
        return [*entries, *weights, *Vector.of(self.finite_functions.pivots).irrational()]

    def sufficient(self) -> Iterable[Question]:
        if self._follows_from_covariance:
            yield self.contest.tierney
            if not self.is_covariance:
                yield Semidefinite(Covariance(self.contest).tested(), balanced=True)

    @property
    def _is_settled_by_covariance(self) -> bool:
        return self.is_covariance or (self._follows_from_covariance and self.contest.covariance_answer.holds)

    def answer(self) -> Answer:
        """A failure that covariance order did not settle comes with a function of the label that refutes."""
        if self._is_settled_by_covariance:
            return self.contest.covariance_answer
        if (function := self._proposed_refutation()) is not None:
            return Answer(False, vector=function)
        answer = self.question().answer()
        if answer.holds:
            return answer
        basis, free, _ = self.finite_functions
        if answer.vector is None:
            return Answer(False, vector=Vector(basis[:, answer.position]))
        return Answer(False, vector=Vector(dense.product(basis, answer.vector[free].items[:, None])[:, 0]))

    def _refutes(self, function: Vector) -> bool:
        first, second = self._sides
        if (bound := second.variance(function)) is None:
            return False
        variance = first.variance(function)
        return variance is None or sign(first.cost * variance - second.cost * bound) > 0

    def _estimated_difference(self) -> Estimate | None:
        first, second = self._sides
        one, other = (estimated_form(side.chain.operator) for side in self._sides)
        if one is None or other is None:
            return None
        costs = Vector.of([first.cost, second.cost]).approximate()[0]
        return lambda x: costs[1] * other(x[second.coordinates]) - costs[0] * one(x[first.coordinates])

    def _proposed_refutation(self) -> Vector | None:
        """Two variances cost far less than two whole forms."""
        size = self.contest.first.dimension
        if not LARGEST_ENUMERATED < size <= _LARGEST_ESTIMATED or not (
            estimate := self._estimated_difference()
        ):
            return None
        direction = proposals.lowest_eigenvector(estimate(np.eye(size)))
        if direction is None or not np.abs(direction).max() <= 2:
            return None
        function = Vector.of_fractions(np.rint(direction * 2**16).astype(np.int64))
        return function if self._refutes(function) else None

    def _refuting_indicator(self, estimate: Estimate | None) -> Vector | None:
        first, second = self._sides
        if first.dimension <= LARGEST_ENUMERATED:
            is_worse = indicator_signs(second.form.finite - first.form.finite) < 0
            is_worse |= indicator_signs(first.form.drift) > 0
            return smallest_indicator(is_worse & (indicator_signs(second.form.drift) == 0))
        if estimate and first.dimension <= _LARGEST_ESTIMATED:
            gaps = estimate(np.eye(first.dimension)).diagonal()
            indicator = Vector.full(1, ONE).spread(gaps.argmin(keepdims=True), first.dimension)
            if gaps.min() < 0 and self._refutes(indicator):
                return indicator
        return None

    def witness(self, answer: Answer) -> tuple[int, ...]:
        first, second = self._sides
        estimate = self._estimated_difference()
        function = self._refuting_indicator(estimate)
        if function is None:
            direction = answer.vector
            assert direction is not None
            if self.is_covariance:
                # If <g, (Q − P)g> < 0, then f = L_Q·g has the larger variance under P.
                g = negative_witness(self.contest.covariance.matrix, direction)
                direction = second.chain.laplacian.apply(g)
            function = rounded_witness(
                direction, self._refutes, lambda x: estimate(x[:, None])[0, 0] if estimate else 0
            )
        return integer_tuple(function if first.through is None else function[first.through])

    def _by_label(self, witness: tuple[int, ...]) -> Vector:
        first = self.contest.first
        if first.through is None:
            return Vector.read(witness)
        values = dict(zip(first.through.tolist(), witness, strict=True))
        return Vector.read([values.get(k, 0) for k in range(first.dimension)])

    def reason(self, answer: Answer, witness: Any) -> str:
        P, Q = self.names
        if not answer.holds:
            function = self._by_label(witness)
            larger, smaller = (_variance_text(side, side.variance(function)) for side in self._sides)
            return f"For {function_text(witness)}, {larger} exceeds {smaller}."
        if self._is_settled_by_covariance:
            return (
                f"{Q} is reversible, and the symmetric part of diag(π)({Q} − {P}) is positive semidefinite."
            )
        one, other = map(_term, self._sides)
        scope = "" if self.contest.first.through is None else " of the label"
        return f"The quadratic form {other} − {one} in the functions f{scope} is positive semidefinite."

    def tested(self) -> Matrix:
        is_settled = self.is_covariance or (not self.numbers() and self._is_settled_by_covariance)
        return Covariance(self.contest).tested() if is_settled else self._variance_test[1].matrix

    def statement(self) -> dict[str, Any]:
        first, second = self._sides
        statement = super().statement()
        if (first.cost, second.cost) != (1, 1):
            statement["cost"] = numerals([first.cost, second.cost])
        if first.through is not None and second.through is not None:
            statement["through"] = [first.through.tolist(), second.through.tolist()]
            statement["second_pi"] = numerals(second.chain.weights)
        return statement

    def evidence(self, answer: Answer, witness: Any) -> dict[str, Any]:
        is_large = self.contest.first.dimension > _LARGEST_SOLVED_FOR_REFEREE
        if self._is_settled_by_covariance and (answer.holds or is_large):
            g = None if answer.holds else Covariance(self.contest).witness(answer)
            return {"covariance": form_evidence(answer, g)}
        function = None if answer.holds else self._by_label(witness)
        return {
            **form_evidence(answer, function),
            "poisson": [_solutions(side, function) for side in self._sides],
        }


def _solutions(side: Side, function: Vector | None) -> list[list[str]]:
    chain = side.chain
    functions = side.indicators() if function is None else [function[side.coordinates]]
    return [numerals(g.spread(chain.support, chain.size)) for g in poisson_vectors(chain.operator, functions)]


def _term(side: Side) -> str:
    return ("" if side.cost == 1 else f"{short_text(side.cost)}·") + f"v(f, {side.name})"


def _variance_text(side: Side, variance: Number | None) -> str:
    return f"{_term(side)} = {'oo' if variance is None else short_text(side.cost * variance)}"
