"""When each file of a git inbox was sent. A pull gives its files the same time on disk, in no useful order."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from phatz.errors import Refusal
from phatz.hosting.times import timestamp

#: A team sets its commits' times, so they are held to those that `timestamp` takes.
_EARLIEST = 10**8
_LATEST = 10**11


@dataclass(frozen=True)
class Commit:
    id: str
    time: str
    #: Later commits have higher places, also within one second.
    place: int


def last_commits(inbox: Path) -> dict[str, Commit]:
    """The commit that last changed each file, by its path within the inbox. Files changed since then are left out."""
    if not any((folder / ".git").exists() for folder in (inbox.resolve(), *inbox.resolve().parents)):
        return {}
    tracked = _git(inbox, "ls-files", "-z", strict=(inbox / ".git").exists())
    if not tracked or not _git(inbox, "rev-list", "-1", "--all"):
        return {}
    changes = ("--name-only", "--no-renames", "--relative", "-z")
    # Each commit is "/", its id and its time, and then its files. No path starts with a slash.
    history = _git(inbox, "log", "--date-order", "--reverse", "--format=/%H %ct", *changes, "--", ".")
    commits = {}
    for place, item in enumerate(item.removeprefix("\n") for item in history):
        if item.startswith("/"):
            name, _, seconds = item[1:].partition(" ")
            time = datetime.fromtimestamp(min(max(int(seconds or 0), _EARLIEST), _LATEST), UTC)
            commit = Commit(name, timestamp(time), place)
        else:
            commits[item] = commit
    committed = set(tracked) - set(_git(inbox, "diff", *changes, "HEAD"))
    return {path: commit for path, commit in commits.items() if path in committed}


def _git(inbox: Path, *words: str, strict: bool = True) -> list[str]:
    """The items that git prints. Unless `strict`, none if it fails: the inbox may only lie within some repository."""
    if program := shutil.which("git"):
        settings = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
        done = subprocess.run([program, "-C", inbox, *settings, *words], capture_output=True, check=False)
        if not done.returncode:
            return [item for item in os.fsdecode(done.stdout).split("\0") if item]
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    else:
        cause = "git is not installed"
    if strict:
        raise Refusal(f"{inbox} is a git checkout, and its history, which orders the entries, cannot be read: {cause}.")
    return []
