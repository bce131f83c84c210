"""What a code is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from phatz.arrays import Array, Bools, Floats, Ints
from phatz.catalogues.features import Features
from phatz.catalogues.photometry import Photometry
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed
from phatz.randomness import stream

#: With fewer, there is nothing to hold out for validation.
FEWEST_TRAINING = 30


@dataclass(frozen=True)
class Training:
    """The public data of one track. The objects are in a random order that does not depend on the file's."""

    photometry: Photometry
    redshift: Floats
    weight: Floats
    #: The nodes at which PDFs are expected.
    grid: Floats
    #: Index of the band that the catalogue is selected in.
    reference: int
    #: Gives a sample of the objects to be estimated, without their redshifts.
    unlabelled: Callable[[], Photometry]
    #: One for each band, or none.
    filters: Sequence[Filter] = ()
    templates: Sequence[Sed] = ()
    stars: Sequence[Sed] = ()
    quasars: Sequence[Sed] = ()
    #: Whether the galaxies are the templates and nothing else. PHAT then asked for no prior and no dust.
    exact_templates: bool = False
    seed: int = 0

    def __len__(self) -> int:
        return len(self.redshift)

    def __getitem__(self, rows: slice | Bools | Ints) -> "Training":
        return replace(self, photometry=self.photometry[rows], redshift=self.redshift[rows], weight=self.weight[rows])

    def split(self, most: int = 3000) -> tuple["Training", "Training"]:
        """Objects to fit, and a fifth of them, up to `most`, held out to validate on."""
        held = min(max(len(self) // 5, 1), most)
        return self[held:], self[:held]

    def features(self) -> Features:
        return Features.fit(self.photometry, self.reference)

    def rng(self, *purpose: object) -> np.random.Generator:
        return stream("code", self.seed, *purpose)


@dataclass(frozen=True)
class Estimates:
    """Point estimates, PDFs or both, with a row for each object given. NaN, or a PDF of zeros, is no prediction."""

    #: By default, the minimum-risk estimate of the PDF.
    z: Floats | None = None
    #: (objects, nodes) densities on `Training.grid`, in any normalisation.
    pdf: Floats | None = None
    columns: Mapping[str, Array] = field(default_factory=dict)
    #: The nodes of `pdf`, if the code has a grid of its own. It must be the same for every chunk.
    grid: Floats | None = None
