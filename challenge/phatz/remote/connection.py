"""Requests to a challenge's server. A token goes to the address given, over a safe connection, and nowhere else."""

import ipaddress
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from phatz.errors import Refusal
from phatz.remote import is_address

#: Seconds to connect, and to wait for a byte.
PATIENCE = (10, 120)


class Unreachable(Refusal):
    """The server, or the way to it, has a fault that may pass."""


def base_address(url: str) -> str:
    """That of the challenge's front page, ending in a slash, from that of any page beside it."""
    if not is_address(url):
        raise Refusal(f"{url} is not a web address. Give one that starts with https://")
    return re.sub(r"(?<=[^/]/)[^/]*\.(html|json)$", "", re.split(r"[?#]", url.strip())[0]).rstrip("/") + "/"


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Turn the failure of a connection into a refusal that names the address."""
    try:
        yield
    except requests.exceptions.SSLError as error:
        raise Refusal(f"{url} has no certificate that can be trusted, or does not speak HTTPS: {error}") from error
    except (ValueError, LocationParseError) as error:
        raise Refusal(f"{url} cannot be used as an address: {error}") from error
    except requests.RequestException as error:
        raise Unreachable(f"{url} does not answer. Check the address and the connection, and try again.") from error


class Server:
    def __init__(self, url: str, token: str | None = None, signed: bool = True) -> None:
        """Unless it is given, the token is that in `PHATZ_TOKEN`. Only `join` is not `signed`."""
        self.base = base_address(url)
        self._session = requests.Session()
        with reaching(self.base):
            parts = parse_url(self.base)
        if parts.scheme != "https":
            if not _is_this_machine(parts.host or ""):
                raise Refusal(f"{self.base} is plain HTTP, which would show your token to others. Use https://")
            # A proxy would read it too.
            self._session.trust_env = False
        self._token = (token or os.environ.get("PHATZ_TOKEN", "")).strip() if signed else None
        if self._token is not None and not re.fullmatch(r"[\w-]+", self._token, re.ASCII):
            raise Refusal("PHATZ_TOKEN does not hold a token. Set it to the one that the maintainer gave your team.")

    def ask(self, method: str, path: str, **request: Any) -> Any:
        """The answer's JSON. A refusal of the server's is raised with its reason."""
        with reaching(self.base):
            answer = self._session.request(
                method, f"{self.base}api/{path}", auth=self._sign, allow_redirects=False, timeout=PATIENCE, **request
            )
        if answer.is_redirect:
            raise Refusal(
                f"{self.base} redirects to {answer.headers['location']}, and a token is never sent on. "
                "If that is the challenge, give its address."
            )
        try:
            content = answer.json()
        except ValueError:
            content = None
        if answer.ok and content is not None:
            return content
        reason = content.get("reason") if isinstance(content, dict) else None
        kind = Unreachable if answer.status_code in (408, 502, 503, 504) else Refusal
        raise kind(
            reason or f"{self.base} answers {answer.status_code} {answer.reason}, and not as `phatz serve` does."
        )

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
