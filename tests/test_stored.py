"""What version 0.1.0 wrote must open whole in every later version. Never regenerate `stored/`."""

import json
import shutil

import pytest

import phatz
from phatz.regression.baselines import Baselines
from support import ROOT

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
