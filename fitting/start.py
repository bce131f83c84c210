"""Where the fit starts, and so what the model falls back on where the catalogues say nothing: physical templates.

Each galaxy with ultraviolet to infrared bands is fitted at its redshift with EAZY's `sfhz` templates. The components
start as clusters of those fits, and their modes as each cluster's principal components.
"""

import numpy as np
from astropy.io import fits
from scipy.optimize import nnls
from sklearn.cluster import KMeans

from phatz.arrays import Floats
from phatz.catalogues.downloads import fetch, registry
from phatz.galaxies.abundance import AGN
from phatz.galaxies.cells import V_BAND, WAVELENGTHS, on_cells, responses
from phatz.galaxies.likelihood import Measured
from phatz.galaxies.model import COMPONENTS, MODES
from phatz.photometry.dust import smc
from phatz.photometry.seds import Sed, quasar, stellar_populations
from surveys import Survey

FOLDER = "eazy-photoz/templates/sfhz/"
#: The templates that evolve are given at ln(1 + z) = 0, 0.2, ... 2.6.
EPOCHS, EPOCH_STEP = 14, 0.2
#: A survey with fewer bands leaves too much of each SED to chance.
FEWEST_BANDS = 9
#: Spreads a fit over the templates that the data cannot tell apart.
RIDGE = 1.5
#: How much each wavelength counts in the clustering: most where the catalogues have data.
ATTENTION = np.interp(np.log(WAVELENGTHS), np.log([950, 1300, 3000, 8000, 2e4, 5e4]), [0, 0.4, 1, 1, 0.4, 0.03])


def starting_components(surveys: list[Survey], seed: int) -> tuple[Floats, Floats]:
    """ln f_ν (components, wavelengths), and modes (components, modes, wavelengths)."""
    templates = np.array([_template(name) for name in registry() if name.startswith(FOLDER) and "agn" not in name])
    wide = [survey for survey in surveys if len(survey.filters) >= FEWEST_BANDS]
    seds = _logarithm(np.concatenate([_fitted(survey, templates) for survey in wide]))
    # Distant galaxies are few, and have more redshifts to cover.
    weight = 1 + np.concatenate([survey.redshift for survey in wide]).clip(max=6)
    clusters = KMeans(COMPONENTS - AGN, n_init=2, random_state=seed).fit(seds * ATTENTION, sample_weight=weight)
    groups = [seds[clusters.labels_ == label] for label in range(COMPONENTS - AGN)]
    ultraviolet = np.searchsorted(WAVELENGTHS, 2800)
    groups.sort(key=lambda group: group[:, ultraviolet].mean())
    groups += _active(np.random.default_rng(seed))
    return np.array([group.mean(axis=0) for group in groups]), np.array([_principal(group) for group in groups])


def _template(name: str) -> Floats:
    """(epochs, wavelengths)"""
    table = fits.getdata(fetch(registry()[name]))
    wavelength = table["wave"].astype(float)
    columns = table["flux"].astype(float).reshape(len(wavelength), -1).T
    return np.broadcast_to([on_cells(Sed(name, wavelength, flux)) for flux in columns], (EPOCHS, len(WAVELENGTHS)))


def _fitted(survey: Survey, templates: Floats) -> Floats:
    objects = Measured.of(survey.objects, survey.reference)
    weights = objects.seen / np.hypot(objects.error, 0.07 * objects.flux)
    epochs = np.rint(np.log1p(survey.redshift) / EPOCH_STEP).astype(int).clip(max=EPOCHS - 1)
    seds = []
    for row, response in enumerate(responses(survey.filters, survey.redshift)):
        basis = templates[:, epochs[row]]
        design = response @ basis.T * weights[row, :, None]
        target = objects.flux[row] * weights[row]
        light = nnls(design, target)[0].sum()
        if light > 0:
            ridge = RIDGE / light * np.eye(len(basis))
            shares = nnls(np.r_[design, ridge], np.r_[target, np.zeros(len(basis))])[0]
        else:
            shares = np.ones(len(basis))
        seds.append(shares @ basis)
    return np.array(seds)


def _active(rng: np.random.Generator) -> list[Floats]:
    """Two families of AGN: blue quasars, and reddened ones in brighter hosts."""
    hosts = np.array([on_cells(sed) for sed in stellar_populations()[3:]])
    families = []
    for dust, host_light in ((0.03, 0.2), (0.15, 1.0)):
        nuclei = np.array([on_cells(quasar().reddened(excess, smc)) for excess in rng.exponential(dust, 100)])
        tilt = (WAVELENGTHS / 5500) ** rng.normal(0, 0.2, (100, 1))
        families.append(_logarithm(nuclei * tilt + rng.exponential(host_light / 2, (100, 2)) @ hosts))
    return families


def _logarithm(seds: Floats) -> Floats:
    return np.log(seds / seds[:, V_BAND].mean(axis=1, keepdims=True) + 1e-4)


def _principal(group: Floats) -> Floats:
    offsets = group - group.mean(axis=0)
    weights = np.linalg.svd(offsets * ATTENTION, full_matrices=False)[0][:, :MODES]
    modes = np.zeros((MODES, len(WAVELENGTHS)))
    modes[: weights.shape[1]] = weights.T @ offsets / np.sqrt(len(group))
    return modes
