"""A column's values as numbers, however they were typed."""

import re
from typing import Any

import numpy as np

from phatz.arrays import Array, Floats
from phatz.errors import Refusal

_BLANKS = frozenset(
    {"", "-", "--", "---", "—", "–", ".", "...", "?", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none"}
    | {"indef", "masked", "missing", "#n/a", "#num!", "#div/0!", "#value!"}
)
_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d+|\.)?|\.\d+)([ed][-+]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")


def as_text(value: Any) -> str:
    """A cell without its padding, or the apostrophe that keeps it text in a spreadsheet."""
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip().removeprefix("'")


def is_blank(text: str) -> bool:
    return text.lower() in _BLANKS or set(text) == {"*"}


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.removeprefix("'")) is not None


def numbers(values: Array, name: str, source: str) -> Floats:
    """Floats, with NaN for blanks. float32 stays so, since a PDF column is large."""
    if values.dtype in (np.float32, np.float64):
        return values
    if values.dtype.kind in "fiub":
        return values.astype(np.float32 if values.dtype == ">f4" else float)
    texts = [as_text(value) for value in values.ravel()]
    commas = [text for text in texts if "," in text]
    if commas and (all(map(_THOUSANDS.fullmatch, commas)) and (len(texts) > 20 or any("." in t for t in texts))):
        raise Refusal(
            f"{source}: the comma in {commas[0]!r}, in column {name!r}, may mark decimals or thousands. "
            "Save the column without thousands separators, and with decimal points."
        )
    parsed = np.full(len(texts), np.nan)
    for index, text in enumerate(texts):
        if is_number(text):
            parsed[index] = float(text.lower().replace(",", ".").replace("−", "-").replace("d", "e"))
        elif text.lower() in ("true", "false"):
            parsed[index] = text.lower() == "true"
        elif not is_blank(text):
            raise Refusal(f"{source}: {text[:40]!r} in column {name!r} is not a number. Correct it, or leave it empty.")
    return parsed.reshape(values.shape)


def weights(values: Array, z: Floats, name: str, source: str) -> Floats:
    """A row with no redshift is left out, so it needs none."""
    weight = numbers(np.where(np.isnan(z), 0, values) if values.ndim == 1 else values, name, source).astype(float)
    if weight.ndim > 1 or not (np.isfinite(weight) & (weight >= 0)).all():
        raise Refusal(f"{source}: column {name!r} has empty or negative weights. Give each object one of 0 or more.")
    return weight
