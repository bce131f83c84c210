"""Runs the reference codes on the bundled challenges, and prints the tables of docs/codes.md and docs/simulator.md.

Challenges are built with seed 2027. Scores are kept in the folder, so a second run repeats only what was deleted.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import phatz
from measuring import table
from phatz.running.codes import find_code, reference_codes
from workshop import Table, Workshop

CHALLENGES = ("deep2", "zcosmos")
#: Smaller than the challenge's own, to save time.
SIZES = {"hsc": {"train": 20_000, "test": 10_000}}
#: Scatter in Table 3 of Hildebrandt et al. (2010).
PAPER = {
    "chi2": 0.010, "chi2-reddened": 0.013, "bayes": 0.011, "nnls": 0.012, "nnls-luminosity": 0.011, "evolving": 0.014,
    "continuous-type": 0.011, "self-calibrating": 0.011, "mlp": 0.011, "mlp-wide": 0.049, "boosted-trees": 0.019,
    "neighbour-fit": 0.017, "polynomial": 0.019, "forest": 0.013,
}  # fmt: skip
PHAT1_CODES = "chi2", "bayes-calibrated", "nnls", "self-calibrating", "empirical-chi2", "polynomial", "forest", "mlp"
HSC_CODES = "knn", "neighbour-likelihood", "physical-prior"


def _scores(workshop: Workshop, name: str, code: str, track: str | None = None) -> dict[str, Any]:
    return workshop.scores(name, code, track, **SIZES.get(name, {}))


def original(workshop: Workshop, codes: Sequence[str]) -> Table:
    """A template code runs twice: as PHAT asked, and with its own method, untold that the templates are exact."""
    untold = workshop.extending("phat0-2010", "untold", "exact_templates = false")
    yield "Code", "Paper", "Scatter", "Bias", "Outliers", "Own method: scatter", "Bias", "Outliers"
    for code in (code for code in PAPER if code in codes):
        cells = []
        for spec in ("phat0-2010", untold) if "filters" in find_code(code).needs else ("phat0-2010",):
            ours = workshop.scores(spec, code)
            cells += [f"{ours['phat0.scatter']:.4f}", f"{ours['phat0.bias']:+.4f}", f"{ours['phat0.outliers']:.2%}"]
        yield f"`{code}`", f"{PAPER[code]:.3f}", *cells, *[""] * (6 - len(cells))


def losses(workshop: Workshop, codes: Sequence[str], challenges: Sequence[str] = CHALLENGES) -> Table:
    yield "Code", *(f"`{name}`" for name in challenges)
    for code in codes:
        yield f"`{code}`", *(f"{_scores(workshop, name, code)['hsc.loss']:#.3g}" for name in challenges)


def fusion(workshop: Workshop, _: Sequence[str]) -> Table:
    yield "Challenge", "`pdf.crps`", "`pdf.cde_loss`", "`pdf.coverage68`"
    for name in (*CHALLENGES, "phat1"):
        ours = _scores(workshop, name, "fusion")
        yield f"`{name}`", f"{ours['pdf.crps']:.4g}", f"{ours['pdf.cde_loss']:.2f}", f"{ours['pdf.coverage68']:.1%}"


def phat1(workshop: Workshop, codes: Sequence[str]) -> Table:
    yield "Code", "Bias", "Scatter", "Outliers", "R < 24", "z > 1.5", "14 bands"
    for code in (code for code in PHAT1_CODES if code in codes):
        ours = _scores(workshop, "phat1", code)
        parts = (ours, ours["R24"], ours["high-z"], _scores(workshop, "phat1", code, "14-band"))
        rates = (f"{part['phat1.outliers']:.1%}" for part in parts)
        yield f"`{code}`", f"{ours['phat1.bias']:+.3f}", f"{ours['phat1.scatter']:.3f}", *rates


def hsc(workshop: Workshop, codes: Sequence[str]) -> Table:
    yield "Code", "σ", "Outliers", "σ, i < 23", "Outliers, i < 23", "Loss: UltraDeep", "best", "median", "worst seeing"
    for code in (code for code in HSC_CODES if code in codes):
        ours = _scores(workshop, "hsc", code)
        cells = [part[name] for part in (ours, ours["i23"]) for name in ("hsc.sigma_conv", "hsc.outliers_conv")]
        for track in ("ultradeep", "wide-best", None, "wide-worst"):
            cells.append(_scores(workshop, "hsc", code, track)["hsc.loss"])
        yield f"`{code}`", *(f"{cell:.3f}" for cell in cells)


def masses(workshop: Workshop, _: Sequence[str]) -> Table:
    yield "Challenge", "Median error of the mass", "Scatter"
    for name in ("phat1", "hsc"):
        median, scatter = _scores(workshop, name, "physical-prior")["mass"]
        yield f"`{name}`", f"{median:+.2f} dex", f"{scatter:.2f} dex"


def combined(workshop: Workshop, _: Sequence[str]) -> Table:
    codes = ("knn", "bayes-calibrated", "physical-prior")
    yield "Challenge", "Metric", "Best input", "Combined, minus that"
    for name in CHALLENGES:
        folder = workshop.arena(name).folder
        results = [phatz.run(code, folder, folder / f"{code}.parquet") for code in codes]
        learn = [phatz.run(code, folder, folder / f"{code}-folds.parquet", folds=5) for code in codes]
        merged = phatz.combine(results, folder / "combined.parquet", learn=learn, truth=folder / "public/train.parquet")
        ours, *inputs = phatz.evaluate([merged, *results], folder / "private/truth.parquet", figures=False)
        for metric in ("hsc.loss", "pdf.crps"):
            best = min((card.terms[metric] for card in inputs), key=np.mean)
            gain = ours.terms[metric] - best
            margin = 1.96 * gain.std() / len(gain) ** 0.5
            yield f"`{name}`", f"`{metric}`", f"{best.mean():.4f}", f"{gain.mean():+.4f} ± {margin:.4f}"


TABLES = {each.__name__: each for each in (original, losses, fusion, phat1, hsc, masses, combined)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the challenges and scores are kept")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="the tables to print")
    parser.add_argument("--codes", nargs="+", choices=reference_codes(), default=list(reference_codes()))
    parser.add_argument("--challenges", nargs="+", default=CHALLENGES, help="the columns of the table of losses")
    options = parser.parse_args()
    tables = {**TABLES, "losses": partial(losses, challenges=options.challenges)}
    workshop = Workshop(options.folder.absolute())
    for name in options.only:
        rows = tables[name](workshop, options.codes)
        table(next(rows), rows)


if __name__ == "__main__":
    main()
