"""Dense linear algebra on two-dimensional NumPy arrays of exact numbers, on FLINT where they are rational."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy
from flint import fmpq, fmpq_mat
from sympy.polys.domains import EXRAW
from sympy.polys.matrices import DomainMatrix

from exactorder.algebra.numbers import Number, to_sympy
from exactorder.algebra.vector import ONE, ZERO, Vector, objects
from exactorder.deadline import checkpoint

_PRINTABLE_BITS = 14_000


def zeros(rows: int, columns: int) -> np.ndarray:
    return np.full((rows, columns), ZERO, dtype=object)


def identity(size: int) -> np.ndarray:
    array = zeros(size, size)
    array.flat[:: size + 1] = ONE
    return array


def is_rational(array: np.ndarray) -> bool:
    return set(map(type, array.flat)) <= {fmpq}


def to_flint(array: np.ndarray) -> fmpq_mat:
    return fmpq_mat(*array.shape, array.ravel().tolist())


def from_flint(matrix: fmpq_mat) -> np.ndarray:
    return objects(matrix.entries()).reshape(matrix.nrows(), matrix.ncols())


def as_sympy(array: np.ndarray) -> sympy.ImmutableMatrix:
    entries = list(map(to_sympy, array.flat))
    if not any(type(x) is fmpq and x.height_bits() > _PRINTABLE_BITS for x in array.flat):
        return sympy.ImmutableMatrix(*array.shape, entries)
    # SymPy would store these as plain rationals, which Python refuses to print.
    return DomainMatrix.from_list_flat(entries, array.shape, EXRAW).to_Matrix().as_immutable()


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    checkpoint()
    if is_rational(left) and is_rational(right):
        return from_flint(to_flint(left) * to_flint(right))
    result = zeros(len(left), right.shape[1])
    for i, k in zip(*np.nonzero(left), strict=True):
        used = np.flatnonzero(right[k])
        result[i, used] += right[k, used] * objects([left[i, k]])
    return result


def dots(lefts: Sequence[Vector], rights: Sequence[Vector]) -> np.ndarray:
    """Return the dot product of each left with each right."""
    if len(lefts) == 1:
        return objects(map(lefts[0].dot, rights))[None, :]
    return product(np.array([x.items for x in lefts]), np.array([x.items for x in rights]).T)


class NullSpace(NamedTuple):
    basis: np.ndarray  # as columns, in reduced echelon form
    free: np.ndarray  # the rows in which the basis is the identity
    pivots: list[Number]  # one for each bound row: the result is valid where none vanishes


def null_space(array: np.ndarray) -> NullSpace:
    echelon, pivots = _rational_echelon(array) if is_rational(array) else _echelon(array)
    bound = [int(np.flatnonzero(row)[0]) for row in echelon[: len(pivots)]]
    free = np.delete(np.arange(array.shape[1]), bound)
    basis = zeros(array.shape[1], len(free))
    basis[free, np.arange(len(free))] = ONE
    basis[bound] = -echelon[: len(bound), free]
    return NullSpace(basis, free, pivots)


def _rational_echelon(array: np.ndarray) -> tuple[np.ndarray, list[Number]]:
    echelon, rank = to_flint(array).rref()
    return from_flint(echelon), [ONE] * rank


def _echelon(array: np.ndarray) -> tuple[np.ndarray, list[Number]]:
    array = array.copy()
    pivots: list[Number] = []
    for column in range(array.shape[1]):
        rank = len(pivots)
        candidates = rank + np.flatnonzero(array[rank:, column])
        if len(candidates):
            checkpoint()
            array[[rank, candidates[0]]] = array[[candidates[0], rank]]
            pivots.append(array[rank, column])
            row = array[rank] / array[rank, column : column + 1]
            others = np.flatnonzero(array[:, column])
            array[others] -= np.outer(array[others, column], row)
            array[rank] = row
    return array, pivots
