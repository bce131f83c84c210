"""Which of a track's objects an entry has rows for. It needs `public/` alone."""

import numpy as np

from phatz.arrays import Bools, Ids
from phatz.errors import Refusal, listing
from phatz.public import Public, Track
from phatz.tables.ids import IdIndex


def rows_in_test(ids: Ids, label: str, public: Public, track: Track) -> Bools:
    """Which of an entry's `ids` are of test objects. Training objects are allowed, and any other is refused."""
    in_test = IdIndex(public.ids("test", track)).locate(ids) >= 0
    strange = ids[~in_test]
    if len(strange):
        strange = strange[IdIndex(public.ids("train", track)).locate(strange) < 0]
    if len(strange):
        hint = "Remove those rows." if np.any(in_test) else "Is it for another track (--track) or challenge?"
        raise Refusal(
            f"{label} has {len(strange):,} ids that are not in track {track.name}, "
            f"such as {listing(strange, 3)}. {hint}"
        )
    return in_test
