"""Decimal commas."""

import re

from exactorder.errors import InvalidInput
from exactorder.formats.table import Table
from exactorder.notation.numerals import quoted

COMMA_NUMBER = re.compile(r"[-+−]?[0-9]+,[0-9]+(?:[eE][-+−]?[0-9]+)?\s*%?")
_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}([.,])[0-9]{3}")


def decimal_points(table: Table, are_usual: bool) -> None:
    """Turn decimal commas into points, unless one of the two marks may separate thousands.

    ``are_usual`` says that decimal commas go with this form, as they do with semicolons.
    """
    commas = [
        cell
        for row in table.matrix
        if "," in "".join(row)
        for cell in row
        if "," in cell and COMMA_NUMBER.fullmatch(cell)
    ]
    if not commas:
        return
    points = [cell for row in table.matrix if "." in "".join(row) for cell in row if "." in cell]
    doubtful = [cell for cell in points if _THOUSANDS.fullmatch(cell)]
    if (points or not are_usual) and all(map(_THOUSANDS.fullmatch, commas)):
        doubtful = commas
    if doubtful:
        raise InvalidInput(
            f"the mark in {quoted(doubtful[0])} may be decimal or may separate thousands. "
            "Write decimal points, and no separator of thousands."
        )
    changed = set(commas)
    table.matrix = [[c.replace(",", ".") if c in changed else c for c in row] for row in table.matrix]
    table.notes.append("Commas in numbers were read as decimal points.")
