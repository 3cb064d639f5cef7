"""Small fractions behind printed decimals."""

import math
from functools import lru_cache

import numpy as np
from flint import fmpq, fmpz

from exactorder.algebra.roots.real import rational_between
from exactorder.algebra.vector import Vector
from exactorder.chains.rounding.bounds import logarithms

# How likely a fit may be by chance: for a whole row, and for the most striking cell of a table.
_ROW_CHANCE = 0.2
_CELL_CHANCE = fmpq(1, 20)
_CELLS_SAMPLED = 60


@lru_cache(maxsize=1024)
def _simplest(top: int, bottom: int, radius_top: int, radius_bottom: int) -> fmpq:
    value, radius = fmpq(top, bottom), fmpq(radius_top, radius_bottom)
    return rational_between(value - radius, value + radius)


def simplest(value: fmpq, radius: fmpq) -> fmpq:
    """Return the fraction of least denominator that rounds to ``value``."""
    if not radius:
        return value
    return _simplest(int(value.p), int(value.q), int(radius.p), int(radius.q))


def row_fractions(values: Vector, radii: Vector, total: int | None) -> Vector | None:
    """Return the simplest fractions within the radii, if they have this ``total`` and are too small for chance.

    About ``q·(q·unit)^k`` rows with k free entries have a common denominator up to q.
    """
    if not radii.any():
        return values
    fractions = Vector.of(map(simplest, values, radii))
    if total is not None and fractions.sum() != total:
        return None
    common: fmpz = fmpz(1)
    for fraction in fractions[radii.nonzero()].items:
        common = common.lcm(fraction.q)
    odds = np.sort(logarithms(radii[radii.nonzero()] * (2 * fmpq(common))))
    free = odds if total is None else odds[:-1]
    is_small = not len(free) or math.log2(int(common)) + free.sum() <= math.log2(_ROW_CHANCE)
    return fractions if is_small else None


def has_striking_cell(values: Vector, radii: Vector) -> bool:
    """Whether a decimal, such as 0.6666667, is nearer to a small fraction than chance allows."""
    cells = list(dict.fromkeys(zip(values[:_CELLS_SAMPLED], radii[:_CELLS_SAMPLED], strict=True)))
    return any(
        2 * radius * len(cells) * 9 <= _CELL_CHANCE
        and (fraction := simplest(value, radius)) != value
        and fraction.q**2 * 2 * radius * len(cells) <= _CELL_CHANCE
        for value, radius in cells
    )
