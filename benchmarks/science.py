"""Runs every reference code on every bundled challenge, and prints the tables of docs/codes.md and docs/simulator.md.

Challenges are built with seed 2027, which nothing was tuned on. A second run with the same folder reuses them.
"""

import argparse
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from phatz.hosting.yardsticks import add_yardsticks

import phatz
from measuring import table
from phatz.hosting.challenge import Challenge
from phatz.hosting.standings import challenge_boards
from phatz.hosting.uploads import Upload
from phatz.running.codes import reference_codes

SEED = 2027
CHALLENGES = ("phat0-2010", "phat0", "phat1", "dc2", "deep2", "jwst", "phat0-noise-free", "hsc")
#: Scatter in Table 3 of Hildebrandt et al. (2010).
PAPER = {
    "chi2": 0.010, "chi2-reddened": 0.013, "bayes": 0.011, "nnls": 0.012, "nnls-luminosity": 0.011, "evolving": 0.014,
    "continuous-type": 0.011, "self-calibrating": 0.011, "mlp": 0.011, "mlp-wide": 0.049, "boosted-trees": 0.019,
    "neighbour-fit": 0.017, "polynomial": 0.019, "forest": 0.013,
}  # fmt: skip
Row = tuple[object, ...]


def prepare(folder: Path) -> None:
    if (folder / "done").exists():
        return
    if not folder.exists():
        phatz.build(folder.name, folder, seed=SEED)
    start = time.perf_counter()
    outcomes = phatz.baselines(folder)
    left = [f"{o.code}: {o.failed or o.skipped}" for o in outcomes if not o.receipt]
    note = f"{folder.name}: {len(outcomes) - len(left)} runs in {time.perf_counter() - start:.0f} s. {' '.join(left)}"
    with Challenge(folder) as challenge:
        add_yardsticks(challenge)
    (folder / "done").write_text(note)


def files(folder: Path, track: str | None = None) -> tuple[dict[str, Path], Path]:
    """Each code's stored file, and the truth."""
    with Challenge(folder) as challenge:
        chosen = challenge.manifest.track(track)
        rows = [row for row in challenge.ledger.current() if row.track == chosen.name]
        stored = {row.entry: challenge.store / Upload.from_json(row.upload).files[0] for row in rows}
        return stored, challenge.private / chosen.file("truth")


@cache
def scores(folder: Path, track: str | None = None, where: str | None = None) -> pd.DataFrame:
    """On the whole test set."""
    return phatz.score(*files(folder, track), where=where)


def original(root: Path) -> Iterator[Row]:
    for code, paper in PAPER.items():
        ours = scores(root / "phat0-2010").loc[code]
        yield (
            f"`{code}`",
            f"{paper:.3f}",
            f"{ours['phat0.scatter']:.4f}",
            f"{ours['phat0.bias']:+.4f}",
            f"{ours['phat0.outliers']:.2%}",
        )


def losses(root: Path, names: list[str]) -> Iterator[Row]:
    with Challenge(root / "phat0") as challenge:
        seconds = {row.entry: row.seconds for row in challenge.ledger.current()}
    for code in (*reference_codes(), "noise limit"):
        values = [scores(root / name)["hsc.loss"].get(code) for name in names]
        yield (
            f"`{code}`",
            *(f"{value:#.3g}" if value else "" for value in values),
            f"{seconds[code]:.0f}" if seconds[code] else "",
        )


def fusion(root: Path, names: list[str]) -> Iterator[Row]:
    for name in names:
        with Challenge(root / name) as challenge:
            boards = challenge_boards(challenge, "final")
        places = [(board, board.places()[e.number]) for board in boards for e in board.ranked if e.name == "fusion"]
        behind = [f"{b.track} {b.subsample} {b.kind}" for b, place in places if place["rank_range"][0] > 1]
        leads, ours = sum(place["rank"] == 1 for _, place in places), scores(root / name).loc["fusion"]
        counts = f"{leads} led, {len(places) - leads - len(behind)} tied" + (
            f"; behind on {', '.join(behind)}" if behind else ""
        )
        yield (
            f"`{name}`",
            counts,
            f"{ours['hsc.loss']:.4g}",
            f"{ours['pdf.crps']:.4g}",
            f"{ours['pdf.cde_loss']:.2f}",
            f"{ours['pdf.coverage68']:.1%}",
        )


