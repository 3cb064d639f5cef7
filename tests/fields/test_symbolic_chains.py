"""Laws and variances over every kind of number, against the chain at a point or in floating point."""

import pickle
import random

import numpy as np
import pytest
import sympy

import exactorder as eo
from tests.benchmarks import families
from tests.benchmarks.families import s, t

POINT = {s: sympy.Rational(2, 7), t: sympy.Rational(3, 11)}


def in_floats(chain, f, point):
    """Return the law and the variance by the fundamental matrix."""
    matrix = np.array(chain.matrix.xreplace(point).evalf(30), dtype=float)
    n = len(matrix)
    law = np.linalg.solve((np.eye(n) - matrix + 1).T, np.ones(n))
    values = np.array([float(sympy.Add(x).xreplace(point)) for x in f])
    centred = values - law @ values
    return law, law * centred @ (2 * np.linalg.solve(np.eye(n) - matrix + law, centred) - centred)


def assert_right_at(chain, f, *points):
    variance = eo.asymptotic_variance(chain, f)
    for point in points:
        law, expected = in_floats(chain, f, point)
        assert [float(x.xreplace(point).evalf(30)) for x in chain.pi] == pytest.approx(law, rel=1e-9)
        assert float(variance.xreplace(point).evalf(30)) == pytest.approx(expected, rel=1e-9)


def test_two_states():
    a, b = sympy.symbols("a b", positive=True)
    chain = eo.Kernel([["1 - a", a], [b, "1 - b"]])
    assert chain.pi == (b / (a + b), a / (a + b)) and chain.matrix[0, 0] == 1 - a
    assert sympy.cancel(eo.asymptotic_variance(chain, [1, 0]) - a * b * (2 - a - b) / (a + b) ** 3) == 0


@pytest.mark.parametrize(
    "family",
    [
        lambda rng: families.dense_affine(rng, families.random_weights(rng, 9), [t]),
        lambda rng: families.dense_affine(rng, families.random_weights(rng, 7), [s, t]),
        lambda rng: families.grid_gibbs(2, 3),
        lambda rng: families.grid_metropolis(2, 7),
        lambda rng: families.ising(4),
    ],
    ids=["affine", "affine in two", "Gibbs", "Metropolis", "Ising"],
)
def test_the_formula_is_the_variance_at_a_point(family):
    rng = random.Random(1)
    rows = family(rng).rows
    f = [rng.randint(0, 9) for _ in rows]
    expected = eo.asymptotic_variance(sympy.Matrix(rows).xreplace(POINT), f)
    assert eo.asymptotic_variance(rows, f).xreplace(POINT) == expected


ENTRIES = {
    "parameters": ["s", "t", "s t", "1/(1 + t)", "1"],
    "square roots": ["sqrt(2)/2", "sqrt(3) - 1", "1/sqrt(6)", "1/2"],
    "nested roots": ["sqrt(2 - sqrt(2))", "sqrt(2)/2", "1/3"],
    "exponential constants": ["exp(-7/10)", "exp(-1/4)", "1 - exp(-1)"],
    "exponentials": ["exp(-t)", "exp(-t/2)", "1/(1 + exp(s))", "t"],
    "roots and parameters": ["t/sqrt(2)", "1/(sqrt(2) + t)", "1"],
    "kinks": ["min(1, 3t)", "max(t, 1/3)", "|1/2 - t| + 1/9", "1"],
    "opaque": ["log(2)", "sqrt(t)", "1/2"],
}


@pytest.mark.parametrize("pool", ENTRIES.values(), ids=ENTRIES)
@pytest.mark.parametrize("n", [3, 4])
def test_non_reversible_chains(pool, n):
    rng = random.Random(n)
    chain = eo.Kernel({(i, j): f"({rng.choice(pool)})/{n}" for i in range(n) for j in range(n) if i != j})
    assert_right_at(chain, [rng.randint(0, 9) for _ in range(n)], POINT, POINT | {t: sympy.Rational(4, 5)})
    assert pickle.loads(pickle.dumps(chain)) == chain


def test_symbolic_functions():
    f = sympy.symbols("f:6")
    chain = eo.Kernel(families.grid_gibbs(2, 3).rows)
    assert_right_at(chain, f, POINT | dict(zip(f, map(sympy.Integer, (3, 1, 4, 1, 5, 9)), strict=True)))
    assert_right_at(chain, [t, s**2, sympy.sqrt(2), 0, sympy.exp(-t), 1], POINT)


def test_metropolis_with_symbolic_weights():
    w = sympy.symbols("w:4", positive=True)
    moves = {
        (i, j): sympy.Min(1, w[j] / w[i], evaluate=False) / 3 for i in range(4) for j in range(4) if i != j
    }
    chain = eo.Kernel(moves)
    assert chain.pi == tuple(x / sum(w) for x in w) and eo.is_reversible(chain)
    points = (
        dict(zip(w, map(sympy.Integer, x), strict=True)) for x in ((1, 2, 3, 5), (7, 2, 2, 4), (1,) * 4)
    )
    assert_right_at(chain, [1, 0, 2, 0], *points)
