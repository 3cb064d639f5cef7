"""The asymptotic variance of a rational chain."""

from dataclasses import replace

import numpy as np
import sympy
from flint import fmpq, fmpz_mat

import exactorder as eo
from tests.benchmarks.harness import Race, benchmark
from tests.benchmarks.inputs import birth_death, grid, integers, kernel_of_flows, symmetric_flows


def is_equal(ours, theirs):
    return ours == sympy.Rational(int(theirs.p), int(theirs.q))


def race(name, matrix, f, theirs, target):
    return Race(
        f"`asymptotic_variance`, {name}",
        lambda chain: eo.asymptotic_variance(chain, f),
        setup=lambda: eo.Kernel(matrix),
        peer="FLINT `solve`",
        theirs=theirs,
        agree=is_equal,
        target=target,
    )


def reversible_race(name, matrix, flows, masses, rng, target):
    f = integers(rng, -9, 9, len(flows))
    total = int(masses.sum())
    centred = total * f.astype(object) - int(masses @ f)
    energy = fmpz_mat((np.diag(flows.sum(axis=1)) - flows)[1:, 1:].tolist())
    right = fmpz_mat((masses * centred)[1:, None].tolist())
    square = (masses * centred) @ centred

    def theirs():
        return (2 * (right.transpose() * energy.solve(right))[0, 0] - square) / total**3

    return race(name, matrix, f.tolist(), theirs, target)


def uniform_race(name, rates, denominator, rng, target):
    size = max(rates)[0] + 1
    flows = np.zeros((size, size), dtype=np.int64)
    for place, rate in rates.items():
        flows[place] = rate * denominator
    return reversible_race(name, rates, flows, np.full(size, denominator), rng, target)


@benchmark
def dense_reversible(rng, tiny):
    size = 20 if tiny else 800
    flows = symmetric_flows(rng, size)
    yield reversible_race(f"{size} states, dense", kernel_of_flows(flows), flows, flows.sum(axis=1), rng, 3)


@benchmark
def square_grid(rng, tiny):
    side = 4 if tiny else 30
    yield uniform_race(f"{side}×{side} grid", grid(rng, side), 36, rng, 3)


@benchmark
def path(rng, tiny):
    size = 20 if tiny else 1000
    yield uniform_race(f"birth–death, {size:,} states", birth_death(rng, size), 20, rng, 20)
    f = integers(rng, -9, 9, 10 * size).tolist()
    yield replace(
        race(f"birth–death, {10 * size:,} states", birth_death(rng, 10 * size), f, None, None), grows=True
    )


@benchmark
def dense_non_reversible(rng, tiny):
    size = 20 if tiny else 400
    flows, f = integers(rng, 1, 9, (size, size)), integers(rng, -9, 9, size).tolist()
    sums = flows.sum(axis=1).tolist()
    # With a last column that stands for the mean, one matrix gives both the law and the Poisson solution.
    bordered = np.diag(sums) - flows
    bordered[:, -1] = sums
    matrix, transposed = fmpz_mat(bordered.tolist()), fmpz_mat(bordered.T.tolist())

    def theirs():
        law = transposed.solve(fmpz_mat([[0]] * (size - 1) + [[1]])).entries()
        *g, mean = matrix.solve(fmpz_mat([[s * x] for s, x in zip(sums, f, strict=True)])).entries()
        return law, [*g, fmpq(0)], mean

    def agree(ours, solved):
        law, g, mean = solved
        terms = zip(law, sums, f, g, strict=True)
        return is_equal(ours, sum(p * s * (x - mean) * (2 * y - x + mean) for p, s, x, y in terms))

    name = f"{size} states, dense, not reversible"
    yield replace(race(name, kernel_of_flows(flows), f, theirs, 1), agree=agree)
