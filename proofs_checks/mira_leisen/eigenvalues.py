"""Mira and Leisen, section 2.3: orders and eigenvalues"""

from sympy import discriminant

import exactorder as eo
from proofs_checks.cases import COIN, FLIP, kernels, pairs
from proofs_checks.claims import CORRECTED, HOLDS, UNCHECKABLE, claim
from proofs_checks.evidence import Findings, aside, corrected, example, overreach, searched, tried
from proofs_checks.forms import at_most, covariance, identity, is_aperiodic, ordered_eigenvalues, peskun


def has_real_spectrum(P: eo.Kernel) -> eo.Verdict:
    """A quadratic or cubic has only real roots unless its discriminant is negative."""
    return at_most(0, discriminant(P.matrix.charpoly()))


@claim("ML-real-spectrum", HOLDS, "A reversible kernel has real eigenvalues, and 1 is among them.")
def real_spectrum() -> Findings:
    yield searched("The characteristic polynomial has no negative discriminant.", has_real_spectrum)

    def has_real_roots(P: eo.Kernel) -> list[bool]:
        polynomial = P.matrix.charpoly().sqf_part()
        return [
            polynomial.count_roots() == polynomial.degree(),
            polynomial.eval(1) == 0,
            eo.spectrum(P)[0] == 1,
        ]

    yield tried("Sturm's count finds every root on the real line.", kernels(True), has_real_roots)


@claim(
    "ML-thm7",
    CORRECTED,
    "For reversible chains, Q − P ≥ 0 if and only if the sorted eigenvalues are in order.",
)
def theorem_7() -> Findings:
    def ordered_and_rational(P: eo.Kernel, Q: eo.Kernel) -> list:
        return [eo.dominates(P, Q, "eigenvalue"), [x.is_Rational for x in [*eo.spectrum(P), *eo.spectrum(Q)]]]

    def strictly_ordered(P: eo.Kernel, Q: eo.Kernel) -> list:
        return [eo.dominates(P, Q, "eigenvalue"), not any(ordered_eigenvalues(Q, P)[1:])]

    # Rational eigenvalues cost nothing in size, and let the hypothesis have a certificate too.
    yield searched(
        "Ordered rational eigenvalues give covariance order.", covariance, given=ordered_and_rational
    )
    yield searched("Strictly ordered eigenvalues do.", covariance, given=strictly_ordered)
    yield corrected(
        searched("Covariance order implies ordered eigenvalues.", ordered_eigenvalues, covariance)
    )
    yield corrected(tried("The same.", pairs(True, 4), ordered_eigenvalues, given=covariance))


@claim("ML-peskun-eigen", HOLDS, "For reversible chains, Peskun order puts all the eigenvalues in order.")
def peskun_eigenvalues() -> Findings:
    yield searched("The spectra are in order.", ordered_eigenvalues, given=peskun)
    yield tried("The same.", pairs(True, 4), ordered_eigenvalues, given=peskun)


@claim(
    "ML-compact",
    UNCHECKABLE,
    "The order of eigenvalues extends to compact operators. It speaks of all of them, so an instance is checked.",
)
def compact() -> Findings:
    P, Q = (eo.general.conjugate_gibbs("poisson-gamma", shape=2, rate=1) ** k for k in (2, 1))
    first, second = eo.spectrum(P, degree=8), eo.spectrum(Q, degree=8)
    yield aside(
        example(
            "Two steps of the Poisson–gamma Gibbs sampler dominate one, and the top 9 eigenvalues are in order.",
            [x <= y for x, y in zip(first, second, strict=True)],
            given=eo.dominates(P, Q, "covariance").holds,
        )
    )


@claim("ML-spectrum", CORRECTED, "A kernel has norm at most 1, so its spectrum lies in [−1, 1].")
def spectrum_in_interval() -> Findings:
    yield searched("The spectrum is real, reversible or not.", has_real_spectrum, reversible=False)
    yield corrected(
        tried(
            "The norm is at most 1, as I − P*P is positive. So the spectrum is in the unit disc.",
            kernels(),
            lambda P: eo.is_psd(identity(P) - (P.reversal() @ P).matrix, pi=P.pi),
        )
    )
    yield corrected(
        searched(
            "For reversible chains it is in [−1, 1].",
            lambda P: [[at_most(-1, x), at_most(x, 1)] for x in eo.spectrum(P)],
        )
    )


@claim(
    "ML-geometric", HOLDS, "A reversible, geometrically ergodic chain has its other eigenvalues away from ±1."
)
def geometric() -> Findings:
    def is_inside(P: eo.Kernel) -> list[bool]:
        return [not at_most(1, x**2) for x in eo.spectrum(P)[1:]]

    yield searched("They lie in (−1, 1) if the chain is aperiodic.", is_inside, given=is_aperiodic)
    P = eo.general.autoregression("-9/10", 1)
    yield example(
        f"On the line, the autoregression with coefficient −9/10 has the absolute gap "
        f"{(gap := eo.spectral_gap(P, absolute=True))}.",
        gap > 0,
    )


@claim("ML-thm8", HOLDS, "Covariance order orders the suprema of the spectra on centred functions.")
def theorem_8() -> Findings:
    def ordered_suprema(P: eo.Kernel, Q: eo.Kernel) -> eo.Verdict:
        return at_most(eo.spectrum(P)[1], eo.spectrum(Q)[1])

    yield tried("The second eigenvalues are in order.", pairs(True, 4), ordered_suprema, given=covariance)
    P, Q = (eo.general.conjugate_gibbs("beta-binomial", n=n, a=1, b=2) for n in (2, 5))
    tops = [1 - eo.spectral_gap(chain) for chain in (P, Q)]
    yield example(
        f"On [0, 1], the beta–binomial Gibbs samplers with 2 and 5 trials have the suprema {tops[0]} and {tops[1]}.",
        tops[0] <= tops[1],
        given=eo.dominates(P, Q, "covariance").holds,
    )
    yield overreach(
        example(
            "It orders the speeds of convergence. The flip dominates independent draws, and never converges.",
            at_most(eo.mixing.total_variation(FLIP, 10), eo.mixing.total_variation(COIN, 10)),
            given=covariance(FLIP, COIN),
        )
    )
