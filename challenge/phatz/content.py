"""Where the bundled specs, codes, page templates and baselines are."""

from pathlib import Path
from typing import Literal


def bundled(folder: Literal["datasets", "reference_codes", "reports", "submissions"]) -> Path:
    """A content folder: inside the package in a wheel, at the top of the checkout in an editable install."""
    package = Path(__file__).resolve().parent
    root = package / "bundled"
    return (root if root.is_dir() else package.parents[1]) / folder
