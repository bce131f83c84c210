"""`train` and `apply`, and the file between them."""

import io
import json
import pickle
import re
import shutil
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import phatz
from layouts import survey as made_up_survey
from phatz import Refusal
from phatz.photometry.extinction import band_extinction
from phatz.public import Public
from support import ROOT, cli

EXAMPLE = (ROOT / "submissions" / "my_code.py").read_text()
PIPELINE = """
from sklearn import neighbors, pipeline as pipelines, preprocessing

def pipeline():
    return pipelines.make_pipeline(preprocessing.StandardScaler(), neighbors.KNeighborsRegressor())
"""
#: It notes each time that it is trained.
OWN = """
from collections import namedtuple
from pathlib import Path
import numpy as np
from phatz import Estimates

Pair = namedtuple("Pair", "mean function")

class State:
    def __init__(self, z):
        self.pair = Pair(np.float32(z), np.abs)

def tidy(path, *_):
    Path(path).touch()

def train(data, shift=0.0):
    with Path(__file__).with_name("trainings").open("a") as file:
        file.write("x")
    return State(data.redshift.mean() + shift)

def estimate(state, photometry):
    return Estimates(z=np.full(len(photometry), state.pair.function(state.pair.mean)))
"""


@pytest.fixture(scope="module")
def knn(phat0, tmp_path_factory):
    return phatz.train("knn", phat0).save(tmp_path_factory.mktemp("model") / "knn.phatz")


@pytest.fixture(scope="module")
def survey(phat0):
    return pd.read_parquet(phat0 / "public" / "test.parquet")


def rewritten(model, path, members):
    """A copy in which some members are others. A function gives the new JSON from the old."""
    with zipfile.ZipFile(model) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = members.get(name, old.read(name))
            new.writestr(name, json.dumps(content(json.loads(old.read(name)))) if callable(content) else content)
    return path


def test_a_model_applied_in_another_process_and_folder_gives_the_result_of_run(phat0, tmp_path):
    public = shutil.copytree(phat0 / "public", tmp_path / "public")
    cli("train", "knn", public, "--seed", 3, "--out", tmp_path / "a.phatz")
    shutil.rmtree(public)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.move(tmp_path / "a.phatz", elsewhere / "b")
    done = cli("apply", "b", phat0 / "public" / "test.parquet", "--out", "applied.parquet", cwd=elsewhere)
    assert "again" not in done.stderr
    expected = pd.read_parquet(phatz.run("knn", phat0, tmp_path / "run.parquet", seed=3))
    pd.testing.assert_frame_equal(pd.read_parquet(elsewhere / "applied.parquet"), expected, check_exact=True)


def test_tables_go_in_and_out_and_training_objects_are_not_scored(phat0):
    labelled = pd.read_parquet(phat0 / "public" / "train.parquet")
    labelled["id"] = [f"galaxy {number}" for number in range(len(labelled))]
    model = phatz.train("knn", labelled, where="redshift > 0.1", hold_out=0.25)
    result = phatz.apply(model, labelled)
    assert list(result.id) == list(labelled.id)
    assert set(result.id[result.in_training]) == set(model.training.photometry.ids)
    assert model.training.redshift.min() > 0.1
    assert 0.65 < result.in_training.mean() < 0.8
    scores = phatz.score(result, labelled).iloc[0]
    assert scores["objects"] == (~result.in_training).sum()
    assert scores["pdf.crps"] > 0.01


