"""phatz by itself: start-up, every file format, every command, and how time grows with size."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table

import phatz
from measuring import GRID, command, timed, write_pdfs
from phatz.results.read import Result
from phatz.results.write import ResultRows, write_result

Row = tuple[object, ...]


def start_up(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    fresh = {"NUMBA_CACHE_DIR": str(folder / "numba"), "MPLCONFIGDIR": str(folder / "matplotlib")}
    for name in ("first run, with compiling", "again"):
        yield f"`phatz demo`, {name}", f"{command('demo', '--out', folder / 'demo', env=fresh).seconds:.1f} s", "60 s"
    yield "`phatz --help`", f"{command('--help', repeats=5).seconds:.2f} s", "0.3 s"
    public = folder / "demo" / "public"
    yield (
        "`phatz validate`, 11,000 points",
        f"{command('validate', public / 'example-entry.csv', '--public', public, repeats=3).seconds:.2f} s",
        "1.5 s",
    )


def formats(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """Seconds for `score` through the API and as a process, on 1,000 and on 100,000 objects."""
    times: dict[str, list[str]] = {}
    for count in (1000, 100_000):
        source, truth = folder / "pdfs.hdf5", folder / "truth.parquet"
        write_pdfs(source, truth, count, rng)
        chunks = [chunk.load() for chunk in Result(source).chunks()]
        for suffix in ("parquet", "fits"):
            write_result(folder / f"pdfs.{suffix}", (ResultRows(c.ids, {}, c.pdfs.y, GRID) for c in chunks))
        ids, z = (np.concatenate([getattr(chunk, name) for chunk in chunks]) for name in ("ids", "z"))
        wide = pd.DataFrame(
            np.concatenate([chunk.pdfs.y for chunk in chunks]),
            pd.Index(ids, name="id"),
            [f"P{node:.2f}" for node in GRID],
        )
        wide.to_csv(folder / "pdfs.csv", float_format="%.4g")
        widths = rng.uniform(0.02, 0.1, (count, 3))
        Table({"id": ids, "weights": rng.random((count, 3)), "means": z[:, None] + widths, "stds": widths}).write(
            folder / "mixtures.fits", overwrite=True
        )
        Table({"id": ids, "samples": rng.normal(z[:, None], 0.05, (count, 100))}).write(
            folder / "samples.fits", overwrite=True
        )
        points = pd.DataFrame({"id": ids, "z_phot": z})
        points.to_csv(folder / "points.csv", index=False)
        points.to_csv(folder / "points.txt.gz", sep=" ", index=False)
        for suffix, form in (("ecsv", "ascii.ecsv"), ("vot", "votable"), ("fits", "fits")):
            options = {"tabledata_format": "binary2"} if form == "votable" else {}
            Table.from_pandas(points).write(folder / f"points.{suffix}", format=form, overwrite=True, **options)
        for path in sorted(
            path for kind in ("pdfs", "mixtures", "samples", "points") for path in folder.glob(f"{kind}.*")
        ):
            seconds, _ = timed(lambda path=path, truth=truth: phatz.score(path, truth), 2)
            times.setdefault(path.name, []).extend(
                [f"{seconds:.2f}", f"{command('score', path, '--truth', truth).seconds:.1f}"]
            )
    yield from ((f"`{name}`", *cells) for name, cells in times.items())


def scaling(folder: Path, rng: np.random.Generator, sizes: tuple[int, int]) -> Iterator[Row]:
    """Each streaming command as a process, at two sizes."""
    runs: dict[str, list] = {}
    for count in sizes:
        work = folder / str(count)
        public, truth, out = work / "public", work / "private" / "truth.parquet", work / "chi2.parquet"
        runs.setdefault("build phat0", []).append(command("build", "phat0", work, "--test", count, "--train", 5000))
        runs.setdefault("build hsc (4 tracks)", []).append(
            command("build", "hsc", work / "hsc", "--test", count // 4, "--train", 5000)
        )
        shutil.rmtree(work / "hsc")
        for code in ("chi2", "knn"):
            phatz.run(code, public, work / f"{code}-folds.parquet", folds=2)
            runs.setdefault(f"run {code}", []).append(command("run", code, public, "--out", work / f"{code}.parquet"))
        learn = (
            "--truth",
            public / "train.parquet",
            "--out",
            work / "merged.parquet",
            "--learn",
            work / "chi2-folds.parquet",
        )
        for name, words in {
            "validate": (out, "--public", public),
            "score": (out, "--truth", truth, "--json"),
            "summarize": (out, "--out", work / "summaries.parquet", "--nz", work / "nz.csv"),
            "calibrate": (out, *learn),
            "combine": (out, work / "knn.parquet", *learn, work / "knn-folds.parquet"),
        }.items():
            runs.setdefault(name, []).append(command(name, *words))
        stored = {name: (work / f"{name}.parquet").stat().st_size / count for name in ("chi2", "knn", "summaries")}
        shutil.rmtree(work)
    for name, (small, large) in runs.items():
        yield (
            f"`{name}`",
            f"{small.seconds:.1f} s",
            f"{large.seconds:.1f} s",
            f"{large.seconds / small.seconds:.1f}×",
            f"{large.megabytes:,.0f} MB",
        )
    yield "Bytes an object, in Parquet", "", ", ".join(f"{name} {size:.0f}" for name, size in stored.items()), "", ""


def memory(folder: Path, rng: np.random.Generator) -> Iterator[Row]:
    """Peak memory for ten million objects of `phat0`, with PDFs of 401 nodes."""
    work, out = folder / "large", folder / "chi2.parquet"
    for words in (
        ("build", "phat0", work, "--test", 10_000_000, "--train", 5000),
        ("run", "chi2", work, "--out", out),
        ("summarize", out, "--out", folder / "summaries.parquet", "--nz", folder / "nz.csv"),
        ("score", out, "--truth", work / "private" / "truth.parquet", "--json"),
    ):
        run = command(*words)
        yield f"`{words[0]}`", f"{run.seconds:.0f} s", f"{run.megabytes:,.0f} MB"


def hosting(folder: Path, rng: np.random.Generator, entries: int) -> Iterator[Row]:
    """The maintainer's commands, on a `phat0` that already has many entries with PDFs."""
    work, file = phatz.build("phat0", folder / "live", train=5000), folder / "entry.parquet"
    chunks = [chunk.load() for chunk in Result(phatz.run("bayes", work, folder / "bayes.parquet")).chunks()]

    def vary() -> Path:
        noise = rng.uniform(0.001, 0.03)
        write_result(
            file,
            (
                ResultRows(
                    c.ids,
                    {"z_phot": rng.normal(c.z, noise)},
                    c.pdfs.y.astype("f4") ** np.float32(1 - 20 * noise),
                    c.pdfs.x[0],
                )
                for c in chunks
            ),
        )
        return file

    for index in range(entries):
        phatz.submit(work, vary(), team=f"team {index // 4}", entry=f"entry {index}")
    steps = {
        "report, the first": ("report", work),
        "submit, one more": ("submit", work, vary(), "--team", "last"),
        "report, after it": ("report", work),
        "rules": ("rules", work, "--quota", 3),
        "nominate": ("nominate", work, "--team", "team 0", "--entry", "entry 0"),
        "withdraw": ("withdraw", work, "--team", "team 0", "--entry", "entry 1"),
        "rescore": ("rescore", work),
        "close --reveal": ("close", work, "--reveal"),
        "verify": ("verify", work / "site"),
        "score --report, one file": (
            "score",
            file,
            "--truth",
            work / "private/truth.parquet",
            "--report",
            folder / "report",
        ),
        "export --for lephare": ("export", work / "public", folder / "export", "--for", "lephare"),
        "import, 5,000 rows": ("import", work / "public/train.parquet", folder / "imported"),
        "list codes": ("list", "codes"),
        "check, all codes": ("check",),
    }
    for name, words in steps.items():
        run = command(*words)
        note = (
            f"; the board is {(work / 'site/index.html').stat().st_size / 1e3:.0f} kB"
            if name == "report, after it"
            else ""
        )
        yield (
            f"`{name.partition(',')[0]}`{''.join(name.partition(',')[1:])}",
            f"{run.seconds:.1f} s{note}",
            f"{run.megabytes:,.0f} MB",
        )
