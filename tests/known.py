"""Known answers, model-labelled, by case id."""

import json
from pathlib import Path

CASES = {
    case["id"]: case
    for case in json.loads((Path(__file__).parent / "data" / "known_answers.json").read_text())
}


def rows(text):
    """Return the matrix written as ``"1/2 1/2; 1 0"``, with text entries."""
    return [row.split() for row in text.split(";")]
