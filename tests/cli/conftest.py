import io
import json
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from exactorder.cli import main

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def data(self):
        return json.loads(self.out)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command among copies of the examples. Each keyword is the name and the text of one more file."""
    for folder in (tmp_path, tmp_path / "docs" / "examples"):
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command, stdin="", **files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return Outcome(main(shlex.split(command)), *capsys.readouterr())

    return run
