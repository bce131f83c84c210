"""The pages that a challenge's site and a score report share: boards, entries, comparisons and definitions."""

from collections.abc import Mapping, Sequence

from phatz.content import bundled
from phatz.figures.comparison import Attempt
from phatz.reporting.board_pages import board_pages
from phatz.reporting.comparison_pages import comparison_pages
from phatz.reporting.entry_pages import Figures, entry_pages
from phatz.reporting.folder import Files
from phatz.reporting.publication import Publication

_ASSETS = ("site.css", "site.js", "compare.js")


def shared_pages(site: Publication, figures: Figures, histories: Mapping[str, Sequence[Attempt]]) -> Files:
    """`histories` has the teams' entries over time, for the tracks that show any."""
    files: Files = {name: (bundled("reports") / name).read_bytes() for name in _ASSETS}
    metrics = {name: metric for task in site.tasks for name, metric in task.metrics.items()}
    conventions = dict.fromkeys(paragraph for task in site.tasks for paragraph in task.conventions)
    files["metrics.html"] = site.page("metrics.html", "metrics.html", metrics=metrics.values(), conventions=conventions)
    files.update(board_pages(site))
    files.update(entry_pages(site, figures))
    for track in site.tracks:
        files.update(comparison_pages(site, track, histories.get(track, ())))
    return files
