"""Whatever goes wrong, the user gets one line and a status that is no verdict."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

PROGRAM = [sys.executable, "-m", "exactorder"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compare P.csv", "Missing argument"),
        ("compare P.csv none.csv", "none.csv"),
        ("compare - -", "standard input"),
        ("compare P.csv Q.csv --require best", "best"),
        ("compare P.csv Q.csv --rounded --exact", "not both"),
        ("compare P.csv Q.csv --json --latex", "not both"),
        ("compare P.csv Q.csv --certificate no/folder", "Cannot write no/folder"),
        ("compare P.csv Q.csv --plot figure.doc", "png"),
        ("compare P.csv Q.csv --timeout nan", "timeout"),
        ("compare P.csv Q.csv --pi 1,2,3,4", "not stationary"),
        ("inspect P.csv --kind generator", "P.csv, row 1"),
        ("inspect -", "empty"),
        ("inspect 'a\x1b[2J\nb'", r"a\x1b[2J\nb"),
        ("variance P.csv --f 1,0", "length 2"),
        ("variance P.csv --f 1,,0,0", "f"),
        ("variance P.csv --f a=1,2", "state=value"),
        ("variance P.csv --f @none", "none"),
        ("variance P.csv --f a,0,0,0 --digits 3", "parameters"),
        ("variance P.csv --f 1,0,0,0 --series 2", "generator"),
        ("mixing P.csv --lags -1", "lag"),
        ("mixing P.csv --lags 1/2", "lag"),
        ("check none.json", "none.json"),
    ],
)
def test_bad_input(run, command, cause):
    status, _, err = run(command)
    assert status == 2 and cause in err and err.count("\n") == 1


@pytest.mark.parametrize(("fault", "status"), [(KeyboardInterrupt, 130), (MemoryError, 3), (KeyError, 3)])
def test_work_that_is_cut_short(run, monkeypatch, fault, status):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr(import_module("exactorder.cli.options"), "read", fail)
    outcome = run("compare P.csv Q.csv --require peskun")
    assert (outcome.status, outcome.out, len(outcome.err.strip().splitlines())) == (status, "", 1)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("module", ["click", "sympy"])
def test_ctrl_c_during_start_up_leaves_no_traceback(module):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "inspect", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if f" {module}." in line)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == -signal.SIGINT


def test_a_certificate_on_standard_input(run):
    run("compare P.csv Q.csv --order peskun --certificate proof.json")
    for content, status in ((Path("proof.json").read_bytes(), 0), (b'"proof.json"', 1)):
        process = subprocess.run([*PROGRAM, "check", "-"], input=content, capture_output=True)
        assert process.returncode == status and (b"efficiency" in process.stdout) == (not status)


def test_orders_that_do_not_apply_are_no_answer(run):
    assert run("compare C C --order eigenvalue", C="0 1 0; 0 0 1; 1 0 0").status == 2


def test_a_closed_pipe_keeps_the_verdict(run):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "compare", "P.csv", "Q.csv", "--require", "efficiency"]
    process = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk(run):
    with open("/dev/full", "wb") as full:
        process = subprocess.run([*PROGRAM, "inspect", "P.csv"], stdout=full, stderr=subprocess.PIPE)
    assert process.returncode == 2 and process.stderr.count(b"\n") == 1


def test_a_plain_run_loads_no_heavy_library_and_needs_no_unicode(run):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "compare", "P.csv", "Q.csv"]
    process = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert process.returncode == 0 and "efficiency  yes" in process.stdout
    assert loaded.isdisjoint({"matplotlib", "openpyxl", "pandas", "rich", "scipy"})
