"""Bins of the surest objects, calibrated by a training set that is freed of its selection and its wrong redshifts.

Cross-fitted networks bin every object, and the least certain of each bin are left out. The training objects in a bin
then stand for it, each weighted by the chance that its redshift is right, and by the inverse of its chance of having
been selected, in redshift as well as in magnitude and colour. The realisations redraw the training set, the selection
and the share of wrong redshifts.
"""

from dataclasses import dataclass, replace

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.estimation import Photometry
from phatz.tomo.binning import UNASSIGNED, bin_of
from phatz.tomo.calibration import Calibrators
from phatz.tomo.contract import Binned, BinTraining
from phatz.tomo.entries import Distributions
from phatz.tomo.posteriors import Mixtures, Posteriors
from phatz.tomo.selection import Selection, fit_selection
from phatz.tomo.wrong_redshifts import WrongRedshifts, corrections, odds_of_wrong

TASK = "nz"
NEEDS = {"training"}

FOLDS = 3
WIDTH = 64
#: The networks are first trained as if this share of the redshifts were wrong, and then with the share that is found.
FIRST_GUESS = 0.02
#: The selection's cells of ln(1 + z).
CELL = 0.02
#: Where the survey has this many times more objects for each training object than is usual, they are left out.
THINNEST = 30.0
#: Each bin is cut by estimated redshift into strata of at least this many training objects.
IN_STRATUM = 200
MOST_STRATA = 12
#: No bin keeps less than this share of its objects. They are dropped in so many equal slices.
LEAST_KEPT = 0.5
SLICES = 50
#: The realisations hold the networks and the form of the selection fixed, and so scatter too little. In forty simulated
#: surveys, the errors of the means were this much larger.
WIDENING = 1.15


@dataclass(frozen=True)
class Sorter:
    """Puts an object in a bin and a stratum, from its photometry alone."""

    posteriors: Posteriors
    selection: Selection
    edges: Floats
    #: The greatest ln w that is trusted.
    thinnest: float
    #: For each bin: the greatest risk that it takes; and (bins, strata − 1) the inner edges of its strata.
    riskiest: Floats
    strata: Floats

    def rated(self, photometry: Photometry, mixtures: Mixtures) -> tuple[Ints, Floats, Floats]:
        """Each object's bin before any cut on risk, its mean redshift, and its risk.

        That is what it adds to the variance of its bin's mean: the variance of its redshift, times the number of such
        objects that one training object has to stand for.
        """
        in_survey, _ = mixtures.tilted(self._by_redshift)
        mean, _ = in_survey.moments()
        weighted, redshift_weight = in_survey.tilted(self._by_redshift)
        centre, variance = weighted.moments()
        log_weights = self.selection.log_weights(self.selection.cells(self.posteriors.features(photometry, mixtures)))
        bins = np.where(log_weights <= self.thinnest, bin_of(mixtures.redshift, self.edges), UNASSIGNED)
        risk = (variance + (centre - mean) ** 2) * redshift_weight * np.exp(log_weights)
        return bins, mean, risk

    def _by_redshift(self, t: Floats) -> Floats:
        """The selection's ln w at each t = ln(1 + z)."""
        table = self.selection.by_redshift
        return table[(t / CELL).astype(int).clip(0, len(table) - 1)]

    def __call__(self, photometry: Photometry, mixtures: Mixtures) -> tuple[Ints, Ints]:
        """Each object's bin, and its stratum in that bin."""
        bins, mean, risk = self.rated(photometry, mixtures)
        stratum = (mean[:, None] > self.strata[bins]).sum(axis=1)
        return np.where(risk <= self.riskiest[bins], bins, UNASSIGNED), stratum


@dataclass(frozen=True)
class Model:
    sorter: Sorter
    calibrators: Calibrators
    wrong: WrongRedshifts
    #: Of each training object, that its redshift is wrong.
    odds: Floats
    #: (axes, calibrators): their cells of the selection. They are the training objects, and copies: see `corrections`.
    cells: Ints


def _weights(data: BinTraining, log_weights: Floats, odds: Floats, wrong: float) -> Floats:
    """Of the calibrators, given the selection's ln w of each, and the share of `wrong` redshifts."""
    return np.tile(data.weight, 2) * np.exp(log_weights) * corrections(odds, wrong)


