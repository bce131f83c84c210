"""`tomography`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from phatz.catalogues.options import ReadingOptions
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.read import Catalogue, open_catalogue
from phatz.chunks import check_scheduler
from phatz.errors import Refusal
from phatz.estimation.contract import Training
from phatz.files import refuse_overwriting, user_path
from phatz.running import surveys
from phatz.running.finding import Settings, with_settings
from phatz.tables.numbers import weights
from phatz.tomo import running
from phatz.tomo.binning import Binning
from phatz.tomo.contract import WEIGHT
from phatz.tomo.finding import find_any_code, for_task
from phatz.tomo.writing import check_output

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_CODE = "fusion-nz"
log = logging.getLogger("phatz")


def tomography(
    catalogue: Any,
    train: Any,
    edges: str | Sequence[float],
    out: str | Path,
    *,
    code: str | Path = DEFAULT_CODE,
    weight: str | None = None,
    where: str | None = None,
    report: str | Path | None = None,
    settings: Settings = (),
    seed: int = 0,
    scheduler: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> "pd.DataFrame":
    """Sort a survey into bins, and write them to `out` with each bin's n(z) and realisations of it.

    - `catalogue`: the survey, as a file, folder, glob or table. It is streamed.
    - `train`: a catalogue with the same bands, and redshifts.
    - `edges`: the redshifts that the bins should lie between.
    - `out`: one .hdf5 file, or a .zip of LSST DESC's three.
    - `code`: a method of n(z), a Python file, or a code of redshifts whose PDFs are then stacked.
    - `weight`: the survey's column of lensing weights. It is used in `train` too, if it is there.
    - `where`: a cut on `train`, such as "quality >= 3".
    - `report`: a folder for the figure and tables.
    - `settings`: the code's own, as a dict.
    - `seed`: for the code's random numbers.
    - `scheduler`: the address of a Dask scheduler to do the work on.
    - `reading`: how both catalogues are read, as for `import_catalogue`.

    The table returned has a row for each `bin`: its edges `z_low` and `z_high`, its `objects`, their `share` of the
    survey's weight, and the `mean` redshift with its `uncertainty` and the `width`, which is a standard deviation.
    """
    out = user_path(out)
    binning = Binning.between(edges)
    if binning.edges is None:
        raise Refusal("Give the edges of the bins, like: --edges 0,0.5,1,3")
    check_output(out, has_distributions=True)
    (found,) = with_settings([find_any_code(code)], settings)
    inputs = [*found.files, *surveys.files_of(catalogue), *surveys.files_of(train), *surveys.curve_files(reading)]
    refuse_overwriting(out, inputs)
    if report is not None:
        if user_path(report).is_file():
            raise Refusal(f"{report} is a file. Give --report a folder.")
        refuse_overwriting(user_path(report))
    found = for_task(found, "nz")
    if scheduler:
        check_scheduler(scheduler)

    data = replace(_training(train, where, weight, reading), seed=seed)
    survey = _survey(catalogue, data, weight, reading)

    label = surveys.label_of(catalogue)
    objects = partial(_weighted_objects, survey, label, weight)
    outcome = running.run(found, data, binning, objects, out, scheduler=scheduler)
    table = outcome.table(binning.edges)
    for index in np.flatnonzero(outcome.counts == 0):
        log.info(f"Bin {index} is empty: too few objects of the survey or of the training set fall in it.")
    if report is not None:
        from phatz.reporting.folder import publish
        from phatz.tomo.report import tomography_report

        facts = {"survey": label, "code": found.name, "training": len(data), "weight": weight}
        publish(user_path(report), tomography_report(outcome, table, facts))
    return table


def _training(train: Any, where: str | None, weight: str | None, reading: ReadingOptions) -> Training:
    labelled = open_catalogue(train, labelled=True, others=surveys.roles(where, weight, ()), **reading)
    if weight and labelled.table.find(weight):
        log.info(f"The training set has {weight} too, and is weighted by it.")
    else:
        weight = None
    return surveys.labelled_training(labelled, where, weight, ())


def _survey(catalogue: Any, data: Training, weight: str | None, reading: ReadingOptions) -> Catalogue:
    bands = data.photometry.bands
    curves = dict(zip(bands, data.filters, strict=False))
    unlabelled: ReadingOptions = {**reading, "redshift": None, "filters": None}
    roles = {weight: "lensing weights"} if weight else {}
    survey = open_catalogue(catalogue, expected=bands, curves=curves, others=roles, **unlabelled)
    if weight:
        survey.table.require(weight)
    return survey


def _weighted_objects(survey: Catalogue, label: str, weight: str | None) -> Iterator[Photometry]:
    """The survey's chunks, with no column but the lensing weights, under the name that codes know."""
    for chunk in surveys.distinct_objects(survey, label, [weight] if weight else []):
        columns = {}
        if weight:
            # An object with no photometry is in no bin, so it needs no weight.
            needed = np.where(chunk.has_data, 0.0, np.nan)
            columns[WEIGHT] = weights(chunk.columns[weight], needed, weight, survey.table.source)
        yield replace(chunk, columns=columns)
