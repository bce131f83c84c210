import numpy as np
import pandas as pd
import pytest
from scipy import stats

import phatz
from phatz.errors import Refusal
from phatz.galaxies.likelihood import to_ratio
from phatz.galaxies.model import MODES
from phatz.photometry.filters import load_filter
from phatz.public import Public
from phatz.simulation.learned import LearnedGalaxies, LearnedSky, student_widths
from phatz.simulation.noise import Noise
from phatz.simulation.universe import Universe


@pytest.fixture(scope="module")
def universe():
    return Universe.published({band: load_filter(f"lsst2023-{band}") for band in "ugrizy"})


def drawn(universe, even=False):
    sky = LearnedSky(universe, Noise(np.full(6, 27.0), np.full(6, np.nan)), 3, 24.0, [0, 4], even)
    return sky.draw(20_000, np.random.default_rng(0))


def test_the_kernel_gives_the_fluxes_of_its_plain_twin(universe):
    galaxies = LearnedGalaxies(universe, 3, [0, 4])
    table = galaxies.table
    kind = np.arange(32)
    node = np.arange(32) * 7
    flux, _ = galaxies.fluxes(kind, table.z[node] + 1e-12, np.full(32, 2.0), np.random.default_rng(1))
    rng = np.random.default_rng(1)
    deviates = rng.standard_normal((32, MODES + 6), np.float32) * student_widths(32, rng)[:, None]
    modes = table.modes[node, kind, :, 1:]
    t = np.einsum("nbm,nm->nb", modes - modes[:, 3:4], deviates[:, :MODES])
    plain = table.mean[node, kind] * to_ratio(t + np.sqrt(table.floor[node, kind]) * deviates[:, MODES:])
    np.testing.assert_allclose(flux, 2 * plain / plain[:, 3:4], rtol=1e-4)


def test_redshifts_follow_the_luminosity_functions_and_masses_are_those_of_galaxies(universe):
    galaxies = drawn(universe)
    z = np.linspace(0.002, 4, 400)
    table = universe.model.tabulated(list(universe.filters.values()), z)
    cumulative = np.exp(table.log_counts(3, np.arange(14.05, 24, 0.1))).sum(axis=(0, 2)).cumsum()
    assert stats.kstest(galaxies.columns["redshift"], lambda x: np.interp(x, z, cumulative / cumulative[-1]))[0] < 0.015
    assert galaxies.named("mag_i").max() < 24
    assert 9.2 < np.median(galaxies.columns["log_mass"]) < 10.2
    assert np.quantile(galaxies.columns["log_mass"], 0.99) < 11.8
    assert stats.kstest(drawn(universe, even=True).columns["redshift"], stats.uniform(0, 4).cdf).pvalue > 0.01


def test_a_universe_follows_from_its_secret_and_moves_colours_by_hundredths_of_a_magnitude(universe):
    def colours(universe):
        return np.nanmedian(np.diff(drawn(universe).magnitude, axis=1), axis=0)

    one, same, other = (colours(universe.moved(secret)) for secret in "aab")
    np.testing.assert_array_equal(one, same)
    assert 0.02 < np.std(one - other) < 0.3


def build(tmp_path, text, name="built", **options):
    (tmp_path / "spec.toml").write_text(text)
    return phatz.build(tmp_path / "spec.toml", tmp_path / name, **{"test": 50, "train": 0, **options})


def test_a_universe_is_not_published(tmp_path):
    one, other = (Public(build(tmp_path, 'extends = "phat1"', str(seed), seed=seed)) for seed in (1, 2))
    assert one.manifest.population == "sky"
    curves = [{k: v for k, v in each.manifest.checksums.items() if "/" in k} for each in (one, other)]
    assert curves[0] == curves[1]


def test_roman_has_its_filters_at_the_wavelengths_in_their_names():
    for name in (62, 87, 106, 129, 146, 158, 184, 213):
        assert load_filter(f"roman_wfi_f{name:03}").centre == pytest.approx(100 * name, rel=0.05)


def test_a_spec_that_extends_hsc_with_types_is_told_how_to_go_on(tmp_path):
    text = 'extends = "hsc"\npopulation.types.spiral.dust = 0.1\n'
    with pytest.raises(Refusal, match=r'population\.preset = "realistic"'):
        build(tmp_path, text)
    folder = build(tmp_path, text + 'population.preset = "realistic"\n')
    assert pd.read_parquet(folder / "private/truth.parquet").type.max() <= 3
    assert Public(folder).manifest.population is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "phat0"\npopulation.universe = true', "can have a universe"),
        ('extends = "hsc"\nbands.w3 = { filter = "wise2010-W3", depth = 20.0 }', "bands.w3: the sky population ends"),
    ],
)
def test_what_the_model_cannot_do_is_refused(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        build(tmp_path, text)
