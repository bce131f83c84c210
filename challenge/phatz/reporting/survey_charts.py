"""Figures of a challenge's public data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phatz.arrays import Floats
from phatz.figures.drawing import COLOURS, Chart, short
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed
from phatz.public import Public

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OBJECTS = 50_000


@dataclass(frozen=True)
class Survey:
    bands: Sequence[str]
    filters: Sequence[Filter]
    templates: Sequence[Sed]
    #: Bin centres, and for each band the median S/N in them.
    magnitudes: Floats
    signal_to_noise: Floats
    #: Of the training set.
    redshift_edges: Floats
    redshift_counts: Floats

    @classmethod
    def of(cls, public: Public) -> "Survey":
        manifest = public.manifest
        track = manifest.tracks[0]
        objects, magnitudes = next(public.chunks("test", track, OBJECTS)), np.arange(14.25, 32, 0.5)
        medians = np.full((len(track.bands), len(magnitudes)), np.nan)
        for row, magnitude, ratio in zip(medians, objects.magnitude.T, (objects.flux / objects.error).T, strict=True):
            for index, centre in enumerate(magnitudes):
                if (rows := np.abs(magnitude - centre) < 0.25).sum() >= 10:
                    row[index] = np.median(ratio[rows])
        z = next(public.chunks("train", track, 4 * OBJECTS)).columns["redshift"] if track.train_size else np.zeros(0)
        counts, edges = np.histogram(z + 1e-9, 50, (manifest.redshift_range[0], np.ceil(z.max(initial=1))))
        return cls(
            track.bands, public.filters(track.bands), public.seds("templates"), magnitudes, medians, edges, counts
        )


def _band_colour(index: int, count: int) -> tuple[float, ...]:
    from matplotlib import colormaps

    return tuple(colormaps["viridis"](0.88 * index / max(count - 1, 1)))


def _microns(ax: "Axes", label: str) -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    ax.set(xscale="log", xlabel=label)
    ax.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 3, 5, 7)),
        major_formatter=FuncFormatter(lambda x, _: f"{x:g}"),
        minor_formatter=NullFormatter(),
    )


def _filters(ax: "Axes", data: Survey) -> None:
    order = np.argsort([curve.centre for curve in data.filters])
    for index, at in enumerate(order):
        curve, colour = data.filters[at], _band_colour(index, len(order))
        shown = slice(*np.flatnonzero(curve.per_photon > 1e-3)[[0, -1]].clip(1) + np.array([-1, 2]))
        ax.fill_between(curve.wavelength[shown] / 1e4, curve.per_photon[shown], color=colour, alpha=0.3)
        ax.text(curve.centre / 1e4, 1.03 + 0.07 * (index % 3) * (len(order) > 11), data.bands[at], ha="center", size=8)
    _microns(ax, "wavelength (µm)")
    ax.set(ylabel="response per photon", ylim=(0, 1.25))


def _templates(ax: "Axes", data: Survey) -> None:
    wavelength = np.geomspace(900, 5e4, 900)
    for index, sed in enumerate(data.templates[:14]):
        flux = np.interp(wavelength, sed.wavelength, sed.flux, 0, 0) * (wavelength / 5500) ** 2
        ax.plot(
            wavelength / 1e4, flux, "-" if index < 7 else "--", lw=0.9, color=COLOURS[index % 7], label=short(sed.name)
        )
    _microns(ax, "rest wavelength (µm)")
    ax.set(yscale="log", ylim=(2e-3, 20), ylabel="f_ν, 1 at 5500 Å")
    _plain_log(ax)
    ax.legend(ncols=2, loc="lower right")


def _plain_log(ax: "Axes") -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    ax.yaxis.set(major_formatter=FuncFormatter(lambda y, _: f"{y:g}"), minor_formatter=NullFormatter())


def _signal_to_noise(ax: "Axes", data: Survey) -> None:
    for index, (band, values) in enumerate(zip(data.bands, data.signal_to_noise, strict=True)):
        ax.plot(
            data.magnitudes,
            values,
            ("-", "--", ":")[index % 3],
            color=_band_colour(index, len(data.bands)),
            label=short(band),
        )
    ax.set(yscale="log", xlabel="observed magnitude (AB)", ylabel="median S/N")
    _plain_log(ax)
    ax.legend(ncols=3, fontsize=7, columnspacing=1, loc="lower left")


def _training(ax: "Axes", data: Survey) -> None:
    ax.stairs(data.redshift_counts, data.redshift_edges, fill=True, color=COLOURS[0], alpha=0.75)
    ax.set(xlabel="redshift", ylabel="training objects", xlim=data.redshift_edges[[0, -1]])


SURVEY_CHARTS = (
    Chart("filters", "Filters", "Each is scaled to a peak of 1.", _filters, lambda data: data.filters, wide=True),
    Chart(
        "templates",
        "Templates handed out",
        "As in public/templates.",
        _templates,
        lambda data: data.templates,
        wide=True,
    ),
    Chart(
        "signal-to-noise",
        "The S/N model",
        "From the quoted errors of the first track's test set.",
        _signal_to_noise,
        lambda data: np.isfinite(data.signal_to_noise).any(),
    ),
    Chart("training", "Training redshifts", "Unweighted.", _training, lambda data: data.redshift_counts.any()),
)
