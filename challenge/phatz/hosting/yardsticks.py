"""What every board shows beside the entries: the noise limit and the control."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from phatz.building.ingredients import Ingredients
from phatz.building.simulated import Simulation
from phatz.building.spec import Spec
from phatz.building.spec_files import load_spec
from phatz.catalogues.photometry import Photometry
from phatz.chunks import map_chunks
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import REFERENCE_TEAM, enter
from phatz.public import Track
from phatz.results.options import ReadOptions
from phatz.results.write import ResultRows, write_result
from phatz.running import runner
from phatz.running.codes import Code, find_code
from phatz.simulation.population import is_discrete
from phatz.simulation.posterior import posterior, posterior_grid
from phatz.simulation.sky import Sky

CONTROL, LIMIT = "train-z", "noise limit"
#: Yardsticks are computed unasked, so not for a larger test set than this.
MOST_OBJECTS = 200_000


def add_yardsticks(challenge: Challenge) -> None:
    """Those that apply to each track and are not there yet."""
    public, present = (
        challenge.public,
        {(row.track, row.entry) for row in challenge.ledger.current() if row.kind != "team"},
    )
    spec, control = load_spec(challenge.private / "spec.toml"), find_code(CONTROL)
    for track in public.manifest.tracks:
        makers = {}
        if (track.name, CONTROL) not in present and not runner.lacking(control, public, track):
            makers["control", CONTROL] = partial(_control, challenge, control, track)
        if (track.name, LIMIT) not in present and _has_exact_posterior(spec):
            makers["limit", LIMIT] = partial(_limit, challenge, spec, track)
        for (kind, name), make in makers.items() if track.test_size <= MOST_OBJECTS else ():
            with tempfile.TemporaryDirectory(prefix=".incoming-", dir=challenge.private) as scratch:
                write_result(out := Path(scratch) / "yardstick.parquet", make())
                enter(challenge, out, REFERENCE_TEAM, name, track.name, ReadOptions(), kind=kind)


def _has_exact_posterior(spec: Spec) -> bool:
    population = spec.population
    if population is None or spec.noise.exact or spec.noise.unquoted or spec.discrepancy:
        return False
    if spec.blends or spec.where or spec.test.where or spec.test.chance:
        return False
    return is_discrete(population, population.types.values()) and not any(band.offset for band in spec.bands.values())


def _control(challenge: Challenge, code: Code, track: Track) -> Iterator[ResultRows]:
    data = runner.training_data(challenge.public, track, 0)
    return runner.apply(runner.train(code, data), data.grid, challenge.public.chunks("test", track, runner.CHUNK))


def _limit(challenge: Challenge, spec: Spec, track: Track) -> Iterator[ResultRows]:
    sky = Simulation(Ingredients(spec, challenge.private), challenge.secret).sky(track.survey)
    return map_chunks(partial(_posterior_rows, sky), challenge.public.chunks("test", track, 100))


def _posterior_rows(sky: Sky, photometry: Photometry) -> ResultRows:
    return ResultRows(photometry.ids, {}, posterior(sky, photometry).astype(np.float32), posterior_grid(sky))
