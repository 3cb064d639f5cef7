import pytest
import sympy
from sympy import E, EmptySet, FiniteSet, Interval, Rational, exp, log, oo, sqrt

import exactorder as eo
from tests.regions.builders import s, t


@pytest.mark.parametrize(
    ("inequality", "where"),
    [
        (sympy.true, None),
        ("sqrt(2) + sqrt(3) > 3.146", None),
        (s**2 + t**2 >= 2 * s * t, None),
        (abs(s) + abs(t) >= abs(s + t), None),
        (s + t <= sqrt(2), s**2 + t**2 <= 1),
        ("a*b*c <= 1/27", "a + b + c = 1, a >= 0, b >= 0, c >= 0"),
        ("a^2 + b^2 + c^2 >= a*b + b*c + c*a", None),
        (sympy.And(1 / t**2 > 0, sympy.Or(t > 1, t < 2)), None),
        (exp(-t) <= Rational(1, 2), "t > 0.7"),
        (t**3 + E * t >= 1, "t > 0.36"),
    ],
)
def test_true_inequalities(inequality, where):
    assert eo.prove(inequality, where).holds


@pytest.mark.parametrize(
    ("inequality", "where", "point"),
    [
        (sympy.false, None, None),
        ((t**2 - 2) ** 2 > 0, t > 0, {t: sqrt(2)}),
        (s + t < sqrt(2), s**2 + t**2 <= 1, {s: sqrt(2) / 2, t: sqrt(2) / 2}),
        ((exp(t) - 3) ** 2 > 0, None, {t: log(3)}),
        (t < 1, "0 <= t <= 1", {t: 1}),
    ],
)
def test_inequalities_that_fail_at_one_point(inequality, where, point):
    verdict = eo.prove(inequality, where)
    assert not verdict and verdict.point == point


def test_what_is_not_polynomial_is_refuted_or_undecided():
    assert not eo.prove(sympy.sin(t) <= Rational(1, 2))
    with pytest.raises(eo.Undecided, match=r"both exp\(t\) and t"):
        eo.prove(exp(t) >= 1 + t)


def test_an_end_without_a_closed_form_gives_a_condition_set():
    region = eo.prove(t**3 + E * t >= 1).region.as_set()
    assert isinstance(region, sympy.ConditionSet) and 1 in region and 0 not in region


def test_an_expression_is_not_a_condition():
    with pytest.raises(eo.InvalidInput, match="not a condition"):
        eo.prove(t + 1)


def test_a_chain_stands_for_the_values_at_which_its_formulas_are_valid():
    slow, fast = (eo.Generator([[-k * t, k * t], [k * t, -k * t]]) for k in (1, 2))
    assert eo.prove(t * eo.asymptotic_variance(slow, [1, 0]) * t > 0, where=[slow, fast, "t < 1"])
    assert eo.minimize(t, slow).argmin == EmptySet


@pytest.mark.parametrize(
    ("expression", "where", "value", "argmin"),
    [
        (t + 2 / t, t > 0, 2 * sqrt(2), FiniteSet(sqrt(2))),
        (t, "0 < t < 1", 0, EmptySet),
        (t, "0 <= t < 1", 0, FiniteSet(0)),
        ((t + 1) / (2 * t), t > 0, Rational(1, 2), EmptySet),
        (1 / t, None, -oo, EmptySet),
        (-(t**2), None, -oo, EmptySet),
        (abs(t) + abs(t - 1), None, 1, Interval(0, 1)),
        ((t**2 - 2) ** 2, None, 0, FiniteSet(-sqrt(2), sqrt(2))),
        (t**2, "t = 1 or t > 3", 1, FiniteSet(1)),
        (t**2, "t = 1 or t < -1", 1, FiniteSet(1)),
        (exp(-t) + 4 * exp(t), None, 4, FiniteSet(-log(2))),
        (exp(t) / (1 + exp(t)), None, 0, EmptySet),
        (t - log(t), None, 1, FiniteSet(1)),
        (3, t > 0, 3, Interval.open(0, oo)),
    ],
)
def test_minima(expression, where, value, argmin):
    best = eo.minimize(expression, where)
    assert (best.value, best.argmin) == (value, argmin)


def test_the_best_scan_weight_beats_a_grid():
    chain = eo.samplers.gibbs([[1, 2], [3, 1]], weights=[s, 1 - s])
    variance = eo.asymptotic_variance(chain, lambda x: x[0] + 2 * x[1])
    best = eo.minimize(variance, chain)
    (weight,) = best.argmin

    assert abs((variance.subs(s, weight) - best.value).evalf(30, chop=True)) < 1e-25
    assert all(variance.subs(s, Rational(k, 20)) > best.value for k in range(1, 20))


def test_minimize_refuses_what_it_cannot_do():
    with pytest.raises(eo.InvalidInput, match="exactly one parameter"):
        eo.minimize(s * t)
    with pytest.raises(eo.Undecided):
        eo.minimize(sympy.tan(t), "0 < t < 3")
    with pytest.raises(eo.Undecided, match="timeout"):
        eo.minimize(t**2, timeout=0)
