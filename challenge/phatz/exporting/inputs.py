"""What is exported: a track of a challenge, or a user's own catalogue."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from phatz.catalogues.photometry import Photometry, reference_index
from phatz.photometry.filters import Filter
from phatz.photometry.seds import Sed
from phatz.public import Public, Track

Chunks = Callable[[], Iterator[Photometry]]


@dataclass(frozen=True)
class Inputs:
    #: What messages call it.
    source: str
    bands: Sequence[str]
    reference_band: str
    #: One for each band, or none.
    filters: Sequence[Filter]
    templates: Sequence[Sed]
    #: Whether the galaxies are the templates and nothing else.
    exact_templates: bool
    redshift_range: Sequence[float]
    redshift_step: float
    #: The objects to estimate.
    test: Chunks
    train: Chunks | None

    @classmethod
    def of_track(cls, public: Public, track: Track) -> "Inputs":
        manifest = public.manifest
        return cls(
            source=str(public.folder),
            bands=track.bands,
            reference_band=track.bands[reference_index(track.bands, manifest.reference_band)],
            filters=public.filters(track.bands),
            templates=public.seds("templates"),
            exact_templates=manifest.exact_templates,
            redshift_range=manifest.redshift_range,
            redshift_step=manifest.redshift_step,
            test=partial(public.chunks, "test", track),
            train=partial(public.chunks, "train", track) if track.train_size else None,
        )
