"""Every irreducible kernel of one size whose entries are multiples of ``1/d``, in plain integers."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from math import gcd
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.vector import Vector
from exactorder.chains.chain import Kernel
from exactorder.chains.operator import matrix_of
from exactorder.deadline import checkpoint

Row = tuple[int, ...]
Rows = tuple[Row, ...]
Choices = dict[tuple[bool, ...], list[Row]]


class Counts(NamedTuple):
    """A kernel times its denominator, and its law in coprime integers."""

    rows: Rows
    law: Row

    @property
    def divisor(self) -> int:
        return gcd(*(count for row in self.rows for count in row))

    @property
    def is_reversible(self) -> bool:
        pairs = combinations(range(len(self.rows)), 2)
        return all(self.law[i] * self.rows[i][j] == self.law[j] * self.rows[j][i] for i, j in pairs)


@lru_cache(maxsize=4096)
def kernel_of(counts: Counts) -> Kernel:
    """Return the kernel. One object serves all the pairs that it is in, and keeps what they work out."""
    entries = [count for row in counts.rows for count in row]
    step = Vector.of_fractions(entries, np.full(len(entries), sum(counts.rows[0])))
    laplacian = matrix_of(Matrix.of_flat(len(counts.rows), step), discrete=True)
    return Kernel.trusted(laplacian, weights=Vector.of_fractions(counts.law), reversible=counts.is_reversible)


def kernels(size: int, denominator: int, reversible: bool) -> Iterator[Counts]:
    """Yield the kernels in lexicographic order: all of them, or only the reversible ones."""
    candidates = list(_compositions(denominator, size))
    for rows in _completions((), [_choices(k, candidates, reversible) for k in range(size)], reversible):
        # A kernel is irreducible just when its law is unique and has no zero.
        transposed = [[rows[j][i] - denominator * (i == j) for j in range(size)] for i in range(size)]
        basis, nullity = fmpz_mat(transposed).nullspace()
        law = [abs(int(basis[i, 0])) for i in range(size)]
        if nullity == 1 and all(law):
            common = gcd(*law)
            counts = Counts(rows, tuple(weight // common for weight in law))
            if not reversible or counts.is_reversible:
                yield counts


def _compositions(total: int, parts: int) -> Iterator[Row]:
    if parts == 1:
        yield (total,)
        return
    for first in range(total + 1):
        for rest in _compositions(total - first, parts - 1):
            yield (first, *rest)


def _completions(rows: Rows, choices: list[Choices], reversible: bool) -> Iterator[Rows]:
    k = len(rows)
    if k == len(choices):
        yield rows
        return
    checkpoint()
    for new in choices[k].get(tuple(bool(row[k]) for row in rows) if reversible else (), ()):
        # Detailed balance needs each triangle to weigh the same both ways round.
        if not reversible or all(
            rows[i][j] * rows[j][k] * new[i] == rows[i][k] * new[j] * rows[j][i]
            for i, j in combinations(range(k), 2)
        ):
            yield from _completions((*rows, new), choices, reversible)


def _choices(k: int, rows: list[Row], reversible: bool) -> Choices:
    """Return the rows that leave state ``k``. If reversible, they are filed by the earlier states that they reach."""
    choices: Choices = {}
    for row in rows:
        if row[k] < sum(row):
            choices.setdefault(tuple(map(bool, row[:k])) if reversible else (), []).append(row)
    return choices
