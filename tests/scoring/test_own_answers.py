"""Known answers that need no outside file: every metric and summary, by brute force from its definition.

A weight of k is k copies of the row here, so nothing below knows about weights.
"""

import json

import numpy as np
import pandas as pd
import pytest
from astropy.stats import biweight_location, biweight_scale
from scipy.integrate import cumulative_trapezoid

import phatz
from phatz.scoring.metrics import METRICS
from support import command

OBJECTS = 120
#: Uneven, and ending short of some true redshifts.
NODES = np.round(2.5 * np.linspace(0, 1, 90) ** 1.5, 4)
#: With a step at the last node, where the density jumps.
FINE = np.union1d(np.linspace(0, 4, 20_001).round(10), [2.5 + 1e-9])


def quantile(values, level):
    return np.quantile(values, level, method="averaged_inverted_cdf")


def loss(delta):
    return 1 - 1 / (1 + (delta / 0.15) ** 2)


def point_answers(p, z):
    delta = (p - z) / (1 + z)
    known = clipped = delta[np.isfinite(delta)]
    for _ in range(3):
        clipped = clipped[np.abs(clipped - biweight_location(clipped)) <= 3 * biweight_scale(clipped)]
    bias, sigma = biweight_location(clipped), biweight_scale(clipped)
    spread = (quantile(known, 0.75) - quantile(known, 0.25)) / 1.349
    answers = {
        "hsc.loss": np.nan_to_num(loss(delta), nan=1).mean(),
        "hsc.bias": bias,
        "hsc.sigma": sigma,
        "hsc.outliers": 1 - np.mean(np.abs(delta - bias) <= 2 * sigma),
        "hsc.sigma_conv": 1.48 * np.median(np.abs(known)),
        "hsc.outliers_conv": 1 - np.mean(np.abs(delta) <= 0.15),
        "lsst.bias": np.median(known),
        "lsst.sigma_iqr": spread,
        "lsst.sigma_mad": 1.4826 * np.median(np.abs(known - np.median(known))),
        "lsst.outliers": 1 - np.mean(np.abs(delta) <= max(0.06, 3 * spread)),
    }
    for family, errors, limit in (("phat0", z - p, 0.1), ("phat1", -delta, 0.15), ("phat1_relaxed", -delta, 0.5)):
        inliers = errors[np.abs(errors) <= limit]
        answers[f"{family}.bias"] = inliers.mean()
        answers[f"{family}.scatter"] = inliers.std()
        answers[f"{family}.outliers"] = 1 - len(inliers) / len(z)
    return answers


def on_fine_grid(values):
    density = np.array([np.interp(FINE, NODES, row, 0, 0) for row in values])
    density /= np.trapezoid(density, FINE)[:, None]
    return density, cumulative_trapezoid(density, FINE, initial=0)


def pdf_answers(density, cdf, p, z):
    def each_at(curves, places):
        return np.array([np.interp(place, FINE, curve) for curve, place in zip(curves, places, strict=True)])

    pit, means = each_at(cdf, z), np.trapezoid(density * FINE, FINE)
    crps = np.trapezoid((cdf - (z[:, None] <= FINE)) ** 2, FINE)
    u = np.linspace(0, 1, 100_001)
    excess = np.searchsorted(np.sort(pit), u, "right") / len(z) - u
    inner = (u >= 0.01) & (u <= 0.99)
    edges = quantile(p[np.isfinite(p)], [0.2, 0.4, 0.6, 0.8])
    fifths = [np.isfinite(p) & (np.searchsorted(edges, p) == index) for index in range(5)]
    cells = np.arange(-100.5, 101) * 0.005

    def stacked(errors):
        return each_at(cdf, z[:, None] + np.outer(1 + z, errors)).mean(axis=0)

    peak = cells[np.diff(stacked(cells)).argmax()] + 0.0025
    return {
        "pdf.crps": crps.mean(),
        "pdf.log_crps": np.log10(crps).mean(),
        "pdf.cde_loss": np.mean(np.trapezoid(density**2, FINE) - 2 * each_at(density, z)),
        "pdf.pit_ks": np.abs(excess).max(),
        "pdf.pit_cvm": np.trapezoid(excess**2, u),
        "pdf.pit_ad": np.trapezoid(excess[inner] ** 2 / (u * (1 - u))[inner], u[inner]),
        "pdf.pit_outliers": np.mean((pit < 1e-4) | (pit > 1 - 1e-4)),
        "pdf.coverage68": np.mean((pit >= 0.16) & (pit <= 0.84)),
        "pdf.coverage95": np.mean((pit >= 0.025) & (pit <= 0.975)),
        "nz.ks": np.abs(cdf.mean(axis=0) - np.searchsorted(np.sort(z), FINE, "right") / len(z)).max(),
        "nz.mean_shift": (means.mean() - z.mean()) / (1 + z.mean()),
        "nz.tomographic_shift": max(abs((means - z)[rows].mean()) / (1 + z[rows].mean()) for rows in fifths),
        "euclid.f005": np.diff(stacked([peak - 0.05, peak + 0.05]))[0],
        "euclid.f015": np.diff(stacked([peak - 0.15, peak + 0.15]))[0],
    }


