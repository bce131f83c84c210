"""What the user says wins, a guess is checked against the data, and all of a file is accounted for."""

import json
import logging

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phatz
from layouts import survey
from phatz import Refusal
from phatz.results.checks import _are_correlated
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.results.write import Provenance, ResultRows, write_result
from phatz.tables.redshifts import true_redshifts
from support import GRID, command, gaussian_pdfs

COUNT = 200
RNG = np.random.default_rng(0)
IDS = np.arange(1, COUNT + 1)
Z = RNG.uniform(0.1, 2.5, COUNT).round(4)
ESTIMATE = Z + RNG.normal(0, 0.03, COUNT)
PDF = np.exp(-0.5 * ((GRID - ESTIMATE[:, None]) / 0.05) ** 2)
TRUTH = pd.DataFrame({"id": IDS, "z_spec": Z})
POINTS = pd.DataFrame({"id": IDS, "z_phot": ESTIMATE})


def loss(result, truth=TRUTH, **options):
    return phatz.score(result, truth, **options)["hsc.loss"].item()


def expected_loss(rows=slice(None), weight=None):
    delta = ((ESTIMATE - Z) / (1 + Z))[rows]
    return pytest.approx(np.average(1 - 1 / (1 + (delta / 0.15) ** 2), weights=weight))


#: Shapes, flags, positions and masses, some with names that resemble those of redshifts, ids or PDFs.
OTHERS = {
    "A_IMAGE": RNG.uniform(1, 9, COUNT),
    "psf_z_fwhm": RNG.uniform(0.5, 1, COUNT),
    "flags": RNG.integers(0, 4, COUNT),
    "z_flag": RNG.integers(0, 4, COUNT),
    "z_use": RNG.integers(0, 2, COUNT),
    "ra": RNG.uniform(0, 360, COUNT),
    "pos_z": RNG.uniform(0, 500, COUNT),
    "tile_id": RNG.integers(0, 4, COUNT),
    "z_bins": RNG.integers(0, 4, COUNT),
    "log_mass": RNG.uniform(8, 12, COUNT),
    "mass_pdf": RNG.random((COUNT, len(GRID))),
    "moments": RNG.random((COUNT, 3)),
    "novelty": RNG.random(COUNT),
}
RESULTS = {
    "main": {"objid": IDS, "z_best": ESTIMATE, "z_ml": Z / 2},
    "guessed": {"TARGETID": IDS, "z_knn": ESTIMATE},
    "vector": {"object_id": IDS, "pdf": PDF, "zgrid": GRID},
    "columns": {"id": IDS, **{f"p{node:.1f}": PDF[:, 10 * at] + 1e-3 for at, node in enumerate(GRID[::10])}},
}


@st.composite
def disguised(draw, columns):
    """In another order and letter case, among other columns."""
    others = {name: OTHERS[name] for name in draw(st.sets(st.sampled_from(sorted(OTHERS))))}
    pairs = draw(st.permutations([*columns.items(), *others.items()]))
    return {draw(st.sampled_from([str.lower, str.upper, str.title]))(name): values for name, values in pairs}


@pytest.mark.parametrize("kind", RESULTS)
@settings(max_examples=15, deadline=None)
@given(data=st.data())
def test_order_letter_case_and_other_columns_change_no_score(kind, data):
    truth = {"id": IDS, "z_spec": Z, "weight": 1 + Z}
    (clean,) = phatz.evaluate(RESULTS[kind], truth, figures=False)
    (card,) = phatz.evaluate(data.draw(disguised(RESULTS[kind])), data.draw(disguised(truth)), figures=False)
    assert card.summary()["metrics"] == clean.summary()["metrics"]


def test_every_column_has_a_role_or_is_listed_as_unused():
    result = Result({"id": IDS, "z_phot": ESTIMATE, "pdf": PDF, "zgrid": GRID, "chi": Z})
    roles = ["ids", "point estimate", "PDFs", "grid or form of the PDFs", "unused"]
    assert [role for _, role in result.reading.columns()] == roles
    assert result.describe().endswith("unused: chi")
    assert read_truth(TRUTH.assign(flag=4)).reading.columns()[1:] == [("z_spec", "redshift"), ("flag", "unused")]


@pytest.mark.parametrize("placeholder", [0, 9.999, np.float32(9.99), -0.999, 9, 10])
def test_placeholder_truths_are_left_out_and_counted(placeholder):
    truth = TRUTH.assign(z_spec=np.where(IDS <= 20, placeholder, Z))
    assert loss(POINTS, truth) == expected_loss(IDS > 20)
    assert "20 rows with the placeholder" in read_truth(truth).description
    assert len(read_truth(truth, as_stored=True)) == COUNT


