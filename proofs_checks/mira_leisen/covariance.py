"""Mira and Leisen, section 2.2: covariance order and Löwner order"""

from functools import partial
from itertools import permutations

from sympy import I, Matrix, im, ones, symbols

import exactorder as eo
from proofs_checks.cases import FLIP, Cases, kernels, pairs
from proofs_checks.claims import CORRECTED, HOLDS, UNCHECKABLE, claim
from proofs_checks.evidence import (
    Findings,
    aside,
    corrected,
    equivalent,
    example,
    fails,
    overreach,
    proved,
    searched,
    tried,
)
from proofs_checks.forms import (
    covariance,
    identity,
    inner,
    inverse_laplacian,
    laplacian,
    peskun,
    projection,
    squares,
)
from proofs_checks.symbolic import LAMBDAS, F, identical, three_states, with_eigenvalues


def incomparable(P: eo.Kernel, Q: eo.Kernel) -> bool:
    return not eo.dominates(P, Q, "peskun") and not eo.dominates(Q, P, "peskun")


def moebius_order(P: eo.Kernel, Q: eo.Kernel) -> eo.Verdict:
    h_P, h_Q = ((identity(K) + K.matrix) * inverse_laplacian(K) for K in (P, Q))
    return eo.is_psd(h_Q - h_P, pi=P.pi)


@claim("ML-zero-diagonal", HOLDS, "Peskun order cannot compare two different kernels with zero diagonals.")
def zero_diagonal() -> Findings:
    def applies(P: eo.Kernel, Q: eo.Kernel) -> bool:
        return P.matrix != Q.matrix and not any(P.matrix.diagonal()) and not any(Q.matrix.diagonal())

    yield searched("Neither dominates.", incomparable, given=applies, reversible=False)


@claim("ML-one-entry", HOLDS, "One entry out of order makes two kernels incomparable in Peskun order.")
def one_entry() -> Findings:
    def applies(P: eo.Kernel, Q: eo.Kernel) -> bool:
        gaps = sorted(P.matrix[i, j] - Q.matrix[i, j] for i, j in permutations(P.states, 2))
        return gaps[0] < 0 <= gaps[1] and gaps[-1] > 0

    yield searched("Neither dominates.", incomparable, given=applies, denominator=2, reversible=False)


@claim("ML-def4", HOLDS, "Definition: P dominates Q in covariance order if <f, (Q − P)f> ≥ 0 for centred f.")
def definition_4() -> Findings:
    def lag_one_form(P: eo.Kernel) -> Matrix:
        e, gamma = identity(P), partial(eo.autocovariance, P, lag=1)
        return Matrix(*e.shape, lambda i, j: gamma(e[:, i] + e[:, j]) - gamma(e[:, i] - e[:, j])) / 4

    yield equivalent(
        "eo.dominates agrees with a test of the autocovariances at lag 1.",
        pairs(False, 4),
        partial(eo.dominates, order="covariance"),
        lambda P, Q: eo.is_psd(lag_one_form(Q) - lag_one_form(P)),
    )


@claim("ML-L20", HOLDS, "Testing centred functions alone loses nothing.")
def centred_functions() -> Findings:
    P, Q = three_states("a", reversible=False), three_states("b", reversible=False)
    shifted, gap = F + symbols("c") * ones(3, 1), Q.matrix - P.matrix
    yield proved(
        "Adding a constant to f leaves <f, (Q − P)f> as it is. All pairs on 3 states.",
        identical(inner(P, shifted, gap * shifted), inner(P, F, gap * F)),
    )


@claim(
    "ML-partial-order",
    CORRECTED,
    'Covariance order is a partial order on reversible chains, being "symmetric, anti-reflexive and transitive".',
)
def partial_order() -> Findings:
    yield searched("If P dominates Q, then Q dominates P.", lambda P, Q: covariance(Q, P), given=covariance)
    yield example("No chain dominates itself. Take the flip [0 1; 1 0].", fails(covariance(FLIP, FLIP)))
    yield corrected(searched("It is reflexive.", lambda P: covariance(P, P)))
    yield corrected(
        searched(
            "It is antisymmetric, where π > 0.",
            lambda P, Q: P.matrix == Q.matrix,
            given=lambda P, Q: covariance(P, Q) and covariance(Q, P),
        )
    )
    orderings = (permutations([P, Q, eo.samplers.lazy(Q)]) for P, Q in pairs(True, 4).items[:12])
    triples = Cases("triples", [triple for group in orderings for triple in group])
    yield corrected(
        tried(
            "It is transitive.",
            triples,
            lambda P, Q, R: covariance(P, R),
            given=lambda P, Q, R: covariance(P, Q) and covariance(Q, R),
        )
    )


