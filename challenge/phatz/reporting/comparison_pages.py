"""The page on which a track's entries are compared, with its figures and the data for its script."""

import json
from collections.abc import Sequence
from itertools import islice
from typing import Any

from markupsafe import Markup

from phatz.building.yardsticks import CONTROL
from phatz.figures.comparison import Attempt, Comparison, Contender
from phatz.figures.drawing import QuickChart
from phatz.figures.labels import fitted
from phatz.figures.layout import LEGEND_ROOM, NAMED, lay_out
from phatz.figures.pdf import as_pdf
from phatz.figures.svg import as_svg
from phatz.hosting.standings import Board
from phatz.reporting.folder import Files
from phatz.reporting.publication import Publication
from phatz.reporting.standing_charts import STANDING_CHARTS
from phatz.reporting.wording import cell

#: The table of pairs has so many entries.
PAIRED = 10


def comparison_pages(site: Publication, track: str, history: Sequence[Attempt] = ()) -> Files:
    address = site.comparison_address(track)
    folder = f"figures/{address.removesuffix('.html')}/"
    comparison = _comparison(site, track, history)
    heading = site.figure_heading(track)
    charts = [
        chart for chart in (*site.board(track).task.comparison_charts, *STANDING_CHARTS) if chart.applies(comparison)
    ]
    files: Files = {}
    inline = {}
    for chart in charts:
        stem = folder + chart.name
        if isinstance(chart, QuickChart):
            drawing = lay_out(chart.plot(comparison), heading, chart.wide)
            files[f"{stem}.svg"] = as_svg(drawing)
            files[f"{stem}.pdf"] = as_pdf(drawing)
            if any(layer.data for layer in drawing.layers):
                inline[chart.name] = Markup(as_svg(drawing, with_hidden=True))
        else:
            rendered = chart.render(comparison, ("svg", "pdf"), heading)
            files.update({f"{stem}.{form}": content for form, content in rendered.items()})
    boards = [board for board in site.boards_of(track) if len(board.places) > 1]
    data = json.dumps(_script_data(boards, comparison), separators=(",", ":"))
    files[f"{folder}data.js"] = f"const comparison = {data};\n"
    files[address] = site.page(
        "compare.html",
        address,
        track=track,
        boards=boards,
        comparison=comparison,
        charts=charts,
        inline=inline,
        folder=folder,
        paired=PAIRED,
        named=NAMED,
    )
    return files


def _comparison(site: Publication, track: str, history: Sequence[Attempt]) -> Comparison:
    board = site.board(track)
    alike = [other for other in map(site.board, site.tracks) if other.task is board.task]
    by_name = [{(entry.team, entry.name): entry.card for entry in other.ranked} for other in alike]
    contenders = []
    for entry in board.ranked[: len(board.places)]:
        name = (entry.team, entry.name)
        on_tracks = {place: cards[name] for place, cards in enumerate(by_name) if name in cards}
        is_control = name == (None, CONTROL)
        contenders.append(Contender(entry.label, site.card_to_draw(entry), on_tracks, is_control, entry.number))
    return Comparison(board.metric, contenders, [other.track for other in alike], history)


def _script_data(boards: Sequence[Board], comparison: Comparison) -> dict[str, Any]:
    """It holds texts, made as those of the pages are, and so no number that a page could not show."""
    return {
        "labels": {contender.number: contender.label for contender in comparison.contenders},
        "legends": {contender.number: fitted(contender.legend, LEGEND_ROOM, 8) for contender in comparison.contenders},
        "boards": [_board_data(board) for board in boards],
    }


def _board_data(board: Board) -> dict[str, Any]:
    """`pairs[i][j]`, for j < i, is the gap, the margin and the verdict of the i-th entry minus the j-th."""
    placed = board.ranked[: len(board.places)]
    metrics = board.contest.metrics
    cells = ([cell(board, entry, metric) for metric in metrics] for entry in placed)
    ranking = board.ranking
    rows = zip(ranking.gaps.tolist(), ranking.margins.tolist(), ranking.verdicts.tolist(), strict=True)
    show = board.metric.show_difference
    pairs = [
        [(*show(gaps[column], margins[column]), verdicts[column]) for column in range(row)]
        for row, (gaps, margins, verdicts) in enumerate(islice(rows, len(placed)))
    ]
    return {
        "title": board.contest.title,
        "ranking": board.metric.name,
        "metrics": [metric.name for metric in metrics],
        "entries": [entry.number for entry in placed],
        "scores": [[(item.text, item.margin) for item in row] for row in cells],
        "pairs": pairs,
    }
