import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

import phatz
from phatz import Refusal
from phatz.estimation.recalibration import Recalibration
from support import GRID, gaussian_pdfs


@pytest.mark.parametrize("widen", [0.5, 2.0])
def test_calibrate_mends_pdfs_of_the_wrong_width_on_objects_it_did_not_see(tmp_path, widen):
    (learn, known), (result, truth) = gaussian_pdfs(3000, 1, widen), gaussian_pdfs(3000, 2, widen)
    out = phatz.calibrate(result, tmp_path / "a.hdf5", learn=learn, truth=known, grid=GRID)
    before, after = (phatz.score(source, truth, grid=GRID).iloc[0] for source in (result, out))
    assert after["pdf.pit_ks"] < before["pdf.pit_ks"] / 3
    assert after["pdf.crps"] < before["pdf.crps"]
    assert after["pdf.coverage95"] == pytest.approx(0.95, abs=0.02)


def views(seed, widths):
    """Independent measurements of the same redshifts, each in its own row order."""
    rng = np.random.default_rng(seed)
    z, results = rng.uniform(0.5, 2.5, 2000), []
    for width in widths:
        order = rng.permutation(2000)
        results.append({"id": order, "pdf": np.exp(-0.5 * ((GRID - rng.normal(z, width)[order, None]) / width) ** 2)})
    return results, {"id": np.arange(2000), "redshift": z}


def test_combine_nears_the_precision_of_independent_codes_and_ignores_a_useless_one(tmp_path):
    (learn, known), (results, truth) = views(1, [0.06, 0.08, 3]), views(2, [0.06, 0.08, 3])
    out = phatz.combine(results, tmp_path / "a.parquet", learn=learn, truth=known, grid=GRID)
    assert phatz.score(out, truth)["pdf.crps"].item() == pytest.approx(0.048 / np.sqrt(np.pi), rel=0.06)


def test_combine_keeps_objects_that_only_some_codes_have_and_takes_point_estimates(tmp_path):
    (learn, known), (results, truth) = views(1, [0.06, 0.08]), views(2, [0.06, 0.08])
    for pair in (learn, results):
        pair[1] = {"id": pair[1]["id"], "z_phot": GRID[pair[1]["pdf"].argmax(axis=1)]}
    results[0] = {name: values[:1500] for name, values in results[0].items()}
    merged = pd.read_parquet(phatz.combine(results, tmp_path / "a.parquet", learn=learn, truth=known, grid=GRID))
    assert sorted(merged.id) == list(range(2000))
    assert np.std(merged.z_phot - truth["redshift"][merged.id]) < 0.065


def test_learning_from_other_objects_than_the_truths_is_refused(tmp_path):
    result, truth = gaussian_pdfs(100)
    with pytest.raises(Refusal, match="0 objects in common"):
        phatz.calibrate(result, tmp_path / "a.hdf5", learn=result, truth=truth.assign(id=-1 - truth.id), grid=GRID)


@given(st.integers(0, 2**32))
def test_a_recalibration_maps_the_cdf_as_its_plain_twin_does(seed):
    rng = np.random.default_rng(seed)
    pdf = rng.random((4, 12)) ** 8 * (rng.random((4, 12)) < 0.6) + np.eye(12)[[0, 5, 6, 11]]
    grid, cells, probits = np.arange(12.0), np.r_[0.5, np.ones(10), 0.5], np.array([-20.0, 20])
    mapped = Recalibration(grid, [PchipInterpolator(probits, 0.7 * probits + 0.3)], np.zeros(12))(pdf)
    before = (np.cumsum(pdf * cells, axis=1) / (pdf @ cells)[:, None]).clip(0, 1)
    assert np.cumsum(mapped * cells, axis=1) == pytest.approx(ndtr(0.7 * ndtri(before) + 0.3), abs=1e-4)


def test_combine_gives_the_same_whether_or_not_the_results_share_their_row_order(tmp_path, monkeypatch):
    monkeypatch.setattr("phatz.results.read.BLOCK_VALUES", 100_000)
    monkeypatch.setattr("phatz.estimation.alignment.ROWS", 150)
    (learn, known), (results, _) = views(1, [0.05, 0.08, 0.1]), views(2, [0.05, 0.08, 0.1])
    # The third has objects that the first two lack.
    results[:2] = [{name: values[r["id"] < 1900] for name, values in r.items()} for r in results[:2]]
    rows = pd.Index(results[1]["id"]).get_indexer(results[0]["id"])
    in_step = [results[0], {name: values[rows] for name, values in results[1].items()}, results[2]]
    shuffled, ordered = (
        phatz.combine(given, tmp_path / f"{index}.parquet", learn=learn, truth=known, grid=GRID)
        for index, given in enumerate((results, in_step))
    )
    assert len(pd.read_parquet(ordered)) == 2000
    assert ordered.read_bytes() == shuffled.read_bytes()
