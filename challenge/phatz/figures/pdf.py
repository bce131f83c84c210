"""A drawing as a PDF of one page (ISO 32000-1), with its font embedded as journals ask.

matplotlib cuts the font down anew for each file, which takes 50 times as long as the rest. Here that is done once.
"""

import string
import zlib
from dataclasses import dataclass
from functools import lru_cache

from phatz.figures import font
from phatz.figures.shapes import DASHES, INK, Boxes, Dots, Drawing, Layer, Polygons, Shape, Strokes, Text, filled

#: Every file has these, so that nearly all share one subset of the font.
_USUAL = frozenset(string.ascii_letters + string.digits + string.punctuation + " −–·…≤≥δνµÅ₁₀")
_ANCHORS = {"start": 0.0, "middle": 0.5, "end": 1.0}
_FONT_NAME = "/PHATZA+DejaVuSans"


@dataclass(frozen=True)
class _Font:
    #: Objects 6 to 10 of a file.
    objects: list[bytes]
    #: Each character's glyph, in hexadecimal.
    codes: dict[str, str]


def as_pdf(drawing: Drawing) -> bytes:
    layers = [layer for layer in drawing.layers if not layer.hidden]
    shapes = [shape for layer in layers for shape in layer.shapes]
    written = "".join(shape.text for shape in shapes if isinstance(shape, Text))
    embedded = _embedded(_USUAL.union(font.printable(written)))
    opacities = sorted({shape.opacity for shape in shapes if isinstance(shape, Strokes | Polygons)})
    states = " ".join(f"/O{opacity} << /CA {opacity} /ca {opacity} >>" for opacity in opacities)
    # A PDF measures from the bottom up.
    content = [f"1 0 0 -1 0 {drawing.height:g} cm 1 j", *(_layer(layer, embedded) for layer in layers)]
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {drawing.width:g} {drawing.height:g}] /Contents 4 0 R "
        f"/Resources << /Font << /F 6 0 R >> /ExtGState << {states} >> >> >>".encode(),
        _stream("\n".join(content).encode()),
        f"<< /Title <FEFF{_utf16(drawing.title)}> /Producer (phatz) >>".encode(),
        *embedded.objects,
    ]
    return _file(objects)


def _file(objects: list[bytes]) -> bytes:
    """Objects are numbered from 1. The first is the catalogue, and the fifth describes the document."""
    body = bytearray(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n")
    table = [b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)]
    for number, content in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % len(body))
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R /Info 5 0 R >>\n" % (len(objects) + 1)
    return b"".join([body, *table, trailer, b"startxref\n%d\n%%%%EOF\n" % len(body)])


def _stream(content: bytes, entries: bytes = b"") -> bytes:
    packed = zlib.compress(content, 3)
    return b"<< /Filter /FlateDecode /Length %d %s>>\nstream\n%s\nendstream" % (len(packed), entries, packed)


def _utf16(text: str) -> str:
    return text.encode("utf-16-be", "replace").hex()


@lru_cache(64)
def _embedded(letters: frozenset[str]) -> _Font:
    file, glyphs = font.subset(letters)
    codes = {letter: f"{glyph:04x}" for letter, glyph in glyphs.items()}
    widths = " ".join(f"{glyph} [{1000 * font.width(letter):.0f}]" for letter, glyph in glyphs.items())
    meanings = "\n".join(f"1 beginbfchar <{code}> <{_utf16(letter)}> endbfchar" for letter, code in codes.items())
    to_unicode = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Adobe-Identity-UCS def /CMapType 2 def"
        f"\n1 begincodespacerange <0000> <ffff> endcodespacerange\n{meanings}\n"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    objects = [
        f"<< /Type /Font /Subtype /Type0 /BaseFont {_FONT_NAME} /Encoding /Identity-H /DescendantFonts [7 0 R] "
        "/ToUnicode 10 0 R >>".encode(),
        f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont {_FONT_NAME} /FontDescriptor 8 0 R /CIDToGIDMap /Identity "
        f"/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> /W [{widths}] >>".encode(),
        f"<< /Type /FontDescriptor /FontName {_FONT_NAME} /Flags 32 /FontBBox [-1021 -463 1794 1233] /ItalicAngle 0 "
        "/Ascent 929 /Descent -236 /CapHeight 729 /StemV 80 /FontFile2 9 0 R >>".encode(),
        _stream(file, b"/Length1 %d " % len(file)),
        _stream(to_unicode.encode()),
    ]
    return _Font(objects, codes)


@lru_cache(256)
def _rgb(colour: str) -> str:
    return " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(colour.removeprefix("#")))


def _layer(layer: Layer, embedded: _Font) -> str:
    shapes = (f"q {_shape(shape, layer, embedded)} Q" for shape in layer.shapes)
    return "\n".join([f"{_rgb(layer.colour)} RG {_rgb(layer.colour)} rg", *shapes])


def _shape(shape: Shape, layer: Layer, embedded: _Font) -> str:
    match shape:
        case Strokes():
            path = filled("%.1f %.1f m " + "%.1f %.1f l " * (shape.points.shape[1] - 1), shape.points)
            return f"/O{shape.opacity} gs {shape.width} w [{DASHES[layer.line] if shape.dashed else ''}] 0 d {path}S"
        case Polygons():
            path = filled("%.1f %.1f m " + "%.1f %.1f l " * (shape.points.shape[1] - 1) + "h ", shape.points)
            return f"/O{shape.opacity} gs {path}f"
        case Boxes():
            # The outline closes the seams that a viewer's smoothing would leave between cells.
            return f"0.15 w {filled('%.1f %.1f %.1f %.1f re ', shape.boxes)}B"
        case Dots():
            return f"1 J {shape.diameter} w {filled('%.1f %.1f m %.1f %.1f l ', shape.points[:, [0, 1, 0, 1]])}S"
        case Text():
            return _text(shape, layer, embedded)


def _text(shape: Text, layer: Layer, embedded: _Font) -> str:
    text = font.printable(shape.text)
    # Code points written out take more room than the characters that they stand for, and are set smaller.
    size = shape.size * max(font.width(shape.text) / (font.width(text) or 1), 0.6)
    shift = -_ANCHORS[shape.anchor] * size * font.width(text)
    turn = "0 -1 -1 0" if shape.upright else "1 0 0 -1"
    glyphs = "".join(embedded.codes[letter] for letter in text)
    place = f"{turn} {shape.x:.1f} {shape.y:.1f} Tm {shift:.1f} 0 Td"
    return f"{_rgb(layer.colour if shape.coloured else INK)} rg BT /F {size:.2f} Tf {place} <{glyphs}> Tj ET"
