"""`novelty` on real and random objects, and `apply` at size: python benchmarks/own_survey.py [OBJECTS [CODE...]]"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import phatz
from measuring import command, table
from phatz.chunks import spans
from phatz.photometry.magnitudes import to_flux

Row = tuple[object, ...]
TRACT = 250_000


def novelty(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """The share of made-up objects that are more novel than 99% of a challenge's test set. They keep real errors."""
    for name in ("hsc", "deep2", "jwst"):
        sizes = {"test": 5000, "train": 5000} if name == "hsc" else {}
        public = phatz.build(name, folder / name, seed=1, **sizes) / "public"
        model = phatz.train("train-z", public)
        real = pd.read_parquet(public / "test.parquet").filter(regex="^id|^flux")
        fluxes = [f"flux_{band}" for band in model.training.photometry.bands]
        random = real.assign(**{column: to_flux(rng.uniform(20, 26, len(real))) for column in fluxes})
        shuffled = real.assign(**{column: rng.permutation(real[column]) for column in fluxes})
        own, *others = (phatz.apply(model, objects, unit="uJy").novelty for objects in (real, random, shuffled))
        yield f"`{name}`", len(fluxes), *(f"{(values > own.quantile(0.99)).mean():.1%}" for values in others)


def applying(folder: Path, rng: np.random.Generator, count: int, codes: Sequence[str]) -> Iterator[Row]:
    """Seconds for ten objects, and seconds and memory for `count` in tracts, with PDFs of 121 nodes."""
    public = folder / "hsc" / "public"
    test = pd.read_parquet(public / "test.parquet").filter(regex="^mag").astype("f4")
    test[:10].to_parquet(folder / "ten.parquet")
    (folder / "tracts").mkdir()
    for rows in spans(count, TRACT):
        tract = test.sample(rows.stop - rows.start, replace=True, random_state=rng)
        tract.assign(id=np.arange(rows.start, rows.stop)).to_parquet(
            folder / "tracts" / f"{rows.start}.parquet", index=False
        )
    for code in codes:
        model = phatz.train(code, public, grid="0,6,0.05").save(folder / f"{code}.phatz")
        start = command("apply", model, folder / "ten.parquet", "--out", folder / "ten.hdf5", repeats=2)
        whole = command("apply", model, folder / "tracts", "--out", folder / "all.hdf5")
        yield f"`{code}`", f"{start.seconds:.1f} s", f"{whole.seconds:.0f} s", f"{whole.megabytes:,.0f} MB"


if __name__ == "__main__":
    objects = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    generator = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        headings = ("Challenge", "Bands", "Magnitudes drawn from 20 to 26", "Each band shuffled")
        table(headings, novelty(Path(scratch), generator))
        table(
            ("Model", "Ten objects", f"{objects:,}", "Memory"),
            applying(Path(scratch), generator, objects, sys.argv[2:] or ["knn"]),
        )
