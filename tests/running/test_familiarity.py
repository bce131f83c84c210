from dataclasses import replace

import numpy as np
import pytest

from phatz import Photometry
from phatz.catalogues.positions import DEC, RA
from phatz.photometry.magnitudes import to_flux
from phatz.public import Public
from phatz.running.familiarity import BRIGHTNESS_SCALE, Familiarity, _measure


@pytest.fixture(scope="module")
def sets(phat0):
    public = Public(phat0)
    parts = (public.whole(part, public.manifest.tracks[0]) for part in ("train", "test"))
    return [part.in_bands(part.bands[:5]) for part in parts]


def test_a_training_object_is_known_by_its_rounded_photometry_and_never_by_its_id(sets):
    train, test = sets
    familiarity = Familiarity(train, 2)
    rounded = np.where(train.flux > 0, to_flux(train.magnitude.round(2)), train.flux)
    assert familiarity.columns(replace(train, ids=test.ids, flux=rounded))["in_training"].all()
    assert not familiarity.columns(replace(test, ids=train.ids))["in_training"].any()


def test_a_training_object_is_known_by_its_position_whatever_its_photometry(sets):
    train, test = sets
    dec = np.linspace(-80, 80, len(train))
    familiarity = Familiarity(replace(train, columns={RA: np.full(len(dec), 359.99999), DEC: dec}), 2)
    arcseconds = np.resize([0.8, 1.2, np.nan], len(dec))
    observed_again = replace(test, columns={RA: np.full(len(dec), 0.00001), DEC: dec + arcseconds / 3600})
    np.testing.assert_array_equal(familiarity.columns(observed_again)["in_training"], arcseconds < 1)


def test_nine_in_ten_objects_with_random_magnitudes_are_more_novel_than_99_percent_of_real_ones(sets):
    train, test = sets
    familiarity = Familiarity(train, 2)
    edge = np.nanquantile(familiarity.columns(test)["novelty"], 0.99)
    flux = to_flux(np.random.default_rng(0).uniform(20, 26, test.flux.shape))
    random = familiarity.columns(Photometry.cleaned(test.ids, test.bands, flux, test.error))
    assert 0.7 < edge < 1.4
    assert (random["novelty"] > edge).mean() > 0.9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("objects", "bands"), [(1, 5), (2, 1), (7, 2)])
def test_the_smallest_training_set_will_do(sets, objects, bands):
    train, test = (part.in_bands(part.bands[-bands:]) for part in sets)
    nowhere = {RA: np.full(objects, np.nan), DEC: np.full(objects, np.nan)}
    train = replace(train[:objects], columns=nowhere)
    familiarity = Familiarity(train, 0)
    assert familiarity.columns(train)["in_training"].all()
    assert familiarity.columns(test)["in_training"].mean() < 0.1


def test_missing_bands_do_not_make_an_object_novel_and_no_data_has_no_novelty(sets):
    train, test = sets
    flux = test.flux * [1, np.nan, 1, np.nan, 1]
    flux[0] = np.nan
    novelty = Familiarity(train, 2).columns(Photometry.cleaned(test.ids, test.bands, flux, test.error))["novelty"]
    assert np.isnan(novelty[0])
    assert (novelty[1:] > 1).mean() < 0.03


def test_the_kernels_distances_equal_a_plain_fit_of_the_brightness():
    rng = np.random.default_rng(0)
    known = rng.normal(23, 1, (30, 5))
    magnitudes = np.r_[known[:1], rng.normal(23, 1, (19, 5))]
    weights = rng.uniform(10, 400, (20, 5)) * (rng.random((20, 5)) < 0.8)
    rows = np.tile(np.arange(8), (20, 1))
    found = np.empty(rows.shape)
    _measure(magnitudes, weights, known, rows, 0.001, found)

    differences = magnitudes[:, None] - known[rows]
    precision = weights.sum(axis=1, keepdims=True) + BRIGHTNESS_SCALE**-2
    shifts = (weights[:, None] * differences).sum(axis=2) / precision
    chi2 = (weights[:, None] * (differences - shifts[:, :, None]) ** 2).sum(axis=2) + (shifts / BRIGHTNESS_SCALE) ** 2
    expected = np.sqrt(chi2 / (weights > 0).sum(axis=1, keepdims=True))
    expected[0, 0] = np.inf
    np.testing.assert_allclose(found, expected, rtol=1e-9)
