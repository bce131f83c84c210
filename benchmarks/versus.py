"""phatz beside each peer, on the same cores and the same inputs, with a check that both got the same answer."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomli_w

import phatz
from measuring import Process, Stopwatch, command, process, rounded, timed, write_pdfs
from phatz.building.ingredients import Ingredients
from phatz.building.simulated import Simulation
from phatz.building.spec_files import load_spec
from phatz.chunks import map_chunks
from phatz.pdfs.summaries import point_estimate
from phatz.photometry.grid import model_fluxes
from phatz.photometry.magnitudes import to_flux
from phatz.public import Public
from phatz.results.read import Result
from phatz.running import runner
from phatz.running.codes import find_code

HEADINGS = ("Work", "phatz", "Peer", "Ratio", "Same answer")
Row = tuple[str, str, str, str, str]


@dataclass(frozen=True)
class Bench:
    peers: Path
    folder: Path
    rng: np.random.Generator

    def has(self, module: str) -> bool:
        probe = f"import importlib.util as u; raise SystemExit(not u.find_spec({module!r}))"
        return subprocess.run([self.peers, "-c", probe], capture_output=True).returncode == 0

    def peer(self, job: str, *arguments: object) -> Process:
        return process([self.peers, Path(__file__).with_name("peer_jobs.py"), job, *arguments], cwd=self.folder)

    def challenge(self, name: str, **sizes: int) -> Public:
        folder = self.folder / "-".join([name, *map(str, sizes.values())])
        return Public(folder if folder.exists() else phatz.build(name, folder, **sizes))


def _row(work: str, ours: str, theirs: str, ratio: float, agree: bool, how: str) -> Row:
    decimals = 0 if ratio >= 20 else 1
    return work, ours, theirs, f"**{ratio:,.{decimals}f}×**", how if agree else f"NO: {how}"


def _rate(count: int, seconds: float) -> str:
    return f"{rounded(count / seconds)}/s"


def _estimating(code: str, public: Public) -> tuple[float, dict[int, float]]:
    """Seconds to estimate the test set, with PDFs, once trained; and each object's mean redshift."""
    track = public.manifest.tracks[0]
    data, test = runner.training_data(public, track, 0), public.whole("test", track)
    trained = runner.train(find_code(code), data)
    seconds, chunks = timed(lambda: list(runner.apply(trained, data.grid, runner.in_chunks(test))))
    means = np.concatenate([chunk.pdf @ data.grid / chunk.pdf.sum(axis=1) for chunk in chunks])
    return seconds, dict(zip(test.ids.tolist(), means, strict=True))


def scoring(bench: Bench) -> Iterator[Row]:
    pdfs, truth = bench.folder / "pdfs.hdf5", bench.folder / "truth.hdf5"
    for count, job, peer_name in ((100_000, "rail_evaluate", "RAIL"), (1_000_000, "qp_iterate", "qp")):
        write_pdfs(pdfs, truth, count, bench.rng)
        theirs, ours = bench.peer(job, pdfs, truth), command("score", pdfs, "--truth", truth, "--json", repeats=3)
        answer, metrics = theirs.answer(), ours.answer()["metrics"]
        gap = abs(metrics["pdf.cde_loss"] / answer["cde_loss"] - 1)
        same = gap < 0.02, f"CDE loss within {gap:.1%}"
        if "seconds" in answer:
            seconds, _ = timed(lambda: phatz.score(pdfs, truth))
            yield _row(
                f"All metrics, {count:,} PDFs, API",
                f"{seconds:.2f} s",
                f"RAIL {answer['seconds']:.1f} s",
                answer["seconds"] / seconds,
                *same,
            )
        ours_text, theirs_text = (f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in (ours, theirs))
        yield _row(
            f"All metrics, {count:,} PDFs, process",
            ours_text,
            f"{peer_name} {theirs_text}",
            theirs.seconds / ours.seconds,
            *same,
        )


def risk(bench: Bench) -> Iterator[Row]:
    few, many, truth = (bench.folder / name for name in ("few.hdf5", "many.hdf5", "truth.hdf5"))
    write_pdfs(few, truth, 3000, bench.rng)
    write_pdfs(many, truth, 100_000, bench.rng)
    answer, loaded = bench.peer("rail_best", few).answer(), [chunk.load().pdfs for chunk in Result(many).chunks()]
    seconds, _ = timed(lambda: list(map_chunks(lambda pdfs: point_estimate(pdfs, "best"), loaded)))
    gap = np.median(np.abs(phatz.summarize(few)["photoz_best"] - answer["z"]))
    ratio = (100_000 / seconds) / (3000 / answer["seconds"])
    yield _row(
        "Minimum-risk redshift",
        _rate(100_000, seconds),
        f"RAIL {_rate(3000, answer['seconds'])}",
        ratio,
        gap < 1e-3,
        f"median difference {gap:.0e}",
    )


def templates(bench: Bench) -> Iterator[Row]:
    count, combined = 11_000, 400
    public = bench.challenge("phat0", train=1000)
    answer = bench.peer("eazy_fits", phatz.export(public.folder, bench.folder / "eazy", "eazy"), combined).answer()
    for code, work, key, theirs in (
        ("chi2", "Single templates", "mean", count / answer["single"]),
        ("nnls", "Non-negative fit", "combined_mean", combined / answer["combined"]),
    ):
        seconds, means = _estimating(code, public)
        gap = np.median([abs(means[id] - z) for id, z in zip(answer["ids"], answer[key], strict=False)])
        yield _row(
            f"{work}, with PDFs",
            _rate(count, seconds),
            f"eazy-py {_rate(theirs, 1)}",
            count / seconds / theirs,
            gap < 2e-3,
            f"median difference {gap:.0e}",
        )


