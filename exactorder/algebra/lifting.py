"""Exact solutions of integer systems, a few dozen bits at a time, from a floating-point inverse.

Each step rounds ``A⁻¹t`` to integer digits ``d`` and keeps the exact residual ``t − A·d``
(Wan, J. Symbolic Comput. 41, 2006). Every function raises ``ArithmeticError`` when doubles
cannot hold the work, and an exact method then takes over.
"""

import math

import numpy as np
from flint import fmpq, fmpz, fmpz_mat

from exactorder.algebra import proposals
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.packed import height
from exactorder.algebra.vector import Vector, objects
from exactorder.deadline import checkpoint

_EXACT = 2.0**53  # integers below this add and multiply without rounding
_FEWEST_BITS = 6
_SLACK_BITS = 32


class Lifting:
    """The system of a non-singular matrix of integers."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        values, diagonal = (part.integers().astype(float) for part in (matrix.values, matrix.diagonal))
        self.doubles = proposals.stored(matrix, values, diagonal)
        self.norm = float(abs(self.doubles).sum(axis=1).max())
        inverse = proposals.inverse(self.doubles) if self.norm < _EXACT / 2**_FEWEST_BITS else None
        if inverse is None:
            raise ArithmeticError
        self.inverse = inverse
        self.is_z_matrix = bool((values < 0).all())
        self.reach = np.abs(inverse(np.ones(matrix.size)))
        condition = self.norm * (1 + self.reach.max())
        if not condition < _EXACT / 2 ** (_FEWEST_BITS + 4):
            raise ArithmeticError
        self.shift = min(51, 61 - matrix.size.bit_length()) - math.ceil(math.log2(condition))

    def _step(self, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        checkpoint()
        digits = np.rint(self.inverse(target))
        if not np.abs(digits).max() * self.norm + np.abs(target).max() < _EXACT:
            raise ArithmeticError
        return digits, target - self.doubles @ digits

    def solve(self, right: np.ndarray, most_bits: float = math.inf) -> tuple[np.ndarray, fmpz]:
        """Return ``A⁻¹·right`` as numerators and a denominator, which are verified by substitution."""
        hadamard_bits = np.log2((self.doubles * self.doubles).sum(axis=1)).sum() / 2
        last = math.ceil(min(2 * hadamard_bits + 4 * _SLACK_BITS, most_bits) / self.shift)
        residual, digits = np.zeros(len(right)), []
        for part in _split(right, self.shift):
            digit, residual = self._step(residual * 2.0**self.shift + part)
            digits.append(digit)
        whole = len(digits)
        for steps in range(1, last + 1):
            digit, residual = self._step(residual * 2.0**self.shift)
            digits.append(digit)
            # A short answer shows early, so look for one at each fourfold length.
            if steps == last or (steps in (4, 16, 64, 256, 1024, 4096) and 2 * steps < last):
                table = np.array(digits, dtype=np.int64)
                probe = table[whole:] @ (np.arange(len(right)) % 3 + 1).astype(object)
                if _denominator(_join(probe, self.shift), steps * self.shift, 8 * len(right)):
                    solution = _common_fractions(_join(table, self.shift), steps * self.shift)
                    if solution and self._satisfies(*solution, right):
                        return solution
        raise ArithmeticError

    def _satisfies(self, numerators: np.ndarray, denominator: fmpz, right: np.ndarray) -> bool:
        if isinstance(self.doubles, np.ndarray):
            matrix = fmpz_mat(self.doubles.astype(np.int64).tolist())
            image = (matrix * fmpz_mat(len(right), 1, numerators.tolist())).entries()
        else:
            image = list(self.matrix.apply(Vector.of_fractions(numerators)))
        return image == [denominator * x for x in right.tolist()]

    def _inverse_norm(self) -> int:
        """Bound the row sums of ``A⁻¹``. With no positive entry off the diagonal, ``u > 0`` and ``A·u > 0``
        prove that ``A⁻¹`` has no negative entry, and that ``det A`` is at most the product of the diagonal.
        """
        u = np.ceil(self.reach * 2.0**self.shift)
        least = (self.doubles @ u).min()
        if not (self.is_z_matrix and u.min() > 0 and u.max() * self.norm < _EXACT and least > 0):
            raise ArithmeticError
        return int(u.max()) // int(least) + 1

    def quadratic(self, vector: np.ndarray) -> fmpq:
        """Return ``bᵀA⁻¹b`` for a symmetric M-matrix, from half the digits that ``A⁻¹b`` would need.

        With ``2ˢr = A·d + r′``, ``4ˢ·rᵀA⁻¹r = dᵀ(2ˢr + r′) + r′ᵀA⁻¹r′``. The last such term is bounded, and
        so is the denominator, which leaves room for one fraction alone.
        """
        size, inverse_norm = len(vector), self._inverse_norm()
        if not height(vector) < 2**self.shift:
            raise ArithmeticError
        largest_denominator = math.prod(self.matrix.diagonal.integers().tolist())
        expected_error = inverse_norm * size * (4 * int(self.norm)) ** 2
        needed_bits = 2 * largest_denominator.bit_length() + expected_error.bit_length() + 2 * _SLACK_BITS

        residual, shift, terms = vector.astype(float), 0, []
        for _ in range(math.ceil(needed_bits / (2 * self.shift)) + 1):
            digits, following = self._step(residual * 2.0**shift)
            terms.append((_dot(digits, residual) << shift) + _dot(digits, following))
            residual, shift = following, self.shift

        bits = 2 * self.shift * (len(terms) - 1)
        value = _join(objects(terms), 2 * self.shift)
        error = inverse_norm * _dot(residual, residual) + 1
        denominator = _denominator(value, bits, error)
        numerator = denominator and _nearest(value * denominator, bits, error * denominator)
        is_unique = 2 * error * largest_denominator**2 < 1 << bits and 0 < denominator <= largest_denominator
        if numerator is None or not is_unique:
            raise ArithmeticError
        return fmpq(numerator, denominator)


def _dot(left: np.ndarray, right: np.ndarray) -> int:
    """Return the exact dot product of integers that are held in doubles."""
    fits = np.abs(left) @ np.abs(right) < 2.0**62
    return int(left.astype(np.int64).astype(np.int64 if fits else object) @ right.astype(np.int64))


def _split(integers: np.ndarray, shift: int) -> list[np.ndarray]:
    """Return the signed digits in base ``2**shift`` as doubles, most significant first."""
    signs, rest, digits = np.sign(integers), np.abs(integers), []
    while rest.any():
        digits.append((signs * (rest & ((1 << shift) - 1))).astype(float))
        rest = rest >> shift
    return digits[::-1]


def _join(digits: np.ndarray, shift: int) -> np.ndarray:
    """Undo ``_split`` along the first axis."""
    digits = digits.astype(object)
    while len(digits) > 1:
        odd = len(digits) % 2
        digits = np.concatenate([digits[:odd], (digits[odd::2] << shift) + digits[odd + 1 :: 2]])
        shift *= 2
    return digits[0]


def _denominator(value: int, bits: int, error: int) -> fmpz:
    """Return the denominator of a strikingly short fraction near ``value / 2**bits``, or else 0."""
    lattice = fmpz_mat([[1 << bits, 0], [value % (1 << bits), error]]).lll()
    denominator = abs(lattice[0, 1]) // error
    return denominator if (denominator**2 * error).bit_length() + _SLACK_BITS < bits else fmpz(0)


def _nearest(value: fmpz, bits: int, error: fmpz) -> fmpz | None:
    """Return the integer that lies within ``error / 2**bits`` of ``value / 2**bits``, if there is one."""
    integer = (value + (fmpz(1) << (bits - 1))) >> bits
    return integer if abs(value - (integer << bits)) <= error else None


def _common_fractions(values: np.ndarray, bits: int) -> tuple[np.ndarray, fmpz] | None:
    """Guess the fractions that ``values / 2**bits`` stand for. The first few give the whole denominator."""
    error, denominator, found = 2**8, fmpz(1), []
    for value in values:
        numerator = _nearest(denominator * value, bits, error * denominator)
        if numerator is None:
            own = _denominator(value, bits, error)
            denominator = denominator.lcm(own)
            numerator = own and _nearest(denominator * value, bits, error * denominator)
            if numerator is None or not own:
                return None
        found.append((numerator, denominator))
    return objects(numerator * (denominator // own) for numerator, own in found), denominator
