"""Mira and Leisen, sections 3.2 and 3.3: covariance order in continuous time"""

from functools import partial

from sympy import Interval, Matrix, diag, ones, oo, symbols

import exactorder as eo
from proofs_checks.cases import generator_pairs, reducible_generator_pairs, top_rate
from proofs_checks.claims import CORRECTED, HOLDS, claim
from proofs_checks.evidence import (
    Finding,
    Findings,
    aside,
    corrected,
    equivalent,
    example,
    inline,
    overreach,
    proved,
    searched,
    tried,
)
from proofs_checks.forms import (
    at_most,
    covariance,
    efficiency,
    efficiency_on_common_range,
    laplacian,
    ordered_eigenvalues,
)
from proofs_checks.identities import variance_gap_identity
from proofs_checks.polynomials import X, orders_on_cubics


def jumps(P: eo.Kernel) -> eo.Generator:
    """``P − I``: the steps of P, at rate 1."""
    return eo.Generator(-laplacian(P))


@claim("ML-def8", HOLDS, "Definition: G₁ dominates G₂ in covariance order if G₂ − G₁ is positive.")
def definition_8() -> Findings:
    library = partial(eo.dominates, order="covariance")
    yield equivalent(
        "eo.dominates agrees with a test of G₂ − G₁.", generator_pairs(False), library, covariance
    )


@claim("ML-def9", HOLDS, "Definition: the same on any space, for bounded rates.")
def definition_9() -> Findings:
    def uniformised(G1: eo.Generator, G2: eo.Generator) -> eo.Verdict:
        rate = top_rate(G1, G2)
        return eo.dominates(G1.uniformize(rate), G2.uniformize(rate), "covariance")

    yield equivalent("It is the order of I + G₁/ν and I + G₂/ν.", generator_pairs(), covariance, uniformised)


@claim("ML-ct-partial-order", CORRECTED, "Covariance order on the generators that keep π is a partial order.")
def partial_order() -> Findings:
    def tie(P: eo.Kernel, Q: eo.Kernel) -> list[eo.Verdict]:
        return [
            eo.dominates(jumps(P), jumps(Q), "covariance"),
            eo.dominates(jumps(Q), jumps(P), "covariance"),
        ]

    def same(P: eo.Kernel, Q: eo.Kernel) -> bool:
        return P.matrix == Q.matrix

    yield searched(
        "If P − I and Q − I dominate each other, they are equal.", same, given=tie, reversible=False
    )
    yield corrected(searched("That is so for reversible chains with π > 0.", same, given=tie, denominator=2))


@claim(
    "ML-thm11", CORRECTED, "For reversible chains, covariance order is efficiency order on the common range."
)
def theorem_11() -> Findings:
    def converse(text: str, G1: eo.Generator, G2: eo.Generator) -> Finding:
        hypotheses = [eo.is_reversible(G1), eo.is_reversible(G2), efficiency_on_common_range(G1, G2)]
        return example(text, eo.dominates(G1, G2, "covariance"), given=hypotheses)

    def matching(size: int, *edges: tuple[int, int]) -> eo.Generator:
        rates = Matrix(size, size, lambda i, j: int((i, j) in edges or (j, i) in edges))
        return eo.Generator(rates - diag(*(rates * ones(size, 1))), pi=[1] * size)

    yield converse(
        "Efficiency implies covariance order. Smallest counterexample: G₁ = 0 and G₂ = [-1 1; 1 -1], "
        "whose common range is {0}.",
        matching(2),
        matching(2, (0, 1)),
    )
    yield converse(
        "It does if no state is absorbing. On 4 states, let G₁ join 0–1 and 2–3, and G₂ join 0–2 and 1–3.",
        matching(4, (0, 1), (2, 3)),
        matching(4, (0, 2), (1, 3)),
    )
    yield corrected(
        proved(
            "It holds for irreducible chains. With f = −G₁h, v(f, G₂) − v(f, G₁) is 2<h, (G₂ − G₁)h> plus squares, "
            "and likewise with the two exchanged. All such pairs on 3 states.",
            variance_gap_identity(eo.Generator),
        )
    )
    yield corrected(equivalent("The same.", generator_pairs(), covariance, efficiency))
    yield corrected(
        tried(
            "Covariance order implies efficiency order for reducible chains too.",
            reducible_generator_pairs(),
            efficiency_on_common_range,
            given=covariance,
        )
    )
    speed = symbols("speed", positive=True)
    G1, G2 = (eo.general.diffusion(c * (1 - X), c * 2 * X, X) for c in (speed, 1))
    regions = [verdict.region.as_set() for verdict in orders_on_cubics(G1, G2, where=speed > 0)]
    yield aside(
        proved(
            "On the half-line, for cubics f, a Cox–Ingersoll–Ross diffusion dominates another in either order "
            "just when it runs at least as fast.",
            regions == [Interval(1, oo)] * 2,
        )
    )


@claim("ML-thm12", HOLDS, "For reversible generators, covariance order puts all the eigenvalues in order.")
def theorem_12() -> Findings:
    yield tried("The spectra are in order.", generator_pairs(True, 4), ordered_eigenvalues, given=covariance)


@claim("ML-thm13", HOLDS, "For reversible generators, covariance order orders the suprema of the spectra.")
def theorem_13() -> Findings:
    yield tried(
        "The second eigenvalues are in order.",
        generator_pairs(True, 4),
        lambda G1, G2: at_most(eo.spectrum(G1)[1], eo.spectrum(G2)[1]),
        given=covariance,
    )
    fast, slow = eo.general.diffusion("3 - 3*x", "6*x", "x"), eo.general.diffusion("1 - x", "2*x", "x")
    gaps = eo.spectral_gap(fast), eo.spectral_gap(slow)
    yield aside(
        example(
            f"Two Cox–Ingersoll–Ross diffusions in covariance order have the suprema {-gaps[0]} and {-gaps[1]}.",
            gaps[0] >= gaps[1],
            given=eo.dominates(fast, slow, "covariance").holds,
        )
    )
    G1 = eo.Generator([[-3, 0, 3], [0, -3, 3], [3, 3, -6]])
    G2 = eo.Generator([[-2, 1, 1], [1, -2, 1], [1, 1, -2]])
    yield overreach(
        example(
            f"The kernels I + G/ν are Peskun ordered, as the proof says. Take G₁ = {inline(G1.matrix)} "
            f"and G₂ = {inline(G2.matrix)}.",
            eo.dominates(G1.uniformize(6), G2.uniformize(6), "peskun"),
            given=eo.dominates(G1, G2, "covariance"),
        )
    )
    yield aside(
        tried(
            "They are in covariance order, which is all that the proof needs.",
            generator_pairs(),
            lambda *pair: covariance(*(G.uniformize(top_rate(*pair)) for G in pair)),
            given=covariance,
        )
    )
