"""Mira and Leisen, sections 1 and 2: asymptotic variance and efficiency"""

from sympy import Matrix, oo, symbols

import exactorder as eo
from proofs_checks.cases import FLIP, ROTATION, kernels, pairs, some_function
from proofs_checks.claims import HOLDS, UNCHECKABLE, claim
from proofs_checks.evidence import Findings, aside, equivalent, example, overreach, proved, tried
from proofs_checks.forms import centred, efficiency, inner, poisson
from proofs_checks.symbolic import F, identical, two_states


@claim("ML-clt", HOLDS, "The variance v(f, P) of the central limit theorem is the limit of Var(Sₙ)/n.")
def asymptotic_variance() -> Findings:
    def has_bounded_remainder(P: eo.Kernel, f: Matrix, n: int) -> bool:
        u = poisson(P, poisson(P, f))
        remainder = 2 * inner(P, centred(P, f), (P ** (n + 1)).matrix * u - P.matrix * u)
        return identical(n**2 * eo.mean_squared_error(P, f, n), n * eo.asymptotic_variance(P, f) + remainder)

    yield proved(
        "Var(Sₙ) = n·v + 2<f, (Pⁿ⁺¹ − P)u> with (I − P)²u = f, and the last term is bounded. "
        "All chains on 2 states, n ≤ 3.",
        [has_bounded_remainder(two_states(), F[:2, :], n) for n in (1, 2, 3)],
    )
    yield tried("The same at n = 20.", kernels(), lambda P: has_bounded_remainder(P, some_function(P), 20))
    still = eo.Kernel([[1, 0], [0, 1]], pi=[1, 1])
    yield example(
        "v is 0 for the flip [0 1; 1 0], and infinite for the identity, where Var(Sₙ) = n².",
        [
            [eo.asymptotic_variance(FLIP, [1, -1]) == 0, eo.mean_squared_error(FLIP, [1, -1], 20) == 0],
            [eo.asymptotic_variance(still, [1, -1]) == oo, eo.mean_squared_error(still, [1, -1], 20) == 1],
        ],
    )


@claim(
    "ML-godambe",
    UNCHECKABLE,
    "Peskun order is necessary for Godambe–Heyde order. This cites a report that we have not read, "
    "and which may define the order differently.",
)
def godambe() -> Findings:
    theta = symbols("theta", positive=True)
    rates = {(i, j): (1, 1, theta)[j] for i in range(3) for j in range(3) if i != j}
    plain, busier = eo.Generator(rates), eo.Generator(rates | {(0, 1): 2, (1, 0): 2})
    gap = eo.godambe_variance(busier, F, theta) - eo.godambe_variance(plain, F, theta)
    square = 2 * (theta + 2) * (theta + 3) * (F[0] - F[1]) ** 2 / (F[0] + F[1] - 2 * F[2]) ** 2
    yield aside(
        proved(
            "Take V = E[e²]/E[∂e/∂θ]² with e = GS. Let G jump to each state at its weight (1, 1, θ), and let "
            "G′ add the rate 1 between states 0 and 1. For every θ and S, V(G′) − V(G) "
            "is a positive multiple of a square.",
            identical(gap, square),
        )
    )
    G, G_prime = plain.subs({theta: 1}), busier.subs({theta: 1})
    yield overreach(
        example(
            "G, which has the smaller V, Peskun-dominates G′. At θ = 1 the order is the reverse.",
            eo.dominates(G, G_prime, "peskun"),
            given=eo.dominates(G_prime, G, "peskun"),
        )
    )


@claim("ML-def1", HOLDS, "Definition: P is at least as efficient as Q if v(f, P) ≤ v(f, Q) for all f.")
def definition_1() -> Findings:
    for reversible in (True, False):
        yield equivalent(
            "eo.dominates agrees with a test of the variance forms.",
            pairs(reversible),
            eo.dominates,
            efficiency,
        )
    backward = ROTATION.reversal()
    yield aside(
        example(
            "It is only a preorder: the rotation of 3 states ties with its reversal.",
            [eo.dominates(ROTATION, backward), eo.dominates(backward, ROTATION)],
            given=ROTATION.matrix != backward.matrix,
        )
    )
