"""Time one job on our side and on a peer's, in CPU seconds, and compare the two answers."""

import gc
import importlib
import os
import pkgutil
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BENCHMARKS = {}
REPEAT_FOR_SECONDS = 0.5
MOST_REPEATS = 200


class PeerMissing(Exception):
    """Raised by a peer that is not installed."""


@dataclass(frozen=True)
class Race:
    """``ours(setup())`` against ``theirs()``. ``setup`` is untimed, and runs again for each repeat."""

    job: str
    ours: Callable
    setup: Callable = lambda: None
    peer: str = ""
    theirs: Callable | None = None
    agree: Callable = lambda ours, theirs: ours == theirs
    target: float | None = None  # least ratio of the peer's time to ours
    allowance: float = 0.0  # seconds of ours that the target does not count
    clock: Callable | None = None  # CPU time unless given
    grows: bool = False  # the race before this one was the same job at a tenth of the size


def benchmark(function):
    """Register ``function(rng, tiny)``, which yields races. ``tiny`` asks for sizes that run at once."""
    BENCHMARKS[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


def registered():
    """Import every module of benchmarks, and return them all by name."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if not module.name.startswith(("_", "test_")):
            importlib.import_module(f"tests.benchmarks.{module.name}")
    return BENCHMARKS


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_time(job, setup, clock, once):
    """Return the answer and the least time of as many runs as fit in half a second."""
    times = []
    gc.collect()
    while not times or (not once and sum(times) < REPEAT_FOR_SECONDS and len(times) < MOST_REPEATS):
        argument = setup()
        start = clock()
        answer = job(argument)
        times.append(max(clock() - start, 1e-9))
    return answer, min(times)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if os.uname()[0] == "Darwin" else 2**10
    )


def run(races, once=False):
    """Yield the cells of each race's row, and whether it met its target."""
    before = None
    for race in races:
        answer, ours = best_time(race.ours, race.setup, race.clock or cpu_seconds, once)
        cells = [
            race.job,
            f"{ours:.3g}",
            f"{ours / before:,.1f}×" if race.grows else "",
            f"{peak_megabytes():.0f}",
        ]
        verdict, met = against_peer(race, answer, ours, once)
        before = ours
        yield [*cells, *verdict], met


def against_peer(race, answer, ours, once):
    if race.theirs is None:
        return ["", "", "", ""], True
    try:
        expected, theirs = best_time(lambda _: race.theirs(), lambda: None, race.clock or cpu_seconds, once)
    except PeerMissing:
        return [f"{race.peer}: not installed", "", "", ""], True
    assert race.agree(answer, expected), f"{race.job}: the answers differ"
    met = race.target is None or ours - race.allowance <= theirs / race.target
    target = "" if race.target is None else f"{race.target:.3g}×"
    target += f" + {race.allowance:g} s" * bool(race.allowance) + " MISSED" * (not met)
    ratio = theirs / ours
    return [race.peer, f"{theirs:.3g}", f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.2g}×", target], met


def pari():
    try:
        from cypari import pari
    except ImportError as error:
        raise PeerMissing from error
    pari.allocatemem(2**31, silent=True)
    return pari
