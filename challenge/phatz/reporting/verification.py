"""Checks a revealed site from its own files: the truth against the commitment, and the scores against the entries."""

import csv
import io
import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from phatz.building.commitment import commitment
from phatz.errors import Refusal, reading
from phatz.files import sha256
from phatz.hosting.judge import Judge
from phatz.hosting.ledger import Submission
from phatz.hosting.standings import Board, Entry, judged_boards
from phatz.hosting.uploads import Upload
from phatz.public import MANIFEST, Manifest, Public, read_manifest
from phatz.reporting.folder import LIST, listed
from phatz.reporting.pages import board_pages
from phatz.reporting.site import REVEALED, publication
from phatz.scoring.scorecard import Scorecard


def verify_site(site: Path, public: Path | None) -> dict[str, Any]:
    site = site / "site" if (site / "site" / MANIFEST).is_file() else site
    revealed = site / REVEALED
    if not (revealed / "salt.txt").is_file():
        raise Refusal(f"{site} has no revealed truth. Give the site that `phatz close --reveal` wrote.")
    manifest = read_manifest(site / MANIFEST)
    if public and Public(public).manifest.commitment != manifest.commitment:
        raise Refusal(f"{site} has another commitment than {public}, so its truth is not the one promised.")
    with reading(revealed, "a revealed challenge"):
        truths = {track.file("truth"): sha256(revealed / track.file("truth")) for track in manifest.tracks}
        if commitment((revealed / "salt.txt").read_text("utf-8").strip(), truths) != manifest.commitment:
            raise Refusal(f"The truth in {revealed} does not match the commitment. It, or the salt, has been changed.")
        rows = [Submission(**row) for row in json.loads((revealed / "entries.json").read_text("utf-8"))]
        expected = publication(manifest, _recomputed(manifest, rows, revealed), "final")
        for name, content in (expected.downloads | board_pages(expected)).items():
            if not _same(_claims(name, str(content)), _claims(name, (site / name).read_text("utf-8"))):
                raise Refusal(
                    f"{site / name} does not show what the entries score against the truth. It has been changed."
                )
        # The list catches a change to any other page, though whoever changes a page could change the list too.
        files = listed(site) or {LIST: "missing"}
        for name, digest in files.items():
            if not (site / name).is_file() or sha256(site / name) != digest:
                raise Refusal(f"{site / name} is missing, or is not as it was published. It has been changed.")
    return {
        "commitment": manifest.commitment,
        "entries": sum(not row.is_yardstick for row in rows),
        "files": len(files),
    }


def _recomputed(manifest: Manifest, rows: list[Submission], revealed: Path) -> list[Board]:
    found: list[Board] = []
    for track in manifest.tracks:
        judge, entries = Judge(manifest, track, "final", revealed), []
        for row in (row for row in rows if row.track == track.name):
            upload = Upload.from_json(row.upload)
            if row.kind == "limit":
                card = Scorecard.from_json((revealed / f"limit-{int(row.id or 0)}.json").read_text("utf-8"), {})
            elif upload.digest != row.digest or any(
                sha256(revealed / "entries" / name) != name[:64] for name in upload.files
            ):
                raise Refusal(f"The file of {row.team}'s entry {row.entry} in {revealed} has been changed.")
            else:
                card = judge.card(upload, revealed / "entries", row.entry, figures=False)
            entries.append(Entry(row.id or 0, replace(card, name=row.entry), row))
        found += judged_boards(judge, entries)
    return found


def _claims(name: str, text: str) -> Any:
    """What a file says, apart from how it is laid out."""
    if name.endswith(".json"):
        return json.loads(text)
    if name.endswith(".csv"):
        return [{key: _number(cell) for key, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]
    board = "".join(re.findall(r'<tbody id="standings">.*?</tbody>', text, re.DOTALL))
    return [_number(word) for word in re.sub(r"<[^>]*>", " ", board).split()]


def _number(text: str) -> float | str:
    return float(text) if re.fullmatch(r"[-+]?\d[\d.]*(e[-+]?\d+)?", text or "") and text.count(".") < 2 else text


def _same(ours: Any, theirs: Any) -> bool:
    """Numbers may differ by another machine's rounding, and a later release may know more metrics."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(key in ours and _same(ours[key], value) for key, value in theirs.items())
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-7, abs_tol=1e-10)
    return bool(ours == theirs)
