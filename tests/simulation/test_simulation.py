from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor

import phatz
from phatz.building.ingredients import Ingredients
from phatz.building.simulated import Simulation
from phatz.building.spec_files import find_spec, load_spec
from phatz.photometry.grid import model_fluxes
from phatz.photometry.magnitudes import POGSON, to_flux
from phatz.simulation.noise import Noise
from phatz.simulation.posterior import posterior, posterior_grid
from support import truth_of


@pytest.fixture(scope="module")
def ingredients():
    return Ingredients(load_spec(find_spec("phat0")), Path())


@pytest.fixture(scope="module")
def sky(ingredients):
    return Simulation(ingredients, "secret").sky("")


def test_the_noise_follows_the_papers_formula_and_is_held_where_it_would_explode():
    noise, m = Noise(np.array([np.nan]), np.array([26.0]), floor=0), np.array([[20], [26], [27], [27.19], [35]])
    sigma = noise.sigma(to_flux(m))[:, 0]
    assert (POGSON * sigma / to_flux(m)[:, 0])[:3] == pytest.approx(
        [0.2 * 10**-1.8, 0.2, 0.2 / 2.72 * np.exp(10**0.22)], rel=1e-3
    )
    assert sigma[4] == pytest.approx(sigma[3]) == pytest.approx(noise.sigma(np.array([[-1.0]])).item())


def test_phat0_resembles_the_original(sky):
    galaxies = sky.draw(80_000, np.random.default_rng(0))
    z = galaxies.columns["redshift"]
    assert np.quantile(z, [0.25, 0.5, 0.75]) == pytest.approx([0.24, 0.40, 0.58], abs=0.02)
    assert np.median(galaxies.named("mag_r")) == pytest.approx(23.13, abs=0.1)
    assert 0.0005 < (z > 1.5).mean() < 0.002
    assert np.bincount(galaxies.columns["type"]) / len(z) == pytest.approx(
        [0.07, 0.17, 0.08, 0.30, 0.19, 0.19], abs=0.01
    )
    assert len(np.unique(z)) == len(z)
    assert galaxies.named("mag_r").max() < 24


def test_pulls_are_unit_normal_with_errors_quoted_from_the_observed_flux(sky):
    rng = np.random.default_rng(1)
    true = sky.draw(40_000, rng, noisy=False).flux
    observed = sky.noise.observe(true, rng)
    pulls = (observed - true) / sky.noise.sigma(observed)
    assert pulls.std(axis=0) == pytest.approx(1, abs=0.03)
    assert pulls.mean(axis=0) == pytest.approx(0, abs=0.05)


def test_interpolated_fluxes_equal_direct_integration(sky, ingredients):
    galaxies = sky.draw(300, np.random.default_rng(2), noisy=False)
    direct = model_fluxes(
        ingredients.population().seds, list(ingredients.filters().values()), galaxies.columns["redshift"]
    )
    direct = direct[galaxies.columns["type"], np.arange(len(galaxies))]
    np.testing.assert_allclose(galaxies.flux / galaxies.flux[:, 2:3], direct / direct[:, 2:3], rtol=5e-4)


def test_the_exact_posterior_is_calibrated(sky):
    galaxies = sky.draw(2500, np.random.default_rng(3))
    galaxies = replace(galaxies, error=sky.noise.sigma(galaxies.flux))
    pdf = np.concatenate([posterior(sky, galaxies[start : start + 100]) for start in range(0, len(galaxies), 100)])
    scores = phatz.score(pdf, galaxies.columns["redshift"], grid=posterior_grid(sky)).iloc[0]
    assert scores["pdf.pit_ks"] < 1.63 / len(pdf) ** 0.5


def test_a_population_with_no_luminosity_function_is_even(ingredients):
    spec = ingredients.spec
    even = replace(
        ingredients, spec=spec.model_copy(update={"population": spec.population.model_copy(update={"even": True})})
    )
    galaxies = Simulation(even, "secret").sky("").draw(5000, np.random.default_rng(4), noisy=False)
    assert stats.kstest(galaxies.columns["redshift"], stats.uniform(0, 4).cdf).pvalue > 0.01


@pytest.fixture(scope="module")
def hsc(tmp_path_factory):
    spec = tmp_path_factory.mktemp("spec") / "hsc.toml"
    spec.write_text('extends = "hsc"\ntracks = { wide-best.seeing = 0.7, wide-worst.seeing = 0.7 }\n')
    return phatz.build(spec, spec.parent / "hsc", seed=1, test=12_000, train=12_000)


def test_weights_bring_hscs_training_set_to_its_test_set(hsc):
    train, test = (pd.read_parquet(hsc / "public" / f"{part}.parquet") for part in ("train", "test"))

    def distance(weight):
        largest = 0
        for column in ("mag_g", "mag_i", "mag_y", "mag_g - mag_r", "mag_r - mag_i", "mag_i - mag_z", "mag_z - mag_y"):
            ours, theirs = train.eval(column).dropna().sort_values(), np.sort(test.eval(column).dropna())
            cumulative = weight[ours.index].cumsum() / weight[ours.index].sum()
            largest = max(largest, np.abs(cumulative - np.searchsorted(theirs, ours) / len(theirs)).max())
        return largest

    assert distance(train.weight) < distance(0 * train.weight + 1) / 3
    assert train.eval("mag_r - mag_i").median() < test.eval("mag_r - mag_i").median() + 0.1
    assert sorted(set(train.fold)) == [0, 1, 2, 3, 4]


def test_tracks_of_different_depth_have_different_objects(hsc):
    wide, deep = truth_of(hsc), truth_of(hsc, "truth-ultradeep.parquet")
    assert not set(wide.id) & set(deep.id)
    assert not set(wide.redshift) & set(deep.redshift)


@pytest.mark.parametrize("name", ["phat0", "hsc"])
def test_ids_row_order_and_errors_tell_a_learner_nothing_more(name, hsc, tmp_path):
    folder = hsc if name == "hsc" else phatz.build(name, tmp_path / name, seed=2, test=12_000, train=0)
    test = pd.read_parquet(folder / "public" / "test.parquet").assign(row=lambda frame: frame.index)
    z = truth_of(folder).set_index("id").redshift[test.id].to_numpy()
    fluxes = np.arcsinh(test.filter(regex="^flux_(?!err)") / 0.05)
    fluxes = np.c_[fluxes, np.diff(fluxes, axis=1)]

    def error(x, fold):
        held = test.row % 5 == fold
        learner = HistGradientBoostingRegressor(loss="absolute_error", max_iter=40, max_features=0.5, random_state=fold)
        return np.mean(np.abs(learner.fit(x[~held], z[~held]).predict(x[held]) - z[held]) / (1 + z[held]))

    # Fold by fold, since two fits differ by more than the objects of one fold would suggest.
    everything = np.c_[fluxes, test.filter(regex="^flux_err|^id$|^row$")]
    errors = [[error(x, fold) for fold in range(5)] for x in (everything, fluxes)]
    print(name, np.mean(errors, axis=1))
    assert stats.ttest_rel(*errors, alternative="less").pvalue > 0.01


@pytest.mark.parametrize("name", ["phat0", "phat1", "hsc"])
def test_quoted_errors_follow_from_the_published_fluxes_alone(name):
    ingredients = Ingredients(load_spec(find_spec(name), test=300), Path())
    galaxies = next(Simulation(ingredients, "secret").objects("", "test"))
    np.testing.assert_array_equal(galaxies.error, ingredients.noise(list(galaxies.bands), "").sigma(galaxies.flux))
