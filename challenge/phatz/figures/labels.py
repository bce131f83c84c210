"""Labels that fit. A long one loses its middle, since its start names the team and its end the version."""

from phatz.figures import font


def shortened(label: str, most: int) -> str:
    """To at most that many characters."""
    if len(label) <= most:
        return label
    tail = (most - 1) // 2
    return f"{label[: most - 1 - tail]}…{label[len(label) - tail :]}"


def fitted(label: str, room: float, size: float) -> str:
    """To at most `room` points, in type of `size` points."""
    most = len(label)
    while most > 3 and size * font.width(shortened(label, most)) > room:
        most -= 1
    return shortened(label, most)
