"""Timing a call or a whole process, and the inputs that the benchmarks share."""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phatz.cli import app
from phatz.results.write import ResultRows, write_result
from phatz.tables.write import write_table

GRID = np.linspace(0, 3, 301)
#: A child's peak memory starts from its parent's, so a small go-between starts the command and reports for it.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - start
used = resource.getrusage(resource.RUSAGE_CHILDREN)
open(sys.argv[1], "w").write(f"{seconds} {used.ru_maxrss} {used.ru_utime + used.ru_stime}")
sys.exit(status)
"""


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float
    output: str
    processor_seconds: float

    def answer(self) -> Any:
        """Its last line, as JSON."""
        return json.loads(self.output.strip().splitlines()[-1])


def process(command: Sequence[object], env: dict[str, str] | None = None, cwd: Path | None = None) -> Process:
    with tempfile.NamedTemporaryFile("r") as meter:
        words = [sys.executable, "-S", "-c", _METER, meter.name, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd)
        if done.returncode:
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
        seconds, peak, processor = map(float, meter.read().split())
    return Process(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout, processor)


def command(*words: object, repeats: int = 1, env: dict[str, str] | None = None) -> Process:
    """The fastest of some runs of `phatz`."""
    runs = [process([sys.executable, "-m", "phatz", *words], env) for _ in range(repeats)]
    return min(runs, key=lambda run: run.seconds)


def timed(
    function: Callable[[], Any], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    """The fastest of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = function()
        times.append(clock() - start)
    return min(times), result


@dataclass(frozen=True)
class Stopwatch:
    """Seconds by the clock; or of the processor, which other work on the machine changes less."""

    by_processor: bool

    def of(self, run: Process) -> float:
        return run.processor_seconds if self.by_processor else run.seconds

    def command(self, *words: object, repeats: int = 1, env: dict[str, str] | None = None) -> float:
        return self.of(command(*words, repeats=repeats, env=env))

    def call(self, function: Callable[[], Any], repeats: int = 1) -> float:
        return timed(function, repeats, time.process_time if self.by_processor else time.perf_counter)[0]

    def within(self, *words: object) -> float:
        """A command in this process: its one call of the API, with no start-up."""
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return self.call(lambda: app([*map(str, words)], standalone_mode=False))


def write_pdfs(path: Path, truth: Path, count: int, rng: np.random.Generator) -> None:
    """Two-peaked PDFs of 301 nodes, and a truth drawn from them, in the same order as RAIL needs."""
    ids, peaks = np.arange(count), rng.gamma(4, 0.2, (count, 2)).clip(0.15, 2.6)
    widths, share = rng.uniform(0.015, 0.05, (count, 2)) * (1 + peaks), rng.uniform(0.7, 1, count)
    second = (rng.random(count) > share).astype(int)
    z = rng.normal(peaks[ids, second], widths[ids, second]).clip(0.001, 2.999)
    write_table(truth, [{"id": ids, "redshift": z}])

    def chunks() -> Iterator[ResultRows]:
        for rows in np.array_split(ids, max(1, count // 3000)):
            parts = (
                np.exp(-0.5 * ((GRID - peaks[rows, :, None]) / widths[rows, :, None]).clip(-30, 30) ** 2)
                / widths[rows, :, None]
            )
            pdf = (share[rows, None] * parts[:, 0] + (1 - share[rows, None]) * parts[:, 1]) / np.sqrt(2 * np.pi)
            yield ResultRows(rows, {}, pdf, GRID)

    write_result(path, chunks())


def rounded(value: float) -> str:
    """To three figures, with no decimals."""
    return f"{float(f'{value:.3g}'):,.0f}"


def table(headings: Sequence[str], rows: Iterator[Sequence[object]]) -> None:
    """In Markdown, a row at a time."""
    print(f"\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
