import gzip

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

from phatz import Refusal
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.tables.read import open_table
from phatz.tables.table import Limits
from phatz.tables.write import write_table

EXPECTED = {17240: 0.5, 3: 1.25, 99: -0.003}
FRAME = pd.DataFrame({"id": list(EXPECTED), "z_phot": list(EXPECTED.values())})


def points(source, **options):
    return {
        i: z
        for chunk in Result(source, **options).chunks()
        for i, z in zip(chunk.ids.tolist(), chunk.point.tolist(), strict=True)
    }


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "result.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "text",
    [
        "id,z_phot\n17240,0.5\n3,1.25\n99,-0.003\n",
        "id\tz_phot\n17240\t0.5\n3\t1.25\n99\t-0.003",
        "  id    z_phot\n17240   0.5  # checked\n    3\t1.25\n   99  -0.003\n",
        "# made by me\n# id z_phot\n# EAZY 2015-05-08\n17240 0.5\n3 1.25\n# more\n99 -0.003\n",
        "#   1 NUMBER  Running number\n#   2 FLUX_APER  Flux\n#   4 Z_PHOT  Redshift\n17240 1 2 0.5\n3 1 2 1.25\n"
        "99 1 2 -0.003\n",
        "My results,\n,\nid,z_phot\n17240,0.5\n\n3,1.25\n,\n99,-0.003\n\n",
        "Photometric redshifts\n# id z_phot\n17240 0.5\n3 1.25\n99 -0.003\n",
        "Run 2027\nid z_phot\n17240 0.5\n3 1.25\n99 -0.003\n",
        "\ufeffid,z_phot\r\n17240,0.5\r\n3,1.25\r\n99,-0.003\r\n",
        "id,z_phot\r17240,0.5\r3,1.25\r99,-0.003\r",
        "sep=;\nid;z_phot\n17240;0,5\n3;1,25\n99;-0,003\n",
        'id,z_phot\n"17,240","0,5"\n3,"1,25"\n99,"-0,003"\n',
        " ID , Z_Phot \n17240 , 0.5\n3 , 1.25\n99 , −0.003\n",
        "17240 0.5\n3 1.25\n99 -0.003\n",
        "# object id and photometric redshift\n17240 0.5\n3 1.25\n99 -0.003\n",
        "# my results\n17240,0.5\n3,1.25\n99,-0.003\n",
        ",id,z_phot,\n0,17240,0.5,\n1,3,1.25,\n2,99,-0.003,\n",
        "id z_phot\n-- ------\n17240 5.0D-01\n3 1.25\n99 -3e-3\n",
        "id,z_phot\n17240,0.5\nid,z_phot\n3,1.25\n99,-0.003\n",
        'id,note,z_phot\n17240,"two\nlines",0.5\n3,"a, b",1.25\n99,5" seeing,-0.003\n',
        '"id","z_phot"\n"17240.0","0.5"\n"3","1.25"\n"9.9e1","-0.003"\n',
    ],
)
def test_text_as_people_save_it_reads_as_the_clean_file(saved, text):
    assert points(saved(text)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id z_phot z_err\n1 0.5\n2 0.6\n", "3 names.*2 fields"),
        ("id,z_phot\n1,0.5,7\n2,0.6,7\n", "2 names.*3 fields"),
        ("#z_phot;object_id\n0.5\n", "2 names.*1 fields"),
        ("z_best id\n0.5\n", "both the id and the redshift"),
        ("# z_phot;id\n1,771\n", "decimal commas"),
        ("# z_phot\tid\n1,771\n", "decimal commas"),
        ("# z_phot id chi2\n0.5 1\n0.6 2\n", "3 names.*2 fields"),
        ("# id z_phot\n1 0.5 7\n2 0.6 7\n", "2 names.*3 fields"),
        ("id,z_phot,x\n1,0.5,7\n2,0.6,7\n3,0.6,7\n4,0.", "3 columns.*2 fields.*truncated"),
        ("id,z_phot\n1,0.5,7\n2,0.6\n3,0.6\n4,0.7\n", "2 columns.*3 fields"),
        ("1 0.5 7\n2 0.6 7\n", "no header"),
        ("", "empty"),
        ("id,z_phot\n", "no rows"),
        ("Dear all,\nthe results follow tomorrow.\n", "not a table"),
        ("id,z_phot\n1,oops\n2,0.6\n3,0.7\n", "'oops'.*not a number"),
        ("id,z_phot\n1,0.5\n,0.6\n", "no id"),
        ("id,z_phot\n1,0.5\n2,0.6\nMean,0.55\n", "not an object"),
        ("id,z_phot,z_phot\n1,0.5,0.6\n", "z_phot"),
        ('id,z_phot,note\n1,0.5,"open\n2,0.6,x\n3,0.7,y\n', "quotation mark"),
        ("id,z_phot\n1,0.5\n".encode("utf-16"), "UTF-8"),
        (b"PK\x03\x04 a workbook", "spreadsheet"),
        (bytes(range(256)) * 4, "UTF-8"),
    ],
)
def test_text_that_is_wrong_or_ambiguous_is_refused_by_name(saved, content, cause):
    with pytest.raises(Refusal, match=f"result.txt.*{cause}"):
        points(saved(content))


