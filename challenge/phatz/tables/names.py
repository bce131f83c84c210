"""Columns' names as whole words, whatever their case and punctuation."""

import re


def untyped(name: str) -> str:
    """Without the type that ANNZ2 puts before each name, as in `F:ANNZ_best`."""
    return re.sub(r"^(?i:u?[fdilsbc]):(?=\w)", "", name)


def words(name: str) -> list[str]:
    """`Z_BEST68 (mag)` is z, best and 68: a unit or a remark in brackets is no part of a name."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=.)[(\[].*", "", untyped(name).lower()))


def spelling(name: str) -> str:
    """One spelling for `objectId`, `OBJECT_ID` and `Object id`."""
    return "".join(words(name))


def alternatives(option: str | None) -> list[str]:
    """The names that an option such as `--id a,b` may mean, in order. A name may itself hold a comma."""
    return list(dict.fromkeys([option, *option.split(",")])) if option else []
