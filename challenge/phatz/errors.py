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
    return ", ".join(first[:most]) + (" and more" if len(first) > most else "")


def unknown(kind: str, name: str, known: Iterable[str], remedy: str = "") -> Refusal:
    """The refusal of a name that is not among those known. They are listed, unless there is a `remedy`."""
    names = list(known)
    close = get_close_matches(name.lower(), spelling := {known.lower(): known for known in names}, n=1)
    hint = f" Did you mean {spelling[close[0]]!r}?" if close else ""
    remedy = remedy or f"Choose from: {listing(names, 30) or '(none)'}."
    return Refusal(f"There is no {kind} {name!r}.{hint} {remedy}")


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
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise Refusal(f"{error.filename or source}: {error.strerror}. Check the path and its permissions.") from error
    except UnicodeDecodeError as error:
        raise Refusal(f"{source} is not {form} in UTF-8. If it is text, save it again as UTF-8.") from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise Refusal(
            f"{source} cannot be read as {form}: {cause}. Correct it; or if it is truncated or damaged, "
            "write or copy it again."
        ) from error
