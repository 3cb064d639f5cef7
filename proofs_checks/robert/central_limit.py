"""Robert, section 1: conditions for a central limit theorem"""

from itertools import combinations, product

from sympy import Expr, Matrix, Poly, Rational, diag, pi, symbols

import exactorder as eo
from proofs_checks.cases import COIN, kernels, some_function
from proofs_checks.claims import CORRECTED, HOLDS, claim
from proofs_checks.evidence import Findings, aside, corrected, example, fails, proved, searched, tried
from proofs_checks.forms import at_most, centred, identity, inner, is_aperiodic, laplacian, poisson
from proofs_checks.robert.definitions import has_doeblin, is_phi_mixing
from proofs_checks.symbolic import H, identical, three_states, two_states


def has_normal_exponent(P: eo.Kernel, f: Matrix) -> list[bool]:
    """Whether the top eigenvalue of ``P·diag(exp(s·f))`` is ``1 + v·s²/2 + O(s³)``, for centred f.

    For an aperiodic chain ``E exp(s·S_n)`` grows as its n-th power, so ``S_n/√n`` tends to ``N(0, v)``.
    """
    z, tilts = symbols("z"), symbols(f"x:{len(f)}")
    chi = Poly((z * identity(P) - P.matrix * diag(*tilts)).det("laplace"), z, *tilts)
    # The term z^k·Π x_i^m_i, with x_i = exp(s·f_i), is z^k·exp(s·m·f). Differentiate at z = 1 and s = 0.
    terms = [(c, k, f.dot(m)) for (k, *m), c in chi.terms()]
    by_z, by_s = sum(c * k for c, k, _ in terms), sum(c * x for c, _, x in terms)
    twice_by_s = sum(c * x**2 for c, _, x in terms)
    return [identical(by_s, 0), identical(twice_by_s, -by_z * eo.asymptotic_variance(P, f))]


def some_normal_exponent(P: eo.Kernel) -> list[bool]:
    return has_normal_exponent(P, centred(P, some_function(P)))


def squared_ratio(law: dict[Expr, Expr]) -> Expr:
    """``(σ/E|S|)²`` for a centred S."""
    return sum(p * s**2 for s, p in law.items()) / sum(p * abs(s) for s, p in law.items()) ** 2


@claim(
    "R-tierney-clt", HOLDS, "Uniform ergodicity implies a central limit theorem. We check its finite form."
)
def uniform_ergodicity() -> Findings:
    P = three_states("a", reversible=False)
    yield proved(
        "E exp(s·Sₙ) grows as (1 + v·s²/2 + …)ⁿ, by the top eigenvalue of P·diag(exp(s·f)). That is the "
        "normal limit. All irreducible aperiodic chains on 3 states.",
        has_normal_exponent(P, laplacian(P) * H),
    )
    yield searched("Aperiodic chains are uniformly ergodic.", has_doeblin, is_aperiodic, 2, reversible=False)


@claim("R-1.1", CORRECTED, "If Σ α(n)^((γ − 2)/γ) is finite, then Sₙ is asymptotically normal.")
def davydov() -> Findings:
    P, f = eo.Kernel([["1/2", 0, "1/2"], [1, 0, 0], [0, 1, 0]]), [0, -1, 1]
    yield example(
        "[1/2 0 1/2; 1 0 0; 0 1 0] mixes geometrically. With f = (0, −1, 1) its sums telescope: v = 0, "
        "and Sₙ is −1, 0 or 1.",
        fails(at_most(eo.asymptotic_variance(P, f), 0)),
        given=[is_phi_mixing(P), set(eo.mixing.sum_distribution(P, f, 30)) == {-1, 0, 1}],
    )
    P = two_states()
    yield aside(
        proved(
            "That is the smallest: on 2 states, v > 0 unless f is constant or the chain is periodic.",
            eo.prove(eo.asymptotic_variance(P, [1, 0]) > 0, where=[P, P.matrix.trace() > 0]),
        )
    )
    yield corrected(
        tried(
            "The limit is N(0, v), so v > 0 is needed. The exponent is as in R-tierney-clt.",
            kernels(False, 4),
            some_normal_exponent,
            given=is_phi_mixing,
        )
    )


