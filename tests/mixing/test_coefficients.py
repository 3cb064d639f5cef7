import json
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import sympy
from sympy import Rational

import exactorder as eo
from exactorder import mixing
from tests.known import CASES, rows
from tests.mixing import brute
from tests.mixing.brute import NAMES, number
from tests.strategies import random_chain

FUNCTIONS = [getattr(mixing, name) for name in NAMES]
PATH = rows("-1 1 0 0; 1 -3 2 0; 0 2 -6 4; 0 0 4 -4")
ROTATING = rows("-1 1 0 0; 0 -2 2 0; 1 0 -4 3; 5 0 0 -5")


def assert_known(process, table):
    for lag, values in table.items():
        for name, value in values.items():
            assert getattr(mixing, name)(process, int(lag[2:])) == Rational(value)


def assert_close(process, lag, law):
    for name, expected in brute.coefficients(law).items():
        assert number(getattr(mixing, name)(process, lag)) == pytest.approx(float(expected), abs=1e-10), name


@pytest.mark.parametrize(
    "name", ["periodic-flip", "periodic-nonreversible", "reducible", "R-beta-factor", "mixing-nonreversible"]
)
def test_known_coefficients(name):
    given = CASES[name]["inputs"]
    assert_known(eo.Kernel(given["P"], given.get("pi")), CASES[name]["expect"]["mixing"])


def test_known_coefficients_of_other_cases():
    assert_known(CASES["transient"]["inputs"]["P"], CASES["transient"]["expect"]["mixing_P"])
    for side in "PQ":
        case = CASES["R-iid-heuristic"]
        assert_known(case["inputs"][side], case["expect"][side]["mixing"])
    for side in "Xz":
        expect = CASES["R-duality-gibbs"]["expect"]
        assert_known(expect[f"kernel_{side}"], expect[f"mixing_{side}"])
    case = CASES["R-duality-hidden-chain"]
    seen = mixing.observed(**case["inputs"])
    assert seen.pi == tuple(map(Rational, case["expect"]["pi_X"]))
    assert_known(seen.hidden, case["expect"]["mixing_z"])
    assert_known(seen, case["expect"]["mixing_X"])


@pytest.mark.parametrize("seed", range(60))
def test_definitions_on_small_chains(seed):
    rng = random.Random(seed)
    (chain, matrix, pi), lag = brute.any_chain(rng), rng.randint(0, 4)
    expected = brute.coefficients(brute.joint(matrix, pi, lag))
    assert number(mixing.rho(chain, lag)) == pytest.approx(expected.pop("rho"), abs=1e-12)
    assert {name: getattr(mixing, name)(chain, lag) for name in expected} == expected


@pytest.mark.parametrize("seed", range(8))
def test_inequalities_on_larger_chains(seed):
    rng = random.Random(seed)
    chain = eo.Kernel(random_chain(rng, rng.randint(6, 14), reversible=seed % 2)[0])
    alpha, beta, phi, psi, rho = (function(chain, 1 + seed % 3) for function in FUNCTIONS)
    assert 2 * alpha <= beta <= phi <= psi / 2
    assert 4 * alpha <= number(rho) <= min(2 * number(phi) ** 0.5, psi)


def test_rho_is_a_singular_value_in_the_conventional_form():
    assert mixing.rho(CASES["ML-da"]["expect"]["P"], 1) == (13 + sympy.sqrt(109)) / 180
    P = eo.Generator(PATH).uniformize(8)
    assert isinstance(mixing.rho(P, 3).as_coeff_Mul()[1], sympy.CRootOf)
    assert number(mixing.rho(P, 3)) == pytest.approx(0.88081031**3)
    assert mixing.rho(rows("0 0 1; 1/2 0 1/2; 0 1 0"), 1) == 1


def test_irrational_entries():
    for x in (sympy.sqrt(2) / 4, sympy.exp(-1)):
        P = eo.Kernel([[1 - x, x, 0, 0], [0, "1/2", "1/2", 0], ["1/3", 0, "1/3", "1/3"], [1, 0, 0, 0]])
        law = np.array(P.pi, float)[:, None] * np.linalg.matrix_power(np.array(P.matrix, float), 2)
        assert_close(P, 2, law)


@pytest.mark.parametrize("seed", range(12))
def test_generators_against_a_numerical_exponential(seed):
    chain, matrix, pi = brute.any_chain(random.Random(seed), discrete=False)
    law = np.array(pi, float)[:, None] * scipy.linalg.expm(np.array(matrix, float) / 40)
    assert_close(chain, Fraction(1, 40), law)


@pytest.mark.parametrize(
    "matrix", [PATH, ROTATING, rows("-1 1 0; 0 -1 1; 4 0 -4"), rows("-1 1 0; 0 -1 1; 1 0 -1")]
)
def test_real_complex_and_defective_generators(matrix):
    G = eo.Generator(matrix)
    law = np.array(G.pi, float)[:, None] * scipy.linalg.expm(np.array(G.matrix, float) * 0.6)
    assert_close(G, "3/5", law)
    assert mixing.beta(G.discretize("1/5"), 3) == mixing.beta(G, "3/5")
    assert mixing.phi(G, 0) == 1 - min(G.pi)


def test_a_long_time_loses_no_digits():
    G = eo.Generator(PATH)
    rate = eo.evaluate(sympy.log(mixing.beta(G, 10**5) / mixing.beta(G, 10**5 + 1)), 12)
    assert float(rate) == pytest.approx(8 * (1 - 0.88081031))


