"""A challenge's folder holds all that it needs, and no command loses a file of the user's."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import phatz
from phatz import Refusal
from phatz.files import sha256
from phatz.hosting.ledger import database
from support import ROOT, cli, command, contents, entry

OWN_FILES = """
magnitude_limit = 24
test.size = 150
bands.g = { edges = [[4000, 5500]], depth = 26 }
bands.r = { filter = "r.dat", depth = 26 }
population.types.own = { mix = { "own.sed" = 1 }, phi_star = 0.003, m_star = -21, alpha = -1 }
"""


def limit(folder):
    (record,) = (item for item in json.loads((folder / "site/scores.json").read_text()) if item["kind"] == "limit")
    return record["metrics"]


def test_the_noise_limit_is_the_same_after_the_specs_files_are_moved_or_edited(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "spec.toml").write_text(OWN_FILES)
    (project / "r.dat").write_text("5400 0\n5600 1\n6900 1\n7100 0\n")
    (project / "own.sed").write_text("500 0.1\n3900 0.3\n4100 1\n20000 0.2\n")
    command("build", project / "spec.toml", project / "a", "--seed", 1)
    for name in "bc":
        shutil.copytree(project / "a", project / name)
    command("close", project / "a")
    (project / "r.dat").write_text("7400 0\n7600 1\n8900 1\n9100 0\n")
    (project / "own.sed").write_text("500 1\n20000 1\n")
    command("close", project / "b")
    moved = project.rename(tmp_path / "moved")
    command("close", moved / "c", "--reveal")
    assert limit(moved / "a") == limit(moved / "b") == limit(moved / "c")
    assert "Verified" in command("verify", moved / "c")


@pytest.mark.parametrize("name", ["index.html", "entries", "files.json", "revealed/salt.txt"])
def test_a_hand_written_file_in_the_site_is_kept_and_stops_the_close_before_it_is_recorded(challenge, tmp_path, name):
    phatz.submit(challenge, entry(challenge, tmp_path / "a.csv"), team="a")
    (path := challenge / "site" / name).parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(Refusal, match="would be lost"):
        command("close", challenge, "--reveal")
    assert contents(challenge / "site") == {name: b"mine"}
    assert phatz.rules(challenge)["closed"] is None


def test_report_keeps_a_page_that_was_edited_and_writes_nothing_to_the_ledger(phat0, tmp_path):
    folder = shutil.copytree(phat0, tmp_path / "challenge")
    ledger = (folder / "private/ledger.sqlite").read_bytes()
    command("report", folder)
    assert "noise limit" in (folder / "site/index.html").read_text("utf-8")
    assert (folder / "private/ledger.sqlite").read_bytes() == ledger
    (folder / "site/index.html").write_text("mine")
    with pytest.raises(Refusal, match="edited since"):
        command("report", folder)
    assert (folder / "site/index.html").read_text() == "mine"


@pytest.mark.parametrize("form", ["hashes", "sizes", "names"])
def test_somebody_elses_list_of_files_deletes_nothing(tmp_path, form):
    (out := tmp_path / "out").mkdir()
    (out / "thesis.tex").write_text("mine")
    lists = {"hashes": {"thesis.tex": sha256(out / "thesis.tex")}, "sizes": {"thesis.tex": 4}, "names": ["thesis.tex"]}
    (out / "files.json").write_text(json.dumps(lists[form]))
    before = contents(out)
    (tmp_path / "a.csv").write_text("id,z_phot,z_spec\n1,0.5,0.6\n2,1.5,1.4\n")
    with pytest.raises(Refusal, match=r"files\.json is not from an earlier report"):
        command("score", tmp_path / "a.csv", "--truth", tmp_path / "a.csv", "--report", out)
    assert contents(out) == before


@pytest.mark.parametrize("name", ["private/truth.parquet", "private/new.csv", "public/test.parquet", "public/new.csv"])
def test_no_command_writes_among_a_challenges_own_files(challenge, tmp_path, name):
    file, before = entry(challenge, tmp_path / "a.csv"), contents(challenge)
    (tmp_path / "link").symlink_to(challenge)
    for out in (challenge / name, tmp_path / "link" / name):
        for words in (
            ["run", "chi2", challenge, "--out", out],
            ["validate", file, "--public", challenge, "--out", out],
            ["summarize", file, "--error", "z_phot", "--out", out],
            ["score", file, "--truth", challenge / "private/truth.parquet", "--report", out.parent],
        ):
            with pytest.raises(Refusal, match=r"challenge's own files|an input"):
                command(*words)
    assert contents(challenge) == before


def test_a_corrected_metric_corrects_the_scores_of_an_open_challenge_and_not_of_a_closed_one(challenge, tmp_path):
    phatz.submit(challenge, entry(challenge, tmp_path / "a.csv"), team="a")
    closed = shutil.copytree(challenge, tmp_path / "closed")
    before = [phatz.report(challenge)[0]["metrics"], phatz.close(closed)[0]["metrics"]]
    package = shutil.copytree(ROOT / "challenge" / "phatz", tmp_path / "phatz")
    for name in ("reports", "reference_codes", "datasets"):
        shutil.copytree(ROOT / name, package / "bundled" / name)
    source = package / "scoring" / "point_metrics.py"
    source.write_text(source.read_text("utf-8").replace("1.48 * median", "14.8 * median"), "utf-8")
    after = [
        json.loads(cli("report", folder, "--json", cwd=tmp_path).stdout)["metrics"] for folder in (challenge, closed)
    ]
    assert np.isclose(after[0]["hsc.sigma_conv"], 10 * before[0]["hsc.sigma_conv"])
    assert after[1] == before[1]


@pytest.mark.parametrize(("fault", "remedy"), [("locked", "locked"), ("damaged", "damaged"), ("edited", "edited")])
def test_a_fault_of_the_ledger_gets_its_own_remedy(challenge, monkeypatch, fault, remedy):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    path = challenge / "private/ledger.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        if fault == "damaged":
            path.write_bytes(b"not a database" * 500)
        else:
            other.execute("BEGIN EXCLUSIVE" if fault == "locked" else "DROP TABLE log")
        with pytest.raises(Refusal, match=remedy) as refusal:
            command("rules", challenge, "--quota", 2)
    assert "disk" not in str(refusal.value)
