"""Two chains ready to be compared, and the work that their orders share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Element, Number
from exactorder.algebra.questions import Answer, Map, NonNegative, Semidefinite
from exactorder.algebra.regions.domain import Domain
from exactorder.algebra.vector import Vector
from exactorder.chains.build import as_chain
from exactorder.chains.chain import Chain
from exactorder.chains.pair import fitted_together, paired, require_one_law
from exactorder.chains.validation import first_negative
from exactorder.orders.sides import Side, read_cost, read_through


@dataclass(frozen=True, eq=False)
class Contest:
    """Without ``through``, both chains have the same order of states and the same law."""

    first: Side
    second: Side

    @classmethod
    def of(cls, P: Any, Q: Any, cost: Any = None, through: Any = None) -> Contest:
        first, second, costs = as_chain(P), as_chain(Q), read_cost(cost)
        if through is None:
            first, second = paired(first, second)
            return cls(Side("P", first, costs[0]), Side("Q", second, costs[1]))
        first.require_time_of(second)
        one, other, labels = read_through(through, first, second)

        def sides(P: Chain, Q: Chain) -> tuple[Side, Side]:
            return Side("P", P, costs[0], one, labels), Side("Q", Q, costs[1], other, labels)

        def checked(P: Chain, Q: Chain) -> tuple[Chain, Chain]:
            laws = [side.label_law() for side in sides(P, Q)]
            require_one_law(laws[0], laws[1], labels, P, Q)
            return P, Q

        return cls(
            *sides(*fitted_together(first, second, checked, (tuple(one.tolist()), tuple(other.tolist()))))
        )

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.first, self.second

    @property
    def is_rounded(self) -> bool:
        return self.first.chain.rounding is not None or self.second.chain.rounding is not None

    def swapped(self) -> Contest:
        return Contest(self.second, self.first)

    def map(self, function: Map) -> Contest:
        return Contest(self.first.map(function), self.second.map(function))

    def _irrational_costs(self) -> list[Number]:
        return [side.cost for side in self.sides if isinstance(side.cost, Element)]

    def numbers(self) -> list[Number]:
        return self.first.chain.numbers() + self.second.chain.numbers() + self._irrational_costs()

    @cached_property
    def domain(self) -> Domain:
        positive_costs = Domain.of(None, nonnegative=[1 / cost for cost in self._irrational_costs()])
        return self.first.chain.domain & self.second.chain.domain & positive_costs

    @property
    def notes(self) -> tuple[str, ...]:
        sides = sorted(self.sides, key=attrgetter("name"))
        return tuple(f"{side.name}: {note}" for side in sides for note in side.chain.notes)

    @cached_property
    def gap(self) -> Matrix:
        """The second chain's matrix minus the first's."""
        return self.first.chain.laplacian - self.second.chain.laplacian

    @cached_property
    def peskun(self) -> NonNegative:
        """One number for each entry of ``gap`` off the diagonal."""
        return NonNegative(-self.gap.values)

    @cached_property
    def tierney(self) -> NonNegative:
        chain = self.first.chain
        if len(chain.support) == chain.size:
            return self.peskun
        has_mass = np.isin(self.gap.rows, chain.support).astype(np.int64)
        return NonNegative(self.peskun.numbers * Vector.of_fractions(has_mass))

    @cached_property
    def covariance(self) -> Semidefinite:
        return Semidefinite(self.gap.scale_rows(self.first.chain.weights).symmetric_part(), balanced=True)

    @cached_property
    def covariance_answer(self) -> Answer:
        first, second = self.first.chain, self.second.chain
        exits = (first.laplacian.diagonal - second.laplacian.diagonal)[first.support]
        if (k := first_negative(exits)) is not None:
            return Answer(False, vector=Vector.unit(first.size, first.support[k]))
        # Tierney order makes the matrix diagonally dominant, which is a proof of no steps.
        return Answer(True) if self.tierney.answer().holds else self.covariance.answer()
