"""What every board of estimates shows beside the entries: the noise limit and the control."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from phatz.building.ingredients import KeptIngredients
from phatz.building.simulated import Simulation
from phatz.building.spec import Spec
from phatz.building.spec_files import load_spec
from phatz.catalogues.photometry import Photometry
from phatz.chunks import map_chunks
from phatz.public import Public, Track
from phatz.results.write import ResultRows
from phatz.running import runner
from phatz.running.codes import find_code
from phatz.simulation.population import is_discrete
from phatz.simulation.posterior import posterior, posterior_grid
from phatz.simulation.sky import Sky
from phatz.tasks import find_task

CONTROL = "train-z"
#: The name of each kind of yardstick.
NAMES = {"control": CONTROL, "limit": "noise limit"}
#: Yardsticks are computed unasked, so not for a larger test set than this.
MOST_OBJECTS = 200_000


@dataclass(frozen=True)
class Yardsticks:
    """Those of one track, computed from nothing but the challenge's own folder."""

    public: Public
    private: Path
    secret: str
    track: Track

    def kinds(self) -> list[str]:
        """Those that apply."""
        if not find_task(self.track.task).takes_estimates or self.track.test_size > MOST_OBJECTS:
            return []
        kinds = []
        if not runner.lacking(find_code(CONTROL), self.public, self.track):
            kinds.append("control")
        if _has_exact_posterior(load_spec(self.private / "spec.toml").for_track(self.track.name)):
            kinds.append("limit")
        return kinds

    def estimates(self, kind: str) -> Iterator[ResultRows]:
        return self._control() if kind == "control" else self._limit()

    def _control(self) -> Iterator[ResultRows]:
        data = runner.training_data(self.public, self.track, 0)
        trained = runner.train(find_code(CONTROL), data)
        return runner.apply(trained, data.grid, self.public.chunks("test", self.track, runner.CHUNK))

    def _limit(self) -> Iterator[ResultRows]:
        ingredients = KeptIngredients(load_spec(self.private / "spec.toml"), self.private, self.public)
        sky = Simulation(ingredients, self.secret).sky(self.track.survey)
        return map_chunks(partial(_posterior_rows, sky), self.public.chunks("test", self.track, 100))


def _has_exact_posterior(spec: Spec) -> bool:
    population = spec.population
    if population is None or spec.noise.exact or spec.noise.unquoted or spec.discrepancy:
        return False
    if spec.blends or spec.where or spec.test.where or spec.test.chance:
        return False
    return is_discrete(population, population.types.values()) and not any(band.offset for band in spec.bands.values())


def _posterior_rows(sky: Sky, photometry: Photometry) -> ResultRows:
    return ResultRows(photometry.ids, {}, posterior(sky, photometry).astype(np.float32), posterior_grid(sky))
