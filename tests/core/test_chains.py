import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given

import exactorder as eo
from tests import oracle
from tests.known import rows
from tests.strategies import pairs, random_chain, randoms

WEATHER = rows("1/4 3/4; 1/2 1/2")
TWO_CLASSES = rows("1 0 0; 1/4 1/4 1/2; 0 0 1")


@given(randoms)
def test_the_law_is_the_one_that_the_chain_was_built_on(rng):
    discrete = rng.random() < 0.5
    matrix, pi = random_chain(rng, rng.choice([1, 2, 5, 20]), rng.random() < 0.5, discrete)
    chain = (eo.Kernel if discrete else eo.Generator)(matrix)
    assert chain.pi == tuple(pi) and chain.matrix == sympy.Matrix(matrix)


@given(randoms)
def test_products_powers_and_reversal(rng):
    size = rng.choice([2, 4, 14])
    (P, pi), (Q, _) = random_chain(rng, size), random_chain(rng, size)
    assert oracle.fractions((eo.Kernel(P) @ eo.Kernel(Q)).matrix) == oracle.multiply(P, Q)
    assert oracle.fractions((eo.Kernel(P) ** 3).matrix) == oracle.multiply(P, oracle.multiply(P, P))
    assert np.array(P) @ eo.Kernel(Q) == eo.Kernel(P) @ Q
    backwards = [[pi[j] * P[j][i] / pi[i] for j in range(size)] for i in range(size)]
    assert eo.Kernel(P).reversal() == eo.Kernel(backwards)


@given(pairs)
def test_closed_classes_are_the_minimal_closed_sets(pair):
    matrix = pair[0]
    reach = np.linalg.matrix_power((np.array(matrix) != 0) | np.eye(len(matrix), dtype=bool), len(matrix))
    expected = {tuple(np.flatnonzero(row)) for i, row in enumerate(reach) if reach[row, i].all()}
    assert set((eo.Kernel if oracle.is_kernel(matrix) else eo.Generator)(matrix).closed_classes) == expected


def test_a_reducible_power_keeps_the_law():
    chain = eo.Kernel(rows("0 1 0; 1/3 0 2/3; 0 1 0"))
    assert chain.period == 2 and chain.pi == (Fraction(1, 6), Fraction(1, 2), Fraction(1, 3))
    assert (chain**2).pi == (chain @ chain).pi == (chain**0).pi == chain.pi


def test_several_laws_are_not_hidden():
    chain = eo.Kernel(TWO_CLASSES)
    with pytest.raises(eo.InvalidInput, match=r"\{0\} and \{2\}.* pi"):
        chain.pi  # noqa: B018
    assert eo.Kernel(TWO_CLASSES, pi=[2, 0, 6]).pi == (Fraction(1, 4), 0, Fraction(3, 4))
    assert eo.dominates(eo.Kernel(np.eye(3, dtype=int), pi={0: 1, 2: 1}), chain, "tierney")


def test_chains_are_immutable_hashable_and_picklable():
    chain = eo.Kernel({("wet", "dry"): "3/4", ("dry", "wet"): "1/2"})
    same = eo.Kernel(WEATHER, states=["wet", "dry"], pi=[2, 3])
    assert len({chain, same, pickle.loads(pickle.dumps(chain))}) == 1 and chain != eo.Kernel(WEATHER)
    with pytest.raises(AttributeError):
        chain.states = ("a", "b")


def test_an_array_that_changes_later_does_not_change_the_chain():
    rates = np.ones((200, 200), dtype=np.int64) - 200 * np.eye(200, dtype=np.int64)
    weights = np.ones(200, dtype=np.int64)
    chain = eo.Generator(rates, pi=weights)
    rates[:], weights[0] = 0, 5
    assert chain.matrix[0, 0] == -199 and chain.pi[0] == Fraction(1, 200)


def test_uniformize():
    generator = eo.Generator(rows("-1 1; 3 -3"))
    assert generator.uniformize() == eo.Kernel(rows("2/3 1/3; 1 0"))
    with pytest.raises(eo.InvalidInput, match=r"rate 2 is too small.*state 1"):
        generator.uniformize(2)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (rows("1/2 1/2"), {}, "square"),
        ([[1], [0, 1]], {}, "not square: row 2"),
        ([], {}, "not empty"),
        (rows("1/2 3/4; 1/2 1/2"), {}, "row 1 .*sum to 5/4"),
        (rows("3/2 -1/2; 1/2 1/2"), {}, "row 1 .*-1/2 is negative"),
        (rows("1/4 1/2; 3/4 1/2"), {}, "columns sum to 1"),
        (rows("-1 1; 1 -1"), {}, "Generator"),
        ([[1, 0], [None, 1]], {}, "row 2 .*column 1"),
        (WEATHER, {"pi": [1, 1]}, "not stationary"),
        (WEATHER, {"pi": [1, 1, 1]}, "length 3"),
        (WEATHER, {"pi": [-2, -3]}, "negative"),
        (WEATHER, {"pi": [0, 0]}, "sum to 0"),
        (WEATHER, {"states": ["a", "a"]}, "duplicate"),
        ("P.csv", {}, "eo.read"),
    ],
)
def test_bad_kernels(matrix, options, message):
    with pytest.raises(eo.InvalidInput, match=message):
        eo.Kernel(matrix, **options)


def test_bad_generator():
    with pytest.raises(eo.InvalidInput, match=r"row 1 .*sum to 1, not 0"):
        eo.Generator(rows("-1 2; 1 -1"))


@pytest.mark.parametrize("size", [2, 20])
def test_fractions_of_numpy_integers(size):
    weights = np.arange(1, size + 1)
    row = [Fraction(weight, weights.sum()) for weight in weights]
    assert eo.Kernel([row] * size).pi == tuple(Fraction(int(w), int(weights.sum())) for w in weights)
