import json
import os
import shutil
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.hosting import inbox
from support import GRID, entry, truth_of


@pytest.fixture
def send(challenge, tmp_path):
    def send(name, team="a", noise=0.02, **options):
        return phatz.submit(
            challenge, entry(challenge, tmp_path / f"{name}.csv", noise, seed=sum(name.encode())), team=team, **options
        )

    return send


def names(records):
    return [(record["team"], record["entry"], record["rank"]) for record in records]


def test_validate_ignores_training_ids_and_refuses_others(phat0):
    test, train = (pd.read_parquet(phat0 / "public" / f"{part}.parquet").id for part in ("test", "train"))
    validation = phatz.validate({"id": [*test[:500], *train[:7]], "z_phot": np.ones(507)}, phat0)
    assert (validation.missing, validation.ignored) == (100, 7)
    for ids, cause in (
        ([*test, 5], "1 ids that are not in track main, such as 5"),
        (train, "no prediction"),
        (range(2000), "limit"),
    ):
        with pytest.raises(Refusal, match=cause):
            phatz.validate({"id": ids, "z_phot": np.ones(len(ids))}, phat0)


@pytest.mark.parametrize("suffix", ["hdf5", "parquet", "fits"])
@pytest.mark.parametrize("gaussian", [False, True])
def test_validate_rewrites_an_entry_so_that_it_needs_no_options(phat0, tmp_path, suffix, gaussian):
    truth = truth_of(phat0)
    result = {"zz": truth.redshift + 0.01} | (
        {"s": np.full(600, 0.05)} if gaussian else {"pdf": np.exp(-abs(GRID[1:] - truth[["redshift"]].to_numpy()) * 20)}
    )
    options = {"ids": truth.id, "point": "zz"} | ({"error": "s"} if gaussian else {"grid": GRID})
    phatz.validate(
        pd.DataFrame(result | ({} if gaussian else {"pdf": list(result["pdf"])})),
        phat0,
        out=tmp_path / f"a.{suffix}",
        **options,
    )
    before, after = phatz.score([result], truth, **options), phatz.score(tmp_path / f"a.{suffix}", truth)
    assert after[["hsc.loss", "pdf.crps"]].to_numpy() == pytest.approx(
        before[["hsc.loss", "pdf.crps"]].to_numpy(), rel=1e-5
    )


def test_a_file_is_kept_as_it_came_with_the_options_it_needs(challenge, tmp_path):
    table = pd.read_csv(entry(challenge, tmp_path / "a.csv"))
    table[["id"]].to_csv(tmp_path / "ids.csv", index=False)
    table[["z_phot"]].assign(z_mine=table.z_phot + 0.1).to_csv(tmp_path / "a.csv", index=False)
    receipt = phatz.submit(challenge, tmp_path / "a.csv", team="a", ids=tmp_path / "ids.csv", point="z_mine")
    assert {path.read_bytes() for path in (challenge / "private/entries").iterdir()} == {
        (tmp_path / name).read_bytes() for name in ("a.csv", "ids.csv")
    }
    (tmp_path / "ids.csv").unlink()
    assert phatz.rescore(challenge) == 1
    assert phatz.report(challenge)[0]["metrics"] == receipt.summary()["metrics"]


def test_the_quota_counts_accepted_new_files_by_team_and_day(challenge, send, tmp_path):
    phatz.rules(challenge, quota=2)
    (tmp_path / "bad.csv").write_text("id,z_phot\n1,1\n")
    with pytest.raises(Refusal, match="not in track"):
        phatz.submit(challenge, tmp_path / "bad.csv", team="a", received="2027-03-01")
    assert [send(name, received="2027-03-01T10:00").left for name in ("x", "y", "x")] == [1, 0, 0]
    for team in ("a", " A", "ａ"):
        with pytest.raises(Refusal, match="quota"):
            send("z", team, received="2027-03-02T01:00+02:00")
    assert send("z", "b", received="2027-03-01").left == send("z", "A", received="2027-03-02").left == 1


def test_the_final_entry_is_the_one_nominated_or_else_the_last_sent(challenge, send):
    for team in "abcd":
        send("good", team, 0.01)
        send("poor", team, 0.05)
    send("good", "b", 0.01)
    phatz.nominate(challenge, team="c", entry="good")
    send("good", "c", 0.01, entry="renamed")
    send("later", "c", 0.2)
    phatz.withdraw(challenge, team="d", entry="poor")
    assert len(phatz.report(challenge)) == 8
    assert names(phatz.close(challenge)) == [("d", "good", 1), ("b", "good", 1), ("c", "renamed", 1), ("a", "poor", 4)]
    with pytest.raises(Refusal, match="closed"):
        phatz.nominate(challenge, team="a", entry="good")


def test_once_teams_are_listed_no_other_enters_and_amendments_are_logged(challenge, send, tmp_path):
    (tmp_path / "teams.txt").write_bytes("\ufeffLeiden\r\n\r\n# invited\r\n李\r\n".encode())
    assert "Teams set to: Leiden, 李" in phatz.rules(challenge, teams=tmp_path / "teams.txt")["log"][0]
    assert send("x", "leiden").submission.team == "Leiden"
    for team in ("Bonn", "reference", "a\x1b[2J", ""):
        with pytest.raises(Refusal, match="team"):
            send("x", team)


def test_late_entries_get_feedback_and_no_rank_until_the_truth_is_out(challenge, send):
    phatz.rules(challenge, deadline="2020-06-30")
    assert json.loads((challenge / "public/challenge.json").read_text())["rules"]["deadline"] == "2020-06-30T23:59:59Z"
    send("x", noise=0.05, received="2020-06-30T23:00")
    assert send("x", noise=0.01).submission.late
    assert names(phatz.close(challenge)) == [("a", "x", 1), ("a", "x", None)]
    assert send("y", "b").summary()["objects"] == 300
    phatz.close(challenge, reveal=True)
    with pytest.raises(Refusal, match="revealed"):
        send("z", "b")


def aged(path):
    os.utime(path, (time.time() - 3600,) * 2)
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
