"""`train` and `apply`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from phatz.api.notebook_inputs import column_list
from phatz.arrays import Floats
from phatz.catalogues.options import ReadingOptions
from phatz.catalogues.read import Catalogue, open_catalogue
from phatz.chunks import check_scheduler
from phatz.errors import Refusal
from phatz.estimation.contract import FEWEST_TRAINING, Training
from phatz.files import refuse_overwriting, user_path
from phatz.public import Public
from phatz.results.options import ReadOptions
from phatz.results.write import ResultRows
from phatz.running import jobs, runner, surveys
from phatz.running.codes import Code, find_code, reference_codes
from phatz.running.finding import Settings, with_settings
from phatz.running.model import Model, ModelFile
from phatz.running.recognition import is_model
from phatz.running.surveys import Objects, files_of, is_challenge, label_of, refuse_reading
from phatz.tables.write import output_format

if TYPE_CHECKING:
    import pandas as pd

Grid = str | Sequence[float] | None
log = logging.getLogger("phatz")


def train(
    code: str | Path,
    catalogue: Any,
    out: str | Path | None = None,
    *,
    settings: Settings = (),
    where: str | None = None,
    hold_out: float | None = None,
    weight: str | None = None,
    keep: Sequence[str] = (),
    grid: Grid = None,
    track: str | None = None,
    seed: int | None = None,
    **reading: Unpack[ReadingOptions],
) -> Model:
    """Train a code on every row that has a redshift, and return the model.

    - `code`: a reference code, a Python file or a package.
    - `catalogue`: a file, folder, glob or table; or a challenge's public folder, with its `track`; or an earlier model,
      whose training set and settings are kept.
    - `out`: a file to save the model in.
    - `settings`: the code's own, as a dict.
    - `where`: a cut on the rows, such as "quality >= 3".
    - `hold_out`: a share of the objects to leave out, so that the model can be scored on them.
    - `weight`: a column of weights.
    - `keep`: further columns that the code is to see.
    - `grid`: that of the PDFs, as "START,STOP,STEP" or as its nodes.
    - `seed`: for the code's random numbers.
    - `reading`: how the catalogue is read, as for `import_catalogue`.
    """
    (found,) = with_settings([find_code(code)], settings)
    if out is not None and user_path(out).is_dir():
        raise Refusal(f"{out} is a folder. Name a file to write.")
    _refuse_losing(out, found, catalogue, reading)
    if not is_challenge(catalogue):
        refuse_reading({"track": track}, "It is for a challenge's public folder.")

    ebv = reading.get("ebv")
    if is_challenge(catalogue) or is_model(catalogue) or isinstance(catalogue, Model):
        refuse_reading({**reading, "where": where, "weight": weight, "keep": keep}, "It is for a catalogue.")
        if is_challenge(catalogue):
            public = Public(catalogue)
            data = runner.training_data(public, public.manifest.track(track), 0)
        else:
            earlier = catalogue if isinstance(catalogue, Model) else ModelFile(catalogue)
            data = earlier.training
            ebv = earlier.ebv
            if earlier.name == found.name:
                inherited = {name: value for name, value in earlier.settings.items() if name in found.defaults}
                found = replace(found, settings={**inherited, **found.settings})
    else:
        kept = column_list(keep)
        survey = open_catalogue(catalogue, labelled=True, others=surveys.roles(where, weight, kept), **reading)
        data = surveys.labelled_training(survey, where, weight, kept)
        if "filters" in found.needs and "training" not in found.needs:
            data = surveys.beyond_training(data)
    data = _adjusted(data, grid, seed)
    if hold_out is not None:
        data = surveys.holding_out(data, hold_out)
    _refuse_lacking(found, data, label_of(catalogue))

    model = Model(jobs.train_with_bar(found, data), data, ebv)
    if out is not None:
        model.save(out)
    return model


def apply(
    model: Model | str | Path,
    catalogue: Any,
    out: str | Path | None = None,
    *,
    code: str | Path | None = None,
    settings: Settings = (),
    grid: Grid = None,
    seed: int | None = None,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> "pd.DataFrame | None":
    """Estimate every row of a catalogue, keeping its ids.

    - `model`: what `train` returned, or its file; or a code that needs no training set.
    - `catalogue`: a file, folder, glob or table.
    - `out`: the file to write. Without it a table is returned, whose column `pdf` has arrays on the nodes
      `attrs["zgrid"]`.
    - `code`: for the model file of a code of your own, that code's path again.
    - `settings`, `grid`, `seed`: for a code with no training set, as for `train`. Such a code also needs `filters`.
    - `scheduler`: the address of a Dask scheduler to share the work.
    - `reading`: how the catalogue is read, as for `import_catalogue`.
    """
    if out is not None:
        out = user_path(out)
        output_format(out)
    if scheduler:
        check_scheduler(scheduler)

    if isinstance(model, Model) or _is_code(model):
        refuse_reading({"code": code}, "It is for a model's file.")
    if not isinstance(model, Model) and _is_code(model):
        (found,) = with_settings([find_code(model)], settings)
        _refuse_losing(out, found, catalogue, reading)
        return _estimated(*_untrained(found, catalogue, grid, seed, reading), out, scheduler)

    refuse_reading({"set": settings, "grid": grid, "seed": seed}, "A model keeps what it was trained with.")
    stored = model if isinstance(model, Model) else ModelFile(model)
    found = stored.trained.code if isinstance(stored, Model) else stored.code(code)
    _refuse_losing(out, found, catalogue, reading, *files_of(model))
    survey = open_for_model(catalogue, stored, reading)
    objects = partial(surveys.distinct_objects, survey, label_of(catalogue), surveys.kept_columns(stored.training))
    return _estimated(stored if isinstance(stored, Model) else stored.model(found), objects, out, scheduler)


def _refuse_losing(out: str | Path | None, code: Code, catalogue: Any, reading: ReadingOptions, *more: Path) -> None:
    if out is not None:
        refuse_overwriting(user_path(out), [*code.files, *files_of(catalogue), *surveys.curve_files(reading), *more])


def _untrained(
    code: Code, catalogue: Any, grid: Grid, seed: int | None, reading: ReadingOptions
) -> tuple[Model, Objects]:
    """The model of a code that has only the catalogue and its curves to go by, and the catalogue's objects."""
    if "training" in code.needs:
        raise Refusal(f"The code {code.name} needs a training set. Make a model with `phatz train`, and apply that.")
    survey = open_catalogue(catalogue, **reading)
    objects = partial(surveys.distinct_objects, survey, label_of(catalogue), ())
    data = _adjusted(surveys.unlabelled_training(survey, objects), grid, seed)
    _refuse_lacking(code, data, label_of(catalogue))
    return Model(jobs.train_with_bar(code, data), data), objects


