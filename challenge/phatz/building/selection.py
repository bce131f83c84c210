"""What a spec does to objects from any source: the defects of their photometry, and the cuts."""

from dataclasses import replace

import numpy as np

from phatz.arrays import Array, Floats
from phatz.building.spec import BlendSpec, PartSpec, Spec, TrainSpec
from phatz.catalogues.photometry import Photometry, column_names, reference_index
from phatz.errors import Refusal, unknown
from phatz.photometry.magnitudes import POGSON, to_flux
from phatz.tables.where import Expression


def names_in(*expressions: str | None) -> list[str]:
    return list(dict.fromkeys(name for text in expressions if text for name in Expression(text).names))


def columns_of(objects: Photometry, names: list[str]) -> dict[str, Array]:
    columns = {}
    for name in names:
        if (values := objects.named(name)) is None:
            raise Refusal(
                f"In the spec's cuts: {unknown('column', name, [*objects.columns, *column_names(objects.bands)])}"
            )
        columns[name] = values
    return columns


def with_defects(spec: Spec, objects: Photometry, rng: np.random.Generator) -> Photometry:
    """Blends, zero-point errors, unquoted scatter, and magnitudes that disagree between instruments."""
    if spec.blends and len(objects):
        objects = _blended(spec.blends, objects, reference_index(objects.bands, spec.reference_band), rng)
    shift = np.array([spec.bands[band].offset if band in spec.bands else 0.0 for band in objects.bands])
    columns = dict(objects.columns)
    if spec.noise.unquoted:
        shift = shift + rng.normal(0, spec.noise.unquoted, objects.flux.shape)
    if spec.discrepancy:
        count = len(objects)
        columns["discrepant"] = rng.random(count) < spec.discrepancy.share
        size = spec.discrepancy.size * (1 + rng.standard_exponential(count)) * rng.choice([-1, 1], count)
        shift = shift + np.outer(columns["discrepant"] * size, np.isin(objects.bands, spec.discrepancy.bands))
    if not shift.any():
        return replace(objects, columns=columns)
    # The errors are left alone: scaled too, they would give each object's shift away.
    return replace(objects, flux=objects.flux * np.exp(-shift / POGSON), columns=columns)


def _blended(blends: BlendSpec, objects: Photometry, reference: int, rng: np.random.Generator) -> Photometry:
    """A companion has the colours of another object that is at least as bright, and so no noisier, than it."""
    level = to_flux(blends.magnitude)
    donors = objects.flux[objects.flux[:, reference] >= level]
    if not len(donors):
        return objects
    light = np.nan_to_num(rng.choice(donors / donors[:, reference, None], len(objects))) * level
    return replace(objects, flux=objects.flux + light * (rng.random(len(objects)) < blends.share)[:, None])


def selected(spec: Spec, objects: Photometry) -> Photometry:
    """By the cuts that apply to both sets."""
    if spec.magnitude_limit is not None:
        bright = objects.flux[:, reference_index(objects.bands, spec.reference_band)] > to_flux(spec.magnitude_limit)
        objects = objects if bright.all() else objects[bright]
    return _cut(objects, spec.where)


def selected_for(part: PartSpec, objects: Photometry, rng: np.random.Generator) -> Photometry:
    objects = _cut(objects, part.where)
    if part.chance:
        chance = Expression(part.chance).values(columns_of(objects, names_in(part.chance)))
        objects = objects[rng.random(len(objects)) < chance]
    return objects


def training_labels(spec: TrainSpec, objects: Photometry, rng: np.random.Generator) -> dict[str, Array]:
    """A training set's `redshift` as it is published, and the columns that it has to itself."""
    z = objects.columns["redshift"]
    columns = {"redshift": _some_wrong(z, spec.wrong_redshifts, rng), **columns_of(objects, spec.keep)}
    for name, text in spec.flags.items():
        columns[name] = Expression(text).mask(columns_of(objects, names_in(text)))
    if second := spec.second_class:
        chosen = Expression(second.where).mask(columns_of(objects, names_in(second.where)))
        estimate = np.maximum(z + (1 + z) * rng.normal(0, second.scatter, len(z)), 0)
        columns[second.column] = np.where(chosen, _some_wrong(estimate, second.wrong, rng), np.nan)
        columns["redshift"] = np.where(chosen, np.nan, columns["redshift"])
    return columns


def _some_wrong(z: Floats, share: float, rng: np.random.Generator) -> Floats:
    """With about that share of those that are known replaced by another's."""
    known = np.isfinite(z)
    published = z.copy()
    published[known] = np.where(rng.random(known.sum()) < share, rng.permutation(z[known]), z[known])
    return published


def _cut(objects: Photometry, where: str | None) -> Photometry:
    return objects[Expression(where).mask(columns_of(objects, names_in(where)))] if where else objects
