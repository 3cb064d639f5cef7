import random
from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest
import sympy
from hypothesis import given

import exactorder as eo
from tests import oracle
from tests.benchmarks import variances
from tests.benchmarks.inputs import integers, symmetric_flows
from tests.core.agreement import fast_paths, sabotage
from tests.known import CASES, rows
from tests.strategies import pairs, random_chain, randoms

REDUCIBLE = eo.Kernel(CASES["reducible"]["inputs"]["P"], pi=[1, 1, 2])


def build(matrix, pi=None):
    return (eo.Kernel if oracle.is_kernel(matrix) else eo.Generator)(matrix, pi=pi)


def function(rng, size):
    return [Fraction(rng.randint(-3, 3), rng.choice([1, 1, 2])) for _ in range(size)]


@given(pairs, randoms)
def test_variance_is_that_of_the_martingale_increments(pair, rng):
    matrix, _, pi = pair
    free = function(rng, len(pi))
    in_range = [
        sum(x * y for x, y in zip(row, free, strict=True)) - oracle.is_kernel(matrix) * free[i]
        for i, row in enumerate(matrix)
    ]
    for f in (free, in_range):
        expected = oracle.variance(matrix, pi, f)
        assert eo.asymptotic_variance(build(matrix, pi), f) == (sympy.oo if expected is None else expected)


@given(randoms)
def test_lifting_is_right_or_gives_way(rng):
    matrix, pi = random_chain(rng, rng.randint(2, 9), rng.random() < 0.5, rng.random() < 0.5)
    f = function(rng, len(pi))
    with fast_paths():
        honest = eo.asymptotic_variance(matrix, f)
        with sabotage(rng):
            assert eo.asymptotic_variance(matrix, f) == honest == oracle.variance(matrix, pi, f)


@pytest.mark.parametrize("coupling", [Fraction(1), Fraction(1, 10**40)], ids=["1", "1e-40"])
def test_large_dense_chains_against_one_flint_solve(coupling):
    rng, size = random.Random(4), 110
    flows = symmetric_flows(rng, size).astype(object) * coupling.denominator
    flows[:50, 50:] //= coupling.denominator
    flows[50:, :50] //= coupling.denominator
    race = variances.reversible_race(
        "", variances.kernel_of_flows(flows), flows, flows.sum(axis=1), rng, None
    )
    assert race.agree(race.ours(race.setup()), race.theirs())


def test_a_large_non_reversible_solution_satisfies_its_equation():
    rng = random.Random(5)
    matrix, f = variances.kernel_of_flows(integers(rng, 0, 3, (105, 105))), integers(rng, 0, 9, 105).tolist()
    chain = eo.Kernel(matrix)
    pi, g = ([Fraction(x.p, x.q) for x in values] for values in (chain.pi, eo.poisson_solution(chain, f)))
    mean = sum(p * x for p, x in zip(pi, f, strict=True))
    assert oracle.multiply([pi], matrix) == [pi]
    assert [y - step for y, (step,) in zip(g, oracle.multiply(matrix, [[y] for y in g]), strict=True)] == [
        x - mean for x in f
    ]
    assert eo.asymptotic_variance(chain, f) == sum(
        p * (x - mean) * (2 * y - x + mean) for p, x, y in zip(pi, f, g, strict=True)
    )


@given(pairs, randoms)
def test_poisson_solution_on_every_state(pair, rng):
    matrix, _, pi = pair
    laplacian = sympy.eye(len(pi)) * int(oracle.is_kernel(matrix)) - sympy.Matrix(matrix)
    f = laplacian * sympy.Matrix(function(rng, len(pi)))
    g = sympy.Matrix(eo.poisson_solution(build(matrix, pi), [x + 5 for x in f]))
    assert laplacian * g == f and g.dot(pi) == 0


@given(randoms)
def test_covariance_polarises_the_variance(rng):
    matrix, pi = random_chain(rng, 4, discrete=rng.random() < 0.5)
    f, g = function(rng, 4), function(rng, 4)
    weights = sympy.Matrix([2, -3])
    mixed = oracle.variance(matrix, pi, [2 * x - 3 * y for x, y in zip(f, g, strict=True)])
    assert (weights.T * eo.asymptotic_covariance(matrix, [f, g]) * weights)[0] == mixed


