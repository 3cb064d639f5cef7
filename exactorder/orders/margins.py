"""Bounds on the question of each order that hold for every pair within the rounding.

Such a pair has the zeros of the fitted one and a common law, and is reversible where the fitted one is. If the
question holds at its worst, the order holds for all of them. If it fails at its best, the order fails for all.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from exactorder.algebra import dense
from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number, absolute
from exactorder.algebra.vector import ONE, ZERO, Vector, objects
from exactorder.chains.rounding import sensitivity
from exactorder.chains.rounding.bounds import doubles, largest, only, positive_part
from exactorder.chains.rounding.derived import box_of, spread_of
from exactorder.orders.contest import Contest
from exactorder.orders.sides import Side


@dataclass(frozen=True, eq=False)
class Margins:
    contest: Contest

    @classmethod
    def of(cls, contest: Contest) -> Margins:
        """Return the bounds that all the orders of one contest share."""
        return vars(contest).setdefault("margins", cls(contest))

    @property
    def are_identical(self) -> bool:
        """Whether one input was given twice, in which case it stands for one chain."""
        first, second = self.contest.sides
        return (
            first.coordinates.tolist() == second.coordinates.tolist()
            and first.chain.laplacian == second.chain.laplacian
            and first.chain.probabilities == second.chain.probabilities
            and box_of(first.chain).is_same_as(box_of(second.chain))
        )

    @cached_property
    def entries(self) -> tuple[Matrix, Matrix]:
        """The least and the greatest that the entries of ``P − Q`` can be."""
        one, other = (box_of(side.chain) for side in self.contest.sides)
        return one.low - other.high, one.high - other.low

    @cached_property
    def _spreads(self) -> list[fmpq | None]:
        """For each side, K such that every mass is within a factor K of the fitted one."""
        spreads = [spread_of(side.chain) for side in self.contest.sides]
        if self.contest.first.through is not None:
            return spreads
        return [min((spread for spread in spreads if spread is not None), default=None)] * 2

    @cached_property
    def worst_covariance(self) -> Matrix | None:
        """``<f, (Q − P)f> = ½·Σ π_i·(P − Q)_ij·(f_i − f_j)²``, and each ``π_i`` is between 1 and K times its fit.

        ``None`` means that no bound was found.
        """
        conductances = self._least_conductances(self.entries[0])
        return conductances and sensitivity.dirichlet_form(conductances)

    @cached_property
    def best_covariance(self) -> Matrix | None:
        conductances = self._least_conductances(-self.entries[1])
        return conductances and sensitivity.dirichlet_form(-conductances)

    def _least_conductances(self, least: Matrix) -> Matrix | None:
        flows = least.scale_rows(self.contest.first.chain.weights)
        if (is_negative := flows.values.signs() < 0).any():
            if (spread := self._spreads[0]) is None:
                return None
            flows = flows.with_values(
                flows.values + only(flows.values, is_negative) * (spread - 1), flows.diagonal
            )
        if all(side.chain.operator.is_reversible for side in self.contest.sides):
            # Opposite flows are equal, so the better of their two bounds serves for both.
            gain = flows.T - flows
            flows += gain.with_values(positive_part(gain.values), gain.diagonal)
        return flows

    @cached_property
    def energy_errors(self) -> list[fmpq] | None:
        """For each side, ε such that every Dirichlet form is within ``1 ± ε`` times the fitted one."""
        errors = []
        for side, spread in zip(self.contest.sides, self._spreads, strict=True):
            if spread is None:
                return None
            chain = side.chain
            errors.append(
                sensitivity.energy_error(chain.operator, box_of(chain).select(chain.support), spread)
            )
        return errors

    def eigenvalue_factors(self) -> list[tuple[fmpq, fmpq]] | None:
        """By the min-max theorem, each eigenvalue of a Laplacian stays between these multiples of itself."""
        spread, errors = self._spreads[0], self.energy_errors
        if spread is None or errors is None:
            return None
        return [(max(1 - error, ZERO) / spread, (1 + error) * spread) for error in errors]

    @cached_property
    def inverse_errors(self) -> list[fmpq] | None:
        """For each side, θ such that ``bᵀ(diag(π)·L)⁻¹b`` stays within ``1 ± θ`` times itself, for every b.

        In the norm of the Dirichlet form, the symmetric part of a change of flows is at most ε. Its skew part is
        a sum of cycles, and on a cycle of n states or fewer that is at most ``cot(π/n) < n/3`` times the symmetric.
        """
        if self.energy_errors is None:
            return None
        operators = (side.chain.operator for side in self.contest.sides)
        changes = [
            error * (1 if operator.is_reversible else 1 + fmpq(operator.size, 3))
            for error, operator in zip(self.energy_errors, operators, strict=True)
        ]
        return [change / (1 - change) for change in changes] if max(changes) < 1 else None

    def variance_slack(self) -> np.ndarray | None:
        """Return a form that bounds the change of ``b·v(f,Q) − a·v(f,P)``.

        Write ``v = W − Var`` for a kernel and ``v = W`` for a generator. As a function of ``b = π·(f − Ef)``,
        W changes by a factor ``1 ± θ`` and Var by a factor K. Without ``through``, b ranges over one space for
        every π, and Var cancels but for the difference of the costs.
        """
        (first, second), errors = self.contest.sides, self.inverse_errors
        if errors is None:
            return None
        spreads = [spread or ONE for spread in self._spreads]
        variance = _plain_variance(first)
        slack: Any = sum(
            _inverse_form(side) * _scalar(error)
            for side, error in zip(self.contest.sides, errors, strict=True)
        )
        if first.through is None:
            share = absolute(first.cost - second.cost) * (spreads[0] - 1) * int(first.chain.discrete)
            return slack + variance * _scalar(share)
        for side, error, spread in zip(self.contest.sides, errors, spreads, strict=True):
            if spread != 1:
                if len(side.chain.operator.classes) > 1:
                    return None
                of_inverse, of_variance = _label_shares(side, error, spread)
                slack = slack + _inverse_form(side) * _scalar(of_inverse) + variance * _scalar(of_variance)
        return slack


def _scalar(number: Number) -> np.ndarray:
    return objects([number])


def _plain_variance(side: Side) -> np.ndarray:
    law = side.label_law()
    return Matrix.of_diagonal(law).to_dense() - dense.product(law.items[:, None], law.items[None, :])


def _inverse_form(side: Side) -> np.ndarray:
    """Return the cost times ``W = 2<f, L⁻¹f>``."""
    finite = side.form.finite
    return finite + _plain_variance(side) * _scalar(side.cost) if side.chain.discrete else finite


def _label_shares(side: Side, error: fmpq, spread: fmpq) -> tuple[Number, Number]:
    """Return the multiples of W and Var that bound the effect of a change of π on a function of the label.

    It adds to f a function c with ``Var(c) ≤ κ²·Var(f)`` for ``κ = K² − 1``. For any s > 0,
    ``|W(f + c) − W(f)| ≤ s·W(f) + (1 + 1/s)·W(c)``, and ``W(c) ≤ trace(W)·Var(c)``.
    """
    chain = side.chain
    diagonal = Vector(_inverse_form(Side(side.name, chain)).diagonal())[chain.support]
    trace = (diagonal / chain.probabilities[chain.support]).sum()
    growth = (spread**2 - 1) ** 2 * trace
    fastest = ONE if chain.discrete else largest(chain.operator.laplacian.diagonal)
    s = sensitivity.above(min(np.sqrt(doubles(Vector.of([growth * fastest]))[0]), 1e300)) or ONE
    of_variance = (1 + error) * (1 + 1 / s) * growth + (spread - 1) * int(chain.discrete)
    return (1 + error) * s, side.cost * of_variance
