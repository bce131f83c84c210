"""Any figure of a report, on the caller's axes."""

from typing import TYPE_CHECKING

from phatz.errors import Refusal, unknown
from phatz.figures.comparison import Comparison, Contender
from phatz.figures.comparison_charts import REDSHIFT_COMPARISONS
from phatz.figures.entry_charts import ENTRY_CHARTS
from phatz.scoring.metrics import METRICS
from phatz.scoring.scorecard import Scorecard

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(cards: Scorecard | list[Scorecard], figure: str = "estimate", ax: "Axes | None" = None) -> "Axes":
    """Draw one figure of a report, and return its axes.

    - `cards`: one scorecard from `evaluate`, or several for a figure that compares them.
    - `figure`: its name. An unknown name is refused with a list of them.
    - `ax`: matplotlib's axes; by default, the current ones.
    """
    import matplotlib

    cards = [cards] if isinstance(cards, Scorecard) else cards
    if not all(isinstance(card, Scorecard) for card in cards):
        raise Refusal("`plot` draws scorecards. Give it what `phatz.evaluate` returns, not the table of `phatz.score`.")
    comparisons = {chart.name: chart for chart in REDSHIFT_COMPARISONS}
    data: Scorecard | Comparison
    if figure in comparisons:
        best_first = sorted(cards, key=lambda card: card.scores["all"]["hsc.loss"].value)
        chart = comparisons[figure]
        contenders = [Contender(card.name, card, number=place) for place, card in enumerate(best_first, 1)]
        data = Comparison(METRICS["hsc.loss"], contenders)
    elif figure in ENTRY_CHARTS:
        if len(cards) != 1:
            raise Refusal(f"The figure {figure!r} is of one result, and there are {len(cards)}. Give one scorecard.")
        chart = ENTRY_CHARTS[figure]
        data = cards[0]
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
