"""Sparse linear equations, and the exact repair of a point that nearly meets them."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactorder.algebra.numbers import Number
from exactorder.algebra.vector import ONE, ZERO, Vector
from exactorder.deadline import checkpoint


class Forms(NamedTuple):
    """Linear forms, as their terms in ascending order of the form."""

    size: int
    rows: np.ndarray
    variables: np.ndarray
    coefficients: Vector

    @classmethod
    def of(cls, size: int, *parts: tuple[np.ndarray, np.ndarray, Vector]) -> Forms:
        rows, variables, coefficients = zip(*parts, strict=True)
        order = np.concatenate(rows).argsort(kind="stable")
        terms = np.concatenate(rows)[order], np.concatenate(variables)[order]
        return cls(size, *terms, Vector.concatenate(coefficients)[order])

    @classmethod
    def differences(cls, size: int, plus: Sequence[np.ndarray], minus: Sequence[np.ndarray]) -> Forms:
        """Return sums of variables less other sums. Each side is its rows and its variables."""
        return cls.of(size, *((a, b, Vector.full(len(a), c)) for (a, b), c in ((plus, ONE), (minus, -ONE))))

    @classmethod
    def stack(cls, forms: Sequence[Forms]) -> Forms:
        starts = np.cumsum([0, *(each.size for each in forms)])
        parts = (
            (x.rows + start, x.variables, x.coefficients) for x, start in zip(forms, starts, strict=False)
        )
        return cls.of(int(starts[-1]), *parts)

    def at(self, x: Vector) -> Vector:
        return (self.coefficients * x[self.variables]).sum_by(self.rows, self.size)


def repair(x: Vector, equations: Forms, capacities: np.ndarray) -> Vector | None:
    """Make the equations hold exactly. Each one moves the variable that has the most room, and shortest go first.

    For flows this passes every imbalance along a spanning tree of the heaviest edges.
    """
    misses = equations.at(x)
    if not misses.any():
        return x
    rows, holders = _sparse_rows(equations, capacities > -np.inf)
    residuals, room = list(misses), capacities.tolist()
    queue = sorted((len(row), i) for i, row in rows.items())
    steps = []
    while queue:
        length, i = heapq.heappop(queue)
        if i not in rows or len(rows[i]) != length:
            continue
        checkpoint()
        if not (row := rows.pop(i)):
            if residuals[i]:
                return None
            continue
        pivot = max(row, key=room.__getitem__)
        for j in sorted(holders.pop(pivot)):
            if pivot in rows.get(j, ()):
                factor = rows[j][pivot] / row[pivot]
                _subtract(rows[j], row, factor)
                residuals[j] -= factor * residuals[i]
                for variable in row:
                    holders[variable].add(j)
                heapq.heappush(queue, (len(rows[j]), j))
        steps.append((pivot, row, residuals[i]))
    moves: dict[int, Number] = {}
    for pivot, row, residual in reversed(steps):
        moves[pivot] = -sum((row[v] * moves[v] for v in row if v in moves), residual) / row[pivot]
    return x + Vector.of(moves.values()).spread(np.array(list(moves), dtype=np.intp), len(x))


def _sparse_rows(
    forms: Forms, is_free: np.ndarray
) -> tuple[dict[int, dict[int, Number]], dict[int, set[int]]]:
    """Return each form as a dict of its free variables, and the forms that hold each variable."""
    rows: dict[int, dict[int, Number]] = {i: {} for i in range(forms.size)}
    holders = defaultdict(set)
    free = is_free[forms.variables] & forms.coefficients.nonzero()
    terms = forms.rows[free].tolist(), forms.variables[free].tolist(), forms.coefficients[free]
    for i, variable, coefficient in zip(*terms, strict=True):
        rows[i][variable] = coefficient
        holders[variable].add(i)
    return rows, holders


def _subtract(target: dict[int, Number], row: dict[int, Number], factor: Number) -> None:
    for variable, coefficient in row.items():
        if value := target.get(variable, ZERO) - factor * coefficient:
            target[variable] = value
        else:
            del target[variable]
