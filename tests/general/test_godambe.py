import pytest
import sympy
from sympy import Rational

import exactorder as eo
from tests.known import CASES

theta, s, t = sympy.symbols("theta s t", positive=True)


def test_the_birth_death_case():
    inputs, expected = CASES["tiee-birth-death"]["inputs"], CASES["tiee-birth-death"]["expect"]
    G, name = eo.Generator(inputs["G"]), sympy.Symbol("theta")
    variance = eo.godambe_variance(G, inputs["S"], "theta")
    assert sympy.cancel(variance - sympy.sympify(expected["godambe_variance"])) == 0
    assert variance.subs(name, int(inputs["theta"])) == Rational(expected["godambe_variance_at_theta"])
    assert eo.godambe_variance(G.uniformize("2 + theta"), inputs["S"], name) == variance

    bound = 1 / sum(p.diff(name) ** 2 / p for p in G.pi)
    assert bound.subs(name, 2) == Rational(expected["inverse_fisher_at_theta"])
    assert eo.prove(variance >= bound, where="theta > 0").holds


def test_peskun_order_is_reversed():
    inputs, expected = CASES["tiee-peskun-reversed"]["inputs"], CASES["tiee-peskun-reversed"]["expect"]
    slope = sympy.Matrix(inputs["dG"])
    G1, G2 = (eo.Generator(sympy.Matrix(inputs[key]) + (theta - 1) * slope) for key in ("G1", "G2"))
    assert eo.dominates(G1, G2, "peskun").holds == expected["peskun_G1_over_G2"]
    assert eo.dominates(G2, G1, "peskun").holds == expected["peskun_G2_over_G1"]
    one, other = (eo.godambe_variance(G, inputs["S"], theta) for G in (G1, G2))
    assert [str(value.subs(theta, 1)) for value in (one, other)] == [
        expected["godambe_G1"],
        expected["godambe_G2"],
    ]
    assert eo.prove(other <= one, where="1/2 < theta < 2").holds

    a, b, c = S = sympy.symbols("a b c")
    one, other = (eo.godambe_variance(G, S, theta).subs(theta, 1) for G in (G1, G2))
    assert sympy.cancel(one - other - 24 * (a - b) ** 2 / (a + b - 2 * c) ** 2) == 0
    assert eo.prove(other <= one).holds == expected["G2_at_least_as_good_for_every_S"]


def test_a_saturated_model_attains_the_inverse_fisher_information():
    G = eo.Generator([[-s, s, 0], [1, -1 - t, t], [0, 2, -2]])
    jacobian = sympy.Matrix(G.pi).jacobian([s, t])
    information = jacobian.T * sympy.diag(*(1 / p for p in G.pi)) * jacobian
    variance = eo.godambe_variance(G, [[0, 1, 2], lambda k: k**2], [s, t])
    assert (variance * information).applyfunc(sympy.cancel) == sympy.eye(2)
    single = eo.godambe_variance(G, [0, 1, 2], t)
    assert (
        eo.godambe_variance(G, [[0, 1, 2]], [t])
        == eo.godambe_variance(G, [0, 1, 2], [t])
        == sympy.Matrix([single])
    )


def test_a_parameter_in_an_exponential():
    beta = sympy.Symbol("beta")
    in_beta, in_t = (
        eo.godambe_variance([[-rate, rate, 0], [1, -1 - rate, rate], [0, 1, -1]], [0, 1, 2], parameter)
        for rate, parameter in ((sympy.exp(beta), beta), (t, t))
    )
    assert in_beta.subs(beta, sympy.log(3)) == in_t.subs(t, 3) / 9


@pytest.mark.parametrize(
    ("statistic", "parameter", "message"),
    [
        ([0, 1], "u", "not a parameter"),
        ([0, 1], 2, "not a parameter"),
        ([1, 1], s, "does not identify"),
        ([[0, 1], [0, 2]], [s, t], "does not identify"),
        ([[0, 1]], [s, t], "2 statistics"),
        ([[0, 1], [1, 0]], [s, s], "once"),
        ([0, 1, 2], s, "length"),
    ],
)
def test_bad_input_is_explained(statistic, parameter, message):
    with pytest.raises(eo.InvalidInput, match=message):
        eo.godambe_variance([[-s, s], [t, -t]], statistic, parameter)
