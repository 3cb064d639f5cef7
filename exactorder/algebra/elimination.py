"""Sparse Gaussian elimination on diagonal pivots, in minimum-degree order, over any field."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exactorder.algebra.numbers import Number
from exactorder.algebra.vector import ZERO
from exactorder.deadline import checkpoint


class Step(NamedTuple):
    position: int
    pivot: Number
    row: dict[int, Number]  # the rest of the pivot's row
    multipliers: dict[int, Number]  # the rest of its column, divided by the pivot


class Elimination:
    """Turns ``rows``, in place, into the Schur complement of the pivots taken so far."""

    def __init__(self, rows: Iterable[dict[int, Number]]) -> None:
        self.rows = list(rows)
        self.steps: list[Step] = []
        self._columns: list[set[int]] = [set() for _ in self.rows]
        for i, row in enumerate(self.rows):
            for j in row:
                self._columns[j].add(i)

    def order(self, indices: Iterable[int]) -> Iterator[int]:
        """Yield each index once, always one whose row and column have the fewest entries by then."""
        rows, columns = self.rows, self._columns
        waiting = set(indices)
        heap = [(len(rows[i]) + len(columns[i]), i) for i in waiting]
        heapq.heapify(heap)
        while heap:
            degree, i = heapq.heappop(heap)
            if i in waiting and degree == len(rows[i]) + len(columns[i]):
                waiting.remove(i)
                neighbours = columns[i].union(rows[i])
                yield i
                for j in neighbours & waiting:
                    heapq.heappush(heap, (len(rows[j]) + len(columns[j]), j))

    def eliminate(self, index: int) -> None:
        """Pivot on a diagonal entry, which must not be zero."""
        rows, columns = self.rows, self._columns
        row, rows[index] = rows[index], {}
        pivot = row.pop(index)
        for j in row:
            columns[j].remove(index)
        multipliers = {}
        for i in columns[index] - {index}:
            checkpoint()
            target = rows[i]
            multiplier = multipliers[i] = target.pop(index) / pivot
            for j, x in row.items():
                if updated := target.get(j, ZERO) - multiplier * x:
                    target[j] = updated
                    columns[j].add(i)
                else:
                    del target[j]
                    columns[j].remove(i)
        self.steps.append(Step(index, pivot, row, multipliers))

    def forward(self, right: Sequence[Number]) -> list[Number]:
        """Apply the row operations so far to a right-hand side."""
        right = list(right)
        for index, _, _, multipliers in self.steps:
            if value := right[index]:
                for i, multiplier in multipliers.items():
                    right[i] -= multiplier * value
        return right

    def backward(self, values: Sequence[Number]) -> list[Number]:
        """Solve for the eliminated unknowns. ``values`` holds their right-hand sides, and the other unknowns."""
        values = list(values)
        for index, pivot, row, _ in reversed(self.steps):
            values[index] = (values[index] - sum([x * values[j] for j, x in row.items()], ZERO)) / pivot
        return values


def factor(rows: Iterable[dict[int, Number]], widest: float = float("inf")) -> Elimination | None:
    """Eliminate every index, or give up at a zero pivot or at a pivot row longer than ``widest``."""
    elimination = Elimination(rows)
    for index in elimination.order(range(len(elimination.rows))):
        if index not in elimination.rows[index] or len(elimination.rows[index]) > widest:
            return None
        elimination.eliminate(index)
    return elimination
