"""The parametric families of the benchmarks, as lists of rows of SymPy expressions."""

from dataclasses import dataclass
from itertools import product

import sympy

s, t, u = sympy.symbols("s t u")


@dataclass(frozen=True)
class Family:
    """A reversible kernel and weights that are stationary for it. It is a kernel wherever ``where`` holds."""

    rows: list[list[sympy.Expr]]
    weights: list[sympy.Expr]
    parameters: tuple[sympy.Symbol, ...]

    @property
    def where(self):
        return sympy.And(*((x > 0) & (x < 1) for x in self.parameters))


def with_diagonal(rows):
    """Fill in the diagonal, so that each row sums to 1."""
    return [
        [1 - sympy.Add(*row[:i], *row[i + 1 :]) if j == i else x for j, x in enumerate(row)]
        for i, row in enumerate(rows)
    ]


def random_weights(rng, states):
    return [sympy.Integer(rng.randint(1, 9)) for _ in range(states)]


def dense_affine(rng, weights, parameters, constants=(10, 20), slopes=(-3, 9)):
    """Each symmetric flow is a random integer plus a random integer times each of up to three parameters."""
    n = len(weights)
    flows = [[sympy.S.Zero] * n for _ in range(n)]
    for i in range(n):
        for j in range(i):
            terms = [rng.randint(*slopes) * x for x in parameters]
            flows[i][j] = flows[j][i] = sympy.Add(rng.randint(*constants), *terms)
    rows = [[flow / (50 * n * weight) for flow in row] for row, weight in zip(flows, weights, strict=True)]
    return Family(with_diagonal(rows), weights, tuple(parameters))


def _grid(height, width):
    states = list(product(range(height), range(width)))
    return states, {(i, j): t ** abs(i - j) for i, j in states}


def grid_gibbs(height, width):
    """Random-scan Gibbs for ``t^|i−j|`` on a grid. It updates the first coordinate with probability ``s``."""
    states, weight = _grid(height, width)
    columns = [sympy.Add(*(weight[i, j] for i in range(height))) for j in range(width)]
    lines = [sympy.Add(*(weight[i, j] for j in range(width))) for i in range(height)]

    def entry(x, y):
        return s * weight[y] / columns[y[1]] * int(x[1] == y[1]) + (1 - s) * weight[y] / lines[y[0]] * int(
            x[0] == y[0]
        )

    return Family([[entry(x, y) for y in states] for x in states], list(weight.values()), (s, t))


def _metropolis(energies, are_neighbours, moves):
    """Metropolis for ``t^energy`` with ``t < 1``, proposing each neighbour at odds ``1/moves``."""
    rows = [
        [t ** max(energies[y] - energies[x], 0) * int(are_neighbours(x, y)) / moves for y in energies]
        for x in energies
    ]
    return Family(with_diagonal(rows), [t**energy for energy in energies.values()], (t,))


def _are_adjacent(x, y):
    return sum(abs(a - b) for a, b in zip(x, y, strict=True)) == 1


def grid_metropolis(height, width):
    """Nearest-neighbour Metropolis for the target of ``grid_gibbs``."""
    return _metropolis({(i, j): abs(i - j) for i, j in _grid(height, width)[0]}, _are_adjacent, 4)


def ising(spins):
    """Single-flip Metropolis for an open Ising chain, in ``t = exp(−β)``, the weight of an unequal pair."""
    energies = {x: sum(map(int.__ne__, x, x[1:])) for x in product((0, 1), repeat=spins)}
    return _metropolis(energies, _are_adjacent, spins)
