import json
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz.hosting import inbox
from phatz.hosting.challenge import Challenge
from support import command, entry


def aged(path, seconds=3600):
    os.utime(path, (time.time() - seconds,) * 2)
    return path


def test_the_inbox_answers_each_new_file_once_and_follows_no_link(challenge, tmp_path):
    box = tmp_path / "inbox"
    good = aged(entry(challenge, box / "李" / "main" / "v1.2.csv"))
    (bad := box / "李" / "main" / "bad.csv").write_text("nonsense\n")
    aged(bad)
    aged(entry(challenge, box / "b" / "misplaced.csv"))
    (box / "李" / "main" / "truth.parquet").symlink_to(challenge / "private" / "truth.parquet")
    (box / "thief").symlink_to(box / "李")
    (victim := tmp_path / "victim").write_text("mine")
    good.with_name("v1.2.csv.receipt.json").symlink_to(victim)

    assert {o.path.name: bool(o.receipt) for o in phatz.submit_inbox(challenge, box)} == {
        "v1.2.csv": True,
        "bad.csv": False,
        "misplaced.csv": False,
        "truth.parquet": False,
        "thief": False,
    }
    assert json.loads(good.with_name("v1.2.csv.receipt.json").read_text())["entry"] == "v1.2"
    assert "李/main/bad.csv" in bad.with_name("bad.csv.refusal.txt").read_text()
    assert victim.read_text() == "mine"
    shutil.rmtree(box / "b")
    aged(good)
    assert phatz.submit_inbox(challenge, box) == []
    aged(entry(challenge, bad, seed=1))
    assert [outcome.path for outcome in phatz.submit_inbox(challenge, box) if outcome.receipt] == [bad]
    assert not bad.with_name("bad.csv.refusal.txt").exists()


def test_a_file_that_is_still_being_written_waits_for_the_next_pass(challenge, tmp_path, monkeypatch):
    monkeypatch.setattr(inbox, "SETTLE", 0.3)
    path = entry(challenge, tmp_path / "inbox" / "a" / "main" / "x.csv")
    lines = path.read_text().splitlines(keepends=True)

    def outcomes():
        return [
            (bool(outcome.receipt), outcome.refusal) for outcome in phatz.submit_inbox(challenge, tmp_path / "inbox")
        ]

    path.write_text("".join(lines[:100]))
    assert outcomes() == [(False, None)]
    path.write_text("".join(lines[:200]))
    (writer := threading.Timer(0.15, path.write_text, ["".join(lines[:300])])).start()
    assert outcomes() == [(False, None)]
    writer.join()
    path.write_text("".join(lines))
    assert outcomes() == [(True, None)]


def test_a_file_that_kills_the_pass_is_refused_in_the_end(challenge, tmp_path, monkeypatch):
    aged(entry(challenge, tmp_path / "inbox" / "a" / "main" / "x.csv"))
    monkeypatch.setattr(inbox, "enter", lambda *_, **__: sys.exit())
    for _ in range(inbox.ATTEMPTS):
        with pytest.raises(SystemExit):
            phatz.submit_inbox(challenge, tmp_path / "inbox")
    assert "probably damaged" in phatz.submit_inbox(challenge, tmp_path / "inbox")[0].refusal


@pytest.fixture
def box(tmp_path):
    return tmp_path / "inbox"


@pytest.fixture
def put(challenge, box):
    """Each name has contents of its own, and each file is younger than the one before."""
    ages = iter(range(90_000, 0, -10))

    def put(name, team="a"):
        return aged(entry(challenge, box / team / "main" / name, seed=sum(name.encode())), next(ages))

    return put


@pytest.fixture
def take(challenge, box):
    """One pass through the command line, and then team a's final entry."""

    def take(*words):
        take.said = command("submit", challenge, "--inbox", box, *words)
        with Challenge(challenge) as opened:
            final = opened.ledger.read().final("a", "main")
        return final and final.entry

    return take


def git(box, *words, when="2027-01-01T12:00:00Z"):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    times = {"GIT_COMMITTER_DATE": when, "GIT_AUTHOR_DATE": when}
    subprocess.run(["git", "-C", box, *settings, *words], check=True, capture_output=True, env=os.environ | times)


def commit(box, **when):
    git(box, "init")
    git(box, "add", "-A")
    git(box, "commit", "-m", "Send", **when)


@pytest.mark.parametrize("how", ["overwritten", "removed for a pass"])
def test_an_earlier_file_that_is_put_back_becomes_the_last_sent(put, take, box, how):
    first = put("v1.csv")
    put("v2.csv")
    assert take() == "v2"
    if how == "overwritten":
        put("v1.csv")
    else:
        first.rename(box / ".aside")
        take()
        (box / ".aside").rename(first)
    assert take() == "v1"
    assert json.loads(first.with_name("v1.csv.receipt.json").read_text())["final_entry"] == "v1"
    assert take() == "v1"
    assert "Nothing is new" in take.said


