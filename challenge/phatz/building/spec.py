"""The keys of a challenge's TOML spec, and what makes them consistent."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from phatz.building.catalogue_spec import BandSpec, CatalogueSpec
from phatz.building.population_spec import NoiseSpec, PopulationSpec
from phatz.building.spec_keys import BandName, Label, Magnitude, Pair, Section, Share, Size
from phatz.catalogues.photometry import column_names
from phatz.errors import Refusal, unknown
from phatz.public import DEFAULT_RANK, DEFAULT_TASK
from phatz.results.options import even_grid
from phatz.scoring.metrics import RANKING
from phatz.tables.where import Expression
from phatz.tasks import find_task
from phatz.tomo.binning import DENSITY, EDGES_RULE, MOST_BINS, SKY_FRACTION, are_edges

RESERVED_COLUMNS = ("id", "redshift", "weight", "fold", "split", "object", "discrepant")


class PartSpec(Section):
    size: Size | None = Field(default=None, description="Objects. A catalogue gives all that it has, by default.")
    where: str | None = Field(default=None, description="A cut on this set alone.")
    chance: str | None = Field(default=None, description="Each object's probability of being kept, as an expression.")

    @property
    def cuts(self) -> list[str]:
        return [text for text in (self.where, self.chance) if text]


class TestSpec(PartSpec):
    weight_to: str | None = Field(
        default=None, description="An unlabelled catalogue that the truth is weighted to match."
    )
    reveal: bool = Field(default=False, description="Publish the truth from the start.")
    held_out: bool = Field(
        default=False, description="Draw it only from a fixed half of the catalogue, which the sky model leaves alone."
    )


class SecondClassSpec(Section):
    where: str = Field(description="Training objects that get a second-class redshift, and no `redshift`.")
    column: BandName = Field(default="redshift_manyband", description="The column that holds it.")
    scatter: float = Field(default=0.02, ge=0, le=1, description="Its error, over 1 + z.")
    wrong: Share = Field(default=0.0, description="The share of them that are another object's.")


class TrainingSetSpec(PartSpec):
    """The keys of `[train]` that a track may replace."""

    wrong_redshifts: Share = Field(default=0.0, description="The share of objects given another object's redshift.")
    deeper: float = Field(default=0.0, ge=-10, le=10, description="Magnitudes of depth beyond the test set's.")
    keep: list[str] = Field(default=[], description="Columns to publish in this set alone, such as survey flags.")
    flags: dict[BandName, str] = Field(default={}, description="More such columns, each a named cut.")
    second_class: SecondClassSpec | None = None

    @property
    def own_columns(self) -> list[str]:
        return [*self.keep, *self.flags, *([self.second_class.column] if self.second_class else [])]

    @property
    def cuts(self) -> list[str]:
        return [*super().cuts, *self.flags.values(), *([self.second_class.where] if self.second_class else [])]


class TrainSpec(TrainingSetSpec):
    fraction: float | None = Field(
        default=None, ge=0, lt=1, description="The share of a catalogue's objects; 0.5 by default."
    )
    folds: int | None = Field(default=None, ge=2, le=100, description="Adds a `fold` column.")
    weights: bool = Field(
        default=False, description="Adds a `weight` column that restores the test set's magnitudes and colours."
    )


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
    universe: bool = Field(default=False, description="For `sky`: this track gets a universe of its own.")
    where: str | None = Field(
        default=None, description="A further cut on both sets. This track gets objects of its own."
    )
    files: list[str] = Field(default=[], description="In place of `catalogue.files`.")
    train_files: list[str] = Field(default=[], description="In place of `catalogue.train_files`.")
    test: PartSpec | None = Field(
        default=None, description="Keys that replace those of `[test]`. This track gets objects of its own."
    )
    train: TrainingSetSpec | None = Field(
        default=None, description="Keys that replace those of `[train]`. This track gets a training set of its own."
    )
    bins: int | None = Field(default=None, ge=1, le=MOST_BINS, description="For `bins` and `nz`: the most bins.")
    edges: list[float] | None = Field(default=None, description="Or the redshifts that the bins should lie between.")
    sky_fraction: float | None = Field(
        default=None, gt=0, le=1, description=f"Of the survey that is forecast; {SKY_FRACTION:g} by default."
    )
    density: float | None = Field(
        default=None,
        gt=0,
        le=1000,
        description=f"Its galaxies per arcmin², in the whole test set; {DENSITY:g} by default.",
    )

    @property
    def most_bins(self) -> int | None:
        return len(self.edges) - 1 if self.edges else self.bins

    @property
    def has_own_training(self) -> bool:
        return bool(self.train or self.train_files)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        of_bins = [key for key in ("bins", "edges", "sky_fraction", "density") if getattr(self, key) is not None]
        if not find_task(self.task).has_bins:
            if of_bins:
                raise ValueError(f'{of_bins[0]} is for a track with task = "bins" or "nz"')
        elif self.edges is not None and not are_edges(self.edges):
            raise ValueError(f"edges: {EDGES_RULE}")
        elif self.most_bins is None:
            raise ValueError(f"the task {self.task} needs bins or edges")
        elif self.bins not in (None, self.most_bins):
            raise ValueError(f"{self.bins} bins need {(self.bins or 0) + 1} edges; or leave out bins")
        return self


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
    rank: str = Field(
        default=DEFAULT_RANK, description="Or an outlier rate with a fixed threshold; or for PDFs `pdf.cde_loss`."
    )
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
        if problem := next(self._problems(), None):
            raise ValueError(problem)
        for text in self.cuts:
            Expression(text)
        if self.redshift_range:
            even_grid(self.redshift_range[0], self.redshift_range[1], self.redshift_step, "redshift_step")
        return self

    @property
    def cuts(self) -> list[str]:
        """Every expression in the spec."""
        tracks = self.tracks.values()
        parts = [self.train, self.test, *(part for track in tracks for part in (track.train, track.test) if part)]
        shared = [text for text in (self.where, *(track.where for track in tracks)) if text]
        return [*shared, *(text for part in parts for text in part.cuts), *self.subsamples.values()]

    @property
    def training_sets(self) -> list[TrainSpec]:
        """Each track's."""
        return [self.for_track(name).train for name in self.tracks] or [self.train]

    def for_track(self, name: str) -> Self:
        """With the track's own files, cut and sets in place of the challenge's."""
        track = self.tracks.get(name, TrackSpec())
        changes: dict[str, Any] = {
            "test": _replaced(self.test, track.test),
            "train": _replaced(self.train, track.train),
        }
        if track.where:
            changes["where"] = f"({self.where}) and ({track.where})" if self.where else track.where
        if self.catalogue:
            # Other files bring their own training set, or are split.
            train_files = track.train_files or ([] if track.files else self.catalogue.train_files)
            files = {"files": track.files or self.catalogue.files, "train_files": train_files}
            changes["catalogue"] = self.catalogue.model_copy(update=files)
        return self.model_copy(update=changes)

    def _problems(self) -> Iterator[str]:
        """Each way in which the keys disagree."""
        if bool(self.population) == bool(self.catalogue):
            yield "give either population.preset to simulate, or catalogue.files to import"
        low, high = self.redshift_range or (0, 4)
        if not 0 <= low < high <= 20:
            yield "redshift_range must ascend, within 0 to 20"
        if self.rank not in RANKING:
            yield f"rank must be one of {', '.join(RANKING)}: other metrics reward leaving objects out"
        if self.test.size == 0:
            yield "test.size must be at least 1"
        if {"all", "bright", "faint"} & self.subsamples.keys():
            yield "subsamples: the names all, bright and faint are taken"
        if len({name.lower() for name in self.tracks}) < len(self.tracks):
            yield "tracks: names must differ by more than case"
        yield from self._problems_of_bands()
        yield from self._problems_of_tracks()
        yield from self._problems_of_training_columns()
        if self.population:
            yield from self._problems_of_simulation()
        if self.catalogue:
            yield from self._problems_of_import(self.catalogue)

    def _problems_of_bands(self) -> Iterator[str]:
        for name, band in self.bands.items():
            if band.depth and band.m_star:
                yield f"bands.{name}: give depth or m_star, not both"
            if band.filter and band.edges:
                yield f"bands.{name}: give filter or edges, not both"
            if self.population and not (band.depth or band.m_star):
                yield f"bands.{name} needs a depth or an m_star"
            if self.population and not (band.filter or band.edges):
                yield f"bands.{name} needs a filter"

    def _problems_of_tracks(self) -> Iterator[str]:
        learned = self.population and self.population.is_learned
        for name, track in self.tracks.items():
            if track.universe and not learned:
                yield f'tracks.{name}.universe needs population.preset = "sky"'
            if (track.files or track.train_files) and not self.catalogue:
                yield f"tracks.{name}: files are for a catalogue"
            if track.test and track.test.size == 0:
                yield f"tracks.{name}.test.size must be at least 1"
            if track.train_files and self.test.held_out:
                yield f"give tracks.{name}.train_files or test.held_out, not both"

    def _problems_of_training_columns(self) -> Iterator[str]:
        taken = {name.lower() for name in (*RESERVED_COLUMNS, *column_names(list(self.bands)))}
        if self.catalogue:
            taken.update(name.lower() for name in (*self.catalogue.keep, self.catalogue.id) if name)
        for train in self.training_sets:
            names = [name.lower() for name in train.own_columns]
            for name in names:
                if name in taken or names.count(name) > 1:
                    yield f"train: a column of its own cannot be called {name!r}"

    def _problems_of_simulation(self) -> Iterator[str]:
        if not self.bands:
            yield "bands: a simulation needs at least one"
        if self.magnitude_limit is None:
            yield "a simulation needs a magnitude_limit"
        if self.test.size is None:
            yield "a simulation needs test.size"
        if self.train.fraction is not None:
            yield "train.fraction is for a catalogue; give train.size"
        if self.test.held_out:
            yield "test.held_out is for a catalogue"

    def _problems_of_import(self, catalogue: CatalogueSpec) -> Iterator[str]:
        hidden = {name.lower() for name in (*RESERVED_COLUMNS, catalogue.redshift, catalogue.id) if name}
        for name in catalogue.keep:
            if name.lower() in hidden:
                yield f"catalogue.keep: {name!r} cannot be published"
        if catalogue.train_files and self.train.fraction:
            yield "give train_files or train.fraction, not both"
        if catalogue.train_files and self.test.held_out:
            yield "give train_files or test.held_out, not both"

    def check_bands(self, bands: list[str]) -> None:
        """Apart from the rest, since a catalogue's bands are known only once it is open."""
        used = {"reference_band": [self.reference_band] if self.reference_band else []}
        used |= {f"tracks.{name}.bands": track.bands or [] for name, track in self.tracks.items()}
        used |= {"discrepancy.bands": self.discrepancy.bands if self.discrepancy else []}
        for key, names in used.items():
            for name in names:
                if name not in bands:
                    raise Refusal(f"{key}: {unknown('band', name, bands)}")


def _replaced(section: Section, own: Section | None) -> Section:
    given = {key: getattr(own, key) for key in own.model_fields_set} if own else {}
    return section.model_copy(update=given)
