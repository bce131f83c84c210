"""The methods, through `run`, `baselines` and `tomography`."""

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.tomo import cosmology
from phatz.tomo.binning import Binning, cell_edges
from phatz.tomo.reading import read_entry
from phatz.tomo.selection import fit_selection
from support import command

needs_pyccl = pytest.mark.skipif(not cosmology.has_pyccl(), reason="pyccl is not installed")
EDGES = [0, 0.7, 1.1, 3]
QUICK = {"steps": 800}


def galaxies(count, seed):
    """One colour tells the redshift: to 0.03 for the brightest, and 0.18 for the faintest. The other tells nothing."""
    rng = np.random.default_rng(seed)
    z = rng.gamma(6, 0.15, count).clip(0.05, 2.9)
    r = rng.uniform(21, 24, count)
    magnitudes = {"g": r + z + rng.normal(0, 0.03 + 0.05 * (r - 21)), "r": r, "i": r - rng.normal(0.4, 0.2, count)}
    table = pd.DataFrame({"id": seed * 10**6 + np.arange(count), "redshift": z})
    for band, values in magnitudes.items():
        table[f"mag_{band}"] = values
        table[f"mag_err_{band}"] = 0.02
    return table


def true_means(out, survey, weight=None):
    bins = read_entry(out, Binning()).bins_of(survey.id.to_numpy())
    parts = (survey[bins == index] for index in range(bins.max() + 1))
    return np.array([np.average(part.redshift, weights=weight and part[weight]) for part in parts])


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr("phatz.tomo.feeding.STEPS", 400)


@pytest.mark.parametrize("code", ["fusion-nz", "direct", "som-nz"])
def test_a_selection_by_colour_is_undone_and_lensing_weights_count(code, tmp_path):
    survey = galaxies(20_000, 1)
    survey["w"] = np.exp(-2 * (survey.mag_g - survey.mag_r))
    train = galaxies(9000, 2)
    train = train[np.random.default_rng(0).random(len(train)) < (train.mag_g - train.mag_r).clip(0.4, 1.3) / 1.3]
    settings = QUICK if code == "fusion-nz" else {}
    given = survey.drop(columns="redshift")
    table = phatz.tomography(given, train, EDGES, tmp_path / "nz.hdf5", code=code, weight="w", settings=settings)
    weighted = true_means(tmp_path / "nz.hdf5", survey, "w")
    assert np.abs(weighted - true_means(tmp_path / "nz.hdf5", survey)).min() > 0.02
    assert table["mean"].to_numpy() == pytest.approx(weighted, abs=0.015)
    assert (table.uncertainty > 0.001).all()
    assert (table.uncertainty < 0.01).all()


def test_fusion_nz_undoes_a_desert_and_wrong_redshifts_which_fool_direct(tmp_path):
    folder = phatz.build("lsst-y1", tmp_path / "c", seed=100, test=80_000, train=40_000)
    truth = pd.read_parquet(folder / "private/truth-spectroscopic.parquet")
    errors = {}
    for code, settings in (("fusion-nz", {"steps": 1600}), ("direct", {})):
        out = phatz.run(code, folder, tmp_path / "entry.hdf5", track="spectroscopic", settings=settings)
        true = true_means(out, truth)
        errors[code] = np.abs((read_entry(out, Binning()).distributions.means - true) / (1 + true)).max()
    assert errors["fusion-nz"] < min(0.008, errors["direct"] / 2)


def test_a_fair_training_set_keeps_equal_weights():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.ones(20), 10_000)
    selection = fit_selection(rng.normal(size=(10_000, 3)), probabilities, np.arange(10_000) % 2, np.ones(10_000))
    assert len(selection.coefficients) == 1


def test_objects_that_no_training_object_is_like_are_left_out(tmp_path):
    survey = galaxies(10_000, 1)
    train = galaxies(8000, 2).query("mag_r < 23")
    phatz.tomography(survey.drop(columns="redshift"), train, EDGES, tmp_path / "nz.hdf5", settings={**QUICK, "keep": 1})
    assigned = read_entry(tmp_path / "nz.hdf5", Binning()).bins_of(survey.id.to_numpy()) >= 0
    assert assigned[survey.mag_r < 22.9].mean() > 0.99
    assert assigned[survey.mag_r > 23.1].mean() < 0.01


