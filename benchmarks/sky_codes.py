"""`sky`, `nnls` and `fusion` on the real challenges, beside eazy-py."""

import os
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tomli_w

import phatz
from measuring import process
from phatz.building.ingredients import Ingredients
from phatz.building.simulated import Simulation
from phatz.building.spec_files import load_spec
from phatz.estimation.models import models
from phatz.estimation.priors import learned_prior
from phatz.estimation.sky_adaptation import adapted
from phatz.galaxies.model import load_model
from phatz.running import runner
from phatz.running.codes import find_code
from workshop import REAL, SEED, Table, Workshop

SFHZ = {"jwst": "sfhz/agn_blue_sfhz_13.param", "deep2": "sfhz/corr_sfhz_13.param", "zcosmos": "sfhz/corr_sfhz_13.param"}
TWEAK_FSPS = "fsps_full/tweak_fsps_QSF_12_v3.param"
SIMULATED = 1_000_000
ROOT = Path(__file__).parents[1]


def _run_eazy(workshop: Workshop, name: str, templates: str) -> tuple[Path, float]:
    """The file of its fits, and the objects that it fitted in a second of processor time."""
    folder = workshop.folder / f"eazy-{name}-{Path(templates).stem}"
    if not folder.exists():
        phatz.export(workshop.arena(name).folder, folder, "eazy")
    eazy_data = Path(os.environ["PHATZ_DATA"]) / "eazy-photoz"
    floor = 0.05 if name == "jwst" else 0.03
    answer = workshop.peer("eazy", folder, eazy_data, templates, floor)
    return folder / "fitted.npz", answer["objects"] / answer["seconds"]


def _eazy(workshop: Workshop, name: str, templates: str) -> dict[str, float]:
    """Its loss with no prior, and with P(z | m) from the survey's own training set.

    With no prior, the loss is the lower of those of its own best redshift and of its PDF's minimum-risk one.
    """

    def measure() -> dict[str, float]:
        arena = workshop.arena(name)
        fitted = np.load(_run_eazy(workshop, name, templates)[0])
        assert (fitted["ids"] == arena.test.ids).all()
        nodes = fitted["grid"]
        logs = np.nan_to_num(fitted["log_likelihood"], nan=-1e4, neginf=-1e4)
        likelihood = np.exp([np.interp(arena.data.grid, nodes, row - row.max()) for row in logs])
        prior = learned_prior(models(arena.data), arena.data).prior
        posterior = likelihood * np.exp(-prior.penalty[prior.bins(arena.test), 0] / 2)
        alone = min(arena.score(fitted["best"])["hsc.loss"], arena.score(pdf=likelihood)["hsc.loss"])
        return {"alone": alone, "prior": arena.score(pdf=posterior)["hsc.loss"]}

    return workshop.kept(f"eazy-{name}-{Path(templates).stem}", measure)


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


def _rate(count: int, work: Callable[[], object]) -> float:
    """Objects in a second of processor time, in the fastest of five runs."""
    return count / min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))


def _speed_row(work: str, ours: float, peer: str, theirs: float) -> tuple[str, ...]:
    our_rate, their_rate = (float(f"{rate:.3g}") for rate in (ours, theirs))
    return work, f"{our_rate:,.0f}/s", f"{peer} {their_rate:,.0f}/s", f"{ours / theirs:.1f}×"


def _estimating(workshop: Workshop, name: str) -> tuple[str, ...]:
    arena = workshop.arena(name)
    trained = runner.train(find_code("sky"), arena.data[:0])
    ours = _rate(len(arena.test), lambda: list(runner.apply(trained, arena.data.grid, runner.in_chunks(arena.test))))
    return _speed_row(f"`sky` on `{name}`, with PDFs", ours, "eazy-py", _run_eazy(workshop, name, SFHZ[name])[1])


def _simulating(workshop: Workshop) -> tuple[str, ...]:
    answer = workshop.peer("photerr", SIMULATED)
    spec = {
        "bands": {band: {"filter": f"lsst2023-{band}", "depth": depth} for band, depth in answer["depths"].items()},
        "reference_band": "i",
        "magnitude_limit": 25.0,
        "population": {"preset": "sky", "universe": True},
        "test": {"size": SIMULATED},
    }
    path = workshop.folder / "lsst.toml"
    path.write_text(tomli_w.dumps(spec))
    simulation = Simulation(Ingredients(load_spec(path), workshop.folder), str(SEED))
    ours = _rate(SIMULATED, lambda: sum(map(len, simulation.objects("", "test"))))
    return _speed_row("Simulating ugrizy, from SEDs to noise", ours, "photerr", SIMULATED / answer["seconds"])


def speed(workshop: Workshop) -> Table:
    """Nothing here is kept, so that each ratio is of one run. Every code is set up before its clock starts."""
    yield "Work", "phatz", "Peer", "Ratio"
    yield _estimating(workshop, "deep2")
    yield _estimating(workshop, "jwst")
    yield _simulating(workshop)
