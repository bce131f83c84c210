import json
import shutil
from xml.etree import ElementTree

import pytest

import phatz
from support import ROOT, cli, command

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


#: Gaussians about the minimum of χ², whose width is right for `phat0` when the setting is 1.
GAUSSIANS = """
import numpy as np
from phatz import Estimates
from phatz.estimation.likelihood import fit_templates
from phatz.estimation.models import models

def train(data):
    fit = fit_templates(models(data), data.photometry)
    return models(data), np.quantile(np.abs(fit.z - data.redshift), 0.68)

def estimate(state, photometry, width=1.0):
    grid = np.linspace(0, 4, 2001)
    z = fit_templates(state[0], photometry).z
    return Estimates(z, np.exp(-0.5 * ((grid - z[:, None]) / (width * state[1])) ** 2), grid=grid)
"""


def test_pdfs_that_are_too_narrow_or_too_wide_fail_on_a_public_folder_alone(phat0, tmp_path):
    public = shutil.copytree(phat0 / "public", tmp_path / "public")
    path = tmp_path / "b.json"
    check(path, tmp_path, GAUSSIANS, challenges=[public], update=True)
    statuses = [check(path, tmp_path, GAUSSIANS, settings={"width": width}) for width in (1, 0.7, 1.3)]
    assert statuses == ["ok", "regressed", "regressed"]
    check(path, tmp_path, GAUSSIANS, settings={"width": 0.5}, update=True)
    assert check(path, tmp_path, GAUSSIANS) == "improved"


def test_no_threshold_is_ignored(phat0, tmp_path):
    path = tmp_path / "b.json"
    check(path, tmp_path, CHI2, challenges=[phat0], update=True)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"thresholds": {"lsst.sigma_mad": {}}}))
    assert check(path, tmp_path, CHI2) == "no baseline"
    check(path, tmp_path, CHI2, update=True)
    noisy = CHI2.replace("Estimates(fit.z,", "Estimates(fit.z + 0.02 * (-1.0) ** photometry.ids,")
    assert (check(path, tmp_path, CHI2), check(path, tmp_path, noisy)) == ("ok", "regressed")
    path.write_text(path.read_text().replace("lsst.sigma_mad", "pdf.coverage"))
    with pytest.raises(phatz.Refusal, match=r"Did you mean 'pdf\.coverage"):
        check(path, tmp_path, CHI2)


def test_a_file_of_version_1_guards_what_it_did_and_says_what_it_does_not(baselines, tmp_path):
    fields = json.loads(baselines.read_text())
    for figures in (fields["thresholds"], fields["challenges"]["phat0-noise-free"]["codes"]["mine"]["blocks"]):
        del figures["pdf.coverage68"], figures["pdf.coverage95"]
    (path := tmp_path / "b.json").write_text(json.dumps(fields | {"format_version": 1}))
    outcome = phatz.check([baselines.with_name("mine.py")], baselines=path)
    assert outcome.passed
    assert "calibration of PDFs is not guarded" in outcome.conclusion
    check(path, tmp_path, CHI2, update=True)
    assert json.loads(path.read_text()) == json.loads(baselines.read_text())


@pytest.mark.parametrize("target", ["mine.py", "b.json", "challenge/private/truth.parquet"])
def test_a_report_replaces_no_input_and_none_of_a_challenges_files(challenge, baselines, tmp_path, target):
    (tmp_path / "mine.py").write_text(CHI2, "utf-8")
    shutil.copy(baselines, tmp_path)
    before = (tmp_path / target).read_bytes()
    with pytest.raises(phatz.Refusal, match=r"would be lost|challenge's own files"):
        command("check", tmp_path / "mine.py", "--baselines", tmp_path / "b.json", "--junit", tmp_path / target)
    assert (tmp_path / target).read_bytes() == before
