"""The keys of a spec that describe its bands, and a catalogue to import."""

from pydantic import Field

from phatz.building.spec_keys import Magnitude, Pair, Section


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
    vega: float | None = Field(
        default=None, ge=-10, le=10, description="If the column is in Vega magnitudes, what to add to make them AB."
    )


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
    position: str | None = Field(default=None, description='The columns of positions, like "RA,DEC"; or "none".')
    errors: str | None = Field(default=None, description="What the error columns hold: sigma, ivar or variance.")
    not_observed: str | None = Field(default=None, description='Values that mean not observed, like "99,0".')
    not_detected: str | None = Field(default=None, description='Values that mean not detected, like "nan".')
    upper_limits: float | None = Field(
        default=None, description="A value with a negative error is an upper limit of this many σ."
    )
    ebv: str | None = Field(default=None, description="The column of E(B − V), to correct for Galactic extinction.")
    table: str | None = Field(default=None, description="Of files with several: the FITS extension or HDF5 group.")
