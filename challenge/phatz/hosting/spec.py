"""The keys of a challenge's TOML spec, and what makes them consistent."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from phatz.errors import Refusal, unknown
from phatz.results.options import even_grid
from phatz.scoring.metrics import RANKING
from phatz.tables.where import Expression

#: Safe in a file name, a column name and an expression.
BandName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,39}$")]
Label = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]
Magnitude = Annotated[float, Field(gt=5, lt=40)]
Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[int, Field(ge=0, le=1_000_000_000)]
Scatter = Annotated[float, Field(ge=0, le=3)]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
RESERVED_COLUMNS = ("id", "redshift", "weight", "fold", "split", "object", "discrepant")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class BandSpec(Section):
    filter: str | None = Field(
        default=None, description="A name from `phatz list filters`, or a file of wavelength in Å and response."
    )
    photons: bool = Field(default=True, description="Whether the curve counts photons; false if it weighs energy.")
    edges: list[Pair] | None = Field(default=None, description="In place of `filter`: pairs of half-power edges in Å.")
    depth: Magnitude | None = Field(
        default=None, description="The 5σ depth. A catalogue that is deeper gets noise added."
    )
    m_star: Magnitude | None = Field(default=None, description="In place of `depth`: m* of PHAT's S/N model.")
    offset: float = Field(
        default=0.0, ge=-5, le=5, description="A zero-point error in magnitudes, which participants are not told."
    )
    column: str | None = Field(default=None, description="The catalogue's column, if the band's name does not find it.")
    error_column: str | None = Field(
        default=None, description="Its error. With none, errors are quoted from `depth` or `m_star`."
    )
    missing: float | None = Field(default=None, description="A value of the column that means not observed.")


class NoiseSpec(Section):
    floor: float = Field(default=0.01, ge=0, le=1, description="Magnitudes, added in quadrature.")
    err_star: float = Field(default=0.2, gt=0, le=2, description="The error at m*, in PHAT's S/N model.")
    alpha_bright: float = Field(default=-0.25, ge=-1, le=0, description="Its bright slope.")
    alpha_faint: float = Field(default=0.22, gt=0, le=1, description="Its faint slope.")
    seeing: float = Field(default=0.7, gt=0, le=10, description="The FWHM in arcsec at which the depths hold.")
    source_size: float = Field(
        default=0.4, ge=0, le=10, description="A galaxy's FWHM in arcsec, for tracks of other seeing."
    )
    unquoted: float = Field(
        default=0.0, ge=0, le=1, description="Magnitudes of scatter in each band that the errors leave out."
    )
    exact: bool = Field(default=False, description="Quote errors, but add no noise.")


class TypeSpec(Section):
    mix: dict[str, Annotated[float, Field(gt=0)]] = Field(min_length=1, description="Shares of V-band light, by SED.")
    phi_star: float = Field(gt=0, description="φ* of the rest-frame r-band Schechter function, in Mpc⁻³.")
    m_star: float = Field(gt=-32, lt=-12, description="Its M* at z = 0.")
    alpha: float = Field(ge=-3, le=3, description="Its faint slope.")
    luminosity_evolution: float = Field(default=0.0, ge=-10, le=10, description="L* grows as 1 + z to this power.")
    density_evolution: float = Field(default=0.0, ge=-10, le=10, description="φ* grows as 1 + z to this power.")
    dust: float = Field(default=0.0, ge=0, le=0.6, description="Mean E(B − V), with Calzetti's law.")


class PopulationSpec(Section):
    preset: str | None = Field(default=None, description="`phat0` or `realistic`: defaults for the keys below.")
    types: dict[str, TypeSpec] = Field(min_length=1, description="A table for each type of galaxy.")
    mix_scatter: Scatter = Field(default=0.0, description="Log-normal scatter of each share of a mix.")
    lines: float = Field(
        default=0.0, ge=0, le=20, description="Mean strength of added emission lines; 1 is Kennicutt's."
    )
    line_scatter: Scatter = Field(default=0.0, description="Its log-normal scatter.")
    igm_scatter: Share = Field(default=0.0, description="Scatter of the IGM's optical depth between lines of sight.")
    even: bool = Field(default=False, description="Even in type and redshift, and over the last two magnitudes.")


class CatalogueSpec(Section):
    files: list[str] = Field(
        min_length=1, description="Files, folders or globs, or names in the registry of downloads."
    )
    train_files: list[str] = Field(default=[], description="A separate training set, in place of `train.fraction`.")
    redshift: str | None = Field(default=None, description="The column of true redshifts.")
    id: str | None = Field(default=None, description="The column that tells repeated observations of one object.")
    unit: str | None = Field(default=None, description="Of the fluxes.")
    zeropoint: float | None = Field(default=None, description="Of the fluxes, in place of `unit`.")
    keep: list[str] = Field(default=[], description="Other columns to publish.")
    weight: str | None = Field(default=None, description="A column of weights.")


class PartSpec(Section):
    size: Size | None = Field(default=None, description="Objects. A catalogue gives all that it has, by default.")
    where: str | None = Field(default=None, description="A cut on this set alone.")
    chance: str | None = Field(default=None, description="Each object's probability of being kept, as an expression.")


class TestSpec(PartSpec):
    weight_to: str | None = Field(
        default=None, description="An unlabelled catalogue that the truth is weighted to match."
    )
    reveal: bool = Field(default=False, description="Publish the truth from the start.")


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
    bands: list[str] | None = Field(default=None, min_length=1, description="A subset of the bands.")
    deeper: float = Field(
        default=0.0, ge=-10, le=10, description="Magnitudes of extra depth. This track gets objects of its own."
    )
    seeing: float | None = Field(
        default=None, gt=0, le=10, description="FWHM in arcsec. This track gets objects of its own."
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
    rank: str = Field(default="hsc.loss", description="Or an outlier rate with a fixed threshold.")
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
        parts = (text for part in (self.train, self.test) for text in (part.where, part.chance))
        for text in filter(None, (self.where, *parts, *self.subsamples.values())):
            Expression(text)
        if self.redshift_range:
            even_grid(self.redshift_range[0], self.redshift_range[1], self.redshift_step, "redshift_step")
        return self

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
                (self.catalogue.train_files and self.train.fraction, "give train_files or train.fraction, not both")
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
