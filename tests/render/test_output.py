"""Figures, files and progress."""

import io
import math
import os
import sys
import time
from pathlib import Path

import pytest

from exactorder.errors import InvalidInput
from exactorder.render import progress
from exactorder.render.files import write_whole
from exactorder.render.plots import (
    Band,
    Curve,
    Span,
    interval_plot,
    line_plot,
    plane_plot,
    save_figure,
    spectra_plot,
)


def test_lines_are_labelled_and_saved(tmp_path):
    series = {r"_$\oops$": ([1, 2, 3], [0.5, 0.25, 0.0]), "β": ([1, 2, 3], [1.0, math.inf, 0.1])}
    figure = line_plot("lag", "coefficient", series, levels={"limit": 0.2}, log_y=True)
    (axes,) = figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_yscale()) == ("lag", "coefficient", "log")
    assert len(axes.get_legend().get_texts()) == 3
    save_figure(figure, tmp_path / "decay.PNG")
    assert (tmp_path / "decay.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InvalidInput, match="png"):
        save_figure(figure, tmp_path / "decay.doc")


def test_open_ends_are_hollow_and_infinite_ends_are_arrows():
    (axes,) = interval_plot("t", [Span(0, 1, True, False), Span(2, math.inf, True, False)]).axes
    ends = [(line.get_marker(), line.get_markerfacecolor() == "white") for line in axes.lines]
    assert [end for end in ends if end[0] != "None"] == [
        ("o", False),
        ("o", True),
        ("o", False),
        (">", False),
    ]


def test_curves_left_out_of_a_region_are_dashed():
    band = Band([0, 1], [0, 1], [math.inf, math.inf])
    (axes,) = plane_plot("s", "t", (0, 1, 0, 1), [band], [Curve([0, 1], [0, 1], included=False)]).axes
    assert (len(axes.collections), axes.lines[0].get_linestyle()) == (1, "--")


def test_real_spectra_are_ranked_and_others_lie_in_the_plane():
    assert list(spectra_plot({"P": [0.2, 1.0]}).axes[0].lines[0].get_ydata()) == [1.0, 0.2]
    assert "imaginary" in spectra_plot({"P": [1, 0.5j, -0.5j]}).axes[0].get_ylabel()


def test_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(InvalidInput, match="pip install matplotlib"):
        line_plot("x", "y", {})


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    target = tmp_path / "result"
    write_whole(target, "old π")

    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InvalidInput, match="No space"):
        write_whole(target, "new")
    assert os.listdir(tmp_path) == ["result"] and target.read_bytes() == "old π".encode()


def test_writing_follows_a_link_and_keeps_the_mode(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    write_whole(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_text() == "new" and (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY", 0)
    for _ in progress.progress(range(1000), 1000, "[b]Counting"):
        if is_terminal and "Counting" not in screen.getvalue():
            time.sleep(0.01)
    assert ("[b]Counting" in screen.getvalue()) == is_terminal
