"""`sky`, `nnls` and `fusion` on the real challenges, beside eazy-py."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import phatz
from measuring import process
from phatz.estimation.models import models
from phatz.estimation.priors import learned_prior
from phatz.estimation.sky_adaptation import adapted
from phatz.galaxies.model import load_model
from phatz.running import runner
from phatz.running.codes import find_code
from workshop import REAL, Arena, Table, Workshop

SFHZ = {"jwst": "sfhz/agn_blue_sfhz_13.param", "deep2": "sfhz/corr_sfhz_13.param", "zcosmos": "sfhz/corr_sfhz_13.param"}
TWEAK_FSPS = "fsps_full/tweak_fsps_QSF_12_v3.param"
ROOT = Path(__file__).parents[1]


def _eazy(workshop: Workshop, name: str, templates: str) -> dict[str, float]:
    """Its loss with no prior, and with P(z | m) from the survey's own training set; and its processor time.

    Each loss is the lower of those of its own best redshift and of its PDF's minimum-risk one.
    """
    arena = workshop.arena(name)
    folder = workshop.folder / f"eazy-{name}-{Path(templates).stem}"

    def measure() -> dict[str, float]:
        if not folder.exists():
            phatz.export(arena.folder, folder, "eazy")
        eazy_data = Path(os.environ["PHATZ_DATA"]) / "eazy-photoz"
        floor = 0.05 if name == "jwst" else 0.03
        job = [workshop.peers, ROOT / "benchmarks/peer_jobs.py", "eazy_real", folder, eazy_data, templates, floor]
        answer = process(job).answer()
        fitted = np.load(folder / "fitted.npz")
        assert (fitted["ids"] == arena.test.ids).all()
        grid = arena.data.grid
        logs = np.nan_to_num(fitted["log_likelihood"], nan=-1e4, neginf=-1e4)
        likelihood = np.exp([np.interp(grid, fitted["grid"], row - row.max()) for row in logs])
        prior = learned_prior(models(arena.data), arena.data).prior
        posterior = likelihood * np.exp(-prior.penalty[prior.bins(arena.test), 0] / 2)
        alone = min(arena.score(fitted["best"])["hsc.loss"], arena.score(pdf=likelihood)["hsc.loss"])
        return {"alone": alone, "prior": arena.score(pdf=posterior)["hsc.loss"], **answer}

    return workshop.kept(folder.name, measure)


def _beside_eazy(workshop: Workshop, name: str, ours: dict[str, float]) -> tuple[str, ...]:
    theirs = _eazy(workshop, name, SFHZ[name])
    ratio = ours["hsc.loss"] / min(theirs["alone"], theirs["prior"])
    losses = (f"{loss:.3f}" for loss in (theirs["alone"], theirs["prior"], ours["hsc.loss"]))
    return f"`{name}`", *losses, f"{ratio:.2f}", f"{ours['pdf.coverage68']:.0%}"


def against_eazy(workshop: Workshop) -> Table:
    yield "Challenge", "eazy-py", "eazy-py with a prior", "`sky`", "Ratio to the better", "68% intervals cover"
    for name in REAL:
        arena = workshop.arena(name)
        yield _beside_eazy(workshop, name, arena.run("sky", arena.data[:0]))


def _fitted_without(workshop: Workshop, name: str) -> Path:
    path = workshop.folder / f"without-{name}.npz"
    if not path.exists():
        process([sys.executable, ROOT / "fitting/fit_sky.py", path, "--without", name, "--steps", 1000])
    return path


def left_out(workshop: Workshop) -> Table:
    yield "Left out", "eazy-py", "eazy-py with a prior", "`sky`", "Ratio to the better", "68% intervals cover"
    for name in ("deep2", "zcosmos"):
        arena = workshop.arena(name)
        fit = adapted(arena.data[:0], load_model(_fitted_without(workshop, name)))
        yield _beside_eazy(workshop, name, arena.score(pdf=fit.pdf(arena.test, arena.data.grid)))


def nnls(workshop: Workshop) -> Table:
    yield "Challenge", "eazy-py", "`nnls`", "eazy-py with a prior", "`nnls` with a prior"
    for name in REAL:
        arena = workshop.arena(name)
        theirs = _eazy(workshop, name, TWEAK_FSPS)
        alone, prior = (arena.run("nnls", data)["hsc.loss"] for data in (arena.data[:0], arena.data))
        yield f"`{name}`", *(f"{loss:.3f}" for loss in (theirs["alone"], alone, theirs["prior"], prior))


def fusion(workshop: Workshop) -> Table:
    yield "Challenge", "Training objects", "`sky`", "`fusion`"
    cases = [(name, None, {}) for name in REAL] + [("zcosmos", "insecure", {}), ("deep2", None, {"train": 200})]
    for name, track, sizes in cases:
        count = len(workshop.arena(name, track=track, **sizes).data)
        losses = (workshop.scores(name, code, track, **sizes)["hsc.loss"] for code in ("sky", "fusion"))
        yield f"`{name}` {track or ''}", f"{count:,}", *(f"{loss:.4f}" for loss in losses)


def _processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(workshop: Workshop) -> Table:
    """Objects in a second of processor time, with PDFs, once each code is set up."""
    yield "Challenge", "`sky`", "eazy-py", "Ratio"
    for name in ("deep2", "jwst"):
        arena = workshop.arena(name)
        trained = runner.train(find_code("sky"), arena.data[:0])

        def estimate(arena: Arena = arena, trained: object = trained) -> object:
            return list(runner.apply(trained, arena.data.grid, runner.in_chunks(arena.test)))

        ours = len(arena.test) / min(_processor_seconds(estimate) for _ in range(5))
        eazy = _eazy(workshop, name, SFHZ[name])
        theirs = eazy["objects"] / eazy["seconds"]
        yield f"`{name}`", f"{round(ours, -2):,.0f}/s", f"{theirs:,.0f}/s", f"{ours / theirs:.0f}×"
