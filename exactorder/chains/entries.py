"""From the cells of a table to the exact matrix of a chain."""

from typing import NamedTuple

import numpy as np

from exactorder.algebra.matrix import Matrix
from exactorder.chains.tables import Table


class Entries(NamedTuple):
    matrix: Matrix
    discrete: bool
    notes: tuple[str, ...] = ()


def read_entries(table: Table, discrete: bool | None, rounded: bool | None) -> Entries:
    """Read the numbers of a table. Where ``discrete`` is ``None``, the rows tell the kind of time."""
    matrix = table.as_written()
    if discrete is None:
        discrete = bool(table.implied) or matrix.row_sums().any()
    if table.implied:
        implied = np.array(table.implied)
        balance = (-matrix.off_diagonal_sums() + int(discrete))[implied]
        matrix = matrix.with_diagonal(matrix.diagonal + balance.spread(implied, table.size))
    return Entries(matrix, discrete)
