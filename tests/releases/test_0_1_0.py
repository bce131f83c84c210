"""What version 0.1.0 wrote must open whole in every later version. Never regenerate `stored/`."""

import json
import logging
import shutil
import tarfile
from importlib import import_module

import pytest

import phatz
from phatz import Refusal
from phatz.regression.baselines import Baselines
from support import ROOT, command

STORED = ROOT / "tests" / "stored" / "0.1.0"
EXPECTED = json.loads((STORED / "expected.json").read_text("utf-8"))


def assert_scores(found, expected):
    for name, value in expected.items():
        assert found[name] is None if value is None else found[name] == pytest.approx(value, rel=1e-4, abs=1e-6), name


def test_the_challenge_opens_with_its_rules_entries_and_nomination(tmp_path):
    folder = shutil.copytree(STORED / "challenge", tmp_path / "challenge")
    rules = phatz.rules(folder)
    assert (rules["teams"], rules["quota"], len(rules["log"])) == (["Leiden", "李"], 3, 3)
    assert sorted(record["entry"] for record in phatz.report(folder)) == ["flat", "knn", "points"]
    assert phatz.rescore(folder) == 3
    assert phatz.validate(phatz.run("chi2", folder / "public", tmp_path / "new.csv"), folder / "public").missing == 0
    final = {record["entry"]: record["metrics"] for record in phatz.close(folder, reveal=True)}
    assert final.keys() == EXPECTED["final"].keys()
    for entry, metrics in EXPECTED["final"].items():
        assert_scores(final[entry], metrics)
    assert phatz.verify(folder / "site")["entries"] == 2


@pytest.mark.parametrize("name", EXPECTED["results"])
def test_result_files_score_as_they_did(name):
    assert_scores(
        phatz.score(STORED / name, STORED / "challenge/private/truth.parquet").iloc[0], EXPECTED["results"][name]
    )


def test_baselines_open_whole():
    assert Baselines.read(STORED / "baselines.json").model_dump() == json.loads((STORED / "baselines.json").read_text())


@pytest.fixture
def hosted(tmp_path):
    """One challenge: `closed` and revealed; `open`, with one more entry, which was misread; and that one, `misread`,
    closed and revealed too. expected.json has their standings as they were printed."""
    with tarfile.open(STORED / "hosted.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def places(records):
    return [(record["team"], record["entry"], record["rank"]) for record in records]


@pytest.mark.parametrize("name", ["closed", "misread"])
def test_a_closed_challenge_keeps_its_standings_and_report_leaves_its_ledger_alone(hosted, name):
    expected = json.loads((hosted / "expected.json").read_text())[name]
    ledger = (hosted / name / "private/ledger.sqlite").read_bytes()
    assert phatz.report(hosted / name) == expected
    assert (hosted / name / "private/ledger.sqlite").read_bytes() == ledger
    phatz.rescore(hosted / name)
    assert phatz.close(hosted / name) == expected


def test_a_published_site_verifies_as_it_is_and_when_it_is_written_again(hosted):
    for _ in range(2):
        assert "2 entries score as published" in command("verify", hosted / "closed/site")
        phatz.report(hosted / "closed")


def test_verify_and_rescore_name_a_closed_entry_that_was_misread(hosted, caplog):
    with pytest.raises(Refusal, match=r"misread's entry nulls on track main: hsc\.loss was") as refusal:
        command("verify", hosted / "misread/site")
    assert "plain" not in str(refusal.value).partition("scores.json")[2]
    with caplog.at_level(logging.INFO, "phatz"):
        command("rescore", hosted / "misread")
    assert "nulls on track main: hsc.loss was" in caplog.text


def test_an_open_challenge_regains_its_hidden_entries_and_rescore_names_the_misread_one(hosted, caplog):
    expected = json.loads((hosted / "expected.json").read_text())["open"]
    with caplog.at_level(logging.INFO, "phatz"):
        for _ in range(2):
            command("rescore", hosted / "open")
    assert [message.partition(" on track")[0] for message in caplog.messages] == ["misread's entry nulls"]
    found = {(record["team"], record["entry"]): record for record in phatz.report(hosted / "open")}
    for record in expected:
        now = found.pop((record["team"], record["entry"]))
        assert (now["metrics"] == record["metrics"]) == (record["team"] != "misread")
    assert found.keys() == {("renamed", "best"), ("withdrew", "v1")}
    assert [place[:2] for place in places(phatz.close(hosted / "open")) if place[2]] == [
        ("renamed", "best"),
        ("withdrew", "v1"),
        ("plain", "second"),
        ("misread", "nulls"),
    ]


def test_amending_the_rules_keeps_a_challenges_description_at_version_1(hosted):
    before = json.loads((hosted / "open/public/challenge.json").read_text())
    phatz.rules(hosted / "open", quota=9)
    before["rules"]["quota"] = 9
    assert json.loads((hosted / "open/public/challenge.json").read_text()) == before


def test_the_engines_that_its_codes_import_keep_their_names():
    engines = {
        "calibration": "calibrate fit_at",
        "densities": "best histograms smoothing sparse_histograms",
        "likelihood": "fit_templates",
        "mixture_networks": "Inputs network_pdf train_network",
        "models": "Models error_function forms_stars models sequence with_dust",
        "neighbours": "Neighbours local_fit perturbed",
        "networks": "Network Scaling cross_entropy softmax softplus steps_for",
        "nonnegative": "fit_combinations",
        "perceptrons": "Perceptrons",
        "pooling": "Pool",
        "priors": "from_density learned_prior luminosity_prior spectral_classes",
        "recalibration": "Recalibration",
        "tuning": "Regression Smoothed in_parallel validated",
    }
    for module, names in engines.items():
        assert [name for name in names.split() if not hasattr(import_module(f"phatz.estimation.{module}"), name)] == []
