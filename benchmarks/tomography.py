"""Prints the tables of docs/tomography.md: `tomography.py FOLDER nz|bins|real|speed [--seeds ...] [--peers PYTHON]`.

Each result is kept in the folder, so a second run repeats only what was deleted. Times are of the processor, for the
whole command. `real` needs the downloads of deep2 and zcosmos, and `speed` needs `--peers`.
"""

import argparse
import json
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import phatz
from measuring import command, process, table
from phatz.catalogues.photometry import Photometry
from phatz.public import Public, Track
from phatz.running.runner import training_data
from phatz.tables.ids import IdIndex
from phatz.tables.write import write_table
from phatz.tomo.binning import Binning, cell_edges
from phatz.tomo.feeding import feed
from phatz.tomo.finding import find_any_code
from phatz.tomo.reading import read_entry
from phatz.tomo.running import run_track

#: RAIL stacks the PDFs of this many objects in each bin, and trains its map on this many.
STACKED = 40_000
MAPPED = 30_000
REAL_EDGES = {"deep2": "0,0.6,0.8,1,1.5", "zcosmos": "0,0.35,0.55,0.75,1.5"}
Record = dict[str, Any]


def kept(path: Path, compute: Callable[[], Record]) -> Record:
    if not path.exists():
        path.write_text(json.dumps(compute()), "utf-8")
    return json.loads(path.read_text("utf-8"))


def built(folder: Path, spec: str, seed: int) -> Path:
    place = folder / f"{spec}-{seed}"
    return place if place.exists() else phatz.build(spec, place, seed=seed)


def processor_time(*words: object) -> tuple[float, str]:
    """Of one command, with what it prints."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = command(*words).output
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def entry_path(challenge: Path, track: Track, code: str) -> Path:
    return challenge.with_name(f"{challenge.name}-{track.name}-{code}.hdf5")


def compared(out: Path, truth_file: Path) -> Record:
    """Each bin's estimated and true mean, the claimed uncertainty, and the sampling noise of the true mean."""
    entry = read_entry(out, Binning())
    assert entry.distributions is not None
    truth = pd.read_parquet(truth_file, columns=["id", "redshift"])
    bins = entry.bins_of(truth.id.to_numpy())
    true = truth.redshift[bins >= 0].groupby(bins[bins >= 0])
    return {
        "means": entry.distributions.means.tolist(),
        "claimed": entry.distributions.uncertainties.tolist(),
        "true": true.mean().tolist(),
        "noise": true.sem().tolist(),
        "assigned": float(np.mean(bins >= 0)),
    }


def ours(challenge: Path, track: Track, code: str) -> Record:
    out = entry_path(challenge, track, code)
    seconds, _ = processor_time("run", code, challenge, "--track", track.name, "--out", out)
    truth = challenge / "private" / track.file("truth")
    if track.task == "nz":
        return {"seconds": seconds, **compared(out, truth)}
    return {"seconds": seconds, **phatz.evaluate(out, truth)[0].summary()["metrics"]}


def for_rail(path: Path, objects: Photometry, **columns: Any) -> None:
    """An undetected band has its 1σ limit, since RAIL's DIR would put it at magnitude 40."""
    magnitudes = 23.9 - 2.5 * np.log10(np.maximum(objects.flux, objects.error))
    bands = {f"mag_{band}_lsst": magnitudes[:, index] for index, band in enumerate(objects.bands)}
    write_table(path, [{**bands, **columns}])


