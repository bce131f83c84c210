"""Tells a model's file from others, without the libraries that opening one needs."""

from typing import Any

from phatz.files import user_path
from phatz.tables.read import is_path

#: The first member of a model's archive.
HEADER = "model.json"


def is_model(source: Any) -> bool:
    """Whether it is the path of a model's file, whole or not."""
    if not (is_path(source) and user_path(source).is_file()):
        return False
    with user_path(source).open("rb") as file:
        start = file.read(100)
    return start.startswith(b"PK") and HEADER.encode() in start
