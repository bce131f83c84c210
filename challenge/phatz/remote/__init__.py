"""A team's side of a challenge that is at an address."""

import re
from typing import Any


def is_address(place: Any) -> bool:
    """Whether it names a challenge on the web, and not a folder."""
    return isinstance(place, str) and bool(re.match(r"https?://", place, re.IGNORECASE))
