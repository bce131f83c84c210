"""Whether building a challenge at home helps to win it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from phatz.catalogues.photometry import Photometry
from phatz.estimation import Training
from phatz.running import runner
from phatz.running.codes import find_code
from workshop import SEED, Table, Workshop

BLIND, POOLED = 5, 20
#: For each challenge: the sizes of a blind build, and the training objects made at home.
SIZES = {"phat1": ({}, 32_000), "hsc": ({"train": 32_000, "test": 4000}, 64_000)}
#: Only the first track of `hsc` is used, so the others need no objects of their own.
ONE_SURVEY = "tracks = { wide-best.seeing = 0.7, wide-worst.seeing = 0.7, ultradeep.deeper = 0.0 }"


def _pooled(parts: list[Training]) -> Training:
    order = np.random.default_rng(0).permutation(sum(map(len, parts)))
    return replace(
        parts[0],
        photometry=Photometry.joined([part.photometry for part in parts]),
        redshift=np.concatenate([part.redshift for part in parts]),
        weight=np.concatenate([part.weight for part in parts]),
    )[order]


def _losses(workshop: Workshop, name: str) -> Iterator[list[float]]:
    """Honest, on one home-made build and on the pooled ones: each for every blind build."""
    sizes, made = SIZES[name]
    keys = ONE_SURVEY if name == "hsc" else ""
    hosted = workshop.extending(name, "blind", keys) if keys else name
    blind = [workshop.arena(hosted, SEED + number, **sizes) for number in range(BLIND)]
    # At home there is no need to bias the training set, or to spoil its redshifts.
    unbiased = '\ntrain = { chance = "1", wrong_redshifts = 0.0, weights = false }' if name == "hsc" else ""
    spec = workshop.extending(name, "home", keys + unbiased)

    def trained_at_home(builds: int) -> list[float]:
        parts = [workshop.arena(spec, seed, train=made // builds, test=100).data for seed in range(builds)]
        trained = runner.train(find_code("fusion"), _pooled(parts))
        return [arena.apply(trained)["hsc.loss"] for arena in blind]

    yield [workshop.kept(f"honest-{arena.folder.name}", partial(arena.run, "fusion"))["hsc.loss"] for arena in blind]
    for builds in (1, POOLED):
        yield workshop.kept(f"home-made-{name}-{builds}", partial(trained_at_home, builds))


def home_made(workshop: Workshop) -> Table:
    yield "Challenge", "`fusion` trained on", "Loss on each blind build", "Mean"
    for name in SIZES:
        labels = ("Its training set", "One home-made build", f"{POOLED} pooled")
        for label, each in zip(labels, _losses(workshop, name), strict=True):
            yield f"`{name}`", label, ", ".join(f"{loss:.3f}" for loss in each), f"{np.mean(each):.3f}"