def open_for_model(catalogue: Any, model: Model | ModelFile, reading: ReadingOptions) -> Catalogue:
    """The catalogue in the model's bands, and corrected for extinction as the training set was, unless `ebv` says."""
    data = model.training
    bands = data.photometry.bands
    name = "The model" if isinstance(model, Model) else f"The model {model.path}"
    if data.filters:
        refuse_reading({"filters": reading.get("filters")}, f"{name} has its own curves.")
    about = f"{name} is for the bands {', '.join(bands)}."
    if model.ebv and not reading.get("ebv"):
        reading = {**reading, "ebv": model.ebv}
        about += f" It was trained with --ebv {model.ebv}; for a catalogue that is corrected already, give --ebv 0."
    elif reading.get("ebv") and not model.ebv:
        log.info(f"{name} was trained without --ebv, so its training set is taken to be corrected already.")
    try:
        return open_catalogue(catalogue, expected=bands, curves=dict(zip(bands, data.filters, strict=False)), **reading)
    except Refusal as refusal:
        raise Refusal(f"{refusal} {about}") from refusal


def _is_code(model: str | Path) -> bool:
    if is_model(model):
        return False
    path = user_path(model, "A model")
    if str(model) in reference_codes() or path.suffix == ".py" or path.is_dir():
        return True
    # What does not exist is refused as a misspelt code, unless it looks like a file's name.
    return not path.exists() and not path.suffix and len(path.parts) == 1


def _adjusted(data: Training, grid: Grid, seed: int | None) -> Training:
    nodes = ReadOptions(grid=grid).nodes()
    if nodes is not None and not (nodes.ndim == 1 and len(nodes) > 2 and nodes[0] >= 0 and _is_even(nodes)):
        raise Refusal("--grid must ascend evenly from 0 or above. Write it like: --grid 0,6,0.01")
    if nodes is None:
        nodes = data.grid
        log.info(f"Redshifts run from {nodes[0]:g} to {nodes[-1]:g}. --grid changes that.")
    return replace(data, grid=nodes, seed=data.seed if seed is None else seed)


def _is_even(nodes: Floats) -> bool:
    steps = np.diff(nodes)
    return bool(steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-3))


def _refuse_lacking(code: Code, data: Training, source: str) -> None:
    if "training" in code.needs and len(data) < FEWEST_TRAINING:
        raise Refusal(
            f"The code {code.name} needs {FEWEST_TRAINING} objects to train on, and {source} leaves {len(data)}."
        )
    if "filters" in code.needs and not data.filters:
        raise Refusal(
            f"The code {code.name} needs a curve for each band ({', '.join(data.photometry.bands)}), which {source} "
            "does not come with. Give a catalogue, with --filters; `phatz list filters` shows the names."
        )


def _estimated(model: Model, objects: Objects, out: Path | None, scheduler: str | None) -> "pd.DataFrame | None":
    if out is None:
        return _frame(list(jobs.estimates(model.trained, model.training, objects(), scheduler=scheduler)))
    jobs.write_estimates(out, model.trained, model.training, objects(), scheduler=scheduler)
    return None


def _frame(chunks: Sequence[ResultRows]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.concat([pd.DataFrame({"id": rows.ids, **rows.columns}) for rows in chunks], ignore_index=True)
    if (grid := chunks[0].grid) is not None:
        if not all(rows.grid is not None and np.array_equal(rows.grid, grid) for rows in chunks):
            raise Refusal("The code gave its PDFs on different grids. Put them on one.")
        frame["pdf"] = [pdf for rows in chunks for pdf in np.asarray(rows.pdf)]
        # A list, since pandas compares the attributes of frames and saves them as JSON.
        frame.attrs["zgrid"] = grid.tolist()
    return frame
