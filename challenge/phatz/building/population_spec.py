"""The keys of a spec that describe the galaxies to simulate, and their noise."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from phatz.building.spec_keys import Scatter, Section, Share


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
    preset: str | None = Field(
        default=None, description="`sky`, fitted to real surveys; or `phat0` or `realistic`, as defaults for the types."
    )
    universe: bool = Field(
        default=False, description="For `sky`: move its galaxies, zero points and filters by a draw from the secret."
    )
    types: dict[str, TypeSpec] = Field(default={}, description="A table for each type of galaxy.")
    mix_scatter: Scatter = Field(default=0.0, description="Log-normal scatter of each share of a mix.")
    lines: float = Field(
        default=0.0, ge=0, le=20, description="Mean strength of added emission lines; 1 is Kennicutt's."
    )
    line_scatter: Scatter = Field(default=0.0, description="Its log-normal scatter.")
    igm_scatter: Share = Field(default=0.0, description="Scatter of the IGM's optical depth between lines of sight.")
    even: bool = Field(default=False, description="Even in type and redshift, and over the last two magnitudes.")

    @property
    def is_learned(self) -> bool:
        return self.preset == "sky"

    @model_validator(mode="before")
    @classmethod
    def _sky_has_no_types(cls, fields: Any) -> Any:
        """Before the types are checked, since a change to one of `realistic`'s would seem to lack keys."""
        if isinstance(fields, dict) and fields.get("preset") == "sky":
            for key in ("types", "mix_scatter", "lines", "line_scatter", "igm_scatter"):
                if fields.get(key):
                    raise ValueError(f'the sky population has no {key}; for that, add population.preset = "realistic"')
        return fields

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.is_learned and not self.types:
            raise ValueError("give a preset, or types")
        if self.universe and not self.is_learned:
            raise ValueError('only population.preset = "sky" can have a universe')
        return self
