"""An upload's way from the connection to the queue. It is never held in memory."""

import hashlib
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from phatz.errors import Refusal
from phatz.hosting.admission import OverQuota
from phatz.hosting.arrivals import PARTIAL, Offer, check_offer, check_size, enqueue, uploads_folder
from phatz.hosting.challenge import Challenge
from phatz.hosting.record import Arrival
from phatz.hosting.times import now
from phatz.public import Public

Answer = TypeVar("Answer")
MOST_AT_ONCE = 8
#: Bytes that are gathered before they are written.
BLOCK = 2**20


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._manifest = Public(folder).manifest
        self._under_way: Counter[str] = Counter()

    async def take(self, request: Request, offer: Offer, declared: str | None) -> Arrival:
        """`declared` is the SHA-256 that the client says the body has. All that can be refused unread is."""
        check_size(self._manifest, offer, int(request.headers.get("content-length", 0)))
        with self._counted(offer.team):
            await self._with_challenge(lambda challenge: check_offer(challenge, offer, declared, now()))
            folder = await self._with_challenge(uploads_folder)
            descriptor, name = tempfile.mkstemp(PARTIAL, dir=folder)
            try:
                with os.fdopen(descriptor, "wb") as file:
                    sha256, received = await self._stream(request, offer, file)
                if declared not in (None, sha256):
                    raise Refusal("The file does not have the SHA-256 that was declared. Send it again.")
                return await self._with_challenge(
                    lambda challenge: enqueue(challenge, offer, Path(name), sha256, received)
                )
            finally:
                Path(name).unlink(missing_ok=True)

    async def _stream(self, request: Request, offer: Offer, file: IO[bytes]) -> tuple[str, str]:
        """The body's SHA-256, and the time of its last byte."""
        hashed = hashlib.sha256()

        def write(block: bytearray) -> None:
            hashed.update(block)
            file.write(block)

        size = 0
        gathered = bytearray()
        async for piece in request.stream():
            size += len(piece)
            check_size(self._manifest, offer, size)
            if len(gathered) >= BLOCK and piece:
                await run_in_threadpool(write, gathered)
                gathered = bytearray()
            gathered += piece
        received = now()
        if not size:
            raise Refusal("The request has no body. Send the file itself as the body.")
        await run_in_threadpool(write, gathered)
        return hashed.hexdigest(), received

    @contextmanager
    def _counted(self, team: str) -> Iterator[None]:
        if self._under_way[team] >= MOST_AT_ONCE:
            raise OverQuota(f"{MOST_AT_ONCE} of your uploads are under way. Send this one when they have ended.")
        self._under_way[team] += 1
        try:
            yield
        finally:
            self._under_way[team] -= 1

    async def _with_challenge(self, action: Callable[[Challenge], Answer]) -> Answer:
        def act() -> Answer:
            with Challenge(self._folder) as challenge:
                return action(challenge)

        return await run_in_threadpool(act)
