"""Reading a file, and the command line as a whole process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import exactorder as eo
from tests.benchmarks.harness import Race, benchmark

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@benchmark
def read_csv(rng, tiny):
    size = 20 if tiny else 1000
    weights = np.random.default_rng(rng.getrandbits(64)).random((size, size))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "doubles.csv")
        np.savetxt(path, weights / weights.sum(axis=1, keepdims=True), delimiter=",")
        yield Race(
            f"`read`, {size:,}×{size:,} CSV of doubles",
            lambda _: eo.read(path),
            peer="`numpy.loadtxt`",
            theirs=lambda: np.loadtxt(path, delimiter=","),
            agree=lambda chain, array: np.allclose(np.array(chain.matrix, dtype=float), array, 0, 1e-11),
            target=1 / 10,
        )


@benchmark
def command_line(rng, tiny):
    with tempfile.TemporaryDirectory() as cache:
        # Both sides run from compiled bytecode, as installed packages do.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}

        def python(*arguments):
            command = [sys.executable, *arguments]
            options = {"env": None if tiny else environment, "capture_output": True, "check": True}
            return subprocess.run(command, cwd=EXAMPLES, **options).stdout

        command = ["-m", "exactorder", "compare", "P.csv", "Q.csv"]
        if not tiny:
            python(*command)
        yield Race(
            "`exactorder compare`, 4 states, whole process",
            lambda _: python(*command),
            peer="`import sympy`",
            theirs=lambda: python("-c", "import sympy"),
            agree=lambda table, _: b"efficiency  yes       no" in table,
            target=1 / 2,
        )
