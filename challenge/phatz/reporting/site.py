"""A challenge's `site/`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from phatz.building.commitment import salt
from phatz.figures.comparison import Comparison
from phatz.hosting.challenge import Challenge
from phatz.hosting.judge import FEWEST, gives_feedback
from phatz.hosting.record import Record
from phatz.hosting.standings import Board, Entry, challenge_boards, judged_boards, scored, standings
from phatz.hosting.uploads import Upload
from phatz.public import MANIFEST, Manifest
from phatz.reporting.downloads import as_csv, as_json, flat
from phatz.reporting.folder import Files
from phatz.reporting.pages import Publication, all_pages, contenders, draw
from phatz.reporting.survey_charts import SURVEY_CHARTS, Survey
from phatz.scoring.evaluation import ALL

REVEALED = "revealed"
_LINKS = {"data.html": "Data and rules"}


@dataclass(frozen=True)
class Site:
    files: Files
    #: A record for each entry of a team and each reference code.
    standings: list[dict[str, Any]]


def render_site(challenge: Challenge, record: Record) -> Site:
    """The site of the challenge, were its ledger to hold `record`. Nothing is published."""
    settings = record.settings
    manifest = challenge.manifest(settings)
    split = "final" if settings.closed else "feedback"
    boards = challenge_boards(challenge, record, split)
    late = scored(challenge, (row for row in record.current if settings.closed and row.late), "feedback")
    site = Publication(
        manifest.title, _facts(manifest, split), boards, downloads(manifest, boards, split), _LINKS, late
    )

    comparisons = {track: _comparison(challenge, record, site, track) for track in site.tracks}
    files = all_pages(site, comparisons, challenge.cache.figures)
    figures = challenge.cache.figures(("data", manifest.checksums), lambda: _survey_figures(challenge))
    files.update({f"figures/data/{name}": path for name, path in figures.items()})
    files["data.html"] = site.page(
        "data.html",
        challenge=manifest,
        charts=[chart for chart in SURVEY_CHARTS if f"{chart.name}.svg" in figures],
        log=record.log,
        revealed=settings.revealed,
        feedback=gives_feedback(manifest),
        fewest=FEWEST,
    )
    files.update(site.downloads)
    files[MANIFEST] = challenge.public.folder / MANIFEST
    if settings.revealed:
        files.update(_revelation(challenge, site))

    records = standings(boards, split)
    records += [entry.record("feedback", site.contests(site.track_of(entry))) for entry in late]
    return Site(files, [item for item in records if item["kind"] in ("team", "reference")])


def downloads(manifest: Manifest, boards: Sequence[Board], split: str) -> dict[str, str]:
    """The standings of every subsample, by file name. These are what `verify` checks."""
    records = [record for name in (ALL, *manifest.subsamples) for record in standings(boards, split, name)]
    return {"scores.csv": as_csv([flat(record) for record in records]), "scores.json": as_json(records)}


def _facts(manifest: Manifest, split: str) -> list[str]:
    share = manifest.rules.feedback_share
    if split == "final":
        facts = [f"Closed. Final ranking, on the {1 - share:.0%} of the test set that gave no feedback."]
    elif gives_feedback(manifest):
        facts = [f"Open. Feedback scores, on {share:.0%} of the test set, rounded to their uncertainty."]
    else:
        facts = ["Open. No score is shown until the close, since any would give the answer away."]
    if manifest.simulated:
        facts.append("The data are a simulation.")
    if not manifest.blind:
        facts.append("This challenge is not blind: its seed or its truth is known.")
    if not manifest.simulated:
        facts.append("It rests on trust: a public catalogue can be looked up by its fluxes.")
    if len({track.survey for track in manifest.tracks}) < len(manifest.tracks):
        facts.append("Tracks that are subsets of bands share their objects, so they rest on trust.")
    return facts


def _survey_figures(challenge: Challenge) -> dict[str, bytes]:
    survey = Survey.of(challenge.public)
    return draw([chart for chart in SURVEY_CHARTS if chart.applies(survey)], survey)


def _comparison(challenge: Challenge, record: Record, site: Publication, track: str) -> Comparison:
    board = site.board(track)
    alike = [other for other in map(site.board, site.tracks) if other.task is board.task]
    if not gives_feedback(challenge.public.manifest):
        shown = contenders(board, alike) if record.settings.closed else []
        return Comparison(board.metric, shown, [other.track for other in alike])
    sent = [row for row in record.history if (row.kind, row.track) == ("team", track)]
    in_time = [row for row in sent if not (row.withdrawn or row.late)]
    history = [
        (entry.submission.received, board.score(entry).value)
        for entry in scored(challenge, in_time, "feedback")
        if entry.submission
    ]
    ranks = _feedback_and_final_ranks(challenge, board) if record.settings.closed else []
    return Comparison(board.metric, contenders(board, alike), [other.track for other in alike], sorted(history), ranks)


def _feedback_and_final_ranks(challenge: Challenge, final: Board) -> list[tuple[str, int, int]]:
    finalists = scored(challenge, (entry.submission for entry in final.ranked if entry.submission), "feedback")
    before = next(judged_boards(challenge.judge(final.track, "feedback"), finalists)).places
    return [
        (entry.label, before[entry.number].rank, final.places[entry.number].rank)
        for entry in final.ranked
        if entry.number in before and entry.number in final.places
    ]


def _revelation(challenge: Challenge, site: Publication) -> Files:
    """All that `phatz verify` needs: the truth, the salt, and the files on the final boards."""
    files: Files = {f"{REVEALED}/{path.name}": path for path in challenge.truths}
    files[f"{REVEALED}/salt.txt"] = salt(challenge.secret) + "\n"
    entries: list[Entry] = [entry for track in site.tracks for entry in site.board(track).entries]
    rows = sorted((entry.submission for entry in entries if entry.submission), key=lambda row: (row.id < 0, row.order))
    files[f"{REVEALED}/entries.json"] = json.dumps([asdict(row) for row in rows], indent=1, ensure_ascii=False) + "\n"
    for row in rows:
        if row.kind == "limit":
            # The noise limit's file stays private: `verify` takes that one score as published.
            files[f"{REVEALED}/limit-{abs(row.id)}.json"] = challenge.card(row, "final").to_json()
        else:
            names = Upload.from_json(row.upload).files
            files.update({f"{REVEALED}/entries/{name}": challenge.store / name for name in names})
    return files
