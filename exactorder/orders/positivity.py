"""Semidefiniteness of a symmetric matrix, or of an operator on L²(π)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number
from exactorder.algebra.questions import Answer, Map, Semidefinite
from exactorder.algebra.regions.domain import Domain
from exactorder.algebra.semidefinite import quadratic_form
from exactorder.algebra.vector import Vector
from exactorder.algebra.witness import negative_witness
from exactorder.chains.chain import Chain
from exactorder.chains.states import values_by_state
from exactorder.chains.tables import tabulate
from exactorder.chains.validation import first_nonzero, validate_weights
from exactorder.deadline import time_limit
from exactorder.errors import InvalidInput
from exactorder.orders.decide import decide
from exactorder.orders.dominance import form_evidence, function_text, integer_tuple
from exactorder.render.numbers import short_text
from exactorder.results.certificates import matrix_rows, numerals
from exactorder.results.claim import Claim
from exactorder.results.verdict import Verdict


def is_psd(matrix: Any, pi: Any = None, where: Any = None, timeout: float | None = None) -> Verdict:
    """Decide whether ``fᵀMf ≥ 0`` for all ``f``, for a symmetric ``M``.

    With weights ``pi``, or for a chain, ``M`` is any operator on L²(π), and the form is ``<f, Mf>``.

    >>> is_psd([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    The matrix is not positive semidefinite.
    For f = (1, -1, 1), the form is -1.
    """
    with time_limit(timeout):
        if isinstance(matrix, Chain):
            weights = matrix.weights if pi is None else _read_weights(pi, matrix.states)
            return decide(Positivity(matrix.step, weights, Domain.of([matrix, where]), matrix.notes))
        table = tabulate(matrix)
        given = None if pi is None else _read_weights(pi, tuple(table.labels))
        claim = Positivity(table.as_written(), given, Domain.of(where))
        if pi is None:
            _require_symmetric(claim)
        return decide(claim)


def _read_weights(pi: Any, states: tuple[Any, ...]) -> Vector:
    weights = values_by_state(pi, states, "pi", missing=0)
    validate_weights(weights, states)
    return weights


def _require_symmetric(claim: "Positivity") -> None:
    matrix = claim.matrix
    if not matrix.is_symmetric:
        skew = matrix - matrix.T
        if (k := first_nonzero(skew.values, claim.domain)) is not None:
            i, j = int(skew.rows[k]), int(skew.columns[k])
            raise InvalidInput(
                f"The matrix is not symmetric: row {i + 1}, column {j + 1} is {short_text(matrix[i, j])}, but "
                f"row {j + 1}, column {i + 1} is {short_text(matrix[j, i])}. For an operator on L²(π), give pi."
            )


@dataclass(frozen=True, eq=False)
class Positivity(Claim):
    matrix: Matrix
    weights: Vector | None
    conditions: Domain
    changes: tuple[str, ...] = ()

    @cached_property
    def domain(self) -> Domain:
        if self.weights is None:
            return self.conditions & Domain.of(None, defined=self.numbers())
        signed = [*self.weights.irrational(), 1 / self.weights.sum()]
        return self.conditions & Domain.of(None, nonnegative=signed, defined=self.numbers())

    @property
    def notes(self) -> tuple[str, ...]:
        return self.changes

    def numbers(self) -> list[Number]:
        return self.matrix.irrational() + (self.weights.irrational() if self.weights else [])

    def map(self, function: Map) -> Self:
        return replace(
            self, matrix=self.matrix.map(function), weights=self.weights and self.weights.map(function)
        )

    @cached_property
    def _form(self) -> Matrix:
        return (
            self.matrix if self.weights is None else self.matrix.scale_rows(self.weights)
        ).symmetric_part()

    def question(self) -> Semidefinite:
        return Semidefinite(self._form)

    def tested(self) -> Matrix:
        return self._form if self.weights is None else self._form * (1 / self.weights.sum())

    def headline(self, holds: bool) -> str:
        subject = "The matrix" if self.weights is None else "The operator on L²(π)"
        return f"{subject} is {'' if holds else 'not '}positive semidefinite"

    def witness(self, answer: Answer) -> tuple[int, ...]:
        assert answer.vector is not None
        return integer_tuple(negative_witness(self._form, answer.vector))

    def reason(self, answer: Answer, witness: Any) -> str:
        if answer.holds:
            return "Its quadratic form is a sum of squares with non-negative coefficients."
        value = quadratic_form(self.tested(), Vector.read(witness))
        return f"For {function_text(witness)}, the form is {short_text(value)}."

    def statement(self) -> dict[str, Any]:
        law = {} if self.weights is None else {"pi": numerals(self.weights)}
        return {"kind": "semidefinite", "matrix": matrix_rows(self.matrix), **law}

    def evidence(self, answer: Answer, witness: Any) -> dict[str, Any]:
        return form_evidence(answer, witness)
