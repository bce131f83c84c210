"""What must not change a score, and the faults of other evaluators that must not be ours."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phatz
from phatz import Refusal
from phatz.results import read
from phatz.results.write import ResultRows, write_result
from phatz.scoring.metrics import METRICS
from support import GRID, gaussian_pdfs

seeds = st.integers(0, 2**32)


def scores(result, truth, **options):
    return phatz.score(result, truth, **{"grid": GRID} | options).iloc[0][list(METRICS)].astype(float)


def assert_same(first, second):
    pd.testing.assert_series_equal(first, second, check_names=False, rtol=1e-6, atol=1e-8)


@given(seeds, st.integers(1, 60))
def test_row_order_chunk_size_and_normalisation_change_nothing(seed, rows):
    (result, truth), rng = gaussian_pdfs(60, seed), np.random.default_rng(seed)
    expected, order = scores(result, truth), rng.permutation(60)
    other = {"id": result["id"][order], "pdf": result["pdf"][order] * 10 ** rng.uniform(-100, 100, (60, 1))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(read, "BLOCK_VALUES", rows * len(GRID))
        assert_same(scores(other, truth.sample(frac=1, random_state=0)), expected)


@given(seeds, st.sampled_from(["hdf5", "fits", "parquet", "csv"]))
def test_the_file_format_changes_nothing(tmp_path, seed, suffix):
    (result, truth), path = gaussian_pdfs(30, seed), tmp_path / f"a.{suffix}"
    if suffix == "csv":
        pd.DataFrame(result["pdf"], pd.Index(result["id"], name="id"), [f"P{z:.2f}" for z in GRID]).to_csv(path)
    else:
        write_result(path, [ResultRows(result["id"], {}, result["pdf"], GRID)])
    assert_same(scores(path, truth), scores(result, truth))


@given(seeds)
def test_a_weight_of_k_equals_k_copies(seed):
    result, truth = gaussian_pdfs(50, seed, widen=0.5)
    result["pdf"][:3] = 0
    weight = np.random.default_rng(seed).integers(0, 5, 50)
    weight[truth.redshift.argmax()] = 1
    rows = np.repeat(np.arange(50), weight)
    copies = scores(
        {"id": np.arange(len(rows)), "pdf": result["pdf"][rows]},
        {"id": np.arange(len(rows)), "redshift": truth.redshift[rows]},
    )
    assert_same(scores(result, truth.assign(weight=weight)), copies)


def test_a_missing_prediction_is_an_outlier_with_loss_one_and_no_scatter():
    found = phatz.score(np.array([1, 1, 1, np.nan]), np.ones(4)).iloc[0]
    rates = [name for name in METRICS if "outliers" in name and name in found]
    assert found[[*rates, "hsc.loss"]].tolist() == [0.25] * (len(rates) + 1)
    assert (found["missing"], found["phat0.scatter"], found["hsc.sigma"]) == (1, 0, 0)


@pytest.mark.parametrize("bad", [0.0, np.nan, -1.0])
def test_a_bad_pdf_is_counted_and_scores_as_a_flat_one(bad):
    result, truth = gaussian_pdfs(40)
    truth.loc[5, "redshift"] = 3.0
    result["pdf"][0] = 1
    flat = scores(result, truth)
    result["pdf"][0] = bad
    assert phatz.evaluate(result, truth, grid=GRID)[0].missing_pdfs == 1
    assert_same(scores(result, truth).filter(regex="^(pdf|euclid|nz.ks)"), flat.filter(regex="^(pdf|euclid|nz.ks)"))


def test_storing_a_redshift_at_the_threshold_as_float32_makes_no_outlier():
    z = np.arange(0.02, 2, 0.02)
    assert phatz.score((z + 0.1).astype("f4"), z)["phat0.outliers"].item() == 0


def test_the_pit_outlier_rate_is_a_rate():
    result, truth = gaussian_pdfs(50, widen=0.1)
    assert scores(result, truth.assign(redshift=2.99))["pdf.pit_outliers"] == 1


def test_the_cde_loss_covers_the_whole_grid_and_gives_an_edge_spike_nothing():
    spike = np.eye(301)[[280, 300]]
    assert scores({"id": [1], "pdf": spike[:1]}, {"id": [1], "redshift": [2.8]})["pdf.cde_loss"] == pytest.approx(
        200 / 3 - 200
    )
    assert scores({"id": [1], "pdf": spike[1:]}, {"id": [1], "redshift": [3.5]})["pdf.cde_loss"] == pytest.approx(
        400 / 3
    )


def test_the_true_posterior_beats_every_distortion_of_itself():
    result, truth = gaussian_pdfs(20_000)
    pdf, true = result["pdf"], scores(result, truth)
    for distorted in (pdf ** (1 / 1.2**2), pdf ** (1.2**2), np.roll(pdf, 2, axis=1), pdf + 0.01, np.ones_like(pdf)):
        other = scores(result | {"pdf": distorted}, truth)
        assert other["pdf.crps"] > true["pdf.crps"]
        assert other["pdf.cde_loss"] > true["pdf.cde_loss"]
        assert other["hsc.loss"] > true["hsc.loss"] - 2e-5


def test_cuts_use_truth_columns_result_columns_and_summaries():
    result, truth = gaussian_pdfs(200)
    result["odds"], truth["mag"] = np.arange(200) % 2, np.arange(200)
    kept = (truth.mag < 100) & (result["odds"] == 1)
    assert_same(scores(result, truth, where="mag < 100 and odds == 1"), scores(result, truth[kept]))
    sure = phatz.summarize(result, grid=GRID).photoz_risk_best < 0.05
    assert_same(scores(result, truth, where="photoz_risk_best < 0.05"), scores(result, truth[sure]))
    with pytest.raises(Refusal, match="'flag', which neither"):
        scores(result, truth, where="flag == 0")


def test_common_keeps_the_objects_that_all_results_cover():
    found = phatz.score({"a": np.array([1, 1, np.nan, 1]), "b": np.array([np.nan, 1, 1, 1])}, np.ones(4), common=True)
    assert found[["objects", "hsc.loss"]].to_numpy().tolist() == [[2, 0], [2, 0]]


def test_series_are_joined_on_their_indices():
    truth = pd.Series([1.0, 2, 3], [7, 8, 9])
    assert phatz.score(truth[::-1], truth)["hsc.loss"].item() == 0


def test_weighting_to_a_catalogue_gives_that_catalogues_score():
    rng = np.random.default_rng(0)

    def survey(magnitudes):
        table = pd.DataFrame(
            {
                "id": range(len(magnitudes)),
                "mag_i": magnitudes,
                "mag_g": magnitudes + rng.normal(1, 0.3, len(magnitudes)),
                "redshift": 1.0,
            }
        )
        return table, {"id": table.id, "z_phot": 1 + 0.1 * (magnitudes - 20)}

    (truth, result), (target, theirs) = survey(rng.triangular(20, 20, 26, 6000)), survey(rng.uniform(20, 24, 20_000))
    wanted, plain, weighted = (
        phatz.score(*pair, **more)["hsc.loss"].item()
        for pair, more in (
            ((theirs, target), {}),
            ((result, truth.query("mag_i < 22")), {}),
            ((result, truth), {"weight_to": target.drop(columns="redshift")}),
        )
    )
    assert abs(weighted - wanted) < 0.01 < abs(plain - wanted)


def test_asking_for_figures_changes_no_score():
    result, truth = gaussian_pdfs(5000)
    truth["mag"] = np.linspace(20, 24, 5000)
    assert_same(scores(result, truth, magnitude="mag", figures=True), scores(result, truth))