def phat1(root: Path) -> Iterator[Row]:
    for code in (
        "chi2",
        "bayes-calibrated",
        "nnls",
        "self-calibrating",
        "empirical-chi2",
        "polynomial",
        "forest",
        "mlp",
    ):
        everyone, bright, far, fewer = (
            scores(root / "phat1", *choice).loc[code]
            for choice in ((), (None, "mag_R < 24"), (None, "redshift > 1.5"), ("14-band",))
        )
        rates = (f"{row['phat1.outliers']:.1%}" for row in (everyone, bright, far, fewer))
        yield f"`{code}`", f"{everyone['phat1.bias']:+.3f}", f"{everyone['phat1.scatter']:.3f}", *rates


def hsc(root: Path) -> Iterator[Row]:
    for code in ("knn", "softmax-net", "local-polynomial", "neighbour-likelihood", "som", "physical-prior"):
        rows = [scores(root / "hsc", None, where).loc[code] for where in (None, "mag_i < 23")]
        losses = (
            scores(root / "hsc", track).loc[code, "hsc.loss"]
            for track in ("ultradeep", "wide-best", None, "wide-worst")
        )
        yield (
            f"`{code}`",
            *(f"{row[name]:.3f}" for row in rows for name in ("hsc.sigma_conv", "hsc.outliers_conv")),
            *(f"{loss:.3f}" for loss in losses),
        )


def masses(root: Path) -> Iterator[Row]:
    for name in ("phat1", "hsc"):
        stored, truth = files(root / name)
        both = pd.read_parquet(stored["physical-prior"], columns=["id", "stellar_mass"]).merge(pd.read_parquet(truth))
        error = np.log10(both.stellar_mass) - both.log_mass
        yield f"`{name}`", f"{error.median():+.2f} dex", f"{1.4826 * (error - error.median()).abs().median():.2f} dex"


def combined(root: Path) -> Iterator[Row]:
    codes = ("knn", "bayes-calibrated", "physical-prior")
    for name in ("deep2", "hsc"):
        folder, (stored, truth) = root / name, files(root / name)
        learn = [phatz.run(code, folder, folder / f"{code}.parquet", folds=5) for code in codes]
        merged = phatz.combine(
            [stored[code] for code in codes],
            folder / "combined.parquet",
            learn=learn,
            truth=folder / "public/train.parquet",
        )
        ours, *inputs = phatz.evaluate([merged, *(stored[code] for code in codes)], truth, figures=False)
        for metric in ("hsc.loss", "pdf.crps"):
            best = min((card.terms[metric] for card in inputs), key=np.mean)
            gain = ours.terms[metric] - best
            yield (
                f"`{name}`",
                f"`{metric}`",
                f"{best.mean():.4f}",
                f"{gain.mean():+.4f} ± {1.96 * gain.std() / len(gain) ** 0.5:.4f}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the challenges are kept")
    parser.add_argument("--only", nargs="+", choices=CHALLENGES, default=CHALLENGES)
    options = parser.parse_args()
    root, names = options.folder, list(options.only)
    for name in names:
        prepare(root / name)
        print((root / name / "done").read_text(), flush=True)
    shown = [name for name in names if name not in ("phat0-2010", "phat0-noise-free")]
    for needs, headings, rows in (
        (["phat0-2010"], ("Code", "Paper", "Scatter", "Bias", "Outliers"), original(root)),
        (["phat0"], ("Code", *(f"`{name}`" for name in shown), "Seconds on `phat0`"), losses(root, shown)),
        (
            [],
            ("Challenge", "Boards", "`hsc.loss`", "`pdf.crps`", "`pdf.cde_loss`", "`pdf.coverage68`"),
            fusion(root, names),
        ),
        (["phat1"], ("Code", "Bias", "Scatter", "Outliers", "R < 24", "z > 1.5", "14 bands"), phat1(root)),
        (
            ["hsc"],
            (
                "Code",
                "σ",
                "Outliers",
                "σ, i < 23",
                "Outliers, i < 23",
                "Loss: UltraDeep",
                "best",
                "median",
                "worst seeing",
            ),
            hsc(root),
        ),
        (["phat1", "hsc"], ("Challenge", "Median error of the mass", "Scatter"), masses(root)),
        (["deep2", "hsc"], ("Challenge", "Metric", "Best input", "Combined, minus that"), combined(root)),
    ):
        if set(needs) <= set(names):
            table(headings, rows)


if __name__ == "__main__":
    main()
