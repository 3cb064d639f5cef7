"""Reversible chains whose entries hold ``exp(−k)``, against mpmath."""

import pickle

import mpmath
import pytest
import sympy

import exactorder as eo

TARGET = ["exp(-1)", "exp(-2)", 1, "exp(-3)", "exp(-1)"]
RING = [["1/2" if (i - j) % 5 in (1, 4) else 0 for j in range(5)] for i in range(5)]


@pytest.fixture
def P():
    with mpmath.workdps(40):
        yield eo.samplers.metropolis(TARGET, RING)


def test_spectrum_and_gaps(P):
    expected = sorted((z.real for z in mpmath.eig(eo.evaluate(P.matrix, 40))[0]), reverse=True)
    found = eo.spectrum(P)
    assert all(abs(x - y) < 1e-30 for x, y in zip(eo.evaluate(found, 35), expected, strict=True))
    assert sorted(found, reverse=True) == list(found) and pickle.loads(pickle.dumps(found)) == found
    assert abs(eo.evaluate(eo.spectral_gap(P), 35) - 1 + expected[1]) < 1e-30
    assert abs(float(eo.spectral_gap(P, absolute=True)) - 1 + max(map(abs, expected[1:]))) < 1e-14
    assert str(found).count("≈") == 4


def test_weights_give_the_variance(P):
    f = [0, 1, 4, 2, 3]
    total = sum(w * (1 + x) / (1 - x) for x, w in eo.spectral_weights(P, f)[1:])
    assert abs(eo.evaluate(total, 35) - eo.evaluate(eo.asymptotic_variance(P, f), 35)) < 1e-30


def test_ratio_to_independent_sampling(P):
    values, ratio = eo.spectrum(P), eo.efficiency_ratio(P, eo.samplers.iid(TARGET))
    for x, end in zip((values[-1], values[1]), ratio, strict=True):
        assert abs(sympy.N((1 + x) / (1 - x), 35) - sympy.N(end, 35)) < 1e-30
