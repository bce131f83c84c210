"""`score`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phatz.api.notebook_inputs import named_results, with_ids
from phatz.api.scoring_redshifts import Request, evaluate_redshifts
from phatz.archives import unpacked
from phatz.errors import Refusal
from phatz.files import user_path
from phatz.results.options import ReadOptions
from phatz.results.truth import TruthFiles
from phatz.scoring.cuts import reweighted
from phatz.scoring.scorecard import Scorecard
from phatz.tables.memory import is_bare
from phatz.tables.where import Expression
from phatz.tomo.recognition import holds_bins

if TYPE_CHECKING:
    import pandas as pd


def score(results: Any, truth: Any, **options: Any) -> "pd.DataFrame":
    """Score `results` against a `truth` as `evaluate` does, with its `options`, and return a DataFrame.

    It has a row per result, and a column per metric; then `<metric>.low` and `<metric>.high`, the 95% intervals.
    """
    import pandas as pd

    rows = []
    options.setdefault("figures", False)
    for card in evaluate(results, truth, **options):
        scores = card.scores["all"]
        row = {key: value for key, value in card.summary().items() if not isinstance(value, dict)}
        for name, value in scores.items():
            row[name] = value.value
        for name, value in scores.items():
            row[f"{name}.low"] = value.low
            row[f"{name}.high"] = value.high
        rows.append(row)
    return pd.DataFrame(rows).set_index("file")


def evaluate(
    results: Any,
    truth: Any,
    *,
    redshift: str | None = None,
    weight: str | None = None,
    where: str | None = None,
    magnitude: str | None = None,
    weight_to: Any = None,
    common: bool = False,
    report: str | Path | None = None,
    figures: bool = True,
    scheduler: str | None = None,
    edges: str | Sequence[float] | None = None,
    nz: Any = None,
    realisations: Any = None,
    **reading: Any,
) -> list[Scorecard]:
    """Score results against a truth, and return a scorecard for each, which `plot` can draw.

    - `results`: one result, a list of them, or a dict of them by name. Each is a path, a DataFrame, an astropy Table or
      a dict of arrays. Bare arrays are paired with the truth by position: redshifts, or PDFs with `grid`.
    - `truth`: a table of the same kinds, or a bare array.
    - `redshift`, `weight`: its columns of true redshifts and of weights.
    - `where`: a cut on the objects, such as "mag_i < 24". Those that a result marks as `in_training` are left out,
      unless the cut names that column.
    - `magnitude`: a column of the truth to break the scores down by.
    - `weight_to`: an unlabelled catalogue that the truth is weighted to match.
    - `common`: score only the objects that every result has.
    - `report`: a folder in which to write pages and figures.
    - `figures`: whether the scorecards keep what `plot` needs.
    - `scheduler`: the address of a Dask scheduler to share the work.
    - `edges`, `nz`, `realisations`: for a result that has `tomo_bin_index` in place of redshifts, the redshifts that
      its bins should lie between, and its other two files. See docs/tomography.md.
    - `reading`: how the results are read, with the options `id`, `point`, `pdf`, `table`, `ids`, `grid` and `error` of
      `phatz score`.
    """
    if not isinstance(where, str | None):
        raise Refusal(
            "`where` is a cut as text, such as 'mag_i < 24'. To use a mask, give only those rows of the truth."
        )
    if report and user_path(report).is_file():
        raise Refusal(f"{report} is a file. Give --report a folder.")
    paired_by_user = is_bare(truth)
    named, truth = with_ids(named_results(results), truth)
    options = ReadOptions(**reading)
    files = TruthFiles(truth, redshift, options.id, weight, options.table)
    with ExitStack() as archives:
        named = [_opened(label, source, archives) for label, source in named]
        beside = [source for source in (nz, realisations) if source is not None]
        if edges is not None or beside or any(holds_bins(source) for _, source in named):
            from phatz.api.scoring_bins import evaluate_bins

            for name, given in (("magnitude", magnitude), ("common", common), ("point", options.point)):
                if given:
                    raise Refusal(f"--{name} is for redshifts, and this is an entry of tomographic bins. Leave it out.")
            known = files.read(Expression(where).names if where else ())
            known = known if weight_to is None else reweighted(known, truth, redshift, weight_to)
            return evaluate_bins(named, beside, known, options, edges, where, report)
        request = Request(truth, redshift, where, magnitude, weight_to, common, report, figures, scheduler)
        return evaluate_redshifts(named, files, options, request, paired_by_user)


def _opened(label: str | None, source: Any, archives: ExitStack) -> tuple[str | None, Any]:
    """An archive as the folder of its files, under its own name."""
    contents = archives.enter_context(unpacked(source))
    return (label, source) if contents is source else (label or str(source), contents)
