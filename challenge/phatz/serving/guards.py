"""What every request passes through: limits that hold before a body is read, and headers that every answer carries."""

import asyncio

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

#: Bytes of any body but an entry's.
LARGEST_MESSAGE = 20_000
#: Seconds that a body may pause.
PAUSE = 60
#: The rest of a refused body up to this size is read and dropped, so that its client gets to see the answer.
LARGEST_DROPPED = 50_000_000
_ALWAYS = {
    "Content-Security-Policy": (
        # A figure that is opened by itself has its styles inline.
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class Guards:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        exchange = _Exchange(scope, receive, send)
        if scope["method"] not in ("GET", "HEAD") and exchange.headers.get("sec-fetch-site") in (
            "cross-site",
            "same-site",
        ):
            refusal = JSONResponse({"reason": "Requests from another site's pages are not taken."}, 403)
            return await refusal(scope, receive, exchange.send)
        return await self._app(scope, exchange.receive, exchange.send)


class _Exchange:
    """One request, and its answer."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.headers = Headers(scope=scope)
        self._scope = scope
        self._receive = receive
        self._send = send
        self._read = 0
        self._unread = "transfer-encoding" in self.headers or int(self.headers.get("content-length", 0)) > 0

    async def receive(self) -> Message:
        if not self._unread:
            return await self._receive()
        try:
            message = await asyncio.wait_for(self._receive(), PAUSE)
        except TimeoutError:
            raise HTTPException(408, f"Nothing came for {PAUSE} s. Send it again.") from None
        self._read += len(message.get("body", b""))
        self._unread = message.get("more_body", False)
        # An entry is PUT, and has its track's limit.
        if self._scope["method"] != "PUT" and self._read > LARGEST_MESSAGE:
            raise HTTPException(413, f"A message may have {LARGEST_MESSAGE:,} bytes at most.")
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.update(_ALWAYS)
            headers.setdefault("Cache-Control", "no-store")
            is_small = int(self.headers.get("content-length", LARGEST_DROPPED)) < LARGEST_DROPPED
            if self._unread and (not is_small or "transfer-encoding" in self.headers or message["status"] == 408):
                headers["Connection"] = "close"
        await self._send(message)
