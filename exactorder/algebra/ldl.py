"""The exact factorisation and Sylvester minors of a symmetric matrix, to show in a paper."""

import numpy as np

from exactorder.algebra import dense, determinants
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number
from exactorder.deadline import checkpoint


def ldl(matrix: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Return an invertible ``L`` and the diagonal of ``D``, with ``M = L·D·Lᵀ``.

    ``L`` is unit lower triangular unless a zero pivot has a non-zero row. That never happens in a
    semidefinite matrix, and there two columns of ``L`` are mixed to get past it.
    """
    rest = matrix.to_dense()
    lower, pivots = dense.identity(matrix.size), dense.zeros(1, matrix.size)[0]

    def remove_square(place: int, image: np.ndarray, value: Number) -> None:
        checkpoint()
        pivots[place] = value
        lower[:, place] = image / pivots[place : place + 1]
        used = np.flatnonzero(image)
        rest[np.ix_(used, used)] -= np.outer(lower[used, place], image[used])

    for i in range(matrix.size):
        if not rest[i, i] and len(neighbours := np.flatnonzero(rest[i])):
            j = neighbours[0]
            if rest[j, j]:
                remove_square(j, rest[j].copy(), rest[j, j])
            else:
                remove_square(j, rest[i] + rest[j], 2 * rest[i, j])
        if rest[i, i]:
            remove_square(i, rest[i].copy(), rest[i, i])
    return lower, pivots


def leading_minors(matrix: Matrix) -> list[Number]:
    lower, pivots = ldl(matrix)
    if not np.triu(lower, 1).astype(bool).any() and all(x == 1 for x in lower.diagonal()):
        return list(np.multiply.accumulate(pivots))
    sizes = range(1, matrix.size + 1)
    return [determinants.determinant(list(matrix.select(np.arange(k)).row_dicts())) for k in sizes]
