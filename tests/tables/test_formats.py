"""Each format as its own library writes it."""

import bz2
import os
import pickle

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits, votable
from astropy.table import Table

import phatz
from phatz import Refusal
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.tables.read import open_table, open_tables
from support import GRID

IDS = np.array([7, 3, 12])
Z = np.array([0.5, 1.25, 2.0])
EXPECTED = dict(zip(IDS.tolist(), Z.tolist(), strict=True))
POINTS = Table({"id": IDS, "z_phot": Z})
PDF = np.exp(-0.5 * ((GRID - Z[:, None]) / 0.1) ** 2)


def loaded(source, **options):
    return [chunk.load() for chunk in Result(source, ReadOptions(**options)).chunks()]


def points(source, **options):
    chunks = loaded(source, **options)
    return {i: z for chunk in chunks for i, z in zip(chunk.ids.tolist(), chunk.z.tolist(), strict=True)}


def means(source, **options):
    return points(source, point="mean", **options)


def write_fits(path, *hdus, **cards):
    hdus = [fits.table_to_hdu(hdu) if isinstance(hdu, Table) else hdu for hdu in hdus]
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(cards)), *hdus]).writeto(path)
    return path


def test_each_fits_table_has_its_own_ids(tmp_path):
    path = write_fits(tmp_path / "a.fits", Table({"id": IDS[::-1], "ra": Z}), Table({"OBJID": IDS, "z_phot": Z}))
    assert points(path) == EXPECTED
    assert Result(path).reading.unused == ["1/id", "1/ra"]


def test_fits_tables_with_the_same_ids_are_one(tmp_path):
    path = write_fits(tmp_path / "a.fits", POINTS, Table({"id": IDS, "pdf": PDF}), fits.ImageHDU(GRID, name="ZGRID"))
    assert Result(path).point == "z_phot"
    assert means(path) == pytest.approx(EXPECTED)


@pytest.mark.parametrize("choice", ["2", "new"])
def test_of_several_results_in_a_file_one_is_chosen_by_name_or_number(tmp_path, choice):
    old = Table({"id": IDS, "z_phot": Z + 1}, meta={"EXTNAME": "OLD"})
    path = write_fits(tmp_path / "a.fits", old, Table(POINTS, meta={"EXTNAME": "NEW"}))
    with pytest.raises(Refusal, match=r"1 OLD.*2 NEW.*--table"):
        points(path)
    with pytest.raises(Refusal, match="no table 'other'"):
        open_table(path, table="other")
    assert points(path, table=choice) == EXPECTED


def test_of_several_votables_one_is_chosen(tmp_path):
    file = votable.from_table(Table({"id": IDS, "z_phot": Z + 1}))
    file.resources[0].tables.append(votable.tree.TableElement.from_table(file, POINTS))
    file.to_xml(str(tmp_path / "a.vot"))
    with pytest.raises(Refusal, match="--table"):
        points(tmp_path / "a.vot")
    assert points(tmp_path / "a.vot", table="2") == EXPECTED


