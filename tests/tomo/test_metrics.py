"""The metrics of bins and n(z): known answers, an independent forecast, and that the ranking cannot be gamed."""

import json
import logging
import tarfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phatz
from phatz.tomo import cosmology
from phatz.tomo.binning import Binning, cell_edges
from phatz.tomo.forecast import SHAPE_NOISE, Forecast
from support import command, shared

needs_pyccl = pytest.mark.skipif(not cosmology.has_pyccl(), reason="pyccl is not installed")
TOLERANCES = {"snr": 0.005, "s8": 0.02, "fom": 0.03, "detf": 0.03}
EDGES = cell_edges(4)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2
CENTRES = np.array([0.4, 0.7, 1.0, 1.4])


def gaussians(centres, width=0.12):
    shapes = np.exp(-0.5 * ((MIDDLES - np.asarray(centres)[:, None]) / width) ** 2)
    return shapes / shapes.sum(axis=1, keepdims=True)


def known_answers():
    folder = shared("known-answers/tomography")
    answers = json.loads((folder / "metrics.json").read_text("utf-8"))
    return folder, ",".join(map(str, answers["edges"])), answers["metrics"]


def assert_known(metrics, answers):
    for name, value in metrics.items():
        assert value == pytest.approx(answers[name], TOLERANCES.get(name[5:].partition("_")[0], 1e-6)), name


@needs_pyccl
@pytest.mark.parametrize("form", ["options", "loose", "archive"])
def test_descs_files_get_the_known_scores(form, tmp_path):
    folder, edges, answers = known_answers()
    bins, nz, realisations = (folder / f"{name}.hdf5" for name in ("bins", "nz", "realisations"))
    with tarfile.open(tmp_path / "entry.tgz", "w:gz") as archive:
        for name, path in zip("abc", (realisations, nz, bins), strict=True):
            archive.add(path, f"mine/{name}.hdf5")
    files = {
        "options": [bins, "--nz", nz, "--realisations", realisations],
        "loose": [nz, realisations, bins],
        "archive": [tmp_path / "entry.tgz"],
    }[form]
    summary = json.loads(command("score", *files, "--truth", folder / "truth.csv", "--edges", edges, "--json"))
    assert summary["metrics"].keys() == summary["intervals"].keys() == answers.keys()
    assert_known(summary["metrics"], answers)


def test_without_pyccl_the_other_metrics_are_given_and_the_extra_is_named(monkeypatch, caplog):
    folder, edges, answers = known_answers()
    monkeypatch.setattr(cosmology, "find_spec", lambda name: None)
    with caplog.at_level(logging.INFO, "phatz"):
        (card,) = phatz.evaluate(folder / "bins.hdf5", folder / "truth.csv", edges=edges, nz=folder / "nz.hdf5")
    assert "[tomography]" in caplog.text
    assert len(card.summary()["metrics"]) == 8
    assert_known(card.summary()["metrics"], answers)


def test_weights_count_as_copies_and_intervals_cover_the_truth(monkeypatch):
    monkeypatch.setattr(cosmology, "find_spec", lambda name: None)
    covered = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        z = rng.normal(1, 0.1, 1000)
        truth = {"id": np.arange(1000), "redshift": z, "weight": rng.integers(1, 4, 1000)}
        entry = [{"id": truth["id"], "bin": np.zeros(1000)}, {"z": MIDDLES, "first": gaussians([1.05])[0]}]
        score = phatz.evaluate(entry[0], truth, nz=entry[1])[0].scores["all"]["tomo.rms_mean"]
        assert score.value == pytest.approx(1.05 - np.repeat(z, truth["weight"]).mean(), abs=1e-6)
        covered += score.low < 0.05 < score.high
    assert covered >= 34


@needs_pyccl
def test_the_shear_spectrum_is_pyccls_own():
    import pyccl

    shares = gaussians([0.9])
    universe = pyccl.Cosmology(**cosmology.FIDUCIAL, transfer_function="eisenstein_hu")
    tracer = pyccl.WeakLensingTracer(universe, dndz=(MIDDLES, shares[0]))
    bands = np.geomspace(100, 2000, 101)
    multipoles = (bands[1:] + bands[:-1]) / 2
    signal = pyccl.angular_cl(universe, tracer, tracer, multipoles)
    noise = SHAPE_NOISE**2 / (10 * (180 * 60 / np.pi) ** 2)
    squared = ((2 * multipoles + 1) * np.diff(bands) * 0.4 / 2 * (signal / (signal + noise)) ** 2).sum()
    forecast = Forecast(shares, Binning(sky_fraction=0.4, density=10))
    assert forecast.signal_to_noise("ww") == pytest.approx(np.sqrt(squared), 2e-3)


errors = st.lists(st.floats(0.001, 0.03) | st.floats(-0.03, -0.001), min_size=4, max_size=4).map(np.array)
quick = settings(max_examples=25, deadline=None, derandomize=True)


@needs_pyccl
@quick
@given(errors, st.lists(st.floats(-4, 4), min_size=4, max_size=4).filter(lambda powers: np.abs(powers).max() > 0.1))
def test_claiming_an_uncertainty_as_large_as_the_error_beats_claiming_less_or_more(errors, powers):
    forecast = Forecast(gaussians(CENTRES) / 4, Binning())
    honest = forecast.s8_error(errors, np.abs(errors))
    assert honest < forecast.s8_error(errors, np.abs(errors) * np.exp(powers))
    assert honest < forecast.s8_error(errors, np.zeros(4))


@needs_pyccl
@quick
@given(errors, st.integers(0, 3))
def test_a_smaller_error_beats_a_larger_and_signs_do_not_cancel(errors, place):
    forecast = Forecast(gaussians(CENTRES) / 4, Binning())
    claimed = np.abs(errors)
    changed = np.arange(4) == place
    smaller = np.where(changed, errors / 2, errors)
    assert forecast.s8_error(smaller, claimed) < forecast.s8_error(errors, claimed)
    assert forecast.s8_error(smaller, np.abs(smaller)) < forecast.s8_error(errors, claimed)
    assert forecast.s8_error(np.where(changed, -errors, errors), claimed) == forecast.s8_error(errors, claimed)


@needs_pyccl
def test_throwing_away_half_the_objects_costs():
    rng = np.random.default_rng(0)
    bins = rng.integers(4, size=8000)
    truth = {"id": np.arange(8000), "redshift": np.abs(rng.normal(CENTRES[bins], 0.12)).clip(max=3.5)}

    def s8_error(kept):
        """Of an entry whose means are exact."""
        means = [truth["redshift"][kept & (bins == index)].mean() for index in range(4)]
        nz = {"z": MIDDLES, **dict(zip("abcd", gaussians(means, 0.05), strict=True))}
        return phatz.score({"id": truth["id"], "bin": np.where(kept, bins, -1)}, truth, nz=nz)["tomo.s8_error"].item()

    assert s8_error(rng.random(8000) < 0.5) > 1.05 * s8_error(np.ones(8000, bool))
