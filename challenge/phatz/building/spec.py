"""The keys of a challenge's TOML spec, and what makes them consistent."""

from typing import Any, Self

from pydantic import Field, model_validator

from phatz.building.catalogue_spec import BandSpec, CatalogueSpec
from phatz.building.population_spec import NoiseSpec, PopulationSpec
from phatz.building.spec_keys import BandName, Label, Magnitude, Pair, Section, Share, Size
from phatz.errors import Refusal, unknown
from phatz.public import DEFAULT_RANK, DEFAULT_TASK
from phatz.results.options import even_grid
from phatz.scoring.metrics import RANKING
from phatz.tables.where import Expression
from phatz.tasks import find_task

RESERVED_COLUMNS = ("id", "redshift", "weight", "fold", "split", "object", "discrepant")


class PartSpec(Section):
    size: Size | None = Field(default=None, description="Objects. A catalogue gives all that it has, by default.")
    where: str | None = Field(default=None, description="A cut on this set alone.")
    chance: str | None = Field(default=None, description="Each object's probability of being kept, as an expression.")


class TestSpec(PartSpec):
    weight_to: str | None = Field(
        default=None, description="An unlabelled catalogue that the truth is weighted to match."
    )
    reveal: bool = Field(default=False, description="Publish the truth from the start.")
    held_out: bool = Field(
        default=False, description="Draw it only from a fixed half of the catalogue, which the sky model leaves alone."
    )


class TrainSpec(PartSpec):
    fraction: float | None = Field(
        default=None, ge=0, lt=1, description="The share of a catalogue's objects; 0.5 by default."
    )
    folds: int | None = Field(default=None, ge=2, le=100, description="Adds a `fold` column.")
    weights: bool = Field(
        default=False, description="Adds a `weight` column that restores the test set's magnitudes and colours."
    )
    wrong_redshifts: Share = Field(default=0.0, description="The share of objects given another object's redshift.")


class DiscrepancySpec(Section):
    share: Share = Field(description="The share of objects whose magnitudes disagree between instruments.")
    bands: list[str] = Field(min_length=1, description="The bands that are shifted together.")
    size: float = Field(default=0.3, gt=0, le=3, description="The least shift, in magnitudes.")


class BlendSpec(Section):
    share: Share = Field(description="The share of objects that hold the light of a second galaxy too.")
    magnitude: Magnitude = Field(description="That galaxy's, in the reference band.")


class TrackSpec(Section):
    task: str = Field(default=DEFAULT_TASK, description="The kind of entry that it asks for.")
    bands: list[str] | None = Field(default=None, min_length=1, description="A subset of the bands.")
    deeper: float = Field(
        default=0.0, ge=-10, le=10, description="Magnitudes of extra depth. This track gets objects of its own."
    )
    seeing: float | None = Field(
        default=None, gt=0, le=10, description="FWHM in arcsec. This track gets objects of its own."
    )
    train: PartSpec | None = Field(
        default=None, description="Keys that replace those of `[train]`. This track gets a training set of its own."
    )


