"""Where on the sky a catalogue's rows are, and which rows are of one object."""

import re

import numpy as np

from phatz.arrays import Array, Floats, Ints
from phatz.catalogues.head import Head
from phatz.catalogues.naming import parse_name
from phatz.catalogues.options import NONE
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal, reading
from phatz.tables.ids import comparable
from phatz.tables.numbers import as_text, is_blank, numbers
from phatz.tables.table import Column, Table

#: The keys of `Photometry.columns` that hold positions, in degrees. No file's column can be called so.
RA = " ra"
DEC = " dec"
#: Rows within this many arcseconds are observations of one object.
SAME_PLACE = 1.0
#: In arcseconds. No two observations of one object are further apart.
_FAR = 60.0
#: How a name for right ascension begins, and what stands there in that of the declination beside it.
_PARTNERS = {
    "ra": ("dec", "de", "decl"),
    "alpha": ("delta",),
    "right[ _]?ascension": ("declination",),
    "x(?=(win)?_world)": ("y",),
    "glon": ("glat",),
}
_NOT_A_PLACE = re.compile(r"err|sig|unc|ivar|std|cov|off|pm|^e_|^d_|delta_?ra|rad$", re.IGNORECASE)
Position = tuple[Column, Column]


def find_position(table: Table, given: str | None) -> Position | None:
    """The columns of right ascension and declination.

    Of several pairs, that which tells most rows apart is taken; but one band's own, like `g_ra`, only at need.
    """
    if given is not None:
        if given.lower() == NONE:
            return None
        names = given.split(",")
        if len(names) != 2:
            raise Refusal(f"--position {given} is not two columns. Write it like: --position RA,DEC")
        pairs = [(table.require(names[0]), table.require(names[1]))]
    else:
        pairs = _named_pairs(table)
    head = Head(table, (column for pair in pairs for column in pair))
    counts = {}
    for pair in pairs:
        try:
            ra, dec = degrees(pair, head.raw(pair[0]), head.raw(pair[1]), table.source)
        except Refusal:
            if given:
                raise
            continue
        placed = np.isfinite(ra)
        distinct = len(np.unique(ra[placed] + 1j * dec[placed]))
        # The centre of a field is not the place of an object.
        if given or (distinct and 20 * distinct >= placed.sum() and 5 * placed.sum() >= len(ra)):
            counts[pair] = distinct
    if given and not counts[pairs[0]]:
        raise Refusal(f"{table.source}: {given} are not positions in degrees. Name others with --position.")

    def rank(pair: Position) -> tuple[bool, int, int, str]:
        name = pair[0].name
        return bool(parse_name(name).band), -counts[pair], len(name), name.lower()

    return min(counts, key=rank, default=None)


def degrees(position: Position, ra: Array, dec: Array, source: str) -> tuple[Floats, Floats]:
    """The values of the two columns in degrees, both NaN where they are not a place on the sky."""
    ra = _angles(ra, position[0], "hourangle", source)
    dec = _angles(dec, position[1], "deg", source)
    placed = (ra >= -180) & (ra <= 360) & (np.abs(dec) <= 90) & ((ra != dec) | (ra > 0))
    return np.where(placed, ra, np.nan), np.where(placed, dec, np.nan)


def unit_vectors(ra: Floats, dec: Floats) -> Floats:
    """(rows, 3), from degrees."""
    ra = np.radians(ra)
    dec = np.radians(dec)
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=1)


def object_labels(rows: Photometry, sure_of_ids: bool = True) -> Ints:
    """A label from 0 for each row, shared by rows with the same id, the same position or the same photometry.

    Unless one is `sure_of_ids`, they join no rows that lie far apart, since some surveys number each tile anew.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    nowhere = np.full(len(rows), np.nan)
    points = unit_vectors(rows.columns.get(RA, nowhere), rows.columns.get(DEC, nowhere))
    same_id = _to_first(comparable(rows.ids))
    if not sure_of_ids:
        apart = np.linalg.norm(points[same_id[:, 0]] - points[same_id[:, 1]], axis=1) > np.radians(_FAR / 3600)
        same_id = same_id[~apart]
    same_photometry = _to_first(np.nan_to_num(np.c_[rows.flux, rows.error]))
    # Rows at the very same place are joined first, since any number of them may hide a neighbour.
    placed = np.flatnonzero(np.isfinite(points[:, 0]))
    same_place = placed[_to_first(points[placed])]
    placed = np.unique(same_place[:, 1])
    distance, nearest = KDTree(points[placed]).query(
        points[placed], 4, distance_upper_bound=np.radians(SAME_PLACE / 3600)
    )
    near = np.isfinite(distance)
    neighbours = np.c_[placed[np.nonzero(near)[0]], placed[nearest[near]]]
    pairs = np.concatenate([same_id, same_photometry, same_place, neighbours])
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(rows), len(rows)))
    return np.asarray(connected_components(graph, directed=False)[1])


def _to_first(keys: Array) -> Ints:
    """(rows, 2): each row, and the first row that has its key."""
    _, first, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return np.asarray(np.c_[np.arange(len(keys)), first[which.ravel()]])


def _named_pairs(table: Table) -> list[Position]:
    """Columns whose names differ only as those of right ascension and declination do."""
    scalars = {column.name.lower(): column for column in table.columns if column.width == 1}
    pairs = []
    for name, column in scalars.items():
        for start, partners in _PARTNERS.items():
            for match in re.finditer(start, name):
                others = (name[: match.start()] + partner + name[match.end() :] for partner in partners)
                pairs += [(column, scalars[other]) for other in others if other in scalars]
    return [pair for pair in pairs if not _NOT_A_PLACE.search(pair[0].name)]


def _angles(values: Array, column: Column, sexagesimal_unit: str, source: str) -> Floats:
    if column.width > 1:
        raise Refusal(f"{source}: {column.name!r} has several values a row. Name others with --position.")
    texts = [as_text(value) for value in values] if values.dtype.kind in "OSU" else []
    if any(re.match(r"[-+]?\d+[:hd ]\s*\d+[:m ]", text) for text in texts[:100]):
        from astropy.coordinates import Angle

        with reading(f"{source}: column {column.name!r}", "sexagesimal angles"):
            return np.array([np.nan if is_blank(text) else Angle(text, sexagesimal_unit).deg for text in texts])
    angles = numbers(values, column.name, source).astype(float)
    return np.degrees(angles) if column.unit.lower().startswith("rad") else angles
