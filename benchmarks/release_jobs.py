"""Runs under this release or under 0.1.0: `release_jobs.py JOB ARGUMENT...` prints its times as JSON.

The times are the least of a few calls, by the clock and of the processor.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib import import_module

import phatz
from phatz.public import Public

Times = list[float]


def _least(function: Callable[[], object], repeats: int = 3) -> Times:
    times = []
    for _ in range(repeats):
        clock = time.perf_counter()
        processor = time.process_time()
        function()
        times.append((time.perf_counter() - clock, time.process_time() - processor))
    return [min(column) for column in zip(*times, strict=True)]


def estimate(code: str, folder: str, objects: str, training: str) -> Times:
    """A trained code on objects that are in memory, with PDFs."""
    package = "phatz.estimation" if phatz.__version__ == "0.1.0" else "phatz.running"
    runner = import_module(f"{package}.runner")
    public = Public(folder)
    track = public.manifest.tracks[0]
    data = runner.training_data(public, track, 0)[: int(training)]
    test = public.whole("test", track)[: int(objects)]
    trained = runner.train(import_module(f"{package}.codes").find_code(code), data)
    return _least(lambda: sum(1 for _ in runner.apply(trained, data.grid, runner.in_chunks(test))))


def score(result: str, truth: str) -> Times:
    return _least(lambda: phatz.score(result, truth))


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
