"""How a chain is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import to_sympy
from exactorder.render.report import Displayed, Report, matrix_latex

_MOST_SHOWN = 10


@dataclass(frozen=True)
class _Row:
    """A row whose entries are converted only if they are shown."""

    matrix: Matrix
    place: int

    def __len__(self) -> int:
        return self.matrix.size

    def __getitem__(self, column: int) -> Any:
        return to_sympy(self.matrix[self.place, column])


class ChainDisplay(Displayed):
    step: Matrix
    states: Sequence[Any]
    notes: tuple[str, ...]

    def report(self) -> Report:
        size = self.step.size
        shown = range(min(size, _MOST_SHOWN))
        title = f"{type(self).__name__} on {size:,} state{'s' * (size != 1)}"
        rows = [[self.states[i], *(to_sympy(self.step[i, j]) for j in shown)] for i in shown]
        return Report(
            title + f", the first {len(shown)} shown" * (size > len(shown)),
            ["", *self.states[: len(shown)]],
            rows,
            self.notes,
        )

    def latex(self) -> str:
        """Return the matrix for LaTeX's mathematics mode. One too large for a page keeps its corners."""
        rows: list[Any] = [_Row(self.step, i) for i in range(self.step.size)]
        return matrix_latex(rows)
