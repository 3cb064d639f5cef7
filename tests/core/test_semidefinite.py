import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given

import exactorder as eo
from tests import oracle
from tests.benchmarks.inputs import gram
from tests.core.agreement import checked_semidefiniteness, fast_paths, random_symmetric, sabotage
from tests.known import rows
from tests.strategies import randoms


@given(randoms)
def test_agrees_with_the_characteristic_polynomial(rng):
    matrix = random_symmetric(rng, rng.randint(1, 6))
    checked_semidefiniteness(matrix)
    with fast_paths():
        checked_semidefiniteness(matrix)
        with sabotage(rng):
            checked_semidefiniteness(matrix)


@given(randoms)
def test_ldl_and_minors_are_those_of_the_matrix(rng):
    size = rng.randint(1, 5)
    upper = sympy.Matrix(size, size, lambda i, j: rng.choice([0, 0, 1, -2]))
    matrix = upper * upper.T if rng.random() < 0.5 else upper + upper.T
    verdict = eo.is_psd(matrix)
    lower, pivots = verdict.ldl()
    assert lower * pivots * lower.T == matrix == verdict.matrix
    assert pivots.is_diagonal() and lower.det() != 0 and (min(pivots.diagonal()) >= 0) == verdict.holds
    assert lower.is_lower or not verdict.holds
    assert verdict.minors() == tuple(matrix[:k, :k].det() for k in range(1, size + 1))


@pytest.mark.parametrize("margin", [Fraction(1, 10**30), Fraction(1, 10**400)], ids=["1e-30", "1e-400"])
@pytest.mark.parametrize("sign", [-1, 0, 1])
@pytest.mark.parametrize("span", [0, 300])
def test_a_singular_matrix_plus_a_hair(margin, sign, span):
    rng = random.Random(span)
    matrix = gram(rng, 24, rank=15).astype(object) + np.eye(24, dtype=object) * sign * margin
    scales = np.array([Fraction(10) ** rng.randint(-span, span) for _ in range(24)])
    matrix = (matrix * np.outer(scales, scales)).tolist()
    verdict = eo.is_psd(matrix)
    assert verdict.holds == (sign >= 0)
    assert verdict.holds or oracle.form(matrix, verdict.witness) < 0
    eo.check(verdict.certificate())


def test_thousands_of_denominators():
    """A Cauchy matrix 1/(x_i + x_j) is positive definite, and so is its sum with the identity."""
    x = random.Random(0).sample(range(10**6, 10**7), 70)
    cauchy = np.array([[Fraction(10**6, a + b) for b in x] for a in x])
    verdict = eo.is_psd((cauchy + np.eye(70, dtype=object) / Fraction(100)).tolist())
    assert verdict.holds
    eo.check(verdict.certificate())
    assert not eo.is_psd((cauchy - np.eye(70, dtype=object) / Fraction(100)).tolist())


def test_the_hilbert_matrix_is_too_ill_conditioned_for_doubles():
    hilbert = [[Fraction(1, i + j + 1) for j in range(30)] for i in range(30)]
    eo.check(eo.is_psd(hilbert).certificate())
    hilbert[29][29] -= Fraction(1, 10**30)
    assert eo.is_psd([row[:29] for row in hilbert[:29]]) and not eo.is_psd(hilbert)


def test_many_blocks_and_a_long_band_stay_sparse():
    assert eo.is_psd({(i, j): (1 + i % 2) * (1 + j % 2) for i in range(6000) for j in (i, i ^ 1)})
    band = {(i, j): -1 if i != j else 2 for i in range(6000) for j in (i - 1, i, i + 1) if 0 <= j < 6000}
    # The first entry of the inverse is 6000/6001, so the first diagonal entry can lose its reciprocal.
    for change, expected in ((Fraction(6001, 6000), True), (Fraction(6002, 6000), False)):
        assert eo.is_psd({**band, (0, 0): 2 - change}).holds is expected


@pytest.mark.parametrize(
    ("matrix", "witness"),
    [
        ("0 0 0; 0 2 3; 0 3 2", (0, 1, -1)),
        ("0 1e-400; 1e-400 0", (1, -1)),
        ("1 -2 0; -2 1 0; 0 0 1", (1, 1, 0)),
        (".01 .02 -.03; .02 .04 -.06; -.03 -.06 .09", None),
    ],
)
def test_witnesses_are_small(matrix, witness):
    assert eo.is_psd(rows(matrix)).witness == witness


def test_algebraic_entries():
    w = sympy.Matrix([1, sympy.sqrt(2), -1 - sympy.sqrt(2)])
    assert eo.is_psd(w * w.T)
    nudged = w * w.T - sympy.eye(3) / 10**30
    f = sympy.Matrix(eo.is_psd(nudged).witness)
    assert (f.T * nudged * f)[0].expand() < 0


def test_a_matrix_that_is_not_symmetric_needs_a_law():
    with pytest.raises(eo.InvalidInput, match="not symmetric: row 1, column 2"):
        eo.is_psd([[1, 2], [0, 1]])
    assert eo.is_psd([[1, 2], [0, 1]], pi=[1, 1]) and not eo.is_psd([[1, 2], [0, 1]], pi=[2, 1])
