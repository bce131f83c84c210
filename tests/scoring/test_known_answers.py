import json

import numpy as np
import pandas as pd
import pytest
from astropy import stats as astropy_stats
from scipy import stats

import phatz
from support import GRID, gaussian_pdfs, shared


def test_every_file_gives_its_known_answers():
    for name, answers in json.loads(shared("known-answers/metrics.json").read_text()).items():
        scores = phatz.score(shared(name), shared(name.split("/")[0]) / "truth.csv").iloc[0]
        for metric, value in answers.items():
            exact = scores["point"] != "best" and not metric.startswith(("pdf", "nz"))
            assert scores[metric] == pytest.approx(value, abs=1e-6 if exact else 1e-4, rel=0 if exact else 1e-3), (
                name,
                metric,
            )


def test_summaries_give_their_known_answers():
    known = pd.read_csv(shared("known-answers/pdfs-summaries.csv"), index_col="id")
    ours = phatz.summarize(shared("known-answers/pdfs.csv")).set_index("id")
    np.testing.assert_allclose(ours.loc[known.index, known.columns], known, atol=1e-4)


def test_point_metrics_agree_with_astropy_and_numpy():
    rng = np.random.default_rng(1)
    z, delta = rng.uniform(0.5, 2, 1000), 0.03 * rng.standard_t(2, 1000).clip(-20, 20)
    scores, kept = phatz.score(z + delta * (1 + z), z).iloc[0], delta
    for _ in range(3):
        kept = kept[np.abs(kept - astropy_stats.biweight_location(kept)) <= 3 * astropy_stats.biweight_scale(kept)]
    assert scores["hsc.bias"] == pytest.approx(astropy_stats.biweight_location(kept))
    assert scores["hsc.sigma"] == pytest.approx(astropy_stats.biweight_scale(kept))
    assert scores["lsst.sigma_iqr"] == pytest.approx(
        np.diff(np.quantile(delta, [0.25, 0.75], method="averaged_inverted_cdf"))[0] / 1.349
    )
    assert scores["phat1.bias"] == pytest.approx(-delta[np.abs(delta) < 0.15].mean())


def test_pit_and_stack_metrics_agree_with_scipy():
    rng = np.random.default_rng(2)
    centre, width = rng.uniform(0.5, 2, 500), rng.uniform(0.05, 0.2, 500)
    z = rng.normal(centre + 0.02, width)
    scores = phatz.score({"id": range(500), "z_phot": centre, "s": width}, {"id": range(500), "z": z}, error="s").iloc[
        0
    ]
    pit = stats.norm.cdf(z, centre, width)
    assert scores["pdf.pit_ks"] == pytest.approx(stats.kstest(pit, "uniform").statistic, abs=1e-4)
    assert scores["pdf.pit_cvm"] == pytest.approx(stats.cramervonmises(pit, "uniform").statistic / 500, rel=0.01)
    assert scores["nz.ks"] == pytest.approx(
        stats.kstest(z, lambda x: stats.norm.cdf(x[:, None], centre, width).mean(axis=1)).statistic, abs=1e-4
    )

    def stacked(delta):
        return stats.norm.cdf(z + np.multiply.outer(delta, 1 + z), centre, width).mean(axis=-1)

    edges = np.arange(-100.5, 101) * 0.005
    peak = edges[np.diff(stacked(edges)).argmax()] + 0.0025
    assert scores["euclid.f005"] == pytest.approx(stacked(peak + 0.05) - stacked(peak - 0.05), abs=5e-4)
    fifths = np.split(np.argsort(centre), 5)
    assert scores["nz.tomographic_shift"] == pytest.approx(
        max(abs((centre - z)[rows].mean()) / (1 + z[rows].mean()) for rows in fifths), abs=1e-6
    )


def test_the_nz_of_a_survey_needs_no_truth(tmp_path):
    result, _ = gaussian_pdfs(2000)
    phatz.summarize(result, nz=tmp_path / "nz.csv", grid=GRID)
    nz = pd.read_csv(tmp_path / "nz.csv")
    for column in ("n_stacked", "n_mc", "n_best"):
        assert nz[column].sum() == pytest.approx(2000)
        assert np.average(nz.z, weights=nz[column]) == pytest.approx(1.4, abs=0.03)
