"""Reading, refusing and writing entries of bins and n(z)."""

import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.tomo.binning import Binning
from phatz.tomo.reading import read_entry
from phatz.tomo.writing import rewrite

EDGES = np.linspace(0, 2, 41)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2


def shapes(centres):
    return np.exp(-0.5 * ((MIDDLES - np.array(centres)[:, None]) / 0.1) ** 2)


def ensemble(path, values, **ancillary):
    """As qp writes a histogram."""
    with h5py.File(path, "w") as file:
        file["meta/pdf_name"] = np.array([b"hist"])
        file["meta/pdf_version"] = [0]
        file["meta/bins"] = EDGES[None]
        file["data/pdfs"] = values
        for name, array in ancillary.items():
            file[f"ancil/{name}"] = array
    return path


def three_files(folder, bins=(0, 1, 1, -1), nz=None, realised=(0.48, 0.52, 0.97, 1.03), labels=(0, 0, 1, 1)):
    pd.DataFrame({"object_id": range(len(bins)), "tomo_bin_index": bins}).to_csv(folder / "a.csv", index=False)
    ensemble(folder / "b.hdf5", shapes([0.5, 1.0]) if nz is None else nz)
    ensemble(folder / "c.hdf5", shapes(realised), bin_idx=labels, i_realization=range(len(labels)))
    return folder


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bins": (0, 3, 1)}, "out of range.*such as 3.*from 0 to 2"),
        ({"bins": (0, -99, 1)}, "out of range.*-99"),
        ({"bins": (0, 0.5, 1)}, "whole numbers"),
        ({"bins": (0, 1, 2)}, "n.z. for bins 0 to 1.*up to 2"),
        ({"bins": (-1, -1)}, "no object in a bin"),
        ({"nz": shapes([0.5, 1.0]) - [[0], [0.01]]}, "bin 1 is negative"),
        ({"nz": shapes([0.5, 1.0]) * [[0], [1]]}, "bin 0 is negative somewhere, empty"),
        ({"nz": shapes([0.5, np.nan])}, "bin 1 .* not a number"),
        ({"nz": np.zeros((0, 40))}, "empty|no rows"),
        ({"nz": shapes([0.5] * 100)}, "not one for each object"),
        ({"labels": (0, 0, 0, 0)}, "do not match the entry's 2 bins.*4, 0"),
        ({"labels": (0, 0, 0, 1)}, "at least two"),
        ({"labels": (1, 1, 2, 2)}, "do not match"),
        ({"labels": (1, 1, 0, 0)}, "those of bin 0 lie at z = 1.00"),
        ({"labels": (0, 0, 1)}, "4 rows of n.z., and 3"),
        ({"realised": (0.5, np.nan, 1, 1)}, "realisations of bin 0 are negative"),
    ],
)
def test_a_faulty_entry_is_refused_with_its_cause(tmp_path, change, message):
    with pytest.raises(Refusal, match=message):
        read_entry(three_files(tmp_path, **change), Binning(3))


@pytest.mark.parametrize(("left_out", "message"), [("a.csv", "has no bins"), ("b.hdf5", "realisations, but no n")])
def test_an_entry_that_lacks_a_part_is_refused(tmp_path, left_out, message):
    (three_files(tmp_path) / left_out).unlink()
    with pytest.raises(Refusal, match=message):
        read_entry(tmp_path, Binning())


@pytest.mark.parametrize("name", ["one.hdf5", "three.zip"])
def test_what_is_written_reads_back_the_same(tmp_path, name):
    (tmp_path / "given").mkdir()
    entry = read_entry(three_files(tmp_path / "given", bins=(0, 1, 1, None)), Binning())
    rewrite(entry, written := tmp_path / name)
    if name.endswith(".zip"):
        with zipfile.ZipFile(written) as archive:
            archive.extractall(written := tmp_path / "unpacked")
        with h5py.File(written / "nz.hdf5") as file:
            assert file["ancil/n_objects"][:].tolist() == [1, 2]
    else:
        with h5py.File(written) as file:
            lengths = [{len(array) for array in group.values()} for group in file.values()]
        assert all(len(each) == 1 for each in lengths), "qp refuses a group whose arrays differ in length"
    again = read_entry(written, Binning())
    assert again.bins_of(np.arange(5)).tolist() == [0, 1, 1, -1, -1]
    assert again.distributions.means == pytest.approx([0.5, 1.0], abs=1e-5)
    assert again.distributions.uncertainties == pytest.approx(np.sqrt(2) * np.array([0.02, 0.03]), abs=1e-5)


def test_a_result_with_redshifts_and_a_column_of_bins_is_scored_as_redshifts():
    truth = {"id": np.arange(40), "redshift": np.linspace(0.1, 1, 40)}
    result = {"id": truth["id"], "z_phot": truth["redshift"] + 0.01, "bin": truth["id"] % 2}
    assert "hsc.loss" in phatz.score(result, truth)
