"""What the theory sees of a chain: a Gram matrix, a Laplacian and a kind of time.

A function is a vector of coordinates. On a finite space these are its values on the support of π,
and the Gram matrix is diag(π). On an infinite space they are the coefficients of a polynomial, and
the Gram matrix holds moments. The Laplacian is ``I − P`` for a kernel and ``−G`` for a generator.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import Number
from exactorder.algebra.vector import ONE, Vector


@dataclass(frozen=True, eq=False)
class Operator:
    gram: Matrix  # any positive multiple will do
    laplacian: Matrix
    classes: Sequence[np.ndarray]  # disjoint; their indicators span the invariant functions, and sum to 1
    discrete: bool
    known_reversible: bool | None = None

    @property
    def size(self) -> int:
        return self.laplacian.size

    @cached_property
    def step(self) -> Matrix:
        """The kernel ``P`` or the generator ``G``."""
        return matrix_of(self.laplacian, self.discrete)

    @cached_property
    def energy(self) -> Matrix:
        """The matrix of ``mass·<f, Lg>``."""
        return self.gram @ self.laplacian

    def reversed_laplacian(self) -> Matrix:
        """Return the Laplacian of the chain run backwards. The Gram matrix must be diagonal."""
        return self.energy.T.scale_rows(Vector.full(self.size, ONE) / self.gram.diagonal)

    @property
    def is_reversible(self) -> bool:
        return self.energy.is_symmetric if self.known_reversible is None else self.known_reversible

    @cached_property
    def constant(self) -> Vector:
        """The function 1."""
        members = np.concatenate(self.classes)
        return Vector.full(len(members), ONE).spread(members, self.size)

    @cached_property
    def law(self) -> Vector:
        """The vector of ``mass·E[f]``."""
        return self.gram.apply(self.constant)

    @cached_property
    def mass(self) -> Number:
        return self.law.dot(self.constant)

    @cached_property
    def ungrounded(self) -> np.ndarray:
        """All coordinates but the first of each class. On these the Laplacian is invertible."""
        return np.delete(np.arange(self.size), [members[0] for members in self.classes])

    def mean(self, f: Vector) -> Number:
        return self.law.dot(f) / self.mass

    def centre(self, f: Vector) -> Vector:
        return f - self.constant * self.mean(f)

    def inner(self, f: Vector, g: Vector) -> Number:
        return f.dot(self.gram.apply(g)) / self.mass

    def invariant_part(self, f: Vector) -> Vector:
        """Return the projection of ``f`` on the invariant functions: on each class, its mean there."""
        if len(self.classes) == 1:
            return self.constant * self.mean(f)
        count, members = len(self.classes), np.concatenate(self.classes)
        labels = np.repeat(np.arange(count), list(map(len, self.classes)))
        means = self.gram.apply(f)[members].sum_by(labels, count) / self.law[members].sum_by(labels, count)
        return means[labels].spread(members, self.size)


def matrix_of(laplacian: Matrix, discrete: bool) -> Matrix:
    """Return ``I − L`` or ``−L``. The same map takes a kernel or a generator to its Laplacian."""
    negated = -laplacian
    return negated.with_diagonal(negated.diagonal + 1) if discrete else negated


class Process(ABC):
    """A stationary Markov process on any space."""

    discrete: bool

    @abstractmethod
    def represent(
        self, functions: Sequence[Any] = (), degree: int | None = None
    ) -> tuple[Operator, list[Vector]]:
        """Return the operator on a space that holds the user's ``functions``, and their coordinates.

        On an infinite space, it holds all polynomials up to ``degree`` too.
        """