def rails(challenge: Path, track: Track, python: str) -> Record:
    """RAIL is given the bins of `fusion-nz`, and for its stack the PDFs of the network that `stacked` has."""
    public = Public(challenge)
    data = training_data(public, track, 0)
    test = public.whole("test", track)
    z = pd.read_parquet(challenge / "private" / track.file("truth")).redshift.to_numpy()
    bins = read_entry(entry_path(challenge, track, "fusion-nz"), Binning()).bins_of(test.ids)
    members = [np.flatnonzero(bins == index) for index in range(bins.max() + 1)]
    cells = cell_edges(4)
    network = feed(data, "", folds=1)
    with tempfile.TemporaryDirectory() as scratch:
        for_rail(Path(scratch, "train.hdf5"), data.photometry, redshift=data.redshift)
        for_rail(Path(scratch, "sample.hdf5"), test[:MAPPED])
        for index, rows in enumerate(members):
            for_rail(Path(scratch, f"test-{index}.hdf5"), test[rows])
            _, pdfs = network.pdfs(test[rows[:STACKED]], cells)
            np.savez(Path(scratch, f"pdfs-{index}.npz"), grid=(cells[1:] + cells[:-1]) / 2, pdfs=pdfs)
        answers = process([python, Path(__file__).with_name("rail_nz.py"), scratch]).answer()
    for name, answer in answers.items():
        answer["true"] = [z[rows[: STACKED if name == "stack" else None]].mean() for rows in members]
        answer["assigned"] = float(np.mean(bins >= 0))
    return answers


def run(challenge: Path, track: Track, code: str) -> Record:
    return kept(entry_path(challenge, track, code).with_suffix(".json"), partial(ours, challenge, track, code))


def run_rail(challenge: Path, track: Track, python: str) -> Record:
    run(challenge, track, "fusion-nz")
    return kept(entry_path(challenge, track, "rail").with_suffix(".json"), partial(rails, challenge, track, python))


def given_the_bins(challenge: Path, track: Track, name: str) -> float:
    """The seconds for what RAIL is timed on: from the files to the n(z), without imports or point estimates."""
    public = Public(challenge)
    data = training_data(public, track, 0)
    objects = Photometry.joined([public.whole("test", track), public.whole("train", track)])
    z = feed(data, "", folds=2).points(objects)
    index = IdIndex(objects.ids)
    known = SimpleNamespace(points=lambda photometry: z[index.locate(photometry.ids)])
    code = find_any_code(name)
    with patch.object(code.module(), "feed", return_value=known), tempfile.TemporaryDirectory() as scratch:
        start = time.process_time()
        run_track(code, public, track, Path(scratch, "entry.hdf5"))
        return time.process_time() - start


def mean_error(record: Record) -> float:
    return float(np.max(np.abs(np.subtract(record["means"], record["true"])) / np.add(1, record["true"])))


def nz_rows(options: argparse.Namespace) -> Iterator[list[object]]:
    records: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for seed in options.seeds:
        challenge = built(options.folder, "lsst-y1", seed)
        for track in Public(challenge).manifest.tracks:
            for code in options.codes or ["fusion-nz"]:
                records[track.name, code].append(run(challenge, track, code))
            if options.peers and track.name == "spectroscopic":
                for name, answer in run_rail(challenge, track, options.peers).items():
                    records[track.name, f"RAIL's {name}"].append(answer)
    for (track_name, code), runs in sorted(records.items()):
        errors = np.array([mean_error(each) for each in runs])
        held = [
            np.abs(np.subtract(each["means"], each["true"])) < each["claimed"] for each in runs if "claimed" in each
        ]
        yield [
            track_name,
            code,
            f"{errors.mean():.4f}",
            f"{errors.min():.4f}–{errors.max():.4f}",
            f"{(errors < 0.002).sum()} of {len(runs)}",
            f"{np.mean(held):.0%}" if held else "–",
            f"{min(each['assigned'] for each in runs):.1%}",
            f"{np.median([each['seconds'] for each in runs]):.1f}",
        ]


def bins_rows(options: argparse.Namespace) -> Iterator[list[object]]:
    for seed in options.seeds:
        challenge = built(options.folder, "lsst-bins", seed)
        for track in Public(challenge).manifest.tracks:
            simple, best = (run(challenge, track, code)["tomo.detf_3x2"] for code in ("equal-distance", "best-bins"))
            yield [seed, track.name, f"{simple:.1f}", f"{best:.1f}", f"{best / simple - 1:+.1%}"]


