"""Spectral energy distributions: the embedded ones, and those from files."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from phatz.arrays import Floats
from phatz.errors import unknown
from phatz.photometry.curves import package_folder, read_curve
from phatz.photometry.dust import DustLaw, calzetti

#: Rest wavelength in Å and flux relative to [O II] (the ratios of Ilbert et al. 2009, without Lyα).
LINES = {3727.0: 1.0, 4861.3: 0.61, 4958.9: 0.13, 5006.8: 0.36, 6562.8: 1.77}
#: BPZ's eight, for a challenge or a survey that names none.
DEFAULT_TEMPLATES = [
    *(f"{name}_B2004a" for name in ("El", "Sbc", "Scd", "Im", "SB3", "SB2")),
    "ssp_25Myr_z008",
    "ssp_5Myr_z008",
]
_STELLAR = [f"kcorrect-{number}" for number in range(1, 6)]
_LIGHT_SPEED = 2.99792458e18  # Å/s


@dataclass(frozen=True)
class Sed:
    name: str
    #: Å at rest, ascending.
    wavelength: Floats
    #: f_λ in any unit: linear between the wavelengths, and zero outside them.
    flux: Floats
    #: For stellar populations, whose f_λ is in erg/s/cm²/Å at 10 pc: the mass in stars, and that formed per year.
    mass: float = np.nan
    star_formation: float = np.nan

    def mean(self, low: float, high: float) -> float:
        return float(np.interp(np.linspace(low, high, 200), self.wavelength, self.flux, 0, 0).mean())

    def scaled(self, factor: float) -> "Sed":
        return replace(
            self, flux=self.flux * factor, mass=self.mass * factor, star_formation=self.star_formation * factor
        )

    def normalised(self) -> "Sed":
        """With f_λ of 1 around 5500 Å, so that mixtures are by V-band light."""
        return self.scaled(1 / (self.mean(5000, 6000) or self.flux.max()))

    def reddened(self, excess: float, law: DustLaw = calzetti) -> "Sed":
        """Behind dust of this E(B − V)."""
        return replace(self, flux=self.flux * 10 ** (-0.4 * excess * law(self.wavelength)))

    def lines(self) -> "Sed":
        """The emission lines that go with the ultraviolet light: L[O II] = 10¹³ Hz × L_ν(2300 Å) (Kennicutt 1998)."""
        oxygen = 1e13 * self.mean(2100, 2500) * 2300**2 / _LIGHT_SPEED
        centres = np.array(list(LINES))
        half_width = 5.0
        peaks = oxygen * np.array(list(LINES.values())) / half_width
        wavelength = (centres[:, None] + [-half_width, 0, half_width]).ravel()
        return Sed(f"{self.name} lines", wavelength, (peaks[:, None] * [0, 1, 0]).ravel(), 0.0, 0.0)

    def __add__(self, other: "Sed") -> "Sed":
        wavelength = np.union1d(self.wavelength, other.wavelength)
        flux = sum(np.interp(wavelength, sed.wavelength, sed.flux, 0, 0) for sed in (self, other))
        return Sed(
            self.name, wavelength, np.asarray(flux), self.mass + other.mass, self.star_formation + other.star_formation
        )


def load_sed(name: str | Path) -> Sed:
    """One of desc-bpz's SEDs, `kcorrect-1` to `kcorrect-5`, `quasar`, or a file."""
    named = {path.stem: path for path in package_folder("desc_bpz").glob("data_files/SED/*.sed")}
    if name in named:
        return _extended(Sed(str(name), *read_curve(named[str(name)])))
    if name in _STELLAR:
        return stellar_populations()[_STELLAR.index(str(name))]
    if name == "quasar":
        return quasar()
    if not Path(name).is_file():
        raise unknown("SED file or embedded SED", str(name), [*sorted(named), *_STELLAR, "quasar"])
    return Sed(Path(name).stem, *read_curve(Path(name)))


def default_templates() -> list[Sed]:
    return [load_sed(name) for name in DEFAULT_TEMPLATES]


@cache
def stellar_populations() -> list[Sed]:
    """kcorrect's five templates (Blanton & Roweis 2007), each for one solar mass formed."""
    from astropy.io import fits

    with fits.open(package_folder("kcorrect") / "data/templates/kcorrect-default-v4.fits") as hdus:
        wavelength, fluxes = (hdus["FLUX"].data[name][0].astype(float) for name in ("wave", "flux"))
        masses, recent = (hdus[name].data.astype(float) for name in ("MREMAIN", "M300"))
    return [Sed(name, wavelength, *row) for name, *row in zip(_STELLAR, fluxes, masses, recent / 3e8, strict=True)]


def stellar_mass(sed: Sed) -> float:
    """Its own; or else that of the mixture of kcorrect's populations that fits it from 0.25 to 2 µm."""
    if np.isfinite(sed.mass):
        return sed.mass
    from scipy.optimize import nnls

    populations = [population.normalised() for population in stellar_populations()]
    bands = list(pairwise(np.geomspace(2500, 20_000, 13)))
    flux, *basis = np.array([[each.mean(*band) for band in bands] for each in (sed, *populations)])
    shares = nnls(np.array(basis).T / np.where(flux > 0, flux, np.inf)[:, None], np.ones(len(bands)))[0]
    return float(shares @ [population.mass for population in populations])


def quasar() -> Sed:
    """A schematic type 1 quasar: the power laws of Vanden Berk et al. (2001), hot dust, and six broad lines."""
    wavelength = np.geomspace(300, 2e5, 6000)
    slope = np.select([wavelength < 1100, wavelength < 5000, wavelength < 12000], [-0.3, -1.56, -1.2], -0.9)
    flux = np.exp(np.cumsum(slope) * np.log(wavelength[1] / wavelength[0]))
    equivalent_widths = {1216: 93, 1549: 24, 1909: 21, 2799: 32, 4862: 46, 6564: 195}
    for centre, width in equivalent_widths.items():
        sigma = 0.008 * centre
        flux *= 1 + width * np.exp(-0.5 * ((wavelength - centre) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    return Sed("quasar", wavelength, flux, 0.0, 0.0)


def _extended(sed: Sed) -> Sed:
    """Continued to 20 µm as starlight alone, f_λ ∝ λ^−3.6, which IRAC's bands need.

    The join is at 2.1 µm, since the files dive towards zero between there and their end at 2.56 µm.
    """
    if sed.wavelength[-1] > 2e5:
        return sed
    tail = np.geomspace(21_000, 2e5, 200)
    kept = sed.wavelength < tail[0]
    level = np.interp(tail[0], sed.wavelength, sed.flux) * (tail / tail[0]) ** -3.6
    return Sed(sed.name, np.concatenate([sed.wavelength[kept], tail]), np.concatenate([sed.flux[kept], level]))
