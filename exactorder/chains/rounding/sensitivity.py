"""How far the law and the Dirichlet form of any chain within the bounds can be from those of the fitted one."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from exactorder.algebra.floats import to_digits
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.questions import Semidefinite
from exactorder.algebra.solve import solve
from exactorder.algebra.vector import ONE, ZERO, Vector
from exactorder.chains.operator import Operator
from exactorder.chains.rounding.bounds import Box, Law, positive_part

_NEGLIGIBLE = 1e-6  # a relative bound below this is not worth sharpening
_LARGEST_SHARPENED = 120


def above(estimate: float) -> fmpq:
    """Return a short rational above a sum of products of non-negative doubles, however they were rounded."""
    return (
        to_digits(fmpq(*max(estimate, 1e-300).as_integer_ratio()), 3) * fmpq(101, 100) if estimate else ZERO
    )


def _ratios(tops: Vector, bottoms: Vector) -> np.ndarray:
    """Return doubles for non-negative ratios, with none lost to underflow."""
    (top, up), (bottom, down) = tops.frexp(), bottoms.frexp()
    with np.errstate(over="ignore", under="ignore"):
        return np.where(top, np.maximum(np.ldexp(top / bottom, up - down), 1e-300), 0)


def _deviations(fitted: Vector, low: Vector, high: Vector) -> Vector:
    """Return ``max(high − fitted, fitted − low)``."""
    return high - fitted + positive_part(fitted * 2 - low - high)


def relative_deviation(step: Matrix, box: Box) -> fmpq:
    """Return the largest relative change of an entry off the diagonal."""
    deviations = _deviations(step.values, box.low.values, box.high.values)
    return above(min(_ratios(deviations, step.values).max(initial=0), 1e300))


def law_spread(operator: Operator, box: Box, laws: Sequence[Law]) -> fmpq | None:
    """Return K such that ``π'_i/π_i ≤ K·π'_j/π_j`` for the law π' of any chain within the bounds.

    All three are on the support of π. ``None`` means that no bound was found.
    """
    weights = operator.gram.diagonal
    if any(law.is_exact and law.admits(weights) for law in laws):
        return ONE
    shortfalls = [_by_given_law(weights, law) for law in laws if law.admits(weights)][:1]
    if len(operator.classes) == 1:
        shortfalls.append(_by_trees(operator.step, box))
        if min(shortfalls) > _NEGLIGIBLE and operator.size <= _LARGEST_SHARPENED:
            shortfalls.append(_by_inverse(operator, box))
    least = min(shortfalls, default=1)
    return 1 / (1 - above(least)) if least < 0.9 else None


def _by_given_law(weights: Vector, law: Law) -> float:
    """Each of these three returns a bound on ``1 − 1/K``."""
    ends = law.low / weights, law.high / weights
    if not all(end.is_rational() for end in ends):
        return 1
    return float(1 - min(ends[0]) / max(ends[1]))


def _by_trees(step: Matrix, box: Box) -> float:
    """By the Markov chain tree theorem, each weight is a sum of products of one entry from every other row."""
    total = 0.0
    for change in (step.values - box.low.values, box.high.values - step.values):
        by_row = np.zeros(step.size)
        np.maximum.at(by_row, step.rows, _ratios(change, step.values))
        total += by_row.sum()
    return total


def _by_inverse(operator: Operator, box: Box) -> float:
    """``π' − π = π'(P' − P)Z`` for the group inverse Z (Schweitzer, J. Appl. Probab. 5, 1968)."""
    step, size, law = operator.step, operator.size, operator.law / operator.mass
    if not step.is_rational:
        return 1
    moves = step.with_values(
        _deviations(step.values, box.low.values, box.high.values),
        _deviations(step.diagonal, box.low.diagonal, box.high.diagonal),
    )
    inflows, kept = moves.T.apply(law), operator.ungrounded
    indicators = (Vector.unit(size, j) for j in range(size))
    columns = solve(operator.laplacian.select(kept), [operator.centre(f)[kept] for f in indicators])
    changes = Vector.of(inflows.dot(abs(operator.centre(g.spread(kept, size)))) for g in columns)
    return 2 * _ratios(changes, law).max()


def dirichlet_form(conductances: Matrix) -> Matrix:
    """Return the matrix of ``½·Σ c_ij·(f_i − f_j)²``."""
    symmetric = conductances.symmetric_part()
    return symmetric.as_laplacian()


def energy_error(operator: Operator, box: Box, spread: fmpq) -> fmpq:
    """Return ε such that the changes of the flows, taken as conductances, have a form of at most ε·<f, Lf>."""
    step = operator.step
    deviations = _deviations(step.values, box.low.values / spread, box.high.values * spread)
    error = above(min(_ratios(deviations, step.values).max(initial=0), 1e300))
    if error > fmpq(1, 1000) and operator.size <= _LARGEST_SHARPENED:
        # One small entry with a large relative error need not matter, if other paths carry the flow.
        changes = dirichlet_form(
            step.with_values(deviations, step.diagonal).scale_rows(operator.gram.diagonal)
        )
        energy = operator.energy.symmetric_part()
        while Semidefinite(energy * (error * 2 / 3) - changes, balanced=True).answer().holds:
            error = error * 2 / 3
    return error
