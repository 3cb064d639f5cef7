"""A random choice among kernels, or between a kernel and staying put."""

from fractions import Fraction
from typing import Any

from exactorder.chains.build import as_process
from exactorder.chains.mixtures import lazy_of, listed, mixture_of, read_chances
from exactorder.samplers.targets import read_probability


def mixture(kernels: Any, weights: Any = None) -> Any:
    """Return ``Σ weights_k·P_k``. The weights are scaled to sum to 1, and are equal by default.

    The result carries the law of any component that all the others keep.

    >>> mixture([[[0, 1], [1, 0]], [[1, 0], [0, 1]]], [1, 2]).matrix.tolist()
    [[2/3, 1/3], [1/3, 2/3]]
    """
    first, *others = map(as_process, listed(kernels))
    return mixture_of(first, others, *read_chances(weights, 1 + len(others), "kernels"))


def lazy(P: Any, hold: Any = Fraction(1, 2)) -> Any:
    """Return ``hold·I + (1 − hold)·P``.

    >>> lazy([[0, 1], [1, 0]], "h").matrix.tolist()
    [[h, 1 - h], [1 - h, h]]
    """
    return lazy_of(as_process(P), *read_probability(hold, "hold"))