@pytest.mark.parametrize(
    "z",
    [
        np.repeat([0, 1, 2, 5, 6], 40),
        np.linspace(0, 12, COUNT).round(1),
        np.r_[np.full(50, 0.3), Z[50:]],
        np.r_[np.full(50, 6), 5 + Z[50:]],
    ],
)
def test_snapshots_rounded_redshifts_and_clusters_are_no_placeholders(z):
    assert len(read_truth({"id": IDS, "redshift": z})) == COUNT


@pytest.mark.parametrize("decimals", [2, 3])
def test_a_guessed_estimate_that_is_the_truth_is_refused(decimals):
    result = {"id": IDS, "redshift": Z.round(decimals), "pred": ESTIMATE}
    with pytest.raises(Refusal, match=r"'redshift' equals the true.*--point.*pred"):
        loss(result)
    assert loss(result, point="pred") == expected_loss()
    assert loss(result, point="redshift") < 1e-3


@pytest.mark.parametrize("result", [{"z_phot": ESTIMATE}, {"pdf": PDF, "zgrid": GRID}])
def test_a_join_of_the_wrong_objects_is_refused_unless_the_ids_are_named(result):
    with pytest.raises(Refusal, match=r"no correlation.*--id"):
        loss({"id": IDS - 1, **result})
    assert loss({"id": IDS - 1, **result}, id="id") > 0.5


def test_a_code_that_gives_every_object_one_answer_is_scored():
    assert loss({"id": IDS, "z_phot": 1 + 0.1 * (IDS % 3)}) > 0.5


def test_a_good_code_on_the_grid_of_its_truth_is_scored():
    assert 0 < loss({"id": IDS, "z": ESTIMATE.round(1)}, TRUTH.round(1)) < 0.05


def test_a_code_that_is_right_for_a_few_objects_is_scored():
    assert loss({"id": IDS, "z_phot": np.where(IDS % 4, Z[np.argsort(ESTIMATE)[::-1]], ESTIMATE)}) > 0.4


def test_few_random_joins_pass_for_right_ones():
    rng = np.random.default_rng(1)
    assert sum(_are_correlated(rng.permutation(ESTIMATE), Z) for _ in range(500)) <= 3


def test_a_file_that_is_its_own_truth_needs_no_ids(tmp_path):
    path = tmp_path / "annz.csv"
    pd.DataFrame({"#D:Z": np.where(IDS > 5, Z, -1), "F:ANNZ_best": ESTIMATE, "F:ANNZ_best_wgt": 1}).to_csv(
        path, index=False, sep=";"
    )
    assert loss(path, path, point="ANNZ_best") == expected_loss(IDS > 5)
    with pytest.raises(Refusal, match="equals the true redshift"):
        loss(path, path)
    np.savetxt(path, np.c_[Z, ESTIMATE], header="z_spec z_phot")
    assert loss(path, path) == expected_loss()
    table = pd.DataFrame({"specz_redshift": Z, "z_phot": ESTIMATE})
    assert loss(table, table) == expected_loss()
    with pytest.raises(Refusal, match="no id column"):
        loss(table, table.copy())


def test_as_many_objects_as_nodes_do_not_hide_the_grid():
    grid = np.linspace(0, 3, COUNT)
    pdf = np.exp(-0.5 * ((grid - ESTIMATE[:, None]) / 0.03) ** 2)
    summaries = phatz.summarize({"id": IDS, "pdf": pdf, "zgrid": grid})
    assert summaries.photoz_mode.to_numpy() == pytest.approx(ESTIMATE, abs=0.01)


def test_a_long_result_that_is_sorted_by_its_estimate_is_scored(monkeypatch):
    monkeypatch.setattr("phatz.results.checks._ROWS_AT_A_TIME", 10)
    monkeypatch.setattr("phatz.results.checks._MOST", 20)
    assert loss(POINTS.sort_values("z_phot")) == expected_loss()


def test_the_ids_that_both_sides_name_alike_are_joined():
    result = POINTS.assign(objectId=IDS, id=IDS[::-1])
    truth = TRUTH.rename(columns={"id": "OBJECT_ID"})
    assert loss(result, truth) == expected_loss()
    assert loss(result.drop(columns="id"), truth.assign(id=IDS[::-1])) == expected_loss()


