"""A real catalogue as the source of a challenge's objects: noise, selection and the split."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from phatz.arrays import Bools, Ints
from phatz.building.catalogue_files import CatalogueRows, read_files
from phatz.building.catalogue_spec import CatalogueSpec
from phatz.building.ingredients import Ingredients
from phatz.building.selection import selected, selected_for, with_defects
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.photometry.reach import reach_of_filters, reach_of_sample
from phatz.randomness import stream, uniform_by_id

log = logging.getLogger("phatz")


class Import:
    """Which objects go where depends on the secret and the photometry, never on the redshifts' values."""

    def __init__(self, ingredients: Ingredients, secret: str) -> None:
        spec = self._spec = ingredients.spec
        assert spec.catalogue is not None
        self._ingredients = ingredients
        self._secret = secret
        self._source = spec.catalogue
        read = read_files(ingredients)
        self._quoted = read.quoted
        self.bands = list(read.objects.bands)
        spec.check_bands(self.bands)
        self.private_columns = ["discrepant"]
        self._files = read.files

        rng = stream(secret, "import")
        objects = self._with_redshifts(self._shuffled(read, rng))
        if kept := ", ".join(self._source.keep):
            log.info(f"Also published: {kept}. None may be derived from the redshift, or tell which object it is.")
        self._sets: dict[tuple[str, str], Photometry] = {}
        self._draw_sets(objects, rng)
        self.redshift_range = spec.redshift_range or [0.0, self._reach()]

    def size(self, survey: str, part: str) -> int:
        return len(self._sets[survey, part])

    def objects(self, survey: str, part: str) -> Iterator[Photometry]:
        yield self._sets[survey, part]

    def _shuffled(self, read: CatalogueRows, rng: np.random.Generator) -> Photometry:
        """The rows in a random order. Each has a random label of its object, its file, and whether it may be tested."""
        labels = rng.permutation(read.labels.max() + 1)[read.labels]
        reserved = held_out(read.labels) if self._spec.test.held_out else np.ones(len(labels), bool)
        # The test set takes the lowest labels. Adding a multiple of the surveys' number leaves each object in its own.
        labels = labels + np.where(reserved, 0, len(labels) * len(self._ingredients.surveys()))
        marks = {"object": labels, " file": read.file, " reserved": reserved}
        objects = replace(read.objects, columns={**read.objects.columns, **marks})
        return objects[rng.permutation(len(objects))]

    def _draw_sets(self, objects: Photometry, rng: np.random.Generator) -> None:
        shares = self._shared_out(objects)
        seen_by = {survey: self._observed(some, survey, "test", rng) for survey, some in shares.items()}
        # No track may train on an object that any track tests.
        closed = np.concatenate([self._draw_test(shares[survey], seen_by[survey], survey, rng) for survey in shares])
        for survey, some in shares.items():
            for part in self._ingredients.training_parts(survey):
                as_deep = not self._ingredients.extra_depth(survey, part)
                observed = seen_by[survey] if as_deep else self._observed(some, survey, part, rng)
                self._draw_training(observed, closed, survey, part, rng)

    def _reach(self) -> float:
        """The end of the redshift range, in which the test redshifts must not show."""
        training_sets = [objects for (_, part), objects in self._sets.items() if part != "test"]
        redshifts = np.concatenate([objects.columns["redshift"] for objects in training_sets])
        redshifts = redshifts[np.isfinite(redshifts)]
        if len(redshifts):
            return reach_of_sample(redshifts)
        return reach_of_filters(self._ingredients.filters().values())

    def _catalogue(self, survey: str, part: str) -> CatalogueSpec:
        source = self._ingredients.spec_of(survey, part).catalogue
        assert source is not None
        return source

    def _from_files(self, objects: Photometry, names: Sequence[str]) -> Bools:
        return np.isin(objects.columns[" file"], [self._files.index(name) for name in names])

    def _with_redshifts(self, objects: Photometry) -> Photometry:
        """A training file with columns of its own keeps all its rows, since those may hold a second-class redshift."""
        tracks = map(self._spec.for_track, self._ingredients.tracks())
        whole = [name for t in tracks if t.catalogue and t.train.keep for name in t.catalogue.train_files]
        kept = np.isfinite(objects.columns["redshift"]) | self._from_files(objects, whole)
        if not kept.all():
            log.info(f"{(~kept).sum():,} of {len(objects):,} rows have no redshift, and are left out.")
        return objects[kept]

    def _shared_out(self, objects: Photometry) -> dict[str, Photometry]:
        """Each survey's rows. Surveys that use the same file share out its objects."""
        surveys = list(self._ingredients.surveys())
        owner = np.zeros(len(objects), int)
        for name in self._files:
            users = [place for place, survey in enumerate(surveys) if name in self._files_of(survey)]
            rows = self._from_files(objects, [name])
            owner[rows] = np.array(users)[objects.columns["object"][rows] % len(users)]
        return {survey: objects[owner == place] for place, survey in enumerate(surveys)}

    def _files_of(self, survey: str) -> list[str]:
        sources = [self._catalogue(survey, part) for part in self._ingredients.training_parts(survey)]
        return [name for source in sources for name in (*source.files, *source.train_files)]

    def _observed(self, objects: Photometry, survey: str, part: str, rng: np.random.Generator) -> Photometry:
        """At the depth of one set, and within the cuts that apply to both."""
        spec = self._ingredients.spec_of(survey, part)
        noisy = self._with_noise(objects, survey, self._ingredients.extra_depth(survey, part))
        return selected(spec, with_defects(spec, noisy, rng))

    def _with_noise(self, objects: Photometry, survey: str, deeper: float) -> Photometry:
        """Quote errors where the catalogue has none; add noise where the spec asks for less depth than it has."""
        parts = self._ingredients
        gain = parts.surveys()[survey] + deeper
        model = parts.noise(self.bands, survey).deeper(deeper)
        wanted = model.sigma(objects.flux)
        own = np.where(self._quoted, objects.error, model.deeper(-gain).sigma(objects.flux))
        if gain > 0 and np.isnan(wanted).all():
            key = "train.deeper" if deeper > 0 else f"tracks.{parts.first_track(survey)}"
            raise Refusal(f"{key}: a catalogue cannot be made deeper than it is.")
        error = np.fmax(own, np.where(np.isnan(wanted), own * 10 ** (-0.4 * gain), wanted))
        noise = stream(self._secret, "noise", survey).standard_normal(own.shape) * np.sqrt(error**2 - own**2)
        flux = objects.flux + noise
        # As in a simulation, the quoted error must not tell the flux that the noise was added to.
        error = np.where((error > own) & np.isfinite(wanted), model.sigma(flux), error)
        return Photometry.cleaned(objects.ids, self.bands, flux, error, objects.columns)

    def _draw_test(self, rows: Photometry, observed: Photometry, survey: str, rng: np.random.Generator) -> Ints:
        """From those of a survey's `rows` that are `observed`. Returns the labels that are closed to training."""
        spec = self._ingredients.spec_of(survey, "test")
        files = self._catalogue(survey, "test").files
        observed = observed[self._from_files(observed, files)]
        labels = observed.columns["object"]
        if all(self._catalogue(survey, part).train_files for part in self._ingredients.training_parts(survey)):
            share = 1.0
        elif spec.train.fraction is None and spec.test.size and not spec.test.cuts:
            share = spec.test.size / max(len(labels), 1)
        else:
            share = 1 - (0.5 if spec.train.fraction is None else spec.train.fraction)
        in_test = lowest_share(labels, share)
        known = np.isfinite(observed.columns["redshift"])
        self._draw(observed[in_test & known & observed.columns[" reserved"]], survey, "test", rng)
        # A deeper training set would otherwise get all the objects that this depth leaves out, and not its share.
        all_labels = rows.columns["object"][self._from_files(rows, files)]
        return all_labels[all_labels <= labels[in_test].max()]

    def _draw_training(
        self, observed: Photometry, closed: Ints, survey: str, part: str, rng: np.random.Generator
    ) -> None:
        source = self._catalogue(survey, part)
        offered = self._from_files(observed, source.train_files or source.files)
        allowed = offered & ~np.isin(observed.columns["object"], closed)
        if source.train_files and (shared := int(offered.sum() - allowed.sum())):
            log.info(f"{shared:,} training rows are of test objects, and are left out.")
            if shared > allowed.sum():
                raise Refusal(
                    "Most training rows have the id or position of a test object. "
                    'If each file numbers its own rows, give --id none (catalogue.id = "none").'
                )
        self._draw(observed[allowed], survey, part, rng)

    def _draw(self, objects: Photometry, survey: str, part: str, rng: np.random.Generator) -> None:
        wanted = self._ingredients.set_of(survey, part)
        chosen = selected_for(wanted, objects, rng)[: wanted.size]
        if len(chosen) < (wanted.size or (part == "test")):
            raise Refusal(
                f"The catalogue leaves {len(chosen):,} objects for the {part} set, "
                f"and {wanted.size or 1:,} are needed. Ask for fewer, or loosen the cuts."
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
