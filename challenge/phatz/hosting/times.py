"""Times as a challenge keeps them: ISO 8601 in UTC, so that text order is time order."""

from datetime import UTC, datetime

from phatz.errors import Refusal


def now() -> str:
    return timestamp(datetime.now(UTC))


def timestamp(time: str | datetime, end_of_day: bool = False) -> str:
    """A time with no zone is in UTC. A bare date is that day's start, or its end."""
    if isinstance(time, str):
        text = time.strip().upper().removesuffix("UTC").strip()
        try:
            time = datetime.fromisoformat(text)
        except ValueError as error:
            raise Refusal(f"{time!r} is not a time. Write it like: 2027-06-30T12:00, in UTC or with +02:00.") from error
        if end_of_day and len(text) <= 10:
            time = time.replace(hour=23, minute=59, second=59)
    if not 1970 < time.year < 9000:
        raise Refusal(f"The year of {time} is out of range. Correct it.")
    return (time.astimezone(UTC) if time.tzinfo else time).strftime("%Y-%m-%dT%H:%M:%SZ")


def hour_of(time: str) -> str:
    return time[:13]


def day_of(time: str) -> str:
    return time[:10]
