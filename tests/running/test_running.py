import shutil
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.running import runner
from support import PHATZ, ROOT, command, truth_of

HEAD = (
    "import numpy as np\nfrom phatz import Estimates\ndef train(data): return None\n"
    "def estimate(state, photometry):\n    "
)


def code(folder, name, body):
    (path := folder / f"{name}.py").write_text(HEAD + body + "\n")
    return path


@pytest.mark.parametrize("suffix", ["hdf5", "parquet", "fits", "csv"])
def test_run_and_validate_work_on_a_copy_of_public_alone(phat0, tmp_path, suffix):
    public = shutil.copytree(phat0 / "public", tmp_path / "somewhere")
    out = phatz.run("chi2", public, tmp_path / f"entry.{suffix}")
    validation = phatz.validate(out, public)
    assert (validation.missing, validation.missing_pdfs) == (0, None if suffix == "csv" else 0)
    assert phatz.score(out, truth_of(phat0))["phat0.scatter"].item() < 0.012
    assert sorted(path.name for path in tmp_path.iterdir()) == [out.name, "somewhere"]


def test_out_of_fold_scores_are_honest_and_training_objects_are_flagged(phat0, tmp_path):
    train = phat0 / "public" / "train.parquet"
    test = pd.read_csv(phatz.run("knn", phat0, tmp_path / "a.csv"))
    folds = pd.read_csv(phatz.run("knn", phat0, tmp_path / "a.csv", folds=5))
    itself = pd.read_csv(phatz.run("knn", phat0, tmp_path / "a.csv", catalogue=train))
    assert (test.in_training.any(), folds.in_training.any(), itself.in_training.all()) == (False, False, True)
    held_out = phatz.score(folds, train).iloc[0]
    assert held_out["missing"] == 0
    assert 0.7 < held_out["hsc.loss"] / phatz.score(test, truth_of(phat0))["hsc.loss"].item() < 1.6


def test_another_catalogue_may_have_other_names_and_units(phat0, tmp_path):
    test = pd.read_parquet(phat0 / "public" / "test.parquet")
    other = 1000 * test.filter(like="flux").rename(
        columns=lambda name: name.replace("flux_err_", "e_").replace("flux_", "f_")
    )
    other.assign(objid=test.id).to_csv(tmp_path / "other.csv", index=False)
    ours, theirs = (
        pd.read_csv(phatz.run("bayes", phat0, tmp_path / "a.csv", **more))
        for more in ({}, {"catalogue": tmp_path / "other.csv", "unit": "nJy"})
    )
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("name", ["public/test.parquet", "private/truth.parquet"])
def test_a_challenges_files_are_never_overwritten(challenge, name):
    before = (challenge / name).read_bytes()
    with pytest.raises(Refusal, match=r"would be lost|challenge's own files"):
        command("run", "chi2", challenge / "public", "--out", challenge / name)
    assert (challenge / name).read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_estimate_never_gets_more_objects_than_the_docs_promise(phat0, tmp_path, suffix):
    survey = pd.read_parquet(phat0 / "public" / "test.parquet").sample(9000, replace=True, random_state=0)
    getattr(survey.assign(id=np.arange(9000)), f"to_{suffix}")(tmp_path / f"survey.{suffix}", index=False)
    counts = code(tmp_path, "counts", "return Estimates(z=np.full(len(photometry), len(photometry) / 1000))")
    command("run", counts, phat0, "--catalogue", tmp_path / f"survey.{suffix}", "--out", tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").z_phot.max() == 2


def test_a_code_that_fails_is_named_and_stops_no_other(challenge, tmp_path):
    bodies = {
        "raises": "1 / 0",
        "hangs": "__import__('time').sleep(600)",
        "shape": "return Estimates(z=np.ones(3))",
        "dies": "__import__('os')._exit(3)",
    }
    codes = [code(tmp_path, name, body) for name, body in bodies.items()]
    outcomes = {
        outcome.code: outcome
        for outcome in phatz.baselines(challenge, [codes[1]], timeout=3)
        + phatz.baselines(challenge, [codes[0], *codes[2:], "knn", "chi2"])
    }
    assert "line 5 of raises.py: ZeroDivisionError" in outcomes["raises"].failed
    assert "within 3 s" in outcomes["hangs"].failed
    assert "shape (3,); it must be (1000,)" in outcomes["shape"].failed
    assert "status 3" in outcomes["dies"].failed
    assert "training set" in outcomes["knn"].skipped
    assert [record["entry"] for record in phatz.report(challenge)] == ["chi2"]


def test_the_example_code_runs(phat0, tmp_path):
    path = ROOT / "submissions" / "my_code.py"
    assert len(path.read_text().splitlines()) <= 15
    assert phatz.score(phatz.run(path, phat0, tmp_path / "a.csv"), truth_of(phat0))["hsc.loss"].item() < 0.1


def test_a_killed_run_leaves_no_output_and_goes_on_from_its_finished_chunks(tmp_path):
    folder = phatz.build("phat0", tmp_path / "challenge", seed=1, test=10 * runner.CHUNK, train=0)
    calls, out = tmp_path / "calls", tmp_path / "out" / "a.parquet"
    slow = code(
        tmp_path,
        "slow",
        f"open({str(calls)!r}, 'a').write('x'); __import__('time').sleep(0.25)\n"
        "    return Estimates(pdf=np.outer(photometry.ids % 7, np.arange(401)) + 1)",
    )
    with subprocess.Popen([*PHATZ, "run", slow, folder, "--out", out]) as process:
        while len(list(out.parent.glob("*/*.arrow"))) < 3 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert not out.exists()
    calls.write_text("")
    resumed = pd.read_parquet(phatz.run(slow, folder, out))
    assert len(calls.read_text()) <= 7
    assert [path.name for path in out.parent.iterdir()] == ["a.parquet"]
    whole = pd.read_parquet(phatz.run(slow, folder, out))
    assert (resumed.id == whole.id).all()
    np.testing.assert_array_equal(np.stack(resumed.pdf), np.stack(whole.pdf))
