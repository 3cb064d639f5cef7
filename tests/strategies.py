"""Random exact chains of every kind, as lists of ``Fraction``s, from a ``random.Random``."""

import random
from fractions import Fraction
from itertools import product

from hypothesis import strategies as st

TINY = Fraction(1, 10**30)


def random_law(rng, size, transient=0):
    weights = [rng.randint(1, rng.choice([1, 3, 9])) for _ in range(size - transient)] + [0] * transient
    rng.shuffle(weights)
    return [Fraction(weight, sum(weights)) for weight in weights]


def random_generator(rng, pi, reversible, cycles):
    """Send flow round random cycles of the support. Few cycles leave the chain reducible."""
    size, support = len(pi), [i for i, mass in enumerate(pi) if mass]
    rates = [[Fraction(0)] * size for _ in pi]
    for _ in range(cycles if len(support) > 1 else 0):
        cycle = rng.sample(support, 2 if reversible else rng.randint(2, len(support)))
        flow = rng.choice([1, 1, 2, 3, 5])
        for i, j in zip(cycle, cycle[1:] + cycle[:1], strict=True):
            rates[i][j] += flow / pi[i]
    for i, j in product(range(size), repeat=2):
        if not pi[i] and i != j:
            rates[i][j] = Fraction(rng.randint(0, 2))
    for i, row in enumerate(rates):
        row[i] -= sum(row)
    return rates


def uniformized(generator, rate):
    return [[(i == j) + x / rate for j, x in enumerate(row)] for i, row in enumerate(generator)]


def largest_exit(*generators):
    return max(-row[i] for generator in generators for i, row in enumerate(generator)) or 1


def random_chain(rng, size, reversible=False, discrete=True):
    """Return an irreducible chain and its law."""
    pi = random_law(rng, size)
    generator = random_generator(rng, pi, reversible, 2 * size)
    for i in range(size - 1):
        for a, b in ((i, i + 1), (i + 1, i)):
            generator[a][b] += 1 / pi[a]
            generator[a][a] -= 1 / pi[a]
    return uniformized(generator, largest_exit(generator)) if discrete else generator, pi


def random_pair(rng, largest=5):
    """Return P, Q and their common law. Ties, near ties and true dominance are all frequent."""
    size = rng.randint(1, largest)
    pi = random_law(rng, size, rng.choice([0, 0, 0, rng.randrange(size)]))
    first, second, third = (
        random_generator(rng, pi, rng.random() < 0.6, rng.choice([1, 2, size, 3 * size])) for _ in range(3)
    )
    a, b = rng.choice([(1, 0), (1, 0), (0, 1), (1, 1), (1, 3), (TINY, 1), (Fraction(1, 9), 2)])
    c = rng.choice([0, 0, TINY])
    first = [[a * x + b * y for x, y in zip(*rows, strict=True)] for rows in zip(first, second, strict=True)]
    second = [[y + c * z for y, z in zip(*rows, strict=True)] for rows in zip(second, third, strict=True)]
    if rng.random() < 0.3:
        return first, second, pi
    shared = rng.random() < 0.6
    rates = [largest_exit(first, second) if shared else largest_exit(chain) for chain in (first, second)]
    return uniformized(first, rates[0]), uniformized(second, rates[1]), pi


randoms = st.integers(0, 2**32).map(random.Random)
pairs = randoms.map(random_pair)
