"""Exact solutions of non-singular systems, by the method that suits the matrix."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from flint import fmpq, fmpq_mat

from exactorder.algebra import dense, determinants
from exactorder.algebra.elimination import Elimination, factor
from exactorder.algebra.lifting import Lifting
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.vector import Vector
from exactorder.deadline import checkpoint
from exactorder.limits import MAX_DENSE_STATES

_SMALLEST_LIFTED = 100
_MOST_LIFTED_VECTORS = 4
_WIDEST_BAND = 9
_SHORT_ANSWER_BITS = 256


def solve(matrix: Matrix, rights: Sequence[Vector]) -> list[Vector]:
    """Return ``A⁻¹b`` for each ``b`` in ``rights``."""
    if not matrix.size or not rights:
        return list(rights)
    if not _is_rational(matrix, rights):
        return list(map(Vector.of, determinants.solve(list(matrix.row_dicts()), list(map(list, rights)))))
    if narrow := _factor_narrow(matrix):
        return _substitute(narrow, rights)
    return [Vector(column).compact() for column in dense.from_flint(_solve_wide(matrix, rights)).T]


def bilinear_inverse(matrix: Matrix, lefts: Sequence[Vector], rights: Sequence[Vector]) -> np.ndarray:
    """Return the array of ``leftᵀ·A⁻¹·right``."""
    if not matrix.size or not lefts:
        return dense.zeros(len(lefts), len(rights))
    if not _is_rational(matrix, [*lefts, *rights]):
        rows = list(matrix.row_dicts())
        table = determinants.bilinear_inverse(rows, list(map(list, lefts)), list(map(list, rights)))
        return np.array([Vector.of(row).items for row in table])
    if narrow := _factor_narrow(matrix):
        solutions = _substitute(narrow, rights)
        return np.array([Vector.of(map(left.dot, solutions)).items for left in lefts])
    if lefts is rights and len(rights) == 1 and matrix.size >= _SMALLEST_LIFTED and matrix.is_symmetric:
        with suppress(ArithmeticError):
            return np.array([[_lifted_quadratic(matrix, rights[0])]])
    return dense.from_flint(_columns(lefts).transpose() * _solve_wide(matrix, rights))


def _is_rational(matrix: Matrix, vectors: Sequence[Vector]) -> bool:
    return matrix.is_rational and all(vector.is_rational() for vector in vectors)


def _factor_narrow(matrix: Matrix) -> Elimination | None:
    """Factor trees, bands and whatever else fills in little."""
    is_sparse = len(matrix.rows) <= min(2 * _WIDEST_BAND, matrix.size / 4) * matrix.size
    return factor(matrix.row_dicts(), _WIDEST_BAND) if is_sparse else None


def _substitute(factored: Elimination, rights: Sequence[Vector]) -> list[Vector]:
    return [Vector.of(factored.backward(factored.forward(list(right)))) for right in rights]


def _columns(vectors: Sequence[Vector]) -> fmpq_mat:
    return fmpq_mat(list(map(list, vectors))).transpose()


def _solve_wide(matrix: Matrix, rights: Sequence[Vector]) -> fmpq_mat:
    if matrix.size >= _SMALLEST_LIFTED and len(rights) <= _MOST_LIFTED_VECTORS:
        with suppress(ArithmeticError):
            return _lifted_solutions(matrix, rights)
    if matrix.size > MAX_DENSE_STATES and (factored := factor(matrix.row_dicts(), math.inf)):
        return _columns(_substitute(factored, rights))
    checkpoint()
    return dense.to_flint(matrix.to_dense()).solve(_columns(rights))


def _lifted_solutions(matrix: Matrix, rights: Sequence[Vector]) -> fmpq_mat:
    integers, factors = matrix.integer_rows()
    lifting, solutions = Lifting(integers), []
    for right in rights:
        scale = (right * factors).primitive_factor()
        numerators, denominator = lifting.solve((right * factors * scale).integers())
        solutions.append([numerator / (denominator * scale) for numerator in numerators])
    return fmpq_mat(solutions).transpose()


def _lifted_quadratic(matrix: Matrix, vector: Vector) -> fmpq:
    # The diagonal goes first: it is short, and long entries there rule the method out at once.
    if matrix.diagonal.primitive().frexp()[1].max() > 53:
        raise OverflowError
    matrix_scale = Vector.concatenate([matrix.values, matrix.diagonal]).primitive_factor()
    vector_scale = vector.primitive_factor()
    lifting, right = Lifting(matrix * matrix_scale), (vector * vector_scale).integers()
    try:
        numerators, denominator = lifting.solve(right, _SHORT_ANSWER_BITS)
        value = fmpq(numerators @ right.astype(object), denominator)
    except ArithmeticError:
        value = lifting.quadratic(right)
    return value * matrix_scale / vector_scale**2
