"""The parts of a certificate, as data for JSON. docs/certificates.md defines the format."""

from collections.abc import Iterable, Sequence
from typing import Any

from flint import fmpq, fmpz

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.proof import Eliminate, Rebase, Step

FORMAT = 1


def numerals(numbers: Iterable[Any]) -> list[str]:
    # FLINT prints integers of any length, and Python does not.
    return [str(fmpz(x) if isinstance(x, int) else x) for x in numbers]


def matrix_rows(matrix: Matrix) -> list[Any]:
    """Return lists, or for a large sparse matrix objects from column to entry."""
    if matrix.size <= 20 or 4 * len(matrix.rows) > matrix.size**2:
        return [numerals(row) for row in matrix.to_dense()]
    return [{str(j): str(x) for j, x in row.items()} for row in matrix.row_dicts()]


def proof_steps(steps: Sequence[Step]) -> list[dict[str, Any]]:
    return [
        {"step": type(step).__name__.lower(), "indices": step.indices.tolist(), **_data(step)}
        for step in steps
    ]


def _data(step: Step) -> dict[str, Any]:
    if isinstance(step, Eliminate):
        return {}
    if isinstance(step, Rebase):
        return {
            "others": step.others.tolist(),
            "vectors": list(map(numerals, step.coefficients)),
        }
    return {
        "scales": numerals(fmpq(2) ** exponent for exponent in step.exponents.tolist()),
        "factor": [list(map(str, row[: i + 1])) for i, row in enumerate(step.factor.tolist())],
    }
