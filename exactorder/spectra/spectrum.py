"""The spectrum of a chain."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, Any

from exactorder.algebra.evaluate import evaluate
from exactorder.chains.build import as_process
from exactorder.chains.discretized import Discretized
from exactorder.chains.operator import Operator, Process
from exactorder.chains.states import whole_number
from exactorder.render.plots import spectra_plot
from exactorder.render.report import Report
from exactorder.spectra.roots import operator_eigenvalues
from exactorder.spectra.sampled import sampled_eigenvalues
from exactorder.spectra.sequence import ExactSequence, cell_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Spectrum(ExactSequence):
    """Eigenvalues with multiplicity, descending by real part and then by imaginary part."""

    def __getitem__(self, index: Any) -> Any:
        return Spectrum(self.cells[index]) if isinstance(index, slice) else super().__getitem__(index)

    def report(self) -> Report:
        rows = [[cell, len(list(copies))] for cell, copies in groupby(self.cells)]
        return Report("Spectrum", ["eigenvalue", "multiplicity"], rows)

    def plot(self, other: Any = None) -> Figure:
        """Draw the eigenvalues, beside those of ``other``, which is a spectrum or a chain."""
        spectra = {"P": self}
        if other is not None:
            spectra["Q"] = other if isinstance(other, Spectrum) else spectrum(other)
        return spectra_plot({name: list(map(complex, evaluate(values))) for name, values in spectra.items()})


def operator_of(process: Process, degree: int | None) -> Operator:
    return process.represent(degree=None if degree is None else whole_number(degree, "degree"))[0]


def spectrum(chain: Any, degree: int | None = None) -> Spectrum:
    """Return the eigenvalues on the support of π, with multiplicity, descending by real part.

    On an infinite space they are those of the polynomials up to ``degree``.

    >>> spectrum([[-1, 1, 0], [1, -3, 2], [0, 2, -2]])
    (0, -3 + sqrt(3), -3 - sqrt(3))
    """
    process = as_process(chain)
    if isinstance(process, Discretized) and degree is None:
        return Spectrum(cell_of(value) for _, value in sampled_eigenvalues(process))
    found = operator_eigenvalues(process, operator_of(process, degree))
    return Spectrum(cell for value, times, _ in found for cell in [cell_of(value)] * times)
