"""What version 0.2.0 wrote must open whole in every later version. Never regenerate `stored/`."""

import json
import tarfile

import pytest

import phatz
from phatz.hosting.challenge import Challenge
from phatz.hosting.teams import authenticate
from phatz.regression.baselines import Baselines
from support import ROOT


@pytest.fixture
def stored(tmp_path):
    """One challenge with a track of redshifts and one of n(z), `open` and `closed`; result files for it; and baselines.

    Leiden entered through the server. expected.json has its token, and the standings and scores as they were.
    """
    with tarfile.open(ROOT / "tests/stored/0.2.0/formats.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text("utf-8"))


def places(records):
    return [(record["track"], record["team"], record["entry"], record["rank"]) for record in records]


def test_an_open_challenge_keeps_its_rules_tokens_entries_and_nomination(stored, expected):
    folder = stored / "open"
    rules = phatz.rules(folder)
    assert (rules["quota"], rules["contact"]) == (4, "the mailing list")
    with Challenge(folder) as challenge:
        assert authenticate(challenge.ledger, expected["token"]) == "Leiden"
    assert places(phatz.report(folder)) == places(expected["open"])
    assert any("Nearest neighbours." in page.read_text("utf-8") for page in folder.glob("site/entries/*/index.html"))
    assert places(phatz.close(folder)) == places(expected["closed"])


def test_a_closed_challenge_keeps_its_standings_and_its_published_site_verifies(stored, expected):
    assert phatz.verify(stored / "closed/site", public=stored / "open/public")["entries"] == 3
    assert phatz.report(stored / "closed") == expected["closed"]


def test_result_files_score_as_they_did(stored, expected):
    for name, scores in expected["results"].items():
        found = phatz.score(stored / name, stored / "open/private/truth.parquet").iloc[0]
        assert found[list(scores)].to_dict() == pytest.approx(scores, rel=1e-3, abs=1e-6), name


def test_baselines_open_whole(stored):
    path = stored / "baselines.json"
    assert Baselines.read(path).model_dump() == json.loads(path.read_text())
