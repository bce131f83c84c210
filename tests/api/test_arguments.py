"""Arguments as a newcomer gives them: each works, or is refused with what to do."""

import inspect

import numpy as np
import pandas as pd
import pytest

import phatz
from support import GRID, gaussian_pdfs

TRUTH = pd.DataFrame({"id": [1, 2], "redshift": [0.5, 1.0], "mag_r": [22, 23]})
POINTS = pd.DataFrame({"id": [1, 2], "z_phot": [0.5, 1.0]})


def test_a_path_may_start_with_a_tilde(phat0, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    phatz.run("train-z", phat0, "~/entry.csv")
    assert phatz.validate("~/entry.csv", phat0).missing == 0
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_catalogue_in_memory_is_estimated_as_its_file_is(phat0, tmp_path):
    test = phat0 / "public" / "test.parquet"
    given = {"file": test, "frame": pd.read_parquet(test)}
    file, frame = (phatz.run("knn", phat0, tmp_path / f"{name}.csv", catalogue=given[name]) for name in given)
    assert frame.read_text() == file.read_text()


def test_import_takes_a_percentage_and_one_name_to_keep(phat0, tmp_path):
    pd.read_parquet(phat0 / "public" / "train.parquet").assign(seeing=0.7).to_parquet(tmp_path / "a.parquet")
    folder = phatz.import_catalogue(tmp_path / "a.parquet", tmp_path / "mine", train="25%", keep="seeing")
    assert pd.read_parquet(folder / "public" / "train.parquet").seeing.tolist() == [0.7] * 150


def test_bare_pdfs_are_summarised_on_a_grid_of_start_stop_and_step():
    assert phatz.summarize(np.eye(301)[[50, 120]], grid=(0, 3, 0.01)).photoz_mode.tolist() == [0.5, 1.2]


def test_each_file_gives_the_first_point_column_that_it_has():
    results = [POINTS.assign(Z_MED=9.0), POINTS.assign(z_m1=0.1)]
    assert phatz.score(results, TRUTH, point="Z_MED,z_m1").point.tolist() == ["Z_MED", "z_m1"]


def test_point_chooses_the_estimate_that_calibrate_writes(tmp_path):
    result, truth = gaussian_pdfs(200)
    out = phatz.calibrate(result, tmp_path / "a.parquet", learn=result, truth=truth, grid=GRID, point="mode")
    assert pd.read_parquet(out).z_phot.to_numpy() == pytest.approx(phatz.summarize(out).photoz_mode)


def test_the_file_of_ids_is_not_overwritten(tmp_path):
    (ids := tmp_path / "ids.csv").write_text("id\n1\n")
    with pytest.raises(phatz.Refusal, match="would be lost"):
        phatz.summarize({"pdf": np.ones((1, 301))}, ids, grid=GRID, ids=ids)


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda folder: phatz.score(POINTS, folder), "Name one file in it"),
        (lambda folder: phatz.score(POINTS, folder / "public" / "train.parquet"), "--folds"),
        (lambda _: phatz.score(POINTS, TRUTH, where="z < 1"), "columns are: id, redshift, mag_r"),
        (lambda _: phatz.score(POINTS, TRUTH, where=TRUTH.redshift < 1), "as text"),
        (lambda _: phatz.score(POINTS, TRUTH, magnitude="mag_i"), "one of: id, redshift, mag_r"),
        (lambda _: phatz.plot(phatz.score(POINTS, TRUTH)), "phatz.evaluate"),
        (lambda folder: phatz.submit(folder, POINTS, team="a"), "Save it first"),
        (lambda folder: phatz.baselines(folder, "kNN"), "Did you mean 'knn'"),
        (lambda folder: phatz.rules(folder, teams="Leiden,Bonn"), "No such file.*Check the path"),
        (lambda folder: phatz.import_catalogue(folder / "public/train.parquet", folder / "a", train=30), "30%"),
    ],
)
def test_a_mistake_is_refused_with_what_to_do(phat0, call, remedy):
    with pytest.raises(phatz.Refusal, match=remedy):
        call(phat0)


@pytest.mark.parametrize("name", [name for name in phatz.__all__ if name.islower()])
def test_a_public_function_says_what_each_argument_means(name):
    function = getattr(phatz, name)
    assert [each for each in inspect.signature(function).parameters if f"`{each}`" not in function.__doc__] == []