def test_of_several_ensembles_one_is_chosen(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        for name, pdf in (("first", PDF[::-1]), ("second", PDF)):
            parts = {"meta/pdf_name": [b"interp"], "meta/xvals": [GRID], "data/yvals": pdf, "ancil/id": IDS}
            file.create_group(name).update(parts)
    with pytest.raises(Refusal, match=r"first.*second.*--table"):
        means(tmp_path / "a.hdf5")
    assert means(tmp_path / "a.hdf5", table="second") == pytest.approx(EXPECTED)


def test_a_fits_header_describes_its_own_extension_alone(tmp_path):
    image = fits.ImageHDU(np.zeros((9, 9)), fits.Header({"CRVAL1": 0.5, "CDELT1": 0.02}), name="STAMP")
    table = Table({"id": IDS, "pdf": PDF})
    with pytest.raises(Refusal, match="no redshift grid"):
        means(write_fits(tmp_path / "a.fits", table, image))
    path = write_fits(tmp_path / "b.fits", table, image, Z_MIN=0, Z_MAX=3, DELTA_Z=0.01)
    assert means(path) == pytest.approx(EXPECTED)


@pytest.mark.parametrize("cards", [{"CRVAL1": -0.01}, {"CRVAL1": 0.0, "CRPIX1": 1}])
def test_the_reference_pixel_is_zero_unless_stated(tmp_path, cards):
    image = fits.ImageHDU(PDF, fits.Header({"CDELT1": 0.01, **cards}), name="PDF")
    assert means(write_fits(tmp_path / "a.fits", Table({"id": IDS}), image)) == pytest.approx(EXPECTED)


def test_a_null_is_the_stored_integer_before_scaling(tmp_path):
    hdu = fits.table_to_hdu(Table({"id": IDS, "z_phot": np.array([2, 500, 2000], "i2")}))
    path = write_fits(tmp_path / "a.fits", hdu)
    with fits.open(path, "update") as hdus:
        hdus[1].header.update(TNULL2=2, TSCAL2=0.001)
    np.testing.assert_allclose(list(points(path).values()), [np.nan, 0.5, 2])


def test_a_compressed_image_is_read(tmp_path):
    image = fits.CompImageHDU(np.tile(PDF, (40, 1)), name="PDF", compression_type="GZIP_1", quantize_level=0)
    path = write_fits(tmp_path / "a.fits", Table({"id": np.arange(120)}), image)
    assert list(means(path, grid=GRID).values()) == pytest.approx(np.tile(Z, 40))


def test_a_fits_file_cut_off_in_a_later_header_is_refused(tmp_path):
    path = write_fits(tmp_path / "a.fits", POINTS, fits.ImageHDU(PDF, name="PDF"))
    path.write_bytes(path.read_bytes()[: 3 * 2880 + 500])
    with pytest.raises(Refusal, match="truncated"):
        points(path)


def test_a_grid_in_a_fits_comment_is_found_among_those_of_other_quantities(tmp_path):
    hdu = fits.table_to_hdu(Table({"ID": IDS, "EBV-1D-PDF": PDF[::-1], "Z-1D-PDF": PDF}))
    for name, grid in (("EBV", GRID / 10), ("Z", GRID)):
        hdu.header.add_comment(f"{name}-BINS : {{{','.join(f'{node:g}' for node in grid)}}}")
    assert means(write_fits(tmp_path / "a.fits", hdu)) == pytest.approx(EXPECTED)


@pytest.mark.parametrize("form", ["ascii.mrt", "ascii.ipac"])
def test_journal_and_ipac_tables_are_read_with_their_units(tmp_path, form):
    Table({**POINTS, "flux": Z}, units={"flux": "mJy"}).write(tmp_path / "a.txt", format=form)
    assert points(tmp_path / "a.txt") == EXPECTED
    assert open_table(tmp_path / "a.txt").require("flux").unit == "mJy"


@pytest.mark.parametrize(("name", "options"), [("a.parquet", {}), ("a.h5", {"path": "t", "serialize_meta": True})])
def test_astropys_units_and_metadata_are_read(tmp_path, name, options):
    Table({"id": IDS, "pdf": PDF, "f": Z}, units={"f": "nJy"}, meta={"zgrid": GRID}).write(tmp_path / name, **options)
    assert open_table(tmp_path / name).require("f").unit == "nJy"
    assert means(tmp_path / name) == pytest.approx(EXPECTED)


def test_a_grid_in_a_datasets_attributes_or_a_dataframes_is_read(tmp_path):
    Table({"id": IDS, "pdf": PDF}, meta={"zgrid": GRID}).write(tmp_path / "a.h5", path="t")
    frame = pd.DataFrame({"id": IDS, "pdf": list(PDF)})
    frame.attrs["zgrid"] = GRID.tolist()
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (tmp_path / "a.h5", frame, tmp_path / "a.parquet"):
        assert means(source) == pytest.approx(EXPECTED)


def test_an_index_that_pandas_stores_as_a_range_is_a_column(tmp_path):
    pd.DataFrame({"z_phot": Z}, pd.RangeIndex(5, 11, 2, name="id")).to_parquet(tmp_path / "a.parquet", row_group_size=2)
    assert points(tmp_path / "a.parquet") == {5: 0.5, 7: 1.25, 9: 2.0}


@pytest.mark.parametrize(
    "cell",
    [lambda y: {"xvals": GRID, "yvals": y}, lambda y: [{"z": z, "pdf": p} for z, p in zip(GRID, y, strict=True)]],
)
def test_nested_parquet_is_read(tmp_path, cell):
    pq.write_table(pa.table({"id": IDS, "fit": list(map(cell, PDF))}), tmp_path / "a.parquet")
    assert means(tmp_path / "a.parquet") == pytest.approx(EXPECTED)


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
def test_the_keys_of_partitions_are_columns_but_the_folders_above_are_not(tmp_path, pattern):
    folder = tmp_path / "run=3" / "result"
    POINTS.to_pandas().assign(tract=[1, 2, 1]).to_parquet(folder, partition_cols=["tract"])
    assert phatz.score(folder / pattern, {"id": IDS, "redshift": Z}, where="tract == 1").objects.item() == 2
    assert next(open_tables(folder / pattern)).names() == "id, z_phot, tract"


def test_a_hats_catalogue_is_its_partitions(tmp_path):
    (place := tmp_path / "dataset" / "Norder=0" / "Dir=0").mkdir(parents=True)
    for pixel, rows in enumerate([POINTS[:1], POINTS[1:]]):
        rows.to_pandas().to_parquet(place / f"Npix={pixel}.parquet")
    (tmp_path / "properties").write_text("hats_nrows=3\n")
    (tmp_path / "partition_info.csv").write_text("Norder,Npix\n0,0\n0,1\n")
    assert points(tmp_path) == EXPECTED


def write_fixed(group, index, blocks):
    """As pandas's to_hdf does by default. `blocks` maps names to an array of numbers, or to pickled bytes."""
    group.attrs.update(pandas_type=np.bytes_("frame"), nblocks=len(blocks))
    group["axis1"] = index[1]
    group["axis1"].attrs["name"] = np.bytes_(index[0] or "N.")
    for number, (names, values) in enumerate(blocks.items()):
        group[f"block{number}_items"] = np.array(names, "S")
        if isinstance(values, bytes):
            block = group.create_dataset(f"block{number}_values", (1,), h5py.vlen_dtype("u1"))
            block[0] = np.frombuffer(values, "u1")
        else:
            group[f"block{number}_values"] = values


def pickled(*columns, protocol=5):
    return pickle.dumps(np.array([np.fromiter(column, object) for column in columns]).T, protocol)


def test_pandass_fixed_hdf5_is_read_with_its_index(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        write_fixed(file.create_group("df"), ("id", IDS), {("z_err", "z_phot"): np.c_[Z / 10, Z]})
    assert points(tmp_path / "a.h5") == EXPECTED


def test_true_and_false_are_read_as_pytables_stores_them(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"id": IDS, "z_phot": Z})
        marks = h5py.h5d.create(file.id, b"good", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((3,)))
        marks.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([1, 0, 1], "u1"), h5py.h5t.STD_B8LE)
    assert Result(tmp_path / "a.h5").column("good")[1].tolist() == [1, 0, 1]


