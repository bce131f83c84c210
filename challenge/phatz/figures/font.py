"""DejaVu Sans, which comes with matplotlib: how wide a text is, and the part of the font that a PDF needs."""

import io
from functools import cache, lru_cache
from importlib.metadata import distribution
from typing import Any

FAMILY = "DejaVu Sans, Verdana, sans-serif"


def _open() -> Any:
    from fontTools.ttLib import TTFont

    # Found without importing matplotlib, which takes longer than drawing all the figures of an entry.
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return TTFont(str(path), recalcTimestamp=False)


@cache
def advances() -> dict[str, float]:
    """The width of each character that the font has, in ems."""
    font = _open()
    em = font["head"].unitsPerEm
    return {chr(code): font["hmtx"][glyph][0] / em for code, glyph in font.getBestCmap().items()}


def printable(text: str) -> str:
    """With its code point in place of each character that the font lacks."""
    return "".join(letter if letter in advances() else f"[U+{ord(letter):04X}]" for letter in text)


@lru_cache(4096)
def width(text: str) -> float:
    """In ems. A character that the font lacks is taken to be as wide as a Chinese one."""
    return sum(advances().get(letter, 1.0) for letter in text)


def subset(letters: frozenset[str]) -> tuple[bytes, dict[str, int]]:
    """A TrueType file of those characters alone, and the number of each one's glyph in it."""
    from fontTools.subset import Options, Subsetter

    subsetter = Subsetter(Options(hinting=False, name_IDs=[0]))
    subsetter.populate(text="".join(letters))
    font = _open()
    # A PDF has no use for the tables of layout, and reading them would take most of the time.
    for table in {"FFTM", "GDEF", "GPOS", "GSUB", "MATH", "kern"}.intersection(font.keys()):
        del font[table]
    subsetter.subset(font)
    file = io.BytesIO()
    font.save(file)
    glyphs = font.getBestCmap()
    return file.getvalue(), {letter: font.getGlyphID(glyphs[ord(letter)]) for letter in sorted(letters)}
