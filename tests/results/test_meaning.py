"""What a result's columns mean."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

import phatz
from phatz import Refusal
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.write import ResultRows, write_result
from support import GRID, gaussian_pdfs, shared

TRUTH = {"id": [17240, 2**53 + 1, 2**53], "redshift": [0.5, 1.0, 2.0]}


def loaded(source, **options):
    return next(Result(source, ReadOptions(**options)).chunks()).load()


def loss(result, truth=TRUTH, **options):
    return phatz.score(result, truth, **options)["hsc.loss"].item()


@pytest.mark.parametrize("spelling", [17240, "17240", " 17240.0", "1.724e4", b"017240"])
def test_ids_match_exactly_however_they_are_spelt(spelling):
    assert loss({"id": np.array([2**53, spelling, 2**53 + 1], object), "z_phot": [2.0, 0.5, 1.0]}) == 0


def test_names_and_ids_beyond_64_bits_are_ids():
    ids = np.array(["NGC 12", 2**70, "ngc 12"], object)
    assert loss({"id": ids[::-1], "z_phot": [3.0, 2, 1]}, {"id": ids, "redshift": [1.0, 2, 3]}) == 0


@pytest.mark.parametrize(
    "ids",
    [
        np.array([1.0, 2.0**53]),
        np.array([1, 2**24 + 2], "f4"),
        np.array(["1", "9.0072E+15"]),
        np.array(["1", "1.23457E+11"]),
    ],
)
def test_ids_that_a_float_has_rounded_are_refused(ids):
    with pytest.raises(Refusal, match="lost their last digits"):
        loaded({"id": ids, "z_phot": [1.0, 2.0]})


def test_a_repeated_id_is_refused_with_an_example_even_across_files(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("id,z_phot\n17240,0.5\n")
    with pytest.raises(Refusal, match=r"repeats ids, such as 17240"):
        loss(tmp_path)


def test_rows_are_never_paired_by_position_unless_ids_are_given():
    result = {"z_phot": [2.0, 0.5, 1.0]}
    with pytest.raises(Refusal, match="--ids"):
        loss(result)
    assert loss(result, ids={"id": [2**53, 17240, 2**53 + 1]}) == 0
    for ids in ([17240, 1], [17240, 1, 2, 3]):
        with pytest.raises(Refusal, match=r"3 rows, but --ids gives"):
            loss(result, ids=ids)


def test_ids_that_the_truth_lacks_are_counted_and_none_in_common_is_refused():
    (card,) = phatz.evaluate({"id": [17240, 5], "z_phot": [0.5, 1.0]}, TRUTH)
    assert (card.objects, card.missing, card.ignored) == (3, 2, 1)
    with pytest.raises(Refusal, match="no id in common"):
        loss({"id": [5], "z_phot": [1.0]})


def test_placeholders_are_no_prediction_and_no_truth():
    values = [np.nan, np.inf, -1, -99, 99, -0.003]
    assert np.isfinite(loaded({"id": range(6), "z_phot": values}).z).tolist() == [False] * 5 + [True]
    (card,) = phatz.evaluate({"id": range(6), "z_phot": np.ones(6)}, {"id": range(6), "redshift": values})
    assert card.objects == 1


@pytest.mark.parametrize("name", ["Z_BEST", "z_phot", "z_peak", "Z_B", "zmode", "photoz_best"])
def test_the_codes_own_main_estimate_is_used(name):
    assert Result({"id": [1], "z_spec": [1.0], "z_ml": [2.0], name: [3.0], "z_med": [4.0]}).point == name


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["z_spec"], "no estimated redshift"),
        (["z_mean", "z_ml"], "z_mean, z_ml.*--point"),
        (["z_phot", "z_peak"], "z_phot, z_peak"),
        (["g", "r", "z"], "no estimated"),
    ],
)
def test_an_unclear_estimate_is_refused_with_the_candidates(names, cause):
    with pytest.raises(Refusal, match=cause):
        Result({"id": [1], **{name: [1.0] for name in names}})


def write_qp(path, name, meta, data):
    with h5py.File(path, "w") as file:
        for key, value in {"meta/pdf_name": [name.encode()], "ancil/id": [1, 2], **meta, **data}.items():
            file[key] = value
    return path


def hsc_with_bins(path, pdf):
    tables = [Table({"object_id": [1, 2], "P(z)": pdf}), Table({"BINS": GRID})]
    fits.HDUList([fits.PrimaryHDU(), *map(fits.table_to_hdu, tables)]).writeto(path)
    return path


def ours(path, pdf):
    write_result(path, [ResultRows(np.array([1, 2]), {}, pdf, GRID)])
    return path


CENTRES = np.array([[0.7], [1.9]])
PDF = np.exp(-0.5 * ((GRID - CENTRES) / 0.1) ** 2)
PACKED = {"meta/xvals": [GRID], "meta/log_floor": [-3.0]}
FORMS = {
    "named by redshift": lambda _: {
        "id": [1, 2],
        **{f"P{z:.2f}": column for z, column in reversed(list(zip(GRID, PDF.T, strict=True)))},
    },
    "cells of a DataFrame": lambda _: pd.DataFrame({"id": [1, 2], "pz": list(PDF), "zgrid": [GRID, GRID]}),
    "header": lambda _: Table({"ID": [1, 2], "PDF": PDF}, meta={"Z_MIN": 0, "Z_MAX": 3, "DELTA_Z": 0.01}),
    "second table": lambda folder: hsc_with_bins(folder / "a.fits", PDF),
    "packed linear": lambda folder: write_qp(
        folder / "a.h5",
        "packed_interp",
        PACKED | {"meta/packing_type": [0]},
        {"data/ypacked": np.round(255 * PDF).astype("u1")},
    ),
    "packed log": lambda folder: write_qp(
        folder / "a.h5",
        "packed_interp",
        PACKED | {"meta/packing_type": [1]},
        {"data/ypacked": np.round(255 * (1 + np.log10(PDF.clip(1e-3)) / 3)).astype("u1")},
    ),
    "unnormalised mixture": lambda folder: write_qp(
        folder / "a.h5",
        "mixmod",
        {},
        {"data/weights": [[5.0, 5]] * 2, "data/means": CENTRES * [1, 1], "data/stds": [[0.1, 0.1]] * 2},
    ),
    **{
        suffix: lambda folder, suffix=suffix: ours(folder / f"a.{suffix}", PDF)
        for suffix in ("hdf5", "fits", "parquet")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_pdf_is_read_on_its_own_grid(tmp_path, form):
    pdfs = loaded(FORMS[form](tmp_path)).pdfs
    assert pdfs.mean() == pytest.approx(CENTRES[:, 0], abs=1e-4)
    assert pdfs.spread(pdfs.mean()) == pytest.approx(0.1, abs=1e-3)


def test_a_point_estimate_with_an_error_is_a_gaussian_only_when_asked_for():
    table = {"id": [1], "z_phot": [1.0], "z_err": [0.1]}
    assert loaded(table).pdfs is None
    assert loaded(table, error="z_err").pdfs.pit(np.array([1.1])) == pytest.approx(0.8413, abs=1e-4)


@pytest.mark.parametrize(
    "table", [{"id": [1, 2], "pdf": PDF}, {"id": [1, 2], **{f"p{n}": column for n, column in enumerate(PDF.T)}}]
)
def test_pdfs_with_no_grid_need_one(table):
    with pytest.raises(Refusal, match="--grid START,STOP,STEP"):
        loaded(table)
    with pytest.raises(Refusal, match="301 values, but the grid has 401"):
        loaded(table, grid="0,4,0.01")
    assert loaded(table, grid="0,3,0.01").pdfs.mode() == pytest.approx([0.7, 1.9])


@pytest.mark.parametrize("probabilities", [False, True])
def test_probabilities_on_an_uneven_grid_are_told_from_densities(probabilities):
    grid = np.geomspace(1, 5, 300) - 1
    values = np.exp(-0.5 * ((grid - 2) / 0.4) ** 2) * (np.gradient(grid) if probabilities else 1)
    values /= values.sum() if probabilities else np.trapezoid(values, grid)
    assert loaded({"id": [1], "pdf": values[None]}, grid=grid).pdfs.mean() == pytest.approx(2, abs=1e-3)


def test_log_probabilities_are_refused():
    with pytest.raises(Refusal, match="log-probabilities"):
        loss({"id": [17240, 2], "z_phot": [1.0, 1.0], "pdf": np.log(PDF + 1e-9) - 1}, grid=GRID)


def test_eazy_pys_chi2_is_not_taken_for_its_pdfs_unless_asked_for():
    table = {"id": [1, 2], "ZBEST": [0.7, 1.9], "CHI2": ((GRID - CENTRES) / 0.1) ** 2, "ZGRID": GRID}
    with pytest.raises(Refusal, match=r"CHI2.*does not give its PDFs.*--pdf CHI2"):
        phatz.summarize(table)
    assert "point estimate: ZBEST; PDFs: none; the PDFs are not read" in Result(table).describe()
    assert loaded(table, pdf="CHI2").pdfs.spread(CENTRES[:, 0]) == pytest.approx(0.1, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "twin"), [("interp.fits", "interp.hdf5"), ("mixmoddata.pq", "mixmod.hdf5"), ("mixmod.pq", "mixmod.hdf5")]
)
def test_qps_other_formats_score_as_its_hdf5(name, twin):
    folder = shared("peer-outputs")
    first, second = phatz.score([folder / "qp" / name, folder / "qp" / twin], folder / "truth.csv")["pdf.crps"]
    assert first == second


def test_real_hsc_pdfs_are_read():
    summaries = phatz.summarize(shared("data/coldpress/examples/hsc_sample.fits"))
    table = Table.read(shared("data/coldpress/examples/hsc_sample.fits"))
    pdf = np.asarray(table["PDF"], float)
    grid = np.linspace(0, 7, 701)
    assert summaries.id.tolist() == table["ID"].tolist()
    np.testing.assert_allclose(summaries.photoz_mean, np.trapezoid(pdf * grid) / np.trapezoid(pdf), atol=0.004)


def test_a_result_from_a_later_release_is_refused(tmp_path):
    with h5py.File(ours(tmp_path / "a.hdf5", PDF), "a") as file:
        file.attrs["phatz_format"] = 2
    with pytest.raises(Refusal, match="Upgrade phatz"):
        loaded(tmp_path / "a.hdf5")


def test_many_files_are_one_result_and_separate_arguments_are_not(tmp_path):
    result, truth = gaussian_pdfs(90)
    for index, rows in enumerate(np.split(np.arange(90), 3)):
        write_result(tmp_path / f"tract_{index}.fits", [ResultRows(result["id"][rows], {}, result["pdf"][rows], GRID)])
    (tmp_path / "notes.json").write_text(json.dumps({}))
    assert (
        loss(tmp_path, truth) == loss(tmp_path / "tract_*.fits", truth) == pytest.approx(loss(result, truth, grid=GRID))
    )
    with pytest.raises(Refusal, match=r"share no id.*glob in quotes"):
        phatz.score(sorted(tmp_path.glob("*.fits")), truth)


def test_names_that_begin_like_a_header_are_rows(tmp_path):
    (tmp_path / "a.csv").write_text("id,z_phot\nID_1,0.5\nID_2,1.5\n")
    assert loaded(tmp_path / "a.csv").ids.tolist() == ["ID_1", "ID_2"]


def test_a_spectrum_beside_a_point_estimate_is_not_a_pdf():
    assert loaded({"id": [1, 2], "z_phot": [1.0, 2.0], "model": PDF}).pdfs is None
    assert loaded({"id": [1, 2], "anything": PDF}, grid=GRID).pdfs is not None


@pytest.mark.parametrize("before", [{}, {"tract": 9813}])
@pytest.mark.parametrize("index", [False, True])
def test_columns_named_by_bare_redshifts_are_read_whatever_comes_before_the_ids(tmp_path, index, before):
    result, truth = gaussian_pdfs(50)
    nodes = {f"{z:.2f}": values for z, values in zip(GRID, result["pdf"].T, strict=True)}
    pd.DataFrame({**before, "id": result["id"], **nodes}).to_csv(tmp_path / "wide.csv", index=index)
    expected = phatz.score(result, truth, grid=GRID)["pdf.crps"].iloc[0]
    assert phatz.score(tmp_path / "wide.csv", truth)["pdf.crps"].iloc[0] == pytest.approx(expected)


def test_cumulative_pdfs_and_lists_in_a_csv_are_refused_by_name(tmp_path):
    result, truth = gaussian_pdfs(50)
    cumulative = result["pdf"].cumsum(axis=1) / result["pdf"].sum(axis=1, keepdims=True)
    with pytest.raises(Refusal, match="cumulative"):
        phatz.score({**result, "pdf": cumulative}, truth, grid=GRID)
    pd.DataFrame({"id": result["id"], "pdf": result["pdf"].tolist()}).to_csv(tmp_path / "lists.csv", index=False)
    with pytest.raises(Refusal, match="PDFs as text"):
        phatz.score(tmp_path / "lists.csv", truth, grid=GRID)
