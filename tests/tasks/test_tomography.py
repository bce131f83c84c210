"""Challenges of the tasks `bins` and `nz`."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.building.simulated import Simulation
from phatz.public import Public
from phatz.tomo.binning import bin_of, cell_edges, histograms
from phatz.tomo.entries import Distributions
from phatz.tomo.writing import write_entry
from support import command, contents, truth_of

pytest.importorskip("pyccl")
EDGES = [0, 0.5, 0.9, 4]


def build(tmp_path, tracks, name="c"):
    spec = f'extends = "phat0"\nnoise.unquoted = 0.01\nsubsamples.near = "redshift < 1"\n[tracks]\n{tracks}\n'
    (tmp_path / "spec.toml").write_text(spec)
    return phatz.build(tmp_path / "spec.toml", tmp_path / name, seed=1, test=3000, train=0)


def nz_entry(truth, path, noise=0.1, shift=0.0):
    """With the true n(z) moved by `shift`, and a claimed uncertainty of 0.01."""
    z = truth.redshift.to_numpy()
    bins = bin_of(z + np.random.default_rng(0).normal(0, noise, len(z)), EDGES)
    edges = cell_edges(4)
    nz, *realisations = (histograms(bins, 3, z + shift + step, np.ones(len(z)), edges) for step in (0, -0.007, 0.007))
    distributions = Distributions.on_grid(edges, nz, np.stack(realisations, axis=1))
    write_entry(path, [(truth.id.to_numpy(), bins)], lambda: distributions)
    return path


def test_a_bins_track_gives_feedback_ranks_with_ties_and_verifies(tmp_path):
    folder = build(tmp_path, 'main = { task = "bins", bins = 3 }')
    assert "allows 3 bins" in (folder / "public/README.md").read_text("utf-8")
    assert "3,000 of the 3,000" in command("validate", folder / "public/example-entry.parquet", "--public", folder)
    truth = truth_of(folder)
    for seed, (team, noise) in enumerate((("poor", 0.6), ("good", 0.1), ("as good", 0.1))):
        bins = bin_of(truth.redshift.to_numpy() + np.random.default_rng(seed).normal(0, noise, len(truth)), EDGES)
        pd.DataFrame({"id": truth.id, "bin": bins}).to_csv(tmp_path / "entry.csv", index=False)
        assert "tomo.detf_3x2" in command("submit", folder, tmp_path / "entry.csv", "--team", team)
    with pytest.raises(Refusal, match="out of range"):
        phatz.validate({"id": truth.id, "bin": bins + 1}, folder)
    assert phatz.report(folder)[-1]["team"] == "poor"
    phatz.close(folder, reveal=True)
    records = [
        record for record in phatz.verify(folder / "site")["standings"] if record.get("subsample", "all") == "all"
    ]
    assert [record["rank_range"] for record in records] == [[1, 2], [1, 2], [3, 3]]
    assert (folder / "site/entries" / str(records[0]["number"]) / "nz.svg").is_file()


def test_feedback_on_bins_tells_nothing_of_a_few_objects(tmp_path):
    folder = build(tmp_path, f'main = {{ task = "bins", edges = {EDGES} }}')
    few = truth_of(folder).query("split == 'feedback'").head(20)
    pd.DataFrame({"id": few.id, "bin": 0}).to_csv(tmp_path / "few.csv", index=False)
    card = phatz.submit(folder, tmp_path / "few.csv", team="a").card
    assert all(np.isnan(score.value) for scores in card.scores.values() for score in scores.values())
    assert not np.any(card.breakdowns["tomography"]["true_nz"])


def test_an_nz_track_ranks_at_the_close_by_the_error_of_s8(tmp_path):
    folder = build(tmp_path, f'main = {{ task = "nz", edges = {EDGES} }}')
    assert "Valid" in command("validate", folder / "public/example-entry.hdf5", "--public", folder)
    truth = truth_of(folder)
    with pytest.raises(Refusal, match="has bins, but no n"):
        phatz.validate({"id": truth.id, "bin": truth.id % 3}, folder)
    phatz.submit(folder, nz_entry(truth, tmp_path / "off.hdf5", shift=0.1), team="off")
    phatz.submit(folder, nz_entry(truth, tmp_path / "right.zip"), team="right")
    phatz.close(folder, reveal=True)
    records = [
        record for record in phatz.verify(folder / "site")["standings"] if record.get("subsample", "all") == "all"
    ]
    assert [(record["team"], record["rank_range"]) for record in records] == [("right", [1, 1]), ("off", [2, 2])]
    assert records[1]["metrics"]["tomo.rms_mean"] == pytest.approx(0.1, abs=0.015)
    pages = [folder / "site/entries" / str(record["number"]) for record in records]
    assert (pages[0] / "mean-errors.svg").is_file()
    assert ["Overconfident" in (page / "index.html").read_text("utf-8") for page in pages] == [False, True]


def test_while_an_nz_challenge_is_open_two_builds_that_differ_only_in_their_truths_show_the_same(tmp_path, monkeypatch):
    tracks = f'nz = {{ task = "nz", edges = {EDGES} }}\nusual = {{}}'
    first = build(tmp_path, tracks, "first")
    truth = truth_of(first)
    objects = Simulation.objects

    def with_other_truths(*arguments):
        for chunk in objects(*arguments):
            yield replace(chunk, columns={**chunk.columns, "redshift": 0.8 * chunk.columns["redshift"][::-1]})

    monkeypatch.setattr(Simulation, "objects", with_other_truths)
    second = build(tmp_path, tracks, "second")
    entry = nz_entry(truth, tmp_path / "entry.hdf5")
    pd.DataFrame({"id": truth.id, "z_phot": truth.redshift}).to_csv(tmp_path / "points.csv", index=False)

    def shown(folder):
        said = command("submit", folder, entry, "--team", "a")
        said += command("submit", folder, tmp_path / "points.csv", "--team", "a", "--track", "usual")
        said += command("report", folder)
        files = {"said": said.replace(str(folder), "").encode(), **contents(folder / "site")}
        del files["files.json"]
        allowed = Public(folder).manifest.commitment.encode() + rb"|20\d\d-\d\d-\d\d[T ][\d:]+"
        return {name: re.sub(allowed, b"", content) for name, content in files.items()}

    assert shown(first) == shown(second)
    scores = [json.dumps([record["metrics"] for record in phatz.close(folder)]) for folder in (first, second)]
    assert scores[0] != scores[1]
