"""A challenge at an address: its site, its data and an interface for teams, from one process."""

import logging
import socket
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from phatz.errors import Refusal
from phatz.hosting.challenge import Challenge
from phatz.hosting.scorer import ScorerLimits
from phatz.serving.application import application
from phatz.serving.background import Background

log = logging.getLogger("phatz")


def serve(
    folder: str | Path, *, host: str = "127.0.0.1", port: int = 8000, timeout: float = 300, memory: float = 4
) -> None:
    """Serve the site and data of a challenge's `folder`, and take its teams' entries, until interrupted.

    It listens on `host` and `port`; with port 0, on any free one. An entry that takes over `timeout` seconds or
    `memory` gigabytes to score is refused.
    """
    if not (0 < timeout < 1e6 and memory > 0):
        raise Refusal("--timeout and --memory must be positive, and --timeout under a million seconds.")
    with Challenge(folder) as challenge:
        # An altered truth stops the server here, and not each entry later. Only the scorers load it.
        _ = challenge.truths
        place = challenge.folder.resolve()
    try:
        lock = FileLock(place / "private" / "server.lock").acquire(timeout=0)
    except Timeout as error:
        raise Refusal(f"{folder} is being served already. Stop that server first.") from error
    with lock, _listening(host, port) as listener, Background(place, ScorerLimits(timeout, memory)) as background:
        # There is no access log, since a client may put anything in an address, a token included.
        settings = uvicorn.Config(
            application(place, background.wake),
            access_log=False,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        shown = f"[{host}]" if ":" in host else host
        log.info(f"Serving {folder} at http://{shown}:{listener.getsockname()[1]}/")
        uvicorn.Server(settings).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port.") from error
