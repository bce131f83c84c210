"""Figures of a challenge's public data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats
from phatz.figures.drawing import QuickChart
from phatz.figures.plot import COLOURS, Axis, Plot, Series, nth_style
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed
from phatz.public import Public

OBJECTS = 50_000
TEMPLATES = 14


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
        objects = next(public.chunks("test", track, OBJECTS))
        magnitudes = np.arange(14.25, 32, 0.5)
        medians = np.full((len(track.bands), len(magnitudes)), np.nan)
        for row, magnitude, ratio in zip(medians, objects.magnitude.T, (objects.flux / objects.error).T, strict=True):
            for index, centre in enumerate(magnitudes):
                if (rows := np.abs(magnitude - centre) < 0.25).sum() >= 10:
                    row[index] = np.median(ratio[rows])
        z = next(public.chunks("train", track, 4 * OBJECTS)).columns["redshift"] if track.train_size else np.zeros(0)
        # An object may have only a second-class redshift.
        z = z[np.isfinite(z)]
        counts, edges = np.histogram(z + 1e-9, 50, (manifest.redshift_range[0], np.ceil(z.max(initial=1))))
        return cls(
            track.bands, public.filters(track.bands), public.seds("templates"), magnitudes, medians, edges, counts
        )


def _filters(data: Survey) -> Plot:
    series = []
    for place, index in enumerate(np.argsort([curve.centre for curve in data.filters])):
        curve = data.filters[index]
        first, last = np.flatnonzero(curve.per_photon > 1e-3)[[0, -1]]
        shown = slice(max(first - 1, 0), last + 2)
        microns = curve.wavelength[shown] / 1e4
        colour = COLOURS[place % len(COLOURS)]
        series.append(Series(microns, curve.per_photon[shown], colour=colour, fill=True, tag=data.bands[index]))
    return Plot(Axis("wavelength (µm)", knee=0.001), Axis("response per photon", (0, 1.15)), series)


def _templates(data: Survey) -> Plot:
    wavelength = np.geomspace(900, 5e4, 600)
    series = []
    for index, sed in enumerate(data.templates[:TEMPLATES]):
        flux = np.interp(wavelength, sed.wavelength, sed.flux, 0, 0) * (wavelength / 5500) ** 2
        series.append(Series(wavelength / 1e4, np.where(flux > 2e-3, flux, np.nan), sed.name, **nth_style(index)))
    return Plot(Axis("rest wavelength (µm)", knee=0.001), Axis("f_ν, 1 at 5500 Å", knee=1e-5), series)


def _signal_to_noise(data: Survey) -> Plot:
    known = np.isfinite(data.signal_to_noise).any(axis=0)
    series = [
        Series(data.magnitudes[known], values[known], band, **nth_style(index))
        for index, (band, values) in enumerate(zip(data.bands, data.signal_to_noise, strict=True))
    ]
    return Plot(Axis("observed magnitude (AB)"), Axis("median S/N", knee=0.01), series)


def _training(data: Survey) -> Plot:
    histogram = Series.steps(data.redshift_edges, data.redshift_counts, fill=True)
    return Plot(Axis("redshift"), Axis("training objects", (0, 1)), [histogram])


SURVEY_CHARTS = (
    QuickChart("filters", "Filters", "Each is scaled to a peak of 1.", _filters, lambda data: data.filters, wide=True),
    QuickChart(
        "signal-to-noise",
        "The S/N model",
        "From the quoted errors of the first track's test set.",
        _signal_to_noise,
        lambda data: np.isfinite(data.signal_to_noise).any(),
    ),
    QuickChart("training", "Training redshifts", "Unweighted.", _training, lambda data: data.redshift_counts.any()),
    QuickChart(
        "templates",
        "Templates handed out",
        f"Up to {TEMPLATES} of those in public/templates.",
        _templates,
        lambda data: data.templates,
        wide=True,
    ),
)
