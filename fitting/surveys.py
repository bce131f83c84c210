"""The real galaxies that the model is fitted to: those that no bundled challenge can put in a test set."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from phatz.arrays import Floats
from phatz.building.catalogue_files import read_files
from phatz.building.imported import held_out
from phatz.building.ingredients import Ingredients
from phatz.building.selection import selected, selected_for
from phatz.building.spec_files import find_spec, load_spec
from phatz.catalogues.photometry import Photometry
from phatz.catalogues.positions import DEC, RA, SAME_PLACE, unit_vectors
from phatz.photometry.filters import Filter
from phatz.randomness import stream


@dataclass(frozen=True)
class Source:
    #: The band that the survey chose its targets in.
    selected_in: str
    #: How far its zero points are expected to be off, in ln(flux).
    zero_point_error: float


SOURCES = {
    "deep2": Source("r", 0.02),
    "zcosmos": Source("ic", 0.1),
    "jwst": Source("f277w", 0.02),
}
#: Below this, an object is a star.
LEAST_REDSHIFT = 0.005


@dataclass(frozen=True)
class Survey:
    name: str
    objects: Photometry
    filters: list[Filter]

    @property
    def redshift(self) -> Floats:
        return self.objects.columns["redshift"]

    @property
    def reference(self) -> int:
        return self.objects.bands.index(SOURCES[self.name].selected_in)

    def split(self) -> tuple["Survey", "Survey"]:
        """Four fifths to fit, and one to validate on."""
        aside = stream("validation", self.name).random(len(self.objects)) < 0.2
        return replace(self, objects=self.objects[~aside]), replace(self, objects=self.objects[aside])


def load_surveys() -> list[Survey]:
    """Each challenge's training objects. zCOSMOS and JWST share a field, so one's test objects leave the other too."""
    fitted = {}
    reserved = []
    for name in SOURCES:
        path = find_spec(name)
        spec = load_spec(path)
        ingredients = Ingredients(spec, path.parent)
        rows = read_files(ingredients)
        aside = held_out(rows.labels)
        reserved.append(_directions(rows.objects[aside]))
        objects = selected_for(spec.train, selected(spec, rows.objects[~aside]), stream("fit"))
        usable = (objects.columns["redshift"] > LEAST_REDSHIFT) & (objects.observed.sum(axis=1) >= 4)
        fitted[name] = objects[usable], list(ingredients.filters().values())
    places = np.concatenate(reserved)
    tree = KDTree(places[places.any(axis=1)])
    return [
        Survey(name, objects[tree.query(_directions(objects))[0] > np.radians(SAME_PLACE / 3600)], filters)
        for name, (objects, filters) in fitted.items()
    ]


def _directions(objects: Photometry) -> Floats:
    """Unit vectors, and zeros where the catalogue gives no position."""
    return np.nan_to_num(unit_vectors(objects.columns[RA], objects.columns[DEC]))
