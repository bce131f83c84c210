import json
from xml.etree import ElementTree

import pytest

import phatz
from support import ROOT, cli

CHI2 = (ROOT / "reference_codes" / "chi2.py").read_text("utf-8")


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    (folder / "mine.py").write_text(CHI2, "utf-8")
    assert phatz.check(
        [folder / "mine.py"], challenges=["phat0-noise-free"], baselines=folder / "b.json", update=True
    ).passed
    return folder / "b.json"


def check(baselines, folder, source, **options):
    (folder / "mine.py").write_text(source, "utf-8")
    (finding,) = phatz.check([folder / "mine.py"], baselines=baselines, **options).findings
    return finding.status


@pytest.mark.parametrize("threads", ["1", "2"])
def test_an_unchanged_code_passes_on_any_threads(baselines, tmp_path, monkeypatch, threads):
    monkeypatch.setenv("PHATZ_THREADS", threads)
    assert check(baselines, tmp_path, CHI2) == "ok"


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (
            "models(data)",
            "models(data, igm=lambda rest, z: 1 + 0 * z[:, None] * rest)",
            "regressed",
        ),
        ("Estimates(fit.z,", "Estimates(fit.z + 0.005,", "regressed"),
        ("Estimates(fit.z,", "Estimates(fit.z - 0.005,", "regressed"),
        ("fit.z, fit.pdf,", "fit.z, None,", "regressed"),
        ("Estimates(fit.z,", "Estimates(fit.z + 0.0005,", "ok"),
        ("Estimates(fit.z,", "Estimates(fit.z[1:],", "error"),
    ],
)
def test_only_a_change_beyond_the_threshold_fails(baselines, tmp_path, old, new, status):
    assert old in CHI2
    assert (
        check(baselines, tmp_path, CHI2.replace(old, new), junit=tmp_path / "j.xml", markdown=tmp_path / "m.md")
        == status
    )
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("failures") == str(int(status != "ok"))
    assert f"| mine | phat0-noise-free | {status} |" in (tmp_path / "m.md").read_text()


def test_improvements_are_reported_and_thresholds_live_in_the_file(tmp_path):
    path, shifted = tmp_path / "b.json", CHI2.replace("Estimates(fit.z,", "Estimates(fit.z + 0.02,")
    check(path, tmp_path, shifted, challenges=["phat0"], update=True)
    assert check(path, tmp_path, CHI2) == "improved"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"thresholds": {"hsc.loss": {"absolute": 0.5}}}))
    assert check(path, tmp_path, shifted.replace("0.02", "0.1")) == "ok"


def test_a_missing_baseline_and_a_changed_challenge_fail_and_name_update(tmp_path):
    (tmp_path / "mine.py").write_text(CHI2, "utf-8")
    (tmp_path / "own.toml").write_text('extends = "phat0"\n')
    words = ("check", "mine.py", "--challenge", "own.toml")
    assert "--update" in cli(*words, status=1, cwd=tmp_path).stderr
    cli(*words, "--update", cwd=tmp_path)
    (tmp_path / "own.toml").write_text('extends = "phat0"\nnoise.floor = 0.011\n')
    done = cli("check", "mine.py", status=1, cwd=tmp_path)
    assert "not comparable" in done.stdout
    assert "--update" in done.stderr