def test_a_code_that_needs_no_training_is_applied_with_curves_and_the_dust_is_taken_out(phat0, survey):
    public = Public(phat0)
    bands = public.manifest.bands
    filters = ",".join(f"{band}={public.folder / public.manifest.filters[band]}" for band in bands)
    clear = survey[:100].filter(regex="id|flux")
    dusty = clear.assign(ebv=np.linspace(0, 0.3, 100))
    for band, curve in zip(bands, public.filters(bands), strict=True):
        for column in (f"flux_{band}", f"flux_err_{band}"):
            dusty[column] *= 10 ** (-0.4 * band_extinction(curve) * dusty.ebv)
    options = {"filters": filters, "unit": "uJy", "grid": "0,3,0.02"}
    expected = phatz.apply("chi2", clear, **options)
    np.testing.assert_allclose(phatz.apply("chi2", dusty, ebv="ebv", **options).z_phot, expected.z_phot, atol=1e-3)

    # A model that was trained with a correction is never applied without one by oversight.
    model = phatz.train("knn", dusty.assign(z_spec=expected.z_phot), ebv="ebv", **options)
    assert phatz.apply(model, dusty, unit="uJy").in_training.all()
    with pytest.raises(Refusal, match="give --ebv 0"):
        phatz.apply(model, clear, unit="uJy")
    assert phatz.apply(model, clear, unit="uJy", ebv="0").in_training.all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda model, table: phatz.apply(model, table.filter(regex="id|_[ugr]$")),
            r"knn\.phatz is for the bands u, g",
        ),
        (lambda model, table: phatz.apply(model, pd.concat([table, table[:1]])), "repeats ids.*--id none"),
        (lambda model, table: phatz.apply(model, table, settings={"a": 1}), "--set does not apply"),
        (lambda model, table: phatz.apply(model, table, code="mine.py"), "Leave out --code"),
        (lambda model, table: phatz.apply("knn", table), "phatz train"),
        (lambda model, table: phatz.apply("chi2", table), "--filters"),
        (lambda model, table: phatz.apply("nowhere.phatz", table), "nowhere.phatz: No such file"),
        (lambda model, table: phatz.train("knn", model, model), "would be lost"),
        (lambda model, table: phatz.train("knn", table.assign(z_spec=table.mag_r / 9)[:9]), "needs 30 objects"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(knn, survey, call, cause):
    with pytest.raises(Refusal, match=cause):
        call(knn, survey)


def test_a_damaged_model_and_one_from_a_later_release_are_refused_by_name(knn, survey, tmp_path):
    whole = knn.read_bytes()
    for number, content in enumerate([b"", whole[:-100], whole[:9000] + bytes(64) + whole[9064:], whole[:60]]):
        (path := tmp_path / f"{number}.phatz").write_bytes(content)
        with pytest.raises(Refusal, match=f"{number}.phatz cannot be read as a model"):
            phatz.apply(path, survey)
    later = rewritten(knn, tmp_path / "later.phatz", {"model.json": lambda _: {"format_version": 99}})
    with pytest.raises(Refusal, match=r"later\.phatz has format version 99.*Upgrade"):
        phatz.apply(later, survey)


def test_a_stale_state_is_never_read(knn, survey, tmp_path, caplog):
    def stale(state):
        return {"made_by": {**state["made_by"], "phatz": "an earlier one"}, "tree": ["gone"]}

    with caplog.at_level("INFO", "phatz"):
        result = phatz.apply(rewritten(knn, tmp_path / "old.phatz", {"state.json": stale}), survey)
    assert "since another version of phatz saved it" in caplog.text
    pd.testing.assert_frame_equal(result, phatz.apply(knn, survey))


def test_your_own_code_is_named_again_and_trained_again_only_if_it_changed(phat0, survey, tmp_path):
    (code := tmp_path / "mine.py").write_text(OWN)
    mean = phatz.train(code, phat0, tmp_path / "m", settings={"shift": 1}).training.redshift.mean()
    with pytest.raises(Refusal, match=r"--code mine\.py"):
        phatz.apply(tmp_path / "m", survey)
    assert phatz.apply(tmp_path / "m", survey, code=code).z_phot[0] == pytest.approx(mean + 1)
    assert (tmp_path / "trainings").read_text() == "x"
    code.write_text(OWN.replace("+ shift", "+ 2 * shift"))
    assert phatz.apply(tmp_path / "m", survey, code=code).z_phot[0] == pytest.approx(mean + 2)
    assert phatz.apply(phatz.train(code, tmp_path / "m"), survey).z_phot[0] == pytest.approx(mean + 2)


@pytest.mark.parametrize(
    ("old", "new", "saved"),
    [
        ("ExtraTreesRegressor(30,", "ExtraTreesRegressor(3,", True),
        ("ExtraTreesRegressor(30, min_samples_leaf=3, random_state=data.seed)", "pipeline()", True),
        ("trees.fit(", "(setattr(trees, 'note', lambda: 0) or trees).fit(", False),
    ],
)
def test_a_state_is_saved_if_it_is_data_and_the_model_works_if_not(phat0, survey, tmp_path, old, new, saved):
    (code := tmp_path / "mine.py").write_text(PIPELINE + EXAMPLE.replace(old, new).replace(", data.weight", ""))
    model = phatz.train(code, phat0, tmp_path / "m")
    assert ("state.json" in zipfile.ZipFile(tmp_path / "m").namelist()) == saved
    pd.testing.assert_frame_equal(phatz.apply(tmp_path / "m", survey, code=code), phatz.apply(model, survey))


class Touch:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path, "w")


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_a_crafted_model_runs_nothing(knn, phat0, survey, tmp_path, monkeypatch):
    mark = tmp_path / "ran"
    (tmp_path / "planted.py").write_text(f"open({str(mark)!r}, 'w')\nclass Thing: pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    np.save(pickled := io.BytesIO(), np.array([Touch(mark)], object))
    touch = ["tuple", f"touch {mark}"]
    trees = [
        ["constructed", "os:system", touch, None],
        ["reference", "os:system"],
        ["reference", "planted:Thing"],
        ["reference", "phatz.estimation.models:np.save"],
        ["reference", "phatz.photometry.curves:write_curve"],
        ["reference", "phatz.__main__:main"],
        ["object", ["tuple", ["reference", "subprocess:Popen"], f"touch {mark}"], None],
        ["ufunc", "save"],
        ["object", ["tuple", ["reference", "sklearn.pipeline:Pipeline"]], ["dict", "memory", str(tmp_path)]],
    ]
    crafts = [{"state.json": lambda state, tree=tree: {**state, "tree": tree}} for tree in trees]
    crafts += [{name: pickled.getvalue()} for name in ("state/0.npy", "training/redshift.npy")]
    for code in ({"name": str(tmp_path / "planted.py"), "file": None}, {"name": "a", "file": "planted.py"}):
        crafts.append({"model.json": lambda header, code=code: {**header, "code": code}})
    paths = [rewritten(knn, tmp_path / f"{number}.phatz", craft) for number, craft in enumerate(crafts)]
    (tmp_path / "pickle.phatz").write_bytes(pickle.dumps(Touch(mark)))
    for path in (*paths, tmp_path / "pickle.phatz"):
        with pytest.raises(Refusal, match=path.name):
            phatz.apply(path, survey)

    # Nor can it give arguments of its own to a function of the user's.
    (code := tmp_path / "mine.py").write_text(OWN)
    phatz.train(code, phat0, tmp_path / "own")
    tidy = ["reference", "phatz_code_mine:tidy"]
    for bound in (["method", tidy, str(mark)], ["partial", tidy, ["tuple", str(mark)], ["dict"]]):
        state = zipfile.ZipFile(tmp_path / "own").read("state.json").decode()
        craft = {"state.json": state.replace('["ufunc", "absolute"]', json.dumps(bound))}
        with pytest.raises(Refusal, match="that a model may not have"):
            phatz.apply(rewritten(tmp_path / "own", tmp_path / "bound", craft), survey, code=code)
    assert not mark.exists()
    assert "planted" not in sys.modules


JWST = {name: f"jwst_{name}" for name in ("f115w", "f150w", "f200w", "f277w")}


@pytest.mark.parametrize(
    ("curves", "highest"), [({"g": "sdss_g0", "r": "sdss_r0", "i": "sdss_i0"}, 6), (JWST, 15)], ids=["sdss", "jwst"]
)
def test_a_template_codes_grid_goes_as_far_as_the_filters_see(tmp_path, curves, highest):
    table = made_up_survey(" ".join(curves), rows=30)
    filters = ",".join(f"{band}={curve}" for band, curve in curves.items())
    assert phatz.apply("chi2", table, filters=filters).attrs["zgrid"][-1] == highest
    assert phatz.train("chi2", table, filters=filters).training.grid[-1] == highest
    assert phatz.train("knn", table, filters=filters).training.grid[-1] == 2
    phatz.export(None, tmp_path / "eazy", "eazy", catalogue=table, filters=filters)
    assert float(re.search(r"Z_MAX\s+(\S+)", (tmp_path / "eazy/zphot.param").read_text())[1]) == highest
