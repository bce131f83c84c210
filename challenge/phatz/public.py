"""The one reader and writer of a challenge's `public/` folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from phatz.arrays import Floats, Ids
from phatz.catalogues.photometry import Photometry, column_names
from phatz.errors import Refusal, check_format, reading, unknown
from phatz.files import user_path, write_text
from phatz.photometry.curves import read_curve, write_curve
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed
from phatz.results.options import even_grid
from phatz.tables.ids import canonical_ids
from phatz.tables.numbers import numbers
from phatz.tables.read import open_table
from phatz.tables.table import Limits
from phatz.tables.write import write_table

FORMAT_VERSION = 2
MANIFEST = "challenge.json"
DEFAULT_TASK = "redshifts"
DEFAULT_RANK = "hsc.loss"
_VERSION_1 = (
    *("name", "title", "description", "simulated", "blind", "bands", "reference_band", "filters", "seds"),
    *("exact_templates", "tracks", "subsamples", "kept", "redshift_range", "redshift_step", "rules", "commitment"),
    *("checksums", "format_version"),
)
_VERSION_1_TRACK = ("name", "bands", "survey", "train_size", "test_size")


@dataclass(frozen=True)
class Track:
    name: str
    bands: list[str]
    #: Tracks of one survey share their objects. The first survey's name is empty.
    survey: str
    train_size: int
    test_size: int
    #: The kind of entry that it asks for: a module of `phatz.tasks`.
    task: str = DEFAULT_TASK
    #: Whether it has a training set to itself, in place of its survey's.
    own_training: bool = False
    #: Columns that its training set has, and its test set lacks.
    train_columns: list[str] = field(default_factory=list)
    #: For a task with tomographic bins: the most that there may be, and the redshifts that they should lie between.
    bins: int | None = None
    edges: list[float] | None = None
    #: Of the survey that is forecast, if the spec says: its share of the sky, and its galaxies per arcmin².
    sky_fraction: float | None = None
    density: float | None = None

    def file(self, part: str) -> str:
        """Of `train`, `test` or `truth`."""
        if part == "train" and self.own_training:
            return catalogue_name(f"train.{self.name}", "")
        return catalogue_name(part, self.survey)

    @property
    def limits(self) -> Limits:
        """An entry may hold the training objects too, and 50 kB a row."""
        rows = self.train_size + self.test_size
        return Limits(rows=rows, size=10_000_000 + 50_000 * rows)


@dataclass(frozen=True)
class Rules:
    #: The metric that ranks point estimates.
    rank: str
    feedback_share: float
    #: Accepted entries per team and day (UTC).
    quota: int
    deadline: str | None = None


@dataclass(frozen=True)
class Manifest:
    name: str
    title: str
    description: str
    simulated: bool
    blind: bool
    bands: list[str]
    reference_band: str
    #: By band. Empty if the curves are not known.
    filters: dict[str, str]
    #: Files of `templates`, `stars` and `quasars`.
    seds: dict[str, list[str]]
    #: Whether the galaxies are the templates and nothing else, so that a code needs no dust and no prior.
    exact_templates: bool
    tracks: list[Track]
    subsamples: dict[str, str]
    #: Catalogue columns besides the photometry.
    kept: list[str]
    redshift_range: list[float]
    redshift_step: float
    rules: Rules
    commitment: str
    checksums: dict[str, str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION
    #: `sky` for a simulation of the sky model, which a code may know: see `KNOWS_POPULATION` in the reference codes.
    population: str | None = None

    def track(self, name: str | None) -> Track:
        """By default, the first."""
        for track in self.tracks:
            if name in (None, track.name):
                return track
        raise unknown("track", str(name), (track.name for track in self.tracks))

    @property
    def grid(self) -> Floats:
        return even_grid(self.redshift_range[0], self.redshift_range[1], self.redshift_step, "redshift_step")

    def example_stem(self, task: str) -> str:
        """The name of a task's example entry, without its suffix."""
        return "example-entry" if task == self.tracks[0].task else f"example-{task}"

    def example(self, task: str) -> str:
        """The file of that entry in `public/`."""
        return next(name for name in self.checksums if name.startswith(f"{self.example_stem(task)}."))

    def write(self, folder: Path) -> None:
        """A challenge of version 1 stays one, so that its participants need not upgrade when its rules change."""
        fields = asdict(self)
        if self.format_version == 1:
            fields = {key: fields[key] for key in _VERSION_1}
            fields["tracks"] = [{key: track[key] for key in _VERSION_1_TRACK} for track in fields["tracks"]]
        write_text(folder / MANIFEST, json.dumps(fields, indent=2, ensure_ascii=False) + "\n")


