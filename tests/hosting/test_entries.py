import json

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.hosting import admission
from support import GRID, command, entry, truth_of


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
    assert len(phatz.report(challenge)) == 9
    assert names(phatz.close(challenge)) == [("c", "good", 1), ("d", "good", 1), ("b", "good", 1), ("a", "poor", 4)]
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


def test_a_nominated_file_stays_final_when_it_is_sent_again_under_another_name(challenge, tmp_path):
    best, other = entry(challenge, tmp_path / "a.csv", 0.01), entry(challenge, tmp_path / "b.csv", 0.1)
    command("submit", challenge, best, "--team", "a", "--entry", "best")
    command("nominate", challenge, "--team", "a", "--entry", "best")
    for file in (best, other):
        receipt = command("submit", challenge, file, "--team", "a", "--entry", "latest", "--json")
        assert json.loads(receipt)["final_entry"] == "best"
    assert "best" in command("close", challenge)
    assert names(phatz.report(challenge)) == [("a", "best", 1)]


def test_withdrawing_one_name_leaves_the_same_file_under_another(challenge, tmp_path):
    for name in ("v1", "oops"):
        said = command("submit", challenge, entry(challenge, tmp_path / "a.csv"), "--team", "a", "--entry", name)
        assert f"final entry on track main is now {name}." in said
    command("withdraw", challenge, "--team", "a", "--entry", "oops")
    assert [json.loads(line)["entry"] for line in command("report", challenge, "--json").splitlines()] == ["v1"]


def test_one_file_cannot_fill_the_board_under_many_names(send, monkeypatch):
    monkeypatch.setattr(admission, "MOST_RESENDS", 2)
    for name in "abc":
        send("x", entry=name)
    with pytest.raises(Refusal, match="again 2 times"):
        send("x", entry="d")


def test_a_reference_code_entered_after_the_close_is_logged_and_changes_no_rank(challenge, send):
    send("x", noise=0.1)
    command("close", challenge, "--reveal")
    published = (challenge / "site/scores.json").read_bytes()
    command("baselines", challenge, "chi2")
    assert names(phatz.report(challenge)) == [("a", "x", 1), ("reference", "chi2", None)]
    assert (challenge / "site/scores.json").read_bytes() == published
    assert "chi2 was entered on track main after the close" in command("rules", challenge)
    assert "1 entry scores as published" in command("verify", challenge / "site")
