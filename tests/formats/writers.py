"""Print a matrix of text in each form that is read. A labelled form also takes the labels, as text."""

import json
import re
from functools import partial


def delimited(mark, rows, end="\n"):
    return end.join(mark.join(row) for row in rows)


def aligned(rows):
    width = max(len(cell) for row in rows for cell in row)
    return delimited("  ", [[cell.rjust(width) for cell in row] for row in rows])


def markdown(rows):
    rows = [rows[0], ["--:"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def nested(rows, opening="[", closing="]", mark=", ", end=", "):
    return opening + end.join(opening + mark.join(row) + closing for row in rows) + closing


def latex(rows):
    rows = [[re.sub(r"^(\d+)/(\d+)$", r"\\frac{\1}{\2}", cell) for cell in row] for row in rows]
    return delimited(" & ", rows, " \\\\\n").replace("*", " ").replace("exp", r"\exp")


def r_vector(cells):
    return f"c({', '.join(cells)})"


def r_matrix(rows, more=""):
    return f"matrix({r_vector(cell for row in rows for cell in row)}, nrow = {len(rows)}, byrow = TRUE{more})"


def r_print(rows):
    places = range(1, len(rows) + 1)
    return aligned([["", *(f"[,{j}]" for j in places)], *beside([f"[{i},]" for i in places], rows)])


def market(rows):
    cells = [f"{i} {j} {x}" for i, row in enumerate(rows, 1) for j, x in enumerate(row, 1) if x != "0"]
    size = f"{len(rows)} {len(rows)} {len(cells)}"
    return "\n".join(["%%MatrixMarket matrix coordinate real general", size, *cells])


def beside(labels, rows):
    return [[label, *row] for label, row in zip(labels, rows, strict=True)]


def bordered(labels, rows, corner=("",)):
    return [[*corner, *labels], *beside(labels, rows)]


def quoted(labels):
    return [f'"{label}"' for label in labels]


def blanked(rows):
    return [["" if cell == "0" else cell for cell in row] for row in rows]


def reordered(labels, rows):
    return [["", *labels[::-1]], *beside(labels, [row[::-1] for row in rows])]


GRIDS = {
    "commas": partial(delimited, ","),
    "commas and blanks": partial(delimited, ", "),
    "semicolons": partial(delimited, ";"),
    "tabs": partial(delimited, "\t"),
    "blanks": partial(delimited, " "),
    "aligned": aligned,
    "markdown": markdown,
    "tabular": lambda rows: rf"\begin{{tabular}}{{{'r' * len(rows)}}}{latex(rows)}\end{{tabular}}",
}

UNLABELLED = GRIDS | {
    "one line": partial(delimited, " ", end="; "),
    "one line with commas": partial(delimited, ",", end=";"),
    "matlab": lambda rows: f"P = [{delimited(' ', rows, '; ')}];",
    "matlab print": lambda rows: f"P =\n\n{aligned(rows)}\n",
    "lists": nested,
    "numpy print": partial(nested, mark=" ", end="\n "),
    "numpy repr": lambda rows: "array(" + nested(rows, end=",\n       ") + ")",
    "mathematica": partial(nested, opening="{", closing="}"),
    "json": json.dumps,
    "indented json": partial(json.dumps, indent=1),
    "pmatrix": lambda rows: rf"\begin{{pmatrix}}{latex(rows)}\end{{pmatrix}}",
    "r matrix": r_matrix,
    "r rbind": lambda rows: f"rbind({', '.join(map(r_vector, rows))})",
    "r print": r_print,
    "market": market,
}

LABELLINGS = {
    "blank corner": bordered,
    "named corner": partial(bordered, corner=["state"]),
    "no corner": partial(bordered, corner=[]),
    "reordered": reordered,
    "rows only": beside,
    "columns only": lambda labels, rows: [labels, *rows],
}

LABELLED = {
    "write.csv": lambda labels, rows: delimited(",", bordered(quoted(labels), rows, ['""'])),
    "write.table": lambda labels, rows: delimited(" ", bordered(quoted(labels), rows, [])),
    "blank zeros": lambda labels, rows: delimited(",", bordered(labels, blanked(rows), ["from"])),
    "json": lambda labels, rows: json.dumps({"states": labels, "matrix": rows}),
    "json split": lambda labels, rows: json.dumps({"columns": labels, "index": labels, "data": rows}),
    "json records": lambda labels, rows: json.dumps([dict(zip(labels, row, strict=True)) for row in rows]),
    "json objects": lambda labels, rows: json.dumps(
        {label: dict(zip(labels, row, strict=True)) for label, row in zip(labels, rows, strict=True)}
    ),
    "bordermatrix": lambda labels, rows: rf"\bordermatrix{{{latex(bordered(labels, rows))}}}",
    "dimnames": lambda labels, rows: r_matrix(
        rows, f", dimnames = list({r_vector(quoted(labels))}, {r_vector(quoted(labels))})"
    ),
}
