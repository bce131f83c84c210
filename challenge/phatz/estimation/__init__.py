"""The plug-in contract, the engines that codes share, and combining and calibrating.

A code is a Python file or package with two functions, and optionally `NEEDS`:

    NEEDS = {"training"}                      # and/or "filters"
    def train(data: Training) -> state        # anything that can be pickled
    def estimate(state, photometry: Photometry) -> Estimates

Any further keyword parameter of either function is a setting.
"""

from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Estimates, Training

__all__ = ["ENGINES", "Estimates", "Features", "Photometry", "Training"]

#: The modules that a code may import besides this one, and that keep their names from one release to the next.
#: docs/add-a-code.md says what each gives. The reference codes import nothing else of phatz.
ENGINES = (
    "phatz.estimation.models",
    "phatz.estimation.likelihood",
    "phatz.estimation.nonnegative",
    "phatz.estimation.calibration",
    "phatz.estimation.priors",
    "phatz.estimation.sky_fit",
    "phatz.estimation.sky_adaptation",
    "phatz.estimation.neighbours",
    "phatz.estimation.densities",
    "phatz.estimation.tuning",
    "phatz.estimation.networks",
    "phatz.estimation.perceptrons",
    "phatz.estimation.mixture_networks",
    "phatz.estimation.pooling",
    "phatz.estimation.recalibration",
    "phatz.photometry.seds",
    "phatz.photometry.dust",
    "phatz.photometry.igm",
    "phatz.photometry.cosmology",
    "phatz.photometry.magnitudes",
    "phatz.arrays",
    "phatz.chunks",
    "phatz.randomness",
)
