"""The mixing coefficients."""

from fractions import Fraction
from functools import partial

import numpy as np
from flint import fmpq, fmpq_mat

import exactorder as eo
from tests.benchmarks.harness import Race, benchmark
from tests.mixing import brute


@benchmark
def alpha(rng, tiny):
    size = 6 if tiny else 14
    rows = brute.dense_rows(rng, size)
    pi = [Fraction(x.p, x.q) for x in eo.Kernel(rows).pi]
    gaps = (brute.joint(rows, pi, 1) - np.outer(pi, pi)).tolist()

    def enumerate_events():
        events = ([row for i, row in enumerate(gaps) if k >> i & 1] for k in range(2**size))
        return max(sum(max(sum(column), 0) for column in zip(*event, strict=True)) for event in events)

    yield Race(
        f"`mixing.alpha`, {size} states",
        lambda _: eo.mixing.alpha(rows, 1),
        peer="enumeration in fractions",
        theirs=enumerate_events,
        target=200,
    )
    size = 8 if tiny else 24
    for kind, matrix in (
        ("random", brute.dense_rows(rng, size)),
        ("all halves tied", brute.lazy_independent(size, Fraction(1, 3))),
    ):
        yield Race(
            f"`mixing.alpha`, {size} states, {kind}", lambda _, matrix=matrix: eo.mixing.alpha(matrix, 1)
        )


@benchmark
def coefficients(rng, tiny):
    size, lag = 10 if tiny else 200, 10
    rows = brute.dense_rows(rng, size)
    matrix = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])
    integers, denominator = matrix.numer_denom()
    pi = np.array([fmpq(x.p, x.q) for x in eo.Kernel(rows).pi])
    definitions = {
        "beta": lambda gaps: pi @ gaps.sum(axis=1) / 2,
        "phi": lambda gaps: gaps.sum(axis=1).max() / 2,
        "psi": lambda gaps: (gaps.max(axis=0) / pi).max(),
    }

    for name, definition in definitions.items():

        def agree(value, power, definition=definition):
            return fmpq(value.p, value.q) == definition(
                abs(np.array((fmpq_mat(power) / denominator**lag).tolist()) - pi)
            )

        yield Race(
            f"`mixing.{name}`, {size} states, lag {lag}, π included",
            partial(getattr(eo.mixing, name), lag=lag),
            setup=lambda: eo.Kernel(rows),
            peer="FLINT's power of the numerators",
            theirs=partial(pow, integers, lag),
            agree=agree,
            target=1 / 3,
        )