@pytest.fixture(scope="module")
def case():
    """Two-peaked PDFs, outliers, uneven weights, and objects with no estimate or no PDF."""
    rng = np.random.default_rng(12)
    z = rng.uniform(0.1, 2.7, OBJECTS)
    p = np.where(rng.random(OBJECTS) < 0.15, rng.uniform(0, 2.4, OBJECTS), rng.normal(z, 0.05 * (1 + z))).clip(0.01)
    peaks = ((p, 0.1, 1), (rng.uniform(0, 2.5, OBJECTS), 0.2, 0.1))
    values = sum(height * np.exp(-0.5 * ((NODES - at[:, None]) / width) ** 2) for at, width, height in peaks)
    p[:6] = np.nan
    return z, p, values, rng.integers(1, 4, OBJECTS)


def test_every_metric_gives_its_brute_force_answer(case, tmp_path):
    z, p, values, copies = case
    lacking = np.arange(OBJECTS) % 25 == 3
    pdfs = {f"P{node}": np.where(lacking, 0, column) for node, column in zip(NODES, values.T, strict=True)}
    pd.DataFrame({"id": range(OBJECTS), "z_phot": p, **pdfs}).to_csv(tmp_path / "result.csv", index=False)
    pd.DataFrame({"id": range(OBJECTS), "z_spec": z, "weight": copies}).to_csv(tmp_path / "truth.csv", index=False)
    found = json.loads(command("score", tmp_path / "result.csv", "--truth", tmp_path / "truth.csv", "--json"))[
        "metrics"
    ]

    density, cdf = on_fine_grid(values)
    density[lacking], cdf[lacking] = (z.max() >= FINE) / z.max(), (FINE / z.max()).clip(0, 1)
    rows = np.repeat(np.arange(OBJECTS), copies)
    of_points, of_pdfs = point_answers(p[rows], z[rows]), pdf_answers(density[rows], cdf[rows], p[rows], z[rows])
    assert {*of_points, *of_pdfs} == set(METRICS)
    assert {name: found[name] for name in of_points} == pytest.approx(of_points, abs=1e-9)
    assert {name: found[name] for name in of_pdfs} == pytest.approx(of_pdfs, rel=1e-3, abs=2e-4)


def test_every_summary_gives_its_brute_force_answer(case):
    values = case[2][:15]
    found = phatz.summarize({"id": range(15), "pdf": values}, grid=NODES)
    for row, density, cdf in zip(found.to_dict("records"), *on_fine_grid(values), strict=True):

        def risk(x, density=density):
            return np.trapezoid(density * loss((x - FINE) / (1 + FINE)), FINE)

        levels = {"median": 0.5, "err68_min": 0.16, "err68_max": 0.84, "err95_min": 0.025, "err95_max": 0.975}
        answers = {name: np.interp(level, cdf, FINE) for name, level in levels.items()}
        answers.update(mean=np.trapezoid(density * FINE, FINE), mode=FINE[density.argmax()])
        for kind in ("mean", "mode", "median", "best"):
            x = row[f"photoz_{kind}"]
            answers[f"risk_{kind}"] = risk(x)
            answers[f"conf_{kind}"] = np.diff(np.interp([x - 0.03, x + 0.03], FINE, cdf))[0]
            answers[f"std_{kind}"] = np.trapezoid(density * (FINE - x) ** 2, FINE) ** 0.5
        assert {name: row[f"photoz_{name}"] for name in answers} == pytest.approx(answers, abs=5e-4)
        assert risk(row["photoz_best"]) <= min(map(risk, np.linspace(0, 2.5, 251))) + 1e-6