def test_the_id_and_weight_columns_can_be_named(tmp_path):
    POINTS.rename(columns={"id": "id_2"}).assign(id_1=IDS[::-1]).to_csv(tmp_path / "r.csv", index=False)
    TRUTH.rename(columns={"id": "key"}).assign(w=Z, weight=IDS).to_csv(tmp_path / "t.csv", index=False)
    words = ["score", tmp_path / "r.csv", "--truth", tmp_path / "t.csv", "--json"]
    with pytest.raises(Refusal, match=r"id_2, id_1.*--id"):
        command(*words)
    for name, weight in (("w", Z), ("none", None)):
        scores = json.loads(command(*words, "--id", "id_2,key", "--weight", name))
        assert scores["metrics"]["hsc.loss"] == expected_loss(weight=weight)


def test_summarize_calibrate_and_combine_take_the_id_column(tmp_path):
    result = {"key": IDS, "pdf": PDF, "zgrid": GRID}
    options = {"truth": TRUTH, "id": "key"}
    assert phatz.summarize(result, id="key").id.tolist() == IDS.tolist()
    calibrated = phatz.calibrate(result, tmp_path / "a.parquet", learn=result, **options)
    combined = phatz.combine([result] * 2, tmp_path / "b.parquet", learn=[result] * 2, **options)
    assert Result(calibrated).ids().tolist() == Result(combined).ids().tolist() == IDS.tolist()


@pytest.mark.parametrize("option", ["id", "pdf", "table", "weight", "point", "error"])
def test_an_option_that_names_nothing_is_refused(option):
    with pytest.raises(Refusal, match="'absent'"):
        loss(POINTS, **{option: "absent"})


@pytest.mark.parametrize("options", [{"grid": "0,6,0.02"}, {"ids": IDS[::-1]}, {"error": "width"}])
def test_an_option_that_a_file_does_not_need_is_mentioned(options):
    result = Result({"id": IDS, "pdf": PDF, "zgrid": GRID, "width": Z}, ReadOptions(**options))
    assert f"--{next(iter(options))} is not used" in result.describe()


def test_what_the_user_says_overrules_the_file():
    result = {"id": IDS[::-1], "pdf": PDF[::-1], "mine": PDF, "zgrid": 2 * GRID}
    summaries = phatz.summarize(result, pdf="mine", grid=GRID, id="none", ids=IDS)
    assert summaries.id.tolist() == IDS.tolist()
    assert summaries.photoz_mode.to_numpy() == pytest.approx(ESTIMATE, abs=0.005)


@pytest.mark.parametrize(
    "unreadable", [{"PHZ_PDF": PDF}, {"pdf_name": ["spline"]}, {"pdf": np.log(PDF + 1e-9) - 1, "zgrid": GRID}]
)
def test_a_named_estimate_needs_no_readable_pdf(unreadable, caplog):
    with caplog.at_level(logging.INFO, "phatz"):
        assert loss({"id": IDS, "MEDIAN_Z": ESTIMATE, **unreadable}, point="MEDIAN_Z") == expected_loss()
    assert "the PDFs are not read" in caplog.text


@pytest.mark.parametrize("name", ["pzbins", "nodes"])
def test_a_grid_in_every_row_is_found_under_any_name(name):
    summaries = phatz.summarize({"id": IDS, "pzpdf": PDF, name: np.tile(GRID, (COUNT, 1))})
    assert summaries.photoz_mode.to_numpy() == pytest.approx(ESTIMATE, abs=0.005)


@pytest.mark.parametrize("vectors", [{"chi2_z": 1 - PDF}, {"cdf": PDF.cumsum(axis=1)}, {"a": PDF, "b": PDF}])
def test_other_vectors_on_the_grid_are_not_taken_for_pdfs(vectors):
    assert not Result({"id": IDS, "z_phot": ESTIMATE, "zgrid": GRID, **vectors}).has_pdfs


def test_rails_estimate_is_zmode_whatever_else_it_adds():
    ensemble = {"pdf_name": ["interp"], "xvals": GRID[None], "yvals": PDF, "id": IDS, "zbest": Z, "zmode": ESTIMATE}
    assert Result(ensemble).point == "zmode"


def test_one_odd_row_does_not_turn_probabilities_into_densities():
    grid = np.geomspace(1, 5, 200) - 1
    values = np.tile(np.exp(-0.5 * ((grid - 2) / 0.4) ** 2) * np.gradient(grid), (COUNT, 1))
    values /= values.sum(axis=1, keepdims=True)
    values[:2] *= [[0.95], [0.3]]
    assert phatz.summarize({"id": IDS, "pdf": values}, grid=grid).photoz_mean.to_numpy() == pytest.approx(2, abs=1e-3)


