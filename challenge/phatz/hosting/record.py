"""What the ledger holds, as a value, and what follows from it: which entries are on the boards, and which are final."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Submission:
    """A fact: it is appended to the ledger, and never changed."""

    #: Numbers are given out in the order in which files are first seen.
    id: int
    team: str
    #: Only a label. A name means the latest submission under it.
    entry: str
    track: str
    #: `team`, `reference`, or a yardstick that is shown and never ranked: `limit` or `control`.
    kind: str
    #: The host's time, which the deadline and the quota go by.
    received: str
    digest: str
    #: JSON of the stored files and the options that they are read with.
    upload: str
    #: How long a reference code took.
    seconds: float | None = None
    #: When the team sent it, which orders its submissions. It is never after `received`.
    sent: str = ""
    #: Whether it counted against the quota.
    charged: bool = False
    after_close: bool = False
    #: These two are not stored. `Record.history` works them out.
    late: bool = False
    withdrawn: bool = False

    @property
    def is_yardstick(self) -> bool:
        return self.kind in ("limit", "control")

    @property
    def order(self) -> tuple[str, int]:
        return self.sent, self.id

    @property
    def name(self) -> tuple[str, str, str]:
        return self.team, self.track, self.entry


@dataclass(frozen=True)
class Choice:
    """A team's nomination or withdrawal of a name."""

    action: Literal["nominate", "withdraw"]
    team: str
    track: str
    entry: str
    #: The last number that had been given out. A withdrawal does not touch what is sent afterwards.
    after: int

    @property
    def name(self) -> tuple[str, str, str]:
        return self.team, self.track, self.entry


@dataclass(frozen=True)
class Arrival:
    """A file that a server has taken in. Once it is scored, there is a submission with the same number."""

    number: int
    team: str
    #: None for the first track, or for those that an archive names.
    track: str | None
    entry: str
    received: str
    #: Its name in `private/uploads/`, which starts with its SHA-256; and the name that its team gave it.
    stored: str
    label: str
    #: JSON of the options that it is read with.
    options: str
    #: Why it was refused, if it was.
    reason: str | None = None


@dataclass(frozen=True)
class Token:
    #: Its SHA-256. The token itself is never kept.
    digest: str
    #: None for an invitation.
    team: str | None
    issued: str
    revoked: str | None


@dataclass(frozen=True)
class Settings:
    quota: int
    deadline: str | None = None
    #: If there is a list, no other team may enter.
    teams: list[str] | None = None
    #: For the front page: whom to ask, and how to enter where no server takes entries.
    contact: str | None = None
    how_to_enter: str | None = None
    #: Whether a server takes entries.
    served: bool = False
    #: When it was closed, and when its truth was revealed.
    closed: str | None = None
    revealed: str | None = None


@dataclass(frozen=True)
class Record:
    settings: Settings
    submissions: Sequence[Submission] = ()
    #: Oldest first.
    choices: Sequence[Choice] = ()
    #: Times and events, oldest first.
    log: Sequence[tuple[str, str]] = ()
    #: Once closed: the ids of the submissions on the final boards.
    ranked: frozenset[int] = frozenset()
    #: What teams say of their methods, by team, track and entry.
    descriptions: Mapping[tuple[str, str, str], str] = field(default_factory=dict)

    @cached_property
    def history(self) -> list[Submission]:
        """Every submission in the order sent, with whether it is late and whether it is withdrawn."""
        withdrawn_up_to = {choice.name: choice.after for choice in self.choices if choice.action == "withdraw"}
        return [
            replace(row, late=self._is_late(row), withdrawn=row.id <= withdrawn_up_to.get(row.name, 0))
            for row in sorted(self.submissions, key=lambda row: row.order)
        ]

    @cached_property
    def current(self) -> list[Submission]:
        """The latest under each name, unless withdrawn, in the order sent. A late one replaces only late ones."""
        latest = {(row.name, row.late): row for row in self.history if not row.withdrawn}
        return sorted(latest.values(), key=lambda row: row.order)

    @cached_property
    def nominations(self) -> dict[tuple[str, str], str]:
        """The name that each team has nominated, by team and track."""
        nominated: dict[tuple[str, str], str] = {}
        for choice in self.choices:
            if choice.action == "nominate":
                nominated[choice.team, choice.track] = choice.entry
            elif nominated.get((choice.team, choice.track)) == choice.entry:
                del nominated[choice.team, choice.track]
        return nominated

    @cached_property
    def finalists(self) -> list[Submission]:
        """Each team's final entry on each track, and all that are not a team's. After the close they never change."""
        if self.settings.closed:
            return [row for row in self.history if row.id in self.ranked]
        in_time = [row for row in self.current if not row.late]
        last_sent = {(row.team, row.track): row for row in in_time}
        nominated = {
            (row.team, row.track): row for row in in_time if self.nominations.get((row.team, row.track)) == row.entry
        }
        chosen = last_sent | nominated
        return [row for row in in_time if row.kind != "team" or chosen[row.team, row.track] is row]

    def final(self, team: str, track: str) -> Submission | None:
        own = (row for row in self.finalists if row.kind == "team" and (row.team, row.track) == (team, track))
        return next(own, None)

    def submission(self, number: int) -> Submission | None:
        return next((row for row in self.history if row.id == number), None)

    def _is_late(self, row: Submission) -> bool:
        deadline = self.settings.deadline
        return row.after_close or bool(row.kind == "team" and deadline and row.received > deadline)
