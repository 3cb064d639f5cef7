"""Functions that have the larger variance under the first chain: finding, simplifying and showing them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from exactorder.algebra import proposals
from exactorder.algebra.numbers import sign
from exactorder.algebra.vector import Vector
from exactorder.algebra.witness import (
    LARGEST_ENUMERATED,
    indicator_signs,
    rounded_witness,
    smallest_indicator,
)
from exactorder.orders.sides import Side
from exactorder.render.numbers import short_text
from exactorder.variance.estimate import Estimate

_LARGEST_ESTIMATED = 2000


@dataclass(frozen=True)
class Refutation:
    first: Side
    second: Side

    def is_shown_by(self, function: Vector, exactly: bool = False) -> bool:
        if (second := self.second.variance(function, exactly)) is None:
            return False
        if (first := self.first.variance(function, exactly)) is None or sign(first.low - second.high) > 0:
            return True
        return sign(first.high - second.low) > 0 and self.is_shown_by(function, exactly=True)

    @cached_property
    def _estimate(self) -> proposals.Operation | None:
        """The second variance form less the first, in doubles, on the columns of an array."""
        first, second = self.first, self.second
        one, other = Estimate.of(first.chain.operator), Estimate.of(second.chain.operator)
        if one is None or other is None:
            return None
        costs = Vector.of([first.cost, second.cost]).approximate()[0]
        return lambda x: (
            costs[1] * other.form(x[second.coordinates]) - costs[0] * one.form(x[first.coordinates])
        )

    def _estimated_matrix(self) -> np.ndarray | None:
        size = self.first.dimension
        if LARGEST_ENUMERATED < size <= _LARGEST_ESTIMATED and self._estimate:
            return self._estimate(np.eye(size))
        return None

    def proposed(self) -> Vector | None:
        """Try the function that doubles suggest. Its two variances cost far less than two whole forms."""
        matrix = self._estimated_matrix()
        direction = None if matrix is None else proposals.lowest_eigenvector(matrix)
        if direction is None or not np.abs(direction).max() <= 2:
            return None
        function = Vector.of_fractions(np.rint(direction * 2**16).astype(np.int64))
        return function if self.is_shown_by(function) else None

    def indicator(self) -> Vector | None:
        """Try every indicator on a small space, and the most promising single state on a large one."""
        size = self.first.dimension
        if size <= LARGEST_ENUMERATED:
            first, second = self.first.form, self.second.form
            is_worse = (indicator_signs(second.finite - first.finite) < 0) | (
                indicator_signs(first.drift) > 0
            )
            return smallest_indicator(is_worse & (indicator_signs(second.drift) == 0))
        if (matrix := self._estimated_matrix()) is None or not matrix.diagonal().min() < 0:
            return None
        single = Vector.unit(size, int(matrix.diagonal().argmin()))
        return single if self.is_shown_by(single) else None

    def rounded(self, function: Vector) -> Vector:
        """Return small integers that refute, as ``function`` does."""
        estimate = self._estimate
        return rounded_witness(
            function, self.is_shown_by, lambda x: estimate(x[:, None])[0, 0] if estimate else 0
        )

    def text(self, function: Vector) -> str:
        sides = self.first, self.second
        text = " exceeds ".join(f"{side.term} = {_variance_text(side, function)}" for side in sides)
        one, other = (side.variance(function) for side in sides)
        if one and other and sign(one.low - 10**8 * (one.low - other.low)) > 0:
            # The digits that are shown may well agree.
            one, other = (side.variance(function, exactly=True) for side in sides)
            assert one and other
            text += f" by {short_text(one.low - other.low)}"
        return text


def _variance_text(side: Side, function: Vector, exactly: bool = False) -> str:
    if (bounds := side.variance(function, exactly)) is None:
        return "oo"
    low, high = map(short_text, bounds)
    return low if low == high else _variance_text(side, function, exactly=True)
