"""The families of inputs that the survey runs on. Each gives two ordered matrices with one law, and a function."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

from flint import fmpq

from tests.benchmarks.inputs import birth_death, covariance_pair, integers, symmetric_flows


class Case(NamedTuple):
    P: object
    Q: object
    f: list

    @property
    def G(self):
        """The generator P − I."""
        return [[x - (i == j) for j, x in enumerate(row)] for i, row in enumerate(self.P)]

    @property
    def weights(self):
        return [abs(x) + 1 for x in self.f]


def case(rng, size, P, Q):
    return Case(P, Q, [10, *integers(rng, -9, 9, size - 1).tolist()])


def dense(rng, size, **options):
    return case(rng, size, *covariance_pair(rng, size, **options))


def half_rank(rng, size):
    return dense(rng, size, rank=size // 2)


def near_tie(rng, size):
    """Half rank, less 1e-30 on one edge."""
    P, Q, f = half_rank(rng, size)
    for i, j in ((0, 1), (1, 0)):
        Q[i][j], Q[i][i] = Q[i][j] * (1 + Fraction(1, 10**30)), Q[i][i] - Q[i][j] / 10**30
    return Case(P, Q, f)


def barker(rng, size):
    """Random weights give nearly every entry a denominator of its own."""
    w = integers(rng, 1, 1000, size).tolist()

    def kernel(low, high):
        rows = []
        for i, proposals in enumerate(symmetric_flows(rng, size, low, high).tolist()):
            row = [fmpq(q * w[j], 9 * size * (w[i] + w[j])) for j, q in enumerate(proposals)]
            row[i] = 1 - sum(row)
            rows.append([Fraction(int(x.p), int(x.q)) for x in row])
        return rows

    return case(rng, size, kernel(5, 9), kernel(1, 6))


def sparse(rng, size):
    P = birth_death(rng, size)
    return case(rng, size, P, {place: rate / 2 for place, rate in P.items()})


def with_parameter(rng, size):
    """P is lazy Q at t = 0, and the first dense kernel at t = 1."""
    P, Q, f = dense(rng, size)
    rows = enumerate(zip(P, Q, strict=True))
    mixed = [
        [f"{p} t + (1 - t)*{(q + (i == j)) / 2}" for j, (p, q) in enumerate(zip(*pair, strict=True))]
        for i, pair in rows
    ]
    return Case(mixed, Q, f)


FAMILIES = {
    "dense": dense,
    "not reversible": partial(dense, circulation=True),
    "half rank": half_rank,
    "near tie": near_tie,
    "Barker": barker,
    "sparse": sparse,
    "one parameter": with_parameter,
}
