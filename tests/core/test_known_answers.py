"""The ordering, semidefiniteness, law and variance entries of every known answer."""

import re
from fractions import Fraction

import pytest
import sympy

import exactorder as eo
from tests.known import CASES

ORDER = re.compile(r"(peskun|covariance|efficiency)_(P_R|P|Q|G1|G2)_over_(P_R|P|Q|G1|G2)")


def expectations(pattern):
    return [
        pytest.param(case, match, expected, id=f"{name}:{key}")
        for name, case in CASES.items()
        for key, expected in case["expect"].items()
        if (match := re.fullmatch(pattern, key))
    ]


def chain(case, name=None):
    data = case["inputs"] | {
        key: case["expect"][key] for key in ("P", "P_R", "R") if "joint" in case["inputs"]
    }
    name = name or next(key for key in ("P", "G", "G1") if key in data)
    return (eo.Generator if name.startswith("G") else eo.Kernel)(data[name], pi=data.get("pi"))


def value(text):
    return sympy.oo if text == "inf" else sympy.sympify(text)


@pytest.mark.parametrize(("case", "match", "expected"), expectations(ORDER))
def test_order(case, match, expected):
    order, first, second = match.groups()
    verdict = eo.dominates(chain(case, first), chain(case, second), order)
    assert verdict.holds is expected
    assert verdict.certificate()["claim"]["holds"] is expected
    eo.check(verdict.certificate())


@pytest.mark.parametrize(("case", "match", "expected"), expectations(r"reversible(?:_(\w+))?"))
def test_reversibility(case, match, expected):
    verdict = eo.is_reversible(chain(case, match[1]))
    assert verdict.holds is expected
    eo.check(verdict.certificate())


@pytest.mark.parametrize(("case", "match", "expected"), expectations("psd"))
def test_semidefiniteness(case, match, expected):
    verdict = eo.is_psd(case["inputs"]["S"])
    assert verdict.holds is expected
    eo.check(verdict.certificate())
    if "leading_minors" in case["expect"]:
        assert verdict.minors() == tuple(map(value, case["expect"]["leading_minors"]))


@pytest.mark.parametrize(("case", "match", "expected"), expectations("pi"))
def test_law(case, match, expected):
    assert [(a - value(b)).cancel() for a, b in zip(chain(case).pi, expected, strict=True)] == [0] * len(
        expected
    )


@pytest.mark.parametrize(("case", "match", "expected"), expectations(r"v(?:_(P_R|P|Q|G1|G2|f|g))?"))
def test_variance(case, match, expected):
    name, function = (None, match[1]) if match[1] in ("f", "g") else (match[1], "f")
    variance = eo.asymptotic_variance(chain(case, name), case["inputs"][function])
    assert variance == value(expected) or (variance - value(expected)).cancel() == 0


@pytest.mark.parametrize(("case", "match", "expected"), expectations("period"))
def test_period(case, match, expected):
    assert chain(case).period == int(expected)


@pytest.mark.parametrize(("case", "match", "expected"), expectations("closed_classes(?:_P)?"))
def test_closed_classes(case, match, expected):
    assert chain(case).closed_classes == tuple(tuple(map(int, members)) for members in expected)


@pytest.mark.parametrize(("case", "match", "expected"), expectations("var_of_sum_n1_to_4"))
def test_variance_of_sums(case, match, expected):
    errors = [eo.mean_squared_error(chain(case), case["inputs"]["f"], n) * n**2 for n in range(1, 5)]
    assert errors == list(map(value, expected))


@pytest.mark.parametrize(("case", "match", "expected"), expectations("v_uniformised"))
def test_uniformised_variance(case, match, expected):
    kernel = chain(case).uniformize(case["inputs"]["nu"])
    assert eo.asymptotic_variance(kernel, case["inputs"]["f"]) == value(expected)


def test_zero_minors_do_not_decide():
    case = CASES["trap-leading-minors-chains"]
    verdict = eo.dominates(chain(case, "P"), chain(case, "Q"), "covariance")
    assert not verdict.holds and verdict.minors() == (0, 0, 0)


def test_squaring_loses_the_order():
    case = CASES["ML-square-not-monotone"]
    assert not eo.dominates(chain(case, "P") ** 2, chain(case, "Q") ** 2, "covariance")


def test_uniformising_gives_no_peskun_order():
    case = CASES["ML-thm13-proof"]
    assert not eo.dominates(*(chain(case, name).uniformize(6) for name in ("G1", "G2")), "peskun")


def test_the_order_of_generators_is_lost_by_sampling():
    expected = CASES["ct-order-lost-by-sampling"]["expect"]
    assert not eo.dominates(expected["P1_at_log2"], expected["P2_at_log2"], "covariance")


def test_the_weights_matter():
    P, Q = (chain(CASES["trap-unweighted"], name) for name in "PQ")
    difference = Q.matrix - P.matrix
    assert eo.is_psd(difference, pi=P.pi) and not eo.is_psd(difference + difference.T)


def test_the_nearest_doubles_of_a_singular_matrix_are_indefinite():
    rows = CASES["trap-float-singular"]["inputs"]["S"]
    assert not eo.is_psd([[Fraction(float(Fraction(x))) for x in row] for row in rows])
