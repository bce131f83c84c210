"""The small challenges that codes are checked on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from phatz.building.build import build_data
from phatz.building.ingredients import Ingredients
from phatz.building.spec_files import find_spec, load_spec
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.estimation.contract import Training
from phatz.public import Public, Track
from phatz.regression.measurement import BLOCKS, Measurement, measure
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import Truth, read_truth
from phatz.running import jobs, runner
from phatz.running.finding import AnyCode
from phatz.scoring.evaluation import evaluate

SEED = 2010
TEST = 1500
TRAIN = 1500
#: A public training set is split in two, and each block of the half that is estimated needs a few objects.
FEWEST_PUBLIC = 10 * BLOCKS


@dataclass(frozen=True)
class Arena:
    """A challenge's first track, with a truth to measure codes against."""

    name: str
    public: Public
    training: Training
    test: Photometry
    truth: Truth

    @classmethod
    def built(cls, name: str | Path, folder: Path) -> "Arena":
        """From a spec, with a fixed seed, in the scratch `folder`."""
        path = find_spec(name)
        spec = load_spec(path)
        if spec.population:
            spec = load_spec(path, min(spec.test.size or TEST, TEST), min(spec.train.size or 0, TRAIN))
        spec = spec.model_copy(update={"tracks": dict(list(spec.tracks.items())[:1])})
        build_data(Ingredients(spec, path.parent), folder, SEED)
        public = Public(folder)
        track = public.manifest.tracks[0]
        truth = read_truth(folder / "private" / track.file("truth"), "redshift", as_stored=True)
        return cls(spec.name, public, runner.training_data(public, track, 0), public.whole("test", track), truth)

    @classmethod
    def held_out(cls, public: Public) -> "Arena":
        """From a public folder alone: one part of its training set is learned from, and another is estimated."""
        data = runner.training_data(public, public.manifest.tracks[0], 0)
        if len(data) < FEWEST_PUBLIC:
            raise Refusal(
                f"{public.folder} has {len(data)} training objects, and a check needs {FEWEST_PUBLIC} to hold some "
                "out. Give a bundled challenge instead."
            )
        # Folds keep the repeated observations of an object together.
        held = data.photometry.columns.get("fold", np.arange(len(data))) % 2 == 1
        test = data[held][:TEST]
        table = {"id": test.photometry.ids, "redshift": test.redshift, "weight": test.weight}
        truth = read_truth(table, "redshift", as_stored=True)
        training_only = ("fold", *public.manifest.tracks[0].train_columns)
        others = {name: values for name, values in test.photometry.columns.items() if name not in training_only}
        photometry = replace(test.photometry, columns=others)
        return cls(f"{public.manifest.name}-public", public, data[~held][:TRAIN], photometry, truth)

    @property
    def track(self) -> Track:
        return self.public.manifest.tracks[0]

    def fingerprint(self) -> list[float]:
        """Sums that move with any change to what a code is given, and that another machine's rounding does not move."""
        data = self.training
        arrays = [
            self.truth.z,
            self.truth.weight,
            data.redshift,
            data.weight,
            data.grid,
            np.array([data.exact_templates + 1.0]),
        ]
        arrays += [
            np.arcsinh(part / objects.error) for objects in (self.test, data.photometry) for part in (objects.flux, 1)
        ]
        arrays += [
            np.array([curve.centre for curve in data.filters]),
            np.array([sed.flux.mean() for sed in data.templates]),
        ]
        return [
            float(f"{np.nansum(np.abs(values).ravel() * np.linspace(1, 2, values.size)):.10g}") for values in arrays
        ]

    def measure(self, code: AnyCode, figures: Iterable[str]) -> Measurement:
        """Run the code, and record those of the `figures` that apply to what it gives."""
        chunks = list(jobs.estimates(code, self.training, [self.test], disjoint=True))
        table = {
            "id": np.concatenate([chunk.ids for chunk in chunks]),
            "z_phot": np.concatenate([chunk.columns["z_phot"] for chunk in chunks]),
        }
        if chunks[0].pdf is not None:
            table["pdf"] = np.concatenate([np.asarray(chunk.pdf) for chunk in chunks])
        result = Result(table, ReadOptions(grid=chunks[0].grid), label=f"The output of {code.name}")
        grid = self.training.grid
        return measure(evaluate(result, self.truth, flat=(grid[0], grid[-1])).objects, figures)