def halved(challenge: Path, edges: str, seed: int) -> Record:
    """`phatz tomography` on a random half of a real catalogue, trained on the other. A build's own split is fixed."""
    truth = pd.read_parquet(challenge / "private" / "truth.parquet", columns=["id", "redshift"])
    test = pd.read_parquet(challenge / "public" / "test.parquet").merge(truth)
    train = pd.read_parquet(challenge / "public" / "train.parquet")
    galaxies = pd.concat([test, train[test.columns]]).sample(frac=1, random_state=seed)
    half = len(galaxies) // 2
    with tempfile.TemporaryDirectory() as scratch:
        specz, survey, known = (Path(scratch, f"{name}.parquet") for name in ("specz", "survey", "truth"))
        galaxies[:half].to_parquet(specz, index=False)
        galaxies[half:].drop(columns="redshift").to_parquet(survey, index=False)
        galaxies[half:].to_parquet(known, index=False)
        out = Path(scratch, "nz.hdf5")
        command("tomography", survey, "--train", specz, "--edges", edges, "--out", out)
        return compared(out, known)


def real_rows(options: argparse.Namespace) -> Iterator[list[object]]:
    for name, edges in REAL_EDGES.items():
        challenge = built(options.folder, name, 1)
        runs = [
            kept(options.folder / f"{name}-halved-{seed}.json", partial(halved, challenge, edges, seed))
            for seed in options.seeds
        ]
        errors = np.array([np.subtract(each["means"], each["true"]) for each in runs])
        pulls = np.abs(errors) / [np.hypot(each["claimed"], each["noise"]) for each in runs]
        yield [
            name,
            f"{np.sqrt(np.mean(errors**2)):.4f}",
            f"{np.sqrt(np.mean(pulls**2)):.2f}",
            f"{pulls.max():.1f}",
            f"{(pulls < 1).sum()} of {pulls.size}",
        ]


def speed_rows(options: argparse.Namespace) -> Iterator[list[object]]:
    """On the spectroscopic track of the first seed."""
    challenge = built(options.folder, "lsst-y1", options.seeds[0])
    track = Public(challenge).manifest.track("spectroscopic")
    of_rail = run_rail(challenge, track, options.peers)
    truth = challenge / "private" / track.file("truth")
    edges = ",".join(map(str, track.edges or ()))
    seconds, _ = processor_time("score", entry_path(challenge, track, "fusion-nz"), "--truth", truth, "--edges", edges)
    yield ["score", f"{seconds:.1f}", "–", "–", "–"]
    for code, peer in (("direct", "DIR"), ("som-nz", "SOM")):
        whole = run(challenge, track, code)["seconds"]
        part = given_the_bins(challenge, track, code)
        theirs = of_rail[peer]["seconds"]
        yield [code, f"{whole:.1f}", f"{part:.1f}", f"{theirs:.1f}", f"{theirs / part:.1f}×"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=("nz", "bins", "real", "speed"))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11, 21))
    parser.add_argument("--codes", nargs="+", help="For nz; fusion-nz by default.")
    parser.add_argument("--peers", help="The Python of an environment with RAIL.")
    options = parser.parse_args()
    if options.part == "speed" and not options.peers:
        parser.error("speed needs --peers")
    options.folder.mkdir(parents=True, exist_ok=True)
    if options.part == "nz":
        headings = ["Track", "Code", "Mean error", "Range", "Under 0.002", "In 68% interval", "Assigned", "Seconds"]
        table(headings, nz_rows(options))
    elif options.part == "bins":
        table(["Seed", "Track", "equal-distance", "best-bins", "Gain"], bins_rows(options))
    elif options.part == "speed":
        table(["Work", "Whole command", "Given the bins", "RAIL, given the bins", "Ratio"], speed_rows(options))
    else:
        table(["Survey", "RMS error", "RMS pull", "Largest pull", "Within 1"], real_rows(options))


if __name__ == "__main__":
    main()
