"""A user's catalogue, as a training set or as objects to estimate."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Floats, Ints
from phatz.catalogues.photometry import Photometry, column_names, reference_index
from phatz.catalogues.positions import DEC, RA, object_labels
from phatz.catalogues.read import Catalogue
from phatz.errors import Refusal, listing
from phatz.estimation.contract import Training
from phatz.files import user_path
from phatz.photometry.reach import STEP, reach_of_filters, reach_of_sample
from phatz.photometry.seds import default_templates
from phatz.public import MANIFEST
from phatz.randomness import hash_ids, uniform_by_id
from phatz.results.options import even_grid
from phatz.running.runner import CHUNK, Unlabelled, labelled
from phatz.tables.ids import refuse_repeats
from phatz.tables.numbers import weights
from phatz.tables.read import expand, is_path
from phatz.tables.where import Expression

#: Starts a pass over some objects.
Objects = Callable[[], Iterator[Photometry]]
log = logging.getLogger("phatz")


def is_challenge(source: Any) -> bool:
    """Whether it is the path of a challenge, or of its public folder."""
    return is_path(source) and any((user_path(source) / place / MANIFEST).is_file() for place in (".", "public"))


def files_of(source: Any) -> list[Path]:
    """The files of a catalogue, a result or a challenge's public folder; none for a table in memory."""
    if is_challenge(source):
        return []
    return expand(source) if is_path(source) else []


def curve_files(reading: Mapping[str, Any]) -> list[Path]:
    """The files that --filters may name."""
    return [user_path(item.rpartition("=")[2].strip()) for item in (reading.get("filters") or "").split(",") if item]


def label_of(catalogue: Any) -> str:
    """What messages call it."""
    return str(catalogue) if is_path(catalogue) else "the catalogue"


def refuse_reading(options: Mapping[str, Any], reason: str) -> None:
    """Refuse options for reading a catalogue where none is read, so that none is ignored."""
    for name, value in options.items():
        if value is not None and not (isinstance(value, Sized) and len(value) == 0):
            raise Refusal(f"--{name.replace('_', '-')} does not apply here. {reason}")


def roles(where: str | None, weight: str | None, kept: Sequence[str]) -> dict[str, str]:
    """What `labelled_training` does with further columns, by name."""
    found = dict.fromkeys(Expression(where).names if where else (), "in the cut")
    found.update(dict.fromkeys(kept, "shown to the code"))
    if weight:
        found[weight] = "weights"
    return found


def labelled_training(catalogue: Catalogue, where: str | None, weight: str | None, kept: Sequence[str]) -> Training:
    """The rows of a labelled catalogue that have a redshift and pass the cut `where`."""
    table = catalogue.table
    if catalogue.truth in [table.require(name) for name in kept]:
        raise Refusal("--keep names the redshift, which the code would then be shown. Leave it out.")
    cut = Expression(where) if where else None
    ours = ("redshift", *column_names(catalogue.names))
    in_cut = [name for name in (cut.names if cut else ()) if name not in ours]
    rows = catalogue.whole([*kept, *in_cut, *([weight] if weight else [])])
    columns = {name: values for name, values in rows.columns.items() if name in (*kept, RA, DEC)}
    everyone = replace(rows, columns=columns)

    labels = {"redshift": rows.columns["redshift"]}
    if weight:
        labels["weight"] = weights(rows.columns[weight], labels["redshift"], weight, table.source)
    chosen = replace(rows, columns={**columns, **labels})
    if cut:
        chosen = chosen[cut.mask({name: np.asarray(rows.named(name)) for name in cut.names})]
    photometry, redshift, share = labelled(chosen)
    conditions = f"have a redshift and photometry{', and pass the cut' if cut else ''}"
    if not len(redshift):
        raise Refusal(f"{table.source} has no rows that {conditions}. Check --redshift and --where.")
    log.info(f"{len(redshift):,} of {len(rows):,} rows {conditions}.")
    return _training(catalogue, photometry, redshift, share, lambda: iter([everyone]))


def unlabelled_training(catalogue: Catalogue, objects: Objects) -> Training:
    """What a code is given where there is no training set."""
    empty = np.empty((0, len(catalogue.names)))
    nobody = Photometry(np.empty(0, int), catalogue.names, empty, empty)
    return _training(catalogue, nobody, np.empty(0), np.empty(0), objects)


def _training(
    catalogue: Catalogue,
    photometry: Photometry,
    redshift: Floats,
    weight: Floats,
    objects: Objects,
) -> Training:
    lacking = [band for band in catalogue.names if band not in catalogue.filters]
    if catalogue.filters and lacking:
        raise Refusal(f"--filters has no curve for {listing(lacking)}. Give one, or leave the band out with --bands.")
    filters = [] if lacking else [catalogue.filters[band] for band in catalogue.names]
    highest = reach_of_sample(redshift) if len(redshift) else reach_of_filters(filters)
    return Training(
        photometry,
        redshift,
        weight,
        grid=even_grid(0, highest, STEP, "the grid"),
        reference=reference_index(catalogue.names),
        unlabelled=Unlabelled(objects),
        filters=filters,
        templates=default_templates() if filters else [],
    )


def beyond_training(data: Training) -> Training:
    """With a grid as far as the filters see, for a code that can find redshifts which its training set lacks."""
    highest = max(data.grid[-1], reach_of_filters(data.filters))
    return replace(data, grid=even_grid(0, highest, STEP, "the grid"))


def holding_out(data: Training, share: float) -> Training:
    """Without about that share of its objects. The repeated observations of an object stay together."""
    if not 0 < share < 1:
        raise Refusal(f"--hold-out {share:g} is not a share of the objects. Give one like 0.2.")
    if not len(data):
        return data
    _, first, which = np.unique(object_labels(data.photometry), return_index=True, return_inverse=True)
    held = uniform_by_id(data.photometry.ids[first], 1, data.seed)[which, 0] < share
    log.info(f"{held.sum():,} of the {len(data):,} are held out. `score` will judge the model on those.")
    return data[~held]


def kept_columns(data: Training) -> list[str]:
    """The columns besides the photometry that a code was shown in training."""
    return [name for name in data.photometry.columns if name not in (RA, DEC, "fold")]


def distinct_objects(catalogue: Catalogue, label: str, kept: Sequence[str]) -> Iterator[Photometry]:
    """Its rows, with those of the `kept` columns that it has. A repeated id is refused after the last of them."""
    extra = [name for name in kept if catalogue.table.find(name)]
    # Hashes take 8 bytes an object, however long the ids are.
    hashes = []
    for chunk in catalogue.chunks(extra, CHUNK):
        hashes.append(hash_ids(chunk.ids))
        yield chunk
    if len(repeated := _repeated(hashes)):
        suspects = [chunk.ids[np.isin(hash_ids(chunk.ids), repeated)] for chunk in catalogue.chunks()]
        try:
            refuse_repeats(np.concatenate(suspects), label)
        except Refusal as refusal:
            raise Refusal(
                f"{refusal} Or name another column with --id, or number the rows with --id none."
            ) from refusal


def _repeated(parts: list[Ints]) -> Ints:
    values = np.concatenate(parts)
    values.sort()
    return values[1:][values[1:] == values[:-1]][:100]
