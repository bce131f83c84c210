"""All that a code was given, as JSON and named arrays. This part of a model file must open in every later release."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from phatz.arrays import Array
from phatz.catalogues.photometry import Photometry
from phatz.estimation.contract import Training
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed
from phatz.running.runner import Unlabelled, drawn_sample
from phatz.tables.ids import canonical_ids
from phatz.tables.numbers import as_text

_SEDS = ("templates", "stars", "quasars")


def pack(data: Training) -> tuple[dict[str, Any], dict[str, Array]]:
    """The unlabelled objects are kept only if the code asked for them."""
    unlabelled = drawn_sample(data)
    fields = {
        "bands": list(data.photometry.bands),
        "reference": int(data.reference),
        "exact_templates": data.exact_templates,
        "seed": int(data.seed),
        "columns": list(data.photometry.columns),
        "unlabelled_columns": None if unlabelled is None else list(unlabelled.columns),
        "filters": [{"photons": curve.photons} for curve in data.filters],
    }
    arrays = {"redshift": data.redshift, "weight": data.weight, "grid": data.grid}
    arrays.update(_photometry_arrays("objects", data.photometry))
    if unlabelled is not None:
        arrays.update(_photometry_arrays("unlabelled", unlabelled))
    for index, curve in enumerate(data.filters):
        arrays[f"filters/{index}"] = np.array([curve.wavelength, curve.response])
    for kind in _SEDS:
        seds = getattr(data, kind)
        fields[kind] = [{"name": sed.name, "mass": sed.mass, "star_formation": sed.star_formation} for sed in seds]
        for index, sed in enumerate(seds):
            arrays[f"{kind}/{index}"] = np.array([sed.wavelength, sed.flux])
    return fields, arrays


def unpack(fields: Mapping[str, Any], array: Callable[[str], Array]) -> Training:
    """If no unlabelled objects were kept, the training objects stand in for them."""
    bands = tuple(fields["bands"])
    objects = _photometry("objects", bands, fields["columns"], array)
    unlabelled = objects
    if fields["unlabelled_columns"] is not None:
        unlabelled = _photometry("unlabelled", bands, fields["unlabelled_columns"], array)
    seds = {kind: [_sed(each, array(f"{kind}/{index}")) for index, each in enumerate(fields[kind])] for kind in _SEDS}
    data = Training(
        photometry=objects,
        redshift=array("redshift"),
        weight=array("weight"),
        grid=array("grid"),
        reference=range(len(bands))[fields["reference"]],
        unlabelled=Unlabelled(lambda: iter([unlabelled])),
        filters=[_filter(each, array(f"filters/{index}")) for index, each in enumerate(fields["filters"])],
        templates=seds["templates"],
        stars=seds["stars"],
        quasars=seds["quasars"],
        exact_templates=bool(fields["exact_templates"]),
        seed=int(fields["seed"]),
    )
    if not data.redshift.shape == data.weight.shape == (len(objects),) or len(data.filters) not in (0, len(bands)):
        raise ValueError("the parts of its training set differ in size")
    return data


def _photometry_arrays(part: str, objects: Photometry) -> dict[str, Array]:
    arrays = {"ids": objects.ids, "flux": objects.flux, "error": objects.error}
    arrays.update((f"columns/{index}", values) for index, values in enumerate(objects.columns.values()))
    return {f"{part}/{name}": _without_objects(values) for name, values in arrays.items()}


def _without_objects(values: Array) -> Array:
    return np.array([as_text(value) for value in values], str) if values.dtype == object else values


def _photometry(part: str, bands: tuple[str, ...], names: list[str], array: Callable[[str], Array]) -> Photometry:
    ids, flux, error = (array(f"{part}/{name}") for name in ("ids", "flux", "error"))
    if not flux.shape == error.shape == (len(ids), len(bands)):
        raise ValueError("the parts of its photometry differ in size")
    columns = {name: array(f"{part}/columns/{index}") for index, name in enumerate(names)}
    columns = {name: values.astype(object) if values.dtype.kind == "U" else values for name, values in columns.items()}
    return Photometry(canonical_ids(ids, "the model"), bands, flux, error, columns)


def _filter(fields: Mapping[str, Any], curve: Array) -> Filter:
    return Filter(curve[0], curve[1], fields["photons"])


def _sed(fields: Mapping[str, Any], curve: Array) -> Sed:
    return Sed(fields["name"], curve[0], curve[1], fields["mass"], fields["star_formation"])