@claim("R-1.2", CORRECTED, "If limsup σₙ/E|Sₙ| < √(π/2), then Sₙ is asymptotically normal.")
def peligrad() -> Findings:
    steps = {(i, i + 1): 1 for i in range(1, 5)} | {(0, 1): "2/3", (5, 0): "1/3", (5, 1): "2/3"}
    P, h, f = eo.Kernel(steps), [0, 5, 9, -9, -5, 0], [0, 5, 4, -18, 4, 5]
    limit_law: dict[Expr, Expr] = {}
    for i, j in product(range(6), repeat=2):
        limit_law[h[j] - h[i]] = limit_law.get(h[j] - h[i], 0) + P.pi[i] * P.pi[j]
    ratio, below_half_pi = squared_ratio(limit_law), Rational(157, 100)
    yield example(
        f"An aperiodic chain on 6 states has Sₙ = h(Xₙ) − h(X₀), so |Sₙ| ≤ {max(limit_law)} and v = 0. "
        f"Its squared ratio tends to {ratio}, which is below π/2.",
        fails(at_most(eo.asymptotic_variance(P, f), 0)),
        given=[
            [f[j] == h[j] - h[i] for i, j in product(range(6), repeat=2) if P.matrix[i, j]],
            [is_aperiodic(P), at_most(ratio, below_half_pi), below_half_pi < pi / 2],
            set(eo.mixing.sum_distribution(P, f, 40)) == set(limit_law),
        ],
    )
    yield aside(
        proved(
            "That is the smallest. If h takes 4 values, with the chances pᵢ, Cauchy–Schwarz puts the limit at or above "
            "3/(2 − 2Σpᵢ³) ≥ 8/5 > π/2. With 5 values on 5 states, the chain is a cycle.",
            gini_identities(),
            Rational(8, 5) > pi / 2,
        )
    )
    ratios = {n: squared_ratio(eo.mixing.sum_distribution(COIN, [1, -1], n)) for n in range(2, 41, 2)}
    yield corrected(
        example(
            "The test needs ≤. For fair coin tosses the squared ratio tends to π/2 itself: it lies between π/2 "
            "and (1 + 1/n)·π/2 at each even n ≤ 40.",
            [pi / 2 < ratio < (1 + Rational(1, n)) * pi / 2 for n, ratio in ratios.items()],
        )
    )
    yield corrected(
        tried(
            "It also needs σₙ → ∞, which here is v > 0. The exponent is then as in R-tierney-clt.",
            kernels(False, 4),
            some_normal_exponent,
            given=lambda P: is_aperiodic(P) and eo.asymptotic_variance(P, some_function(P)) > 0,
        )
    )


def gini_identities() -> list[bool]:
    """For ascending h, ``E|h − h′| = 2·E[hu]``. The midranks u have mean 0 and variance ``(1 − Σp³)/3``."""
    h, (a, b, c) = symbols("h:4"), symbols("p:3")
    p = [a, b, c, 1 - a - b - c]
    u = [sum(p[:i]) - sum(p[i + 1 :]) for i in range(4)]
    distance = 2 * sum(p[i] * p[j] * (h[j] - h[i]) for i, j in combinations(range(4), 2))
    return [
        identical(distance, 2 * sum(p[i] * h[i] * u[i] for i in range(4))),
        identical(sum(p[i] * u[i] for i in range(4)), 0),
        identical(3 * sum(p[i] * u[i] ** 2 for i in range(4)), 1 - sum(x**3 for x in p)),
    ]


@claim("R-phi-clt", HOLDS, "Under φ-mixing, γ₀ + 2Σγₖ converges absolutely to the variance of the limit.")
def phi_series() -> Findings:
    def converges(P: eo.Kernel) -> list[bool]:
        f, lags = centred(P, some_function(P)), range(1, 7)
        gammas = [eo.autocovariance(P, f, k) for k in lags]
        tail = 2 * inner(P, f, P.matrix ** (lags[-1] + 1) * poisson(P, f))
        return [
            inner(P, f, f) + 2 * sum(gammas) + tail == eo.asymptotic_variance(P, f),
            *(abs(gammas[k - 1]) <= 2 * eo.mixing.phi(P, k) * max(map(abs, f)) ** 2 for k in lags),
        ]

    yield tried(
        "|γₖ| ≤ 2φ(k)·max f² for k ≤ 6, and the sum up to there falls short of v by 2<f, P⁷g>, with (I − P)g = f.",
        kernels(),
        converges,
        given=is_phi_mixing,
    )


@claim("R-rho-clt", HOLDS, "ϱ-mixing with a growing variance implies a central limit theorem.")
def rho_limit() -> Findings:
    def applies(P: eo.Kernel) -> bool:
        return not at_most(1, eo.mixing.rho(P, 2)) and eo.asymptotic_variance(P, some_function(P)) > 0

    yield tried(
        "If ϱ(2) < 1 and v > 0, the chain is aperiodic and the exponent is as in R-tierney-clt.",
        kernels(False, 4),
        lambda P: [is_aperiodic(P), some_normal_exponent(P)],
        given=applies,
    )
