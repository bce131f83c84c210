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
from phatz.simulation.sky import Sky

DRAWS = 50_000
#: Cuts that keep a smaller share than this would take too long to fill a set.
LEAST_KEPT = 1e-3


class Simulation:
    def __init__(self, ingredients: Ingredients, secret: str) -> None:
        self._ingredients, self._secret, self._spec = ingredients, secret, ingredients.spec
        self._skies: dict[str, Sky] = {}
        self.bands = list(self._spec.bands)
        self._spec.check_bands(self.bands)
        self.redshift_range = self._spec.redshift_range or [0.0, 4.0]
        self.private_columns = ["type", "log_mass", "discrepant"]

    def sky(self, survey: str) -> Sky:
        if survey not in self._skies:
            parts, spec = self._ingredients, self._spec
            reference = reference_index(self.bands, spec.reference_band)
            noise = parts.noise(self.bands, survey)
            assert spec.magnitude_limit is not None
            sky = Sky(parts.population(), parts.filters(), noise, reference, spec.magnitude_limit, self.redshift_range)
            self._skies = {survey: sky}
        return self._skies[survey]

    def size(self, survey: str, part: str) -> int:
        return getattr(self._spec, part).size or 0

    def objects(self, survey: str, part: str) -> Iterator[Photometry]:
        """In random order; at least one chunk, though it may be empty."""
        spec, sky, wanted = self._spec, self.sky(survey), self.size(survey, part)
        draws = min(DRAWS, max(2000, wanted))

        def draw(index: int) -> Photometry:
            rng = stream(self._secret, "galaxies", survey, part, index)
            galaxies = with_defects(spec, sky.draw(draws, rng, noisy=not spec.noise.exact), rng)
            # From the flux as published: any other would tell a learner something of the noise or the defects.
            galaxies = replace(galaxies, error=sky.noise.sigma(galaxies.flux))
            return selected_for(getattr(spec, part), selected(spec, galaxies), rng)

        done = drawn = 0
        while True:
            # As many chunks as the share kept so far calls for, so that none is drawn in vain.
            needed = (wanted - done) * (drawn + 1) / (done + draws)
            for chunk in map_chunks(draw, range(drawn, drawn + max(ceil(needed), 1))):
                if len(chunk) or not wanted:
                    yield chunk[: wanted - done]
                done, drawn = done + len(chunk), drawn + 1
                if done >= wanted:
                    return
                if drawn >= 20 and done < LEAST_KEPT * drawn * draws:
                    raise Refusal(f"The spec's cuts keep under {LEAST_KEPT:.1%} of the {part} galaxies. Loosen them.")
