"""Short powers of a large kernel, as arrays of digits. BLAS multiplies them exactly, and NumPy compares them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
from flint import fmpz

from exactorder.algebra.vector import objects
from exactorder.deadline import checkpoint

BITS = 20  # in a digit: a sum of 2¹³ products of two digits is exact in a double
MOST_BITS = 8 * BITS  # in an entry: above it FLINT is faster
SIZES = range(64, 2**13)


@dataclass(frozen=True)
class Limbs:
    """The non-negative integers ``Σ digits[k]·2^(BITS·k)``, with the few operations of an array that are needed."""

    digits: np.ndarray

    @classmethod
    def of(cls, integers: np.ndarray, length: int) -> Limbs:
        digits = []
        for _ in range(length):
            digits.append((integers & (1 << BITS) - 1).astype(np.int64))
            integers = integers >> BITS
        return cls(np.array(digits))

    def __matmul__(self, other: Limbs) -> Limbs:
        checkpoint()
        lefts, rights = self.digits.astype(float), other.digits.astype(float)
        digits = np.zeros((len(lefts) + len(rights) + 1, *lefts.shape[1:]), dtype=np.int64)
        for (i, left), (j, right) in product(enumerate(lefts), enumerate(rights)):
            digits[i + j] += (left @ right).astype(np.int64)
        for low, high in pairwise(digits):
            high += low >> BITS
            low &= (1 << BITS) - 1
        while len(digits) > 1 and not digits[-1].any():
            digits = digits[:-1]
        return Limbs(digits)

    def __gt__(self, bounds: np.ndarray) -> np.ndarray:
        """Compare each column with its bound."""
        length, is_above = len(self.digits), np.zeros(self.digits.shape[1:], dtype=bool)
        reachable = np.minimum(bounds, fmpz(2 ** (BITS * length) - 1))
        for own, other in zip(self.digits, self.of(reachable, length).digits, strict=True):
            is_above = (own > other) | (own == other) & is_above
        return is_above

    def __mul__(self, factor: Any) -> np.ndarray:
        return _joined(self.digits) * factor

    def sum(self, axis: int, where: np.ndarray, initial: fmpz) -> np.ndarray:
        return _joined((self.digits * where).sum(axis=axis + 1)) + initial

    def max(self, axis: int) -> np.ndarray:
        return _greatest(self.digits, axis)

    def min(self, axis: int) -> np.ndarray:
        return -_greatest(-self.digits, axis)


def _greatest(digits: np.ndarray, axis: int) -> np.ndarray:
    is_leading, found = np.ones(digits.shape[1:], dtype=bool), []
    for digit in digits[::-1]:
        found.append(digit.max(axis=axis, where=is_leading, initial=-(1 << BITS)))
        is_leading &= digit == np.expand_dims(found[-1], axis)
    return _joined(np.array(found[::-1]))


def _joined(digits: np.ndarray) -> np.ndarray:
    integers = sum(digit.astype(object) << BITS * k for k, digit in enumerate(digits))
    return objects(map(fmpz, np.ravel(integers))).reshape(digits.shape[1:])