def test_pandass_hdf5_table_is_read(tmp_path):
    rows = np.rec.fromarrays([IDS, np.c_[Z / 10, Z]], dtype=[("index", int), ("values_block_0", float, 2)])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["df/table"] = rows
        file["df/_i_table/index/sorted"] = np.zeros((0, 10**6))
        file["df"].attrs["pandas_type"] = np.bytes_("frame_table")
        file["df"].attrs["info"] = np.bytes_(pickle.dumps({"index": {"index_name": "id"}}, 0))
        file["df"].attrs["values_cols"] = np.bytes_(pickle.dumps(["values_block_0"], 0))
        file["df/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(["z_err", "z_phot"], 0))
    assert points(tmp_path / "a.h5") == EXPECTED


@pytest.mark.parametrize("protocol", [4, 5])
def test_qps_h5_is_read(tmp_path, protocol):
    rows = (None, np.arange(3))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        meta = pickled([b"interp"], [GRID], protocol=protocol)
        write_fixed(file.create_group("meta"), (None, [0]), {("pdf_name", "xvals"): meta})
        write_fixed(file.create_group("data"), rows, {("yvals",): pickled(PDF, protocol=protocol)})
        write_fixed(file.create_group("ancil"), rows, {("id", "field"): pickled(map(str, IDS), "abc")})
    assert means(tmp_path / "a.h5") == pytest.approx(EXPECTED)


def test_a_pickle_in_hdf5_runs_nothing(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with h5py.File(tmp_path / "a.h5", "w") as file:
        write_fixed(file.create_group("df"), ("id", IDS[:1]), {("z_phot",): pickled([MakesAFolder()])})
    with pytest.raises(Refusal, match=r"mkdir.*to_parquet"):
        points(tmp_path / "a.h5")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "header",
    [
        "# 0 ID name\n# 1 MAG magnitudes\n# 3 Z_PHOT redshift\n",
        "# Output format #\n#  IDENT   1 , MAG_OBS()   2 ,\n#  Z_BEST   4 ,\n####\n",
        "# Format:\n# IDENT 1 MAG_OBS()2-3 Z_BEST 4 STRING_INPUT 5\n",
        "# 1 id\n# 2 zml\n# 3 zspec\n# 4 zb\n",
    ],
)
def test_headers_that_number_their_columns_are_read(tmp_path, header):
    (tmp_path / "a.out").write_text(header + "".join(f"{i} 2.1 2.2 {z}\n" for i, z in EXPECTED.items()))
    assert points(tmp_path / "a.out") == EXPECTED


def test_a_long_header_is_read_up_to_a_stated_limit(tmp_path):
    (tmp_path / "a.csv").write_text("# a remark\n" * 3000 + "id,z_phot\n7,0.5\n")
    assert points(tmp_path / "a.csv") == {7: 0.5}
    (tmp_path / "a.csv").write_text("id,z_phot\n" + "# a remark\n" * 3000 + "7,0.5\n")
    assert points(tmp_path / "a.csv") == {7: 0.5}
    (tmp_path / "a.csv").write_text("# a remark\n" * 30_000 + "id,z_phot\n7,0.5\n")
    with pytest.raises(Refusal, match="limit of 25,000 comments"):
        points(tmp_path / "a.csv")


def test_bpzs_pdfs_are_read_on_the_grid_in_their_comment(tmp_path):
    np.savetxt(
        tmp_path / "a.probs", np.c_[IDS, PDF], "%g", header="ID  p_bayes(z)  where z=arange(0.0000,3.0100,0.0100)"
    )
    assert means(tmp_path / "a.probs") == pytest.approx(EXPECTED)


def test_annz2s_pdfs_are_read_and_chosen_by_the_start_of_their_names(tmp_path):
    names = [f"F:ANNZ_PDF_{kind}_{node}" for kind in (0, 1) for node in range(len(GRID))]
    np.savetxt(tmp_path / "a.csv", np.c_[PDF[::-1], PDF], "%.6e", ",", header=";".join(names), comments="#")
    with pytest.raises(Refusal, match=r"F:ANNZ_PDF_0_, F:ANNZ_PDF_1_.*--pdf"):
        means(tmp_path / "a.csv", ids=IDS, grid=GRID)
    assert means(tmp_path / "a.csv", ids=IDS, grid=GRID, pdf="ANNZ_PDF_1") == pytest.approx(EXPECTED)


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_csv_of_thousands_of_pdf_columns_is_read(tmp_path, quote):
    grid = np.linspace(0, 7, 7001)
    rows = np.c_[IDS, np.exp(-0.5 * ((grid - Z[:, None]) / 0.05) ** 2)]
    header = ",".join(["id", *(f"p{node:.3f}" for node in grid)])
    np.savetxt(tmp_path / "a.csv", rows, [f"{quote}%d{quote}"] + ["%.18e"] * 7001, ",", header=header, comments="")
    assert means(tmp_path / "a.csv") == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("name", "write", "remedy"),
    [
        ("a.feather", POINTS.to_pandas().to_feather, "read_feather"),
        ("a.json", POINTS.to_pandas().to_json, "read_json"),
        ("a.npy", lambda path: np.save(path, Z), "numpy.load"),
        ("a.npz", lambda path: np.savez(path, z=Z), "numpy.load"),
        ("a.bz2", lambda path: path.write_bytes(bz2.compress(b"id,z_phot\n1,0.5\n")), "bunzip2"),
        ("a.pz", np.array([301, 3], "i4").tofile, "EAZY.*zout"),
    ],
)
def test_a_format_that_is_not_read_is_named_and_never_called_damaged(tmp_path, name, write, remedy):
    write(tmp_path / name)
    with pytest.raises(Refusal, match=remedy) as refusal:
        points(tmp_path / name)
    assert "damaged" not in str(refusal.value).replace(str(tmp_path), "")
