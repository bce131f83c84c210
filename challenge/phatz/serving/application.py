"""The web application: the interface, the team's page, the data and the site; and how refusals are answered."""

import logging
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from phatz import __version__
from phatz.content import bundled, template
from phatz.errors import Refusal
from phatz.hosting.admission import AgainstRules, OverQuota
from phatz.hosting.arrivals import TooLarge
from phatz.hosting.ledger.database import HostFault
from phatz.hosting.teams import NotAuthorised
from phatz.public import Public
from phatz.serving.guards import Guards
from phatz.serving.interface import interface

#: The first that applies.
_STATUSES = {NotAuthorised: 401, OverQuota: 429, AgainstRules: 403, TooLarge: 413, Refusal: 400}
#: Bytes. Larger files are data, which are streamed.
_LARGEST_PAGE = 8_000_000
log = logging.getLogger("phatz")


def application(folder: Path, wake: Callable[[], None]) -> Guards:
    """`wake` is called when an upload has joined the queue."""
    title = Public(folder).manifest.title
    # FastAPI's own pages of documentation load scripts from elsewhere.
    app = FastAPI(title=title, version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.include_router(interface(folder, wake))
    for kind in (Refusal, OSError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _refused)

    @app.get("/team.html", include_in_schema=False)
    def team_page() -> Response:
        return HTMLResponse(template("team.html").render(title=title, version=__version__))

    @app.get("/team.js", include_in_schema=False)
    def team_script() -> Response:
        return FileResponse(bundled("reports") / "team.js")

    (folder / "site").mkdir(exist_ok=True)
    app.mount("/public", _Files(directory=folder / "public"))
    app.mount("/", _Files(directory=folder / "site"))
    return Guards(app)


class _Files(StaticFiles):
    """A folder's files, but for hidden ones and links that lead out of it."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        parts = PurePosixPath(path).parts
        if parts[:1] == ("api",) or any(part.startswith(".") for part in parts):
            raise HTTPException(404, "There is nothing at that address. /openapi.json describes the interface.")
        # No redirect is ever sent, since behind a proxy the server does not know its own address.
        if scope["path"].endswith("/"):
            path = f"{path}/index.html"
        response = await super().get_response(path, scope)
        if isinstance(response, FileResponse) and "range" not in Headers(scope=scope):
            response = await _read_at_once(response)
        response.headers["Cache-Control"] = "no-cache"
        if parts[:1] == ("revealed",):
            # Teams wrote these, so a browser must never run one as a page of ours.
            response.headers.update({"Content-Type": "application/octet-stream", "Content-Disposition": "attachment"})
        return response


async def _read_at_once(response: FileResponse) -> Response:
    """A page may be replaced after it was measured, and would then be sent with the old one's length."""
    if int(response.headers["Content-Length"]) > _LARGEST_PAGE:
        return response
    content = await run_in_threadpool(Path(response.path).read_bytes)
    del response.headers["Content-Length"]
    return Response(content, headers=response.headers)


async def _refused(_: Request, error: Exception) -> Response:
    headers = {}
    if isinstance(error, HostFault | OSError):
        log.info(f"A request failed: {error}")
        status = 503
        reason = "The server has a fault, such as a full disk. No quota has been used. Try again soon."
        headers["Retry-After"] = "10"
    elif isinstance(error, Refusal):
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        reason = str(error)
    elif isinstance(error, HTTPException):
        status = error.status_code
        reason = error.detail
        headers.update(error.headers or {})
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status = 400
        reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
    else:
        status = 400
        reason = "The connection was dropped."
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse({"reason": reason.encode(errors="backslashreplace").decode()}, status, headers)
