"""What the measurements of accuracy share: built challenges, trained codes and their scores."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import phatz
from measuring import process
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
    #: In the order of `test`.
    truth: pd.DataFrame

    @classmethod
    def of(cls, folder: Path, track: str | None = None) -> "Arena":
        public = Public(folder)
        chosen = public.manifest.track(track)
        test = public.whole("test", chosen)
        truth = pd.read_parquet(folder / "private" / chosen.file("truth")).set_index("id", drop=False)
        return cls(folder, runner.training_data(public, chosen, 0), test, truth.loc[test.ids].reset_index(drop=True))

    @property
    def redshift(self) -> Floats:
        return self.truth.redshift.to_numpy()

    def score(self, z: Floats | None = None, pdf: Floats | None = None, where: str | None = None) -> dict[str, float]:
        columns = {name: values for name, values in (("z_phot", z), ("pdf", pdf)) if values is not None}
        options = {} if pdf is None else {"grid": self.data.grid}
        return (
            phatz.score({"id": self.test.ids, **columns}, self.truth, where=where, id="id", **options).iloc[0].to_dict()
        )

    def apply(self, trained: Trained) -> dict[str, Any]:
        """The scores of the whole test set; those of each subsample under its name; and any errors in log mass."""
        chunks = list(runner.apply(trained, self.data.grid, runner.in_chunks(self.test)))
        columns = {name: np.concatenate([chunk.columns[name] for chunk in chunks]) for name in chunks[0].columns}
        scores: dict[str, Any] = self.score(columns["z_phot"], np.concatenate([chunk.pdf for chunk in chunks]))
        for name, where in Public(self.folder).manifest.subsamples.items():
            scores[name] = self.score(columns["z_phot"], where=where)
        if "stellar_mass" in columns and "log_mass" in self.truth:
            error = np.log10(columns["stellar_mass"]) - self.truth.log_mass
            scores["mass"] = error.median(), 1.4826 * (error - error.median()).abs().median()
        return scores

    def run(self, code: str, data: Training | None = None) -> dict[str, Any]:
        """The scores of a code, trained on `data` or else on the track's own training set."""
        return self.apply(runner.train(find_code(code), self.data if data is None else data))


@dataclass(frozen=True)
class Workshop:
    folder: Path
    #: The Python that has eazy-py and photerr.
    peers: Path = Path(".peers/bin/python")

    def __post_init__(self) -> None:
        (self.folder / "kept").mkdir(parents=True, exist_ok=True)

    def arena(self, spec: str | Path, seed: int = SEED, track: str | None = None, **sizes: int) -> Arena:
        folder = self.folder / "-".join(map(str, [Path(spec).stem, seed, *sizes.values()]))
        if not folder.exists():
            phatz.build(spec, folder, seed=seed, **sizes)
        return Arena.of(folder, track)

    def scores(self, spec: str | Path, code: str, track: str | None = None, **sizes: int) -> dict[str, Any]:
        """Of a code trained as the challenge intends."""
        name = "-".join(map(str, [Path(spec).stem, *sizes.values(), track or "first", code]))
        return self.kept(name, lambda: self.arena(spec, track=track, **sizes).run(code))

    def extending(self, base: str, name: str, keys: str) -> Path:
        """A spec that changes some keys of a bundled one."""
        path = self.folder / f"{base}-{name}.toml"
        path.write_text(f'extends = "{base}"\n{keys}\n')
        return path

    def peer(self, job: str, *arguments: object) -> Any:
        """The answer of a job in sky_peers.py."""
        return process([self.peers, Path(__file__).with_name("sky_peers.py"), job, *arguments]).answer()

    def kept(self, name: str, measure: Callable[[], Any]) -> Any:
        """What `measure` gave when it was first called under this name."""
        path = self.folder / "kept" / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())
