"""One contract, over every reference code."""

import importlib
import pickle
from dataclasses import replace

import numpy as np
import pytest

import phatz
from phatz.estimation import ENGINES
from phatz.public import Public
from phatz.running import runner
from phatz.running.codes import find_code, reference_codes
from phatz.running.model import Model, ModelFile
from support import ROOT, truth_of


@pytest.fixture(scope="module")
def realistic(tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "coarse.toml"
    spec.write_text('extends = "phat1"\nredshift_step = 0.03\n')
    return phatz.build(spec, spec.parent / "phat1", seed=1, test=90, train=200)


def awkward(photometry):
    """The first rows: no data; unobserved bands; negative fluxes; zero errors; very bright; one band; nothing
    detected.
    """
    flux, error = photometry.flux.copy(), photometry.error.copy()
    flux[0] = np.nan
    flux[1, ::2] = np.nan
    flux[2, :3] = -2 * error[2, :3]
    error[3, :2] = 0
    flux[4] *= 1e7
    flux[5, 1:] = np.nan
    flux[6] = -error[6]
    return phatz.Photometry.cleaned(photometry.ids, photometry.bands, flux, error)


def estimates(trained, grid, chunks):
    rows = list(runner.apply(trained, grid, chunks))
    order = np.argsort(np.concatenate([chunk.ids for chunk in rows]))
    return np.concatenate([chunk.columns["z_phot"] for chunk in rows])[order], np.concatenate(
        [chunk.pdf for chunk in rows]
    )[order]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", reference_codes())
def test_the_contract(name, realistic, monkeypatch, tmp_path, caplog):
    public = Public(realistic)
    track = public.manifest.tracks[0]
    data, test = runner.training_data(public, track, 0), public.whole("test", track)
    test = awkward(test[np.argsort(test.ids)])
    monkeypatch.setenv("PHATZ_THREADS", "2")
    trained = runner.train(find_code(name), data)
    z, pdf = estimates(trained, data.grid, [test])

    assert np.isnan(z[0])
    assert not pdf[0].any()
    assert ((z[1:] >= data.grid[0]) & (z[1:] <= data.grid[-1])).all()
    assert (pdf >= 0).all()
    np.testing.assert_allclose(np.trapezoid(pdf[1:], data.grid), 1, rtol=1e-5)
    loss = phatz.score({"id": test.ids[7:], "z_phot": z[7:]}, truth_of(realistic), common=True)["hsc.loss"].item()
    assert loss < (0.7 if name == "train-z" else 0.55)

    with caplog.at_level("INFO", "phatz"):
        saved = ModelFile(Model(trained, data).save(tmp_path / "model"))
        opened = saved.model(saved.code(None))
    assert not caplog.text, "its state must be saved as data, and not be trained again"
    np.testing.assert_allclose(estimates(opened.trained, data.grid, [test])[1], pdf, atol=1e-6, rtol=1e-6)

    # From the file's copy of the training set, as a later release would.
    monkeypatch.setenv("PHATZ_THREADS", "1")
    again = pickle.loads(pickle.dumps(runner.train(find_code(name), saved.training)))
    shuffled = np.random.default_rng(0).permutation(len(test))
    z_again, pdf_again = estimates(again, data.grid, [test[rows] for rows in np.split(shuffled, [1, 8, 40])])
    np.testing.assert_allclose(z_again, z, atol=1e-6)
    np.testing.assert_allclose(pdf_again, pdf, atol=1e-6, rtol=1e-6)


@pytest.mark.parametrize("name", ["knn", "bayes", "fusion"])
def test_a_band_that_the_training_set_never_saw_does_no_harm(name, phat0):
    public = Public(phat0)
    data = runner.training_data(public, public.manifest.tracks[0], 0)[:200]
    blank = np.where(np.arange(11) == 10, np.nan, 1)
    blind = replace(
        data,
        photometry=replace(data.photometry, flux=data.photometry.flux * blank, error=data.photometry.error * blank),
    )
    assert np.isfinite(estimates(runner.train(find_code(name), blind), data.grid, [data.photometry])[0]).all()


def test_the_reference_codes_import_only_the_declared_engines():
    assert len(reference_codes()) >= 26
    for name in reference_codes():
        (source,) = find_code(name).sources.own.values()
        modules = {imported.rpartition(".")[0] for imported in source.imports() if imported.startswith("phatz")}
        assert modules <= {"phatz.estimation", *ENGINES}, name


def test_every_engine_exists_and_is_in_the_manual():
    page = (ROOT / "docs" / "add-a-code.md").read_text("utf-8")
    for engine in ENGINES:
        importlib.import_module(engine)
        assert f"`{engine.removeprefix('phatz.estimation.')}`" in page
