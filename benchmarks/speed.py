"""Times phatz, and each installed peer beside it, on inputs drawn afresh. Prints the tables of docs/performance.md.

Other scripts here time the rest: serving.py a server at a deadline, site.py a site of many entries, sky.py the sky code
beside eazy-py, tomography.py each n(z) code beside RAIL, and own_survey.py a model on a survey's tracts.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import alone
import rates
from measuring import Stopwatch, table
from phatz.running.codes import reference_codes
from versus import COMPARISONS, HEADINGS, Bench

#: A table's headings, and then its rows.
Table = Iterator[tuple[object, ...]]
RATES = {
    "lephare": (rates.against_lephare, "lephare"),
    "bpz": (rates.against_bpz, "desc_bpz"),
}
OWN = ("previous", "start-up", "formats", "codes", "taking-part", "hosting", "scaling")
PARTS = (*COMPARISONS, *RATES, *OWN)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".peers/bin/python"), help="the Python that has the peers")
    parser.add_argument("--previous", type=Path, help="a checkout of release 0.1.0, to compare with")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--scale", type=float, default=1, help="of the inputs' sizes: 0.1 is quick, and 0.01 a trial")
    parser.add_argument("--codes", nargs="+", default=list(reference_codes()), help="those that the part `codes` times")
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[100_000, 1_000_000, 10_000_000], help="those of the part `scaling`"
    )
    parser.add_argument("--processor-time", action="store_true", help="for phatz's own parts, on a busy machine")
    return parser.parse_args()


def installed(bench: Bench, parts: dict[str, tuple[Callable, str]], wanted: list[str]) -> dict[str, Callable]:
    """The wanted comparisons whose peers are there."""
    found = {}
    for name, (compare, module) in parts.items():
        if name in wanted and bench.peers.exists() and bench.has(module):
            found[name] = compare
        elif name in wanted:
            print(f"Skipped {name}, since {bench.peers} lacks {module}.")
    return found


def own_part(name: str, folder: Path, options: argparse.Namespace, rng: np.random.Generator) -> Table:
    def scaled(*sizes: int, least: int = 100) -> list[int]:
        return [max(round(size * options.scale), least) for size in sizes]

    watch = Stopwatch(options.processor_time)
    match name:
        case "previous":
            return rates.against_previous(folder, options.previous.absolute(), options.scale, rng)
        case "start-up":
            return alone.start_up(folder, watch)
        case "formats":
            return alone.formats(folder, watch, rng, scaled(10_000, 1_000_000))
        case "codes":
            return alone.codes(folder, watch, options.codes, scaled(2000, 20_000), scaled(10_000, 100_000))
        case "taking-part":
            return alone.taking_part(folder, watch)
        case "hosting":
            return alone.hosting(folder, watch, rng, *scaled(200, least=4))
        case _:
            return alone.scaling(folder, watch, options.sizes)


def main() -> None:
    options = parse()
    rng = np.random.default_rng()
    with tempfile.TemporaryDirectory(prefix="phatz-benchmark-") as scratch:

        def folder(part: str) -> Path:
            return Path(tempfile.mkdtemp(prefix=f"{part}-", dir=scratch))

        bench = Bench(options.peers.absolute(), folder("peers"), rng)
        if parts := installed(bench, COMPARISONS, options.only):
            table(HEADINGS, (row for compare in parts.values() for row in compare(bench)))
        if parts := installed(bench, RATES, options.only):
            rows = (row for name, compare in parts.items() for row in compare(folder(name), bench.peers, options.scale))
            table(rates.HEADINGS, rows)
        for name in OWN:
            if name == "previous" and name in options.only and not options.previous:
                print("Skipped previous, since no --previous was given.")
            elif name in options.only:
                rows = own_part(name, folder(name), options, rng)
                table(next(rows), rows)


if __name__ == "__main__":
    main()
