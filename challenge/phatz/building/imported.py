"""A real catalogue as the source of a challenge's objects: noise, selection and the split."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from phatz.arrays import Bools, Ints
from phatz.building.catalogue_files import read_files
from phatz.building.ingredients import Ingredients
from phatz.building.selection import selected, selected_for, with_defects
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.randomness import stream, uniform_by_id

log = logging.getLogger("phatz")


class Import:
    """Which objects go where depends on the secret and the photometry, never on the redshifts' values."""

    def __init__(self, ingredients: Ingredients, secret: str) -> None:
        spec = self._spec = ingredients.spec
        assert spec.catalogue is not None
        self._ingredients, self._secret, self._source = ingredients, secret, spec.catalogue
        read = read_files(ingredients)
        objects = read.objects
        self._quoted = read.quoted
        self.bands = list(objects.bands)
        spec.check_bands(self.bands)
        self.private_columns = ["discrepant"]

        rng = stream(secret, "import")
        labels = rng.permutation(read.labels.max() + 1)[read.labels]
        reserved = held_out(read.labels) if spec.test.held_out else np.ones(len(labels), bool)
        # The test set takes the lowest labels. Adding a multiple of the surveys' number leaves each object in its own.
        labels = labels + np.where(reserved, 0, len(labels) * len(ingredients.surveys()))
        marks = {"object": labels, " train": read.for_training, " reserved": reserved}
        objects = replace(objects, columns={**objects.columns, **marks})
        objects = objects[rng.permutation(len(objects))]
        known = np.isfinite(objects.columns["redshift"])
        if not known.all():
            log.info(f"{(~known).sum():,} of {len(objects):,} rows have no redshift, and are left out.")
        if kept := ", ".join(self._source.keep):
            log.info(f"Also published: {kept}. None may be derived from the redshift, or tell which object it is.")
        objects = objects[known]

        surveys = list(ingredients.surveys())
        self._sets: dict[tuple[str, str], Photometry] = {}
        for index, survey in enumerate(surveys):
            some = self._with_noise(objects[objects.columns["object"] % len(surveys) == index], survey)
            self._split(selected(spec, with_defects(spec, some, rng)), survey, rng)
        seen = np.concatenate([some.columns["redshift"] for (_, part), some in self._sets.items() if part != "test"])
        # The test redshifts must not show in the range.
        highest = min(np.ceil(2.2 * seen.max()) / 2, 20) if len(seen) else 6.0
        self.redshift_range = spec.redshift_range or [0.0, float(max(highest, 1))]

    def size(self, survey: str, part: str) -> int:
        return len(self._sets[survey, part])

    def objects(self, survey: str, part: str) -> Iterator[Photometry]:
        yield self._sets[survey, part]

    def _with_noise(self, objects: Photometry, survey: str) -> Photometry:
        """Quote errors where the catalogue has none; add noise where the spec asks for less depth than it has."""
        parts = self._ingredients
        gain, wanted = parts.surveys()[survey], parts.noise(self.bands, survey).sigma(objects.flux)
        own = np.where(self._quoted, objects.error, parts.noise(self.bands, survey).deeper(-gain).sigma(objects.flux))
        if gain > 0 and np.isnan(wanted).all():
            raise Refusal(
                f"tracks.{survey or next(iter(parts.tracks()))}: a catalogue cannot be made deeper than it is."
            )
        error = np.fmax(own, np.where(np.isnan(wanted), own * 10 ** (-0.4 * gain), wanted))
        noise = stream(self._secret, "noise", survey).standard_normal(own.shape) * np.sqrt(error**2 - own**2)
        flux = objects.flux + noise
        # As in a simulation, the quoted error must not tell the flux that the noise was added to.
        error = np.where((error > own) & np.isfinite(wanted), parts.noise(self.bands, survey).sigma(flux), error)
        return Photometry.cleaned(objects.ids, self.bands, flux, error, objects.columns)

    def _split(self, objects: Photometry, survey: str, rng: np.random.Generator) -> None:
        spec, labels = self._spec, objects.columns["object"]
        if self._source.train_files:
            in_test = ~objects.columns[" train"]
            in_train = ~np.isin(labels, labels[in_test])
            if shared := int((~in_test & ~in_train).sum()):
                log.info(f"{shared:,} training rows are of test objects, and are left out.")
            if shared > in_train.sum():
                raise Refusal(
                    "Most training rows have the id or position of a test object. "
                    'If each file numbers its own rows, give --id none (catalogue.id = "none").'
                )
        else:
            if spec.train.fraction is None and spec.test.size and not (spec.test.where or spec.test.chance):
                share = spec.test.size / max(len(labels), 1)
            else:
                share = 1 - (0.5 if spec.train.fraction is None else spec.train.fraction)
            in_test = lowest_share(labels, share)
            in_train = ~in_test
            in_test &= objects.columns[" reserved"]
        for part in (*self._ingredients.training_parts(survey), "test"):
            wanted = spec.part(part)
            chosen = selected_for(wanted, objects[in_test if part == "test" else in_train], rng)[: wanted.size]
            if len(chosen) < (wanted.size or (part == "test")):
                raise Refusal(
                    f"The catalogue leaves {len(chosen):,} objects for the {part} set, "
                    f"and {wanted.size or 1:,} are needed. "
                    "Ask for fewer, or loosen the cuts."
                )
            self._sets[survey, part] = chosen


def held_out(labels: Ints) -> Bools:
    """The fixed half of a catalogue's rows that the sky model is never fitted to, whatever a build's secret.

    `labels` are shared by the rows of one object. The choice hangs on where in the files its first row stands.
    """
    _, first_row, which = np.unique(labels, return_index=True, return_inverse=True)
    return (uniform_by_id(first_row, 1)[:, 0] < 0.5)[which]


def lowest_share(labels: Ints, share: float) -> Bools:
    """About that share of the rows, never parting rows with the same label."""
    count = min(round(share * len(labels)), len(labels))
    return labels <= np.partition(labels, count - 1)[count - 1] if count else np.zeros(len(labels), bool)
