"""What one more object costs, beside release 0.1.0 and beside the codes that people run today.

Each ratio is given by the clock and by processor time. Only the second means anything on a busy machine.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import phatz
from measuring import process, rounded
from phatz.arrays import Floats
from phatz.exporting.tool_files import save
from phatz.public import Public
from phatz.results.read import Result
from phatz.tables.write import write_table

HEADINGS = ("Work", "phatz", "Beside", "Ratio", "By processor time")
Row = tuple[str, ...]
HERE = Path(__file__).parent
#: The objects of the small run that is taken from a large one.
FEW = 2000


@dataclass(frozen=True)
class Release:
    """Its times are pairs: seconds by the clock, and of the processor."""

    #: What makes a process import it.
    environment: dict[str, str]

    def command(self, *words: object, repeats: int = 2) -> Floats:
        runs = [process([sys.executable, "-m", "phatz", *words], self.environment) for _ in range(repeats)]
        return np.min([(run.seconds, run.processor_seconds) for run in runs], axis=0)

    def job(self, *words: object) -> Floats:
        return np.array(process([sys.executable, HERE / "release_jobs.py", *words], self.environment).answer())

    def further(self, code: str, small: Path, large: Path) -> Floats:
        """What the whole of `phatz run` takes longer on the large challenge."""
        out = large / "out.parquet"
        less, more = (self.command("run", code, folder / "public", "--out", out) for folder in (small, large))
        return more - less


THIS = Release({})


def _row(work: str, ours: Floats, rival: str, theirs: Floats, rates: bool = True) -> Row:
    """From the times of one object; or without `rates`, of the whole work."""
    shown = [f"{rounded(1 / times[0])}/s" if rates else f"{times[0]:.2f} s" for times in (ours, theirs)]
    clock, processor = theirs / ours
    return work, shown[0], f"{rival} {shown[1]}", f"**{clock:.1f}×**", f"{processor:.1f}×"


def _mixtures(folder: Path, count: int, rng: np.random.Generator) -> tuple[Path, Path]:
    """A result of three Gaussians an object, and its truth."""
    ids = np.arange(count)
    z = rng.gamma(4, 0.2, count)
    widths = rng.uniform(0.02, 0.1, (count, 3))
    mixtures = {"weights": rng.random((count, 3)), "means": z[:, None] + widths, "stds": widths}
    write_table(folder / "mixtures.fits", [{"id": ids, **mixtures}])
    write_table(folder / "truth.parquet", [{"id": ids, "redshift": z}])
    return folder / "mixtures.fits", folder / "truth.parquet"


def against_previous(folder: Path, previous: Path, scale: float, rng: np.random.Generator) -> Iterator[Row]:
    """`previous` is a checkout of 0.1.0. It builds the challenges, which both releases then read."""
    yield HEADINGS
    old = Release({"PYTHONPATH": str(previous / "challenge")})

    def built(spec: str, objects: int) -> Path:
        path = folder / f"{spec}-{objects}"
        old.command("build", spec, path, "--test", objects, "--train", 5000, repeats=1)
        return path

    def both(work: str, measure: Callable[[Release], Floats], objects: int | None = None) -> Row:
        ours, theirs = (measure(release) / (objects or 1) for release in (THIS, old))
        return _row(work, ours, "0.1.0", theirs, rates=objects is not None)

    many = int(2_000_000 * scale)
    some = many // 10
    few = max(many // 100, 2 * FEW)
    small = built("phat0", FEW)
    large = built("phat0", FEW + many)
    hsc = built("hsc", few)
    yield both("`run chi2` on `phat0`, the whole command", lambda r: r.further("chi2", small, large), many)
    yield both("`chi2` on `phat0`, without the files", lambda r: r.job("estimate", "chi2", large, some, 5000), some)
    yield both("`chi2` on `hsc`, without the files", lambda r: r.job("estimate", "chi2", hsc, few, 5000), few)
    yield both("Applying `fusion` on `hsc`", lambda r: r.job("estimate", "fusion", hsc, few, 1000), few)
    mixtures = _mixtures(folder, some, rng)
    yield both("Scoring mixtures of three Gaussians", lambda r: r.job("score", *mixtures), some)

    validating = ("validate", small / "public" / "example-entry.csv", "--public", small / "public")
    scoring = ("score", large / "out.parquet", "--truth", large / "private" / "truth.parquet")
    yield both("`--help`", lambda r: r.command("--help", repeats=5))
    yield both("`validate`, points", lambda r: r.command(*validating, repeats=5))
    yield both(f"`score`, {FEW + many:,} PDFs", lambda r: r.command(*scoring))


def against_lephare(folder: Path, peers: Path, scale: float) -> Iterator[Row]:
    """LePhare is given the very SEDs that `chi2` fits, reddened already, at the same redshifts."""
    theirs = max(int(5000 * scale), 1000)
    ours = 20 * theirs
    challenge = phatz.build("hsc", folder / "few", test=10 + theirs, train=5000)
    export = phatz.export(challenge, folder / "lephare", "lephare")
    seds = phatz.train("chi2", challenge / "public").trained.state.seds
    library = export / "lephare-data" / "sed" / "GAL"
    for number, sed in enumerate(seds):
        save(library / f"{number}.sed", sed.wavelength, sed.flux)
    (library / "templates.list").write_text("".join(f"{number}.sed\n" for number in range(len(seds))))
    peer = np.array(process([peers, HERE / "rate_peers.py", "lephare", export]).answer())
    own = THIS.job("estimate", "chi2", phatz.build("hsc", folder / "many", test=ours, train=5000), ours, 5000)
    entries = [phatz.run("chi2", challenge, folder / "chi2.hdf5"), export / "entry.fits"]
    work = f"`chi2` on `hsc`, {len(seds)} SEDs; {_losses(entries, challenge)}"
    yield _row(work, own / ours, "LePhare", peer / theirs)


def against_bpz(folder: Path, peers: Path, scale: float) -> Iterator[Row]:
    """Both read and write files. `dc2` has too few objects to time phatz on, so it is given them many times over."""
    challenge = phatz.build("dc2", folder / "dc2")
    public = Public(challenge)
    test = public.whole("test", public.manifest.tracks[0])

    def catalogue(objects: int) -> Path:
        drawn = test[np.arange(objects) % len(test)]
        columns = {name: drawn.named(name) for band in test.bands for name in (f"flux_{band}", f"flux_err_{band}")}
        write_table(
            folder / f"{objects}.parquet",
            [{"id": drawn.ids if objects <= len(test) else np.arange(objects), **columns}],
        )
        return folder / f"{objects}.parquet"

    theirs = min(int(20_000 * scale), len(test))
    ours = int(2_000_000 * scale)
    export = phatz.export(challenge, folder / "rail", "rail", catalogue=catalogue(theirs), unit="uJy")
    peer = np.array(process([peers, HERE / "rate_peers.py", "bpz", export]).answer())
    out = folder / "bayes.hdf5"
    more, less = (
        THIS.command("run", "bayes", challenge, "--catalogue", catalogue(count), "--unit", "uJy", "--out", out)
        for count in (theirs + ours, theirs)
    )
    work = f"`run bayes` on `dc2`, the whole command; {_losses([out, export / 'output_bpz.hdf5'], challenge)}"
    yield _row(work, (more - less) / ours, "RAIL's BPZ", peer / theirs)


def _losses(entries: list[Path], challenge: Path) -> str:
    """Ours and the peer's on the objects that both have, to show that both did the work."""
    truth = pd.read_parquet(challenge / "private" / "truth.parquet")
    truth = truth[truth.id.isin(Result(entries[0]).ids())]
    return "loss {:.3f} and {:.3f}".format(*phatz.score(entries, truth)["hsc.loss"])
