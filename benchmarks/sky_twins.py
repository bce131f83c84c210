"""The simulation beside the real sky.

A survey's twin has its filters, zero points, errors and selection: each real object gives way to a galaxy of the model
at the same redshift and magnitude, observed with that object's own errors.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.galaxies.likelihood import Measured
from phatz.galaxies.model import load_model
from phatz.photometry.filters import load_filter
from phatz.photometry.magnitudes import POGSON
from phatz.running.codes import reference_codes
from phatz.simulation.learned import LearnedGalaxies, student_widths
from phatz.simulation.universe import Universe
from workshop import Arena, Table, Workshop

sys.path.append(str(Path(__file__).parents[1] / "fitting"))
import published

#: The band that each survey chose its targets in.
SELECTED_IN = {"deep2": "r", "zcosmos": "ic"}
REAL_COLOUR, MODEL_COLOUR = "#0072B2", "#D55E00"


def twin_of(name: str, arena: Arena, real: Photometry, z: Floats, rng: np.random.Generator) -> Photometry:
    survey = load_model().surveys[name]
    reference = real.bands.index(SELECTED_IN[name])
    universe = Universe(load_model(), dict(zip(real.bands, arena.data.filters, strict=True)), -POGSON * survey.offset)
    measured = Measured.of(real, reference)
    flux = np.empty(real.flux.shape)
    for anchor in np.unique(measured.anchor):
        rows = np.flatnonzero(measured.anchor == anchor)
        galaxies = LearnedGalaxies(universe, anchor, arena.data.grid[[0, -1]])
        kind = galaxies.kinds_at(z[rows], measured.brightness[rows], rng)
        flux[rows] = galaxies.fluxes(kind, z[rows], measured.brightness[rows], rng)[0]
    # The fit found how far the survey's true errors exceed those quoted, and gave them Student's tails.
    error = np.hypot(measured.error * survey.error_scale, flux * survey.excess)
    flux += error * rng.standard_normal(flux.shape) * student_widths(len(flux), rng)[:, None]
    return Photometry.cleaned(real.ids, real.bands, flux, real.error, real.columns)


def twin_arena(name: str, arena: Arena) -> Arena:
    rng = np.random.default_rng(0)
    test = twin_of(name, arena, arena.test, arena.redshift, rng)
    training = twin_of(name, arena, arena.data.photometry, arena.data.redshift, rng)
    return replace(arena, test=test, data=replace(arena.data, photometry=training, unlabelled=lambda: test))


def _told_apart(real: Floats, simulated: Floats) -> float:
    """The AUC of boosted trees, with each object in the same fold as its twin."""
    labels = np.repeat([0, 1], len(real))
    groups = np.tile(np.arange(len(real)), 2)
    trees = HistGradientBoostingClassifier(random_state=0)
    x = np.r_[real, simulated]
    return cross_val_score(trees, x, labels, groups=groups, cv=GroupKFold(5), scoring="roc_auc").mean()


def colours(workshop: Workshop) -> Table:
    """On the test objects of `deep2`, which the model never saw. Draws sky-colours.png."""
    real = workshop.arena("deep2")
    twin = twin_arena("deep2", real)
    both = [-np.diff(arena.test.magnitude, axis=1) for arena in (real, twin)]
    given = [np.c_[real.redshift, arena.test.named("mag_r")] for arena in (real, twin)]
    yield "Measure", "Value"
    yield "AUC, ugriz colours", f"{_told_apart(*(each[:, :4] for each in both)):.3f}"
    with_given = [np.c_[pair] for pair in zip(both, given, strict=True)]
    yield "AUC, ugrizy colours with redshift and r", f"{_told_apart(*with_given):.3f}"
    yield "Loss of `knn` on the real test set, trained on the twin", f"{real.run('knn', twin.data)['hsc.loss']:.3f}"
    yield "The same, trained on real objects", f"{real.run('knn')['hsc.loss']:.3f}"

    figure, axes = plt.subplots(4, 2, figsize=(8, 8), sharex=True, sharey="row", layout="constrained")
    for column, (title, colour) in enumerate((("DEEP2", REAL_COLOUR), ("Simulated", MODEL_COLOUR))):
        axes[0, column].set_title(title)
        axes[-1, column].set(xlabel="Redshift", xlim=(0, 1.5))
        for row, ax in enumerate(axes[:, column]):
            ax.plot(real.redshift, both[column][:, row], ".", ms=2.5, alpha=0.6, color=colour, mew=0)
            ax.set_ylim(np.nanquantile(both[0][:, row], [0.001, 0.999]) + np.array([-0.1, 0.1]))
            axes[row, 0].set_ylabel(" − ".join(real.test.bands[row : row + 2]))
    figure.savefig(workshop.folder / "sky-colours.png", dpi=100)


def counts(workshop: Workshop) -> Table:
    """Draws sky-counts.png."""
    z = np.linspace(0.005, 6, 600)
    magnitudes = np.arange(17.05, 27, 0.1)
    table = load_model().tabulated([load_filter("cfht_megacam_i")], z)
    density = np.exp(table.log_counts(0, magnitudes)).sum(axis=2)
    per_degree = np.radians(1) ** 2
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    fitted = (magnitudes > 20.5) & (magnitudes < 25.5)
    axes[0].semilogy(magnitudes, np.trapezoid(density, z) * per_degree, color=MODEL_COLOUR, label="The model")
    lsst = published.i_band_counts(magnitudes[fitted]) * per_degree
    axes[0].semilogy(magnitudes[fitted], lsst, "k--", label="CFHTLS Deep (LSST Science Book)")
    axes[0].set(xlabel="i", ylabel="Galaxies per deg² and magnitude")

    def redshifts(bright: float, faint: float) -> Floats:
        total = density[(magnitudes > bright) & (magnitudes < faint)].sum(axis=0)
        return total / np.trapezoid(total, z)

    zcosmos = workshop.arena("zcosmos")
    axes[1].hist(zcosmos.redshift, np.arange(0, 2, 0.1), density=True, color=REAL_COLOUR, alpha=0.4, label="zCOSMOS")
    axes[1].plot(z, redshifts(17, 22.5), color=MODEL_COLOUR, label="The model")
    axes[1].set(xlabel="Redshift", ylabel="N(z), i < 22.5", xlim=(0, 2))
    axes[2].plot(z, redshifts(24.5, 25.5), color=MODEL_COLOUR, label="The model")
    axes[2].plot(z, published.deep_field_redshifts(25, z), "k--", label="Hubble Deep Field (Benítez 2000)")
    axes[2].set(xlabel="Redshift", ylabel="N(z), i = 25", xlim=(0, 5), ylim=(0, 0.8))
    for ax in axes:
        ax.legend(frameon=False, fontsize=8)
    figure.savefig(workshop.folder / "sky-counts.png", dpi=100)

    yield "i", "Counts over the published", "Mean redshift", "The published mean"
    for magnitude in (21, 23, 25):
        row = np.exp(table.log_counts(0, np.array([magnitude]))[0]).sum(axis=1)
        ratio = np.trapezoid(row, z) / published.i_band_counts(magnitude)
        means = (np.average(z, weights=weights) for weights in (row, published.redshifts(magnitude, z)))
        yield magnitude, f"{ratio:.2f}", *(f"{mean:.2f}" for mean in means)


def ranks(workshop: Workshop) -> Table:
    twins = {name: twin_arena(name, workshop.arena(name)) for name in SELECTED_IN}
    yield "Code", "`deep2`", "Its twin", "`zcosmos`", "Its twin"
    losses = []
    for code in reference_codes():
        row = []
        for name, twin in twins.items():
            row.append(workshop.scores(name, code)["hsc.loss"])
            row.append(workshop.kept(f"{name}-twin-{code}", partial(twin.run, code))["hsc.loss"])
        losses.append(row)
        yield f"`{code}`", *(f"{loss:.4f}" for loss in row)
    rho = spearmanr(losses).statistic
    yield "Spearman's ρ", "", f"{rho[0, 1]:.3f}", "", f"{rho[2, 3]:.3f}"
