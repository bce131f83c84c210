"""The installed files: the source, and the bundled specs, codes, page templates and baselines."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from jinja2 import Environment, Template


def bundled(folder: Literal["datasets", "reference_codes", "reports", "submissions"]) -> Path:
    """A content folder: inside the package in a wheel, at the top of the checkout in an editable install."""
    package = Path(__file__).resolve().parent
    root = package / "bundled"
    return (root if root.is_dir() else package.parents[1]) / folder


def template(name: str) -> "Template":
    return _environment().get_template(name)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    return Environment(
        loader=FileSystemLoader(bundled("reports")),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


@cache
def source_digest() -> str:
    """The SHA-256 of the package's own source, which changes between releases too."""
    package = Path(__file__).resolve().parent
    hashed = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        name = path.relative_to(package)
        if name.parts[0] != "bundled":
            hashed.update(name.as_posix().encode())
            hashed.update(path.read_bytes())
    return hashed.hexdigest()
