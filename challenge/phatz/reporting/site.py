"""A challenge's `site/`."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from filelock import FileLock

from phatz import __version__
from phatz.building.commitment import salt
from phatz.files import whole
from phatz.hosting.challenge import Challenge
from phatz.hosting.judge import FEWEST
from phatz.hosting.standings import Board, Entry, challenge_boards, judged_boards, standings
from phatz.hosting.uploads import Upload
from phatz.hosting.yardsticks import add_yardsticks
from phatz.public import MANIFEST, Manifest
from phatz.reporting.comparison_charts import Comparison
from phatz.reporting.downloads import as_csv, as_json, flat
from phatz.reporting.folder import publish
from phatz.reporting.pages import Files, Publication, all_pages, draw
from phatz.reporting.survey_charts import SURVEY_CHARTS, Survey

REVEALED = "revealed"


def write_site(challenge: Challenge) -> list[dict[str, Any]]:
    """Returns the standings of the entries."""
    ledger, manifest = challenge.ledger, challenge.manifest
    with FileLock(challenge.private / "site.lock"):
        add_yardsticks(challenge)
        closed, revealed = ledger.setting("closed"), ledger.setting("revealed")
        split = "final" if closed else "feedback"
        found = challenge_boards(challenge, split)
        late = [
            Entry(row.id or 0, challenge.card(row, "feedback"), row) for row in ledger.current() if closed and row.late
        ]
        site = publication(manifest, found, split, late)

        def cached(key: str, make: Callable[[], dict[str, bytes]]) -> Files:
            folder = challenge.private / "figures" / hashlib.sha256(f"{__version__} {key}".encode()).hexdigest()[:32]
            if not folder.is_dir():
                with whole(folder) as draft:
                    draft.mkdir()
                    for name, content in make().items():
                        (draft / name).write_bytes(content)
            return {path.name: path for path in folder.iterdir()}

        comparisons = [_comparison(challenge, site, track, bool(closed)) for track in site.tracks]
        files = all_pages(site, comparisons, cached, lambda entry: json.dumps(entry.card.breakdowns, default=asdict))
        figures = cached("data", lambda: _survey_figures(challenge))
        files |= {f"figures/data/{name}": content for name, content in figures.items()}
        charts = [chart for chart in SURVEY_CHARTS if f"{chart.name}.svg" in figures]
        files["data.html"] = site.page(
            "data.html", challenge=manifest, charts=charts, log=ledger.log(), revealed=revealed, fewest=FEWEST
        )
        files |= site.downloads | {MANIFEST: challenge.public.folder / MANIFEST}
        if revealed:
            files |= _revelation(challenge)
        publish(challenge.folder / "site", files, ours=True)
    records = standings(found, split) + [entry.record("feedback") for entry in late]
    return [record for record in records if record["kind"] in ("team", "reference")]


def publication(manifest: Manifest, found: Sequence[Board], split: str, late: Sequence[Entry] = ()) -> Publication:
    share = manifest.rules.feedback_share
    if split == "final":
        facts = [f"Closed. Final ranking, on the {1 - share:.0%} of the test set that gave no feedback."]
    else:
        facts = [f"Open. Feedback scores, on {share:.0%} of the test set, rounded to their uncertainty."]
    facts += ["The data are a simulation."] * manifest.simulated
    facts += ["This challenge is not blind: its seed or its truth is known."] * (not manifest.blind)
    facts += ["It rests on trust: a public catalogue can be looked up by its fluxes."] * (not manifest.simulated)
    shared = len({track.survey for track in manifest.tracks}) < len(manifest.tracks)
    facts += ["Tracks that are subsets of bands share their objects, so they rest on trust."] * shared
    records = [record for name in ("all", *manifest.subsamples) for record in standings(found, split, name)]
    downloads = {"scores.csv": as_csv([flat(record) for record in records]), "scores.json": as_json(records)}
    return Publication(manifest.title, facts, found, downloads, {"data.html": "Data and rules"}, late)


def _survey_figures(challenge: Challenge) -> dict[str, bytes]:
    survey = Survey.of(challenge.public)
    return draw([chart for chart in SURVEY_CHARTS if chart.applies(survey)], survey)


def _comparison(challenge: Challenge, site: Publication, track: str, closed: bool) -> Comparison:
    board = site.board(track)
    sent = [
        row
        for row in challenge.ledger.history()
        if (row.kind, row.track) == ("team", track) and not (row.withdrawn or row.late)
    ]
    history = [Entry(row.id or 0, challenge.card(row, "feedback"), row) for row in sent]
    ranks = []
    if closed:
        earlier = [
            Entry(e.number, challenge.card(e.submission, "feedback"), e.submission)
            for e in board.ranked
            if e.submission
        ]
        before, after = next(judged_boards(challenge.judge(track, "feedback"), earlier)).places(), board.places()
        ranks = [
            (e.label, before[e.number]["rank"], after[e.number]["rank"])
            for e in board.ranked
            if e.number in before.keys() & after.keys()
        ]
    return Comparison(board, [site.board(name) for name in site.tracks], history, ranks)


def _revelation(challenge: Challenge) -> Files:
    """All that `phatz verify` needs: the truth, the salt, and the files on the final boards."""
    files: Files = {f"{REVEALED}/{path.name}": path for path in challenge.truths}
    files[f"{REVEALED}/salt.txt"] = salt(challenge.secret) + "\n"
    rows = challenge.ledger.finalists()
    files[f"{REVEALED}/entries.json"] = json.dumps([asdict(row) for row in rows], indent=1, ensure_ascii=False) + "\n"
    # The noise limit's file stays private: `verify` takes that one score as published.
    names = [name for row in rows if row.kind != "limit" for name in Upload.from_json(row.upload).files]
    files |= {
        f"{REVEALED}/limit-{row.id}.json": challenge.card(row, "final").to_json() for row in rows if row.kind == "limit"
    }
    return files | {f"{REVEALED}/entries/{name}": challenge.store / name for name in names}
