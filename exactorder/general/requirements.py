"""Hypotheses, which are errors when they fail for numbers, and restrict the domain of parameters."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeAlias

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import is_constant
from exactorder.algebra.questions import Semidefinite
from exactorder.algebra.regions.conditions import (
    FALSE,
    NULL,
    TRUE,
    Condition,
    all_of,
    has_sign,
    numbers_in,
)
from exactorder.algebra.regions.criteria import Definite
from exactorder.algebra.regions.domain import EVERYWHERE, Domain
from exactorder.algebra.regions.families import Meets
from exactorder.deadline import checkpoint
from exactorder.errors import InvalidInput, Undecided

Requirement: TypeAlias = tuple[Condition, str]  # and what to say if it cannot be met


def truth(value: bool) -> Condition:
    return TRUE if value else FALSE


def is_zero(matrix: Matrix) -> Condition:
    return all_of(has_sign(x, NULL) for x in matrix.entries()[2])


def is_semidefinite(matrix: Matrix) -> Condition:
    """Return the condition that the symmetric part is positive semidefinite."""
    matrix = matrix.symmetric_part()
    if all(map(is_constant, matrix.irrational())):
        return truth(Semidefinite(matrix).answer().holds)
    return Definite(matrix, EVERYWHERE.facts).condition()


def always(domain: Domain, condition: Condition) -> bool:
    """Return whether the condition is proved for every admissible value."""
    if condition in (TRUE, FALSE):
        return condition is TRUE
    with suppress(Undecided):
        return domain.covering(numbers_in(condition)).counterexample(Meets(condition)) is None
    checkpoint()
    return False


def restricted(
    domain: Domain, requirements: Iterable[Requirement], error: type[InvalidInput] = InvalidInput
) -> Domain:
    """Return the values that meet the requirements too. The first that leaves none is an error."""
    for condition, message in requirements:
        if condition is FALSE:
            raise error(message)
        domain = domain.covering(numbers_in(condition))
        if condition is not TRUE and domain.facts.simplify(condition) is not TRUE:
            domain &= Domain(domain.symbols, condition)
            if _is_empty(domain):
                raise error(f"{message} No value of {', '.join(map(str, domain.parameters))} avoids this.")
    return domain


def _is_empty(domain: Domain) -> bool:
    """One parameter is cheap to search. With more, the first question asked finds what the facts miss."""
    if len(domain.parameters) == 1:
        try:
            domain.require_nonempty()
        except (InvalidInput, Undecided) as error:
            return isinstance(error, InvalidInput)
    return domain.facts.is_empty
