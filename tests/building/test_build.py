import json
import stat

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import phatz
from phatz import Refusal
from phatz.building.spec_files import bundled_specs, load_spec
from support import contents, downloaded, truth_of


def test_the_same_seed_gives_the_same_challenge_on_any_threads_and_no_seed_a_new_one(phat0, tmp_path, monkeypatch):
    monkeypatch.setenv("PHATZ_THREADS", "1")
    assert contents(phatz.build("phat0", tmp_path / "same", seed=1, test=600, train=600)) == contents(phat0)
    first, second = (phatz.build("phat0", tmp_path / name, test=100, train=0) for name in "ab")
    assert not set(truth_of(first).redshift) & set(truth_of(second).redshift)
    assert [json.loads((folder / "public/challenge.json").read_text())["blind"] for folder in (first, phat0)] == [
        True,
        False,
    ]


def test_the_secret_and_the_truth_stay_in_private(tmp_path):
    folder = phatz.build("phat0", tmp_path / "blind", test=200, train=100)
    phatz.close(folder)
    secret = (folder / "private" / "secret").read_text().strip()
    assert len(bytes.fromhex(secret)) == 16
    assert stat.S_IMODE((folder / "private").stat().st_mode) == 0o700
    published = b"".join([*contents(folder / "public").values(), *contents(folder / "site").values()])
    assert secret.encode() not in published
    for z in truth_of(folder).redshift[:50]:
        assert np.float64(z).tobytes() not in published
        assert f"{z:.9f}"[:-1].encode() not in published


def test_ids_and_row_order_say_nothing_of_the_redshift(phat0):
    test, truth = pd.read_parquet(phat0 / "public" / "test.parquet"), truth_of(phat0)
    assert all(name == "id" or name.startswith(("flux_", "mag_")) for name in test)
    assert test.id.is_unique
    assert test.id.max() < 2**53
    for order in (truth.id, truth.index, truth.split == "final"):
        assert stats.spearmanr(order, truth.redshift).pvalue > 0.01
    assert (truth.split == "feedback").mean() == 0.3


def test_a_challenge_is_never_overwritten_and_an_interrupted_build_leaves_nothing(phat0, tmp_path, monkeypatch):
    with pytest.raises(Refusal, match="never overwritten"):
        phatz.build("phat0", phat0)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("phatz.hosting.founding.create_ledger", interrupt)
    with pytest.raises(KeyboardInterrupt):
        phatz.build("phat0", tmp_path / "half", test=50, train=50)
    assert not list(tmp_path.iterdir())


def test_every_bundled_spec_is_valid():
    assert [load_spec(path).name for path in bundled_specs().values()] == list(bundled_specs())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("magnitude_limt = 24", "magnitude_limt.*Did you mean 'magnitude_limit'"),
        ("bands.r.dept = 24", "bands.r.dept.*Did you mean 'depth'"),
        ("population.types.E.phi_star = -1", "population.types.E.phi_star.*greater than 0"),
        ("train.wrong_redshifts = 2", "train.wrong_redshifts"),
        ('test.size = "many"', "test.size"),
        ("redshift_range = [3, 1]", "redshift_range"),
        ('rank = "phat0.scatter"', "rank must be"),
        ('reference_band = "q"', "reference_band.*'q'"),
        ('tracks.a.bands = ["g", "q"]', "tracks.a.bands.*'q'"),
        ('bands.r.filter = "hsc2017-q"', "bands.r.filter.*Did you mean"),
        ('subsamples.a = "mag_q < 3"', "'mag_q'"),
        ("where = \"__import__('os')\"", "can call nothing"),
        ('where = "mag_r < 5"', "cuts keep under"),
        ("[bands", "TOML"),
    ],
)
def test_a_misspelt_key_or_an_impossible_value_is_refused_by_name(tmp_path, line, cause):
    (tmp_path / "a.toml").write_text(f'extends = "phat0"\n{line}\n')
    with pytest.raises(Refusal, match=cause):
        phatz.build(tmp_path / "a.toml", tmp_path / "out", test=None if "size" in line else 50, train=50)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def survey(phat0, tmp_path):
    """600 rows of 400 objects, of which 20 rows have no redshift. Some repeat by id, and some only by position."""
    rng = np.random.default_rng(0)
    table = pd.read_parquet(phat0 / "public" / "train.parquet").filter(regex="^mag.*_[gri]$|^redshift")
    which = np.arange(600) % 400
    table = table.assign(
        objid=np.where(np.arange(600) < 500, which, np.arange(600)) + 5000,
        ra=which / 50 + rng.normal(0, 1e-5, 600),
        dec=1.0,
        size=rng.random(600),
        mass=table.redshift * 2,
    )
    table.loc[300:319, "redshift"] = -99
    table.to_csv(tmp_path / "survey.csv", index=False)
    return table.assign(which=which)


