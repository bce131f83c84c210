"""Fuzzes the readers: no traceback, no hang, and no wrong score.

Each case is a valid result written in some way that keeps its meaning, and must score as the clean one; or that file
damaged, when it must score or be refused. Cases that fail are kept in a folder.
"""

import argparse
import faulthandler
import gzip
import shutil
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from astropy.table import Table

import phatz
from phatz.results.write import ResultRows, write_result

GRID = np.linspace(0, 3, 13)
Generator = np.random.Generator


def as_text(rng: Generator, ids: np.ndarray, z: np.ndarray, pdf: np.ndarray | None) -> bytes:
    def pick(*options: str) -> str:
        return options[rng.integers(len(options))]

    delimiter = pick(",", ";", "\t", " ", "   ", " , ", "|")
    comma, quote = delimiter == ";" and rng.random() < 0.5, pick("", "", '"') if delimiter in ",;\t" else ""
    style = pick("{:.4f}", "{:.6e}", "{:+.5f}", "{:g}")

    def numbers(values: np.ndarray) -> list[str]:
        return [style.format(value).replace(".", "," if comma else ".") for value in values]

    columns = {
        pick("id", "ID", "objid", "Object_ID"): [
            f"{i}{pick('', '', '.0') if ids.max() < 2**53 and not comma else ''}" for i in ids
        ]
    }
    columns[pick("z_phot", "Z_BEST", "zmode", "photoz_best")] = numbers(z)
    extras = {"z_spec": numbers(z + 1), "chi2": numbers(z * 9), "field": [pick("deep", "wide") for _ in z]}
    columns |= {name: values for name, values in extras.items() if rng.random() < 0.4}
    columns = {name: columns[name] for name in rng.permutation(list(columns))}
    if pdf is not None:
        columns |= {f"P{node:g}": numbers(values) for node, values in zip(GRID, pdf.T, strict=True)}
    rows = [
        delimiter.join(f"{quote}{cell}{quote}" for cell in row)
        for row in (columns, *zip(*columns.values(), strict=True))
    ]
    rows[0] = (pick("", "# ", "#") if not quote else "") + rows[0]
    for filler in (pick("", "# a comment", "   ", "# run 3 of 4") for _ in range(rng.integers(4))):
        rows.insert(rng.integers(len(rows) + 1), filler)
    title = [pick("Results", "Photometric redshifts of the field")] if rng.random() < 0.2 else []
    end = pick("\n", "\r\n")
    content = (pick("", "\ufeff") + end.join(title + rows) + pick("", end)).encode()
    return gzip.compress(content) if rng.random() < 0.1 else content


def as_binary(rng: Generator, folder: Path, ids: np.ndarray, z: np.ndarray, pdf: np.ndarray | None) -> bytes:
    form = rng.choice(["hdf5", "fits", "parquet", "ascii.ecsv", "votable"], p=[0.3, 0.3, 0.3, 0.05, 0.05])
    if form in ("hdf5", "fits", "parquet"):
        write_result(path := folder / f"made.{form}", [ResultRows(ids, {"z_phot": z}, pdf, GRID)])
        return path.read_bytes()
    table = Table({"id": ids, "z_phot": z} | ({} if pdf is None else {"pdf": pdf, "zgrid": np.tile(GRID, (len(z), 1))}))
    # astropy's writer of TABLEDATA can overrun its buffer.
    options = {"tabledata_format": "binary2"} if form == "votable" else {}
    table.write(path := folder / "made", format=form, overwrite=True, **options)
    return path.read_bytes()


def damaged(rng: Generator, content: bytes) -> bytes:
    data = bytearray(content)
    for _ in range(rng.integers(1, 5)):
        at, size, kind = rng.integers(len(data) + 1), rng.integers(1, 20), rng.integers(6)
        junk = [b"", rng.bytes(size), b"\xff" * size, b'"', b",;\t #\n-e."[rng.integers(9) :][:1], b"1e999"][kind]
        data[at : at + (len(junk) if rng.random() < 0.7 else size)] = junk
    return bytes(data[: rng.integers(len(data) + 1)] if rng.random() < 0.15 else data)


def case(seed: int, folder: Path) -> str:
    rng = np.random.default_rng(seed)
    count = int(rng.choice([1, 2, 3, 13, 19]))
    ids = rng.permutation(1000)[:count] + int(rng.choice([1, 10**10, 2**60]))
    z, pdf = (
        rng.uniform(0.1, 2.9, count).round(3),
        rng.random((count, len(GRID))).round(3) + 0.5 if rng.random() < 0.4 else None,
    )
    truth = {"id": ids, "redshift": z + rng.normal(0, 0.05, count)}
    content = as_text(rng, ids, z, pdf) if rng.random() < 0.6 else as_binary(rng, folder, ids, z, pdf)
    intact = rng.random() < 0.3
    (path := folder / "case").write_bytes(content if intact else damaged(rng, content))
    try:
        (card,) = phatz.evaluate(path, truth, figures=False)
    except phatz.Refusal:
        if intact:
            raise
        return "damaged, refused"
    if not intact:
        return "damaged, scored"
    clean = {"id": ids, "z_phot": z} | ({} if pdf is None else {"pdf": pdf})
    expected = phatz.evaluate(clean, truth, grid=GRID, figures=False)[0]
    assert card.terms.keys() == expected.terms.keys()
    for name, terms in expected.terms.items():
        np.testing.assert_allclose(card.terms[name], terms, rtol=1e-5)
    return "intact, right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of processor time")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--keep", type=Path, default=Path("fuzz-failures"))
    options, counts = parser.parse_args(), Counter[str]()
    warnings.simplefilter("ignore")
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as scratch:
        while time.process_time() < 60 * options.minutes:
            seed, start = options.seed + counts.total(), time.process_time()
            try:
                outcome = case(seed, Path(scratch))
                assert time.process_time() - start < 20, "slow"
            except Exception:
                outcome = "FAILED"
                options.keep.mkdir(exist_ok=True)
                shutil.copyfile(Path(scratch, "case"), options.keep / str(seed))
                (options.keep / f"{seed}.txt").write_text(traceback.format_exc())
            counts[outcome] += 1
            if counts.total() % 5000 == 0:
                print(f"{time.process_time() / 60:.1f} min: {dict(counts)}", flush=True)
    print(f"{counts.total():,} cases: {dict(counts)}")
    raise SystemExit(bool(counts["FAILED"]))


if __name__ == "__main__":
    main()
