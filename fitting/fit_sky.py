"""Fits the sky model to the real catalogues: `python fitting/fit_sky.py datasets/populations/sky.npz`.

It needs PyTorch (`pip install '.[fit]'`), and downloads the catalogues and EAZY's templates on first use.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from objective import Census, Galaxies, Parameters
from phatz import files
from phatz.arrays import Floats
from phatz.galaxies.abundance import Abundance
from phatz.galaxies.cells import as_sed
from phatz.galaxies.model import Calibration, SkyModel
from phatz.photometry.magnitudes import to_flux
from phatz.photometry.seds import stellar_mass
from start import starting_components
from surveys import SOURCES, Survey, load_surveys

#: Objects of each survey in a step.
BATCH = 96
RATE = 0.05
#: f_ν of 1 µJy, as f_λ λ² in erg Å/s/cm².
MICROJANSKY = 2.99792458e-11


def fit(surveys: list[Survey], validation: list[Survey], steps: int, seed: int) -> SkyModel:
    """The mode of the posterior, by Adam on random batches."""
    parameters = Parameters(*starting_components(surveys, seed), surveys)
    fitted = [Galaxies(survey) for survey in surveys]
    aside = [Galaxies(survey) for survey in validation]
    census = Census()
    rng = np.random.default_rng(seed)
    optimiser = torch.optim.Adam(parameters.parameters(), RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 20, 1.01 - step / steps))
    for step in range(1, steps + 1):
        model = parameters.model()
        loss = parameters.penalty() + census.penalty(model)
        for galaxies in fitted:
            rows = rng.choice(len(galaxies.z), BATCH, replace=False)
            each = galaxies.log_likelihood(model, parameters.calibration(galaxies.name), rows)
            loss = loss - len(galaxies.z) * each.mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % (steps // 4) == 0:
            print(f"Step {step}.", *(_progress(parameters, galaxies) for galaxies in aside), flush=True)
    return _finished(parameters, [survey.name for survey in surveys])


@torch.no_grad()
def _progress(parameters: Parameters, galaxies: Galaxies) -> str:
    calibration = parameters.calibration(galaxies.name)
    each = galaxies.log_likelihood(parameters.model(), calibration, np.arange(len(galaxies.z)))
    return f"{galaxies.name}: ln L = {each.mean():.3f} for each validation object."


@torch.no_grad()
def _finished(parameters: Parameters, names: list[str]) -> SkyModel:
    model = parameters.model()
    abundance = Abundance(*(values.numpy() for values in vars(model.abundance).values()))
    surveys = {
        name: Calibration(*(values.double().numpy() for values in vars(parameters.calibration(name)).values()))
        for name in names
    }
    model = SkyModel(model.seds.numpy(), model.modes.numpy(), model.floor.numpy(), abundance, surveys=surveys)
    return replace(model, log_mass=np.array([_log_masses(*each) for each in zip(model.seds, model.modes, strict=True)]))


def _log_masses(sed: Floats, modes: Floats) -> Floats:
    """By kcorrect's stellar populations: at an absolute magnitude of 0, and the change with each mode."""
    varied = sed * np.exp(np.r_[np.zeros((1, len(sed))), modes]) * to_flux(0) * MICROJANSKY
    masses = np.log10([stellar_mass(as_sed("component", flux)) for flux in varied])
    return np.r_[masses[0], masses[1:] - masses[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="The model's file.")
    parser.add_argument("--without", choices=list(SOURCES), help="A survey to leave out.")
    parser.add_argument("--validate", action="store_true", help="Set a fifth aside, and print its likelihood.")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    files.refuse_overwriting(options.out)
    # On one thread, the sums and so the result are the same every time.
    torch.set_num_threads(1)
    surveys = [survey for survey in load_surveys() if survey.name != options.without]
    validation = []
    if options.validate:
        surveys, validation = map(list, zip(*(survey.split() for survey in surveys), strict=True))
    print(", ".join(f"{survey.name}: {len(survey.objects):,} galaxies" for survey in surveys), flush=True)
    model = fit(surveys, validation, options.steps, options.seed)
    with files.whole(options.out) as scratch:
        model.save(scratch)


if __name__ == "__main__":
    main()
