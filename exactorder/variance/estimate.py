"""The variance form in doubles, which proposes functions for the exact form to test."""

from collections.abc import Callable

import numpy as np

from exactorder.algebra import proposals
from exactorder.chains.operator import Operator

Estimate = Callable[[np.ndarray], np.ndarray]


def estimated_form(operator: Operator) -> Estimate | None:
    """Return the form on the columns of an array, for an irreducible finite chain whose Laplacian fits doubles."""
    if len(operator.classes) > 1 or operator.size < 2:
        return None
    grounded = operator.laplacian.select(operator.ungrounded)
    values, diagonal, exponent = grounded.approximate()
    inverse = proposals.inverse(proposals.stored(grounded, values, diagonal))
    if inverse is None or abs(exponent) > 500:
        return None
    law = operator.law.approximate()[0][:, None]
    law /= law.sum()

    def form(functions: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            centred = functions - law.T @ functions
            half = (law * centred)[1:].T @ inverse(centred[1:]) * 2.0**-exponent
            return np.nan_to_num(half + half.T - operator.discrete * ((law * centred).T @ centred))

    return form
