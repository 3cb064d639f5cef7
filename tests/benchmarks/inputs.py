"""Random rational inputs, as lists of integers or ``Fraction``s."""

from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat


def integers(rng, low, high, shape):
    return np.random.default_rng(rng.getrandbits(64)).integers(low, high + 1, shape)


def gram(rng, size, rank=None):
    """Return an integer Gram matrix whose rows sum to 0."""
    factor = integers(rng, -9, 9, (size, rank or size))
    factor[-1] = -factor[:-1].sum(axis=0)
    return (factor.astype(float) @ factor.T).astype(np.int64)


def kernel_of_flows(flows, masses=None):
    """Return the walk along integer flows. What a state's mass leaves over stays there."""
    masses = flows.sum(axis=1) if masses is None else masses
    flows = flows + np.diag(masses - flows.sum(axis=1))
    return [
        [Fraction(x, mass) for x in row] for row, mass in zip(flows.tolist(), masses.tolist(), strict=True)
    ]


def symmetric_flows(rng, size, low=1, high=9):
    upper = np.triu(integers(rng, low, high, (size, size)), 1)
    return upper + upper.T


def covariance_pair(rng, size, rank=None, circulation=False):
    """Return dense kernels P and Q, with Q − P a Gram matrix: covariance order, but no Peskun order."""
    difference = gram(rng, size, rank)
    base = int(np.abs(difference - np.diag(difference.diagonal())).max())
    flows = symmetric_flows(rng, size) + base * (1 - np.eye(size, dtype=np.int64))
    masses = integers(rng, 1, 9, size) * int(flows.sum(axis=1).max() + circulation * 9 * size)
    if circulation:
        for weight in integers(rng, 1, 9, size):
            cycle = np.array(rng.sample(range(size), size))
            flows[cycle, np.roll(cycle, 1)] += weight
    return kernel_of_flows(flows, masses), kernel_of_flows(flows + difference, masses)


def grid(rng, side):
    """Return the walk on a square grid with random conductances, as a dict."""
    flows = {}
    for i in range(side * side):
        for j in [i + 1] * (i % side < side - 1) + [i + side] * (i + side < side * side):
            flows[i, j] = flows[j, i] = rng.randint(1, 9)
    return {place: Fraction(flow, 36) for place, flow in flows.items()}


def birth_death(rng, size, slowdown=1):
    """Return a path with a uniform law, as a dict. Its variances have short denominators at any size."""
    rates = {}
    for i in range(size - 1):
        rates[i, i + 1] = rates[i + 1, i] = Fraction(rng.randint(1, 9), 20 * slowdown)
    return rates


def flint_matrix(rows):
    return fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in rows])
