"""Immutable records of exact numbers, from which laws and moves are made."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Self

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Element, Number
from exactorder.algebra.questions import Map


@dataclass(frozen=True)
class Part:
    """Its fields are numbers, matrices, other parts, tuples of those, or data that holds no parameter."""

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._values()

    def numbers(self) -> list[Number]:
        """Return its numbers that are not rational."""
        return list(_numbers(self._values()))

    def map(self, function: Map) -> Self:
        """Apply a substitution to every number, unchecked."""
        return type(self)(*_mapped(self._values(), function))


def _numbers(value: Any) -> Iterator[Number]:
    if isinstance(value, tuple):
        yield from (x for item in value for x in _numbers(item))
    elif isinstance(value, Element):
        yield value
    elif isinstance(value, Part | Matrix):
        yield from value.numbers() if isinstance(value, Part) else value.irrational()


def _mapped(value: Any, function: Map) -> Any:
    if isinstance(value, tuple):
        return tuple(_mapped(item, function) for item in value)
    if isinstance(value, Element):
        return function(value)
    return value.map(function) if isinstance(value, Part | Matrix) else value
