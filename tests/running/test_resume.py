"""An interrupted run goes on only if nothing that its result depends on has changed."""

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.running import runner
from support import command

#: It adds up something from each place that a result can depend on. Objects past the first chunk alone feel `late`.
CODE = """
import os
from pathlib import Path
import numpy as np
from phatz import Estimates

def train(data, setting=0.0):
    return float(data.unlabelled().flux.max() > 1e6)

def estimate(state, photometry, setting=0.0):
    import helper
    if photometry.ids.max() > int(os.environ.get("STOP_AFTER", 10**9)):
        raise RuntimeError("interrupted")
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write("x")
    number = float(Path(__file__).with_name("number.txt").read_text())
    late = (photometry.ids > 2000) * (helper.OFFSET + state + setting)
    return Estimates(z=1 + number + late)
"""
COUNT = 5 * runner.CHUNK


@pytest.fixture
def project(phat0, tmp_path, monkeypatch):
    monkeypatch.setenv("PHATZ_THREADS", "1")
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "helper.py").write_text("OFFSET = 0\n")
    (tmp_path / "number.txt").write_text("0")
    test = pd.read_parquet(phat0 / "public" / "test.parquet")
    test.sample(COUNT, replace=True, random_state=0).assign(id=np.arange(1, COUNT + 1)).to_parquet(
        tmp_path / "survey.parquet", index=False
    )
    with monkeypatch.context() as patch:
        patch.setenv("STOP_AFTER", str(4 * runner.CHUNK))
        with pytest.raises(Refusal, match="interrupted"):
            phatz.run(tmp_path / "mine.py", phat0, tmp_path / "a.csv", catalogue=tmp_path / "survey.parquet")
    (tmp_path / "calls").write_text("")
    return tmp_path


def brighten_the_last_object(folder):
    survey = pd.read_parquet(folder / "survey.parquet")
    survey.loc[COUNT - 1, ["flux_r", "mag_r"]] = 1e7, 6.4
    survey.to_parquet(folder / "survey.parquet")


CHANGES = {
    "nothing": (lambda _: None, (), 1),
    "a module": (lambda folder: (folder / "helper.py").write_text("OFFSET = 1\n"), (), 2),
    "the catalogue": (brighten_the_last_object, (), 2),
    "a data file": (lambda folder: (folder / "number.txt").write_text("1"), (), 2),
    "a setting": (lambda _: None, ("--set", "setting=1"), 2),
}


@pytest.mark.parametrize("changed", CHANGES)
def test_a_resumed_file_never_mixes_two_models(project, phat0, changed, monkeypatch, caplog):
    change, words, expected = CHANGES[changed]
    change(project)
    monkeypatch.chdir(project)
    with caplog.at_level("INFO", "phatz"):
        command("run", "mine.py", phat0, "--catalogue", "survey.parquet", "--out", "a.csv", *words)
    assert set(pd.read_csv(project / "a.csv").z_phot[runner.CHUNK :]) == {expected}
    assert len((project / "calls").read_text()) == (2 if changed == "nothing" else 5)
    assert ("Resuming" if changed == "nothing" else "Starting again") in caplog.text


def test_a_notebook_gets_a_module_as_it_now_is(project, phat0):
    (project / "helper.py").write_text("OFFSET = 1\n")
    out = phatz.run(project / "mine.py", phat0, project / "a.csv", catalogue=project / "survey.parquet")
    assert set(pd.read_csv(out).z_phot[runner.CHUNK :]) == {2}
