"""The plug-in contract, the engines that codes share, and combining and calibrating.

A code is a Python file with two functions, and optionally `NEEDS`:

    NEEDS = {"training"}                      # and/or "filters"
    def train(data: Training) -> state        # anything that can be pickled
    def estimate(state, photometry: Photometry) -> Estimates
"""

from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Estimates, Training

__all__ = ["Estimates", "Features", "Photometry", "Training"]
