"""Checks a revealed site from its own data: the truth against the commitment, and the scores against the entries."""

import csv
import io
import json
import math
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from phatz import __version__
from phatz.building.commitment import commitment
from phatz.errors import Refusal, reading
from phatz.files import sha256
from phatz.hosting.judge import Judge
from phatz.hosting.record import Submission
from phatz.hosting.rescoring import difference
from phatz.hosting.standings import Board, Entry, judged_boards, standings
from phatz.hosting.uploads import Upload
from phatz.public import MANIFEST, Manifest, Public, read_manifest
from phatz.reporting.folder import LIST, STAMP, listed, written_by
from phatz.reporting.revelation import ARCHIVE, REVEALED
from phatz.reporting.site import downloads
from phatz.scoring.scorecard import Scorecard

#: A site's archive is not compressed. One that has been packed again may grow this many times as it is unpacked.
MOST_COMPRESSION = 100
_COUNTS = ("objects", "missing", "missing_pdfs")


def verify_site(site: Path, public: Path | None) -> dict[str, Any]:
    """The commitment, the standings and counts of what was checked; or a `Refusal` that names what does not hold.

    `site` is a site, the challenge that holds it, or its archive.
    """
    if not site.is_file():
        return _verify_folder(site / "site" if (site / "site" / MANIFEST).is_file() else site, public)
    with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
        _unpack(site, Path(scratch))
        try:
            return _verify_folder(Path(scratch), public)
        except Refusal as refusal:
            raise Refusal(str(refusal).replace(scratch, str(site))) from refusal


def _unpack(path: Path, folder: Path) -> None:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_COMPRESSION * path.stat().st_size:
                raise Refusal(f"{path} would unpack to far more than a site's {ARCHIVE} does. Download that again.")
            archive.extractall(folder)
    except (BadZipFile, EOFError, NotImplementedError, RuntimeError, zlib.error) as error:
        raise Refusal(
            f"{path} is not a whole {ARCHIVE}: {error}. Download it again, or give a site's folder."
        ) from error


def _verify_folder(site: Path, public: Path | None) -> dict[str, Any]:
    revealed = site / REVEALED
    if not (revealed / "salt.txt").is_file():
        raise Refusal(f"{site} has no revealed truth. Give the site that `phatz close --reveal` wrote.")
    release = written_by(site)
    manifest = read_manifest(site / MANIFEST)
    if public and Public(public).manifest.commitment != manifest.commitment:
        raise Refusal(f"{site} has another commitment than {public}, so its truth is not the one promised.")
    with reading(revealed, "a revealed challenge"):
        _check_truth(manifest, revealed)
        rows = [Submission(**row) for row in json.loads((revealed / "entries.json").read_text("utf-8"))]
        _check_finalists(rows, manifest, revealed)
        boards = list(_recomputed(manifest, rows, revealed, release))
        _check_downloads(downloads(manifest, boards, "final"), site, release)
        files = _check_hashes(site)
    return {
        "commitment": manifest.commitment,
        "entries": sum(not row.is_yardstick for row in rows),
        "files": files,
        "tasks": {track.name: track.task for track in manifest.tracks},
        "rank": manifest.rules.rank,
        "standings": [record for record in standings(boards, "final") if record["kind"] in ("team", "reference")],
    }


def _check_truth(manifest: Manifest, revealed: Path) -> None:
    truths = {track.file("truth"): sha256(revealed / track.file("truth")) for track in manifest.tracks}
    if commitment((revealed / "salt.txt").read_text("utf-8").strip(), truths) != manifest.commitment:
        raise Refusal(f"The truth in {revealed} does not match the commitment. It, or the salt, has been changed.")


