"""What is recorded of a code on a challenge, and of the challenge itself."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from phatz.building.build import build_data
from phatz.building.ingredients import Ingredients
from phatz.building.spec_files import find_spec, load_spec
from phatz.public import Public
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.running import runner
from phatz.running.codes import Code
from phatz.scoring.evaluation import evaluate
from phatz.scoring.metrics import METRICS

SEED = 2010
TEST, TRAIN = 1500, 1500
#: Each figure is kept for this many blocks of the objects, so that a later run is compared block by block.
BLOCKS = 20
#: The mean of estimate − z, clipped at the outlier limit. It shows a shift that is too small to move the loss.
SHIFT = "shift"


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Measurement(Record):
    #: By figure: its value in each block. They are equally large, so their mean is the figure.
    blocks: dict[str, list[float]]


class Arena:
    """A small seeded challenge, on its first track."""

    def __init__(self, name: str | Path, folder: Path) -> None:
        path = find_spec(name)
        spec = load_spec(path)
        if spec.population:
            spec = load_spec(path, min(spec.test.size or TEST, TEST), min(spec.train.size or 0, TRAIN))
        spec = spec.model_copy(update={"tracks": dict(list(spec.tracks.items())[:1])})
        build_data(Ingredients(spec, path.parent), folder, SEED)
        self.name, self.public = spec.name, Public(folder)
        self.track = self.public.manifest.tracks[0]
        self.truth = read_truth(folder / "private" / self.track.file("truth"), "redshift")
        self._training = runner.training_data(self.public, self.track, 0)
        self._test = self.public.whole("test", self.track)

    def fingerprint(self) -> list[float]:
        """Sums that move with any change to what a code is given, and that another machine's rounding does not move."""
        data = self._training
        arrays = [
            self.truth.z,
            self.truth.weight,
            data.redshift,
            data.weight,
            data.grid,
            np.array([data.exact_templates + 1.0]),
        ]
        arrays += [
            np.arcsinh(part / objects.error) for objects in (self._test, data.photometry) for part in (objects.flux, 1)
        ]
        arrays += [
            np.array([curve.centre for curve in data.filters]),
            np.array([sed.flux.mean() for sed in data.templates]),
        ]
        return [
            float(f"{np.nansum(np.abs(values).ravel() * np.linspace(1, 2, values.size)):.10g}") for values in arrays
        ]

    def measure(self, code: Code) -> Measurement:
        # A copy, so that a code that changes its input cannot change the next code's.
        data, test = self._training[np.arange(len(self._training))], self._test[np.arange(len(self._test))]
        chunks = list(runner.apply(runner.train(code, data), data.grid, runner.in_chunks(test)))
        table = {"id": test.ids, "z_phot": np.concatenate([chunk.columns["z_phot"] for chunk in chunks])}
        if chunks[0].pdf is not None:
            table["pdf"] = np.concatenate([np.asarray(chunk.pdf) for chunk in chunks])
        result = Result(table, ReadOptions(grid=chunks[0].grid), label=f"The output of {code.name}")
        sample = evaluate(result, self.truth, flat=(data.grid[0], data.grid[-1])).objects
        gated = [METRICS[name] for name in ("hsc.loss", "hsc.outliers_conv", "pdf.crps")]
        terms = {metric.name: metric.terms(sample) for metric in gated if metric.terms and metric.applies(sample)}
        # Clipped rather than cut, so that an object that crosses the limit does not jolt it.
        terms[SHIFT] = np.nan_to_num(sample.p - sample.z).clip(-0.15 * (1 + sample.z), 0.15 * (1 + sample.z))
        share, block = sample.weight * BLOCKS / sample.weight.sum(), np.arange(len(sample)) % BLOCKS
        sums = {name: np.bincount(block, share * values, BLOCKS) for name, values in terms.items()}
        return Measurement(blocks={name: [float(f"{value:.4g}") for value in values] for name, values in sums.items()})
