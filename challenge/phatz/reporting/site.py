"""A challenge's `site/`."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import isfinite
from pathlib import Path
from typing import Any

from phatz.figures.comparison import Attempt
from phatz.figures.drawing import chart_files
from phatz.hosting.challenge import Challenge
from phatz.hosting.judge import FEWEST, gives_feedback
from phatz.hosting.record import Record
from phatz.hosting.standings import Board, Entry, challenge_boards, scored, standings
from phatz.public import MANIFEST, Manifest
from phatz.reporting.downloads import as_csv, as_json, flat, pairs_csv
from phatz.reporting.entry_pages import charts_of
from phatz.reporting.folder import Files
from phatz.reporting.front_page import facts_of, front_page, state_of
from phatz.reporting.latex import as_latex
from phatz.reporting.outcome_page import OUTCOME, outcome_page
from phatz.reporting.pages import shared_pages
from phatz.reporting.publication import COUNTS, KNOWS_POPULATION, Publication
from phatz.reporting.revelation import REVEALED, revelation
from phatz.reporting.survey_charts import SURVEY_CHARTS, Survey
from phatz.running.codes import reference_codes
from phatz.scoring.evaluation import ALL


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
    feedback = _feedback_entries(challenge, record, boards)
    site = _publication(manifest, record, boards, feedback)

    histories = {track: _history(site.board(track), feedback) for track in site.tracks}
    files = shared_pages(site, partial(_entry_figures, challenge, site), histories)
    files.update(front_page(site, manifest, settings, challenge.public.folder))
    files.update(_data_page(challenge, site, record))
    scores: Files = dict(downloads(manifest, boards, split))
    files.update(scores)
    of_all = [board for board in boards if board.subsample == ALL]
    files["scores.tex"] = as_latex(of_all)
    files["pairs.csv"] = pairs_csv(of_all)
    files[MANIFEST] = challenge.public.folder / MANIFEST
    if OUTCOME in site.links:
        files[OUTCOME] = outcome_page(challenge, site)
    if settings.revealed:
        files.update(revelation(challenge, site, scores))

    records = standings(boards, split)
    for entry in site.late:
        records.append(entry.record("feedback", (board.contest for board in site.boards_of(site.track_of(entry)))))
    return Site(files, [item for item in records if item["kind"] in ("team", "reference")])


def downloads(manifest: Manifest, boards: Sequence[Board], split: str) -> dict[str, str]:
    """The standings of every subsample, by file name. These are what `verify` checks."""
    records = [record for name in (ALL, *manifest.subsamples) for record in standings(boards, split, name)]
    return {"scores.csv": as_csv([flat(record) for record in records]), "scores.json": as_json(records)}


def _feedback_entries(challenge: Challenge, record: Record, boards: Sequence[Board]) -> dict[int, Entry]:
    """By number: the late entries, and all that teams have sent and not withdrawn, on the feedback split."""
    known = {entry.number: entry for board in boards for entry in board.entries if entry.rounded}
    rows = [row for row in record.history if (row.late or row.kind == "team") and not row.withdrawn]
    others = scored(challenge, (row for row in rows if row.id not in known), "feedback")
    known.update({entry.number: entry for entry in others})
    return {row.id: known[row.id] for row in rows if row.id in known}


def _publication(
    manifest: Manifest, record: Record, boards: Sequence[Board], feedback: Mapping[int, Entry]
) -> Publication:
    settings = record.settings
    split = "final" if settings.closed else "feedback"
    finalists = {row.id for row in record.finalists}
    current = [(row, feedback[row.id]) for row in record.current if settings.closed and row.id in feedback]
    links = {"data.html": "Data and rules"}
    if settings.closed and gives_feedback(manifest):
        links = {OUTCOME: "Feedback and final", **links}
    if settings.revealed:
        links[f"{REVEALED}/index.html"] = "Truth"
    if settings.served:
        links["team.html"] = "Your team"
    described = (row for row in record.history if row.name in record.descriptions)
    return Publication(
        manifest.title,
        facts_of(manifest, split),
        boards,
        downloads=("scores.csv", "scores.json", "scores.tex", "pairs.csv"),
        magnitude=f"magnitude in {manifest.reference_band} (AB)",
        split=split,
        state=state_of(settings),
        links=links,
        late=[entry for row, entry in current if row.late],
        passed_over=[entry for row, entry in current if not row.late and row.id not in finalists],
        tags=_tags(manifest, record),
        descriptions={row.id: record.descriptions[row.name] for row in described},
        fewest=FEWEST,
    )


def _tags(manifest: Manifest, record: Record) -> dict[int, str]:
    tags = {row.id: COUNTS for row in record.finalists if row.kind == "team" and not record.settings.closed}
    for row in record.history:
        if manifest.population and row.kind == "reference" and _known_population(row.entry) == manifest.population:
            tags[row.id] = KNOWS_POPULATION
    return tags


@cache
def _known_population(code: str) -> str | None:
    """The `KNOWS_POPULATION` of a reference code. It is read from the text, since an import can take seconds."""
    path = reference_codes().get(code)
    for statement in ast.parse(path.read_bytes()).body if path else ():
        match statement:
            case ast.Assign(targets=[ast.Name(id="KNOWS_POPULATION")], value=ast.Constant(value=str(population))):
                return population
    return None


def _history(board: Board, feedback: Mapping[int, Entry]) -> list[Attempt]:
    attempts = []
    for entry in feedback.values():
        row = entry.submission
        if row and row.track == board.track and not row.late and isfinite(value := board.score(entry).value):
            attempts.append(Attempt(row.received, row.team, value))
    return sorted(attempts, key=lambda attempt: attempt.received)


def _entry_figures(challenge: Challenge, site: Publication, entry: Entry) -> dict[str, Path]:
    """An entry's figures do not depend on any other entry, and so are drawn once."""
    assert entry.submission
    track = site.track_of(entry)
    heading = site.figure_heading(track, entry)
    key = (challenge.public.manifest.commitment, track, entry.submission.upload, entry.rounded, heading, site.magnitude)
    return challenge.cache.figures(key, lambda: chart_files(charts_of(site, entry), site.card_to_draw(entry), heading))


def _data_page(challenge: Challenge, site: Publication, record: Record) -> Files:
    manifest = challenge.manifest(record.settings)

    def draw() -> dict[str, bytes]:
        survey = Survey.of(challenge.public)
        return chart_files([chart for chart in SURVEY_CHARTS if chart.applies(survey)], survey, manifest.title)

    figures = challenge.cache.figures(("data", manifest.title, manifest.checksums), draw)
    files: Files = {f"figures/data/{name}": path for name, path in figures.items()}
    files["data.html"] = site.page(
        "data.html",
        "data.html",
        challenge=manifest,
        charts=[chart for chart in SURVEY_CHARTS if f"{chart.name}.svg" in figures],
        log=record.log,
        feedback=gives_feedback(manifest),
    )
    return files
