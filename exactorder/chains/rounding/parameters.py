"""A chain at values of its parameters that are computed floats."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from flint import fmpq

from exactorder.algebra.floats import round_off
from exactorder.algebra.numbers import Number, substitute
from exactorder.chains.rounding.bounds import Box, in_pattern
from exactorder.chains.rounding.cells import numeral
from exactorder.chains.rounding.notes import decimal
from exactorder.chains.rounding.sensitivity import relative_deviation

if TYPE_CHECKING:
    from exactorder.chains.chain import Chain

AnyChain = TypeVar("AnyChain", bound="Chain")


def with_float_values(
    chain: AnyChain, family: Chain, given: Mapping[Any, Any], point: Mapping[str, Number]
) -> AnyChain:
    """Return ``chain``, which is ``family`` at the ``point`` that was ``given``, with the rounding of its floats.

    It is then like a sampler of a float target: exact at the values as they were read.
    """
    names = {symbol.name for symbol in family.parameters}
    numerals = {
        name: numeral(x) for name, x in zip(point, given.values(), strict=True) if not isinstance(x, str)
    }
    errors = {name: round_off(x.bits) for name, x in numerals.items() if name in names and x.meant() is None}
    if not errors or chain.parameters or chain.rounding:
        return chain
    error = max(errors.values())
    for name in errors:
        error += _effect(chain, family, point, name, errors[name])
    note = f"The float given for {', '.join(errors)} is rounded, which may move an entry by {decimal(error)} relative."
    return chain.noting(note).from_target(error)


def _effect(chain: Chain, family: Chain, point: Mapping[str, Number], name: str, error: fmpq) -> fmpq:
    """Return the largest relative change of an entry when one value moves by its error."""
    moved = family.step.map(partial(substitute, point={**point, name: point[name] * (1 + error)}))
    moved = in_pattern(chain.step, moved)
    return relative_deviation(chain.step, Box(chain.step, moved, moved, chain.discrete))
