"""Codes as people have them: in packages, with settings, and in other languages."""

import pickle
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.public import Public
from phatz.running import runner
from phatz.running.apart import run_apart
from phatz.running.codes import find_code
from phatz.running.finding import find_codes
from support import cli

MAIN = """
import numpy as np
from phatz import Estimates
from ..physics import Constant

def train(data, z=0.5, bands=("g",), label="", flag=False):
    return Constant(z)

def estimate(state, photometry):
    from . import late
    return Estimates(z=np.full(len(photometry), late.shifted(state.z)))
"""
PROGRAM = """
import csv, sys
train, test, out, shift = sys.argv[1:]
redshifts = [float(row["redshift"]) for row in csv.DictReader(open(train))]
rows = list(csv.DictReader(open(test)))
assert "redshift" not in rows[0]
with open(out, "w") as file:
    print("id,z_phot", file=file)
    for row in reversed(rows):
        print(f"{row['id']},{sum(redshifts) / len(redshifts) + float(shift)}", file=file)
"""
PYTHON = shlex.quote(sys.executable)


def package(folder, shift=0.25, initialised=True):
    (folder / "methods").mkdir(parents=True)
    for place in (folder, folder / "methods") if initialised else ():
        (place / "__init__.py").touch()
    (folder / "physics.py").write_text("class Constant:\n    def __init__(self, z):\n        self.z = z\n")
    (folder / "methods" / "late.py").write_text(f"def shifted(z):\n    return z + {shift}\n")
    (folder / "methods" / "main.py").write_text(MAIN)
    return folder / "methods" / "main.py"


@pytest.mark.parametrize(("name", "initialised"), [("pz", True), ("pz", False), ("code", True), ("my-pz.2", True)])
def test_a_code_in_a_package_has_its_own_modules_and_hides_no_other(phat0, tmp_path, name, initialised):
    for shift in (0.25, 0.5):
        main = package(tmp_path / str(shift) / name, shift, initialised)
        assert set(pd.read_csv(phatz.run(main, phat0, tmp_path / "a.csv")).z_phot) == {0.5 + shift}
    assert hasattr(__import__("code"), "InteractiveConsole")


def test_a_package_is_named_by_its_folder_and_goes_to_a_worker_without_its_files(phat0, tmp_path):
    package(tmp_path / "sent")
    (tmp_path / "sent" / "__init__.py").write_text("from sent.methods.main import estimate, train\n")
    public = Public(phat0)
    data = runner.training_data(public, public.manifest.tracks[0], 0)
    job = pickle.dumps((runner.train(find_code(tmp_path / "sent"), data), data.photometry[:1]))
    shutil.rmtree(tmp_path / "sent")
    worker = (
        "import pickle, sys; trained, objects = pickle.load(sys.stdin.buffer); "
        "print(trained.code.function('estimate')(trained.state, objects).z)"
    )
    assert subprocess.run([sys.executable, "-c", worker], input=job, capture_output=True).stdout.strip() == b"[0.75]"


def test_settings_take_the_type_of_their_defaults_and_a_wrong_one_is_refused(tmp_path):
    main = package(tmp_path / "pz")
    (code,) = find_codes([main], settings=["z=1", "bands=g,r", "label=007", "flag=Yes"])
    assert repr(code.settings) == repr({"z": 1.0, "bands": ["g", "r"], "label": "007", "flag": True})
    wrong = {"zz=1": "Did you mean 'z'", "z=high": "give a number", "flag=2": "true or false", "z": "NAME=VALUE"}
    for setting, cause in wrong.items():
        with pytest.raises(Refusal, match=cause):
            find_codes([main], settings=[setting])
    with pytest.raises(Refusal, match="train-z takes none"):
        find_codes(["train-z"], settings={"z": 1})


def test_an_error_shows_the_codes_own_traceback_and_none_of_ours(phat0, tmp_path):
    main = package(tmp_path / "pz", shift="1 / 0")
    with pytest.raises(Refusal, match=r"line 2 of late\.py: ZeroDivisionError") as caught:
        run_apart(find_code(main), phat0, "main", tmp_path / "a.csv", 60)
    (note,) = caught.value.__notes__
    assert 'main.py", line 11, in estimate' in note
    assert "return z + 1 / 0" in note
    assert "runner.py" not in note


def test_a_program_is_run_with_no_shell_and_its_rows_are_joined_by_id(phat0, tmp_path):
    (tmp_path / "my $HOME; pz.py").write_text(PROGRAM)
    train = pd.read_parquet(phat0 / "public" / "train.parquet")
    test = pd.read_parquet(phat0 / "public" / "test.parquet")
    pd.concat([train[:50], test[:70]]).to_parquet(tmp_path / "survey.parquet")
    command = PYTHON + " 'my $HOME; pz.py' {train} {test} {out} {shift}"
    words = ("--command", command, "--set", "shift=1", "--catalogue", "survey.parquet", "--out", "a.parquet")
    cli("run", phat0, *words, cwd=tmp_path)
    result = pd.read_parquet(tmp_path / "a.parquet")
    np.testing.assert_allclose(result.z_phot, np.full(120, train.redshift.mean() + 1))
    assert set(result.id[result.in_training]) == set(train.id[:50])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("true {test}", "must have {test} and {out}"),
        ("cat {test} > {out}", "no shell"),
        ("no-such-program {test} {out}", "no-such-program cannot be run"),
        ("true {test} {out}", "without writing"),
        ("true {test} {out} {depth}", "--set depth=VALUE"),
        ("true {test.xls} {out}", "one format of"),
        (PYTHON + " -c 'raise SystemExit(\"no memory\")' {test} {out}", "status 1: no memory"),
        (PYTHON + ' -c \'open("{out}", "w").write("id,z_phot\\n-7,1")\' {test}', "does not, such as -7"),
    ],
)
def test_a_program_that_cannot_work_is_refused_with_the_cause(phat0, tmp_path, command, cause):
    with pytest.raises(Refusal, match=cause):
        phatz.run(None, phat0, tmp_path / "a.csv", command=command)
    assert not list(tmp_path.iterdir())
