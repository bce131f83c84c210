"""Times phatz, and each installed peer beside it, on inputs drawn afresh. Prints the tables of docs/performance.md."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import alone
from measuring import table
from versus import COMPARISONS, HEADINGS, Bench

PARTS = (*COMPARISONS, "start-up", "formats", "hosting", "scaling")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".peers/bin/python"), help="the Python that has the peers")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--objects", type=int, default=10_000_000, help="for scaling: this many, a tenth and a hundredth"
    )
    parser.add_argument("--entries", type=int, default=200, help="for hosting")
    options, rng = parser.parse_args(), np.random.default_rng()
    with tempfile.TemporaryDirectory(prefix="phatz-benchmark-") as scratch:
        bench = Bench(options.peers.absolute(), Path(scratch), rng)
        wanted = {name: job for name, job in COMPARISONS.items() if name in options.only}
        present = [name for name, (_, module) in wanted.items() if bench.peers.exists() and bench.has(module)]
        if absent := [name for name in wanted if name not in present]:
            print(f"Skipped, since {options.peers} lacks their peers: {', '.join(absent)}")
        if present:
            table(HEADINGS, (row for name in present for row in wanted[name][0](bench)))
        sizes = (options.objects // 100, options.objects // 10, options.objects)
        for name, headings, rows in (
            ("start-up", ("Command", "Time", "Target"), alone.start_up),
            ("formats", ("File", *(f"{size:,}" for size in alone.FORMAT_SIZES)), alone.formats),
            ("hosting", ("Command", "Time", "Peak memory"), lambda *common: alone.hosting(*common, options.entries)),
            (
                "scaling",
                ("Command", *(f"{size:,}" for size in sizes), "Largest growth", "Peak memory"),
                lambda *common: alone.scaling(*common, sizes),
            ),
        ):
            if name in options.only:
                (folder := bench.folder / f"alone-{name}").mkdir()
                table(headings, rows(folder, rng))


if __name__ == "__main__":
    main()
