"""How many of a training set's redshifts are wrong, and which.

A wrong redshift is taken to be that of another training object, and as likely for one object as for another. Where
photometry leaves no doubt, a common redshift far from the estimate is therefore nearly always a wrong one. A rare
redshift says less, since the estimates' own failures, such as quasars, lie there.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, softmax, xlogy

from phatz.arrays import Floats
from phatz.estimation.contract import Training
from phatz.tomo.posteriors import Mixtures, overall_density

#: The share of the objects whose photometry is taken to leave no doubt.
SURE = 0.4
#: In ln(1 + z); and the quantiles of the training set between which a redshift is common.
FAR = 0.2
COMMON = (0.1, 0.85)
#: Even sure estimates fail about as often as if this share of the redshifts were wrong: 0.1% to 0.3% in simulations.
OWN_FAILURES = np.array([0.0005, 0.001, 0.0015, 0.002, 0.0025, 0.003])
#: The shares that are weighed. The prior has even odds of none, and otherwise an exponential with this mean.
SHARES = np.linspace(0, 0.3, 1501)
USUAL_SHARE = 0.02


@dataclass(frozen=True)
class WrongRedshifts:
    #: Of each of `SHARES`.
    posterior: Floats

    @classmethod
    def among(cls, data: Training, held_out: Mixtures) -> "WrongRedshifts":
        t = np.log1p(data.redshift)
        estimate = np.log1p(held_out.redshift)
        low, high = np.quantile(t, COMMON)
        ordered = np.sort(t)

        def far_and_common(cdf: Callable[[Floats], Floats]) -> Floats:
            near = cdf((estimate + FAR).clip(low, high)) - cdf((estimate - FAR).clip(low, high))
            return cdf(np.full(len(t), high)) - cdf(np.full(len(t), low)) - near

        if_wrong = far_and_common(lambda x: np.searchsorted(ordered, x) / len(t))
        if_right = far_and_common(
            lambda x: (held_out.weights * ndtr((x[:, None] - held_out.centres) / held_out.widths)).sum(axis=1)
        )
        sure = np.argsort((if_right + 1e-12) / np.maximum(if_wrong, 1e-15))[: int(SURE * len(t))]
        found = ((np.abs(t - estimate) > FAR) & (t >= low) & (t <= high))[sure].sum()
        # A small training set gives vague PDFs, whose failures may be more than the usual.
        own = np.maximum(OWN_FAILURES * if_wrong[sure].sum(), if_right[sure].sum())
        expected = SHARES[:, None] * if_wrong[sure].sum() + own + 1e-9
        prior = softmax(-SHARES / USUAL_SHARE)
        prior[0] += 1
        return cls(softmax(xlogy(found, expected) - expected + np.log(prior)[:, None]).sum(axis=1))

    @property
    def share(self) -> float:
        return float(self.posterior @ SHARES)

    def drawn(self, rng: np.random.Generator) -> float:
        return float(rng.choice(SHARES, p=self.posterior))


def odds_of_wrong(data: Training, held_out: Mixtures) -> Floats:
    """How much likelier each object's redshift is as a wrong one than as its own."""
    own = held_out.density(np.log1p(data.redshift))
    # The networks' Gaussians have no tails, and a galaxy's redshift does.
    return 1 / (own / overall_density(data) + OWN_FAILURES.mean())


def corrections(odds: Floats, share: float) -> Floats:
    """Factors for the weights of the training objects, and then of copies of them that have one another's redshifts.

    Wrong redshifts can be removed in two ways. To weight each by its chance of being right is precise, but trusts the
    tails of the PDFs. To subtract that share of the copies needs no PDFs, but is noisy. Each does half.
    """
    chance_of_wrong = odds * share / (odds * share + 1 - share)
    return np.r_[1 - chance_of_wrong / 2, np.full(len(odds), -share / 2)]