def neighbours(bench: Bench) -> Iterator[Row]:
    public = bench.challenge("dc2")
    folder, truth = (
        phatz.export(public.folder, bench.folder / "rail-knn", "rail"),
        public.folder.parent / "private/truth.parquet",
    )
    answer, (seconds, means) = bench.peer("rail_estimate", folder, "knn").answer(), _estimating("knn", public)
    losses = phatz.score(
        [phatz.run("knn", public.folder, folder / "ours.hdf5"), folder / "output_knn.hdf5"], truth, point="best"
    )["hsc.loss"]
    how = f"loss {losses.iloc[0]:.3f} and {losses.iloc[1]:.3f}"
    rates = _rate(len(means), seconds), f"RAIL {_rate(len(means), answer['estimate'])}"
    yield _row(
        "Nearest-neighbour PDFs, `dc2`",
        *rates,
        answer["estimate"] / seconds,
        losses.iloc[0] < 1.15 * losses.iloc[1],
        how,
    )


def fusion(bench: Bench) -> Iterator[Row]:
    """Each with its defaults: training and applying together, and then applying alone, from file to file."""
    for name in ("dc2", "deep2"):
        public = bench.challenge(name)
        folder = phatz.export(public.folder, bench.folder / f"rail-{name}", "rail")
        peer = bench.peer("rail_estimate", folder, "flexzboost").answer()
        theirs = peer["train"] + peer["estimate"]
        model = folder / "fusion.phatz"
        applying = ("apply", model, public.folder / "test.parquet", "--out", folder / "ours.hdf5")
        ours = command("train", "fusion", public.folder, "--out", model).seconds + command(*applying).seconds
        files = [folder / "ours.hdf5", folder / "output_flexzboost.hdf5"]
        truth = public.folder.parent / "private/truth.parquet"
        scores = phatz.score(files, truth)[["hsc.loss", "pdf.crps", "pdf.cde_loss"]].to_numpy().T
        how = "; ".join(
            f"{key} {a:.3g} and {b:.3g}" for key, (a, b) in zip(("loss", "CRPS", "CDE loss"), scores, strict=True)
        )
        better = bool((scores[:, 0] < scores[:, 1]).all())
        times = f"{ours:.0f} s", f"FlexZBoost {theirs:.0f} s"
        yield _row(f"Training and applying `fusion`, `{name}`", *times, theirs / ours, better, how)

        seconds = min(Stopwatch(by_processor=False).within(*applying) for _ in range(2))
        count = public.manifest.tracks[0].test_size
        rates = _rate(count, seconds), f"FlexZBoost {_rate(count, peer['estimate'])}"
        yield _row(f"Applying `fusion`, `{name}`", *rates, peer["estimate"] / seconds, better, "as above")


def flux_grid(bench: Bench) -> Iterator[Row]:
    public = bench.challenge("phat0", train=1000)
    answer = bench.peer("speclite_grid", phatz.export(public.folder, bench.folder / "plain", "csv")).answer()
    seds, z = sorted(public.seds("templates"), key=lambda sed: sed.name), np.linspace(0, 4, 401)
    filters = public.filters(sorted(public.manifest.bands, key=lambda band: f"{band}.txt"))
    seconds, fluxes = timed(lambda: model_fluxes(seds, filters, z, lambda rest, z: np.ones((len(z), len(rest)))), 9)
    theirs = np.reshape(answer["maggies"], fluxes.shape) * to_flux(0)
    gap = 1086 * np.abs(np.log(fluxes[:, z < 2] / theirs[:, z < 2])).max()
    count = len(seds) * len(z)
    rates = _rate(count, seconds), f"speclite {_rate(count, answer['seconds'])}"
    yield _row("Model flux grid, 11 bands", *rates, answer["seconds"] / seconds, gap < 1, f"within {gap:.1f} mmag")


def simulation(bench: Bench) -> Iterator[Row]:
    count = 1_000_000
    answer = bench.peer("photerr_noise", count).answer()
    bands = {band: {"filter": f"lsst2023-{band}", "depth": depth} for band, depth in answer["depths"].items()}
    for preset in ("phat0", "realistic", "sky"):
        fields = {
            "bands": bands,
            "reference_band": "i",
            "magnitude_limit": 25.0,
            "population": {"preset": preset},
            "test": {"size": count},
        }
        (path := bench.folder / "lsst.toml").write_text(tomli_w.dumps(fields | {"noise": {"floor": 0.005}}))
        ingredients = Ingredients(load_spec(path), bench.folder)
        source = Simulation(ingredients, str(bench.rng.random()))
        seconds, _ = timed(lambda source=source: sum(len(chunk) for chunk in source.objects("", "test")))
        limits = to_flux(np.array([list(answer["depths"].values())]))
        gap = np.abs(limits / ingredients.noise(list(bands), "").sigma(limits) / 5 - 1).max()
        rates = _rate(count, seconds), f"photerr {_rate(count, answer['seconds'])}, noise alone"
        yield _row(
            f"Simulation, `{preset}` population",
            *rates,
            answer["seconds"] / seconds,
            gap < 0.01,
            f"S/N at the depths within {gap:.1%}",
        )


#: Each comparison, and the module that its peer must have.
COMPARISONS = {
    "scoring": (scoring, "rail.evaluation"),
    "risk": (risk, "rail.core"),
    "templates": (templates, "eazy"),
    "neighbours": (neighbours, "rail.estimation.algos.k_nearneigh"),
    "fusion": (fusion, "rail.estimation.algos.flexzboost"),
    "flux-grid": (flux_grid, "speclite"),
    "simulation": (simulation, "photerr"),
}
