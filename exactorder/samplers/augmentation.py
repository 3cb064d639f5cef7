"""Data augmentation: a chain on x that passes through a latent y."""

from dataclasses import replace
from typing import Any

import numpy as np

from exactorder.algebra.matrix import Matrix
from exactorder.chains.chain import Kernel
from exactorder.errors import InvalidInput
from exactorder.samplers.moves import off_diagonal, quotient, totals
from exactorder.samplers.targets import Target, coordinates, kernel_keeping, read_target, sampler


def data_augmentation(joint: Any) -> Kernel:
    """Return ``P = A·B``: draw y given x, then x given y (Tanner and Wong, JASA 82, 1987).

    The rows of ``joint`` are x, and its columns are y. It may be a dict by ``(x, y)``.

    >>> data_augmentation([[1, 0], [1, 1], [0, 1]]).matrix.tolist()
    [[1/2, 1/2, 0], [1/4, 1/2, 1/4], [0, 1/2, 1/2]]
    """
    return _through_latent(joint, None)


def sandwich(joint: Any, middle: Any) -> Kernel:
    """Return ``A·R·B``: data augmentation with a step of ``middle`` on y (Hobert and Marchev, Ann. Statist. 36, 2008).

    ``middle`` must keep the marginal law of y.

    >>> sandwich([[1, 0], [1, 1], [0, 1]], [[0, 1], [1, 0]]).matrix.tolist()
    [[0, 1/2, 1/2], [1/4, 1/2, 1/4], [1/2, 1/2, 0]]
    """
    if middle is None:
        raise InvalidInput("middle must be a kernel on y. For none, use data_augmentation(joint).")
    return _through_latent(joint, middle)


def _through_latent(joint: Any, middle: Any) -> Kernel:
    table = read_target(joint, "the joint table")
    codes, levels = coordinates(table, "the joint table")
    if len(codes) != 2:
        raise InvalidInput(f"The joint table must have two axes, x and y, not {len(codes)}.")
    x_law, y_law = (_marginal(table, *axis) for axis in zip(codes, levels, strict=True))
    # Both conditionals are rectangular, so they are the top left corners of square matrices.
    x, y, size = codes[0, :], codes[1, :], max(x_law.size, y_law.size)
    A = Matrix.of_entries(size, x, y, quotient(table.weights, x_law.weights[x]))
    B = Matrix.of_entries(size, y, x, quotient(table.weights, y_law.weights[y]))
    parts = (
        [] if middle is None else [kernel_keeping(y_law, middle, "middle", "the marginal law of the columns")]
    )
    for R in parts:
        A = A @ R.step.spread(np.arange(y_law.size), size)
    return sampler(x_law, off_diagonal((A @ B).select(np.arange(x_law.size))), parts, reversible=not parts)


def _marginal(table: Target, codes: np.ndarray, levels: list[Any]) -> Target:
    labels = None if levels == list(range(len(levels))) else tuple(levels)
    return replace(table, weights=totals(table.weights, codes), labels=labels)
