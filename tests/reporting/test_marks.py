"""Every mark agrees with the numbers beside it, and with the numbers behind them."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import phatz
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Sending, enter
from phatz.reporting.wording import Cell
from phatz.results.options import ReadOptions
from phatz.scoring.disclosure import Disclosure, rounding_slack
from phatz.scoring.metrics import METRICS
from phatz.scoring.ranking import Resamples, rank
from phatz.scoring.statistics import Score, mean
from phatz.tasks import find_task
from support import GRID, entry, gaussian_pdfs, truth_of

OPEN = Disclosure(30, rounded=True)
SIZES = st.floats(-6, 0).map(lambda power: 10**power)


def ticked(name, score, disclosure=OPEN):
    return Cell(METRICS[name], disclosure.apply(score), disclosure.rounded).text.endswith("✓")


def test_a_score_that_rounds_to_within_a_requirement_gets_no_tick():
    shift = Score(0.0116, count=300, chance=0.12)
    assert OPEN.apply(shift).value == 0
    assert not ticked("nz.tomographic_shift", shift)
    assert ticked("nz.tomographic_shift", Score(0.0004, count=300, chance=0.001))
    assert ticked("nz.tomographic_shift", Score(0.0019, count=300, chance=0.12), Disclosure(30))
    assert ticked("lsst.outliers", Score(0, 0, 0.01, 300))
    assert ticked("euclid.f015", Score(1, 0.99, 1, 300))


@settings(max_examples=300)
@given(SIZES, st.one_of(SIZES, st.just(0.0)), st.booleans())
def test_rounding_never_moves_a_score_by_more_than_its_slack(value, error, is_distance):
    exact = Score(value, count=99, chance=error) if is_distance else Score(value, value - error, value + error, 99)
    shown = OPEN.apply(exact)
    assert abs(shown.value - value) <= rounding_slack(shown) * (1 + 1e-9)


@settings(max_examples=200)
@given(SIZES, st.floats(-3, 3), st.sampled_from(["hsc.loss", "phat0.outliers"]))
@example(0.0101, 1.03, "hsc.loss")
@example(0.0104, 0.97, "hsc.loss")
def test_a_difference_is_shown_beyond_its_margin_only_if_it_is(margin, ratio, name):
    gap, shown = (float(text.rstrip("%")) for text in METRICS[name].show_difference(ratio * margin, margin))
    assert (abs(gap) > shown) == (abs(ratio * margin) > margin + 1e-9)


@pytest.mark.parametrize("disclosure", [OPEN, Disclosure(30)])
def test_a_pair_is_distinct_if_and_only_if_its_gap_is_beyond_its_margin(disclosure):
    rng = np.random.default_rng(0)
    weight = np.ones(200)
    common = rng.exponential(0.1, 200)
    terms = [common + rng.normal(rng.uniform(0, 0.02), rng.uniform(0, 0.05), 200) for _ in range(60)]
    scores = [disclosure.apply(mean(values, weight)) for values in terms]
    ranking = rank(METRICS["hsc.loss"], scores, [Resamples(values, weight) for values in terms], disclosure)
    assert 0.1 < np.mean(ranking.verdicts != 0) < 0.9
    beyond = np.abs(ranking.gaps) > ranking.margins + 1e-9
    assert np.array_equal(ranking.verdicts, np.sign(ranking.gaps) * beyond)


def test_a_subsample_has_its_own_objects_and_missing(challenge, tmp_path):
    truth = truth_of(challenge)
    kept = np.arange(len(truth)) % 3 > 0
    pd.read_csv(entry(challenge, tmp_path / "a.csv"))[kept].to_csv(tmp_path / "a.csv", index=False)
    phatz.submit(challenge, tmp_path / "a.csv", team="a")
    phatz.report(challenge)
    few = pd.read_csv(challenge / "site/scores.csv").query("subsample == 'few'")
    assert few[["objects", "missing"]].isna().all(axis=None)
    phatz.close(challenge, reveal=True)
    members = (truth.split == "final") & (truth.redshift > 1.1)
    few = pd.read_csv(challenge / "site/scores.csv").query("subsample == 'few'").iloc[0]
    assert (few.objects, few.missing) == (members.sum(), (members & ~kept).sum())
    assert phatz.verify(challenge)["entries"] == 1


@pytest.mark.parametrize(
    ("fault", "labels"),
    [
        ({}, set()),
        ({"widen": 0.7}, {"Too narrow"}),
        ({"widen": 1.5}, {"Too wide"}),
        ({"shift": 0.02}, {"Biased"}),
        ({"faint": 0.4}, {"Fails when faint"}),
    ],
)
def test_the_diagnosis_names_the_fault_that_was_put_in_and_no_other(fault, labels):
    result, truth = gaussian_pdfs(3000, widen=fault.get("widen", 1))
    truth["mag_i"] = np.linspace(22, 24, 3000, endpoint=False)
    lost = (truth.mag_i > 23.75) & (np.random.default_rng(1).random(3000) < fault.get("faint", 0))
    result["z_phot"] = GRID[result["pdf"].argmax(axis=1)] + fault.get("shift", 0) + lost.to_numpy()
    (card,) = phatz.evaluate(result, truth, grid=GRID, magnitude="mag_i")
    assert {finding.label for finding in find_task("redshifts").diagnose(card) if finding.is_fault} == labels


def test_only_a_reference_code_that_knows_the_population_is_marked(challenge, tmp_path):
    with Challenge(challenge) as opened:
        for seed, code in enumerate(("sky", "knn")):
            file = entry(challenge, tmp_path / "a.csv", seed=seed)
            enter(opened, file, ReadOptions(), Sending("reference", code, kind="reference"))
    phatz.submit(challenge, file, team="a", entry="sky")
    marked = []
    for population in (None, "sky"):
        path = challenge / "public/challenge.json"
        path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"population": population}))
        phatz.report(challenge)
        pages = challenge.glob("site/entries/*/index.html")
        marked.append([page.parent.name for page in pages if "knows the population<" in page.read_text("utf-8")])
    assert marked == [[], ["1"]]
