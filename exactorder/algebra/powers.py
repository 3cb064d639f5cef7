"""High powers of a matrix, applied to a vector."""

from flint import fmpq, fmpq_mat, fmpz

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.vector import Vector
from exactorder.deadline import checkpoint
from exactorder.errors import Undecided
from exactorder.limits import MAX_DEGREE, MAX_DENSE_STATES, MAX_RESULT_DIGITS

_FEWEST_STEPS_IN_INTEGERS = 32


def _denominator(matrix: Matrix) -> fmpz:
    return Vector.concatenate([matrix.values, matrix.diagonal]).primitive_factor().p


def require_short_power(matrix: Matrix, exponent: int) -> None:
    """Refuse a power whose entries could be too long to hold."""
    if not matrix.is_rational:
        is_too_long = exponent > MAX_DEGREE
    else:
        is_too_long = exponent * (_denominator(matrix) - 1).bit_length() * 3 // 10 > MAX_RESULT_DIGITS
    if is_too_long:
        raise Undecided(
            f"So many steps pass the limit for an exact power: {MAX_RESULT_DIGITS:,} digits, "
            f"or degree {MAX_DEGREE:,}. Take fewer steps."
        )


def power_apply(matrix: Matrix, vector: Vector, exponent: int) -> Vector:
    """Return ``matrix**exponent · vector``, step by step or by squaring, whichever is less work."""
    require_short_power(matrix, exponent)
    size = matrix.size
    should_square = size <= MAX_DENSE_STATES and exponent * (len(matrix.rows) + size) > 4 * size**3
    if exponent < 2 or not (matrix.is_rational and vector.is_rational()):
        return _repeated(matrix, vector, exponent)
    if not (should_square or matrix.is_dense):
        denominator = _denominator(matrix)
        if exponent < _FEWEST_STEPS_IN_INTEGERS or denominator.bit_length() > 64:
            return _repeated(matrix, vector, exponent)
        # Integers spare a greatest common divisor for each entry at each step.
        scale = vector.primitive_factor()
        return _repeated(matrix * fmpq(denominator), vector * scale, exponent) / (
            scale * denominator**exponent
        )
    step, column = matrix.to_flint(), fmpq_mat(size, 1, list(vector))
    while exponent:
        checkpoint()
        if should_square and exponent % 2 == 0:
            step, exponent = step * step, exponent // 2
        else:
            column, exponent = step * column, exponent - 1
    return Vector.of(column.entries())


def _repeated(matrix: Matrix, vector: Vector, times: int) -> Vector:
    for _ in range(times):
        checkpoint()
        vector = matrix.apply(vector)
    return vector
