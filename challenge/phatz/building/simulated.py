"""A simulation as the source of a challenge's objects."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

from phatz.building.ingredients import Ingredients
from phatz.building.selection import selected, selected_for, with_defects
from phatz.catalogues.photometry import Photometry, reference_index
from phatz.chunks import map_chunks
from phatz.errors import Refusal
from phatz.randomness import stream
from phatz.simulation.learned import LearnedSky
from phatz.simulation.noise import Noise
from phatz.simulation.sky import Sky
from phatz.simulation.universe import Universe

DRAWS = 50_000
#: Cuts that keep a smaller share than this would take too long to fill a set.
LEAST_KEPT = 1e-3


class Simulation:
    def __init__(self, ingredients: Ingredients, secret: str) -> None:
        self._ingredients = ingredients
        self._secret = secret
        self._spec = ingredients.spec
        self._skies: dict[tuple[str, float], Sky | LearnedSky] = {}
        self.bands = list(self._spec.bands)
        self._spec.check_bands(self.bands)
        self.redshift_range = self._spec.redshift_range or [0.0, 4.0]
        self.private_columns = ["type", "log_mass", "discrepant"]

    def sky(self, survey: str, deeper: float = 0) -> Sky:
        """Of a population of types."""
        return Sky(self._ingredients.population(), self._ingredients.filters(), *self._view(survey, deeper))

    def learned_sky(self, survey: str, deeper: float = 0) -> LearnedSky:
        """Of the `sky` population. The surveys of one build see the same universe, unless a track has its own."""
        population = self._spec.population
        assert population is not None
        universe = Universe.published(self._ingredients.filters())
        track = self._ingredients.first_track(survey)
        if self._ingredients.tracks()[track].universe:
            universe = universe.moved(f"{self._secret} {track}")
        elif population.universe:
            universe = universe.moved(self._secret)
        return LearnedSky(universe, *self._view(survey, deeper), even=population.even)

    def _view(self, survey: str, deeper: float) -> tuple[Noise, int, float, list[float]]:
        """A survey's noise, reference band, magnitude limit and range of redshifts."""
        spec = self._spec
        assert spec.magnitude_limit is not None
        noise = self._ingredients.noise(self.bands, survey).deeper(deeper)
        return noise, reference_index(self.bands, spec.reference_band), spec.magnitude_limit, self.redshift_range

    def _source(self, survey: str, deeper: float) -> Sky | LearnedSky:
        """The last survey's is kept, since its tables take a while to make."""
        if (survey, deeper) not in self._skies:
            learned = self._spec.population and self._spec.population.is_learned
            self._skies = {(survey, deeper): (self.learned_sky if learned else self.sky)(survey, deeper)}
        return self._skies[survey, deeper]

    def size(self, survey: str, part: str) -> int:
        return self._ingredients.set_of(survey, part).size or 0

    def objects(self, survey: str, part: str) -> Iterator[Photometry]:
        """In random order; at least one chunk, though it may be empty."""
        spec = self._ingredients.spec_of(survey, part)
        selection = self._ingredients.set_of(survey, part)
        sky = self._source(survey, self._ingredients.extra_depth(survey, part))
        wanted = self.size(survey, part)
        draws = min(DRAWS, max(2000, wanted))

        def draw(index: int) -> Photometry:
            rng = stream(self._secret, "galaxies", survey, part, index)
            galaxies = with_defects(spec, sky.draw(draws, rng, noisy=not spec.noise.exact), rng)
            # From the flux as published: any other would tell a learner something of the noise or the defects.
            galaxies = replace(galaxies, error=sky.noise.sigma(galaxies.flux))
            return selected_for(selection, selected(spec, galaxies), rng)

        done = drawn = 0
        while True:
            # As many chunks as the share kept so far calls for, so that none is drawn in vain.
            needed = (wanted - done) * (drawn + 1) / (done + draws)
            for chunk in map_chunks(draw, range(drawn, drawn + max(ceil(needed), 1))):
                if len(chunk) or not wanted:
                    yield chunk[: wanted - done]
                done += len(chunk)
                drawn += 1
                if done >= wanted:
                    return
                if drawn >= 20 and done < LEAST_KEPT * drawn * draws:
                    raise Refusal(f"The spec's cuts keep under {LEAST_KEPT:.1%} of the {part} galaxies. Loosen them.")
