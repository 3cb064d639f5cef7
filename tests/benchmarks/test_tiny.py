"""The benchmarks run, and each agrees with its peer. Nothing is timed here."""

import random

import pytest

from tests.benchmarks.harness import registered, run

BENCHMARKS = registered()


@pytest.mark.parametrize("name", BENCHMARKS)
def test_benchmark_runs_at_a_tiny_size(name):
    assert [run(race, once=True) for race in BENCHMARKS[name](random.Random(name), True)]