@claim("ML-thm4", HOLDS, "For reversible chains, Peskun order implies covariance order.")
def theorem_4() -> Findings:
    yield searched("Q − P is positive.", covariance, given=peskun)
    yield tried("The same.", pairs(), covariance, given=peskun)
    yield overreach(
        searched("The converse.", lambda P, Q: eo.dominates(P, Q, "peskun"), covariance, denominator=4)
    )


@claim("ML-laplacian", HOLDS, "The Laplacian I − P is a positive operator.")
def positive_laplacian() -> Findings:
    P = three_states("a", reversible=False)
    yield proved(
        "<f, (I − P)f> = ½ Σ πᵢPᵢⱼ(fᵢ − fⱼ)². All chains on 3 states.",
        identical(inner(P, F, laplacian(P) * F), squares(P, P.matrix, F)),
    )
    yield tried("I − P is positive.", kernels(), lambda P: eo.is_psd(laplacian(P), pi=P.pi))


@claim("ML-def5", HOLDS, "Definition: Löwner order. On the Laplacians it is covariance order.")
def definition_5() -> Findings:
    yield equivalent(
        "The difference of the Laplacians is positive just when eo.dominates says so.",
        pairs(),
        lambda P, Q: eo.is_psd(laplacian(P) - laplacian(Q), pi=P.pi),
        partial(eo.dominates, order="loewner"),
    )


@claim("ML-2.1", HOLDS, "Definition: a function of a self-adjoint operator acts on its spectrum.")
def functional_calculus() -> Findings:
    P, vectors = with_eigenvalues([1, *LAMBDAS], eo.Kernel)
    moments = [sum(w * x**k for x, w in eo.spectral_weights(P, F)) for k in range(3)]
    yield proved(
        "<f, Pᵏf> is the k-th moment of the spectral measure of f, for k ≤ 2, and P³v = λ³v. "
        "All reversible chains on 3 states.",
        [identical(moment, eo.autocovariance(P, F, k)) for k, moment in enumerate(moments)],
        [identical((P**3).matrix * v, x**3 * v) for x, v in zip([1, *LAMBDAS], vectors, strict=True)],
    )


@claim(
    "ML-thm5",
    UNCHECKABLE,
    "Löwner's theorem: the functions that keep the order are those that map the upper half-plane into "
    "itself. It speaks of all functions and all dimensions, so only instances are checked.",
)
def theorem_5() -> Findings:
    x, y = symbols("x", real=True), symbols("y", positive=True)
    z = x + I * y
    yield aside(
        proved(
            "(1 + z)/(1 − z) keeps the upper half-plane, and z² does so only where Re z > 0.",
            identical(im((1 + z) / (1 - z)), 2 * y / ((1 - x) ** 2 + y**2)),
            identical(im(z**2), 2 * x * y),
        )
    )
    yield aside(tried("(1 + x)/(1 − x) keeps the order.", pairs(), moebius_order, given=covariance))
    yield overreach(
        searched(
            "Squaring keeps the order, at least of positive kernels: take the lazy (I + P)/2 and (I + Q)/2.",
            lambda P, Q: covariance(eo.samplers.lazy(P) ** 2, eo.samplers.lazy(Q) ** 2),
            given=covariance,
        )
    )


@claim("ML-moebius", HOLDS, "Q ≥ P if and only if (I + Q)/(I − Q) ≥ (I + P)/(I − P), on centred functions.")
def moebius() -> Findings:
    yield equivalent("Both sides agree.", pairs(), covariance, moebius_order)
    yield tried(
        "The inverse that was used is right.",
        kernels(True),
        lambda P: laplacian(P) * inverse_laplacian(P) == identity(P) - projection(P),
    )