def train(data: BinTraining, keep: float = 0.81, steps: int = 4000) -> Model:
    """`keep` is the least share of the objects to keep, and `steps` the length of each network's training."""
    if not 0 < keep <= 1:
        raise ValueError("keep must be above 0, and at most 1")
    posteriors, wrong = _networks(data, steps)
    held_out = posteriors(data.photometry)
    survey = data.unlabelled()
    of_survey = posteriors(survey)

    t_edges = np.arange(0, np.log1p(data.cells[-1]) + CELL, CELL)
    features = posteriors.features(data.photometry, held_out)
    selection = fit_selection(
        features=np.concatenate([features, posteriors.features(survey, of_survey)]),
        probabilities=np.concatenate([held_out.probabilities(t_edges), of_survey.probabilities(t_edges)]),
        in_survey=np.r_[np.zeros(len(data)), np.ones(len(survey))],
        weight=np.r_[data.weight / data.weight.mean(), np.ones(len(survey))],
    )

    # The sorter first has no cuts on risk and no strata, since it must rate the objects that they are chosen from.
    bins = data.binning.bins
    thinnest = float(np.median(selection.log_weights(selection.cells(features))) + np.log(THINNEST))
    sorter = Sorter(posteriors, selection, data.edges(), thinnest, np.full(bins, np.inf), np.zeros((bins, 0)))
    sorter = replace(sorter, riskiest=_riskiest(*sorter.rated(survey, of_survey), bins, keep))
    assigned, _ = sorter(data.photometry, held_out)
    _, mean, _ = sorter.rated(data.photometry, held_out)
    sorter = replace(sorter, strata=_strata(assigned, mean, bins))

    # The calibrators are the training objects, and then copies of them that have one another's redshifts.
    redshift = np.r_[data.redshift, data.rng("copies").permutation(data.redshift)]
    cells = np.vstack([np.tile(selection.cells(features), 2), bin_of(np.log1p(redshift), t_edges)])
    odds = odds_of_wrong(data, held_out)
    weight = _weights(data, selection.log_weights(cells), odds, wrong.share)
    assigned, stratum = np.tile(sorter(data.photometry, held_out), 2)
    calibrators = Calibrators(data, redshift, assigned, stratum, MOST_STRATA, weight)
    return Model(sorter, calibrators, wrong, odds, cells)


def _networks(data: BinTraining, steps: int) -> tuple[Posteriors, WrongRedshifts]:
    """The first quarter of the training finds the share of wrong redshifts, and the rest allows for it."""
    rough = Posteriors.untrained(data, FOLDS, WIDTH).trained(data, steps // 4, FIRST_GUESS)
    wrong = WrongRedshifts.among(data, rough(data.photometry))
    return rough.trained(data, steps - steps // 4, wrong.share), wrong


def _riskiest(assigned: Ints, mean: Floats, risk: Floats, bins: int, keep: float) -> Floats:
    """Each bin's cut on risk. Slices are dropped one by one, where that most shrinks the errors of the means."""
    kept = np.linspace(1, LEAST_KEPT, SLICES + 1)
    cuts = np.full((bins, len(kept)), np.inf)
    variances = np.zeros(cuts.shape)
    sizes = np.bincount(assigned[assigned >= 0], minlength=bins)
    for index in np.flatnonzero(sizes):
        ordered = np.sort(risk[assigned == index])
        last = np.ceil(kept * len(ordered)).astype(int) - 1
        cuts[index, 1:] = ordered[last[1:]]
        variances[index] = ordered.cumsum()[last] / ((last + 1) * (1 + mean[assigned == index].mean())) ** 2
    gains = np.c_[-np.diff(variances, axis=1) / np.maximum(sizes, 1)[:, None], np.zeros(bins)]
    dropped = np.zeros(bins, int)
    while True:
        following = gains[np.arange(bins), dropped]
        trial = dropped + (np.arange(bins) == following.argmax())
        if following.max() <= 0 or sizes @ kept[trial] < keep * len(assigned):
            return cuts[np.arange(bins), dropped]
        dropped = trial


def _strata(assigned: Ints, mean: Floats, bins: int) -> Floats:
    """The inner edges, in estimated redshift, of equally full strata. Those that a bin does not need are infinite."""
    edges = np.full((bins, MOST_STRATA - 1), np.inf)
    for index in range(bins):
        means = mean[assigned == index]
        if (count := min(len(means) // IN_STRATUM, MOST_STRATA)) > 1:
            edges[index, : count - 1] = np.quantile(means, np.arange(1, count) / count)
    return edges


def estimate(model: Model, photometry: Photometry) -> Binned:
    return model.calibrators.binned(photometry, *model.sorter(photometry, model.sorter.posteriors(photometry)))


def distributions(model: Model, tally: Floats) -> Distributions:
    data = model.calibrators.data
    selection = model.sorter.selection

    def redrawn(index: int) -> Floats:
        rng = data.rng("realisation", index)
        log_weights = selection.log_weights(model.cells, selection.drawn(rng))
        return _weights(data, log_weights, model.odds, model.wrong.drawn(rng))

    return model.calibrators.distributions(tally, redrawn, WIDENING)