class Spec(Section):
    name: Label = Field(description="By default, the file's name.")
    title: str = Field(default="", description="The heading of the pages.")
    description: str = Field(default="", description="A paragraph for the pages and the participants' README.")
    bands: dict[BandName, BandSpec] = Field(
        default={}, max_length=200, description="A table for each band, blue to red."
    )
    reference_band: str | None = Field(
        default=None, description="The band of selection and breakdowns; by default the middle one."
    )
    magnitude_limit: Magnitude | None = Field(default=None, description="On the observed magnitude in that band.")
    where: str | None = Field(default=None, description="A further cut on all objects.")
    redshift_range: Pair | None = Field(
        default=None, description="By default 0 to 4, or to past a catalogue's training redshifts."
    )
    redshift_step: float = Field(default=0.01, ge=0.0005, le=0.5, description="Of the reference codes' grid.")
    templates: list[str] | None = Field(
        default=None, description="SEDs to hand out: embedded names or files. By default BPZ's eight."
    )
    stars: list[str] = Field(default=[], description="SEDs of stars to hand out.")
    quasars: list[str] = Field(default=[], description="SEDs of quasars to hand out.")
    exact_templates: bool = Field(
        default=False, description="Tell codes that the galaxies are the templates and nothing else."
    )
    rank: str = Field(default=DEFAULT_RANK, description="Or an outlier rate with a fixed threshold.")
    quota: int = Field(default=5, ge=1, description="Accepted entries per team and day.")
    subsamples: dict[Label, str] = Field(default={}, max_length=12, description="Named cuts, each with its own board.")
    tracks: dict[Label, TrackSpec] = Field(
        default={}, max_length=20, description="A table for each track; the first is the default."
    )
    population: PopulationSpec | None = Field(default=None, description="What to simulate.")
    catalogue: CatalogueSpec | None = Field(default=None, description="Or what to import.")
    noise: NoiseSpec = NoiseSpec()
    test: TestSpec = TestSpec()
    train: TrainSpec = TrainSpec()
    discrepancy: DiscrepancySpec | None = None
    blends: BlendSpec | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        problems = [problem for failed, problem in self._checks() if failed]
        if problems:
            raise ValueError(problems[0])
        for text in self.cuts:
            Expression(text)
        for track in self.tracks.values():
            find_task(track.task)
        if self.redshift_range:
            even_grid(self.redshift_range[0], self.redshift_range[1], self.redshift_step, "redshift_step")
        return self

    @property
    def cuts(self) -> list[str]:
        """Every expression in the spec."""
        parts = [self.train, self.test, *(track.train for track in self.tracks.values() if track.train)]
        texts = [self.where, *(text for part in parts for text in (part.where, part.chance)), *self.subsamples.values()]
        return [text for text in texts if text]

    def part(self, name: str) -> PartSpec:
        """Of `test`, `train`, or `train.<track>` for a track with a training set of its own."""
        kind, _, track = name.partition(".")
        own = self.tracks[track].train if track else None
        return getattr(self, kind).model_copy(update=own.model_dump(exclude_none=True) if own else {})

    def _checks(self) -> list[tuple[Any, str]]:
        low, high = self.redshift_range or (0, 4)
        checks = [
            (
                bool(self.population) == bool(self.catalogue),
                "give either population.preset to simulate, or catalogue.files to import",
            ),
            (not 0 <= low < high <= 20, "redshift_range must ascend, within 0 to 20"),
            (
                self.rank not in RANKING,
                f"rank must be one of {', '.join(RANKING)}: other metrics reward leaving objects out",
            ),
            (self.test.size == 0, "test.size must be at least 1"),
            (
                {"all", "bright", "faint"} & self.subsamples.keys(),
                "subsamples: the names all, bright and faint are taken",
            ),
            (
                len({name.lower() for name in self.tracks}) < len(self.tracks),
                "tracks: names must differ by more than case",
            ),
        ]
        for name, band in self.bands.items():
            checks += [
                (band.depth and band.m_star, f"bands.{name}: give depth or m_star, not both"),
                (band.filter and band.edges, f"bands.{name}: give filter or edges, not both"),
                (self.population and not (band.depth or band.m_star), f"bands.{name} needs a depth or an m_star"),
                (self.population and not (band.filter or band.edges), f"bands.{name} needs a filter"),
            ]
        if self.population:
            checks += [
                (not self.bands, "bands: a simulation needs at least one"),
                (self.magnitude_limit is None, "a simulation needs a magnitude_limit"),
                (self.test.size is None, "a simulation needs test.size"),
                (self.train.fraction is not None, "train.fraction is for a catalogue; give train.size"),
                (self.test.held_out, "test.held_out is for a catalogue"),
            ]
        if self.catalogue:
            hidden = {
                name.lower() for name in (*RESERVED_COLUMNS, self.catalogue.redshift or "", self.catalogue.id or "")
            }
            checks += [
                (name.lower() in hidden, f"catalogue.keep: {name!r} cannot be published")
                for name in self.catalogue.keep
            ]
            checks += [
                (self.catalogue.train_files and self.train.fraction, "give train_files or train.fraction, not both"),
                (self.catalogue.train_files and self.test.held_out, "give train_files or test.held_out, not both"),
            ]
        return checks

    def check_bands(self, bands: list[str]) -> None:
        """Apart from the rest, since a catalogue's bands are known only once it is open."""
        used = {"reference_band": [self.reference_band] if self.reference_band else []}
        used |= {f"tracks.{name}.bands": track.bands or [] for name, track in self.tracks.items()}
        used |= {"discrepancy.bands": self.discrepancy.bands if self.discrepancy else []}
        for key, names in used.items():
            for name in names:
                if name not in bands:
                    raise Refusal(f"{key}: {unknown('band', name, bands)}")
