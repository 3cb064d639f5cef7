"""Mira and Leisen, section 2.2: Theorem 6 and its lemmas"""

from sympy import Interval, Matrix, S, symbols

import exactorder as eo
from proofs_checks.cases import FLIP, Cases, kernels, pairs, some_function
from proofs_checks.claims import CORRECTED, HOLDS, claim
from proofs_checks.evidence import (
    Findings,
    aside,
    corrected,
    equivalent,
    example,
    overreach,
    proved,
    searched,
    tried,
)
from proofs_checks.forms import (
    centred,
    covariance,
    efficiency,
    identity,
    inner,
    inverse_laplacian,
    laplacian,
    poisson,
    spectrum_at_most,
    squares,
)
from proofs_checks.identities import variance_gap_identity
from proofs_checks.polynomials import X, orders_on_cubics
from proofs_checks.symbolic import F, H, identical, three_states


@claim("ML-thm6", HOLDS, "For reversible irreducible chains, efficiency order is covariance order.")
def theorem_6() -> Findings:
    yield proved(
        "With f = (I − P)h, v(f, Q) − v(f, P) is 2<h, (Q − P)h> plus squares. Exchanging P and Q gives the "
        "converse. All reversible irreducible pairs on 3 states.",
        variance_gap_identity(eo.Kernel),
    )
    yield equivalent(
        "The variance forms are in order just when Q − P is positive.", pairs(), efficiency, covariance
    )
    a = symbols("a", real=True)
    orders = orders_on_cubics(eo.general.autoregression(a, 1), eo.general.autoregression("1/2", 1), a**2 < 1)
    yield proved(
        "On the line, for cubics f, the Gaussian autoregression with coefficient a dominates the one with 1/2 "
        "in either order just when |a| ≤ 1/2.",
        [verdict.region.as_set() == Interval(-S.Half, S.Half) for verdict in orders],
    )
    yield overreach(
        searched(
            "Covariance implies efficiency without reversibility.", eo.dominates, covariance, reversible=False
        )
    )
    yield overreach(searched("Or the converse.", covariance, given=efficiency, reversible=False))
    mixed = Cases("pairs", [(P, eo.samplers.mixture([Q, Q.reversal()])) for P, Q in pairs(False).items])
    yield aside(
        tried("If Q alone is reversible, covariance implies efficiency.", mixed, efficiency, covariance)
    )
    mixed = Cases("pairs", [(eo.samplers.mixture([P, P.reversal()]), Q) for P, Q in pairs(False).items])
    yield aside(tried("If P alone is, efficiency implies covariance.", mixed, covariance, efficiency))


@claim("ML-thm6-proof", CORRECTED, "In the proof, the spectrum of I − (1 − ε)P lies in the open (ε, 2 − ε).")
def open_interval() -> Findings:
    epsilon = symbols("epsilon", positive=True)
    _, lowest = eo.spectrum(FLIP)
    yield example(
        "The flip [0 1; 1 0] has the eigenvalue −1, which gives 2 − ε itself.",
        eo.prove(1 - (1 - epsilon) * lowest < 2 - epsilon, where=epsilon < 1).holds,
        given=spectrum_at_most(FLIP, -1),
    )

    def is_within(P: eo.Kernel) -> list[eo.Verdict]:
        K = identity(P) - (1 - epsilon) * P.matrix
        margins = K - epsilon * identity(P), (2 - epsilon) * identity(P) - K
        return [eo.is_psd(margin, pi=P.pi, where=epsilon < 1) for margin in margins]

    yield corrected(
        tried(
            "It lies in [ε, 2 − ε] for every ε, which is all that the proof needs.",
            kernels(True, 4),
            is_within,
        )
    )


@claim("ML-lem1", HOLDS, "For positive A, <g, Ag> is the maximum over f of 2<f, g> − <f, A⁻¹f>.")
def lemma_1() -> Findings:
    def shortfall_is_squares(P: eo.Kernel, f: Matrix, g: Matrix) -> bool:
        f, u = centred(P, f), poisson(P, f)
        shortfall = inner(P, g, laplacian(P) * g) - 2 * inner(P, f, g) + inner(P, f, u)
        return identical(shortfall, squares(P, P.matrix, u - g))

    yield proved(
        "The shortfall is a sum of squares in A⁻¹f − g, so it is 0 at f = Ag. "
        "All A = I − P, for reversible irreducible P on 3 states.",
        shortfall_is_squares(three_states("a"), F, H),
    )
    yield tried(
        "The same.", kernels(True), lambda P: shortfall_is_squares(P, some_function(P), Matrix(P.states))
    )


@claim("ML-cor1", HOLDS, "For positive definite A and B, if B⁻¹ ≤ A⁻¹ then A ≤ B.")
def corollary_1() -> Findings:
    yield tried(
        "A and B are Laplacians, on centred functions.",
        pairs(),
        lambda P, Q: eo.is_psd(laplacian(P) - laplacian(Q), pi=P.pi),
        given=lambda P, Q: eo.is_psd(inverse_laplacian(Q) - inverse_laplacian(P), pi=P.pi),
    )


@claim("ML-lem2", HOLDS, "v(f, P) = 2<f, g> − <f, f> = ‖g‖² − ‖Pg‖² where (I − P)g = f, reversible or not.")
def lemma_2() -> Findings:
    # eo.asymptotic_variance is this formula, so the variance comes from tours between visits to a state.
    def agrees_with_tours(P: eo.Kernel, g: Matrix) -> list[bool]:
        f = laplacian(P) * g
        v = eo.mixing.regeneration(P, f, [0]).variance
        return [
            identical(v, 2 * inner(P, f, g) - inner(P, f, f)),
            identical(v, inner(P, g, g) - inner(P, P.matrix * g, P.matrix * g)),
            identical(v, eo.asymptotic_variance(P, f)),
        ]

    yield proved(
        "Both equal the variance of a tour between visits to one state, over its mean length. "
        "All irreducible chains on 3 states.",
        agrees_with_tours(three_states("a", reversible=False), H),
    )
    yield tried("The same.", kernels(), lambda P: agrees_with_tours(P, some_function(P)))
    yield searched(
        "The same for periodic chains.",
        lambda P: agrees_with_tours(P, some_function(P)),
        given=lambda P: P.period > 1,
        reversible=False,
    )
    a = symbols("a", real=True)
    P, g = eo.general.autoregression(a, 1), X**2
    moved = a**2 * X**2 + 1 - a**2  # Pg
    yield proved(
        "On the line, v = ‖g‖² − ‖Pg‖² for g = x² and every Gaussian autoregression.",
        identical(eo.asymptotic_variance(P, g - moved), P.moment(g**2) - P.moment(moved**2)),
    )
