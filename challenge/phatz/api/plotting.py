"""Any figure of a report, on the caller's axes."""

from typing import TYPE_CHECKING

from phatz.errors import Refusal, unknown
from phatz.hosting.standings import Board, Entry
from phatz.reporting.comparison_charts import COMPARISON_CHARTS, Comparison
from phatz.reporting.entry_charts import ENTRY_CHARTS
from phatz.scoring.scorecard import Scorecard

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(cards: Scorecard | list[Scorecard], figure: str = "estimate", ax: "Axes | None" = None) -> "Axes":
    """Draw a figure of one scorecard from `evaluate`, or a comparison of several, and return the axes."""
    import matplotlib

    cards = [cards] if isinstance(cards, Scorecard) else cards
    if not all(isinstance(card, Scorecard) for card in cards):
        raise Refusal("`plot` draws scorecards. Give it what `phatz.evaluate` returns, not the table of `phatz.score`.")
    comparisons = {chart.name: chart for chart in COMPARISON_CHARTS if chart.name.startswith(("scatter", "loss"))}
    data: Scorecard | Comparison
    if figure in comparisons:
        entries = sorted(
            (Entry(*pair) for pair in enumerate(cards)), key=lambda e: e.card.scores["all"]["hsc.loss"].value
        )
        chart, data = comparisons[figure], Comparison(Board("main", "all", "points", "hsc.loss", entries))
    elif figure in ENTRY_CHARTS:
        if len(cards) != 1:
            raise Refusal(f"The figure {figure!r} is of one result, and there are {len(cards)}. Give one scorecard.")
        chart, data = ENTRY_CHARTS[figure], cards[0]
    else:
        raise unknown("figure", figure, [*ENTRY_CHARTS, *comparisons])
    if not chart.applies(data):
        raise Refusal(f"The figure {figure!r} needs what this scorecard lacks: PDFs, `magnitude=`, or more objects.")
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.gca()
    with matplotlib.rc_context({"text.parse_math": False}):
        chart.draw(ax, data)
    return ax