def test_a_result_with_no_ids_is_summarised_in_order_and_gets_none():
    summaries = phatz.summarize({"pdf": PDF, "zgrid": GRID})
    assert "id" not in summaries
    assert summaries.row.tolist() == list(range(COUNT))
    assert summaries.photoz_mode.to_numpy() == pytest.approx(ESTIMATE, abs=0.005)


@pytest.mark.parametrize("suffix", ["csv", "fits", "hdf5", "parquet"])
def test_training_objects_are_left_out_unless_the_cut_names_them(tmp_path, suffix, caplog):
    path = tmp_path / f"a.{suffix}"
    write_result(path, [ResultRows(IDS, {"z_phot": ESTIMATE, "in_training": IDS <= 50, "novelty": Z})])
    with caplog.at_level(logging.INFO, "phatz"):
        assert loss(path) == expected_loss(IDS > 50)
    assert "50 objects are left out" in caplog.text
    assert loss(path, where="novelty < 1") == expected_loss((IDS > 50) & (Z < 1))
    assert loss(path, where="in_training") == expected_loss(IDS <= 50)
    with pytest.raises(Refusal, match="trained on every object"):
        loss(path, TRUTH[:50])


def test_what_is_made_from_a_result_keeps_its_marks(tmp_path):
    first = {"id": IDS, "pdf": PDF, "zgrid": GRID, "in_training": IDS <= 20, "novelty": Z}
    second = {**first, "in_training": IDS > 190, "novelty": np.ones(COUNT)}
    kept = phatz.summarize(first, where="novelty < 1 and photoz_best > 0.3")
    assert kept.id.tolist() == IDS[(Z < 1) & (phatz.summarize(first).photoz_best > 0.3)].tolist()
    assert kept.in_training.tolist() == (kept.id <= 20).tolist()
    both = pd.read_parquet(phatz.combine([first, second], tmp_path / "a.parquet", learn=[first, second], truth=TRUTH))
    assert both.in_training.tolist() == ((IDS <= 20) | (IDS > 190)).tolist()
    assert both.novelty.to_numpy() == pytest.approx(np.maximum(Z, 1))


def test_our_ensemble_has_what_rail_reads_and_keeps_its_own_estimate(tmp_path):
    result, _ = gaussian_pdfs(5)
    write_result(tmp_path / "a.hdf5", [ResultRows(result["id"], {"z_phot": np.ones(5)}, result["pdf"], GRID)])
    with h5py.File(tmp_path / "a.hdf5") as file:
        assert file["ancil/object_id"][()].tolist() == result["id"].tolist()
        assert file["ancil/zmode"][()].tolist() == GRID[result["pdf"].argmax(axis=1)].tolist()
    assert Result(tmp_path / "a.hdf5").point == "z_phot"


@pytest.mark.parametrize("suffix", ["fits", "hdf5", "parquet"])
def test_a_result_records_what_made_it(tmp_path, suffix):
    made_by = {"code": "né", "settings": {"k": 9, "note": "long " * 40}, "seed": 3, "training": "ab" * 32}
    write_result(tmp_path / f"a.{suffix}", [ResultRows(IDS, {"z_phot": Z}, PDF, GRID)], Provenance(**made_by))
    assert json.loads(Result(tmp_path / f"a.{suffix}").made_by) == made_by


def test_a_file_that_is_its_own_truth_is_weighted_alike_with_ids_and_without():
    table = survey(rows=300).assign(z_phot=lambda table: table.z_spec + 0.02 * (table.mag_g - 24))
    target = table[table.mag_g > 23.5].drop(columns=["z_spec", "z_phot"])
    bare = table.drop(columns="id")
    weighted, numbered = (phatz.score(each, each, weight_to=target)["hsc.loss"].iloc[0] for each in (table, bare))
    assert numbered == pytest.approx(weighted, rel=0.02)
    assert weighted != pytest.approx(phatz.score(table, table)["hsc.loss"].iloc[0], rel=0.1)


def test_negative_placeholders_get_one_note():
    z, notes = true_redshifts(np.array([0.5, -0.001, -0.2, -0.3, -0.4, -0.5]), "z", "the truth")
    assert np.isfinite(z).tolist() == [True, True, False, False, False, False]
    assert notes == ["4 rows with the placeholder redshift -0.5, -0.4, -0.3 and more are left out"]
