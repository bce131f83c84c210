"""Measures the sky model, and prints the tables and draws the figures of docs/sky.md.

Everything is kept in the folder, so that a second run repeats only what was deleted. The challenges have seed 2027.
"""

import argparse
from pathlib import Path

import sky_codes
import sky_twins
import sky_universes
from measuring import table
from workshop import Workshop

PARTS = {
    "eazy": sky_codes.against_eazy,
    "left-out": sky_codes.left_out,
    "nnls": sky_codes.nnls,
    "fusion": sky_codes.fusion,
    "speed": sky_codes.speed,
    "colours": sky_twins.colours,
    "counts": sky_twins.counts,
    "ranks": sky_twins.ranks,
    "home-made": sky_universes.home_made,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the challenges and results are kept")
    parser.add_argument("--peers", type=Path, default=Path(".peers/bin/python"), help="the Python of the peers")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    workshop = Workshop(options.folder.absolute(), options.peers.absolute())
    for name in options.only:
        rows = PARTS[name](workshop)
        table(next(rows), rows)


if __name__ == "__main__":
    main()
