"""A slow, independent method on ``Fraction``s. It shares no code and no formula with the library's fast paths.

Semidefiniteness comes from the signs of the characteristic polynomial. The variance is the mean square
of the martingale increments, and a function has finite variance when it lies in the range of the Laplacian.
"""

from fractions import Fraction
from itertools import product

import sympy


def fractions(matrix):
    return [[Fraction(str(x)) for x in row] for row in getattr(matrix, "tolist", lambda: matrix)()]


def transpose(matrix):
    return [list(column) for column in zip(*matrix, strict=True)]


def multiply(left, right):
    columns = transpose(right)
    return [[sum(a * b for a, b in zip(row, column, strict=True)) for column in columns] for row in left]


def characteristic(matrix):
    """Return the coefficients of det(z − A), highest first, by Faddeev and LeVerrier."""
    n, coefficients, power = len(matrix), [Fraction(1)], [[0] * len(matrix) for _ in matrix]
    for k in range(1, n + 1):
        power = multiply(
            matrix, [[power[i][j] + coefficients[-1] * (i == j) for j in range(n)] for i in range(n)]
        )
        coefficients.append(-sum(power[i][i] for i in range(n)) / Fraction(k))
    return coefficients


def is_psd(symmetric):
    return all((-1) ** k * c >= 0 for k, c in enumerate(characteristic(symmetric)))


def form(matrix, f):
    return sum(f[i] * matrix[i][j] * f[j] for i, j in product(range(len(f)), repeat=2))


def solution(matrix, right):
    """Return some x with matrix·x = right, or None."""
    rows, bound = [[*map(Fraction, row), Fraction(b)] for row, b in zip(matrix, right, strict=True)], []
    for column in range(len(rows[0])):
        pivot = next((row for row in rows[len(bound) :] if row[column]), None)
        if pivot:
            rows.remove(pivot)
            pivot = [x / pivot[column] for x in pivot]
            rows = [[x - row[column] * p for x, p in zip(row, pivot, strict=True)] for row in rows]
            rows.insert(len(bound), pivot)
            bound.append(column)
    values = dict(zip(bound, (row[-1] for row in rows), strict=False))
    return None if len(matrix[0]) in bound else [values.get(j, 0) for j in range(len(matrix[0]))]


def is_kernel(matrix):
    return sum(matrix[0]) == 1


def on_support(matrix, pi):
    """Return the Laplacian, the law and the positions of the states of positive mass."""
    support = [i for i, mass in enumerate(pi) if mass]
    laplacian = [[is_kernel(matrix) * (i == j) - matrix[i][j] for j in support] for i in support]
    return laplacian, [pi[i] for i in support], support


def variance(matrix, pi, f):
    """Return the asymptotic variance, or None for infinity."""
    laplacian, law, support = on_support(matrix, pi)
    mean = sum(mass * value for mass, value in zip(pi, f, strict=True))
    g = solution(laplacian, [f[i] - mean for i in support])
    if g is None:
        return None
    rows = [[matrix[i][j] for j in support] for i in support]
    centres = [sum(p * x for p, x in zip(row, g, strict=True)) for row in rows] if is_kernel(matrix) else g
    pairs = product(range(len(g)), repeat=2)
    return sum(law[i] * rows[i][j] * (g[j] - centres[i]) ** 2 for i, j in pairs)


def is_reversible(matrix, pi):
    return all(pi[i] * matrix[i][j] == pi[j] * matrix[j][i] for i, j in product(range(len(pi)), repeat=2))


def covariance_matrix(P, Q, pi):
    n = range(len(pi))
    return [[(pi[i] * (Q[i][j] - P[i][j]) + pi[j] * (Q[j][i] - P[j][i])) / 2 for j in n] for i in n]


def is_more_efficient(P, Q, pi, cost=(1, 1)):
    """The columns of Q's Laplacian span the centred functions of finite variance. Polarise on them."""
    n = range(len(pi))
    spanning = [[is_kernel(Q) * (i == j) - Q[i][j] for i in n] for j in n]
    if any(variance(P, pi, f) is None for f in spanning):
        return False

    def gap(f):
        return cost[1] * variance(Q, pi, f) - cost[0] * variance(P, pi, f)

    own = list(map(gap, spanning))
    sums = {
        (i, j): gap([a + b for a, b in zip(spanning[i], spanning[j], strict=True)])
        for i in n
        for j in range(i)
    }
    return is_psd(
        [[own[i] if i == j else (sums[max(i, j), min(i, j)] - own[i] - own[j]) / 2 for j in n] for i in n]
    )


def has_lower_eigenvalues(P, Q, pi):
    """SymPy isolates the roots of both characteristic polynomials together, and counts them."""
    z = sympy.Symbol("z")
    polynomials = [sympy.Poly(characteristic(on_support(matrix, pi)[0]), z, domain="QQ") for matrix in (P, Q)]
    surplus = 0
    for _, multiplicities in sympy.intervals(polynomials):
        surplus += multiplicities.get(1, 0) - multiplicities.get(0, 0)
        if surplus < 0:
            return False
    return True


def dominates(P, Q, pi, order):
    pairs = [(i, j) for i, j in product(range(len(pi)), repeat=2) if i != j]
    if order in ("peskun", "tierney"):
        return all(P[i][j] >= Q[i][j] for i, j in pairs if order == "peskun" or pi[i])
    if order == "covariance":
        return is_psd(covariance_matrix(P, Q, pi))
    return (is_more_efficient if order == "efficiency" else has_lower_eigenvalues)(P, Q, pi)
