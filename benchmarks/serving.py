"""A server on loopback in the last minute before a deadline, and under one very large upload.

Fifty teams each send the PDFs of 11,000 objects, while a visitor reloads the board five times a second.
"""

import argparse
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import requests

import phatz
from measuring import GRID, table
from phatz.results.write import ResultRows, write_result

#: Seconds that a team waits for its receipt before the benchmark gives up.
PATIENCE = 600


@contextmanager
def served(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    log = folder / "server.log"
    with log.open("w") as file:
        process = subprocess.Popen([sys.executable, "-m", "phatz", "serve", folder, "--port", "0"], stderr=file)
    try:
        while not (found := re.search(r"http://\S+", log.read_text())):
            if process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.1)
        yield found[0], psutil.Process(process.pid)
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait()


def write_entry(path: Path, truth: pd.DataFrame, rng: np.random.Generator) -> Path:
    width = rng.uniform(0.02, 0.06) * (1 + truth.redshift.to_numpy())
    centre = rng.normal(truth.redshift, width).clip(0.01, 2.9)
    pdf = np.exp(-0.5 * ((GRID - centre[:, None]) / width[:, None]) ** 2).astype(np.float32)
    write_result(path, [ResultRows(truth.id.to_numpy(), {}, pdf, GRID)])
    return path


def enter(url: str, token: str, file: Path, start: float) -> tuple[float, dict]:
    """Seconds from the start of the upload to the receipt, and the team's state then."""
    time.sleep(max(start - time.monotonic(), 0))
    headers = {"Authorization": f"Bearer {token}"}
    with file.open("rb") as body:
        requests.put(f"{url}api/entries/main/v1", body, headers=headers, timeout=PATIENCE).raise_for_status()
    while time.monotonic() < start + PATIENCE:
        team = requests.get(f"{url}api/team", headers=headers, timeout=PATIENCE).json()
        if team["entries"][0]["state"] != "waiting":
            break
        time.sleep(1)
    return time.monotonic() - start, team


def visit(url: str, done: threading.Event) -> list[float]:
    """Seconds that each request for the board took."""
    times = []
    while not done.wait(0.2):
        start = time.perf_counter()
        requests.get(f"{url}points.html", timeout=PATIENCE).raise_for_status()
        times.append(time.perf_counter() - start)
    return times


def rush(scratch: Path, teams: int, window: float) -> Iterator[tuple[str, str]]:
    rng = np.random.default_rng()
    folder = phatz.build("phat0", scratch / "rush", test=11_000, train=1000)
    truth = pd.read_parquet(folder / "private" / "truth.parquet")
    files = [write_entry(scratch / f"{team}.hdf5", truth, rng) for team in range(teams)]
    tokens = [phatz.teams(folder, "add", f"team {team}")[0]["token"] for team in range(teams)]
    with served(folder) as (url, _), ThreadPoolExecutor(teams + 1) as pool:
        phatz.rules(folder, deadline=datetime.now(UTC) + timedelta(seconds=60))
        starts = time.monotonic() + rng.uniform(55 - window, 55, teams)
        done = threading.Event()
        visits = pool.submit(visit, url, done)
        outcomes = list(pool.map(enter, [url] * teams, tokens, files, starts))
        last_receipt = time.monotonic()
        while sum(record["kind"] == "team" for record in requests.get(f"{url}scores.json", timeout=60).json()) < teams:
            time.sleep(0.2)
        lag = time.monotonic() - last_receipt
        done.set()
    waits = [seconds for seconds, _ in outcomes]
    in_time = sum(team["entries"][0]["final"] for _, team in outcomes)
    charged_once = sum(team["quota"] - team["left_today"] == 1 for _, team in outcomes)
    latencies = 1000 * np.array(visits.result())
    yield "Uploads", f"{teams} of {files[0].stat().st_size / 1e6:.0f} MB, within {window:g} s"
    yield "In time and final; charged once", f"{in_time}; {charged_once}"
    yield "From upload to receipt: median, longest", f"{np.median(waits):.1f} s, {max(waits):.1f} s"
    yield "From the last receipt to a board with all", f"{lag:.1f} s"
    yield "The board's answer: median, longest", f"{np.median(latencies):.0f} ms, {latencies.max():.0f} ms"


def large_upload(scratch: Path) -> Iterator[tuple[str, str]]:
    """The server's own memory. The file is not a table, so it is then refused."""
    (spec := scratch / "large.toml").write_text('extends = "phat0"\nnoise.unquoted = 0.01\n')
    folder = phatz.build(spec, scratch / "large", test=45_000, train=0)
    headers = {"Authorization": f"Bearer {phatz.teams(folder, 'add', 'large')[0]['token']}"}
    block = np.random.default_rng().bytes(10**6)
    with served(folder) as (url, process):
        memory = [process.memory_info().rss]

        def body() -> Iterator[bytes]:
            for _ in range(2000):
                memory.append(process.memory_info().rss)
                yield block

        start = time.perf_counter()
        requests.put(f"{url}api/entries/main/large", body(), headers=headers, timeout=PATIENCE).raise_for_status()
        seconds = time.perf_counter() - start
    yield "A 2 GB upload", f"{seconds:.0f} s"
    yield "The server's memory: before it, at most", f"{memory[0] / 1e6:.0f} MB, {max(memory) / 1e6:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=50)
    parser.add_argument("--window", type=float, default=55, help="seconds over which the uploads start, up to 55")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="phatz-") as name:
        table(("Measure", "Result"), iter([*rush(Path(name), given.teams, given.window), *large_upload(Path(name))]))
