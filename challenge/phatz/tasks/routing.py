"""Which track each file of an archive is for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phatz.archives import unpacked
from phatz.errors import Refusal
from phatz.public import Manifest, Track
from phatz.tables.read import expand

#: Stands for no track where one must be written, as in an address. No track's name starts so.
ANY_TRACK = "-"


def largest_file(manifest: Manifest, track: str | None) -> int:
    """The most bytes of an entry for that track; or with none, of an archive for all."""
    return manifest.track(track).limits.size if track else sum(each.limits.size for each in manifest.tracks)


@contextmanager
def by_track(
    source: Any, manifest: Manifest, track: str | None, scratch: Path | None = None
) -> Iterator[list[tuple[Track, Any]]]:
    """Each track that `source` enters, with what is sent for it.

    That is `track`, or by default the first. But with no `track`, an archive whose files all have a track's name in
    their paths enters each of those tracks. It is unpacked in `scratch`.
    """
    chosen = manifest.track(track)
    with unpacked(source, largest_file(manifest, track), scratch) as contents:
        if contents is source:
            yield [(chosen, source)]
            return
        files = expand(contents)
        named = {path: _named_track(path.relative_to(contents), manifest) for path in files}
        if track or len(manifest.tracks) == 1 or not any(named.values()):
            yield [(chosen, files)]
            return
        if strays := [path for path in files if named[path] is None]:
            names = ", ".join(each.name for each in manifest.tracks)
            raise Refusal(f"{strays[0]} names no track, and other files do. Put it in a folder called one of: {names}.")
        entered = [each for each in manifest.tracks if each in named.values()]
        yield [(each, [path for path in files if named[path] == each]) for each in entered]


def _words(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.lower())


def _named_track(place: Path, manifest: Manifest) -> Track | None:
    """A folder that has a track's name decides. Otherwise the path has all the words of the name, in order."""
    for track in manifest.tracks:
        if track.name in place.parts[:-1]:
            return track
    matches = []
    for track in manifest.tracks:
        remaining = iter(_words(place.with_suffix("").as_posix()))
        if all(word in remaining for word in _words(track.name)):
            matches.append(track)
    most = max((len(_words(track.name)) for track in matches), default=0)
    closest = [track for track in matches if len(_words(track.name)) == most]
    if len(closest) > 1:
        raise Refusal(f"{place} names both {closest[0].name} and {closest[1].name}. Put it in a folder called one.")
    return closest[0] if closest else None
