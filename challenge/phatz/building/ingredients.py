"""What a spec names, as objects: files, filters, SEDs, noise, and the surveys behind its tracks."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phatz.building.catalogue_spec import BandSpec
from phatz.building.spec import PartSpec, Spec, TrackSpec
from phatz.catalogues.downloads import fetch, registry
from phatz.errors import Refusal
from phatz.photometry.filters import Filter, load_filter, top_hats
from phatz.photometry.seds import Sed, load_sed
from phatz.public import Public
from phatz.simulation.noise import Noise, seeing_gain
from phatz.simulation.population import GalaxyType, Population

_KEPT_SEDS = "seds"
_FILE_KEYS = ("filter", "files", "train_files", "templates", "stars", "quasars", "weight_to", "mix")


@dataclass(frozen=True)
class Ingredients:
    spec: Spec
    #: Where the spec's relative paths start.
    folder: Path

    def locate(self, name: str) -> str:
        """A file beside the spec, a download, or else the name as it is."""
        path = self.folder / Path(name).expanduser()
        if not path.exists() and name in (downloads := registry()):
            return str(fetch(downloads[name]))
        return str(path) if path.exists() or "/" in name or "*" in name else name

    def portable(self) -> dict[str, Any]:
        """The spec's keys, with its local files as absolute paths, so that it builds from anywhere."""

        def absolute(value: Any, key: str = "") -> Any:
            if isinstance(value, dict):
                return {(absolute(k, key) if key == "mix" else k): absolute(v, k) for k, v in value.items()}
            if isinstance(value, list):
                return [absolute(item, key) for item in value]
            local = key in _FILE_KEYS and isinstance(value, str) and ((self.folder / value).exists() or "*" in value)
            return str((self.folder / value).absolute()) if local else value

        keys = self.spec.model_dump(exclude_defaults=True)
        if self.spec.tracks:
            # A track's key replaces the challenge's, also where it has the default value.
            keys["tracks"] = {name: track.model_dump(exclude_unset=True) for name, track in self.spec.tracks.items()}
        return absolute(keys)

    def keep_seds(self, private: Path) -> None:
        """Copy the population's own SED files into a challenge, where `KeptIngredients` finds them."""
        types = self.spec.population.types.values() if self.spec.population else ()
        for name in {name for kind in types for name in kind.mix}:
            if (path := self.folder / Path(name).expanduser()).is_file():
                (private / _KEPT_SEDS).mkdir(exist_ok=True)
                shutil.copyfile(path, private / _KEPT_SEDS / path.name)

    def filters(self) -> dict[str, Filter]:
        curves = {}
        for name, band in self.spec.bands.items():
            try:
                if band.edges:
                    curves[name] = top_hats(*((low, high) for low, high in band.edges))
                elif band.filter:
                    curves[name] = load_filter(self.locate(band.filter), band.photons)
            except Refusal as error:
                raise Refusal(f"bands.{name}.filter: {error}") from error
        return curves

    def seds(self, names: list[str]) -> list[Sed]:
        seds = [load_sed(self.locate(name)) for name in names]
        if len({sed.name for sed in seds}) < len(seds):
            raise Refusal(f"The SEDs {', '.join(names)} must have different names. Rename one.")
        return seds

    def population(self) -> Population:
        spec = self.spec.population
        assert spec is not None
        names = list(dict.fromkeys(name for kind in spec.types.values() for name in kind.mix))
        types = [
            GalaxyType(np.array([kind.mix.get(name, 0.0) for name in names]), **kind.model_dump(exclude={"mix"}))
            for kind in spec.types.values()
        ]
        return Population(self.seds(names), types, **spec.model_dump(exclude={"types", "preset", "universe"}))

    def noise(self, bands: list[str], survey: str) -> Noise:
        specs = [self.spec.bands.get(band, BandSpec()) for band in bands]
        depth, m_star = np.array([(band.depth, band.m_star) for band in specs], float).T
        noise = Noise(
            depth, m_star, **self.spec.noise.model_dump(exclude={"seeing", "source_size", "unquoted", "exact"})
        )
        return noise.deeper(self.surveys()[survey])

    def tracks(self) -> dict[str, TrackSpec]:
        return self.spec.tracks or {"main": TrackSpec()}

    def survey_of(self, track: str) -> str:
        """Tracks share their objects only if they see them alike, or the deep answers would win the shallow track.

        A survey is named for its first track, except the very first, which has no name.
        """
        names = list(self.tracks())
        first = next(name for name in names if self._view(name) == self._view(track))
        return "" if first == names[0] else first

    def surveys(self) -> dict[str, float]:
        """Each survey's extra depth."""
        return {self.survey_of(name): self._gain(track) for name, track in self.tracks().items()}

    def first_track(self, survey: str) -> str:
        return survey or next(iter(self.tracks()))

    def training_part(self, track: str) -> str:
        """The name of a track's training set, among the parts of its survey."""
        return f"train.{track}" if self.tracks()[track].has_own_training else "train"

    def training_parts(self, survey: str) -> list[str]:
        """Those of one survey's tracks."""
        return list(dict.fromkeys(self.training_part(name) for name in self.tracks() if self.survey_of(name) == survey))

    def spec_of(self, survey: str, part: str) -> Spec:
        """As it holds for one set of objects: `test`, or one of the survey's `training_parts`."""
        tracks = (name for name in self.tracks() if self.survey_of(name) == survey)
        return self.spec.for_track(next(name for name in tracks if part in ("test", self.training_part(name))))

    def set_of(self, survey: str, part: str) -> PartSpec:
        spec = self.spec_of(survey, part)
        return spec.test if part == "test" else spec.train

    def extra_depth(self, survey: str, part: str) -> float:
        """Of one set, beyond its survey's."""
        return 0.0 if part == "test" else self.spec_of(survey, part).train.deeper

    def _view(self, name: str) -> tuple[Any, ...]:
        """All that decides which test objects a track has, and how it sees them."""
        track = self.tracks()[name]
        return self._gain(track), track.files, track.where, track.test, track.universe and name

    def _gain(self, track: TrackSpec) -> float:
        noise = self.spec.noise
        return track.deeper + seeing_gain(track.seeing or noise.seeing, noise.seeing, noise.source_size)


@dataclass(frozen=True)
class KeptIngredients(Ingredients):
    """Those of a challenge that has been built, from its own folder: the spec's files may have moved or changed since.

    `folder` is its `private/`.
    """

    public: Public

    def locate(self, name: str) -> str:
        kept = self.folder / _KEPT_SEDS / Path(name).name
        return str(kept) if kept.is_file() else super().locate(name)

    def filters(self) -> dict[str, Filter]:
        bands = self.public.manifest.bands
        return dict(zip(bands, self.public.filters(bands), strict=True))