WRITERS = {
    "a.ecsv": lambda path: Table.from_pandas(FRAME).write(path),
    "a.vot": lambda path: Table.from_pandas(FRAME).write(path, format="votable"),
    "a.fits": lambda path: Table.from_pandas(FRAME).write(path),
    "a.fits.gz": lambda path: Table.from_pandas(FRAME).write(path),
    "compound.hdf5": lambda path: Table.from_pandas(FRAME).write(path, path="table"),
    "a.parquet": FRAME.to_parquet,
    "indexed.parquet": FRAME.set_index("id").to_parquet,
    "a.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "bytes.fits": lambda path: Table({"id": FRAME.id.to_numpy().astype("S8"), "z_phot": FRAME.z_phot}).write(path),
    "columns.fits": lambda path: Table({name: FRAME[[name]].to_numpy() for name in FRAME}).write(path),
    **{
        f"ours.{end}": lambda path: write_table(
            path, [{n: FRAME[n].to_numpy()[rows] for n in FRAME} for rows in ([0], [1, 2])]
        )
        for end in ("csv", "fits", "hdf5", "parquet")
    },
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_reads_the_same(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert points(tmp_path / name) == EXPECTED


@pytest.mark.parametrize(
    "table",
    [FRAME, FRAME.set_index("id"), Table.from_pandas(FRAME), FRAME.to_records(index=False), FRAME.to_dict("list")],
)
def test_tables_in_memory_read_the_same(table):
    assert points(table) == EXPECTED


@pytest.mark.parametrize("name", ["a.fits", "a.ecsv", "a.hdf5", "a.parquet", None])
def test_a_masked_value_is_no_prediction(tmp_path, name):
    table = Table({"id": [1, 2], "z_phot": MaskedColumn([0.5, 0.7], mask=[False, True])})
    if name:
        table.write(tmp_path / name, **({"path": "table", "serialize_meta": True} if name == "a.hdf5" else {}))
    read = points(tmp_path / name if name else table)
    assert read[1] == 0.5
    assert np.isnan(read[2])


@pytest.mark.parametrize("name", ["a.fits", "a.hdf5", "a.parquet", "a.csv.gz"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path, columns = tmp_path / name, {"id": np.arange(5000), "z_phot": np.random.default_rng(0).random(5000)}
    pd.DataFrame(columns).to_csv(path, index=False) if name.endswith("gz") else write_table(path, [columns])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(Refusal, match=f"{name}.*truncated"):
        points(path)


@pytest.mark.parametrize("kind", ["link", "virtual", "external"])
def test_hdf5_that_points_at_another_file_is_refused(tmp_path, kind):
    write_table(other := tmp_path / "truth.hdf5", [{"z": np.ones(3)}])
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["id"] = [1, 2, 3]
        if kind == "link":
            file["z_phot"] = h5py.ExternalLink(other, "z")
        elif kind == "virtual":
            layout = h5py.VirtualLayout((3,), float)
            layout[:] = h5py.VirtualSource(other, "z", (3,))
            file.create_virtual_dataset("z_phot", layout)
        else:
            file.create_dataset("z_phot", (3,), float, external=[(other, 0, 24)])
    with pytest.raises(Refusal, match="points into another file"):
        points(tmp_path / "a.hdf5")


def test_a_votable_that_points_at_another_file_is_refused(saved):
    with pytest.raises(Refusal, match="points into another file"):
        points(
            saved(
                "<VOTABLE><RESOURCE><TABLE><DATA><FITS><STREAM "
                'href="file:truth.fits"/></FITS></DATA></TABLE></RESOURCE></VOTABLE>'
            )
        )


@pytest.mark.parametrize("shape", [(10**10,), (10, 10**6)])
def test_sizes_past_the_limits_are_refused_from_the_header(tmp_path, shape):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file.create_dataset("pdf", shape, "f4", chunks=True)
    with pytest.raises(Refusal, match="limit"):
        open_table(tmp_path / "a.hdf5")


@pytest.mark.parametrize("start", [b"id,z_phot\n1,0.5\n", fits.PrimaryHDU().header.tostring().encode()])
def test_the_size_limit_holds_after_decompression(saved, start):
    with pytest.raises(Refusal, match="limit"):
        points(saved(gzip.compress(start + b"\n" * 3_000_000)), limits=Limits(size=100_000))


def test_parquet_with_a_null_vector_has_no_pdf_there(tmp_path):
    pq.write_table(
        pa.table({"id": [1, 2], "pdf": [None, [0.0, 1.0, 0.0]]}, metadata={"zgrid": "[0, 1, 2]"}),
        tmp_path / "a.parquet",
    )
    assert next(Result(tmp_path / "a.parquet").chunks()).load().pdfs.usable.tolist() == [False, True]


def test_text_that_looks_like_a_formula_is_written_inert_and_read_back(tmp_path):
    write_table(tmp_path / "a.csv", [{"id": np.array(["=1+1", "李"], object), "z_phot": np.array([0.5, 1.0])}])
    assert '"\'=1+1"' in (tmp_path / "a.csv").read_text("utf-8")
    assert points(tmp_path / "a.csv") == {"=1+1": 0.5, "李": 1.0}


@pytest.mark.parametrize("kind", ["binary", "ascii", "heap"])
def test_each_kind_of_fits_table_reads_the_same_in_blocks(tmp_path, kind):
    ids = np.arange(10, dtype="u8") + (7 if kind == "ascii" else 2**63)
    columns = [
        fits.Column("id", "I9", array=ids) if kind == "ascii" else fits.Column("id", "K", bzero=2**63, array=ids)
    ]
    columns += [fits.Column("v", "PD()", array=[np.ones(3) * n for n in range(10)])] * (kind == "heap")
    (fits.TableHDU if kind == "ascii" else fits.BinTableHDU).from_columns(columns).writeto(tmp_path / "a.fits")
    table = open_table(tmp_path / "a.fits")
    blocks = [block.read(table.columns) for block in table.blocks(table.columns, 3)]
    assert np.concatenate([block[0] for block in blocks]).tolist() == ids.tolist()
    assert kind != "heap" or blocks[-1][1].tolist() == [[9, 9, 9]]


@pytest.mark.parametrize("size", [1, 2, 4])
def test_fits_vectors_and_names_of_variable_length_are_read_in_any_blocks(tmp_path, size):
    columns = [
        fits.Column("id", "PA()", array=["ab", "c", "def"]),
        fits.Column("other", "PE()", array=[np.ones(n, "f4") for n in (1, 5, 2)]),
        fits.Column("pdf", "QD()", array=[np.zeros(0), np.ones(3), np.arange(3.0)]),
    ]
    fits.BinTableHDU.from_columns(columns).writeto(tmp_path / "a.fits")
    table = open_table(tmp_path / "a.fits")
    wanted = [table.require("id"), table.require("pdf")]
    ids, pdf = map(np.concatenate, zip(*(block.read(wanted) for block in table.blocks(wanted, size)), strict=True))
    assert ids.tolist() == ["ab", "c", "def"]
    np.testing.assert_equal(pdf, [[np.nan] * 3, [1, 1, 1], [0, 1, 2]])


@pytest.mark.parametrize("blank", [None, np.nan, [], np.zeros(0)])
def test_an_empty_cell_among_vectors_in_memory_is_no_pdf(blank):
    frame = pd.DataFrame({"id": [1, 2], "pdf": [blank, [0.0, 1.0, 0.0]]})
    assert next(Result(frame, ReadOptions(grid="0,2,1")).chunks()).load().pdfs.usable.tolist() == [False, True]


def test_a_small_parquet_entry_whose_later_rows_unpack_past_the_limit_is_refused(tmp_path):
    pdf = [np.zeros(3)] * 100 + [np.zeros(1_000_000)]
    pq.write_table(pa.table({"id": np.arange(101), "pdf": pdf}), tmp_path / "a.parquet")
    assert (tmp_path / "a.parquet").stat().st_size < 10_000
    with pytest.raises(Refusal, match="limit"):
        open_table(tmp_path / "a.parquet", limits=Limits(size=1_000_000))


def test_an_hdf5_file_that_the_caller_has_open_is_read(tmp_path):
    WRITERS["ours.hdf5"](tmp_path / "a.hdf5")
    with h5py.File(tmp_path / "a.hdf5"):
        assert points(tmp_path / "a.hdf5") == EXPECTED


@pytest.mark.parametrize("key", ["NAXIS", "NAXIS1", "NAXIS2", "PCOUNT", "GCOUNT"])
@pytest.mark.parametrize("value", ["-1", "-2880", "1.5", "'many'"])
def test_a_fits_header_whose_counts_are_not_counts_is_refused(tmp_path, key, value):
    write_table(path := tmp_path / "a.fits", [{"id": np.arange(200), "z_phot": np.ones(200)}])
    content = path.read_bytes()
    at = content.index(f"{key:8}=".encode(), 2880)
    path.write_bytes(content[:at] + f"{key:8}= {value:>20}".ljust(80).encode() + content[at + 80 :])
    with pytest.raises(Refusal, match=r"a\.fits"):
        points(path)
