"""`run`."""

from functools import partial
from pathlib import Path
from typing import Any, Unpack

from phatz.catalogues.options import ReadingOptions
from phatz.catalogues.read import open_catalogue
from phatz.chunks import check_scheduler
from phatz.errors import Refusal
from phatz.estimation.contract import FEWEST_TRAINING
from phatz.files import refuse_overwriting, user_path
from phatz.public import DEFAULT_TASK, Public
from phatz.running import jobs, runner
from phatz.running.codes import Code
from phatz.running.finding import AnyCode, Settings, with_settings
from phatz.running.programs import Program
from phatz.running.surveys import curve_files, distinct_objects, files_of, label_of, refuse_reading
from phatz.tables.write import output_format
from phatz.tomo.finding import find_any_code, task_of


def run(
    code: str | Path | None,
    public: str | Path,
    out: str | Path,
    *,
    command: str | None = None,
    settings: Settings = (),
    track: str | None = None,
    folds: int | None = None,
    catalogue: Any = None,
    seed: int = 0,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Path:
    """Train a code on a challenge, write its estimates of the test set, and return their path.

    - `code`: a reference code, a Python file or a package. It is None with a `command`.
    - `public`: the challenge's public folder.
    - `out`: the file to write.
    - `command`: a program in any language, like "julia pz.jl {train} {test} {out}".
    - `settings`: the code's own, as a dict.
    - `track`: by default, the first.
    - `folds`: estimate the training set instead, out of fold, in this many folds.
    - `catalogue`: estimate this instead. It must have the track's bands.
    - `seed`: for the code's random numbers.
    - `scheduler`: the address of a Dask scheduler to share the work.
    - `reading`: how the catalogue is read, as for `import_catalogue`.
    """
    out = user_path(out)
    folder = Public(public)
    chosen = folder.manifest.track(track)
    (found,) = with_settings([_code(code, command, scheduler)], settings)
    given = [folder.folder / name for name in folder.manifest.checksums]
    refuse_overwriting(out, [*given, *found.files, *files_of(catalogue), *curve_files(reading)])
    if reason := runner.lacking(found, folder, chosen):
        raise Refusal(f"The code {found.name} cannot run here: {reason}. Choose another from `phatz list codes`.")
    if chosen.task != DEFAULT_TASK or (isinstance(found, Code) and task_of(found)):
        from phatz.tasks.running import run_on_track

        reason = "It is for redshifts; to bin your own catalogue, use `phatz tomography`."
        refuse_reading({"folds": folds, "catalogue": catalogue, **reading}, reason)
        run_on_track(found, folder, chosen, out, seed, scheduler)
        return out
    output_format(out)
    if folds is not None and (catalogue is not None or not 2 <= folds <= chosen.train_size // FEWEST_TRAINING):
        raise Refusal(
            f"--folds must be at least 2, with {FEWEST_TRAINING} training objects for each, and without --catalogue."
        )
    if catalogue is None:
        refuse_reading(reading, "It is for a --catalogue.")
    if scheduler:
        check_scheduler(scheduler)

    if catalogue is not None:
        curves = dict(zip(chosen.bands, folder.filters(chosen.bands), strict=False))
        survey = open_catalogue(catalogue, expected=chosen.bands, curves=curves, **reading)
        objects = partial(distinct_objects, survey, label_of(catalogue), folder.manifest.kept)
        data = runner.training_data(folder, chosen, seed, objects)
        jobs.write_estimates(out, found, data, objects(), scheduler=scheduler)
    elif folds:
        data = runner.training_data(folder, chosen, seed)
        rows = jobs.out_of_fold(found, data, folder.whole("train", chosen), folds, scheduler)
        jobs.write_rows(out, rows, found, data, chosen.train_size)
    else:
        jobs.run_track(found, folder, chosen, out, seed, scheduler)
    return out


def _code(code: str | Path | None, command: str | None, scheduler: str | None) -> AnyCode:
    if command is None and code is not None:
        return find_any_code(code)
    if command is None or code is not None:
        raise Refusal("Name a code, or give a --command, and not both.")
    if scheduler:
        raise Refusal("A --command runs on this machine alone. Leave out --scheduler.")
    return Program.parse(command)
