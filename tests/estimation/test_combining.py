import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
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
