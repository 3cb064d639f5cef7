"""The one variance form, which serves variances, covariances and every comparison of efficiency.

Write ``f = E f + b + w``, with ``b`` invariant and ``w`` of mean zero on every closed class. Then
``Var(S_n)/n = n·<b,b> + 2<w, L⁻¹w> − <w,w> + o(1)``, and in continuous time the same without
``<w,w>``. This is Lemma 2 of Mira and Leisen, and it needs neither reversibility nor aperiodicity.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exactorder.algebra import dense
from exactorder.algebra.solve import bilinear_inverse, solve
from exactorder.algebra.vector import Vector, objects
from exactorder.chains.operator import Operator


class VarianceForm(NamedTuple):
    drift: np.ndarray  # <b,b>: the variance is infinite where this is not zero
    finite: np.ndarray  # the variance elsewhere


def variance_form(operator: Operator, functions: Sequence[Vector]) -> VarianceForm:
    """Return both bilinear forms on each pair of ``functions``."""
    invariant = [operator.invariant_part(f) for f in functions]
    within = [f - part for f, part in zip(functions, invariant, strict=True)]
    weighted = [operator.gram.apply(w) for w in within]

    kept = operator.ungrounded
    lefts = [x[kept] for x in weighted]
    if operator.is_reversible and not len(operator.gram.rows):
        inverse = bilinear_inverse(operator.energy.select(kept), lefts, lefts)
    else:
        inverse = bilinear_inverse(operator.laplacian.select(kept), lefts, [w[kept] for w in within])
    finite = inverse + inverse.T
    if operator.discrete:
        # The invariant parts are orthogonal to these, and the functions themselves are shorter.
        finite -= _dots(weighted, functions)
    mass = objects([operator.mass])
    if len(operator.classes) == 1:
        return VarianceForm(dense.zeros(*finite.shape), finite / mass)
    between = [operator.gram.apply(operator.centre(part)) for part in invariant]
    return VarianceForm(_dots(between, functions) / mass, finite / mass)


def _dots(lefts: Sequence[Vector], rights: Sequence[Vector]) -> np.ndarray:
    if len(lefts) == 1:
        return objects([lefts[0].dot(rights[0])]).reshape(1, 1)
    return dense.product(np.array([x.items for x in lefts]), np.array([x.items for x in rights]).T)


def poisson_vectors(operator: Operator, functions: Sequence[Vector]) -> list[Vector]:
    """Return a solution of ``L·g = w`` for each function."""
    kept = operator.ungrounded
    rights = [(f - operator.invariant_part(f))[kept] for f in functions]
    return [g.spread(kept, operator.size) for g in solve(operator.laplacian.select(kept), rights)]
