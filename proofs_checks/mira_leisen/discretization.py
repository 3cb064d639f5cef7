"""Mira and Leisen, section 4: from discrete to continuous time"""

from sympy import Expr, Matrix, exp, log, symbols, zeros

import exactorder as eo
from proofs_checks.cases import generators, kernels, some_function
from proofs_checks.claims import HOLDS, claim
from proofs_checks.evidence import Findings, aside, example, overreach, proved, tried
from proofs_checks.forms import Chain, equal, inner
from proofs_checks.symbolic import BETAS, LAMBDAS, F, H, identical, three_states, two_states, with_eigenvalues

DELTA = symbols("Delta", positive=True)


def weight(P: Chain, f: Matrix, v: Matrix) -> Expr:
    """``<f, v>²`` once v has unit length."""
    return inner(P, f, v) ** 2 / inner(P, v, v)


@claim(
    "ML-semigroup",
    HOLDS,
    "exp(tG) is reversible if G is, with the same eigenvectors and the eigenvalues exp(tβ).",
)
def semigroup() -> Findings:
    G, vectors = with_eigenvalues([0, *BETAS], eo.Generator)
    P = G.discretize(DELTA).matrix
    flows = Matrix.diag(*G.pi) * P
    yield proved(
        "Detailed balance and each eigenvector, at every t. All reversible G on 3 states.",
        identical(flows, flows.T),
        [identical(P * v, exp(beta * DELTA) * v) for beta, v in zip([0, *BETAS], vectors, strict=True)],
    )


@claim("ML-3.6", HOLDS, "f = Σ <f, vᵢ>vᵢ. We read the eigenvectors vᵢ as orthonormal in L²(π).")
def expansion() -> Findings:
    G, vectors = with_eigenvalues([0, *BETAS], eo.Generator)
    yield proved(
        "All reversible G on 3 states.",
        [identical(G.matrix * v, beta * v) for beta, v in zip([0, *BETAS], vectors, strict=True)],
        identical(F, sum((inner(G, F, v) / inner(G, v, v) * v for v in vectors), zeros(3, 1))),
    )
    constant = Matrix([2, 2, 2])
    yield overreach(
        example(
            "Any scale will do. Take f = v₁ = (2, 2, 2).", equal(inner(G, constant, constant).cancel(), 1)
        )
    )


@claim(
    "ML-thm14",
    HOLDS,
    "For reversible P, v(f, P) = Σ (1 + λᵢ)/(1 − λᵢ)·<f, vᵢ>², over the eigenvalues below 1.",
)
def theorem_14() -> Findings:
    P, (_, *vectors) = with_eigenvalues([1, *LAMBDAS], eo.Kernel)
    spectral = sum((1 + x) / (1 - x) * weight(P, F, v) for x, v in zip(LAMBDAS, vectors, strict=True))
    yield proved(
        "All reversible irreducible chains on 3 states, with repeated eigenvalues too.",
        identical(eo.asymptotic_variance(P, F), spectral),
    )

    def agrees(P: eo.Kernel) -> eo.Verdict:
        f = some_function(P)
        spectral = sum((1 + x) / (1 - x) * w for x, w in eo.spectral_weights(P, f)[1:])
        return equal(spectral, eo.asymptotic_variance(P, f))

    yield tried("With exact algebraic eigenvalues.", kernels(True, 4), agrees)
    P, f = eo.samplers.lazy(eo.samplers.iid([1, 1, 1]), "1/4"), Matrix([1, -1, 0])
    x, v = eo.spectrum(P)[1], eo.asymptotic_variance(P, f)
    skewed = (1 + x) / (1 - x) * sum(weight(P, f, u) for u in (f, Matrix([1, 0, -1])))
    yield overreach(
        example(
            f"Any unit eigenvectors will do. At a repeated eigenvalue, two oblique ones give {skewed} for {v}.",
            equal(skewed, v),
        )
    )


@claim("ML-thm15", HOLDS, "For reversible G, v(f, G) = −2 Σ βᵢ<g, vᵢ>², where Gg = f.")
def theorem_15() -> Findings:
    G, (_, *vectors) = with_eigenvalues([0, *BETAS], eo.Generator)
    spectral = -2 * sum(beta * weight(G, H, v) for beta, v in zip(BETAS, vectors, strict=True))
    yield proved(
        "All reversible irreducible chains on 3 states.",
        identical(eo.asymptotic_variance(G, G.matrix * H), spectral),
    )

    def agrees(G: eo.Generator) -> eo.Verdict:
        g = some_function(G)
        spectral = -2 * sum(beta * w for beta, w in eo.spectral_weights(G, g))
        return equal(spectral, eo.asymptotic_variance(G, G.matrix * g))

    yield tried("With exact algebraic eigenvalues.", generators(True, 4), agrees)


@claim("ML-thm16", HOLDS, "For reversible G, Δ·v(f, exp(ΔG)) tends to v(f, G) as Δ tends to 0.")
def theorem_16() -> Findings:
    def converges(G: eo.Generator, f: Matrix) -> bool:
        return identical(eo.discretization_limit(G, f), eo.asymptotic_variance(G, f))

    yield proved(
        "The limit of the closed form in Δ, which solves no Poisson equation, is v(f, G). "
        "All reversible irreducible chains on 3 states.",
        converges(three_states("a", eo.Generator), F),
    )
    yield tried("The same.", generators(True), lambda G: converges(G, some_function(G)))
    yield aside(tried("G need not be reversible.", generators(), lambda G: converges(G, some_function(G))))

    G = two_states(eo.Generator)
    scaled = DELTA * eo.asymptotic_variance(eo.Kernel(G.discretize(DELTA).matrix), [1, 0])
    series = Matrix(eo.discretization_series(G, [1, 0], 2))
    expansion = scaled.series(DELTA, 0, 3).removeO()
    yield aside(
        proved(
            "The error is of order Δ². On 2 states, SymPy's series of the explicit kernel's variance starts with "
            "v(f, G) − <f, Gf>·Δ²/6, as eo.discretization_series does.",
            identical(expansion, series.dot([1, DELTA, DELTA**2])),
            identical(series[2], -inner(G, Matrix([1, 0]), G.matrix[:, 0]) / 6),
            series[1] == 0,
        )
    )
    fast, slow = (eo.Generator({(0, 1): rate, (1, 0): rate, (1, 2): 3, (2, 1): 3}) for rate in (8, 3))
    P, Q = (eo.Kernel(G.discretize(log(2)).matrix) for G in (fast, slow))
    yield overreach(
        example(
            "The order of two generators passes to exp(ΔG). Take paths with the rates (8, 3) and (3, 3), "
            "at Δ = log 2.",
            eo.dominates(P, Q, "covariance"),
            given=eo.dominates(fast, slow, "peskun"),
        )
    )
