"""The figure of a single object: its fluxes and fitted SEDs, their residuals, and its PDF."""

from typing import TYPE_CHECKING

import numpy as np

from phatz.arrays import Floats
from phatz.figures.drawing import COLOURS, GREY, Chart
from phatz.running.diagnosis import BREAKS, Diagnosis, SedFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ESTIMATE = COLOURS[1]
TRUTH = COLOURS[0]
NEIGHBOUR = COLOURS[2]
#: Residuals beyond this many σ are drawn as arrowheads at the edge.
LARGEST_RESIDUAL = 6
#: A band with less S/N than this is drawn as an upper limit of as many σ.
LIMIT = 2


def _draw(frame: "Axes", diagnosis: Diagnosis) -> None:
    frame.set_axis_off()
    fits = [
        (fit, colour, marker)
        for fit, colour, marker in ((diagnosis.at_estimate, ESTIMATE, "s"), (diagnosis.at_truth, TRUTH, "D"))
        if fit
    ]
    one = diagnosis.photometry
    x = np.arange(len(one.bands), dtype=float) if diagnosis.centres is None else diagnosis.centres / 1e4
    fluxes = frame.inset_axes((0, 0.27, 0.6, 0.69) if fits else (0, 0, 0.6, 0.96))
    _draw_fluxes(fluxes, diagnosis, x)
    for level, (fit, colour, marker) in enumerate(fits):
        _draw_fit(fluxes, fit, x, colour, marker, level)
    bottom = fluxes
    if fits:
        bottom = frame.inset_axes((0, 0, 0.6, 0.23), sharex=fluxes)
        fluxes.tick_params(labelbottom=False)
        for fit, colour, marker in fits:
            _draw_residuals(bottom, (one.flux[0] - fit.flux) / one.error[0], x, colour, marker)
    if diagnosis.centres is None:
        bottom.set_xticks(x, one.bands, rotation=30 if len(x) > 8 else 0)
    else:
        bottom.set_xlabel("Observed wavelength (µm)")
    _draw_pdf(frame.inset_axes((0.68, 0, 0.32, 0.96)), diagnosis)


def _draw_fluxes(axes: "Axes", diagnosis: Diagnosis, x: Floats) -> None:
    from matplotlib.ticker import LogLocator, NullLocator

    one = diagnosis.photometry
    flux = one.flux[0]
    error = one.error[0]
    seen = flux > LIMIT * error
    limits = one.observed[0] & ~seen
    axes.errorbar(x[seen], flux[seen], error[seen], fmt="o", color="black", elinewidth=1, zorder=5)
    axes.plot(x[limits], LIMIT * error[limits], "v", color="black", markerfacecolor="white", markersize=6, zorder=5)
    axes.plot(
        x[~one.observed[0]], [0.03] * int((~one.observed).sum()), "x", color=GREY, transform=axes.get_xaxis_transform()
    )
    shown = np.r_[flux[seen], LIMIT * error[limits]]
    low, high = (shown.min(), shown.max()) if len(shown) else (0.1, 1)
    margin = max((high / low) ** 0.25, 2.5)
    axes.set(yscale="log", ylim=(low / margin, high * margin), ylabel="Flux (µJy)")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3) if high / low < 30 else (1,)))
    axes.yaxis.set_minor_locator(NullLocator())
    if diagnosis.centres is None:
        _draw_neighbours(axes, diagnosis, x, seen)
        return
    axes.set(xscale="log", xlim=(x.min() / 1.3, x.max() * 1.2))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5) if x.max() / x.min() > 5 else range(1, 10)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())


def _draw_neighbours(axes: "Axes", diagnosis: Diagnosis, x: Floats, seen: Floats) -> None:
    """Where there is no SED to fit, the nearest training objects show what is usual. They are scaled to the object."""
    for flux in diagnosis.neighbours.photometry.flux if diagnosis.neighbours else ():
        if (both := seen & (flux > 0)).any():
            scale = np.median(diagnosis.photometry.flux[0, both] / flux[both])
            axes.plot(x, np.where(flux > 0, scale * flux, np.nan), color=NEIGHBOUR, linewidth=0.8, alpha=0.7)


def _draw_fit(axes: "Axes", fit: SedFit, x: Floats, colour: str, marker: str, level: int) -> None:
    axes.plot(fit.wavelength / 1e4, fit.spectrum.clip(1e-30), color=colour, linewidth=0.9, alpha=0.8)
    axes.plot(x, fit.flux.clip(1e-30), marker, color=colour, markerfacecolor="none", markersize=6)
    low, high = axes.get_xlim()
    for name, rest in BREAKS.items():
        if low * 1.03 < (place := rest * (1 + fit.z) / 1e4) < high:
            axes.axvline(place, color=colour, linewidth=0.6, linestyle=":")
            at = axes.get_xaxis_transform()
            axes.text(place, 1.06 - 0.055 * level, name, color=colour, size=7, ha="center", transform=at)


def _draw_residuals(axes: "Axes", residuals: Floats, x: Floats, colour: str, marker: str) -> None:
    edge = LARGEST_RESIDUAL
    axes.axhline(0, color=GREY, linewidth=0.6)
    for rows, symbol in ((np.abs(residuals) <= edge, marker), (residuals > edge, "^"), (residuals < -edge, "v")):
        fill = "none" if symbol == marker else colour
        axes.plot(x[rows], residuals[rows].clip(-edge, edge), symbol, color=colour, markerfacecolor=fill)
    axes.set(ylim=(-edge - 1.2, edge + 1.2), yticks=(-5, 0, 5), ylabel="Data − fit (σ)")


def _draw_pdf(axes: "Axes", diagnosis: Diagnosis) -> None:
    case = diagnosis.case
    others = diagnosis.neighbours.redshift if diagnosis.neighbours else np.empty(0)
    marked = [0.5, case.z_phot, case.z_true, *others]
    if case.pdf:
        z, density = case.pdf
        if len(density) < len(z):
            z = np.repeat(z, 2)[1:-1]
            density = np.repeat(density, 2)
        axes.fill_between(z, density, color=GREY, alpha=0.35, linewidth=0)
        axes.plot(z, density, color="black", linewidth=0.8)
        axes.set_ylim(0, 1.45 * density.max())
        marked.append(z[density > 0.01 * density.max()].max())
    else:
        axes.set_yticks([])
    for place, name, colour, style in ((case.z_phot, "estimate", ESTIMATE, "-"), (case.z_true, "truth", TRUTH, "--")):
        if np.isfinite(place):
            axes.axvline(place, ymax=0.75, color=colour, linestyle=style, linewidth=1, label=name)
    if len(others):
        at = axes.get_xaxis_transform()
        axes.plot(others, [0.79] * len(others), "v", color=NEIGHBOUR, alpha=0.7, transform=at, label="nearest training")
    axes.set(xlim=(0, 1.1 * np.nanmax(marked)), xlabel="Redshift", ylabel="P(z)" if case.pdf else "No PDF")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper center", ncols=3, handlelength=1.2, columnspacing=0.8, handletextpad=0.4, borderpad=0)


OBJECT = Chart("object", "One object", "Its fluxes, the SEDs that fit them, and its PDF.", _draw, wide=True)