def _check_finalists(rows: list[Submission], manifest: Manifest, revealed: Path) -> None:
    deadline = manifest.rules.deadline
    of_teams = Counter((row.team, row.track) for row in rows if row.kind == "team")
    for row in rows:
        missed_deadline = row.kind == "team" and deadline and row.received > deadline
        if row.after_close or row.late or missed_deadline or of_teams[row.team, row.track] > 1:
            raise Refusal(f"{row.team}'s entry {row.entry} in {revealed} is ranked, though it is late or a second one.")
        upload = Upload.from_json(row.upload)
        intact = (sha256(revealed / "entries" / name) == name[:64] for name in upload.files)
        if row.kind != "limit" and not (upload.digest == row.digest and all(intact)):
            raise Refusal(f"The file of {row.team}'s entry {row.entry} in {revealed} has been changed.")


def _recomputed(manifest: Manifest, rows: list[Submission], revealed: Path, release: str) -> Iterator[Board]:
    for track in manifest.tracks:
        judge = Judge(manifest, track, "final", revealed)
        entries = []
        for row in (row for row in rows if row.track == track.name):
            if row.kind == "limit":
                card = Scorecard.from_json((revealed / f"limit-{abs(int(row.id))}.json").read_text("utf-8"), {})
            else:
                try:
                    card = judge.card(Upload.from_json(row.upload), revealed / "entries", row.entry, figures=False)
                except Refusal as refusal:
                    cause = f"{row.team}'s entry {row.entry} cannot be scored again. {refusal}"
                    raise Refusal(f"{cause} {_explanation(release)}") from refusal
            entries.append(Entry(row.id, replace(card, name=row.entry), row))
        yield from judged_boards(judge, entries)


def _check_downloads(expected: dict[str, str], site: Path, release: str) -> None:
    ours = json.loads(expected["scores.json"])
    theirs = json.loads((site / "scores.json").read_text("utf-8"))
    recomputed = {(record["number"], record["subsample"]): record for record in ours}
    changes = []
    for record in theirs:
        fresh = recomputed.get((record["number"], record["subsample"]), record)
        if record["subsample"] == "all" and (change := difference(record["metrics"], fresh["metrics"])):
            changes.append(f"{record['team']}'s entry {record['entry']} on track {record['track']}: {change}.")
    if changes:
        raise Refusal(
            f"{site / 'scores.json'} is not what the entries score. {' '.join(changes)} {_explanation(release)}"
        )
    tables = [_csv_rows(text) for text in (expected["scores.csv"], (site / "scores.csv").read_text("utf-8"))]
    for name, (computed, published) in {"scores.json": (ours, theirs), "scores.csv": tables}.items():
        if not _same(computed, [_without_unknown_counts(record, site) for record in published]):
            raise Refusal(f"{site / name} is not what the entries score against the truth. {_explanation(release)}")


def _without_unknown_counts(record: dict[str, Any], site: Path) -> dict[str, Any]:
    """0.1.0 wrote no stamp, and gave a subsample the counts of the whole split. Its frozen scores have no others."""
    if record.get("subsample") == "all":
        return record
    by_first_release = not (site / STAMP).is_file()
    unknown = [key for key in _COUNTS if by_first_release or record.get(key) in (None, "")]
    return {key: value for key, value in record.items() if key not in unknown}


def _explanation(release: str) -> str:
    if release == __version__:
        return "The site has been changed, or its scores are those of the earlier release that closed the challenge."
    return (
        f"Either the site has been changed, or phatz {release}, which wrote it, read or scored a file otherwise "
        f"than {__version__} does; the changelog lists such cases."
    )


def _check_hashes(site: Path) -> int:
    """This catches a change to any page, though whoever changes a page could change the list too."""
    files = listed(site) or {LIST: "missing"}
    for name, digest in files.items():
        if not (site / name).is_file() or sha256(site / name) != digest:
            raise Refusal(f"{site / name} is missing, or is not as it was published. It has been changed.")
    return len(files)


def _csv_rows(text: str) -> list[dict[str, float | str]]:
    return [{key: _number(cell) for key, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


def _number(text: str) -> float | str:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    return text


def _same(ours: Any, theirs: Any) -> bool:
    """Numbers may differ by another machine's rounding, and a later release may know more metrics."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(key in ours and _same(ours[key], value) for key, value in theirs.items())
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-7, abs_tol=1e-10)
    return bool(ours == theirs)
