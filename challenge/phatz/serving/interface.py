"""The requests of teams. /openapi.json is made from this file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from phatz.hosting import choices, teams
from phatz.hosting.admission import clean_name
from phatz.hosting.arrivals import Offer
from phatz.hosting.challenge import Challenge
from phatz.hosting.status import EntryStatus, TeamStatus, team_status
from phatz.hosting.times import now
from phatz.results.options import ReadOptions
from phatz.serving.uploading import Uploads
from phatz.tasks import find_task
from phatz.tasks.routing import ANY_TRACK, largest_file

Short = Annotated[str, Field(max_length=200)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Reason(BaseModel):
    reason: str


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Reading(Message):
    """The options of `phatz score` that say how a result is read."""

    name: Short | None = Field(None, description="The file's name, for messages.")
    id: Short | None = None
    point: Short | None = None
    pdf: Short | None = None
    table: Short | None = None
    grid: Short | None = None
    error: Short | None = None


class Chosen(Message):
    entry: Short
    track: Short | None = Field(None, description="By default, every track that has the entry.")


class Described(Chosen):
    text: str = Field(max_length=choices.LONGEST_DESCRIPTION, description="Plain text. An empty one removes it.")


class Joining(Message):
    invitation: Short
    team: Short


@dataclass(frozen=True)
class Joined:
    team: str
    token: str


@dataclass(frozen=True)
class Accepted:
    number: int
    received: str


@dataclass(frozen=True)
class TrackFacts:
    name: str
    #: The metrics that rank, the main one first; and the most bytes that an entry may have.
    ranked_by: list[str]
    largest_file: int


@dataclass(frozen=True)
class ChallengeFacts:
    title: str
    tracks: list[TrackFacts]
    quota: int
    deadline: str | None
    closed: str | None
    #: Whether a team can join with an invitation; and the server's clock.
    inviting: bool
    time: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Reason, "description": meaning}
    for status, meaning in {
        400: "The request cannot be used as it is.",
        401: "The token or the invitation is missing, wrong or revoked.",
        403: "The rules do not allow it.",
        404: "There is no such thing, or it is another team's.",
        408: "The body paused for too long.",
        413: "The body is over the limit.",
        429: "The quota is used, or too much has been sent at once.",
        503: "The host has a fault, such as a full disk. No quota has been used; try again.",
    }.items()
}


def interface(folder: Path, wake: Callable[[], None]) -> APIRouter:
    """`wake` is called when an upload has joined the queue."""
    router = APIRouter(prefix="/api", responses=_REFUSALS)
    uploads = Uploads(folder)

    def authenticated(bearer: _Bearer) -> str:
        with Challenge(folder) as challenge:
            return teams.authenticate(challenge.ledger, bearer.credentials if bearer else "")

    signed = Depends(authenticated)

    @router.get("/challenge")
    def challenge_facts() -> ChallengeFacts:
        """The tracks and the rules. It needs no token."""
        with Challenge(folder) as challenge:
            manifest = challenge.public.manifest
            settings = challenge.ledger.read().settings
            inviting = teams.is_inviting(challenge.ledger)
        tracks = []
        for track in manifest.tracks:
            metrics = [contest.metric.name for contest in find_task(track.task).contests(manifest.rules.rank)]
            tracks.append(TrackFacts(track.name, metrics, largest_file(manifest, track.name)))
        return ChallengeFacts(
            manifest.title, tracks, settings.quota, settings.deadline, settings.closed, inviting, now()
        )

    @router.post("/teams", status_code=201)
    def join(message: Joining) -> Joined:
        """Name a new team, with the maintainer's invitation. Its token is given this once."""
        with Challenge(folder) as challenge:
            return Joined(**teams.join(challenge.ledger, message.invitation, message.team))

    @router.get("/team")
    def status(team: str = signed) -> TeamStatus:
        """The team's quota and its entries."""
        with Challenge(folder) as challenge:
            return team_status(challenge, team)

    @router.get("/entries")
    def entries(team: str = signed) -> list[EntryStatus]:
        """The team's own entries, oldest first, each with its receipt or the reason for its refusal."""
        return status(team).entries

    @router.get("/entries/{number}")
    def one_entry(number: int, team: str = signed) -> EntryStatus:
        """One of the team's own entries."""
        for entry in entries(team):
            if entry.number == number:
                return entry
        raise HTTPException(404, "Your team has no entry with that number.")

    file_body = {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }

    @router.put("/entries/{track}/{entry:path}", status_code=202, openapi_extra={"requestBody": file_body})
    async def upload(
        request: Request,
        track: str,
        entry: str,
        reading: Annotated[Reading, Query()],
        x_checksum_sha256: Annotated[str | None, Header(pattern="^[0-9a-fA-F]{64}$")] = None,
        team: str = signed,
    ) -> Accepted:
        """Send a file as the body. It has arrived with its last byte, and is on the disk before the answer.

        With `-` for the track, an archive enters each track that it names, and any other file the first. A file whose
        declared SHA-256 the team has sent before needs no quota, so a retry is safe.
        """
        label = clean_name((reading.name or entry)[-100:], "a file")
        options = ReadOptions(**reading.model_dump(exclude={"name"}))
        offer = Offer(team, None if track == ANY_TRACK else track, entry, label, options)
        arrival = await uploads.take(request, offer, x_checksum_sha256 and x_checksum_sha256.lower())
        wake()
        return Accepted(arrival.number, arrival.received)

    def chosen(act: Callable[..., Any], team: str, message: Chosen, *more: str) -> list[EntryStatus]:
        with Challenge(folder) as challenge:
            numbers = {row.id for row in act(challenge.ledger, team, message.entry, message.track, *more)}
        return [entry for entry in entries(team) if entry.number in numbers]

    @router.post("/nominations")
    def nominate(message: Chosen, team: str = signed) -> list[EntryStatus]:
        """Make an entry the team's final one."""
        return chosen(choices.nominate_entry, team, message)

    @router.post("/withdrawals")
    def withdraw(message: Chosen, team: str = signed) -> list[EntryStatus]:
        """Take an entry off the board."""
        return chosen(choices.withdraw_entry, team, message)

    @router.post("/descriptions")
    def describe(message: Described, team: str = signed) -> list[EntryStatus]:
        """Say how an entry was made, for its public page."""
        return chosen(choices.describe_entry, team, message, message.text)

    return router
