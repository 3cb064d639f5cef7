"""The commands in the README and the docs print what they are said to. ``...`` stands for any text."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if b"$ exactorder " in page.read_bytes()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_shell_examples(page, run):
    for fence in re.findall(r"^```console\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        for command, expected in re.findall(r"^\$ exactorder (.*)\n((?:(?!\$ ).*\n)*)", fence, re.MULTILINE):
            _, out, err = run(command)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(expected, out + err, flags), f"{command}\n{out}{err}"
