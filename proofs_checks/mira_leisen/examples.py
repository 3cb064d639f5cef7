"""Mira and Leisen, section 2.2: the two worked examples"""

from fractions import Fraction
from random import Random

from sympy import Matrix, Rational, symbols

import exactorder as eo
from proofs_checks.cases import kernels, law
from proofs_checks.claims import HOLDS, claim
from proofs_checks.evidence import Findings, aside, example, fails, overreach, proved, tried
from proofs_checks.forms import covariance, inner, squares
from proofs_checks.symbolic import F, identical

JOINT = Matrix([[12, 2, 1], [8, 4, 3], [4, 2, 4]]) / 40
PRINTED_P = [
    ["0.4416667", "0.3583333", "0.2"],
    ["0.3583333", "0.3861111", "0.2555556"],
    ["0.3", "0.3833333", "0.3166667"],
]
PRINTED_P_R = [
    ["0.3834722", "0.3732870", "0.2432407"],
    ["0.3732870", "0.3754475", "0.2512654"],
    ["0.3648611", "0.3768981", "0.2582407"],
]


def in_covariance_order_alone(P: eo.Kernel, Q: eo.Kernel) -> list:
    return [
        [eo.is_reversible(P), eo.is_reversible(Q), eo.dominates(P, Q, "covariance")],
        [fails(eo.dominates(P, Q, "peskun")), fails(eo.dominates(Q, P, "peskun"))],
    ]


def augmentation_and_sandwich() -> tuple[eo.Kernel, eo.Kernel]:
    R = eo.samplers.data_augmentation(JOINT.T)
    return eo.samplers.data_augmentation(JOINT), eo.samplers.sandwich(JOINT, R)


@claim("ML-toy", HOLDS, "The toy pair on 4 states is in covariance order, and incomparable in Peskun order.")
def toy() -> Findings:
    P = eo.Kernel([["0.3", "0.3", "0.2", "0.2"]] * 2 + [["0.2", "0.2", "0.3", "0.3"]] * 2)
    f = Matrix([1, 1, -1, -1])
    Q = eo.Kernel(P.matrix + f * f.T / 10)
    yield example(
        f"The spectra are {eo.spectrum(P)} and {eo.spectrum(Q)}. At f = (1, 1, −1, −1) the variances are "
        f"{eo.asymptotic_variance(P, f)} and {eo.asymptotic_variance(Q, f)}.",
        [in_covariance_order_alone(P, Q), P.pi == Q.pi == (Rational(1, 4),) * 4],
    )


@claim("ML-sandwich", HOLDS, "A reversible step R on y improves data augmentation, in covariance order.")
def sandwich() -> Findings:
    joint, flow = Matrix(3, 2, symbols("j:6", positive=True)), symbols("c", positive=True)
    masses = [sum(joint[:, y]) for y in (0, 1)]
    R = eo.Kernel({(0, 1): flow / masses[0], (1, 0): flow / masses[1]})
    P, P_R = eo.samplers.data_augmentation(joint), eo.samplers.sandwich(joint, R)
    given_y = Matrix([joint[:, y].dot(F) / masses[y] for y in (0, 1)])
    yield proved(
        "<f, (P − P_R)f> is R's sum of squares in E[f | y]. All 3×2 joint laws, and all R.",
        identical(inner(P, F, (P.matrix - P_R.matrix) * F), squares(R, R.matrix, given_y)),
    )

    def improves(R: eo.Kernel) -> eo.Verdict:
        random = Random(3)
        joint = Matrix([[mass * p for p in law(random, 4)] for mass in R.pi]).T
        return covariance(eo.samplers.sandwich(joint, R), eo.samplers.data_augmentation(joint))

    yield tried("P − P_R is positive, with each chain as R.", kernels(True), improves)
    yield aside(tried("R need not be reversible.", kernels(False), improves))


@claim("ML-da", HOLDS, "In the 3×3 example, P_R dominates P in covariance order, and Peskun order is silent.")
def augmentation() -> Findings:
    P, P_R = augmentation_and_sandwich()
    yield example(
        f"Both are rebuilt from the joint law. π = {P.pi} and P_R = P².",
        [in_covariance_order_alone(P_R, P), P_R.matrix == P.matrix**2, [8 * p for p in P.pi] == [3, 3, 2]],
    )
    gap = P.matrix - P_R.matrix
    yield overreach(example("P − P_R is semidefinite without the weights π.", eo.is_psd(gap + gap.T)))


@claim("ML-da-decimals", HOLDS, "The 18 printed entries of P and P_R.")
def decimals() -> Findings:
    exact = [entry for chain in augmentation_and_sandwich() for entry in chain.matrix]
    printed = [Fraction(entry) for row in PRINTED_P + PRINTED_P_R for entry in row]
    matches = [round(Fraction(x.p, x.q), 7) == y for x, y in zip(exact, printed, strict=True)]
    yield example(f"{sum(matches)} of {len(matches)} are the exact entry, rounded to 7 places.", matches)
    P, P_R = eo.Kernel(PRINTED_P, rounded=True), eo.Kernel(PRINTED_P_R, rounded=True)
    yield aside(
        example(
            f"Each printed row of P_R sums to {float(sum(printed[9:12]))}, so the tables need rounded=True. "
            "They then give the same order.",
            [
                eo.dominates(P_R, P, "covariance"),
                [sum(printed[k : k + 3]) == sum(printed[9:12]) for k in (12, 15)],
            ],
        )
    )