@pytest.mark.parametrize("teams", ["a", "ab"])
def test_restoring_the_inbox_or_changing_permissions_sends_nothing_again(put, take, box, teams):
    paths = [put(name, team) for team in teams for name in ("z.csv", "y.csv", "x.csv")]
    assert take() == "x"
    for seconds, path in enumerate(paths[:3]):
        aged(path, 1000 + seconds)
    assert take() == "x"
    paths[0].chmod(0o600)
    assert take() == "x"
    assert "Nothing is new" in take.said


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["v9", "v10"], ["2027-01-01T10:00:00Z", "2027-01-01T11:00:00Z"]),
        (["b", "a"], ["2027-01-01T10:00:00Z"] * 2),
        (["future", "present"], ["2099-01-01T00:00:00Z"] * 2),
        (["v9", "v10"], [None, "2027-01-01T10:00:00Z"]),
    ],
)
def test_files_pulled_together_from_git_are_in_the_order_of_their_commits(put, take, box, names, times):
    for name, when in zip(names, times, strict=True):
        put(f"{name}.csv")
        if when:
            commit(box, when=when)
    aged(box / "a/main" / f"{names[0]}.csv", 1000)
    assert take("--received", "2027-02-01") == names[1]
    commit(box)
    assert take("--received", "2027-02-02") == names[1]
    git(box, "rm", f"a/main/{names[0]}.csv")
    commit(box)
    put(f"{names[0]}.csv")
    commit(box, when="2027-02-02T12:00:00Z")
    assert take("--received", "2027-02-03") == names[0]


def test_a_commit_dated_before_the_deadline_is_still_late(challenge, put, take, box):
    phatz.rules(challenge, deadline="2027-01-15")
    put("v1.csv")
    commit(box, when="2027-01-01T00:00:00Z")
    assert take("--received", "2027-02-01") is None


def test_copies_and_backups_get_a_reason_and_are_never_entries(put, take):
    put("v1.csv")
    others = [
        put(name)
        for name in (
            "v1.sync-conflict-20270101-120000-ABCDEFG.csv",
            "v1 (laptop's conflicted copy 2027-01-01).csv",
            "v1 (Case Conflict).csv",
            "v1_conflict-20270101-120000.csv",
            "v1-DESKTOP-4F2K1.csv",
            "v1 (1).csv",
            "v1 - Copy.csv",
            "v1_LOCAL_4711.csv",
            "v1.csv.bak",
            "v1.bak.csv",
            "v1.csv.orig",
            "v1.csv~",
            "v1.csv.part",
        )
    ]
    assert take() == "v1"
    for path in others:
        assert "is not an entry" in path.with_name(path.name + ".refusal.txt").read_text()
    put("run (2).csv")
    assert take() == "run (2)"
    assert take.said.count("\n") == 1


def test_a_file_that_waited_for_quota_never_displaces_a_later_one(challenge, put, take):
    phatz.rules(challenge, quota=1)
    put("v1.csv")
    put("v2.csv")
    assert take("--received", "2027-03-01") == "v1"
    put("v3.csv")
    assert take("--received", "2027-03-02") == "v3"
    assert take("--received", "2027-03-03") == "v3"
    assert "v2.csv: accepted" in take.said


@pytest.mark.parametrize("place", ["x.csv", "a/x.csv", "a/mian/x.csv", "a/main/results/x.csv", "a/b/c/d/x.csv"])
def test_a_file_in_the_wrong_folder_is_told_where_to_go(challenge, take, box, place):
    entry(challenge, box / place)
    (box / "README.md").write_text("Put your entries here.")
    assert take() is None
    assert [path.read_text() for path in box.rglob("*.txt")] == [
        f"{place} is in the wrong place. Put it in <team>/<track>/, where the track is one of: main.\n"
    ]


@pytest.mark.parametrize("trouble", ["file", "folder", "answer", "reader"])
def test_one_teams_trouble_stops_no_other(put, take, monkeypatch, trouble):
    bad = put("x.csv", "0")
    put("v1.csv")

    def failing(function, fails, error):
        def call(*arguments, **options):
            if fails(arguments):
                raise error
            return function(*arguments, **options)

        return call

    denied = PermissionError(13, "Permission denied")
    if trouble == "file":
        monkeypatch.setattr(Path, "open", failing(Path.open, lambda given: given[0] == bad, denied))
    elif trouble == "folder":
        monkeypatch.setattr(os, "listdir", failing(os.listdir, lambda given: given[:1] == (bad.parent,), denied))
    elif trouble == "answer":
        bad.with_name("x.csv.receipt.json").mkdir()
    else:
        monkeypatch.setattr(inbox, "enter", failing(inbox.enter, lambda given: given[1] == bad, MemoryError()))
    assert take() == "v1"
    assert trouble == "answer" or "cannot be read" in next(bad.parents[1].rglob("*.refusal.txt")).read_text()


def test_the_three_files_of_a_qp_ensemble_are_one_entry(challenge, take, box):
    ids = pd.read_parquet(challenge / "public/test.parquet").id
    (folder := box / "a" / "main").mkdir(parents=True)
    pd.DataFrame({"loc": np.full(len(ids), 0.5), "scale": 0.1}).to_parquet(folder / "edata.pq")
    pd.DataFrame({"pdf_name": ["norm"], "pdf_version": [0]}).to_parquet(folder / "emeta.pq")
    pd.DataFrame({"id": ids}).to_parquet(folder / "eancil.pq")
    for path in list(folder.iterdir()):
        aged(path)
    assert take() == "edata"
    assert len(phatz.report(challenge)) == 1
    assert len(list(folder.glob("*.receipt.json"))) == 3
