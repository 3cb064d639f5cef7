"""Float kernels as users compute them, and tables as they are printed."""

from fractions import Fraction

import numpy as np

import exactorder as eo

ORDERS = ("peskun", "tierney", "covariance", "efficiency", "eigenvalue")


def completed(off_diagonal):
    matrix = off_diagonal - np.diag(off_diagonal.diagonal())
    return matrix + np.diag(1 - matrix.sum(axis=1))


def metropolis_and_barker(weights, proposal=None):
    size = len(weights)
    proposal = (1 - np.eye(size)) / (size - 1) if proposal is None else proposal
    ratios = weights[None, :] / weights[:, None]
    return completed(proposal * np.minimum(1, ratios)), completed(proposal * ratios / (1 + ratios))


def ring(size):
    step = np.roll(np.eye(size), 1, axis=1)
    return (step + step.T) / 2


def random_kernel(seed, size):
    weights = np.random.default_rng(seed).random((size, size))
    return weights / weights.sum(axis=1, keepdims=True)


def printed(matrix, form):
    return [[format(float(Fraction(x)), form) for x in row] for row in matrix]


def floats(chain):
    return np.array(chain.matrix, dtype=float)


def answer(question, *arguments, **options):
    """Return the verdict's truth, or ``None`` if it is undecided."""
    try:
        return question(*arguments, **options).holds
    except eo.Undecided:
        return None
