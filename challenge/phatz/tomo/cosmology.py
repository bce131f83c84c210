"""Distances, growth and P(k, z) from pyccl, at a fiducial cosmology and a step to either side in each parameter."""

from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec

import numpy as np

from phatz.arrays import Floats
from phatz.errors import Refusal
from phatz.tomo.binning import CELL

NEEDS_PYCCL = "needs pyccl. Install phatz with its extra: pip install '.[tomography]'"

#: Flat w₀wₐCDM as in LSST DESC's tomo_challenge, by pyccl's names.
FIDUCIAL = {"Omega_c": 0.27, "Omega_b": 0.045, "h": 0.67, "n_s": 0.96, "sigma8": 0.8405, "w0": -1.0, "wa": 0.0}
#: Of the central differences. Smaller steps would magnify the noise of pyccl's splines.
STEPS = np.array([0.005, 0.001, 0.01, 0.01, 0.01, 0.02, 0.06])
#: Integrals over redshift take a node at the middle of each cell of an n(z), and at each edge between two.
NODE_STEP = CELL / 2
#: c/H₀ in Mpc/h.
HUBBLE_DISTANCE = 2997.92458


@dataclass(frozen=True)
class Cosmologies:
    """The first axis of each array but `z` is the fiducial cosmology, then a step up in each parameter, then down."""

    #: The nodes, from the middle of the first cell.
    z: Floats
    #: (cosmologies, nodes): the comoving distance χ in Mpc, dχ/dz, and the linear growth D.
    distance: Floats
    slope: Floats
    growth: Floats
    #: (cosmologies,): 3 Ω_m H₀²/2c², in Mpc⁻².
    lensing: Floats
    #: (cosmologies, multipoles, nodes): halofit's P((ℓ + ½)/χ, z), in Mpc³.
    power: Floats


def has_pyccl() -> bool:
    return find_spec("pyccl") is not None


def require_pyccl(subject: str) -> None:
    if not has_pyccl():
        raise Refusal(f"{subject} {NEEDS_PYCCL}.")


@lru_cache(maxsize=4)
def cosmologies(cells: int, multipoles: tuple[float, ...]) -> Cosmologies:
    """Over the middles of so many cells."""
    import pyccl

    z = NODE_STEP * np.arange(1, 2 * cells)
    scale = 1 / (1 + z)
    fiducial = np.array(list(FIDUCIAL.values()))
    tables = []
    for values in (fiducial, *(fiducial + np.diag(STEPS)), *(fiducial - np.diag(STEPS))):
        named = dict(zip(FIDUCIAL, values.tolist(), strict=True))
        universe = pyccl.Cosmology(**named, transfer_function="eisenstein_hu", matter_power_spectrum="halofit")
        hubble_distance = HUBBLE_DISTANCE / named["h"]
        distance = universe.comoving_radial_distance(scale)
        spectrum = universe.get_nonlin_power()
        wavenumbers = (np.array(multipoles) + 0.5) / distance[:, None]
        power = np.array([spectrum(k, a, universe) for k, a in zip(wavenumbers, scale, strict=True)]).T
        lensing = 1.5 * (named["Omega_c"] + named["Omega_b"]) / hubble_distance**2
        slope = hubble_distance / universe.h_over_h0(scale)
        tables.append((distance, slope, universe.growth_factor(scale), lensing, power))
    return Cosmologies(z, *(np.array(arrays) for arrays in zip(*tables, strict=True)))
