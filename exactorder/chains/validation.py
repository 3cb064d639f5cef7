"""The conditions for a matrix to be a kernel or a generator, and for weights to be its law."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import is_constant, sign
from exactorder.algebra.regions.domain import Domain
from exactorder.algebra.vector import ONE, Vector
from exactorder.chains.states import States, position_of, row_text, state_text, values_by_state
from exactorder.errors import InvalidInput
from exactorder.render.numbers import short_text


def first_negative(numbers: Vector) -> int | None:
    """Return the position of a negative constant. Signs that depend on parameters restrict the domain instead."""
    if numbers.is_rational():
        negative = numbers.signs() < 0
        return int(negative.argmax()) if negative.any() else None
    return next((i for i, x in enumerate(numbers) if is_constant(x) and sign(x) < 0), None)


def first_nonzero(numbers: Vector, domain: Domain) -> int | None:
    """Return the position of a number that is not zero at every admissible value."""
    if not numbers.any():
        return None
    positions = np.flatnonzero(numbers.nonzero()).tolist()
    return next((i for i in positions if is_constant(numbers[i]) or not domain.vanishes(numbers[i])), None)


def validate(matrix: Matrix, discrete: bool, states: Sequence[Any], domain: Domain) -> None:
    """Raise unless ``matrix`` is a kernel, or a generator, wherever its entries have the right signs."""
    kind, total = ("probability", 1) if discrete else ("rate", 0)
    if (k := first_negative(matrix.values)) is not None:
        place = f"{row_text(int(matrix.rows[k]), states)}, column {matrix.columns[k] + 1}"
        raise InvalidInput(f"{place}: the {kind} {short_text(matrix.values[k])} is negative.")
    sums = matrix.row_sums()
    if discrete and (i := first_negative(matrix.diagonal)) is not None:
        hint = "" if sums.any() else " The rows sum to 0: is this a Generator?"
        raise InvalidInput(
            f"{row_text(i, states)}: the {kind} {short_text(matrix.diagonal[i])} is negative.{hint}"
        )
    if (i := first_nonzero(sums - total, domain)) is not None:
        problem = f"{row_text(i, states)}: the entries sum to {short_text(sums[i])}, not {total}."
        if not (matrix.T.row_sums() - total).any():
            problem += f' The columns sum to {total} instead: rows are "from" here, so transpose the matrix.'
        elif not discrete and not (sums - 1).any():
            problem += " Is this a Kernel?"
        raise InvalidInput(problem)


def validate_weights(weights: Vector, states: Sequence[Any], name: str = "pi") -> None:
    if (i := first_negative(weights)) is not None:
        raise InvalidInput(
            f"{name} gives state {state_text(states[i])} the negative weight {short_text(weights[i])}."
        )
    if not weights.sum():
        raise InvalidInput(f"The weights of {name} sum to 0.")


def start_law(start: Any, states: States) -> Vector:
    """Read an initial distribution: a state, or weights."""
    if isinstance(start, Hashable) and (start in states or isinstance(start, str | Integral)):
        return Vector.full(1, ONE).spread(np.array([position_of(start, states)]), len(states))
    weights = values_by_state(start, states, "start", missing=0)
    validate_weights(weights, states, "start")
    return weights / weights.sum()
