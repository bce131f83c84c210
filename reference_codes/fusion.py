"""Networks, calibrated templates and the sky model, pooled and recalibrated on held-out objects: phatz at its best.

It is what Tanaka et al. (2018) ask for at their close: templates and learning combined, PDFs recalibrated by their PIT,
and one photo-z made from several. It has no settings; every weight is learned from the training set.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats
from phatz.chunks import map_chunks
from phatz.estimation import Estimates, Photometry, Training
from phatz.estimation.calibration import calibrate
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.mixture_networks import Inputs, network_pdf, train_network
from phatz.estimation.models import Models, models, sequence, with_dust
from phatz.estimation.networks import Network
from phatz.estimation.nonnegative import fit_combinations
from phatz.estimation.pooling import Pool
from phatz.estimation.priors import learned_prior, spectral_classes
from phatz.estimation.recalibration import Recalibration
from phatz.estimation.sky_adaptation import adapted
from phatz.estimation.sky_fit import SkyFit
from phatz.estimation.tuning import in_parallel
from phatz.photometry.seds import stellar_populations

NEEDS = {"training"}
#: One member is the model that simulations of this population are drawn from, and their boards say so.
KNOWS_POPULATION = "sky"

#: Up to this many objects, every one is held out in turn; beyond it, one part is enough.
FEW, HELD = 30_000, 8000


@dataclass(frozen=True)
class Templates:
    single: Models
    combined: Models | None = None
    sky: SkyFit | None = None

    @classmethod
    def fit(cls, data: Training) -> "Templates":
        if data.exact_templates:
            return cls(learned_prior(models(data), data, np.arange(len(data.templates))))
        single = models(data, with_dust(sequence(data.templates, between=1), [0.2]))
        single = calibrate(single, data, rest_frame=True, each_template=True, template_errors=True).with_error(0.02)
        basis = models(data, [*stellar_populations(), *sequence(data.templates)[::2], *data.quasars])
        basis = calibrate(basis, data, rest_frame=True, template_errors=True, combine=True).with_error(0.02)
        return cls(learned_prior(single, data, spectral_classes(single)), learned_prior(basis, data), adapted(data))

    def pdfs(self, photometry: Photometry) -> list[Floats]:
        pdfs = [fit_templates(self.single, photometry).pdf]
        if self.combined:
            pdfs.append(fit_combinations(self.combined, photometry))
        if self.sky:
            pdfs.append(self.sky.pdf(photometry, self.single.grid))
        return pdfs


@dataclass(frozen=True)
class Members:
    grid: Floats
    inputs: Inputs
    networks: Sequence[Network]
    templates: Templates | None

    def pdfs(self, photometry: Photometry) -> Floats:
        """(objects, members, nodes)"""
        x = self.inputs(photometry)
        learned = sum(network_pdf(network, self.inputs, x, self.grid) for network in self.networks)
        return np.stack([learned, *(self.templates.pdfs(photometry) if self.templates else ())], axis=1)


def train(data: Training) -> tuple[Members, Pool, Recalibration]:
    inputs, index = Inputs.fit(data), np.arange(len(data))
    folds = [index % 5 == fold for fold in range(5)] if len(data) <= FEW else [index < HELD]
    copies = 2 if len(data) <= FEW else 4

    def network(job: int) -> Network:
        fold = folds[job // copies]
        return train_network(inputs, data[~fold], data[fold], data.rng("fusion", job), jitter=job % 2 == 1)

    def templates(some: Training) -> Templates | None:
        return Templates.fit(some) if some.filters and some.templates else None

    networks = list(map_chunks(network, range(copies * len(folds))))
    fitted = list(map_chunks(templates, [*(data[~fold] for fold in folds), data]))
    rows, pdfs = [], []
    for number, fold in enumerate(folds):
        unseen = Members(data.grid, inputs, networks[number * copies : (number + 1) * copies], fitted[number])
        rows.append(index[fold][: HELD // len(folds)])
        pdfs.append(in_parallel(unseen.pdfs, data.photometry[rows[-1]]))
    held, members = data[np.concatenate(rows)], list(np.concatenate(pdfs).transpose(1, 0, 2))
    pool = Pool.fit(members, data.grid, held.redshift, held.weight)
    recalibration = Recalibration.fit(pool(members), data.grid, held.redshift, held.weight)
    return replace(unseen, networks=networks, templates=fitted[-1]), pool, recalibration


def estimate(state: tuple[Members, Pool, Recalibration], photometry: Photometry) -> Estimates:
    members, pool, recalibration = state
    return Estimates(pdf=recalibration(pool(list(members.pdfs(photometry).transpose(1, 0, 2)))))
