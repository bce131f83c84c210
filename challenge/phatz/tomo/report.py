"""The report of `phatz tomography`: the n(z) as a figure for a paper, a page, and tables."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from phatz.content import template
from phatz.figures.drawing import GREY, Chart
from phatz.tomo.binning import CELL, cell_edges
from phatz.tomo.charts import NZ_LABEL, cells_shown, colour_of
from phatz.tomo.running import Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def tomography_report(outcome: Outcome, table: pd.DataFrame, facts: Mapping[str, Any]) -> dict[str, Any]:
    """Each file's text or bytes, by name.

    `table` is the outcome's. `facts` name the `survey`, its `weight`, the `code`, and the size of the `training`.
    """
    distributions = outcome.distributions
    assert distributions is not None
    edges = cell_edges(distributions.nz.x.max())
    middles = edges[1:] - CELL / 2
    densities = distributions.probabilities(edges) / CELL
    band = distributions.band(edges)
    y_label = "Share of all weight per unit redshift" if facts["weight"] else NZ_LABEL
    filled = np.flatnonzero(outcome.counts).tolist()

    def draw(ax: "Axes", _: None) -> None:
        for index in filled:
            row = table.iloc[index]
            label = f"Bin {index}: ⟨z⟩ = {row['mean']:.4f} ± {row.uncertainty:.4f}"
            ax.plot(middles, row.share * densities[index], color=colour_of(index), label=label)
            if band is not None:
                ax.fill_between(middles, *(row.share * band[index] / CELL), color=colour_of(index), alpha=0.3, lw=0)
        for edge in table.z_low[1:]:
            ax.axvline(edge, color=GREY, lw=0.6, ls=":", zorder=0)
        highest = edges[cells_shown(densities * outcome.shares[:, None])]
        # The room above the curves is for the legend.
        ax.set(xlabel="Redshift", ylabel=y_label, xlim=(0, highest), ylim=(0, 1.35 * ax.get_ylim()[1]))
        ax.legend(loc="upper right", fontsize=7)

    figure = Chart("nz", "The n(z) of each bin", "", draw)
    files: dict[str, Any] = {f"nz.{form}": content for form, content in figure.render(None, ("svg", "pdf")).items()}
    columns = {"z": middles.round(6), **{f"bin_{index}": density for index, density in enumerate(densities)}}
    files["nz.csv"] = pd.DataFrame(columns).to_csv(index=False)
    files["bins.csv"] = table.to_csv(index=False)
    files["index.html"] = template("tomography.html").render(bins=table.to_dict("records"), **facts)
    return files
