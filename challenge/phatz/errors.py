"""The one exception that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice


class Refusal(Exception):
    """Input that cannot be used. The message names the file, the cause and the remedy."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """The first few values, for a message."""
    first = [str(value)[:60] for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def unknown(kind: str, name: str, known: Iterable[str]) -> Refusal:
    """The refusal of a name that is not among those known."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return Refusal(f"There is no {kind} {name!r}.{hint} Choose from: {listing(names, 30) or '(none)'}.")


def check_format(found: object, supported: int, source: object) -> None:
    """Refuse stored data that a later release wrote."""
    if str(found) not in map(str, range(1, supported + 1)):
        raise Refusal(f"{source} has format version {found}, and this phatz reads up to {supported}. Upgrade phatz.")


@contextmanager
def reading(source: object, form: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into a refusal that names the file."""
    try:
        yield
    except Refusal:
        raise
    except UnicodeDecodeError as error:
        raise Refusal(f"{source} is not {form} in UTF-8. If it is text, save it again as UTF-8.") from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise Refusal(
            f"{source} cannot be read as {form}: {cause}. If it is truncated or damaged, write or copy it again."
        ) from error
