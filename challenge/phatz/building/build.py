"""From a spec to a challenge folder."""

import hashlib
import logging
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import tomli_w

from phatz import public
from phatz.arrays import Array, Ids
from phatz.building.commitment import commitment, salt
from phatz.building.imported import Import, lowest_share
from phatz.building.ingredients import Ingredients
from phatz.building.readme import write_readme
from phatz.building.selection import columns_of, names_in, training_labels
from phatz.building.simulated import Simulation
from phatz.building.spec import TrackSpec
from phatz.catalogues.bands import CatalogueOptions
from phatz.catalogues.lima import TARGET_OBJECTS, lima_weights
from phatz.catalogues.photometry import Photometry, reference_index, sample
from phatz.catalogues.read import Catalogue
from phatz.files import sha256
from phatz.photometry.seds import DEFAULT_TEMPLATES
from phatz.progress import progress
from phatz.public import Manifest, Public, Rules, Track, catalogue_name
from phatz.randomness import stream
from phatz.tables.where import Expression
from phatz.tables.write import write_table
from phatz.tasks import find_task

FEEDBACK_SHARE = 0.3
#: Ids have eleven digits, which is as many as a spreadsheet saves without rounding.
FIRST_ID = 10**10
ID_COUNT = 9 * 10**10
log = logging.getLogger("phatz")


def build_data(ingredients: Ingredients, folder: Path, seed: int | None) -> Manifest:
    """Write a challenge's `public/` and `private/` in `folder`, and return its description.

    With a `seed` the challenge is the same every time, and so is not blind.
    """
    spec = ingredients.spec
    secret = secrets.token_hex(16) if seed is None else hashlib.sha256(f"seed {seed}".encode()).hexdigest()[:32]
    filters = ingredients.filters()
    source = (Simulation if spec.population else Import)(ingredients, secret)
    (folder / "public").mkdir(parents=True)
    (folder / "private").mkdir(mode=0o700)
    builder = _Builder(ingredients, source, folder, secret)
    curves = {
        band: public.write_filter(builder.public, band, curve, Path(spec.bands[band].filter or "top hats").name)
        for band, curve in filters.items()
    }
    templates = (DEFAULT_TEMPLATES if filters else []) if spec.templates is None else spec.templates
    seds = {
        kind: [public.write_sed(builder.public, sed) for sed in ingredients.seds(names)]
        for kind, names in (("templates", templates), ("stars", spec.stars), ("quasars", spec.quasars))
    }
    builder.write_catalogues()
    return builder.finish(curves, seds, blind=seed is None and not spec.test.reveal)