def test_rho_without_a_closed_form_has_every_digit():
    value = mixing.rho(ROTATING, 1)
    assert isinstance(value, mixing.MaximalCorrelation)
    assert float(value) == pytest.approx(number(value), rel=1e-14)
    assert abs(sympy.N(value, 60) - sympy.N(value, 40)) < 1e-39
    assert pickle.loads(pickle.dumps(value)).func is mixing.MaximalCorrelation


FAMILIES = [
    rows("1-p p; p/2 1-p/2"),
    rows("1-p p 0; 1/4 1/2 1/4; 0 1/3 2/3"),
    rows("1-p p 0; 0 1/2 1/2; 1/3 0 2/3"),
    rows("1-p p 0 0; 0 1/2 1/2 0; 0 0 1/3 2/3; 1/4 1/4 0 1/2"),
]


@pytest.mark.parametrize("matrix", FAMILIES)
def test_formulas_agree_with_the_substituted_chain(matrix):
    P = eo.Kernel(matrix)
    for function in FUNCTIONS:
        formula = function(P, 2)
        for value in (Rational(1, 7), Rational(9, 10)):
            found, expected = formula.subs(P.parameters[0], value), function(P.subs({"p": value}), 2)
            assert found == expected or (
                function is mixing.rho and number(found) == pytest.approx(number(expected))
            )


@pytest.mark.parametrize("matrix", [rows("-1 1; 2 -2"), rows("-1 1 0; 0 -1 1; 1 0 -1"), PATH])
def test_formulas_in_time(matrix):
    t = sympy.Symbol("t", positive=True)
    for function in FUNCTIONS:
        found = function(matrix, t).xreplace({t: Rational(1, 3)})
        assert number(found) == pytest.approx(number(function(matrix, "1/3")))


def test_formulas_can_be_proved():
    P = eo.Kernel(FAMILIES[1], where="p > 0")
    alpha, beta, phi, psi = (function(P, 1) for function in FUNCTIONS[:4])
    for small, large in ((2 * alpha, beta), (beta, phi), (phi, psi / 2)):
        assert eo.prove(sympy.Le(small, large, evaluate=False), where=P)
    assert not eo.prove(sympy.Le(phi, beta, evaluate=False), where=P)


@pytest.mark.parametrize("function", [*FUNCTIONS, mixing.coupling, mixing.total_variation])
def test_bad_lags(function):
    for lag in (-1, 1.5, "2", None, True):
        with pytest.raises(eo.InvalidInput, match="integer of at least 0"):
            function(rows("1/2 1/2; 1/3 2/3"), lag)
    with pytest.raises(eo.InvalidInput, match="time of at least 0"):
        function(PATH, -1)
    with pytest.raises(eo.Undecided, match="exact power"):
        function(rows("1/2 1/2; 1/3 2/3"), 10**12)


def test_a_permutation_has_every_lag():
    assert mixing.psi(rows("0 1 0; 0 0 1; 1 0 0"), 10**30) == 2


def test_table_keeps_the_cells_beside_an_undecided_alpha():
    P = eo.Kernel(brute.dense_rows(random.Random(1), 30))
    table = mixing.decay(P, [2, 1])
    data = json.loads(json.dumps(table.as_dict()))
    first, open_cell = data["coefficients"][0], data["undecided"][0]
    assert first["alpha"] is None and Rational(first["beta"]) == mixing.beta(P, 2)
    assert 0 < Rational(open_cell["lower"]) < Rational(open_cell["upper"]) <= Rational(first["beta"]) / 2
    pi = np.array(P.pi, float)
    scaled = (np.linalg.matrix_power(np.array(P.matrix, float), 2) - pi) * np.sqrt(pi[:, None] / pi)
    assert float(first["rho"].lstrip("≈")) == pytest.approx(np.linalg.norm(scaled, 2), rel=1e-9)
    assert "UNDECIDED, in [" in str(table) and str(pickle.loads(pickle.dumps(table))) == str(table)
    assert len(table.plot().axes[0].lines) == 6


def test_table_of_a_generator_and_of_a_refused_power():
    assert mixing.decay(ROTATING, ["1/2"]).as_dict()["coefficients"][0]["lag"] == "1/2"
    data = mixing.decay(rows("1/2 1/2; 1/3 2/3"), [1, 10**12]).as_dict()
    assert data["coefficients"][0]["rho"] == "1/6" and len(data["undecided"]) == 5
    with pytest.raises(eo.InvalidInput, match="lags"):
        mixing.decay(PATH, [])


def test_a_reducible_generator_with_irrational_rates():
    block = sympy.Matrix([[-1, 1, 0], [0, -2, 2], [1, 0, -1]]) * sympy.sqrt(2)
    G = eo.Generator(sympy.diag(block, 0), pi=[2, 1, 2, 1])
    assert_close(G, 1, np.array(G.pi, float)[:, None] * scipy.linalg.expm(np.array(G.matrix, float)))


@pytest.mark.parametrize("size", [3, 5, 12])
def test_rho_at_a_multiple_singular_value(size):
    walk = [[Fraction((i - j) % size in (0, 1), 2) for j in range(size)] for i in range(size)]
    assert abs(eo.evaluate(mixing.rho(walk, 3) / sympy.cos(sympy.pi / size) ** 3, 60) - 1) < 1e-58
