"""Coverage of the 95% intervals over 1,000 simulated trials."""

import numpy as np
import pytest
from scipy import stats

from phatz.scoring.disclosure import Disclosure, rounding_step
from phatz.scoring.metrics import METRICS, compute
from phatz.scoring.sample import Sample
from phatz.scoring.statistics import Score

TRIALS = 1000


def draw(rng, count, weighted):
    """A skewed core with 4% of outliers, and Gaussian PDFs that are a little too narrow."""
    z, wild = rng.gamma(4, 0.2, count), rng.random(count) < 0.04
    delta = np.where(
        wild, rng.uniform(-0.4, 0.9, count), 0.003 + 0.03 * stats.skewnorm.rvs(1, size=count, random_state=rng)
    )
    p, width = z + delta * (1 + z), 0.03 * (1 + z)
    t = (z - p) / width
    crps = width * (t * (2 * stats.norm.cdf(t) - 1) + 2 * stats.norm.pdf(t) - np.pi**-0.5)
    pdf = {"pit": stats.norm.cdf(t), "crps": crps, "cde_loss": (0.282 - 2 * stats.norm.pdf(t)) / width, "mean": p}
    return Sample(z, rng.lognormal(0, 0.5, count) if weighted else np.ones(count), p, pdf)


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_the_truth_95_times_in_100(weighted):
    rng, count = np.random.default_rng(3), 1000
    true = {
        name: score.value
        for name, score in compute(draw(rng, 2_000_000, False), Disclosure()).items()
        if np.isfinite(score.low)
    }
    trials = [compute(draw(rng, count, weighted), Disclosure(), true) for _ in range(TRIALS)]
    coverage = {
        name: np.mean([trial[name].low <= value <= trial[name].high for trial in trials])
        for name, value in true.items()
    }
    print({name: round(float(share), 3) for name, share in coverage.items()})
    for name, share in coverage.items():
        if METRICS[name].style != "percent":
            assert 0.92 <= share <= 0.98, name
        elif true[name] * count >= 10:
            assert share >= 0.92, name


def test_a_score_is_rounded_to_its_uncertainty_and_withheld_if_it_rests_on_few():
    assert [rounding_step(error) for error in (0.0019, 0.002, 0.07)] == pytest.approx([0.001, 0.002, 0.05])
    rule = Disclosure(30, rounded=True)
    assert rule.apply(Score(0.12345, 0.1131, 0.1349, 30)).value == 0.125
    assert np.isnan(rule.apply(Score(0.12345, 0.1131, 0.1349, 29)).value)
