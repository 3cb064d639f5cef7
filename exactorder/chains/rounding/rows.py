"""An exact chain within its bounds, fitted row by row."""

from collections.abc import Callable

import numpy as np

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.vector import Vector
from exactorder.chains.rounding.bounds import Box, only, shortened, signs

_DIGITS = 14


def fitted_rows(box: Box) -> Matrix:
    """Return a valid chain within bounds that hold one, with no regard to its law."""
    centre = box.centre
    if centre.values.is_rational() and not is_printed(box):
        movable = (box.high.values - box.low.values).nonzero()
        short = only(centre.values, ~movable) + shortened(only(centre.values, movable), _DIGITS)
        if box.contains(matrix := _balanced(box, short, lambda room: shortened(room, 1))):
            return matrix
    return _balanced(box, centre.values, lambda room: room)


def is_printed(box: Box) -> bool:
    """Whether the centre has short decimals, and not all the digits of a float."""
    sample = box.centre.values[:50]
    return sample.is_rational() and shortened(sample, _DIGITS - 1) == sample


def _balanced(box: Box, values: Vector, rough: Callable[[Vector], Vector]) -> Matrix:
    """Let the diagonal take up what a row misses if it can, and else every entry, in proportion to its room."""
    rows, size, total = box.centre.rows, box.centre.size, int(box.discrete)
    rest = -values.sum_by(rows, size) + total
    too_low, too_high = signs(rest - box.low.diagonal) < 0, signs(box.high.diagonal - rest) < 0
    if (unfit := too_low | too_high).any():
        middle = (box.low.diagonal + box.high.diagonal) / 2
        room = only(values - box.low.values, too_low[rows]) + only(box.high.values - values, too_high[rows])
        room = rough(room)
        whole = room.sum_by(rows, size) + only(box.high.diagonal - middle, unfit)
        shares = ((rest - middle)[unfit] / whole[unfit]).spread(np.flatnonzero(unfit), size)
        values += room * shares[rows]
        rest = -values.sum_by(rows, size) + total
    return box.centre.with_values(values, rest)
