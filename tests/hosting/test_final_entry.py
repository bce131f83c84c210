"""Random histories of a challenge, against a model of the rules that is short enough to check by eye."""

import os
import shutil
import tempfile
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import phatz
from phatz import Refusal
from phatz.hosting.challenge import Challenge
from phatz.hosting.closing import plan_closing, record_closing
from support import entry

TEAMS, NAMES, FILES = st.sampled_from("ab"), st.sampled_from(["x", "y", "z"]), st.integers(0, 2)


def final_entry(log, deadline):
    """Of one team. Its log has (action, name, file, time received), in the order sent."""
    entries, nominated = [], None
    for action, name, file, received in log:
        if action == "send" and received <= deadline:
            entries.append((name, file))
        if action == "nominate" and name in dict(entries):
            nominated = name
        if action == "withdraw":
            entries, nominated = [item for item in entries if item[0] != name], None if nominated == name else nominated
    return ([item for item in entries if item[0] == nominated] or entries or [None])[-1]


def test_every_teams_final_entry_is_the_models(tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text('extends = "phat0"\nquota = 1000\n')
    built = phatz.build(spec, tmp_path / "built", seed=1, test=40, train=0)
    files = [entry(built, tmp_path / f"{index}.csv", seed=index) for index in range(3)]

    class Hosting(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.root = Path(tempfile.mkdtemp(dir=tmp_path))
            self.folder = shutil.copytree(built, self.root / "challenge")
            self.logs = {"a": [], "b": []}
            self.time = datetime(2020, 1, 1)
            self.deadline = datetime.max
            self.closed = False

        def happens(self, team, action, name, file=None):
            if not self.closed:
                self.logs[team].append((action, name, file, self.time))

        def tick(self):
            self.time += timedelta(hours=5)
            return self.time

        @rule(team=TEAMS, name=NAMES, file=FILES)
        def submit(self, team, name, file):
            receipt = phatz.submit(self.folder, files[file], team=team, entry=name, received=self.tick())
            self.happens(team, "send", name, file)
            expected = final_entry(self.logs[team], self.deadline)
            assert receipt.summary()["final_entry"] == (expected and expected[0])

        @rule(team=TEAMS, name=NAMES, file=FILES)
        def put_in_the_inbox(self, team, name, file):
            path = self.root / "inbox" / team / "main" / f"{name}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(files[file], path)
            os.utime(path, (self.tick().timestamp(),) * 2)
            phatz.submit_inbox(self.folder, self.root / "inbox", received=self.time)
            self.happens(team, "send", name, file)

        @precondition(lambda self: (self.root / "inbox").exists())
        @rule()
        def pass_with_nothing_new(self):
            assert phatz.submit_inbox(self.folder, self.root / "inbox", received=self.tick()) == []

        @rule(team=TEAMS, name=NAMES, action=st.sampled_from(["nominate", "withdraw"]))
        def choose(self, team, name, action):
            with suppress(Refusal):
                getattr(phatz, action)(self.folder, team=team, entry=name)
            self.happens(team, action, name)

        @precondition(lambda self: self.deadline == datetime.max and not self.closed)
        @rule(hours=st.integers(0, 40))
        def set_a_deadline(self, hours):
            self.deadline = self.time + timedelta(hours=hours)
            phatz.rules(self.folder, deadline=self.deadline)

        @precondition(lambda self: sum(map(len, self.logs.values())) > 10)
        @rule()
        def close(self):
            with Challenge(self.folder) as challenge:
                assert record_closing(challenge, plan_closing(challenge, reveal=False))
            self.closed = True

        @invariant()
        def they_agree(self):
            with Challenge(self.folder) as challenge:
                record = challenge.ledger.read()
            for team, log in self.logs.items():
                row, expected = record.final(team, "main"), final_entry(log, self.deadline)
                assert (row and row.entry) == (expected and expected[0])
                if row:
                    (stored,) = (path for path in challenge.store.iterdir() if path.name in row.upload)
                    assert stored.read_bytes() == files[expected[1]].read_bytes()

    run_state_machine_as_test(Hosting, settings=settings(max_examples=20, stateful_step_count=30))
