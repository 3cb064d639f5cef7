"""Verify a certificate of exactorder, with Python's standard library alone.

    python -I -S checker.py FILE

prints the claim and exits 0 if the certificate proves it, and otherwise exits 1. Nothing in the
evidence is trusted: all that the claim rests on is recomputed from the claim's own matrices, in
exact arithmetic. docs/certificates.md defines the format, and says why each step is sound.
"""

import json
import re
import sys
from collections.abc import Iterable
from fractions import Fraction
from math import lcm
from operator import mul
from typing import Any, NamedTuple

MAX_DIGITS = 1_000_000
Row = dict[int, Any]  # the non-zero entries of a vector
Matrix = list[Row]


class Rejected(Exception):
    """The certificate does not prove its claim."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


# Reading


def fields(record: Any, required: str, optional: str = "") -> list[Any]:
    """Return the required values of an object that has no key but those named."""
    require(isinstance(record, dict), f"expected an object with the keys: {required}")
    for key in record.keys() - {*required.split(), *optional.split()}:
        raise Rejected(f"the key {str(key)[:40]!r} is unknown here")
    require(record.keys() >= set(required.split()), f"an object lacks one of the keys: {required}")
    return [record[key] for key in required.split()]


def listed(items: Any, length: int | None = None) -> list[Any]:
    require(
        isinstance(items, list) and length in (None, len(items)), "a list is missing, or has the wrong length"
    )
    return items


def integer(text: Any) -> int:
    is_numeral = isinstance(text, str) and len(text) <= MAX_DIGITS and re.fullmatch("-?[0-9]+", text)
    require(is_numeral, f"expected a number as a string, of at most {MAX_DIGITS} digits")
    if len(text) <= 600:  # int() refuses long numerals, and the limit is not ours to lift
        return int(text)
    half = len(text) // 2
    return integer(text[:-half]) * 10**half + integer(text[-half:]) * (-1 if text[0] == "-" else 1)


def number(text: Any) -> Any:
    top, slash, bottom = text.partition("/") if isinstance(text, str) else (None, "", "")
    denominator = integer(bottom) if slash else 1
    require(denominator > 0, "a denominator is not positive")
    return Fraction(integer(top), denominator)


def positions(items: Any, size: int, distinct: bool = True) -> list[int]:
    require(all(type(i) is int and 0 <= i < size for i in listed(items)), "an index is out of range")
    require(not distinct or len(set(items)) == len(items), "an index is repeated")
    return items


def vector(entries: Any, size: int) -> Row:
    """Read a list of all the entries, or an object from position to entry."""
    if isinstance(entries, dict):
        places = zip(positions(list(map(integer, entries)), size), entries.values(), strict=True)
        return {i: x for i, text in places if (x := number(text))}
    return {i: x for i, text in enumerate(listed(entries, size)) if (x := number(text))}


def square(rows: Any) -> Matrix:
    require(listed(rows), "a matrix is empty")
    return [vector(row, len(rows)) for row in rows]


def law(entries: Any, size: int) -> Row:
    weights = vector(entries, size)
    require(weights and all(weight >= 0 for weight in weights.values()), "pi is not a list of weights")
    total = sum(weights.values())
    return {i: weight / total for i, weight in weights.items()}


# Linear algebra


def dot(one: Row, other: Row) -> Any:
    shorter, longer = sorted((one, other), key=len)
    return sum(x * longer[i] for i, x in shorter.items() if i in longer)


def multiply(rows: dict[int, Row], vectors: Iterable[Row]) -> list[Row]:
    """Return each vector's dot product with each row. Clearing denominators first only saves time."""

    def cleared(row: Row) -> tuple[Row, int]:
        scale = lcm(*(x.denominator for x in row.values()))
        return {i: x.numerator * (scale // x.denominator) for i, x in row.items()}, scale

    whole = {i: cleared(row) for i, row in rows.items()}
    return [
        {i: Fraction(dot(row, v), s * t) for i, (row, s) in whole.items()} for v, t in map(cleared, vectors)
    ]


def put(form: Matrix, i: int, j: int, value: Any) -> None:
    for a, b in ((i, j), (j, i)):
        form[a][b] = value
        if not value:
            del form[a][b]


def quadratic_form(size: int, *terms: tuple[Any, dict[int, Row]]) -> Matrix:
    """Return the symmetric part of a sum of multiples of matrices."""
    form: Matrix = [{} for _ in range(size)]
    for factor, rows in terms:
        for i, row in rows.items():
            for j, x in row.items():
                put(form, i, j, form[i].get(j, 0) + factor * (x if i == j else x / 2))
    return form


def weighted(pi: Row, matrix: Matrix) -> dict[int, Row]:
    return {i: {j: mass * x for j, x in matrix[i].items()} for i, mass in pi.items()}


def delete(form: Matrix, k: int) -> None:
    for j in list(form[k]):
        put(form, k, j, 0)


def eliminate(form: Matrix, k: int) -> Any:
    """Take the Schur complement of the entry (k, k), and return that entry."""
    pivot, others = form[k][k], [(j, x) for j, x in form[k].items() if j != k]
    delete(form, k)
    for count, (i, x) in enumerate(others, start=1):
        ratio = x / pivot
        for j, y in others[:count]:
            put(form, i, j, form[i].get(j, 0) - ratio * y)
    return pivot


def rebase(form: Matrix, basis: dict[int, Row]) -> None:
    """Replace some basis vectors, and write the form in the new basis."""
    touched = {j for i in set().union(*basis.values()) for j in form[i]}
    images = multiply({j: form[j] for j in touched}, basis.values())
    for k in basis:
        delete(form, k)
    for k, image, corner in zip(basis, images, multiply(basis, images), strict=True):
        for j, value in (image | corner).items():
            put(form, k, j, value)


# Semidefiniteness


def take_step(form: Matrix, step: Any) -> None:
    """Change the form so that, if it is semidefinite afterwards, it was so before."""
    name, indices = fields(step, "step indices", "others vectors scales factor")
    indices = positions(indices, len(form))
    if name == "eliminate":
        fields(step, "step indices")
        for k in indices:
            require(k in form[k] and eliminate(form, k) > 0, "a pivot is not positive")
    elif name == "rebase":
        others, vectors = fields(step, "others vectors", "step indices")
        positions(indices + listed(others), len(form))
        shifts = (vector(entries, len(others)) for entries in listed(vectors, len(indices)))
        rebase(
            form,
            {k: {k: 1} | {others[j]: x for j, x in v.items()} for k, v in zip(indices, shifts, strict=True)},
        )
    else:
        require(name == "subtract", "a step is of an unknown kind")
        scales, factor = fields(step, "scales factor", "step indices")
        scale = dict(zip(indices, map(number, listed(scales, len(indices))), strict=True))
        require(all(scale.values()), "a scale is zero")
        for i, j in {(max(i, j), min(i, j)) for i in indices for j in form[i]}:
            put(form, i, j, form[i][j] * (scale.get(i, 1) * scale.get(j, 1)))
        rows = [list(map(integer, listed(row, k + 1))) for k, row in enumerate(listed(factor, len(indices)))]
        for i, row in zip(indices, rows, strict=True):
            for j, earlier in zip(indices, rows[: len(row)], strict=False):
                put(form, i, j, form[i].get(j, 0) - Fraction(sum(map(mul, row, earlier))))


def check_form(form: Matrix, holds: bool, evidence: Any) -> None:
    """Check that the form is semidefinite, or that it is not."""
    if holds:
        for step in listed(*fields(evidence, "steps")):
            take_step(form, step)
        is_dominant = all(2 * row.get(i, 0) >= sum(map(abs, row.values())) for i, row in enumerate(form))
        require(is_dominant, "what the steps leave is not diagonally dominant")
    else:
        f = vector(fields(evidence, "function")[0], len(form))
        require(
            dot(f, multiply({i: form[i] for i in f}, [f])[0]) < 0, "the form is not negative at the function"
        )


def pivot_signs(form: Matrix) -> list[bool]:
    """Diagonalise by congruence, and return whether each non-zero diagonal entry is positive."""
    signs = []
    for k in range(len(form)):
        if form[k] and k not in form[k]:
            j = next(iter(form[k]))
            rebase(form, {k: {k: 1, j: 1 if 2 * form[k][j] + form[j].get(j, 0) else -1}})
        if form[k]:
            signs.append(eliminate(form, k) > 0)
    return signs


# Chains


class Chain(NamedTuple):
    matrix: Matrix
    pi: Row
    row_sum: int  # 1 for a kernel, 0 for a generator

    def flows(self) -> dict[int, Row]:
        return weighted(self.pi, self.matrix)

    def is_reversible(self) -> bool:
        flows = self.flows()
        return all(x == flows[j].get(i) for i, row in flows.items() for j, x in row.items())

    def classes(self) -> list[list[int]]:
        """As π is stationary, its support is made of closed classes, and each is what any member reaches."""
        unseen, classes = set(self.pi), []
        while unseen:
            members = [unseen.pop()]
            for i in members:
                reached = [j for j in self.matrix[i] if j in unseen]
                unseen.difference_update(reached)
                members += reached
            classes.append(members)
        return classes


def chain(rows: Any, weights: Any, time: Any) -> Chain:
    require(time in ("discrete", "continuous"), "time is neither discrete nor continuous")
    matrix = square(rows)
    result, inflow = Chain(matrix, law(weights, len(matrix)), int(time == "discrete")), {}
    for i, row in enumerate(matrix):
        has_signs = all(x >= 0 or (i == j and not result.row_sum) for j, x in row.items())
        require(
            has_signs and sum(row.values()) == result.row_sum,
            f"row {i} is not that of a chain in {time} time",
        )
    for row in result.flows().values():
        for j, x in row.items():
            inflow[j] = inflow.get(j, 0) + x
    is_stationary = all(inflow.get(j, 0) == result.row_sum * result.pi.get(j, 0) for j in range(len(matrix)))
    require(is_stationary, "pi is not stationary")
    return result


def variance_forms(
    side: Chain, functions: list[Row], solutions: Any
) -> tuple[dict[int, Row], dict[int, Row]]:
    """Return <b,b> and 2<w,g> − <w,w>, where f = E f + b + w, b is constant on classes, and (I − P)g = w.

    The variance is infinite where the first is not zero, and is the second elsewhere.
    """
    pi, classes = side.pi, [{i: side.pi[i] for i in members} for members in side.classes()]
    masses = [sum(part.values()) for part in classes]

    def class_means(f: Row) -> Row:
        means = (dot(part, f) / mass for part, mass in zip(classes, masses, strict=True))
        return {i: mean for part, mean in zip(classes, means, strict=True) for i in part}

    gs = [vector(g, len(side.matrix)) for g in listed(solutions, len(functions))]
    drifts, finites = [], []
    for f, g, image in zip(functions, gs, multiply({i: side.matrix[i] for i in pi}, gs), strict=True):
        mean, f_means, g_means = dot(pi, f), class_means(f), class_means(g)
        w = {i: f.get(i, 0) - f_means[i] for i in pi}
        require(all(side.row_sum * g.get(i, 0) - image[i] == w[i] for i in pi), "a Poisson equation fails")
        drifts.append({i: pi[i] * (f_means[i] - mean) for i in pi})
        finites.append({i: pi[i] * (2 * (g.get(i, 0) - g_means[i]) - side.row_sum * w[i]) for i in pi})
    drift, finite = (
        [{k: Fraction(dot(f, x)) for k, f in enumerate(functions)} for x in xs] for xs in (drifts, finites)
    )
    return dict(enumerate(drift)), dict(enumerate(finite))


def check_variances(
    P: Chain, Q: Chain, cost: list[Any], labels: list[list[int]], holds: bool, evidence: Any
) -> None:
    (solutions,) = fields(evidence, "poisson", "steps function")
    proof, count = {key: x for key, x in evidence.items() if key != "poisson"}, max(map(max, labels)) + 1
    basis = [{k: 1} for k in range(count)] if holds else [vector(fields(proof, "function")[0], count)]
    (drift_p, finite_p), (drift_q, finite_q) = (
        variance_forms(side, [{i: f[k] for i, k in enumerate(label) if k in f} for f in basis], given)
        for side, label, given in zip((P, Q), labels, listed(solutions, 2), strict=True)
    )
    gap = quadratic_form(len(basis), (cost[1], finite_q), (-cost[0], finite_p))
    infinite_p, infinite_q = (quadratic_form(len(basis), (1, drift)) for drift in (drift_p, drift_q))
    if not holds:
        is_worse = infinite_p[0] or gap[0].get(0, 0) < 0
        require(is_worse and not infinite_q[0], "the function does not have the larger variance under P")
        return
    # Restrict every form to the functions of finite variance under Q.
    for k, row in enumerate(infinite_q):
        if row:
            change = {j: {j: 1, k: -x / row[k]} for j, x in row.items() if j != k}
            for form in (gap, infinite_p, infinite_q):
                rebase(form, change)
                delete(form, k)
    require(not any(infinite_p), "some function has infinite variance under P alone")
    check_form(gap, True, proof)


def check_separators(P: Chain, Q: Chain, holds: bool, evidence: Any) -> None:
    """By Sylvester's law, the signs of diag(π)(P − x) count the eigenvalues of P above and below x."""
    size, separated, is_refuted = len(P.pi), set[int](), False
    for x in map(number, listed(*fields(evidence, "separators"))):
        shift = (-x, {i: {i: mass} for i, mass in P.pi.items()})
        p, q = (pivot_signs(quadratic_form(len(P.matrix), (1, side.flows()), shift)) for side in (P, Q))
        is_refuted |= sum(p) > sum(q)
        separated.update(range(sum(p), size - q.count(False)))
    require(len(separated) == size if holds else is_refuted, "the separators do not prove the answer")


def check_dominance(claim: Any, evidence: Any) -> str:
    optional = "kind fitted cost through second_pi"
    order, holds, time, first, second, pi = fields(claim, "order holds time first second pi", optional)
    require(
        order == "efficiency" or not claim.keys() & {"cost", "through"},
        "cost and through need efficiency order",
    )
    require(("through" in claim) == ("second_pi" in claim), "through and second_pi go together")
    P, Q = chain(first, pi, time), chain(second, claim.get("second_pi", pi), time)
    sizes, cost = (len(P.matrix), len(Q.matrix)), list(map(number, listed(claim.get("cost", ["1", "1"]), 2)))
    labels = listed(claim.get("through", [list(range(sizes[0]))] * 2), 2)
    require(all(price > 0 for price in cost), "a cost is not positive")
    laws: list[Row] = [{}, {}]
    for side, label, size, masses in zip((P, Q), labels, sizes, laws, strict=True):
        positions(listed(label, size), sum(sizes), distinct=False)
        for i, mass in side.pi.items():
            masses[label[i]] = masses.get(label[i], 0) + mass
    require(laws[0] == laws[1], "the labels have different laws under the two chains")
    require(order != "eigenvalue" or (P.is_reversible() and Q.is_reversible()), "a chain is not reversible")

    if order in ("peskun", "tierney"):
        fields(evidence, "")
        rows = range(sizes[0]) if order == "peskun" else P.pi
        is_ordered = all(P.matrix[i].get(j, 0) >= x for i in rows for j, x in Q.matrix[i].items() if j != i)
        require(is_ordered == holds, "the entries give the other answer")
    elif order == "covariance" or (isinstance(evidence, dict) and "covariance" in evidence):
        if order != "covariance":
            # Covariance order implies these two orders when Q is reversible. Theorem 6 gives the converse.
            (evidence,) = fields(evidence, "covariance")
            is_implied = order in ("efficiency", "eigenvalue") and cost[0] <= cost[1] and Q.is_reversible()
            is_equivalent = order == "efficiency" and cost[0] == cost[1] and P.is_reversible()
            require(
                is_implied and (holds or is_equivalent) and "through" not in claim,
                "covariance proves nothing here",
            )
        check_form(quadratic_form(sizes[0], (1, Q.flows()), (-1, P.flows())), holds, evidence)
    elif order == "efficiency":
        check_variances(P, Q, cost, labels, holds, evidence)
    else:
        require(order == "eigenvalue", "the order is unknown")
        check_separators(P, Q, holds, evidence)
    return f"the first chain {'dominates' if holds else 'does not dominate'} the second in {order} order"


def check_reversibility(claim: Any, evidence: Any) -> str:
    matrix, pi, time, holds = fields(claim, "matrix pi time holds", "kind fitted")
    fields(evidence, "")
    require(chain(matrix, pi, time).is_reversible() == holds, "detailed balance gives the other answer")
    return f"the chain is {'' if holds else 'not '}reversible"


def check_semidefinite(claim: Any, evidence: Any) -> str:
    rows, holds = fields(claim, "matrix holds", "kind fitted pi")
    matrix = square(rows)
    operator = weighted(law(claim["pi"], len(matrix)), matrix) if "pi" in claim else dict(enumerate(matrix))
    form = quadratic_form(len(matrix), (1, operator))
    require("pi" in claim or form == matrix, "the matrix is not symmetric")
    check_form(form, holds, evidence)
    return f"the {'operator on L2(pi)' if 'pi' in claim else 'matrix'} is {'' if holds else 'not '}positive semidefinite"


KINDS = {
    "dominance": check_dominance,
    "reversibility": check_reversibility,
    "semidefinite": check_semidefinite,
}


def verify(certificate: Any) -> str:
    """Return the claim that the certificate proves, in words and then with its data, or raise ``Rejected``."""
    version, claim, evidence = fields(certificate, "format claim evidence")
    require(type(version) is int and version == 1, "the format is not 1")
    require(isinstance(claim, dict) and claim.get("kind") in list(KINDS), "the claim is of an unknown kind")
    require(type(claim.get("holds")) is bool, "holds is neither true nor false")
    require(claim.get("fitted", True) is True, "fitted, if given, must be true")
    sentence = KINDS[claim["kind"]](claim, evidence)
    lines = [f"Verified: {sentence}."]
    if "fitted" in claim:
        lines.append("These exact numbers were fitted to rounded input.")
    for key in (key for key in claim if key not in ("kind", "order", "holds", "fitted")):
        text = json.dumps(claim[key]).replace('"', "")
        lines.append(
            f"  {key}: {text if len(text) <= 600 else text[:200] + ' ... (the rest is in the file)'}"
        )
    return "\n".join(lines)


def distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require(len(dict(pairs)) == len(pairs), "an object has a key twice")
    return dict(pairs)


def load(path: Any) -> Any:
    try:
        with open(path, "rb") as file:
            return json.load(file, object_pairs_hook=distinct_keys)
    except (OSError, ValueError, RecursionError) as error:
        raise Rejected(f"it cannot be read as JSON: {error}") from None


if __name__ == "__main__":
    try:
        require(len(sys.argv) == 2, "give one file: python checker.py FILE")
        print(verify(load(sys.argv[1])))
    except Rejected as complaint:
        sys.exit(f"Rejected: {complaint}.")
