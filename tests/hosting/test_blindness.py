"""Rules 3 to 5: the commitment, the splits, and what is withheld."""

import json
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import phatz
from pages import script_data
from phatz import Refusal
from phatz.files import sha256
from phatz.hosting.judge import Judge
from phatz.pdfs.loss import loss
from phatz.public import Public
from phatz.scoring.metrics import METRICS
from phatz.scoring.statistics import mean
from support import contents, entry, truth_of

TIMES = rb"20\d\d-\d\d-\d\dT[\d:]+Z|\d+ \w+ 20\d\d, [\d:]+ UTC"


def test_an_open_challenge_shows_nothing_of_the_final_truths(phat0, tmp_path):
    catalogue = pd.read_parquet(phat0 / "public" / "train.parquet").filter(regex="^id|^mag|^redshift")
    shown = []
    for name in "ab":
        (tmp_path / name).mkdir()
        catalogue.to_csv(tmp_path / name / "survey.csv", index=False)
        folder = phatz.import_catalogue(tmp_path / name / "survey.csv", tmp_path / name / "live", seed=1)
        receipt = phatz.submit(
            folder, phatz.run("knn", folder, tmp_path / "entry.parquet"), team="a", received="2027-01-01"
        )
        second = phatz.run("train-z", folder, tmp_path / "second.parquet")
        phatz.submit(folder, second, team="b", received="2027-01-02")
        records = phatz.report(folder)
        assert [len(board["pairs"][1]) for board in script_data(folder / "site")["boards"]] == [1, 1]
        files = contents(folder / "site") | {
            f"public/{key}": value for key, value in contents(folder / "public").items()
        }
        commitment = Public(folder).manifest.commitment.encode()
        files = {
            key: re.sub(TIMES, b"", value.replace(commitment, b""))
            for key, value in files.items()
            if key != "files.json"
        }
        shown.append((receipt.summary(), records, files, phatz.close(folder)[0]["metrics"]))
        final = truth_of(folder, "original-ids.parquet").merge(truth_of(folder).query("split == 'final'")).original_id
        catalogue.loc[catalogue.id.isin(final), "redshift"] += 5
    assert shown[0][:3] == shown[1][:3]
    assert shown[0][3]["hsc.loss"] < 0.2 < 0.9 < shown[1][3]["hsc.loss"]


def test_scores_are_rounded_while_open_and_exact_on_the_final_split_alone(challenge, tmp_path):
    path, truth = entry(challenge, tmp_path / "a.csv"), truth_of(challenge)
    exact = {split: phatz.score(path, rows).iloc[0] for split, rows in truth.groupby("split")}
    shown = phatz.submit(challenge, path, team="a").summary()
    for name, value in shown["metrics"].items():
        assert float(f"{value:.3g}") == value
        assert exact["feedback"][f"{name}.low"] <= value <= exact["feedback"][f"{name}.high"]
    assert phatz.close(challenge)[0]["metrics"] == pytest.approx(exact["final"][list(shown["metrics"])].to_dict())


def test_the_data_for_scripts_and_sorting_hold_nothing_finer_than_the_rounded_scores(challenge, tmp_path):
    for seed in range(3):
        phatz.submit(challenge, entry(challenge, tmp_path / "a.csv", 0.03 + 0.002 * seed, seed), team=f"team {seed}")
    records = {record["number"]: record["metrics"] for record in phatz.report(challenge)}
    data = script_data(challenge / "site")
    (board,) = data["boards"]
    assert (data.keys(), len(board)) == ({"labels", "legends", "boards"}, 6)
    for number, scores, pairs in zip(board["entries"], board["scores"], board["pairs"], strict=True):
        for name, (text, _) in zip(board["metrics"], scores, strict=True):
            assert text.removesuffix(" ✓") == METRICS[name].show(records[number][name])
        for other, (gap, _, _) in zip(board["entries"], pairs, strict=False):
            assert float(gap) == pytest.approx(records[number]["hsc.loss"] - records[other]["hsc.loss"])
    keys = re.findall(r'data-key="([^"]+)"', (challenge / "site/points.html").read_text("utf-8"))
    shown = {abs(value) for metrics in records.values() for value in metrics.values()}
    assert set(map(float, keys)) - shown <= {0, 1, 2, 3}


