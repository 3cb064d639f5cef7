"""Exact solutions of non-singular systems, by the method that suits the matrix."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from exactorder.algebra import dense, determinants
from exactorder.algebra.elimination import factor
from exactorder.algebra.lifting import Lifting
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number
from exactorder.algebra.vector import ONE, Vector, objects
from exactorder.deadline import checkpoint
from exactorder.limits import MAX_DENSE_STATES

_SMALLEST_LIFTED = 100
_WIDEST_BAND = 9
_SHORT_ANSWER_BITS = 256


class Solution(NamedTuple):
    """``numerators / divisor``. Reducing each entry can cost more than finding them all."""

    numerators: Vector
    divisor: Number = ONE


def solve(matrix: Matrix, rights: Sequence[Vector]) -> list[Vector]:
    """Return ``A⁻¹b`` for each ``b`` in ``rights``."""
    return [x if divisor == 1 else x / divisor for x, divisor in solve_scaled(matrix, rights)]


def solve_scaled(matrix: Matrix, rights: Sequence[Vector]) -> list[Solution]:
    if not matrix.size or not rights:
        return list(map(Solution, rights))
    if not _is_rational(matrix, rights):
        solutions = determinants.solve(list(matrix.row_dicts()), list(map(list, rights)))
        return [Solution(Vector.of(x)) for x in solutions]
    return _solve_narrow(matrix, rights) or _solve_wide(matrix, rights)


def bilinear_inverse(
    matrix: Matrix, lefts: Sequence[Vector], rights: Sequence[Vector] | None = None
) -> np.ndarray:
    """Return the array of ``leftᵀ·A⁻¹·right``. Without ``rights``, they are the lefts, and ``A`` is symmetric."""
    is_quadratic = rights is None and len(lefts) == 1
    rights = lefts if rights is None else rights
    if not matrix.size or not lefts:
        return dense.zeros(len(lefts), len(rights))
    if not _is_rational(matrix, [*lefts, *rights]):
        rows = list(matrix.row_dicts())
        table = determinants.bilinear_inverse(rows, list(map(list, lefts)), list(map(list, rights)))
        return np.array(list(map(objects, table)))
    solutions = _solve_narrow(matrix, rights)
    if not solutions and is_quadratic and matrix.size >= _SMALLEST_LIFTED:
        with suppress(ArithmeticError):
            return np.array([[_lifted_quadratic(matrix, rights[0])]])
    numerators, divisors = zip(*(solutions or _solve_wide(matrix, rights)), strict=True)
    return dense.dots(lefts, numerators) / objects(divisors)


def _is_rational(matrix: Matrix, vectors: Sequence[Vector]) -> bool:
    return matrix.is_rational and all(vector.is_rational() for vector in vectors)


def _solve_narrow(matrix: Matrix, rights: Sequence[Vector]) -> list[Solution] | None:
    """Eliminate trees, bands and whatever else fills in little."""
    is_sparse = len(matrix.rows) <= min(2 * _WIDEST_BAND, matrix.size / 4) * matrix.size
    return _eliminate(matrix, rights, _WIDEST_BAND) if is_sparse else None


def _eliminate(matrix: Matrix, rights: Sequence[Vector], widest: float) -> list[Solution] | None:
    if (factored := factor(matrix.row_dicts(), widest)) is None:
        return None
    return [Solution(Vector.of(factored.backward(factored.forward(list(right))))) for right in rights]


def _solve_wide(matrix: Matrix, rights: Sequence[Vector]) -> list[Solution]:
    if matrix.size * len(rights) ** 0.25 >= _SMALLEST_LIFTED:
        with suppress(ArithmeticError):
            return _lifted_solutions(matrix, rights)
    if matrix.size > MAX_DENSE_STATES and (solutions := _eliminate(matrix, rights, math.inf)):
        return solutions
    checkpoint()
    columns = matrix.to_flint().solve(fmpq_mat(list(map(list, rights))).transpose())
    return [Solution(Vector(column)) for column in dense.from_flint(columns).T]


def _lifted_solutions(matrix: Matrix, rights: Sequence[Vector]) -> list[Solution]:
    integers, factors = matrix.integer_rows()
    lifting, scaled = Lifting(integers), [right * factors for right in rights]
    scales = [right.primitive_factor() for right in scaled]
    columns = [(right * scale).integers().astype(object) for right, scale in zip(scaled, scales, strict=True)]
    numerators, denominator = lifting.solve(np.array(columns).T)
    return [
        Solution(Vector(objects(map(fmpq, x))), denominator * scale)
        for x, scale in zip(numerators.T, scales, strict=True)
    ]


def _lifted_quadratic(matrix: Matrix, vector: Vector) -> fmpq:
    # The diagonal goes first: it is short, and long entries there rule the method out at once.
    if matrix.diagonal.primitive().frexp()[1].max() > 53:
        raise OverflowError
    entries, vector_scale = (
        Vector.concatenate([matrix.diagonal, matrix.values]).primitive(),
        vector.primitive_factor(),
    )
    lifting = Lifting(Matrix(matrix.rows, matrix.columns, entries[matrix.size :], entries[: matrix.size]))
    right = (vector * vector_scale).integers()
    try:
        numerators, denominator = lifting.solve(right.astype(object)[:, None], _SHORT_ANSWER_BITS)
        value = fmpq(numerators[:, 0] @ right.astype(object), denominator)
    except ArithmeticError:
        value = lifting.quadratic(right)
    return value * entries[0] / (matrix.diagonal[0] * vector_scale**2)
