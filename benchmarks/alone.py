"""phatz by itself: start-up, every file format, command and code, and how time grows with size."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.table import Table

import phatz
from measuring import GRID, Process, Stopwatch, command, rounded, write_pdfs
from phatz.chunks import spans
from phatz.public import Public, write_catalogue
from phatz.results.read import Result
from phatz.results.write import ResultRows, write_result
from phatz.tables.write import write_table
from serving import served

Row = tuple[object, ...]
#: A command's name in a table, and its words.
Step = tuple[str, tuple[object, ...]]
#: The most objects that are given to the commands that hold them all in memory.
MOST_HELD = 1_000_000


def start_up(folder: Path, watch: Stopwatch) -> Iterator[Row]:
    yield "Command", "Time"
    fresh = {"NUMBA_CACHE_DIR": str(folder / "numba"), "MPLCONFIGDIR": str(folder / "matplotlib")}
    for name in ("first run, with compiling", "again"):
        yield f"`demo`, {name}", f"{watch.command('demo', '--out', folder / 'demo', env=fresh):.1f} s"
    yield "`--help`", f"{watch.command('--help', repeats=5):.2f} s"
    public = folder / "demo" / "public"
    seconds = watch.command("validate", public / "example-entry.csv", "--public", public, repeats=3)
    yield "`validate`, 11,000 points", f"{seconds:.2f} s"


def _write_formats(folder: Path, count: int, rng: np.random.Generator) -> None:
    """The same objects as each kind of result, and their truth."""
    write_pdfs(folder / "pdfs.hdf5", folder / "truth.parquet", count, rng)
    loaded = [(chunk.ids, chunk.load()) for chunk in Result(folder / "pdfs.hdf5").chunks()]
    ids, z = np.concatenate([ids for ids, _ in loaded]), np.concatenate([chunk.z for _, chunk in loaded])
    pdf = np.concatenate([chunk.pdfs.y.astype("f4") for _, chunk in loaded])
    del loaded
    for suffix in ("parquet", "fits"):
        write_result(folder / f"pdfs.{suffix}", (ResultRows(ids[r], {}, pdf[r], GRID) for r in spans(count, 3000)))
    for number, rows in enumerate(spans(count, 10_000)):
        write_result(folder / "pdfs.tracts" / f"{number}.fits", [ResultRows(ids[rows], {}, pdf[rows], GRID)])
    heap = Table({"id": ids, "pdf": np.fromiter(pdf, object)}, meta={"Z_MIN": 0, "Z_MAX": 3, "DELTA_Z": 0.01})
    heap.write(folder / "pdfs.heap.fits")
    names = [f"P{node:.2f}" for node in GRID]
    wide = ({"id": ids[rows], **dict(zip(names, pdf[rows].round(4).T, strict=True))} for rows in spans(count, 10_000))
    write_table(folder / "pdfs.csv", wide)
    widths = rng.uniform(0.02, 0.1, (count, 3))
    mixtures = {"weights": rng.random((count, 3)), "means": z[:, None] + widths, "stds": widths}
    write_table(folder / "mixtures.fits", [{"id": ids, **mixtures}])
    write_table(folder / "samples.fits", [{"id": ids, "samples": rng.normal(z[:, None], 0.05, (count, 100))}])
    points = pd.DataFrame({"id": ids, "z_phot": z})
    points.to_csv(folder / "points.csv", index=False)
    points.to_csv(folder / "points.txt.gz", sep=" ", index=False)
    Table.from_pandas(points).write(folder / "points.ecsv")
    Table.from_pandas(points).write(folder / "points.fits")
    Table.from_pandas(points).write(folder / "points.vot", format="votable", tabledata_format="binary2")


def formats(folder: Path, watch: Stopwatch, rng: np.random.Generator, sizes: Sequence[int]) -> Iterator[Row]:
    """Seconds for `score` at each size: as a process, and through the API."""
    yield "File", *(f"{size:,}" for size in sizes)
    times: dict[str, list[str]] = {}
    for count in sizes:
        (work := folder / str(count)).mkdir()
        _write_formats(work, count, rng)
        os.sync()
        truth = work / "truth.parquet"
        for path in sorted(set(work.iterdir()) - {truth}):
            seconds = watch.call(partial(phatz.score, path, truth), 1 if count == sizes[-1] else 2)
            whole = watch.command("score", path, "--truth", truth)
            times.setdefault(path.name, []).append(f"{whole:.1f} ({seconds:.2f})")
        shutil.rmtree(work)
    yield from ((f"`{name}`", *cells) for name, cells in times.items())


def _commands(work: Path, count: int, streaming_only: bool) -> Iterator[Step]:
    """Each command on `count` objects of `phat0`, in an order that makes its inputs first."""
    public, truth, out = work / "public", work / "private" / "truth.parquet", work / "chi2.parquet"
    yield "build phat0", ("build", "phat0", work, "--test", count, "--train", 5000)
    yield "build hsc", ("build", "hsc", work / "hsc", "--test", count // 4, "--train", 5000)
    shutil.rmtree(work / "hsc")
    for code in ("chi2", "knn"):
        phatz.run(code, public, work / f"{code}-folds.parquet", folds=2)
        yield f"run {code}", ("run", code, public, "--out", work / f"{code}.parquet")
    for number, chunk in enumerate(Public(public).chunks("test", Public(public).manifest.tracks[0], 20_000)):
        write_catalogue(work / "tracts" / f"{number}.fits", [chunk], [])
    yield "run chi2 --catalogue", ("run", "chi2", public, "--catalogue", work / "tracts", "--out", work / "tracts.csv")
    model = work / "knn.phatz"
    yield "train knn", ("train", "knn", public, "--out", model)
    yield "apply, that model", ("apply", model, work / "tracts", "--out", work / "applied.parquet")
    (work / "applied.parquet").unlink()
    bins = ("--edges", "0,0.4,0.8,4", "--code", "direct", "--out", work / "bins.hdf5")
    yield "tomography --code direct", ("tomography", work / "tracts", "--train", public / "train.parquet", *bins)
    shutil.rmtree(work / "tracts")
    yield "describe", ("describe", public / "test.parquet")
    yield "inspect", ("inspect", out, "--catalogue", public, "--truth", truth, "--out", work / "worst")
    yield "validate", ("validate", out, "--public", public)
    yield "score", ("score", out, "--truth", truth, "--json")
    yield "summarize", ("summarize", out, "--out", work / "summaries.parquet", "--nz", work / "nz.csv")
    learn = ("--truth", public / "train.parquet", "--out", work / "one.parquet", "--learn", work / "chi2-folds.parquet")
    yield "calibrate", ("calibrate", out, *learn)
    yield "combine", ("combine", out, work / "knn.parquet", *learn, "--learn", work / "knn-folds.parquet")
    if streaming_only:
        return
    yield "score --report", ("score", out, "--truth", truth, "--magnitude", "mag_r", "--report", work / "pages")
    yield "export --for fits", ("export", public, work / "export", "--for", "fits")
    pd.read_parquet(public / "test.parquet").merge(pd.read_parquet(truth, columns=["id", "redshift"])).to_parquet(
        work / "labelled.parquet"
    )
    yield "import", ("import", work / "labelled.parquet", work / "imported")
    yield "submit", ("submit", work, out, "--team", "a")
    yield from ((name, (name, work)) for name in ("report", "rescore"))
    yield "close --reveal", ("close", work, "--reveal")
    yield "verify", ("verify", work / "site")


def scaling(folder: Path, watch: Stopwatch, sizes: Sequence[int]) -> Iterator[Row]:
    """Seconds for each command as a process, and in brackets through the API, at sizes that grow tenfold.

    Past `MOST_HELD` objects, only the commands that stream are run, and only as processes. The growth is the largest
    by either measure.
    """
    yield "Command", *(f"{size:,}" for size in sizes), "Growth", "Peak memory"
    runs: dict[str, list[Process]] = defaultdict(list)
    calls: dict[str, list[float]] = defaultdict(list)
    # What this process imports or loads once is charged to no size.
    for _, words in _commands(folder / "first", 4000, False):
        watch.within(*words)
    for count in sizes:
        work = folder / str(count)
        for name, words in _commands(work, count, count > MOST_HELD):
            # The last command's writes would otherwise be charged to this one.
            os.sync()
            runs[name].append(command(*words))
        stored = {name: (work / f"{name}.parquet").stat().st_size / count for name in ("chi2", "knn", "summaries")}
        shutil.rmtree(work)
        if count <= MOST_HELD:
            for name, words in _commands(work, count, False):
                os.sync()
                calls[name].append(watch.within(*words))
            shutil.rmtree(work)
    for name, found in runs.items():
        wholes = [watch.of(run) for run in found]
        brackets = [f" ({call:.2f})" for call in calls[name]]
        cells = [f"{whole:.1f}{bracket}" for whole, bracket in zip_longest(wholes, brackets, fillvalue="")]
        cells += [""] * (len(sizes) - len(found))
        growth = max(large / small for times in (wholes, calls[name]) for small, large in pairwise(times))
        yield f"`{name}`", *cells, f"{growth:.1f}×", f"{found[-1].megabytes:,.0f} MB"
    print(f"\nBytes an object, in Parquet: {', '.join(f'{name} {size:.0f}' for name, size in stored.items())}.")


def codes(
    folder: Path, watch: Stopwatch, names: Sequence[str], training: Sequence[int], objects: Sequence[int]
) -> Iterator[Row]:
    """Seconds on `hsc` as a process, and in brackets through the API: to train, and to apply the larger model.

    `training` and `objects` are a small and a large size. The rate is that of the further objects, through the API.
    """
    headings = [f"Train on {size:,}" for size in training] + [f"Apply to {size:,}" for size in objects]
    yield "Code", *headings, "Objects a second"
    publics = [
        phatz.build("hsc", folder / str(test), train=train, test=test) / "public"
        for train, test in zip(training, objects, strict=True)
    ]
    model = folder / "model.phatz"
    for name in names:
        steps = [("train", name, public, "--out", model) for public in publics]
        steps += [("apply", model, public / "test.parquet", "--out", folder / "pdfs.hdf5") for public in publics]
        # What is compiled or loaded once is charged to neither.
        watch.within(*steps[0])
        watch.within(*steps[2])
        times = [(watch.command(*words), watch.within(*words)) for words in steps]
        rate = (objects[1] - objects[0]) / (times[3][1] - times[2][1])
        yield f"`{name}`", *(f"{whole:.1f} ({call:.2f})" for whole, call in times), rounded(rate)


def taking_part(folder: Path, watch: Stopwatch) -> Iterator[Row]:
    """A participant's commands, against a server on loopback, with the PDFs of 11,000 objects."""
    yield "Command", "Time"
    work = phatz.build("phat0", folder / "served", train=5000)
    entry = phatz.run("bayes", work, folder / "entry.parquet")
    secrets = {
        "PHATZ_TOKEN": phatz.teams(work, "add", "first")[0]["token"],
        "PHATZ_INVITATION": phatz.teams(work, "invite")[0]["invitation"],
    }
    start = time.perf_counter()
    with served(work) as (url, _):
        yield "`serve`, until it listens", f"{time.perf_counter() - start:.1f} s"
        for name, *words in (
            ("join", "second"),
            ("fetch", folder / "fetched"),
            ("submit", entry, "--entry", "v1"),
            ("status",),
        ):
            yield f"`{name}`", f"{watch.command(name, url, *words, env=secrets):.1f} s"


def hosting(folder: Path, watch: Stopwatch, rng: np.random.Generator, entries: int) -> Iterator[Row]:
    """The maintainer's commands, on a `phat0` that already has many entries with PDFs."""
    yield "Command", "Time", "Peak memory"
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
        "annotate": ("annotate", work, "A note.", "--team", "team 0", "--entry", "entry 0"),
        "teams add": ("teams", work, "add", "another"),
        "baselines, one code": ("baselines", work, "chi2"),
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
        "check, one code": ("check", "chi2"),
    }
    for name, words in steps.items():
        run = command(*words)
        typed, comma, remark = name.partition(",")
        yield f"`{typed}`{comma}{remark}", f"{watch.of(run):.1f} s", f"{run.megabytes:,.0f} MB"
