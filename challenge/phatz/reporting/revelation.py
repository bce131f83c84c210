"""All that `phatz verify` needs, as files of the site and as one archive: the truth, the salt and the final entries."""

import json
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from phatz.building.commitment import salt
from phatz.hosting.challenge import Challenge
from phatz.hosting.uploads import Upload
from phatz.public import MANIFEST
from phatz.reporting.folder import Files, as_bytes, with_list
from phatz.reporting.publication import Publication

REVEALED = "revealed"
ARCHIVE = "revealed.zip"


def revelation(challenge: Challenge, site: Publication, scores: Files) -> Files:
    """`scores` are the site's scores.json and scores.csv."""
    entries = [entry for track in site.tracks for entry in site.board(track).entries]
    rows = sorted((entry.submission for entry in entries if entry.submission), key=lambda row: (row.id < 0, row.order))
    files: Files = {f"{REVEALED}/{path.name}": path for path in challenge.truths}
    files[f"{REVEALED}/salt.txt"] = salt(challenge.secret) + "\n"
    files[f"{REVEALED}/entries.json"] = json.dumps([asdict(row) for row in rows], indent=1, ensure_ascii=False) + "\n"
    stored = {}
    for row in rows:
        if row.kind == "limit":
            # The noise limit's file stays private: `verify` takes that one score as published.
            files[f"{REVEALED}/limit-{abs(row.id)}.json"] = challenge.card(row, "final").to_json()
        else:
            stored[row.id] = Upload.from_json(row.upload).files
            files.update({f"{REVEALED}/entries/{name}": challenge.store / name for name in stored[row.id]})

    packed = {**files, **scores, MANIFEST: (challenge.public.folder / MANIFEST).read_bytes()}
    # A stored file is named by its hash, and the manifest's commitment stands for the truth.
    key = [(name, None if isinstance(content, Path) else content) for name, content in packed.items()]
    archive = challenge.cache.file(key, partial(_write_archive, packed))
    files[ARCHIVE] = archive
    files[f"{REVEALED}/index.html"] = site.page(
        "revealed.html",
        f"{REVEALED}/index.html",
        archive=ARCHIVE,
        archive_size=archive.stat().st_size,
        commitment=challenge.public.manifest.commitment,
        truths=challenge.truths,
        entries=[(entry, stored[entry.number]) for entry in entries if entry.number in stored],
    )
    return files


def _write_archive(files: Files, path: Path) -> None:
    """Without compression or dates, so that the same files give the same bytes."""
    with ZipFile(path, "w") as archive:
        for name, content in with_list(files)[0].items():
            member = ZipInfo(name)
            member.external_attr = 0o644 << 16
            if isinstance(content, Path):
                member.file_size = content.stat().st_size
                with content.open("rb") as source, archive.open(member, "w") as target:
                    shutil.copyfileobj(source, target)
            else:
                archive.writestr(member, as_bytes(content))
