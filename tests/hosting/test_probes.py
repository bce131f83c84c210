"""Entries that are made to learn about chosen objects, and learn nothing from any figure or count."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import phatz
from pages import script_data
from phatz.scoring.disclosure import Disclosure, pooled
from support import GRID, command, contents, truth_of


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Large enough for figures of 80 rows."""
    spec = tmp_path_factory.mktemp("spec") / "large.toml"
    spec.write_text('extends = "phat0"\nnoise.unquoted = 0.01\nquota = 99\nsubsamples.near = "redshift < 0.4"\n')
    return phatz.build(spec, tmp_path_factory.mktemp("built") / "large", seed=1, test=8000, train=0)


def send(challenge, path, ids, z, width=None):
    columns = {"id": np.asarray(ids), "z_phot": z}
    if width:
        columns |= {f"P{node:.2f}": np.exp(-0.5 * ((node - np.asarray(z)) / width) ** 2) for node in GRID[::2]}
    pd.DataFrame(columns).to_csv(path, index=False)
    return phatz.submit(challenge, path, team="a", entry="probe", received="2027-01-01")


@pytest.mark.parametrize("kind", ["one row", "one PDF", "one row left out", "one among hopeless fillers"])
def test_all_that_is_shown_is_the_same_whichever_split_a_chosen_object_is_in(challenge, tmp_path, kind):
    truth, shown = truth_of(challenge), []
    for split in ("feedback", "final"):
        folder = shutil.copytree(challenge, tmp_path / split)
        chosen = (truth.id == truth.id[truth.split == split].iloc[0]).to_numpy()
        if kind == "one row left out":
            receipt = send(folder, tmp_path / "a.csv", truth.id[~chosen], 0.5)
        elif kind == "one among hopeless fillers":
            receipt = send(folder, tmp_path / "a.csv", truth.id, np.where(chosen, truth.redshift, 50))
        else:
            receipt = send(folder, tmp_path / "a.csv", truth.id[chosen], [0.5], 0.05 * (kind == "one PDF"))
        record = json.loads(command("report", folder, "--json"))
        counts = [
            [item.get(key) for key in ("objects", "missing", "missing_pdfs")] for item in (record, receipt.summary())
        ]
        shares = [score.value for by_contest in receipt.card.missing_shares.values() for score in by_contest.values()]
        shown.append([counts, str(shares)])
        if kind == "one among hopeless fillers":
            shown[-1] += [record["metrics"][name] for name in ("hsc.loss", "hsc.outliers_conv", "phat0.outliers")]
            shown[-1] += [{item["scores"]["hsc.loss"].value for item in receipt.card.breakdowns["bins"]["redshift"]}]
        elif kind != "one row left out":
            shown[-1] += [contents(folder / "site"), {**receipt.summary(), "digest": None}]
    assert shown[0] == shown[1]


def test_objects_in_rows_of_their_own_beside_fillers_leave_no_mark(large, tmp_path):
    truth = truth_of(large)
    top = np.ceil(10 * truth.redshift[truth.split == "feedback"].quantile(0.999)) / 10
    centres = (np.arange(80) + 0.5) * top / 80
    filled, alone = centres[::8], np.delete(centres, np.s_[::8])
    z = np.r_[alone, np.resize(filled, len(truth) - len(alone))]
    figures = send(large, tmp_path / "a.csv", truth.id, z).card.breakdowns
    image = np.array(figures["density"]["estimate"])[1:]
    assert image.sum() > 1000
    for row, chosen in zip(np.delete(np.arange(80), np.s_[::8]), truth.itertuples(), strict=False):
        # Its cell is pooled with the one above or below, and so looks like it.
        column = min(int(chosen.redshift / top * 80), 79)
        assert image[row, column] == image[row ^ 1, column]
    assert min(item["scores"]["hsc.loss"].count for bins in figures["bins"].values() for item in bins) >= 30


def test_pdfs_in_cells_of_their_own_leave_no_mark_in_any_histogram(challenge, tmp_path):
    truth = truth_of(challenge)
    z = np.full(len(truth), 0.1)
    z[np.flatnonzero(truth.split == "feedback")[:8]] = np.linspace(0.6, 1.2, 8)
    figures = send(challenge, tmp_path / "a.csv", truth.id, z, width=0.02).card.breakdowns
    histograms = [figures["pit"]["shares"], figures["log_crps"]["shares"]]
    histograms += [shares for nz in figures["nz"].values() for name, shares in nz.items() if name != "edges"]
    for shares in map(np.array, histograms):
        # Cells with one value are one pool. Its count is at least 30, less the noise that is added.
        assert all(300 * shares[shares == value].sum() > 18 for value in set(shares) - {0})
    beyond = np.array(figures["nz"]["all"]["edges"][:-1]) > 0.55
    assert len(set(np.array(figures["nz"]["all"]["photoz_best"])[beyond])) <= 2


def test_a_few_objects_beyond_the_axes_are_not_shown_and_many_are_not_moved_inside(large, tmp_path):
    truth = truth_of(large)
    feedback = np.flatnonzero(truth.split == "feedback")
    shown = []
    for count in (20, 400):
        z = truth.redshift.to_numpy().copy()
        z[feedback[:count]] = 2.9
        figures = send(large, tmp_path / "a.csv", truth.id, z, width=0.02).card.breakdowns
        shown.append((sum(figures["density"]["estimate"][-1]), 2400 * figures["nz_beyond"]["all"]["photoz_best"]))
        assert not any(figures["density"]["estimate"][0])
    assert shown[0] == (0, 0)
    assert shown[1] == pytest.approx((400, 400), rel=0.3)


def test_two_entries_that_differ_in_one_object_differ_everywhere_whatever_its_split(large, tmp_path):
    truth = truth_of(large)
    folder = shutil.copytree(large, tmp_path / "challenge")
    z = (truth.redshift + np.random.default_rng(0).normal(0, 0.03, len(truth))).round(4)
    images = []
    for name in ("none", "feedback", "final"):
        moved = truth.index.isin(truth.index[truth.split == name][:1])
        pd.DataFrame({"id": truth.id, "z_phot": z + 0.5 * moved}).to_csv(tmp_path / f"{name}.csv", index=False)
        images.append(
            np.array(phatz.submit(folder, tmp_path / f"{name}.csv", team="b").card.breakdowns["density"]["estimate"])
        )
    assert min((image != images[0]).any(axis=0).sum() for image in images[1:]) > 15
    phatz.report(folder)
    assert "± 0<" not in (folder / "site/compare-1.html").read_text("utf-8")
    (board,) = script_data(folder / "site")["boards"]
    assert all(float(margin) > 0 for row in board["pairs"] for _, margin, _ in row)
    pairs = pd.read_csv(folder / "site/pairs.csv")
    assert (pairs.high > pairs.low).all()


@given(arrays(int, st.sampled_from([(20,), (7, 12)]), elements=st.sampled_from([0, 0, 1, 5, 29, 30, 200])))
def test_pooling_keeps_full_cells_and_shows_no_group_of_fewer_than_thirty(counts):
    shown = pooled(counts, counts, Disclosure(30), "test")
    assert np.array_equal(shown[counts >= 30], counts[counts >= 30])
    assert -1e-6 < counts.sum() - shown.sum() < 30
    assert all(shown[shown == value].sum() > 30 - 1e-6 for value in set(shown.ravel()) - {0})
