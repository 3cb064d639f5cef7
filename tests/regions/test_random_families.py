"""Regions against the verdicts on substituted problems, and against z3."""

import random

import pytest
import sympy
import z3

import exactorder as eo
from tests.benchmarks.regions import affine_pair, gibbs_pair, kernels
from tests.regions.builders import check_region, grid, random_generator, random_symmetric, s, t


def matrix_at(matrix, point):
    def entry(x):  # a pole that cancels is no pole
        return (x if x.has(sympy.Abs, sympy.Min, sympy.Max) else sympy.cancel(x)).xreplace(point)

    return matrix.applyfunc(entry)


@pytest.mark.parametrize(
    ("variables", "seed"), [*(([t], seed) for seed in range(20)), *(([s, t], seed) for seed in range(20, 30))]
)
def test_matrix_regions_agree_with_substitution(variables, seed):
    rng = random.Random(seed)
    matrix = random_symmetric(rng, variables)
    verdict = eo.is_psd(matrix)
    if verdict.region:
        check_region(verdict, lambda point: eo.is_psd(matrix_at(matrix, point)), grid(rng, variables, 16))


CASES = [
    *((order, True, [t]) for order in ("peskun", "tierney", "covariance", "efficiency", "eigenvalue")),
    ("efficiency", False, [t]),
    ("covariance", False, [s, t]),
    ("efficiency", False, [s, t]),
    ("peskun", True, [s, t]),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("order", "reversible", "variables"), CASES)
def test_chain_regions_agree_with_substitution(order, reversible, variables, seed):
    rng = random.Random(f"{order} {reversible} {seed}")
    weights = [rng.randint(1, 3) for _ in range(3)]
    P, Q = (random_generator(rng, variables, weights, reversible) for _ in range(2))
    values = [sympy.Rational(k, 4) for k in range(-1, 5)]
    points = [{x: rng.choice(values) for x in variables} for _ in range(12)]
    check_region(
        eo.dominates(P, Q, order), lambda point: eo.dominates(P.subs(point), Q.subs(point), order), points
    )


def test_a_curve_on_which_the_system_is_singular():
    # The determinant of the first chain vanishes on a curve that only touches the admissible values.
    def rates(a, b, c):
        flows = {(0, 1): a, (1, 0): a, (0, 2): b, (2, 0): b / 3, (1, 2): c, (2, 1): c / 3}
        return eo.Generator(flows, pi=[1, 1, 3], where="0 <= s <= 1, 0 <= t <= 1")

    P, Q = rates(t, sympy.Min(s, 1 - s), (2 * t - 1) ** 2), rates(1, sympy.S.One, 2 * s**2)
    points = [{s: sympy.Rational(i, 2), t: sympy.Rational(j, 2)} for i in range(3) for j in range(3)]

    def decide(P, Q):
        return eo.dominates(P, Q, cost=(2, 1))

    check_region(decide(P, Q), lambda point: decide(P.subs(point), Q.subs(point)), points)


def test_three_weights_that_may_vanish():
    target = [[1, s], [t, sympy.Symbol("u")]]
    assert eo.dominates(eo.samplers.gibbs(target, scan="systematic"), eo.samplers.gibbs(target))


def test_a_kink_that_changes_nothing_is_left_out_of_the_condition():
    condition = eo.prove("(|t - 1| + 1)(1 - 2s) >= 0", where="t > 0").region.as_condition()
    assert condition == (t > 0) & (s <= sympy.S.Half)


def test_kinks_are_split_before_a_system_is_solved():
    p = sympy.Symbol("p", positive=True)
    P = eo.samplers.metropolis([1, 2, 3, p, 5, 2 * p, 7])
    assert eo.dominates(P, eo.samplers.lazy(P), cost=(2, 1), timeout=60)


def test_a_bound_that_the_rest_implies_is_left_out_of_the_condition():
    condition = eo.prove("s + t <= 1", where="0 <= s <= 1, 0 < t <= 1").region.as_condition()
    assert condition == (s >= 0) & (t > 0) & (s + t <= 1)


def to_z3(x):
    if x.is_Rational:
        return z3.Q(x.p, x.q)
    if x.is_Symbol:
        return z3.Real(x.name)
    if isinstance(x, sympy.logic.boolalg.BooleanAtom):
        return z3.BoolVal(bool(x))
    if x.is_Pow and x.exp == sympy.S.Half:
        return z3.simplify(z3.Sqrt(to_z3(x.base)))
    if x.is_Pow:
        return z3.Product([to_z3(x.base)] * int(x.exp))
    parts = list(map(to_z3, x.args))
    if isinstance(x, sympy.Rel):
        a, b = parts
        return {"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b, "!=": a != b}[x.rel_op]
    return {sympy.Add: z3.Sum, sympy.Mul: z3.Product, sympy.And: z3.And, sympy.Or: z3.Or}[x.func](parts)


def assert_same_set(condition, expected):
    solver = z3.SolverFor("QF_NRA")
    solver.add(to_z3(condition) != to_z3(expected))
    assert solver.check() == z3.unsat


def all_minors(matrix):
    subsets = (
        list(rows) for size in range(matrix.rows) for rows in sympy.subsets(range(matrix.rows), size + 1)
    )
    return sympy.And(*(matrix[rows, rows].det().expand() >= 0 for rows in subsets))


def random_pencil(seed):
    rng = random.Random(seed)
    entries = sympy.Matrix(3, 3, lambda *_: rng.choice([0, 0, 0, 1, s, t, -s, -t, s - t]))
    return entries + entries.T + rng.choice([0, 2, 3]) * sympy.eye(3)


SINGULAR = [
    [[s, t], [t, -s]],
    [[s - t, 0], [0, t - s]],
    [[s, t], [t, 0]],
    [[s, t], [t, s]],
    [[s**2 - 2, t - s], [t - s, 2 - s**2]],
    [[s, 1 - s**2 - t**2], [1 - s**2 - t**2, 0]],
    [[s * t**2, s * t], [s * t, s]],
    [[1, s, t], [s, 1, s], [t, s, 1]],
    [[t**2 - 2, t**2 - 2], [t**2 - 2, t * (2 - t**2)]],
]


@pytest.mark.parametrize("matrix", [*map(sympy.Matrix, SINGULAR), *map(random_pencil, range(12))])
def test_z3_confirms_that_the_region_is_where_all_minors_are_nonnegative(matrix):
    assert_same_set(eo.is_psd(matrix).region.as_condition(), all_minors(matrix))


@pytest.mark.parametrize("is_gibbs", [False, True])
def test_conditions_that_need_straight_lines_agree_with_substitution(is_gibbs):
    rng = random.Random(3)
    P, Q = kernels(gibbs_pair(3, 3) if is_gibbs else affine_pair(rng, 7, (s, t), (11, 18)))
    points = [
        {s: sympy.Rational(rng.randint(1, 99), 100), t: sympy.Rational(rng.randint(1, 50), 100)}
        for _ in range(40)
    ]
    check_region(eo.dominates(P, Q), lambda point: eo.dominates(P.subs(point), Q.subs(point)), points)


def test_z3_confirms_a_region_in_three_parameters():
    u = sympy.Symbol("u")
    matrix = sympy.Matrix([[s, u], [u, t]])
    assert_same_set(eo.is_psd(matrix).region.as_condition(), all_minors(matrix))