@given(randoms)
def test_finite_time_moments_against_all_paths(rng):
    (matrix, pi), f, n = random_chain(rng, 3), function(rng, 3), rng.randint(1, 4)
    mean = sum(p * x for p, x in zip(pi, f, strict=True))

    def expectation(law, statistic):
        paths = product(range(3), repeat=n)
        return sum(law[x[0]] * prod(matrix[i][j] for i, j in pairwise(x)) * statistic(x) for x in paths)

    for start, law in ((None, pi), (2, [0, 0, 1]), ([1, 3, 0], [Fraction(1, 4), Fraction(3, 4), 0])):
        error = expectation(law, lambda path: (sum(f[i] for i in path) / n - mean) ** 2)
        assert eo.mean_squared_error(matrix, f, n, start) == error
    assert eo.autocovariance(matrix, f, n - 1) == expectation(
        pi, lambda path: (f[path[0]] - mean) * f[path[-1]]
    )


def test_many_steps_against_the_two_state_formula():
    chain, n, r = rows("3/4 1/4; 1/4 3/4"), 5000, sympy.Rational(1, 2)
    assert eo.autocovariance(chain, [1, -1], n) == r**n
    assert eo.mean_squared_error(chain, [1, -1], n) == (3 * n - 4 * (1 - r**n)) / n**2
    with pytest.raises(eo.Undecided, match="limit"):
        eo.autocovariance(chain, [1, -1], 10**12)


def test_a_symbolic_function_gives_the_quadratic_form():
    matrix, pi = random_chain(random.Random(6), 3)
    a, b, c = sympy.symbols("a b c")
    form = eo.asymptotic_variance(matrix, (a, b, c))
    assert form.free_symbols == {a, b, c} and form.subs({a: 2, b: -1, c: 5}) == oracle.variance(
        matrix, pi, [2, -1, 5]
    )


def test_a_symbolic_function_on_a_reducible_chain_is_finite_only_where_the_means_agree():
    a = sympy.Symbol("a")
    variance = eo.asymptotic_variance(REDUCIBLE, [1, -1, a])
    assert variance.subs(a, 0) == Fraction(3, 2) and variance.subs(a, 1) == sympy.oo


def test_infinite_covariances_have_signs():
    table = eo.asymptotic_covariance(REDUCIBLE, [[0, 0, 1], [1, 1, 0], [1, -1, 0]])
    assert table.tolist() == [[sympy.oo, -sympy.oo, 0], [-sympy.oo, sympy.oo, 0], [0, 0, Fraction(3, 2)]]


def test_functions_by_label():
    chain = eo.Kernel(rows("0 1 0; 1/3 0 2/3; 0 1 0"), states="abc")
    assert eo.asymptotic_variance(chain, lambda state: state == "a") == Fraction(1, 9)
    assert eo.asymptotic_variance(chain, {"c": 0, "a": 0, "b": 1}) == 0


def test_nearly_decomposable():
    e = Fraction(1, 10**18)
    chain = eo.Kernel([[1 - e, e], [3 * e, 1 - 3 * e]])
    assert chain.pi == (Fraction(3, 4), Fraction(1, 4))
    assert eo.asymptotic_variance(chain, [1, 0]) == 3 * (1 - 2 * e) / (32 * e)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eo.asymptotic_variance(REDUCIBLE, [1, 0]), "length 2, but the chain has 3"),
        (lambda: eo.asymptotic_variance(REDUCIBLE, {0: 1, 1: 0, 2: 0, "x": 1}), "'x' is not a state"),
        (lambda: eo.asymptotic_variance(REDUCIBLE, {0: 1}), r"no value for the states \{1, 2\}"),
        (lambda: eo.poisson_solution(REDUCIBLE, [0, 0, 1]), "no solution"),
        (lambda: eo.autocovariance(REDUCIBLE, [0, 0, 1], -1), "lag"),
        (lambda: eo.mean_squared_error(REDUCIBLE, [0, 0, 1], 0), "at least 1"),
        (lambda: eo.mean_squared_error(REDUCIBLE, [0, 0, 1], 2, start=7), "7 is not a state"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(eo.InvalidInput, match=message):
        call()


def test_the_mean_over_a_time_against_the_integral_of_the_autocovariance():
    generator, (s, T) = rows("-1 1; 2 -2"), sympy.symbols("s T", positive=True)
    integral = 2 * sympy.integrate((T - s) * sympy.Rational(2, 9) * sympy.exp(-3 * s), (s, 0, T)) / T**2
    assert (eo.mean_squared_error(generator, [1, 0], T) - integral).expand() == 0
    # In a short time the chain stays where it began.
    assert abs(eo.evaluate(eo.mean_squared_error(generator, [1, 0], "1e-20", start=1), 30) - 4 / 9) < 1e-15
