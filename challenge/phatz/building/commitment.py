"""The hash that binds a maintainer to the truth before any entry arrives."""

import hashlib
from collections.abc import Mapping


def salt(secret: str) -> str:
    """Publishing it does not give away the secret."""
    return hashlib.sha256(f"salt {secret}".encode()).hexdigest()


def commitment(salt: str, truths: Mapping[str, str]) -> str:
    """SHA-256 of the salt's line, followed by the lines that `sha256sum` prints for the truth files in name order."""
    lines = [salt, *(f"{truths[name]}  {name}" for name in sorted(truths))]
    return hashlib.sha256(("\n".join(lines) + "\n").encode()).hexdigest()