class _Builder:
    def __init__(self, ingredients: Ingredients, source: Simulation | Import, folder: Path, secret: str) -> None:
        self.ingredients = ingredients
        self.spec = ingredients.spec
        self.source = source
        self.secret = secret
        self.public = folder / "public"
        self.private = folder / "private"
        self.reference = source.bands[reference_index(source.bands, self.spec.reference_band)]
        self.kept = self.spec.catalogue.keep if self.spec.catalogue else []
        self.weighted = bool(self.spec.catalogue and self.spec.catalogue.weight)
        self.tracks = [self._track(name, track) for name, track in ingredients.tracks().items()]
        self._originals: list[dict[str, Array]] = []

    def _track(self, name: str, spec: TrackSpec) -> Track:
        survey = self.ingredients.survey_of(name)
        part = self.ingredients.training_part(name)
        return Track(
            name,
            spec.bands or self.source.bands,
            survey,
            train_size=self.source.size(survey, part),
            test_size=self.source.size(survey, "test"),
            task=spec.task,
            own_training=spec.has_own_training,
            train_columns=self.ingredients.spec_of(survey, part).train.own_columns,
            bins=spec.most_bins,
            edges=spec.edges,
            sky_fraction=spec.sky_fraction,
            density=spec.density,
        )

    def write_catalogues(self) -> None:
        surveys = list(self.ingredients.surveys())
        parts = [(survey, part) for survey in surveys for part in ("test", *self.ingredients.training_parts(survey))]
        sizes = [self.source.size(survey, part) for survey, part in parts]
        ids = FIRST_ID + stream(self.secret, "ids").choice(ID_COUNT, sum(sizes), replace=False)
        shares = iter(np.split(ids, np.cumsum(sizes)))
        labels = ["redshift"]
        if self.spec.train.weights or self.weighted:
            labels.append("weight")
        if self.spec.train.folds:
            labels.append("fold")
        track_of = {(track.survey, self.ingredients.training_part(track.name)): track for track in self.tracks}
        with progress("Building", sum(sizes)) as self._advance:
            for survey in surveys:
                truths: list[dict[str, Array]] = []
                test = self._test(survey, next(shares), truths)
                public.write_catalogue(self.public / catalogue_name("test", survey), test, self.kept)
                write_table(self.private / catalogue_name("truth", survey), truths)
                for part in self.ingredients.training_parts(survey):
                    train = self._train(survey, part, next(shares))
                    track = track_of[survey, part]
                    columns = [*self.kept, *track.train_columns, *labels]
                    public.write_catalogue(self.public / track.file("train"), train, columns)
        if self._originals:
            write_table(self.private / "original-ids.parquet", self._originals)

    def _renamed(self, survey: str, part: str, ids: Ids) -> Iterator[Photometry]:
        start = 0
        for chunk in self.source.objects(survey, part):
            new = ids[start : start + len(chunk)]
            start += len(chunk)
            if self.spec.catalogue:
                self._originals.append({"id": new, "original_id": chunk.ids})
            self._advance(len(chunk))
            yield replace(chunk, ids=new, columns={"object": new, **chunk.columns})

    def _test(self, survey: str, ids: Ids, truths: list[dict[str, Array]]) -> Iterator[Photometry]:
        spec = self.spec
        rng = stream(self.secret, "split", survey)
        chunks = self._renamed(survey, "test", ids)
        if spec.test.weight_to:
            source = spec.catalogue
            bands = dict.fromkeys(self.source.bands, (None, None))
            options = (
                CatalogueOptions(bands, source.unit, source.zeropoint)
                if source
                else CatalogueOptions(bands, assume_unit=True)
            )
            target = Catalogue(self.ingredients.locate(spec.test.weight_to), options)
            chunks = iter([self._weighted(chunks, sample(target.chunks(), TARGET_OBJECTS))])
        for chunk in chunks:
            needed = columns_of(chunk, names_in(*spec.subsamples.values(), f"mag_{self.reference}"))
            for text in spec.subsamples.values():
                Expression(text).mask(needed)
            feedback = lowest_share(_shuffled_labels(chunk, rng), FEEDBACK_SHARE)
            truth = {
                "id": chunk.ids,
                "redshift": chunk.columns["redshift"],
                "weight": chunk.columns.get("weight", np.ones(len(chunk))),
                "split": _SPLITS[feedback.astype(int)],
            }
            private = {name: chunk.columns[name] for name in self.source.private_columns if name in chunk.columns}
            truths.append({**truth, **private, **needed})
            yield chunk

    def _train(self, survey: str, part: str, ids: Ids) -> Iterator[Photometry]:
        spec = self.ingredients.spec_of(survey, part).train
        rng = stream(self.secret, "training", survey)
        chunks = self._renamed(survey, part, ids)
        if spec.weights and len(ids):
            test = public.read_catalogue(self.public / catalogue_name("test", survey), self.source.bands)
            chunks = iter([self._weighted(chunks, sample(test, TARGET_OBJECTS))])
        for chunk in chunks:
            columns = {"weight": np.ones(len(chunk)), **chunk.columns, **training_labels(spec, chunk, rng)}
            columns["fold"] = _shuffled_labels(chunk, rng) % (spec.folds or 1)
            yield replace(chunk, columns=columns)

    def _weighted(self, chunks: Iterator[Photometry], target: Photometry) -> Photometry:
        objects = Photometry.joined(list(chunks))
        weight = lima_weights(objects, target, objects.bands.index(self.reference), objects.columns.get("weight"))
        return replace(objects, columns={**objects.columns, "weight": weight})

    def finish(self, filters: dict[str, str], seds: dict[str, list[str]], blind: bool) -> Manifest:
        spec = self.spec
        truths = {track.file("truth"): sha256(self.private / track.file("truth")) for track in self.tracks}
        for name in truths if spec.test.reveal else ():
            shutil.copyfile(self.private / name, self.public / name)
        manifest = Manifest(
            name=spec.name,
            title=spec.title or spec.name,
            description=" ".join(spec.description.split()),
            simulated=spec.population is not None,
            blind=blind,
            bands=self.source.bands,
            reference_band=self.reference,
            filters=filters,
            seds=seds,
            exact_templates=spec.exact_templates,
            tracks=self.tracks,
            subsamples=dict(spec.subsamples),
            kept=list(self.kept),
            redshift_range=self.source.redshift_range,
            redshift_step=spec.redshift_step,
            rules=Rules(spec.rank, FEEDBACK_SHARE, spec.quota),
            commitment=commitment(salt(self.secret), truths),
            population=spec.population.preset if spec.population else None,
        )
        manifest.write(self.public)
        first_track_of = {track.task: track for track in reversed(self.tracks)}
        for task, track in first_track_of.items():
            find_task(task).write_example(self.public / manifest.example_stem(task), Public(self.public), track)
        data = sorted(path for path in self.public.rglob("*") if path.is_file() and path.name != public.MANIFEST)
        manifest = replace(
            manifest, checksums={path.relative_to(self.public).as_posix(): sha256(path) for path in data}
        )
        manifest.write(self.public)
        write_readme(Public(self.public))
        (self.private / "secret").write_text(self.secret + "\n", "utf-8")
        (self.private / "spec.toml").write_text(tomli_w.dumps(self.ingredients.portable()), "utf-8")
        self.ingredients.keep_seds(self.private)
        sizes = ", ".join(f"{t.name}: {t.train_size:,} training and {t.test_size:,} test objects" for t in self.tracks)
        log.info(f"Built {spec.name} ({sizes}).")
        return manifest


_SPLITS = np.array(["final", "feedback"], object)


def _shuffled_labels(chunk: Photometry, rng: np.random.Generator) -> Array:
    """0, 1, 2, ... in random order, and the same for repeated observations of an object."""
    objects, which = np.unique(chunk.columns["object"], return_inverse=True)
    return rng.permutation(len(objects))[which]