def catalogue_name(part: str, survey: str) -> str:
    return f"{part}-{survey}.parquet" if survey else f"{part}.parquet"


def read_manifest(path: Path) -> Manifest:
    with reading(path, "a challenge's description"):
        fields = json.loads(path.read_text("utf-8-sig"))
        check_format(fields["format_version"], FORMAT_VERSION, path)
        return Manifest(
            **fields | {"tracks": [Track(**t) for t in fields["tracks"]], "rules": Rules(**fields["rules"])}
        )


class Public:
    def __init__(self, folder: str | Path) -> None:
        """`folder` is `public/`, or the challenge that holds it."""
        folder = user_path(folder)
        self.folder = folder / "public" if (folder / "public" / MANIFEST).is_file() else folder
        if not (self.folder / MANIFEST).is_file():
            raise Refusal(f"{folder} has no {MANIFEST}. Give a challenge's public folder, such as `phatz build` makes.")
        self.manifest = read_manifest(self.folder / MANIFEST)

    def chunks(self, part: str, track: Track, size: int | None = None) -> Iterator[Photometry]:
        """Of `train` or `test`, in the track's bands."""
        labels = ["redshift", "weight", "fold", *track.train_columns] if part == "train" else []
        return read_catalogue(self.folder / track.file(part), track.bands, [*labels, *self.manifest.kept], size)

    def whole(self, part: str, track: Track) -> Photometry:
        empty = np.empty((0, len(track.bands)))
        nothing = Photometry(np.empty(0, int), tuple(track.bands), empty, empty, {"redshift": np.empty(0)})
        return Photometry.joined(list(self.chunks(part, track)) or [nothing])

    def ids(self, part: str, track: Track) -> Ids:
        table = open_table(self.folder / track.file(part))
        column = table.require("id")
        return canonical_ids(table.read([column])[0], table.source) if column.rows else np.empty(0, int)

    def filters(self, bands: Sequence[str]) -> list[Filter]:
        """Empty unless every band has a curve."""
        files = self.manifest.filters
        return [Filter(*read_curve(self.folder / files[band])) for band in bands] if files.keys() >= set(bands) else []

    def seds(self, kind: str) -> list[Sed]:
        return [Sed(Path(file).stem, *read_curve(self.folder / file)) for file in self.manifest.seds.get(kind, [])]


def read_catalogue(
    path: Path, bands: Sequence[str], wanted: Sequence[str] = (), size: int | None = None
) -> Iterator[Photometry]:
    """With those of the `wanted` columns that it has."""
    table = open_table(path)
    measured = [table.require(f"{kind}_{band}") for kind in ("flux", "flux_err") for band in bands]
    others = [column for name in wanted if (column := table.find(name))]
    columns = [table.require("id"), *measured, *others]
    for block in table.blocks(columns, size):
        ids, *arrays = block.read(columns)
        values = np.array([numbers(v, c.name, table.source) for c, v in zip(measured, arrays, strict=False)]).T
        named = {column.name: array for column, array in zip(others, arrays[len(measured) :], strict=True)}
        flux, error = np.split(values, 2, axis=1)
        yield Photometry.cleaned(canonical_ids(ids, table.source), bands, flux, error, named)


def write_catalogue(path: Path, chunks: Iterable[Photometry], others: Sequence[str]) -> None:
    """With the `others` among the chunks' own columns, and none of the rest."""
    write_table(
        path,
        (
            {"id": chunk.ids} | {name: np.asarray(chunk.named(name)) for name in (*column_names(chunk.bands), *others)}
            for chunk in chunks
        ),
    )


def write_filter(folder: Path, band: str, curve: Filter, origin: str) -> str:
    """Always as a response per photon, so that no reader can mistake the convention."""
    name = f"filters/{band}.ecsv"
    (folder / name).parent.mkdir(exist_ok=True)
    meta = {"origin": origin, "counts": "photons", "origin_counts": "photons" if curve.photons else "energy"}
    write_curve(folder / name, curve.wavelength, curve.per_photon, "response", meta)
    return name


def write_sed(folder: Path, sed: Sed) -> str:
    name = f"templates/{sed.name}.ecsv"
    (folder / name).parent.mkdir(exist_ok=True)
    meta = {"origin": sed.name, "flux": "f_lambda at rest, 1 around 5500 Angstrom, zero outside the table"}
    write_curve(folder / name, sed.wavelength, sed.normalised().flux, "flux", meta)
    return name
