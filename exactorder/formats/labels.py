"""Match the labels of the columns with those of the rows."""

import re
import unicodedata
from collections import Counter
from typing import Any

from exactorder.errors import InvalidInput
from exactorder.formats.table import INTEGER, Table
from exactorder.notation.numerals import quoted

_LONGEST_ABBREVIATION = 12


def label_key(label: str) -> str:
    """Return what survives a change of case, "from" or "to", and R's repair of column names.

    >>> label_key("To Veg. Dune") == label_key("veg..dune"), label_key("X2") == label_key("2")
    (True, True)
    """
    key = unicodedata.normalize("NFKC", _as_integer(label)).casefold()
    key = re.sub(r"^(?:from|to)[\s_.:]+(?=.)|^[xv](?=[0-9])", "", key)
    return re.sub(r"(?<![0-9])[\s_.]+|[\s_.]+(?![0-9])", "", key)


def labelled(
    matrix: list[list[Any]], rows: list[str] | None, columns: list[str] | None, notes: list[str]
) -> Table:
    """Return the square matrix with its columns in the order of its rows, whose labels name the states."""
    rows, columns = _checked(rows, "row"), _checked(columns, "column")
    if rows and columns and rows != columns:
        order = _column_order(rows, columns)
        if order is None:
            notes.append("The columns have other labels than the rows, and were taken in the same order.")
        elif order != sorted(order):
            matrix = [list(map(row.__getitem__, order)) for row in matrix]
            notes.append("The columns were put in the order of the rows, by their labels.")
    labels = rows or columns
    return Table(matrix, labels and states_of(labels), notes)


def states_of(labels: list[str]) -> list[Any]:
    """Return the labels, as integers if they all are, to match the states of a chain from Python."""
    integers = list(map(_as_integer, labels))
    return list(map(int, integers)) if all(map(INTEGER.fullmatch, integers)) else list(labels)


def _as_integer(label: str) -> str:
    """Return ``2`` for ``2.0`` and ``2e+00``, as a program prints a label that it holds as a float."""
    is_float = re.fullmatch(r"-?[0-9]{1,15}(?=[.eE])(?:\.0*)?(?:[eE]\+?0+)?", label)
    return str(int(float(label))) if is_float else label


def _checked(labels: list[str] | None, side: str) -> list[str] | None:
    if labels is None:
        return None
    labels = [unicodedata.normalize("NFC", label) for label in labels]
    if "" in labels:
        raise InvalidInput(f"{side} {labels.index('') + 1}: it has no label, but other {side}s have.")
    for label, count in Counter(labels).items():
        if count > 1:
            raise InvalidInput(f"the {side} label {quoted(label)} is a duplicate. Give each state its own.")
    return labels


def _column_order(rows: list[str], columns: list[str]) -> list[int] | None:
    """Return the column of each row, or ``None`` if the labels differ but suggest no other order."""
    for form in (str, label_key):
        positions = {form(label): j for j, label in enumerate(columns)}
        if len(positions) == len(columns) and positions.keys() == set(map(form, rows)):
            return [positions[form(label)] for label in rows]
    keys = list(map(label_key, rows))
    owners = {key[:end]: i for i, key in enumerate(keys) for end in range(1, _LONGEST_ABBREVIATION)}
    whole = {key: i for i, key in enumerate(keys)}
    for j, key in enumerate(map(label_key, columns)):
        owner = whole.get(key, j if keys[j].startswith(key) else owners.get(key, j))
        if key != keys[j] and owner != j:
            raise InvalidInput(
                f"column {j + 1}: its label {quoted(columns[j])} points to row {owner + 1}, "
                f"{quoted(rows[owner])}, but the labels do not match one to one. "
                "Give the rows and the columns the same labels."
            )
    return None
