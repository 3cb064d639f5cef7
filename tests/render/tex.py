"""Compile LaTeX with amsmath alone."""

import re
import shutil
import subprocess

import pytest


def assert_fits_a_page(fragments, folder):
    """Compile the fragments in one article, and fail on an error or on anything that leaves the page."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = "\n\\clearpage\n".join(fragments)
    assert body.isascii()
    (folder / "paper.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{amsmath}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=60)
    assert run.returncode == 0, run.stdout[-1500:]
    overfull = [float(points) for points in re.findall(r"Overfull \\[hv]box \(([\d.]+)pt", run.stdout)]
    assert max(overfull, default=0) < 30, run.stdout[-1500:]
