"""Robert, section 2: renewal, and replacement by independent draws"""

from itertools import product

from sympy import Eq, Expr, Matrix, diag, subsets, symbols, zeros

import exactorder as eo
from proofs_checks.cases import COIN, kernels, some_function
from proofs_checks.claims import CORRECTED, HOLDS, UNCHECKABLE, claim
from proofs_checks.evidence import (
    Findings,
    aside,
    corrected,
    example,
    fails,
    overreach,
    proved,
    searched,
    tried,
)
from proofs_checks.forms import at_most, equal, identity, is_aperiodic
from proofs_checks.robert.definitions import deviation, printed_beta
from proofs_checks.symbolic import F, identical, two_states

SMALL_SET = 0, 1


def block_lengths(P: eo.Kernel, *lengths: int) -> Expr:
    """The chance that the successive blocks between visits to ``SMALL_SET`` have these lengths."""
    inside = diag(*(int(state in SMALL_SET) for state in P.states))
    law = Matrix([P.pi]) * inside / sum(P.pi[i] for i in SMALL_SET)
    for length in lengths:
        for visited in [identity(P) - inside] * (length - 1) + [inside]:
            law *= P.matrix * visited
    return sum(law)


def is_minorized(P: eo.Kernel) -> bool:
    return bool(0 < eo.mixing.minorization(P, 1, SMALL_SET).epsilon < 1)


@claim("R-blocks", HOLDS, "The blocks between visits to an atom A are independent, with one law.")
def blocks() -> Findings:
    a, b, c, d = symbols("a b c d", positive=True)
    P = eo.Kernel([[a, b, 1 - a - b], [a, b, 1 - a - b], [c, d, 1 - c - d]])
    yield proved(
        "Two successive lengths, up to 3, are independent, and a block's variance over its mean length is v. "
        "All chains on 3 states with an atom of 2.",
        [
            identical(block_lengths(P, m, n), block_lengths(P, m) * block_lengths(P, n))
            for m, n in product((1, 2, 3), repeat=2)
        ],
        identical(eo.mixing.regeneration(P, F, SMALL_SET).variance, eo.asymptotic_variance(P, F)),
    )
    yield overreach(
        searched(
            "Any set will do. Take A = {0, 1}.",
            lambda P: equal(block_lengths(P, 1, 1), block_lengths(P, 1) ** 2),
            reversible=False,
        )
    )


@claim("R-atoms", HOLDS, "Every Harris recurrent chain has an atom. We check finite chains.")
def atoms() -> Findings:
    def every_state_is_one(P: eo.Kernel) -> list[bool]:
        tours = [eo.mixing.regeneration(P, some_function(P), [state]) for state in P.states]
        return [tour.epsilon == tour.mean_length * mass == 1 for tour, mass in zip(tours, P.pi, strict=True)]

    yield tried("Each state is one, and its mean return time is 1/π.", kernels(), every_state_is_one)


@claim("R-split", HOLDS, "Where P ≥ α·ν on A, a draw from ν or else from (P − α·ν)/(1 − α) creates an atom.")
def split() -> Findings:
    def splits(P: eo.Kernel) -> list[bool]:
        found, f = eo.mixing.minorization(P, 1, SMALL_SET), some_function(P)
        alpha, nu = found.epsilon, Matrix([found.nu])
        return [
            *(found.residual[i, :] == (P.matrix[i, :] - alpha * nu) / (1 - alpha) for i in SMALL_SET),
            min(found.residual) >= 0,
            alpha == sum(min(P.matrix[i, j] for i in SMALL_SET) for j in P.states),
            eo.mixing.regeneration(P, f, SMALL_SET).variance == eo.asymptotic_variance(P, f),
        ]

    yield tried(
        "With the best α = Σⱼ minᵢ Pᵢⱼ, the residual is a kernel, and the split chain's tours give v.",
        kernels(),
        splits,
        given=is_minorized,
    )