def test_statistics_of_few_objects_are_withheld(challenge, tmp_path):
    pd.read_csv(entry(challenge, tmp_path / "a.csv")).head(40).to_csv(tmp_path / "few.csv", index=False)
    receipt = phatz.submit(challenge, tmp_path / "few.csv", team="a")
    assert receipt.summary()["metrics"]["phat0.bias"] is None
    assert receipt.summary()["metrics"]["hsc.loss"] > 0.9
    assert not receipt.card.breakdowns
    phatz.report(challenge)
    (small,) = (
        record for record in json.loads((challenge / "site/scores.json").read_text()) if record["subsample"] == "few"
    )
    assert set(small["metrics"].values()) == {None}


def test_ninety_days_of_climbing_the_feedback_board_gain_nothing_on_the_final_one(challenge):
    manifest, truth, rng = Public(challenge).manifest, truth_of(challenge), np.random.default_rng(0)
    disclosure = Judge(manifest, manifest.tracks[0], "feedback", challenge / "private").key.disclosure
    z, feedback = truth.redshift.to_numpy(), (truth.split == "feedback").to_numpy()

    def board(p):
        return disclosure.apply(mean(loss((p - z) / (1 + z))[feedback], np.ones(feedback.sum()))).value

    start = best = z + rng.normal(0, 0.1, len(z))
    for _ in range(90 * manifest.rules.quota):
        trial = best + rng.normal(0, 0.03, len(z))
        best = trial if board(trial) < board(best) else best
    assert board(best) < board(start)
    before, after = phatz.score([start[~feedback], best[~feedback]], z[~feedback])["hsc.loss"]
    assert after >= before


@pytest.fixture(scope="module")
def revealed(phat0, tmp_path_factory):
    folder = shutil.copytree(phat0, tmp_path_factory.mktemp("revealed") / "challenge")
    phatz.submit(folder, entry(folder, folder.parent / "a.csv"), team="a")
    phatz.close(folder)
    assert not (folder / "site" / "revealed").exists()
    phatz.close(folder, reveal=True)
    return folder


def test_an_honest_site_verifies_by_itself(revealed, plain, tmp_path):
    site = shutil.copytree(revealed / "site", tmp_path / "copy")
    assert phatz.verify(site, public=revealed / "public")["entries"] == 1
    assert (revealed / "private" / "secret").read_bytes().strip() not in b"".join(contents(site).values())
    with pytest.raises(Refusal, match="another commitment"):
        phatz.verify(site, public=plain)


@pytest.mark.parametrize("name", ["revealed/truth.parquet", "scores.json", "scores.csv", "entry"])
def test_a_changed_truth_entry_or_score_fails_even_with_a_forged_list_of_files(revealed, tmp_path, name):
    site = shutil.copytree(revealed / "site", tmp_path / "copy")
    path = next(site.glob("revealed/entries/*.csv")) if name == "entry" else site / name
    if path.suffix == ".parquet":
        pd.read_parquet(path).eval("redshift = redshift * 1.0001").to_parquet(path)
    else:
        ours = next(record for record in json.loads((site / "scores.json").read_text()) if record["team"] == "a")
        path.write_text(
            path.read_text().replace("0.4" if name == "entry" else str(ours["metrics"]["hsc.loss"])[:5], "0.009")
        )
    listed = json.loads((site / "files.json").read_text())
    assert listed[path.relative_to(site).as_posix()] != sha256(path)
    (site / "files.json").write_text(json.dumps({key: sha256(site / key) for key in listed}))
    with pytest.raises(Refusal, match="has been changed"):
        phatz.verify(site)


def test_a_changed_page_fails(revealed, tmp_path):
    site = shutil.copytree(revealed / "site", tmp_path / "copy")
    (site / "index.html").write_text("Somebody else leads")
    with pytest.raises(Refusal, match=r"index\.html is missing, or is not as it was published"):
        phatz.verify(site)


@pytest.mark.parametrize("pattern", ["truth.parquet", "entries/*"])
@pytest.mark.parametrize("command", [phatz.report, phatz.rescore, phatz.close])
def test_an_altered_truth_or_stored_file_is_noticed(challenge, tmp_path, pattern, command):
    phatz.submit(challenge, entry(challenge, tmp_path / "a.csv"), team="a")
    path = next((challenge / "private").glob(pattern))
    times, content = path.stat(), bytearray(path.read_bytes())
    content[100] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    with pytest.raises(Refusal, match="altered"):
        command(challenge)
    assert phatz.rules(challenge)["closed"] is None
