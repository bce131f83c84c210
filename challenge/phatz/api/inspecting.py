"""`inspect`."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from phatz.api.modelling import open_for_model
from phatz.arrays import Ids
from phatz.catalogues.options import ReadingOptions
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.read import open_catalogue
from phatz.errors import Refusal, listing
from phatz.estimation.contract import Training
from phatz.files import refuse_overwriting, user_path
from phatz.public import Public
from phatz.reporting.folder import publish
from phatz.reporting.inspection import inspection
from phatz.results.options import ReadOptions
from phatz.results.read import Result
from phatz.results.truth import read_truth
from phatz.running import cases, runner, surveys
from phatz.running.diagnosis import Diagnosis, diagnose
from phatz.running.model import Model, ModelFile
from phatz.running.surveys import Objects
from phatz.tables.ids import IdIndex, canonical_ids

if TYPE_CHECKING:
    import pandas as pd

WORST = 20
#: The most objects on a page.
MOST = 500
log = logging.getLogger("phatz")


def inspect(
    result: Any,
    catalogue: Any,
    out: str | Path | None = None,
    *,
    truth: Any = None,
    model: Model | str | Path | None = None,
    worst: int | None = None,
    objects: Sequence[int | str] | int | str = (),
    point: str | None = None,
    track: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> "pd.DataFrame":
    """Return single objects of a result as a table, with a likely cause of each one's error.

    - `result`: a file or a table of estimates.
    - `catalogue`: the objects' photometry. It may be a challenge's public folder, with its `track`.
    - `out`: a folder in which to write a page that shows them.
    - `truth`: with it the worst objects are those of largest error, and without it those of highest risk.
    - `model`: gives the curves and the nearest training objects, as a public folder does.
    - `worst`: how many of the worst to show. It is 20, unless some objects are named.
    - `objects`: the ids of objects to show.
    - `point`: the result's point estimate, as for `evaluate`.
    - `reading`: how the catalogue is read, as for `import_catalogue`.
    """
    named = _ids(objects)
    worst = (0 if len(named) else WORST) if worst is None else worst
    if worst < 0 or not 0 < worst + len(named) <= MOST:
        raise Refusal(f"--worst and --object must come to between 1 and {MOST} objects.")
    if out is not None:
        refuse_overwriting(user_path(out))
    opened = Result(result, ReadOptions(point=point))
    log.info(f"{opened.label}: {opened.describe()}")
    # With a truth, --redshift is about that table.
    known = None if truth is None else read_truth(truth, reading.pop("redshift", None))
    data, rows = _surroundings(catalogue, model, track, reading)

    chosen = cases.choose(opened, known, worst, named)
    photometry = _photometry_of(_ids([case.id for case in chosen]), rows(), surveys.label_of(catalogue))
    diagnoses = diagnose(chosen, photometry, data)
    if out is not None:
        asked = len(set(named.tolist()))
        publish(user_path(out), inspection(opened.label, diagnoses, asked, cases.ranking(opened, known)))
    return _frame(diagnoses)


def _ids(given: Sequence[int | str] | int | str) -> Ids:
    values = np.atleast_1d(np.array(given, object))
    return canonical_ids(values, "--object") if len(values) else np.empty(0, int)


def _surroundings(
    catalogue: Any, model: Model | str | Path | None, track: str | None, reading: ReadingOptions
) -> tuple[Training, Objects]:
    """The training set and the curves, as far as they are known; and the catalogue's rows in those bands."""
    stored = model if model is None or isinstance(model, Model) else ModelFile(model)
    if surveys.is_challenge(catalogue):
        surveys.refuse_reading(reading, "It is for a catalogue.")
        public = Public(catalogue)
        chosen = public.manifest.track(track)
        data = stored.training if stored else runner.training_data(public, chosen, 0)
        if list(data.photometry.bands) != chosen.bands:
            raise Refusal(f"The model is for other bands than {catalogue} has. Leave out --model, or give --track.")
        return data, lambda: chain(public.chunks("test", chosen), public.chunks("train", chosen))
    surveys.refuse_reading({"track": track}, "It is for a challenge's public folder.")
    if stored is None:
        survey = open_catalogue(catalogue, **reading)
        return surveys.unlabelled_training(survey, survey.chunks), survey.chunks
    survey = open_for_model(catalogue, stored, reading)
    given = surveys.unlabelled_training(survey, survey.chunks)
    return replace(stored.training, filters=given.filters, unlabelled=given.unlabelled), survey.chunks


def _photometry_of(ids: Ids, chunks: Iterator[Photometry], label: str) -> Photometry:
    """In the order of the ids. The catalogue is read only until all are found."""
    index = IdIndex(ids)
    found: dict[int, Photometry] = {}
    for chunk in chunks:
        places = index.locate(chunk.ids)
        for row in np.flatnonzero(places >= 0):
            found.setdefault(places[row], replace(chunk[np.array([row])], columns={}))
        if len(found) == len(ids):
            return Photometry.joined([found[place] for place in range(len(ids))])
    absent = [name for place, name in enumerate(ids) if place not in found]
    raise Refusal(f"{label} has no object {listing(absent, 3)}. Give the catalogue that the result was made from.")


def _frame(diagnoses: Sequence[Diagnosis]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        {
            "id": each.case.id,
            "z_phot": each.case.z_phot,
            "redshift": each.case.z_true,
            "chi2_at_estimate": each.at_estimate.chi2 if each.at_estimate else np.nan,
            "chi2_at_truth": each.at_truth.chi2 if each.at_truth else np.nan,
            "novelty": each.case.flags.get("novelty", np.nan),
            "cause": each.verdict,
            "evidence": each.evidence,
        }
        for each in diagnoses
    )
