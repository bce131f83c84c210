"""Fuzzes the readers of results, truths, catalogues and curves: no traceback, no hang, and no wrong answer.

Each case is a valid table, saved in some way that keeps its meaning. Left intact, it must read as the clean one. Cut
short or with a spoilt row, it must be refused or read as the clean one. With random bytes changed, it must be read or
refused. Cases that fail are kept in a folder.
"""

import argparse
import faulthandler
import shutil
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

import phatz
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.read import Catalogue
from phatz.photometry.curves import read_curve
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.scoring.evaluation import evaluate
from phatz.tables.table import Limits
from saving import GRID, Columns, as_binary, as_text, damaged, pick


@dataclass(frozen=True)
class Subject:
    columns: Columns
    #: From a path, or the columns themselves, to arrays.
    read: Callable[[Any], list[Any]]


def _ids(rng: Generator) -> tuple[str, np.ndarray]:
    ids = rng.permutation(1000)[: pick(rng, 1, 2, 3, 13, 19)] + pick(rng, 1, 10**10, 2**60)
    return pick(rng, "id", "ID", "objid", "Object_ID"), ids


def _extras(rng: Generator, count: int) -> Columns:
    extras = {"chi2": rng.uniform(0, 30, count).round(3), "field": rng.choice(["deep", "wide"], count)}
    return {name: values for name, values in extras.items() if rng.random() < 0.4}


def result(rng: Generator) -> Subject:
    name, ids = _ids(rng)
    z = rng.uniform(0.1, 2.9, len(ids)).round(3)
    columns = {name: ids, pick(rng, "z_phot", "Z_BEST", "zmode", "photoz_best"): z, **_extras(rng, len(ids))}
    vectors = pick(rng, (), (), (), ("pdf",), ("pdf",), ("samples",), ("weights", "means", "stds"))
    columns |= {name: rng.random((len(ids), len(GRID))).round(3) + 0.5 for name in vectors}
    columns |= {"z_spec": z + 1} if rng.random() < 0.4 else {}
    truth = read_truth({"id": ids, "redshift": z + rng.normal(0, 0.05, len(ids)).clip(-0.09)})
    limits = pick(rng, None, Limits(rows=1000, size=10**7))

    def read(source: Any) -> list[Any]:
        found = evaluate(Result(source, ReadOptions(grid=GRID), limits), truth)
        if not found.found:
            raise phatz.Refusal("As `score` does, since no id is in common.")
        return [found.objects.p, *found.objects.pdf.values()]

    return Subject(columns, read)


def truth(rng: Generator) -> Subject:
    name, ids = _ids(rng)
    columns = {name: ids, pick(rng, "redshift", "z_spec", "ZTRUE", "z"): rng.uniform(0.1, 2.9, len(ids)).round(3)}
    columns |= {"weight": rng.uniform(0.1, 9, len(ids)).round(2)} if rng.random() < 0.5 else {}

    def read(source: Any) -> list[Any]:
        known = read_truth(source)
        return [known.ids, known.z, known.weight]

    return Subject(columns | _extras(rng, len(ids)), read)


def catalogue(rng: Generator) -> Subject:
    name, ids = _ids(rng)
    columns = {name: ids, **_extras(rng, len(ids))}
    value, error = pick(rng, ("mag_{}", "mag_err_{}"), ("{}", "{}_err"), ("{}", "e{}"), ("{}_flux", "{}_fluxerr"))
    for band in "griz":
        values = rng.uniform(20, 26, len(ids)).round(3)
        values[1:] = np.where(rng.random(len(ids) - 1) < 0.1, -99, values[1:])
        columns |= {value.format(band): values, error.format(band): rng.uniform(0.01, 0.3, len(ids)).round(3)}

    def read(source: Any) -> list[Any]:
        (chunk, *_) = Catalogue(source, CatalogueOptions(unit="nJy")).chunks()
        ordered = chunk.in_bands(sorted(chunk.bands))
        return [ordered.ids, ordered.flux, ordered.error]

    return Subject(columns, read)


def curve(rng: Generator) -> Subject:
    columns = {"wavelength": np.arange(4000, 4000 + 50.5 * pick(rng, 2, 9, 60), 50.5)}
    columns["response"] = rng.uniform(0.1, 1, len(columns["wavelength"])).round(3)
    return Subject(columns, lambda source: list(source.values() if source is columns else read_curve(source)))


def case(seed: int, folder: Path) -> str:
    rng = np.random.default_rng(seed)
    kind = pick(rng, *[result] * 5, truth, truth, catalogue, catalogue, curve)
    subject, fate = kind(rng), pick(rng, "intact", "intact", "spoilt", "damaged", "damaged")
    if kind is curve or (rng.random() < 0.55 and not subject.columns.keys() & {"samples", "means"}):
        content = as_text(rng, subject.columns, plain=kind is curve, spoilt=fate == "spoilt")
    else:
        content = as_binary(rng, subject.columns, folder)
        # Text that is cut off between rows, or within its last number, cannot be told from whole text.
        if fate == "spoilt" and not content.startswith((b"# %ECSV", b"|", b"Title:")):
            content = content[: rng.integers(len(content))]
    (path := folder / "case").write_bytes(damaged(rng, content) if fate == "damaged" else content)
    try:
        found = subject.read(path)
    except phatz.Refusal:
        if fate == "intact":
            raise
        return f"{fate}, refused"
    if fate == "damaged":
        return "damaged, read"
    for ours, clean in zip(found, subject.read(subject.columns), strict=True):
        np.testing.assert_allclose(ours - clean, 0 * clean, rtol=0, atol=1e-5)
    return f"{fate}, right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of processor time")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--keep", type=Path, default=Path("fuzz-failures"))
    options = parser.parse_args()
    counts = Counter[str]()
    warnings.simplefilter("ignore")
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as scratch:
        while time.process_time() < 60 * options.minutes:
            seed = options.seed + counts.total()
            start = time.process_time()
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
