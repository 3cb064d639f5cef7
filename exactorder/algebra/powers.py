"""High powers of a matrix, applied to a vector."""

from flint import fmpq_mat

from exactorder.algebra import dense
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.vector import Vector
from exactorder.deadline import checkpoint
from exactorder.errors import Undecided
from exactorder.limits import MAX_DEGREE, MAX_DENSE_STATES, MAX_RESULT_DIGITS


def require_short_power(matrix: Matrix, exponent: int) -> None:
    """Refuse a power whose entries could be too long to hold."""
    if not matrix.is_rational:
        is_too_long = exponent > MAX_DEGREE
    else:
        denominator = Vector.concatenate([matrix.values, matrix.diagonal]).primitive_factor().p
        is_too_long = exponent * (denominator - 1).bit_length() * 3 // 10 > MAX_RESULT_DIGITS
    if is_too_long:
        raise Undecided(
            f"So many steps pass the limit for an exact power: {MAX_RESULT_DIGITS:,} digits, "
            f"or degree {MAX_DEGREE:,}. Take fewer steps."
        )


def power_apply(matrix: Matrix, vector: Vector, exponent: int) -> Vector:
    """Return ``matrix**exponent · vector``, step by step or by squaring, whichever is less work."""
    require_short_power(matrix, exponent)
    size = matrix.size
    should_square = exponent * (len(matrix.rows) + size) > 4 * size**3
    is_dense = should_square or 20 * len(matrix.rows) > size**2
    if exponent > 1 and is_dense and size <= MAX_DENSE_STATES and matrix.is_rational and vector.is_rational():
        # Integers over one denominator spare a greatest common divisor at every step.
        integers, denominator = dense.to_flint(matrix.to_dense()).numer_denom()
        column, scale = fmpq_mat(size, 1, list(vector)).numer_denom()
        remaining = exponent
        while remaining:
            checkpoint()
            if should_square and remaining % 2 == 0:
                integers, remaining = integers * integers, remaining // 2
            else:
                column, remaining = integers * column, remaining - 1
        return Vector.of((fmpq_mat(column) / (scale * denominator**exponent)).entries())
    for _ in range(exponent):
        checkpoint()
        vector = matrix.apply(vector)
    return vector
