"""Two chains on one list of states, with one stationary law."""

from collections.abc import Sequence
from typing import Any, NoReturn

from exactorder.algebra.vector import Vector
from exactorder.chains.chain import Chain
from exactorder.chains.states import state_text
from exactorder.chains.validation import first_nonzero
from exactorder.errors import InvalidInput
from exactorder.render.numbers import short_text


def paired(first: Chain, second: Chain) -> tuple[Chain, Chain]:
    """Return both chains in the first one's order of states. A chain that has no law takes the other's."""
    first, second = first.matched(second)
    if first.given_weights is None and (second.given_weights is not None or not first.has_law):
        return _following(
            first, second, (second, first)[first.labels is not None or second.labels is None]
        ), second
    return first, _following(second, first, first)


def _following(chain: Chain, leader: Chain, named: Chain) -> Chain:
    """Return ``chain`` with the law of ``leader``, which must be its own too."""
    weights = leader.weights
    if chain.given_weights is not None or "operator" in vars(chain):
        if chain.weights != weights:
            require_one_law(leader.probabilities, chain.probabilities, named.states, leader, chain)
        return chain
    follower = chain.with_law(weights, leader.conditions)
    is_reversible = len(leader.support) == leader.size and follower.operator.is_reversible
    if not is_reversible and (i := follower.unbalanced_state(weights)) is not None:
        if chain.has_law:
            require_one_law(leader.probabilities, chain.probabilities, named.states, leader, chain)
        _refuse(f"the law of one is not stationary for the other at state {state_text(named.states[i])}")
    return follower


def require_one_law(one: Vector, other: Vector, states: Sequence[Any], *chains: Chain) -> None:
    if (i := first_nonzero(one - other, chains[0].domain & chains[1].domain)) is not None:
        _refuse(
            f"state {state_text(states[i])} has mass {short_text(one[i])} in one and {short_text(other[i])} in the other"
        )


def _refuse(difference: str) -> NoReturn:
    raise InvalidInput(
        f"The chains have different stationary laws: {difference}. An ordering needs one common π."
    )
