"""Many at once, sudden death, and a full disk."""

import json
import resource
import shutil
import subprocess
import sys

import pytest

import phatz
from support import PHATZ, entry

#: Dies without unwinding at the n-th step that changes a file or the ledger.
DYING = """
import os, sys, phatz
from phatz.hosting.ledger.database import Database
command, folder, file, left = *sys.argv[1:4], [int(sys.argv[4])]
def counted(function, counts=lambda *_: True):
    def step(*arguments):
        left[0] -= counts(*arguments)
        if left[0] == 0:
            os._exit(9)
        return function(*arguments)
    return step
os.replace = counted(os.replace)
Database.run = counted(Database.run, lambda _, statement, *values: not statement.startswith(("SELECT", "PRAGMA")))
phatz.submit(folder, file, team="b") if command == "submit" else getattr(phatz, command)(folder)
"""


def test_twenty_simultaneous_submissions_lose_nothing_and_exceed_no_quota(challenge, tmp_path):
    files = [entry(challenge, tmp_path / f"e{index}.csv", seed=index) for index in range(20)]
    commands = [
        [*PHATZ, "submit", challenge, file, "--team", "aaab"[index % 4], "--received", "2027-01-01", "--json"]
        for index, file in enumerate(files)
    ]
    processes = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for command in commands
    ]
    outputs = [process.communicate() for process in processes]
    accepted = [json.loads(out) for out, _ in outputs if out]
    assert sorted(receipt["team"] for receipt in accepted) == ["a"] * 5 + ["b"] * 5
    assert all("quota" in error for out, error in outputs if not out)
    assert {record["entry"] for record in phatz.report(challenge)} == {receipt["entry"] for receipt in accepted}


@pytest.mark.parametrize(("command", "stride"), [("submit", 1), ("report", 9), ("close", 7)])
def test_dying_at_any_step_leaves_a_folder_that_opens_with_every_acknowledged_entry(
    challenge, tmp_path, command, stride
):
    phatz.submit(challenge, entry(challenge, tmp_path / "first.csv"), team="a")
    if command != "report":
        phatz.report(challenge)
    file = entry(challenge, tmp_path / "second.csv", seed=1)
    for step in range(1, 200, stride):
        copy = shutil.copytree(challenge, tmp_path / str(step))
        status = subprocess.call([sys.executable, "-c", DYING, command, copy, file, str(step)])
        assert status in (0, 9)
        assert {record["entry"] for record in phatz.report(copy)} == {
            "first",
            *["second"] * (command == "submit" and status == 0),
        }
        if status == 0:
            break
    assert step > 3


@pytest.mark.parametrize("room", [1000, 10_000])
def test_a_full_disk_is_one_message_and_loses_nothing(challenge, tmp_path, room):
    phatz.submit(challenge, entry(challenge, tmp_path / "first.csv"), team="a")
    for words in (
        ["submit", challenge, entry(challenge, tmp_path / "second.csv", seed=1), "--team", "b"],
        ["close", challenge],
    ):
        done = subprocess.run(
            [*PHATZ, *words],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        assert "disk space" in done.stderr
    assert [record["entry"] for record in phatz.report(challenge)] == ["first"]
