"""`inspect`, on galaxies to which known faults were done."""

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from support import GRID, cli, truth_of


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    return phatz.build("phat1", tmp_path_factory.mktemp("built") / "phat1", seed=1, test=300, train=200)


@pytest.fixture(scope="module")
def model(deep):
    return phatz.train("train-z", deep)


def test_a_spoilt_band_and_a_wrong_truth_are_told_from_a_codes_own_mistake(deep, model):
    objects = pd.read_parquet(deep / "public" / "test.parquet").filter(regex="^id|^flux")
    objects = objects.merge(truth_of(deep)[["id", "redshift"]]).query("0.3 < redshift < 1.2").dropna()
    band = model.training.photometry.bands[4]
    objects = objects.nlargest(8, f"flux_{band}")
    wrong = objects[["id"]].assign(z_phot=objects.redshift + 0.9)

    def causes(result, catalogue, truth):
        return phatz.inspect(result, catalogue, truth=truth, model=model, unit="uJy")

    assert (causes(wrong, objects, objects).cause == "Missed solution").sum() >= 6
    spoilt = causes(wrong, objects.assign(**{f"flux_{band}": 3 * objects[f"flux_{band}"]}), objects)
    assert spoilt.evidence.str.startswith(f"Without {band},").sum() >= 6
    right = wrong.assign(z_phot=objects.redshift)
    assert (
        causes(right, objects, wrong.rename(columns={"z_phot": "redshift"})).cause == "Truth does not fit"
    ).sum() >= 6


def test_the_page_has_the_objects_named_and_then_the_worst(deep, tmp_path):
    truth = truth_of(deep)
    truth.assign(z_phot=truth.redshift + np.isin(truth.index, [7, 8]) * (truth.index - 5))[["id", "z_phot"]].to_csv(
        tmp_path / "a.csv", index=False
    )
    given = ("--catalogue", deep / "public", "--truth", deep / "private" / "truth.parquet", "--out", tmp_path / "page")
    done = cli("inspect", tmp_path / "a.csv", *given, "--object", truth.id[3], truth.id[1], "--worst", 2)
    shown = [int(line.split()[0]) for line in done.stdout.splitlines()[1:-1]]
    assert shown[:2] == [truth.id[3], truth.id[1]]
    assert set(shown[2:]) == {truth.id[7], truth.id[8]}
    assert (tmp_path / "page" / "index.html").read_text("utf-8").count("Nearest training objects") == 4
    assert "Data − fit" in (tmp_path / "page" / "objects" / "4.svg").read_text("utf-8")


def test_without_truth_or_curves_the_widest_pdf_is_shown_and_its_id_stays_text(tmp_path):
    ids = ["a", "<script>../b", "c"]
    catalogue = {
        "id": ids,
        **{f"mag_{band}": [22, 23, 24] for band in "gri"},
        **{f"mag_err_{band}": [0.1] * 3 for band in "gri"},
    }
    pdf = np.exp(-0.5 * ((GRID - 1) / np.array([[0.05], [0.5], [0.1]])) ** 2)
    result = pd.DataFrame({"id": ids, "pdf": list(pdf)})
    result.attrs["zgrid"] = GRID.tolist()
    assert list(phatz.inspect(result, catalogue, tmp_path, worst=1).id) == ["<script>../b"]
    assert "<script>" not in (tmp_path / "index.html").read_text("utf-8")
    with pytest.raises(Refusal, match="has no object d"):
        phatz.inspect(result, catalogue, objects="d")