def test_the_command_streams_files_and_draws_the_nz(tmp_path):
    (tmp_path / "tracts").mkdir()
    for seed in (1, 2):
        galaxies(1500, seed).drop(columns="redshift").to_parquet(tmp_path / "tracts" / f"{seed}.parquet")
    galaxies(1000, 3).to_csv(train := tmp_path / "specz.csv", index=False)
    given = ("tomography", tmp_path / "tracts", "--train", train, "--edges", "0,0.7,1.1,5,6")
    said = command(*given, "--code", "direct", "--out", tmp_path / "nz.zip", "--report", tmp_path / "report")
    assert "0.7–1.1" in said
    table = pd.read_csv(tmp_path / "report/bins.csv")
    assert table.objects.sum() == 3000
    assert table["mean"].isna().tolist() == [False, False, False, True]
    nz = pd.read_csv(tmp_path / "report/nz.csv")
    assert 0.02 * nz.z @ nz.bin_1 == pytest.approx(table["mean"][1])
    assert (tmp_path / "report/nz.pdf").read_bytes().startswith(b"%PDF")
    for words, message in (
        (("--out", tmp_path / "nz.csv"), "cannot hold an n"),
        (("--out", tmp_path / "a.hdf5", "--weight", "w"), "no column 'w'"),
        (("--out", tmp_path / "a.hdf5", "--code", "best-bins"), "gives bins, and no n"),
        (("--out", tmp_path / "a.hdf5", "--edges", "1,0.5"), "ascending"),
    ):
        with pytest.raises(Refusal, match=message):
            command(*given, *words)


@pytest.fixture(scope="module")
def tracks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")
    galaxies(8000, 1).to_csv(folder / "survey.csv", index=False)
    spec = f"""
        catalogue.files = ["survey.csv"]
        tracks.bins = {{ task = "bins", bins = 4 }}
        tracks.nz = {{ task = "nz", edges = {EDGES} }}
        tracks.usual = {{}}
    """
    (folder / "spec.toml").write_text(spec)
    return phatz.build(folder / "spec.toml", folder / "c", seed=1)


def test_any_code_of_redshifts_feeds_the_simple_methods(tracks, tmp_path):
    truth = tracks / "private/truth.parquet"
    for code, settings in (("knn", {}), ("direct", {"code": "knn"}), ("stacked", {})):
        out = phatz.run(code, tracks, tmp_path / "entry.hdf5", track="nz", settings=settings)
        entry = read_entry(out, Binning())
        assert phatz.validate(out, tracks, track="nz").missing == 0
        assert entry.distributions.means == pytest.approx(true_means(out, pd.read_parquet(truth)), abs=0.04)
    with pytest.raises(Refusal, match="does not ask for"):
        phatz.run("direct", tracks, tmp_path / "entry.hdf5", track="usual")


@needs_pyccl
def test_best_bins_beats_the_simple_bins(tracks, tmp_path):
    settings = {"best-bins": QUICK, "equal-count": {}, "equal-distance": {}}
    entries = {code: phatz.run(code, tracks, tmp_path / f"{code}.csv", settings=settings[code]) for code in settings}
    merits = phatz.score(entries, tracks / "private/truth.parquet")["tomo.detf_3x2"]
    assert merits.idxmax() == "best-bins"


@needs_pyccl
def test_baselines_runs_a_code_only_on_the_tracks_that_it_suits(tracks):
    runs = phatz.baselines(tracks, ["equal-count"])
    assert [(run.track, bool(run.receipt), bool(run.skipped)) for run in runs] == [
        ("bins", True, False),
        ("nz", False, True),
        ("usual", False, True),
    ]


@needs_pyccl
def test_the_gradient_of_the_figure_of_merit_is_its_slope():
    from phatz.tomo.gradient import Differentiable

    z = cell_edges(2)[1:]
    shares = np.exp(-0.5 * ((z - np.array([[0.4], [0.8], [1.3]])) / 0.2) ** 2) / 100 + 1e-4
    step = 1e-4 * shares * np.random.default_rng(0).normal(size=shares.shape)
    above, below = (Differentiable(shares + s * step, Binning(), 6).figure_of_merit("w0", "wa") for s in (1, -1))
    expected = (Differentiable(shares, Binning(), 6).merit_gradient() * step).sum()
    assert np.log(above / below) / 2 == pytest.approx(expected, 1e-3)