def test_an_import_hides_its_source_and_keeps_repeated_observations_together(survey, tmp_path, caplog):
    caplog.set_level("INFO")
    folder = phatz.import_catalogue(tmp_path / "survey.csv", tmp_path / "mine", keep=["size"], train=0.4)
    assert "20 of 600 rows have no redshift" in caplog.text
    train, test = (pd.read_parquet(folder / "public" / f"{part}.parquet") for part in ("train", "test"))
    assert len(train) + len(test) == 580
    assert len(train) == pytest.approx(232, abs=2)
    assert [name for name in test if not name.startswith(("flux", "mag"))] == ["id", "size"]
    originals = truth_of(folder, "original-ids.parquet").merge(
        survey.drop_duplicates("objid"), left_on="original_id", right_on="objid"
    )
    parts = pd.concat(
        [train.assign(part=train.fold.astype(str)), truth_of(folder).rename(columns={"split": "part"})]
    ).merge(originals, on="id")
    assert parts.groupby("which").part.nunique().max() == 1
    assert [outcome.skipped is None for outcome in phatz.baselines(folder, ["chi2", "train-z"])] == [False, True]


@pytest.mark.parametrize("name", ["redshift", "objid"])
def test_the_redshift_and_the_id_cannot_be_kept(survey, tmp_path, name):
    with pytest.raises(Refusal, match="cannot be published"):
        phatz.import_catalogue(tmp_path / "survey.csv", tmp_path / "mine", keep=[name])


def test_an_imports_spec_takes_tracks_subsamples_and_weights(survey, tmp_path):
    first = phatz.import_catalogue(
        tmp_path / "survey.csv", tmp_path / "first", filters="cfht_megacam_g,cfht_megacam_r,cfht_megacam_i"
    )
    survey.query("mag_r > 23").filter(like="mag").to_csv(tmp_path / "target.csv", index=False)
    extra = (
        'subsamples.heavy = "mass > 1"\ntracks = { all = {}, two.bands = ["g", "r"], shallow.deeper = -2 }\n'
        'test.weight_to = "target.csv"\n'
    )
    (tmp_path / "edited.toml").write_text(extra + (first / "private" / "spec.toml").read_text())
    folder = phatz.build(tmp_path / "edited.toml", tmp_path / "second", seed=1)
    truth = truth_of(folder)
    assert np.average(truth.mag_r, weights=truth.weight) > truth.mag_r.mean() + 0.3
    deep, shallow = (pd.read_parquet(folder / "public" / name) for name in ("test.parquet", "test-shallow.parquet"))
    assert shallow.flux_err_r.median() / deep.flux_err_r.median() == pytest.approx(6.3, rel=0.2)
    assert "mass" not in deep
    assert phatz.validate(phatz.run("chi2", folder, tmp_path / "a.csv", track="two"), folder, track="two").missing == 0


@pytest.mark.parametrize(
    ("name", "options", "bands"),
    [
        ("PhotoZML/DESchool/PhotoZtutorial/data_trim.fits.gz", {"redshift": "ZHELIO"}, 6),
        ("JWST-ML-Galaxy-Photo-Z/all_with_z_spec_filtered.ascii", {"redshift": "zspec", "unit": "uJy"}, 11),
        ("rail_base/src/rail/examples_data/testdata/test_dc2_validation_9816.hdf5", {}, 6),
    ],
)
def test_real_catalogues_import_with_nothing_but_their_photometry(tmp_path, name, options, bands):
    folder = phatz.import_catalogue(downloaded(name), tmp_path / "real", **options)
    test = pd.read_parquet(folder / "public" / "test.parquet")
    assert len(test.columns) == 1 + 4 * bands
    assert not set(test.id) & set(truth_of(folder, "original-ids.parquet").original_id)
    assert 19 < test.filter(regex="^mag_(?!err)").median().median() < 26
