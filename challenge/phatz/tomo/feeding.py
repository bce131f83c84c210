"""The redshifts that the simple methods bin by: those of any code of redshifts, or of quick networks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phatz.arrays import Floats
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal
from phatz.estimation.contract import Training
from phatz.pdfs.forms import gridded
from phatz.running import runner
from phatz.running.codes import Trained, find_code
from phatz.tomo.posteriors import Posteriors, fold_of

#: Of the quick networks.
STEPS = 1500
WIDTH = 48


@dataclass(frozen=True)
class _Networks:
    posteriors: Posteriors

    def points(self, photometry: Photometry) -> Floats:
        return self.posteriors(photometry).redshift

    def pdfs(self, photometry: Photometry, cells: Floats) -> tuple[Floats, Floats]:
        """The point estimates, and (objects, cells) of probability between those redshifts."""
        mixtures = self.posteriors(photometry)
        return mixtures.redshift, mixtures.probabilities(np.log1p(cells))


@dataclass(frozen=True)
class _Codes:
    #: One for each fold.
    trained: Sequence[Trained]
    grid: Floats
    seed: int

    def points(self, photometry: Photometry) -> Floats:
        return self._estimated(photometry, None)[0]

    def pdfs(self, photometry: Photometry, cells: Floats) -> tuple[Floats, Floats]:
        return self._estimated(photometry, cells)

    def _estimated(self, photometry: Photometry, cells: Floats | None) -> tuple[Floats, Floats]:
        fold = fold_of(photometry, len(self.trained), self.seed)
        z = np.full(len(photometry), np.nan)
        probabilities = np.zeros((len(photometry), 0 if cells is None else len(cells) - 1))
        for index, trained in enumerate(self.trained):
            places = np.flatnonzero(fold == index)
            for rows in runner.apply(trained, self.grid, [photometry[places]] if len(places) else []):
                here, places = np.split(places, [len(rows.ids)])
                z[here] = rows.columns["z_phot"]
                if cells is None:
                    continue
                if rows.pdf is None or rows.grid is None:
                    raise Refusal(f"{trained.code.name} gives no PDFs to stack. Choose another code, or `direct`.")
                probabilities[here] = np.nan_to_num(np.diff(gridded(rows.grid, rows.pdf).cdf(cells[None]), axis=1))
        return z, probabilities.clip(0)


Feed = _Networks | _Codes


def feed(data: Training, code: str, folds: int) -> Feed:
    """Of a code's name or path, or of the networks if that is empty.

    With several `folds`, each object is estimated by a copy that was trained without its fold.
    """
    if not code:
        return _Networks(Posteriors.untrained(data, folds, WIDTH).trained(data, STEPS))
    found = find_code(code)
    if "filters" in found.needs and not (data.filters and data.templates):
        raise Refusal(f"{found.name} needs filter curves and templates, which these data lack.")
    fold = fold_of(data.photometry, folds, data.seed)
    parts = [data[fold != index] for index in range(folds)] if folds > 1 else [data]
    return _Codes([runner.train(found, part) for part in parts], data.grid, data.seed)
