"""Targets, probabilities and component kernels, as users give them.

A target is held as the kernel that never moves. That has the states, the weights and the conditions
on parameters, and is matched with other kernels as any chain is.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import product
from numbers import Real
from operator import and_
from typing import Any

import numpy as np
import sympy

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number, exact
from exactorder.algebra.regions.domain import EVERYWHERE, Domain
from exactorder.algebra.vector import Vector
from exactorder.chains.build import as_kernel
from exactorder.chains.chain import Chain, Kernel
from exactorder.chains.mixtures import (  # noqa: F401
    listed,
    nonnegative,
    read_chances,
    shared_labels,
    shared_notes,
    weight_conditions,
)
from exactorder.chains.states import States, checked_states, values_by_state
from exactorder.chains.validation import first_negative, validate_weights
from exactorder.errors import InvalidInput
from exactorder.limits import MAX_ENTRIES, MAX_STATES
from exactorder.render.numbers import short_text
from exactorder.samplers.moves import laplacian_of


def read_target(target: Any, name: str = "the target") -> Kernel:
    cells, labels = _cells(target, name)
    require_size(len(cells))
    states = labels or tuple(range(len(cells)))
    weights = values_by_state(cells, states, name)
    validate_weights(weights, states, name)
    return at_rest(weights, labels, weight_conditions(weights))


def _cells(target: Any, name: str) -> tuple[Sequence[Any], States | None]:
    if hasattr(target, "columns") and hasattr(target, "to_numpy"):
        cells = list(target.to_numpy().flat)
        return cells, checked_states(product(target.index, target.columns), len(cells))
    if hasattr(target, "to_dict"):
        checked_states(target.index, len(target))
        target = target.to_dict()
    if isinstance(target, Mapping) and target:
        if target.keys() == set(range(len(target))):
            return [target[i] for i in range(len(target))], None
        return list(target.values()), checked_states(target, len(target))
    if isinstance(target, sympy.MatrixBase):
        target = list(target) if 1 in target.shape else target.tolist()
    if isinstance(target, Iterable) and not isinstance(target, str | bytes | set | frozenset | np.ndarray):
        target = np.array(list(target), dtype=object)
    if not isinstance(target, np.ndarray) or not target.ndim or not target.size:
        raise InvalidInput(f"Give {name} as a sequence of weights, a dict by state, or a nested array.")
    require_size(target.size)
    cells = list(target.flat) if target.dtype.kind == "f" else list(np.asarray(target).ravel().tolist())
    if any(isinstance(cell, list | tuple | np.ndarray) for cell in cells):
        raise InvalidInput(f"The rows of {name} differ in length. Pad them with zeros, or give a dict.")
    return cells, None if target.ndim == 1 else tuple(product(*map(range, target.shape)))


def require_size(states: int, entries: int = 0) -> None:
    for count, limit, what in ((states, MAX_STATES, "states"), (entries, MAX_ENTRIES, "transitions")):
        if count > limit:
            raise InvalidInput(f"This sampler would have {count:,} {what}, and the limit is {limit:,}.")


def at_rest(
    weights: Vector, labels: States | None, conditions: Domain, notes: tuple[str, ...] = ()
) -> Kernel:
    """Return the target that has these weights."""
    still = Matrix.of_diagonal(Vector.full(len(weights)))
    return Kernel.trusted(still, labels, weights, conditions, notes, True)


def read_probability(value: Any, name: str) -> tuple[Number, Domain]:
    """Return a probability, and the values of its parameters at which it is one."""
    try:
        chance = exact(value)
    except InvalidInput as error:
        raise InvalidInput(f"In {name}: {error}") from None
    both = Vector.of([chance, 1 - chance])
    if first_negative(both) is not None:
        raise InvalidInput(f"{name} is a probability, so it must lie in [0, 1], not at {short_text(chance)}.")
    return chance, nonnegative(both.irrational())


def kernel_over(target: Kernel, given: Any, name: str) -> Kernel:
    """Return a user's kernel in the target's order of states."""
    try:
        if isinstance(given, Mapping):
            given = Kernel(given, states=target.labels)
        return target.matched(as_kernel(given))[1]
    except InvalidInput as error:
        raise InvalidInput(f"In {name}: {error}") from None


def conditions_of(chains: Iterable[Chain], conditions: Domain = EVERYWHERE) -> Domain:
    return reduce(and_, (chain._valid_domain for chain in chains), conditions)


def sampler(
    target: Kernel,
    moves: Matrix,
    parts: Sequence[Kernel] = (),
    conditions: Domain = EVERYWHERE,
    reversible: bool = True,
) -> Kernel:
    """Return the kernel that makes these moves, which keep the target, and otherwise stays.

    It has the conditions and notes of the ``parts`` that it was made from. Unless ``reversible`` is
    known, that is left to be tested.
    """
    conditions = conditions_of(parts, target.conditions & conditions)
    laplacian = laplacian_of(moves.map(conditions.resolve))
    notes = shared_notes([target, *parts])
    return Kernel.trusted(laplacian, target.labels, target.weights, conditions, notes, reversible or None)


def named_after(target: Kernel, kernel: Kernel) -> Kernel:
    """Return the target, with the labels of a matched kernel if it has none."""
    return at_rest(target.weights, shared_labels([target, kernel]), target.conditions, target.notes)


def coordinates(target: Kernel, name: str) -> tuple[np.ndarray, list[list[Hashable]]]:
    """Return the values that each coordinate takes, and, first, which of them each state has.

    Numbers are put in ascending order, and other values in the order in which they first appear.
    """
    states: Any = target.states
    if not all(isinstance(state, tuple) and len(state) == len(states[0]) > 0 for state in states):
        raise InvalidInput(
            f"The states of {name} must be tuples of one length. Give a nested array, or a dict such as "
            "{(0, 0): 1, (0, 1): 2, (1, 1): 3}."
        )
    codes, levels = [], []
    for column in zip(*states, strict=True):
        values = list(dict.fromkeys(column))
        levels.append(sorted(values) if all(isinstance(x, Real) for x in values) else values)
        code = {value: k for k, value in enumerate(levels[-1])}
        codes.append(np.fromiter(map(code.__getitem__, column), np.intp, len(column)))
    return np.array(codes), levels
