"""Entries that arrive as `<team>/<track>/<entry>.*` in a synced folder or a git checkout."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from phatz.errors import Refusal
from phatz.hosting.admission import AgainstRules
from phatz.hosting.challenge import Challenge
from phatz.hosting.entries import Receipt, Sending, enter
from phatz.hosting.inbox.answers import RECEIPT, REFUSAL, answer
from phatz.hosting.inbox.commits import last_commits
from phatz.hosting.inbox.listing import YOUNG, Found, entry_name, list_inbox
from phatz.hosting.inbox.sightings import Candidate, Sighting, sent_again
from phatz.hosting.ledger.database import HostFault
from phatz.hosting.times import now
from phatz.results.options import ReadOptions
from phatz.results.parts import find_parts

#: A file must hold still for this many seconds.
SETTLE = 2.0
#: A file that crashes a parser is refused after so many passes have died on it.
ATTEMPTS = 2


@dataclass(frozen=True)
class Outcome:
    """With neither a receipt nor a refusal, the file waits for the next pass."""

    path: Path
    receipt: Receipt | None = None
    refusal: str | None = None


def take_inbox(challenge: Challenge, folder: Path, options: ReadOptions, received: str | None) -> list[Outcome]:
    """One pass: each new file is answered. It counts as `received` then, or by default when the pass starts."""
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. Give the inbox, which holds <team>/<track>/<entry>.csv and the like.")
    # A fault of the challenge's own must stop the pass, not be written beside every file as a refusal.
    for track in challenge.public.manifest.tracks:
        challenge.judge(track.name, "feedback")
    with FileLock(challenge.private / "inbox.lock"):
        return _Pass(challenge, folder, options, received or now()).run()


class _Pass:
    def __init__(self, challenge: Challenge, folder: Path, options: ReadOptions, received: str) -> None:
        self._challenge = challenge
        self._folder = folder
        self._options = options
        self._received = received
        self._seen = {key: Sighting(**fields) for key, fields in challenge.ledger.sightings().items()}
        self._outcomes: list[Outcome] = []

    def run(self) -> list[Outcome]:
        tracks = [track.name for track in self._challenge.public.manifest.tracks]
        listed = list(list_inbox(self._folder, tracks))
        for key in self._seen.keys() - {found.key for found in listed}:
            self._remember(key, gone=True)
        candidates = sorted(self._candidates(listed), key=lambda candidate: candidate.order)
        if any(self._may_be_moving(candidate) for candidate in candidates):
            time.sleep(SETTLE)
        digests = dict(self._digests(candidates))
        still = [candidate for candidate in candidates if candidate.key in digests]
        new = self._newly_sent(still, digests)
        waiting = [candidate for candidate in still if candidate not in new and not self._seen[candidate.key].settled]
        for candidate in still:
            self._sight(candidate, digests[candidate.key], is_new=candidate in new)

        # Where the quota is short, it goes to what was sent last, since that is what counts.
        waiting.sort(key=lambda candidate: self._seen[candidate.key].number, reverse=True)
        # A file that stopped the last pass comes after all the others.
        for candidate in sorted([*new, *waiting], key=lambda candidate: self._seen[candidate.key].attempts):
            self._take(candidate, may_be_unfinished=candidate in new)
        for candidate in still:
            if given := self._seen[candidate.key].answer:
                for path in candidate.paths:
                    answer(path, *given)
        return self._outcomes

    def _candidates(self, listed: list[Found]) -> Iterator[Candidate]:
        """Every other file gets its reason."""
        commits = last_commits(self._folder)
        placed = {found.path for found in listed if not found.reason}
        for found in listed:
            try:
                if found.reason:
                    raise Refusal(found.reason)
                paths = find_parts(found.path)[0].sources
                if not placed.issuperset(paths):
                    raise Refusal(
                        f"{found.key} has a companion that is not an entry's file. Send the files themselves."
                    )
                if paths[0] == found.path:
                    yield Candidate.of(found.key, paths, commits.get(found.key))
            except (Refusal, OSError) as error:
                self._turn_away(found.path, found.key, error)

    def _may_be_moving(self, candidate: Candidate) -> bool:
        is_known = self._seen.get(candidate.key, Sighting()).signature == candidate.signature
        return not is_known and time.time() - candidate.modified / 1e9 < SETTLE

    def _digests(self, candidates: list[Candidate]) -> Iterator[tuple[str, str]]:
        """Of the files that have held still and can be read."""
        for candidate in candidates:
            last = self._seen.get(candidate.key, Sighting())
            try:
                if candidate.has_changed():
                    self._outcomes.append(Outcome(candidate.path))
                elif last.sha256 and last.signature == candidate.signature:
                    yield candidate.key, last.sha256
                else:
                    yield candidate.key, candidate.digest()
            except OSError as error:
                self._turn_away(candidate.path, candidate.key, error)

    def _newly_sent(self, candidates: list[Candidate], digests: dict[str, str]) -> list[Candidate]:
        """Those with new bytes, and those that their team has put back."""
        unchanged = {key: last for key, last in self._seen.items() if digests.get(key, "") == last.sha256}
        put_back = {c.key for c in candidates if c.key in unchanged and c.was_put_back(unchanged[c.key])}
        again = sent_again(put_back, unchanged, self._challenge.ledger.read())
        return [candidate for candidate in candidates if candidate.key not in unchanged or candidate.key in again]

    def _sight(self, candidate: Candidate, digest: str, is_new: bool) -> None:
        commit = candidate.commit
        sighting = self._seen.get(candidate.key, Sighting())
        if is_new:
            sent = min(commit.time, self._received) if commit else self._received
            sighting = Sighting(number=self._challenge.ledger.next_number(), sent=sent, received=self._received)
        marks = {"signature": candidate.signature, "stamp": candidate.stamp, "commit": commit and commit.id}
        self._record(candidate.key, replace(sighting, sha256=digest, gone=False, **marks))  # type: ignore[arg-type]

    def _take(self, candidate: Candidate, may_be_unfinished: bool) -> None:
        key = candidate.key
        path = candidate.path
        sighting = self._seen[key]
        if sighting.attempts >= ATTEMPTS:
            reason = (
                f"Reading {key} stopped phatz {sighting.attempts} times, so it is probably damaged. Write it again."
            )
            return self._refuse(candidate, reason, settled=True)
        team, *folders, _ = key.split("/")
        track = folders[0] if folders else None
        received = sighting.received or self._received
        sending = Sending(team, entry_name(path), track, received, sighting.sent, sighting.number)
        # A young file that is unreadable or lacks rows may be a transfer that has paused, so it gets one more pass.
        doubtful = may_be_unfinished and time.time() - candidate.modified / 1e9 < YOUNG
        self._remember(key, attempts=sighting.attempts + 1)
        try:
            receipt = enter(self._challenge, path, self._options, sending, complete=doubtful)
        except (HostFault, OSError, KeyboardInterrupt):
            self._remember(key, attempts=sighting.attempts)
            raise
        except AgainstRules as refusal:
            self._remember(key, received=None)
            return self._refuse(candidate, str(refusal), settled=False)
        except Exception as error:
            # Whatever one team's file does to a reader, the other teams are still served.
            if doubtful:
                self._remember(key, attempts=0)
                return self._outcomes.append(Outcome(path))
            reason = str(error) if isinstance(error, Refusal) else f"{key} cannot be read: {error!r}. Write it again."
            return self._refuse(candidate, reason, settled=True)
        text = json.dumps({**receipt.summary(), "file": key}, indent=2, ensure_ascii=False)
        self._settle(candidate, (RECEIPT, text), settled=True)
        return self._outcomes.append(Outcome(path, receipt))

    def _refuse(self, candidate: Candidate, reason: str, settled: bool) -> None:
        """Unless it is `settled`, the file is tried again at each pass."""
        reason = reason.replace(str(candidate.path), candidate.key)
        self._settle(candidate, (REFUSAL, reason), settled)
        self._outcomes.append(Outcome(candidate.path, refusal=reason))

    def _settle(self, candidate: Candidate, given: tuple[str, str], settled: bool) -> None:
        self._remember(candidate.key, attempts=0, settled=settled, answer=given)
        answer(candidate.path, *given)

    def _turn_away(self, path: Path, key: str, error: Refusal | OSError) -> None:
        """Answer a file that is never tried as an entry. It is reported once."""
        if isinstance(error, FileNotFoundError):
            return
        if isinstance(error, OSError):
            reason = f"{key} cannot be read: {error.strerror}. Check its permissions."
        else:
            reason = str(error).replace(str(path), key)
        if answer(path, REFUSAL, reason):
            self._outcomes.append(Outcome(path, refusal=reason))

    def _remember(self, key: str, **changes: object) -> None:
        self._record(key, replace(self._seen[key], **changes))  # type: ignore[arg-type]

    def _record(self, key: str, sighting: Sighting) -> None:
        if sighting != self._seen.get(key):
            self._challenge.ledger.record_sighting(key, asdict(sighting))
            self._seen[key] = sighting
