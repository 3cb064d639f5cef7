"""The obvious script on python-flint for each job, from the same lists of fractions. Each returns fmpq values."""

from flint import fmpq, fmpq_mat

from tests.benchmarks.inputs import flint_matrix


def identity(size):
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


def column(values):
    return fmpq_mat(len(values), 1, list(values))


def law_of(P):
    size = P.nrows()
    system = (identity(size) - P).transpose()
    for j in range(size):
        system[0, j] = 1
    return system.solve(column([1] + [0] * (size - 1))).entries()


def law(case):
    return law_of(flint_matrix(case.P))


def centred(pi, f):
    mean = sum(p * x for p, x in zip(pi, f, strict=True))
    return [x - mean for x in f]


def inner(pi, f, g):
    return sum(p * x * y for p, x, y in zip(pi, f, g, strict=True))


def solved(case):
    P = flint_matrix(case.P)
    pi = law_of(P)
    f, laplacian = centred(pi, case.f), identity(len(pi)) - P
    laplacian[0, 0] += 1
    return pi, f, centred(pi, laplacian.solve(column(f)).entries())


def poisson_solution(case):
    return solved(case)[2]


def asymptotic_variance(case):
    pi, f, g = solved(case)
    return [2 * inner(pi, f, g) - inner(pi, f, f)]


def autocovariance(case):
    P = flint_matrix(case.P)
    pi, later = law_of(P), column(case.f)
    for _ in range(10):
        later = P * later
    return [inner(pi, centred(pi, case.f), later.entries())]


def product(case):
    return (flint_matrix(case.P) * flint_matrix(case.Q)).entries()


def power(case):
    return (flint_matrix(case.P) ** 5).entries()


def reversal(case):
    P = flint_matrix(case.P)
    pi, size = law_of(P), P.nrows()
    return [pi[j] * P[j, i] / pi[i] for i in range(size) for j in range(size)]


def is_reversible(case):
    return reversal(case) == flint_matrix(case.P).entries()


def dominates(case):
    """For reversible chains: the signs of the characteristic polynomial of Q − P, once π is checked."""
    P, Q = flint_matrix(case.P), flint_matrix(case.Q)
    pi = column(law_of(P)).transpose()
    assert pi * Q == pi
    return all((-1) ** k * c >= 0 for k, c in enumerate(reversed((Q - P).charpoly().coeffs())))


def total_variation(case):
    P = flint_matrix(case.P)
    pi = law_of(P)
    return [max(sum(abs(x - p) for x, p in zip(row, pi, strict=True)) for row in (P**5).tolist()) / 2]


def minorization(case):
    return [sum(map(min, flint_matrix(case.P).transpose().tolist()), fmpq(0))]
