"""Exact chains within their bounds, with one law, and reversible where the bounds allow.

In the weights ``w_i`` and the flows ``F_ij = w_i·P_ij`` every condition is linear: the bounds on an entry or on
a row, stationarity, detailed balance, and the masses of shared labels. So π and the chains are fitted at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from exactorder.algebra import graph
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.vector import Vector
from exactorder.chains.rounding import guesses
from exactorder.chains.rounding.bounds import Box, Law, Rounding, logarithms, only, shortened
from exactorder.chains.rounding.equations import Forms
from exactorder.chains.rounding.rows import fitted_rows, is_printed
from exactorder.chains.rounding.system import Bands, System
from exactorder.deadline import checkpoint
from exactorder.errors import Undecided

_LARGEST_KEPT = 200  # states of a valid table whose own law, which may be long, is tried first


@dataclass(frozen=True, eq=False)
class Party:
    """A chain to be fitted. An exact one that has a law needs no box: it takes part by that law alone."""

    box: Box | None
    law: Law | None = None
    labels: tuple[int, ...] = ()  # for chains on different spaces, which agree on the law of a label

    @property
    def size(self) -> int:
        return self.box.centre.size if self.box else len(self.law.centre) if self.law else 0

    @cached_property
    def support(self) -> np.ndarray | None:
        """The states of positive mass, unless that is left to the other chain."""
        if self.box is None:
            assert self.law is not None
            return np.flatnonzero(self.law.centre.nonzero())
        if self.law is None:
            return self.box.classes[0] if len(self.box.classes) == 1 else None
        has_mass = self.law.low.nonzero()
        return _union([members for members in self.box.classes if has_mass[members].any()])

    def accepts(self, support: np.ndarray) -> bool:
        if self.support is not None or self.box is None:
            return self.support is not None and np.array_equal(self.support, support)
        inside = np.isin(np.arange(self.box.centre.size), support)
        return np.array_equal(
            _union([members for members in self.box.classes if inside[members[0]]]), support
        )


def _union(classes: Sequence[np.ndarray]) -> np.ndarray:
    return np.sort(np.concatenate([np.zeros(0, np.intp), *classes]))


class Fitted(NamedTuple):
    matrix: Matrix | None  # None for a party that has no box
    weights: Vector
    reversible: bool


def law_within(matrix: Matrix, law: Law | None, weigh: Callable[[Matrix], Vector]) -> Vector:
    """Return the law of each closed class of a chain that has no other states, with the masses of ``law``."""
    classes = graph.closed_classes(matrix)
    if len(classes) == 1:
        return weigh(matrix)
    parts = [weigh(matrix.select(members)) for members in classes]
    if law is not None:
        masses = Vector.of(
            law.centre[members].sum() / x.sum() for members, x in zip(classes, parts, strict=True)
        )
        parts = [x * mass for x, mass in zip(parts, shortened(masses, 17), strict=True)]
    return Vector.concatenate(parts).spread(np.concatenate(classes), matrix.size)


@dataclass(frozen=True, eq=False)
class _Group:
    """Parties on one space, cut down to the support of their law."""

    parties: Sequence[Party]
    support: np.ndarray

    @cached_property
    def boxes(self) -> dict[Party, Box]:
        return {party: party.box.select(self.support) for party in self.parties if party.box}

    @cached_property
    def starts(self) -> dict[Party, Matrix]:
        return {
            party: fitted_rows(box) if is_printed(box) else box.centre for party, box in self.boxes.items()
        }

    @cached_property
    def laws(self) -> list[Law]:
        return [party.law.select(self.support) for party in self.parties if party.law]

    @cached_property
    def exact_law(self) -> Vector | None:
        return next((law.centre for law in self.laws if law.is_exact), None)

    @cached_property
    def is_valid_as_written(self) -> bool:
        return len(self.support) <= _LARGEST_KEPT and all(
            is_printed(box) and self.starts[party].values == box.centre.values
            for party, box in self.boxes.items()
        )

    def weights(self, reversible: dict[Party, bool]) -> Vector:
        """Propose the law of the chain that pins it down best."""
        if self.exact_law is not None:
            return self.exact_law
        leader = min(
            self.boxes, key=lambda x: (x.support is None, _coarseness(self.boxes[x]), not reversible[x])
        )
        weigh = guesses.balancing_weights if reversible[leader] else guesses.stationary_weights
        law = self.laws[0] if self.laws else None
        return law_within(
            self.starts[leader], law, guesses.exact_weights if self.is_valid_as_written else weigh
        )


def _coarseness(box: Box) -> int:
    """Return roughly the binary logarithm of the relative rounding, in steps of eight."""
    part = slice(50)
    relative = (box.high.values[part] - box.low.values[part]) / box.centre.values[part]
    return int(max(logarithms(relative).max(initial=-np.inf), -200) // 8)


@dataclass
class _Builder:
    """Collects the variables and the conditions of a system."""

    proposals: list[Vector] = field(default_factory=list)
    fixed: list[np.ndarray] = field(default_factory=list)
    bands: list[Bands] = field(default_factory=list)
    balances: list[Forms] = field(default_factory=list)

    def variables(self, proposal: Vector, fixed: bool = False) -> np.ndarray:
        start = sum(map(len, self.proposals))
        self.proposals.append(proposal)
        self.fixed.append(np.full(len(proposal), fixed))
        return np.arange(start, start + len(proposal))

    def add_law(self, law: Law, weights: np.ndarray, proposal: Vector) -> None:
        scale = self.variables(Vector.of([proposal.sum() / law.centre.sum()]))
        count = len(weights)
        self.bands.append(Bands(np.arange(count), weights, scale.repeat(count), law.low, law.high))

    def add_chain(self, box: Box, flows: Vector, weights: np.ndarray, reversible: bool) -> np.ndarray:
        """Return the variable of each entry's flow. In a reversible chain, opposite entries share one."""
        rows, columns, total = box.centre.rows, box.centre.columns, int(box.discrete)
        if reversible:
            reverse, upper = columns.argsort(kind="stable"), np.flatnonzero(rows < columns)
            entries = np.zeros(len(rows), np.intp)
            entries[upper] = entries[reverse[upper]] = self.variables(
                (flows[upper] + flows[reverse[upper]]) / 2
            )
        else:
            entries = self.variables(flows)
            self.balances.append(Forms.differences(len(weights), (rows, entries), (columns, entries)))
        self.bands.append(
            Bands(np.arange(len(rows)), entries, weights[rows], box.low.values, box.high.values)
        )
        self.bands.append(
            Bands(rows, entries, weights, -box.high.diagonal + total, -box.low.diagonal + total)
        )
        return entries

    def system(self) -> System:
        proposal = Vector.concatenate(self.proposals)
        return System(Bands.stack(self.bands), self.balances, proposal, np.concatenate(self.fixed))