@claim(
    "R-minorization", CORRECTED, "Some r, ε, A and ν have Pʳ(x, E) > ε·ν(E) for all x in A and all sets E."
)
def minorization() -> Findings:
    def sides(P: eo.Kernel) -> list[tuple[Expr, Expr]]:
        found = eo.mixing.minorization(P, 1, SMALL_SET)
        nu = Matrix(found.nu)
        return [
            (sum(P.matrix[x, j] for j in E), found.epsilon * sum(nu[j] for j in E))
            for E, x in product(subsets(P.states), SMALL_SET)
        ]

    chance, floor = sides(COIN)[0]
    yield example(f"For any chain, the empty set asks for {chance} > {floor}.", fails(at_most(chance, floor)))
    yield corrected(
        tried(
            "It holds with ≥.", kernels(False, 4), lambda P: [x >= y for x, y in sides(P)], given=is_minorized
        )
    )


@claim(
    "R-coupling",
    CORRECTED,
    "A copy that is independent of the past can be made to differ with probability β(n).",
)
def coupling() -> Findings:
    yield searched(
        "So the printed β of a mixing chain is at most 1.",
        lambda P: at_most(printed_beta(P, 1), 1),
        given=is_aperiodic,
        reversible=False,
    )

    def couples(P: eo.Kernel) -> list[bool]:
        joint, D = eo.mixing.coupling(P, 2).joint, deviation(P, 2)
        with_chain, with_copy = zeros(*D.shape), zeros(*D.shape)
        for (start, later, copy), p in joint.items():
            with_chain[start, later] += p
            with_copy[start, copy] += p
        return [
            with_copy == Matrix(P.pi) * Matrix(P.pi).T == with_chain - D,
            sum(p for (_, later, copy), p in joint.items() if later != copy) == printed_beta(P, 2) / 2,
        ]

    yield corrected(
        tried(
            "With the factor ½ in β, a Y that is independent of X₀ differs from Xₙ with probability β(n), here at "
            "n = 2. Copies that meet can stay together, so this covers k ≥ n. For k > n it is β(n + 1).",
            kernels(),
            couples,
        )
    )


@claim(
    "R-iid", CORRECTED, "N steps are worth about (1 − β(1))·N independent draws. We read this as a variance."
)
def effective_size() -> Findings:
    yield searched(
        "They are worth at least that, even with the larger, printed β.",
        lambda P: eo.dominates(P, eo.samplers.iid(P.pi), cost=(1 - printed_beta(P, 1), 1)),
        given=lambda P: is_aperiodic(P) and printed_beta(P, 1) < 1,
    )
    x = symbols("x", real=True)
    P, f = eo.Kernel({(0, 1): (1 - x) / 2, (1, 0): (1 - x) / 2}), [1, -1]
    yield corrected(
        proved(
            "They are worth N·Var f/v, which β does not determine. The symmetric chain on 2 states with the "
            "eigenvalue λ has β = |λ|/2, and is worth N·(1 − λ)/(1 + λ): N/3 at λ = 1/2, and 3N at −1/2.",
            eo.prove(Eq(eo.mixing.beta(P, 1), abs(x) / 2), where=P),
            identical(eo.mixing.clt(P, f).effective_fraction, (1 - x) / (1 + x)),
            identical(eo.autocovariance(P, f, 0) / eo.asymptotic_variance(P, f), (1 - x) / (1 + x)),
        )
    )


@claim(
    "R-estimate-beta",
    UNCHECKABLE,
    "Estimating β from a run is an open question. That is no statement to test.",
)
def estimating_beta() -> Findings:
    P = two_states()
    yield aside(
        proved(
            "For a known chain it can be computed. On 2 states, β = 2π₀π₁·|1 − P₀₁ − P₁₀|.",
            eo.prove(Eq(eo.mixing.beta(P, 1), 2 * P.pi[0] * P.pi[1] * abs(P.matrix.trace() - 1)), where=P),
        )
    )
