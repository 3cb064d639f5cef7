"""Mira and Leisen, section 2.1: Peskun and Tierney order"""

from functools import partial

import sympy
from sympy import symbols

import exactorder as eo
from proofs_checks.cases import kernels, pairs, pairs_with_a_transient_state
from proofs_checks.claims import HOLDS, claim
from proofs_checks.evidence import Findings, equivalent, example, overreach, proved, searched, tried
from proofs_checks.forms import covariance, efficiency, peskun, tierney
from proofs_checks.identities import difference_is_squares, variance_gap_is_squares
from proofs_checks.polynomials import orders_on_cubics
from proofs_checks.symbolic import WEIGHTS


def against_lazy_autoregression() -> tuple[eo.Verdict, eo.Verdict]:
    """A chain Tierney-dominates the one that follows it only some of the time."""
    P, hold = eo.general.autoregression("-1/2", 1), symbols("hold", positive=True)
    return orders_on_cubics(P, eo.samplers.lazy(P, hold), where=hold < 1)


@claim("ML-def2", HOLDS, "Definition: P Peskun-dominates Q if no entry of P off the diagonal is below Q's.")
def definition_2() -> Findings:
    yield equivalent(
        "eo.dominates agrees with the entries.", pairs(False), partial(eo.dominates, order="peskun"), peskun
    )


@claim("ML-thm1", HOLDS, "For reversible chains, Peskun order implies efficiency order.")
def theorem_1() -> Findings:
    yield proved(
        "v(f, Q) − v(f, P) is a sum of squares with the weights πᵢ(Pᵢⱼ − Qᵢⱼ) and πᵢQᵢⱼ. "
        "All reversible irreducible pairs on 3 states.",
        variance_gap_is_squares(eo.Kernel),
    )
    yield tried("The difference of the variance forms is semidefinite.", pairs(), efficiency, given=peskun)
    yield overreach(searched("The same without reversibility.", eo.dominates, given=peskun, reversible=False))


@claim("ML-metropolis", HOLDS, "Metropolis–Hastings Peskun-dominates every reversible rule for its proposal.")
def metropolis() -> Findings:
    r, back = symbols("r back", positive=True)
    yield proved(
        "Detailed balance gives a(r) = r·a(1/r), and if both are at most 1 then a(r) ≤ min(1, r).",
        eo.prove(r * back <= sympy.Min(1, r), where=[back <= 1, r * back <= 1]),
    )
    yield proved(
        "It dominates Barker's rule for every target on 3 states.",
        eo.dominates(eo.samplers.metropolis(WEIGHTS), eo.samplers.barker(WEIGHTS), "peskun"),
    )

    def beats_other_rules(proposal: eo.Kernel) -> list[bool]:
        target = range(1, len(proposal.states) + 1)
        best = eo.samplers.metropolis(target, proposal.matrix)
        rules = "r/(1 + r)", "min(1, r)/2"
        return [peskun(best, eo.samplers.hastings(target, proposal.matrix, rule)) for rule in rules]

    yield tried(
        "It dominates two other rules, with each chain as the proposal.", kernels(), beats_other_rules
    )


@claim("ML-def3", HOLDS, "Definition: Tierney order is Peskun order at almost every state.")
def definition_3() -> Findings:
    cases = pairs_with_a_transient_state()
    yield equivalent(
        "eo.dominates agrees with the entries.", cases, partial(eo.dominates, order="tierney"), tierney
    )
    P, Q = eo.Kernel([[1, 0], ["1/2", "1/2"]]), eo.Kernel([[1, 0], [1, 0]])
    yield overreach(
        example(
            "The two orders are the same. They differ on [1 0; 1/2 1/2] and [1 0; 1 0].",
            eo.dominates(P, Q, "peskun"),
            given=eo.dominates(P, Q, "tierney"),
        )
    )


@claim("ML-thm2", HOLDS, "For reversible chains on any space, Tierney order implies efficiency order.")
def theorem_2() -> Findings:
    yield tried("The variance forms are in order.", pairs_with_a_transient_state(), efficiency, given=tierney)
    _, is_more_efficient = against_lazy_autoregression()
    yield proved(
        "On the line, for cubics f, a Gaussian autoregression beats each lazy version.", is_more_efficient
    )


@claim("ML-thm3", HOLDS, "If P Tierney-dominates Q, then Q − P is a positive operator.")
def theorem_3() -> Findings:
    yield proved(
        "<f, (Q − P)f> = ½ Σ πᵢ(Pᵢⱼ − Qᵢⱼ)(fᵢ − fⱼ)². All pairs on 3 states, reversible or not.",
        difference_is_squares(eo.Kernel),
    )
    for cases in (pairs(False), pairs_with_a_transient_state()):
        yield tried("Q − P is positive.", cases, covariance, given=tierney)
    is_positive, _ = against_lazy_autoregression()
    yield proved(
        "On the line, it is positive on cubics for an autoregression and each lazy version.", is_positive
    )
