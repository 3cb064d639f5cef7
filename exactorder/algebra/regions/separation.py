"""Propose simple straight lines that part cells from each other. Floats suffice, since cells then check them."""

from collections.abc import Iterator, Sequence

import numpy as np
from flint import ctx, fmpq

from exactorder.algebra.numbers import Element, Number, total
from exactorder.algebra.regions.cylinders import Cell
from exactorder.algebra.regions.space import Space
from exactorder.algebra.roots import rational_between

_SLOPES = ((1, 0), (1, 1), (2, 1), (3, 1), (3, 2), (4, 3), (5, 1), (10, 1), (100, 1))
_DIRECTIONS = {
    1: [(1,), (-1,)],
    2: [
        *dict.fromkeys(
            (i * a, j * b) for p in _SLOPES for a, b in (p, p[::-1]) for i in (1, -1) for j in (1, -1)
        )
    ],
}
MOST_LINES = 3


def separating_lines(space: Space, pairs: Sequence[tuple[Cell, Cell]]) -> Iterator[Number]:
    """Yield linear polynomials in the axes that seem to part the two cells of each pair, the most useful first."""
    firsts, seconds = (
        {cell: k for k, cell in enumerate(dict.fromkeys(side))} for side in zip(*pairs, strict=True)
    )
    joined = np.zeros((len(firsts), len(seconds)))
    for first, second in pairs:
        joined[firsts[first], seconds[second]] = 1
    one, other = (np.array([_points(space, cell) for cell in side]) for side in (firsts, seconds))
    for _ in range(MOST_LINES):
        options = []
        for direction in _DIRECTIONS[len(space.axes.names)]:
            highs, lows = (one @ direction).max(axis=1), (other @ direction).min(axis=1)
            parted = ((highs <= highs[:, None]) @ joined) * (lows > highs[:, None])
            k = parted.sum(axis=1).argmax()
            if parted[k].any():
                gap = lows[parted[k] > 0].min() - highs[k]
                pairs_parted = np.outer(highs <= highs[k], lows > highs[k])
                options.append(
                    (parted[k].sum(), gap / np.abs(direction).sum(), direction, highs[k], gap, pairs_parted)
                )
        if not options:
            return
        *_, direction, start, gap, pairs_parted = max(options, key=lambda option: option[:2])
        joined[pairs_parted] = 0
        origin, width = (fmpq(*float(x).as_integer_ratio()) for x in (start, gap))
        form = total([c * Element.of(axis) for c, axis in zip(direction, space.axes.generators, strict=True)])
        yield form - rational_between(origin + width / 3, origin + 2 * width / 3)


def _points(space: Space, cell: Cell) -> list[list[float]]:
    """Return a cell's sample, and the points of its boundary below and above that."""
    stack, side = space.decomposition.stack(cell.base), space.decomposition.box[-1]
    k, step = stack.index(cell), int(not cell.is_section)
    with ctx.workprec(24):
        *below, middle = map(float, cell.balls())
        ends = [
            float(stack[i].balls()[-1]) if 0 <= i < len(stack) else middle if wall is None else float(wall)
            for i, wall in ((k - step, side.low), (k + step, side.high))
        ]
    return np.nan_to_num([[*below, y] for y in (middle, *ends)], posinf=1e150, neginf=-1e150).tolist()
