"""Mixing times, minorization and the central limit theorem in continuous time, against mpmath."""

import pickle

import mpmath
import pytest
import sympy

import exactorder as eo

RATES = {
    "cubic": [[-1, 1, 0, 0], [1, -3, 2, 0], [0, 2, -6, 4], [0, 0, 4, -4]],
    "defective": [[-1, 1, 0], [0, -1, 1], [4, 0, -4]],
    "rotating": [[-2, 2, 0], [0, -2, 2], [3, 0, -3]],
    "transient": [[-3, 1, 2], [0, -1, 1], [0, 2, -2]],
    "two states": [[-1, 1], [2, -2]],
}


@pytest.fixture(params=RATES.values(), ids=RATES.keys())
def G(request):
    with mpmath.workdps(40):
        yield eo.Generator(request.param)


def transitions(G, time):
    return mpmath.expm(eo.evaluate(G.matrix, 40) * time).tolist()


def is_close(value, expected):
    return abs(eo.evaluate(value, 35) - expected) < 1e-30


def test_the_distance_at_the_mixing_time_is_epsilon(G):
    time, pi = eo.mixing.mixing_time(G, "1/10"), eo.evaluate(G.pi, 40)
    rows = transitions(G, eo.evaluate(time, 35))
    distance = max(sum(abs(x - p) for x, p in zip(row, pi, strict=True)) for row in rows) / 2
    assert is_close(sympy.Rational(1, 10), distance)
    assert int(8 * time) + 1 == eo.mixing.mixing_time(G.discretize("1/8"), "1/10")
    assert pickle.loads(pickle.dumps(time)) == time


def test_mixing_times_at_the_ends():
    G = eo.Generator(RATES["defective"])
    assert [eo.mixing.mixing_time(G, epsilon) for epsilon in (0, "8/9", 1)] == [sympy.oo, 0, 0]
    assert eo.mixing.mixing_time(RATES["two states"]) == sympy.log(sympy.Rational(8, 3)) / 3


@pytest.mark.parametrize("small_set", [None, [0], [0, 1]])
def test_minorization_splits_the_exponential(G, small_set):
    found, rows = eo.mixing.minorization(G, "1/2", small_set), transitions(G, 0.5)
    kept = [rows[i] for i in found.small_set]
    assert is_close(found.epsilon, sum(map(min, zip(*kept, strict=True))))
    for j, share in enumerate(found.nu):
        assert is_close(found.epsilon * share + (1 - found.epsilon) * found.residual[0, j], rows[0][j])
    assert eo.mixing.minorization(G.discretize("1/4"), 2, small_set).epsilon == found.epsilon


def test_the_rates_of_a_generator_are_those_of_a_unit_of_time(G):
    f = range(len(G.states))
    found, sampled = eo.mixing.clt(G, f), eo.mixing.clt(G.discretize(1), f)
    assert found.variance == eo.asymptotic_variance(G, f)
    assert sampled.variance == eo.asymptotic_variance(G.discretize(1), f)
    assert found.normal and found.mixing and "per unit of time" in str(found)
    assert is_close(found.rate, mpmath.exp(-eo.evaluate(eo.spectral_gap(G), 40)))
    rate, doeblin, least = eo.evaluate([sampled.rate, sampled.doeblin_bound, sampled.min_entry_bound], 30)
    assert rate <= doeblin + 1e-25 and doeblin <= least


@pytest.mark.parametrize(("speed", "is_normal"), [(1, True), (2, False)])
def test_two_classes_give_a_normal_limit_only_with_one_variance(speed, is_normal):
    rates = sympy.Matrix(RATES["cubic"])
    G = eo.Generator(sympy.diag(rates, speed * rates), pi=[1] * 8)
    for chain in (G, G.discretize(1)):
        assert eo.mixing.clt(chain, [1, 0, 0, 0] * 2).normal is is_normal


def test_reversibility_of_a_sampled_chain(G):
    verdict = eo.is_reversible(G.discretize(1))
    assert verdict.holds == eo.is_reversible(G).holds
    if not verdict:
        (i, j), rows, pi = verdict.witness, transitions(G, 1), eo.evaluate(G.pi, 40)
        assert abs(pi[i] * rows[i][j] - pi[j] * rows[j][i]) > 1e-9 and verdict.reason


def test_a_whole_turn_hides_the_rotation():
    cycle = eo.Generator([[-1, 1, 0], [0, -1, 1], [1, 0, -1]])
    with pytest.raises(eo.Undecided, match="G is not reversible"):
        eo.is_reversible(cycle.discretize(2 * sympy.pi / sympy.sqrt(3)))


def test_steps_of_one_generator_add_up(G):
    assert G.discretize(1) @ G.discretize("1/2") == G.discretize("3/2")
