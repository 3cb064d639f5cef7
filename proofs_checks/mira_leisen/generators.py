"""Mira and Leisen, sections 3 and 3.1: continuous time, and Peskun order"""

from functools import partial

from sympy import integrate, oo, subsets, symbols

import exactorder as eo
from proofs_checks.cases import (
    generator_pairs,
    generators,
    reducible_generator_pairs,
    some_function,
    top_rate,
)
from proofs_checks.claims import CORRECTED, HOLDS, claim
from proofs_checks.evidence import Findings, aside, corrected, equivalent, example, proved, tried
from proofs_checks.forms import (
    covariance,
    efficiency,
    efficiency_on_common_range,
    identity,
    inner,
    peskun,
    squares,
    variance_form,
)
from proofs_checks.identities import difference_is_squares, variance_gap_is_squares
from proofs_checks.symbolic import H, identical, three_states, two_states


@claim("ML-generator", CORRECTED, "A generator has zero row sums, and positive entries off the diagonal.")
def signs() -> Findings:
    path = eo.Generator([[-1, 1, 0], [1, -2, 1], [0, 1, -1]])
    yield example(
        "The walk on a path of 3 states is a reversible chain with a rate of 0.",
        path.matrix[0, 2] > 0,
        given=eo.is_reversible(path),
    )
    t = symbols("t", positive=True)
    slopes = path.discretize(t).matrix.diff(t).subs(t, 0)
    yield corrected(
        example(
            "The entries are non-negative. They are the slopes of the transition probabilities at time 0.",
            [slopes == path.matrix, [slopes[i, j] >= 0 for i in path.states for j in path.states if i != j]],
        )
    )


@claim(
    "ML-uniformise",
    HOLDS,
    "For ν at least every rate of leaving, I + G/ν is a kernel, and is reversible if G is.",
)
def uniformise() -> Findings:
    def is_reversible_kernel(G: eo.Generator) -> list:
        matrix = identity(G) + G.matrix / top_rate(G)
        return [min(matrix) >= 0, G.uniformize(top_rate(G)).matrix == matrix, eo.is_reversible(matrix)]

    yield tried("At the least such ν.", generators(True), is_reversible_kernel)
    G, nu = three_states("a", eo.Generator), symbols("nu", positive=True)
    P, f = G.uniformize(nu), G.matrix * H
    yield proved("It is reversible for every ν. All reversible G on 3 states.", eo.is_reversible(P))
    yield aside(
        proved(
            "For these, v(f, I + G/ν) = ν·v(f, G) − <f, f>.",
            identical(eo.asymptotic_variance(P, f), nu * eo.asymptotic_variance(G, f) - inner(G, f, f)),
        )
    )


@claim("ML-ct-variance", HOLDS, "In continuous time, v(f, G) = −2<f, g> where Gg = f.")
def variance() -> Findings:
    G, g, t = two_states(eo.Generator), H[:2, :], symbols("t", positive=True)
    f = G.matrix * g
    yield proved(
        "That is twice the integral of the autocovariance. All chains on 2 states.",
        identical(2 * integrate(eo.autocovariance(G, f, t), (t, 0, oo)), -2 * inner(G, f, g)),
    )

    def is_the_variance(G: eo.Generator) -> bool:
        g = some_function(G)
        f = G.matrix * g
        return -2 * inner(G, f, g) == eo.discretization_limit(G, f) == eo.asymptotic_variance(G, f)

    yield tried("It is the limit of the variances of Riemann sums.", generators(), is_the_variance)


@claim("ML-ct-positive", HOLDS, "v(f, G) > 0 for every f ≠ 0 in the range of G.")
def positive_variance() -> Findings:
    G = three_states("a", eo.Generator, reversible=False)
    yield proved(
        "v(Gg, G) = Σ πᵢGᵢⱼ(gᵢ − gⱼ)², which is 0 only if Gg is. All irreducible chains on 3 states.",
        identical(eo.asymptotic_variance(G, G.matrix * H), 2 * squares(G, G.matrix, H)),
    )

    def is_definite(G: eo.Generator) -> list[bool]:
        return [minor > 0 for minor in eo.is_psd(variance_form(G)[1:, 1:]).minors()]

    yield tried("The variance form is definite, once constants are left out.", generators(), is_definite)


@claim("ML-def6", HOLDS, "Definition: G₁ Peskun-dominates G₂ if none of its rates is smaller.")
def definition_6() -> Findings:
    library = partial(eo.dominates, order="peskun")
    yield equivalent("eo.dominates agrees with the rates.", generator_pairs(False), library, peskun)


@claim("ML-def7", HOLDS, "Definition: the same on any space, for the rate into each set.")
def definition_7() -> Findings:
    def into_every_set(G1: eo.Generator, G2: eo.Generator) -> bool:
        gap = G1.matrix - G2.matrix
        return all(sum(gap[i, j] for j in A if j != i) >= 0 for i in G1.states for A in subsets(G1.states))

    library = partial(eo.dominates, order="tierney")
    yield equivalent(
        "eo.dominates agrees with every set.", generator_pairs(False, 4), library, into_every_set
    )


@claim("ML-thm9", HOLDS, "For reversible chains, if G₁ Peskun-dominates G₂ then G₂ − G₁ is positive.")
def theorem_9() -> Findings:
    yield proved(
        "<f, (G₂ − G₁)f> = ½ Σ πᵢ(G₁ − G₂)ᵢⱼ(fᵢ − fⱼ)². All pairs on 3 states, reversible or not.",
        difference_is_squares(eo.Generator),
    )
    yield tried("G₂ − G₁ is positive.", generator_pairs(), covariance, given=peskun)


@claim("ML-thm10", HOLDS, "For reversible chains, Peskun order orders v(f, G) on the common range.")
def theorem_10() -> Findings:
    yield proved(
        "v(f, G₂) − v(f, G₁) is a sum of squares with the weights πᵢ(G₁ − G₂)ᵢⱼ and πᵢ(G₂)ᵢⱼ. "
        "All reversible irreducible pairs on 3 states.",
        variance_gap_is_squares(eo.Generator),
    )
    yield tried("The variance forms are in order.", generator_pairs(), efficiency, given=peskun)
    yield tried(
        "So they are on the common range.", reducible_generator_pairs(), efficiency_on_common_range, peskun
    )