def parties_of(origin: Rounding, labels: tuple[int, ...] = ()) -> list[Party]:
    """Return a party for each reading of the chain's ``pi``, the strictest first."""
    return [Party(origin.box, law, labels) for law in origin.laws] or [Party(origin.box, None, labels)]


def fit(*choices: Sequence[Party], only_reversible: bool = False) -> list[Fitted] | None:
    """Return exact chains within the bounds that share a law, or ``None`` if there are none.

    Each chain is a choice of parties. A single one that has several laws gets one with mass on every closed class.
    """
    failure = None
    for parties in product(*choices):
        spaces = [(party,) for party in parties] if parties[0].labels else [parties]
        groups = [group for space in spaces if (group := _group(space))]
        for reversible in _structures(groups, only_reversible) if len(groups) == len(spaces) else ():
            try:
                if (found := _attempt(groups, reversible)) is not None:
                    return [found[party] for party in parties]
            except Undecided as error:
                checkpoint()
                failure = error
    if failure:
        raise failure
    return None


def _group(parties: Sequence[Party]) -> _Group | None:
    support = next((party.support for party in parties if party.support is not None), None)
    if support is None:
        assert parties[0].box is not None
        support = _union(parties[0].box.classes)
    is_possible = len(support) and all(party.accepts(support) for party in parties)
    return _Group(parties, support) if is_possible else None


def _structures(groups: Sequence[_Group], only_reversible: bool) -> Iterator[dict[Party, bool]]:
    """Yield which chains to make reversible, as many as possible first."""
    boxes = {party: box for group in groups for party, box in group.boxes.items()}
    choices = [
        [True] * guesses.may_be_reversible(box) + [False] * (not only_reversible) for box in boxes.values()
    ]
    return (dict(zip(boxes, choice, strict=True)) for choice in product(*choices))


def _attempt(groups: Sequence[_Group], reversible: dict[Party, bool]) -> dict[Party, Fitted] | None:
    builder, weights, flows = _Builder(), {}, {}
    for group in groups:
        proposal = group.weights(reversible)
        if len(groups) > 1:
            proposal /= proposal.sum()
        weights[group] = builder.variables(proposal, fixed=group.exact_law is not None)
        for law in group.laws if group.exact_law is None else ():
            builder.add_law(law, weights[group], proposal)
        for party, box in group.boxes.items():
            start = group.starts[party].values * proposal[box.centre.rows]
            flows[party] = builder.add_chain(box, start, weights[group], reversible[party])
    if len(groups) > 1:
        sides = [(np.array(group.parties[0].labels)[group.support], weights[group]) for group in groups]
        builder.balances.append(Forms.differences(max(int(labels.max()) for labels, _ in sides) + 1, *sides))
    x = builder.system().solve(as_proposed=all(group.is_valid_as_written for group in groups))
    if x is None:
        return None
    found = {}
    for group in groups:
        for party in group.parties:
            masses = x[weights[group]].spread(group.support, party.size)
            if party.law and not party.law.admits(masses):
                return None
            matrix = _matrix(party.box, group.support, x[flows[party]], masses) if party.box else None
            found[party] = Fitted(matrix, masses, reversible.get(party, False))
    return found


def _matrix(box: Box, support: np.ndarray, flows: Vector, weights: Vector) -> Matrix:
    """Return the chain of these flows. States of no mass are fitted row by row."""
    rows = box.centre.rows
    inside = np.isin(rows, support)
    values = flows / weights[rows[inside]]
    if not inside.all():
        values = values.spread(np.flatnonzero(inside), len(rows)) + only(fitted_rows(box).values, ~inside)
    return box.centre.with_values(values.compact(), -values.sum_by(rows, len(weights)) + int(box.discrete))


def exact_law_within(matrix: Matrix, law: Law, discrete: bool) -> Vector | None:
    """Return a stationary law of an exact chain that lies within the bounds."""
    support = Party(Box.exactly(matrix, discrete), law).support
    if support is None or not len(support):
        return None
    weights = law_within(matrix.select(support), law.select(support), guesses.exact_weights)
    weights = weights.spread(support, matrix.size)
    return weights if law.admits(weights) else None
