"""What the measurements of the sky model share: built challenges, trained codes and their scores."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import phatz
from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.estimation import Training
from phatz.public import Public
from phatz.running import runner
from phatz.running.codes import Trained, find_code

SEED = 2027
REAL = ("jwst", "deep2", "zcosmos")
#: A table's headings, and then its rows.
Table = Iterator[tuple[object, ...]]


@dataclass(frozen=True)
class Arena:
    """One track of a built challenge, with the truth."""

    folder: Path
    data: Training
    test: Photometry
    redshift: Floats

    @classmethod
    def of(cls, folder: Path, track: str | None = None) -> "Arena":
        public = Public(folder)
        chosen = public.manifest.track(track)
        test = public.whole("test", chosen)
        truth = pd.read_parquet(folder / "private" / chosen.file("truth")).set_index("id")
        return cls(folder, runner.training_data(public, chosen, 0), test, truth.redshift[test.ids].to_numpy())

    def score(self, z: Floats | None = None, pdf: Floats | None = None) -> dict[str, float]:
        columns = {name: values for name, values in (("z_phot", z), ("pdf", pdf)) if values is not None}
        options = {} if pdf is None else {"grid": self.data.grid}
        truth = {"id": self.test.ids, "redshift": self.redshift}
        return phatz.score({"id": self.test.ids, **columns}, truth, **options).iloc[0].to_dict()

    def apply(self, trained: Trained) -> dict[str, float]:
        chunks = list(runner.apply(trained, self.data.grid, runner.in_chunks(self.test)))
        z = np.concatenate([chunk.columns["z_phot"] for chunk in chunks])
        return self.score(z, np.concatenate([chunk.pdf for chunk in chunks]))

    def run(self, code: str, data: Training | None = None) -> dict[str, float]:
        """The scores of a code, trained on `data` or else on the track's own training set."""
        return self.apply(runner.train(find_code(code), self.data if data is None else data))


@dataclass(frozen=True)
class Workshop:
    folder: Path
    peers: Path

    def arena(self, spec: str | Path, seed: int = SEED, track: str | None = None, **sizes: int) -> Arena:
        folder = self.folder / "-".join(map(str, [Path(spec).stem, seed, *sizes.values()]))
        if not folder.exists():
            phatz.build(spec, folder, seed=seed, **sizes)
        return Arena.of(folder, track)

    def kept(self, name: str, measure: Callable[[], Any]) -> Any:
        """What `measure` gave when it was first called under this name."""
        path = self.folder / "kept" / f"{name}.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())
