"""Verdicts on rounded input, which are given only if they are the same throughout its rounding."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from math import prod
from typing import Any, NoReturn

import numpy as np

from exactorder.algebra import dense
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import is_constant, sign
from exactorder.algebra.questions import Answer, Semidefinite
from exactorder.algebra.vector import ZERO, Vector, close_rational
from exactorder.algebra.witness import negative_witness, rounded_witness
from exactorder.chains.chain import Chain
from exactorder.chains.contents import fitted_numbers
from exactorder.chains.rounding import guesses
from exactorder.chains.rounding.bounds import ADVICE, Box, Status, blurred_parameters, in_pattern, logarithms
from exactorder.chains.rounding.fit import fit, parties_of
from exactorder.deadline import current_timeout
from exactorder.errors import Undecided
from exactorder.orders.dominance import Covariance, Dominance, Peskun, Tierney, integer_tuple
from exactorder.orders.efficiency import Efficiency
from exactorder.orders.margins import Margins
from exactorder.orders.reversibility import Reversibility
from exactorder.results.claim import Claim
from exactorder.results.verdict import Verdict


class RoundedVerdict(Verdict):
    """Its evidence is about the fitted numbers. Its witness is chosen so as not to rest on round-off."""

    def __init__(
        self,
        claim: Claim,
        answer: Answer,
        find_witness: Callable[[], Any] | None = None,
        is_fitted: bool = True,
    ) -> None:
        super().__init__(claim, answer)
        self._find_witness, self._is_fitted = find_witness, is_fitted

    @cached_property
    def witness(self) -> Any:
        if self.holds:
            return None
        return self._find_witness() if self._find_witness else self.claim.witness(self.answer)

    def certificate(self) -> dict[str, Any]:
        certificate = super().certificate()
        if self._is_fitted:
            certificate["claim"]["fitted"] = True
        return certificate


# The answer for every pair within the rounding, and how to find a witness; or None if there is no such answer.
Outcome = tuple[Answer, Callable[[], Any] | None] | None


def decide_rounded(claim: Any) -> Verdict:
    if isinstance(claim, Reversibility):
        return _reversibility(claim)
    chains = claim.contest.first.chain, claim.contest.second.chain
    margins = Margins.of(claim.contest)
    if not all(map(is_constant, claim.numbers())):
        if not margins.are_identical:
            raise blurred_parameters()
        from exactorder.orders.parametric import decide_family

        return decide_family(claim, current_timeout())
    if margins.are_identical:
        outcome: Outcome = claim.answer(), None
    elif _statuses(chains) == {Status.TARGET} and (answer := claim.answer()).holds:
        # Two exact samplers of one float target share its round-off, so that their ties are true ties.
        outcome = answer, None
    else:
        outcome = _outcome(claim, margins)
    if outcome is None:
        undecided(f"whether {claim.headline(True)}", _statuses(chains))
    return RoundedVerdict(claim, *outcome, is_fitted=_statuses(chains) != {Status.WRITTEN})


def _statuses(chains: tuple[Chain, ...]) -> set[Status]:
    return {chain.rounding.status for chain in chains if chain.rounding}


def undecided(question: str, statuses: set[Status]) -> NoReturn:
    if Status.WRITTEN in statuses:
        raise Undecided(
            f"The decimals look like rounded fractions, and their last place could decide {question}. "
            f"If they are rounded, {ADVICE}. If they are exact, pass rounded=False (--exact)."
        )
    raise Undecided(
        f"The rounding of the input could decide {question}. Give more digits or exact numbers, pass "
        "rounded=False (--exact) to take them as written, or print fractions to a few places and pass "
        "rounded=True (--rounded)."
    )


def _outcome(claim: Dominance, margins: Margins) -> Outcome:
    if isinstance(claim, Peskun):
        return _peskun(claim, margins)
    if isinstance(claim, Covariance):
        return _covariance(claim, margins)
    if isinstance(claim, Efficiency):
        return _efficiency(claim, margins)
    return _eigenvalue(claim, margins)


def _peskun(claim: Peskun, margins: Margins) -> Outcome:
    gap, chain = claim.contest.gap, claim.contest.first.chain
    rows = chain.support if isinstance(claim, Tierney) else np.arange(chain.size)
    least, most = margins.entries
    if not ((least.values.signs() < 0) & np.isin(least.rows, rows)).any():
        return Answer(True), None
    failing = (in_pattern(gap, most).values.signs() < 0) & np.isin(gap.rows, rows)
    return (Answer(False, position=int(failing.argmax())), None) if failing.any() else None


def _is_semidefinite(form: Matrix | None) -> Answer | None:
    return None if form is None else Semidefinite(form, balanced=True).answer()


def _covariance(claim: Dominance, margins: Margins) -> Outcome:
    """The fitted form lies between the worst and the best, so it shares a witness with the best."""
    fitted = claim.contest.covariance_answer
    if fitted.holds:
        return (
            (fitted, None) if (bound := _is_semidefinite(margins.worst_covariance)) and bound.holds else None
        )
    if (bound := _is_semidefinite(margins.best_covariance)) is None or bound.holds:
        return None
    return bound, partial(form_witness, margins.best_covariance, bound.vector)


def form_witness(form: Matrix | None, direction: Vector | None) -> tuple[int, ...]:
    assert form is not None and direction is not None
    return integer_tuple(negative_witness(form, direction))


def _efficiency(claim: Efficiency, margins: Margins) -> Outcome:
    first, second = margins.contest.sides
    if claim.follows_from_covariance and (outcome := _covariance(claim, margins)):
        if outcome[0].holds:
            return outcome
        if claim.is_covariance:
            return outcome[0], partial(_variance_witness, claim, margins, outcome[0], outcome[1])
    if claim.is_covariance:
        return None
    # Which functions have finite variance depends on the zeros alone, unless there are labels.
    slack = margins.variance_slack()
    drifts = Vector(claim.restricted(first.form.drift).diagonal()).nonzero()
    basis, _, _ = claim.finite_functions
    if drifts.any() and (first.through is None or slack is not None):
        answer = Answer(False, vector=Vector(basis[:, drifts.argmax()]))
    elif slack is None:
        return None
    else:
        fitted, difference = claim.answer(), second.form.finite - first.form.finite
        form = Matrix.of_dense(claim.restricted(difference - slack if fitted.holds else difference + slack))
        bound = Semidefinite(form).answer()
        if bound.holds != fitted.holds:
            return None
        if bound.holds:
            return fitted, None
        assert bound.vector is not None
        answer = Answer(False, vector=Vector(dense.product(basis, bound.vector.items[:, None])[:, 0]))
    return answer, partial(_variance_witness, claim, margins, answer, None)


def _variance_witness(
    claim: Efficiency, margins: Margins, answer: Answer, covariance_witness: Callable[[], Any] | None
) -> tuple[int, ...]:
    """Keep the witness of the fitted pair, unless its two variances agree to within the rounding."""
    first, second = margins.contest.sides
    error = 2 * sum(margins.inverse_errors or [ZERO], ZERO)

    def is_clear(function: Vector) -> bool:
        one, other = first.variance(function), second.variance(function)
        if one is None or other is None:
            return other is not None
        operator = first.chain.operator
        centred = operator.centre(function[first.coordinates])
        plain = (first.cost + second.cost) * operator.inner(centred, centred) * int(operator.discrete)
        return sign(one.low - other.high - error * (one.high + other.high + plain)) > 0

    witness = claim.witness(answer)
    if is_clear(claim.by_label(witness)):
        return witness
    direction = (
        second.chain.laplacian.apply(Vector.read(covariance_witness()))
        if covariance_witness
        else answer.vector
    )
    assert direction is not None
    function = rounded_witness(direction.map(close_rational), is_clear, lambda _: 0)
    return integer_tuple(function if first.through is None else function[first.through])


def _eigenvalue(claim: Dominance, margins: Margins) -> Outcome:
    from exactorder.algebra.spectral.ordering import OrderedRoots

    fitted = claim.answer()
    if claim.contest.covariance_answer.holds and _covariance(claim, margins):
        return fitted, None
    if (factors := margins.eigenvalue_factors()) is None:
        return None
    # To hold at its worst, P is slowed and Q is quickened. To fail at its best, the reverse.
    scales = (factors[0][0], factors[1][1]) if fitted.holds else (factors[0][1], factors[1][0])
    laplacians = (side.chain.operator.laplacian for side in margins.contest.sides)
    bound = OrderedRoots(
        *(laplacian * -scale for laplacian, scale in zip(laplacians, scales, strict=True))
    ).answer()
    return None if bound.holds != fitted.holds else (fitted if fitted.holds else bound, None)


def _reversibility(claim: Reversibility) -> Verdict:
    chain = claim.chain
    assert chain.rounding is not None
    if chain.parameters:
        raise blurred_parameters()
    origin, answer = chain.rounding, claim.answer()
    is_fitted = origin.status is not Status.WRITTEN
    if answer.holds:
        return RoundedVerdict(claim, answer, None, is_fitted)
    box = origin.box.select(chain.support)
    if (edge := _unbalanced_edge(box, chain.weights[chain.support])) is not None:
        flow = claim.net_flow
        position = ((flow.rows == edge[0]) & (flow.columns == edge[1])).argmax()
        return RoundedVerdict(claim, Answer(False, position=int(position)), None, is_fitted)
    if is_fitted and (found := fit(parties_of(origin), only_reversible=True)):
        laplacian, weights, notes, _ = fitted_numbers(origin, found[0], chain.states)
        refitted = chain.trusted(laplacian, chain.labels, weights, chain.conditions, notes, True, origin)
        return RoundedVerdict(Reversibility(refitted), Answer(True))
    undecided("whether the chain is reversible", {origin.status})


def _unbalanced_edge(box: Box, weights: Vector) -> tuple[int, int] | None:
    """Return an edge that has no reverse, or the least balanced of a cycle that fails Kolmogorov's criterion."""
    centre = box.centre
    if (is_one_way := ~in_pattern(centre, centre.T).values.nonzero()).any():
        return int(centre.rows[is_one_way.argmax()]), int(centre.columns[is_one_way.argmax()])
    cycle = guesses.least_balanced_cycle(box)
    edges = list(pairwise(cycle))
    forth, back = prod(box.low[i, j] for i, j in edges), prod(box.high[j, i] for i, j in edges)
    if sign(forth - back) <= 0:
        return None
    ratios = Vector.of(weights[i] * box.low[i, j] / (weights[j] * box.high[j, i]) - 1 for i, j in edges)
    return edges[int(np.where(ratios.signs() > 0, logarithms(ratios), -np.inf).argmax())]
