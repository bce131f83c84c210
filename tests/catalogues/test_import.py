"""What `import` makes of a catalogue."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import phatz
from layouts import survey
from phatz import Refusal
from support import command, truth_of

ROWS = 160


def imported(table, folder, *options):
    table.to_csv(folder / "survey.csv", index=False)
    command("import", folder / "survey.csv", folder / "made", "--seed", 1, *options)
    return folder / "made"


def estimates_and_scores(table):
    """Of the test set, and of the whole table through --catalogue."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        made = imported(table, folder)
        test = phatz.run("polynomial", made, folder / "test.csv")
        whole = phatz.run("polynomial", made, folder / "whole.csv", catalogue=folder / "survey.csv")
        loss = phatz.score(test, made / "private" / "truth.parquet")["hsc.loss"].item()
        return pd.read_csv(test).z_phot.tolist(), pd.read_csv(whole).z_phot.tolist(), loss


@pytest.fixture(scope="module")
def clean():
    return estimates_and_scores(survey("u g teal r z", rows=ROWS))


OTHERS = {
    ("A_IMAGE", "ERRA_IMAGE"): (15, 25),
    ("e1", "e1_err"): (-0.5, 0.5),
    ("ra", "ra_err"): (20, 24),
    ("dec", "dec_err"): (20, 24),
    ("x", "x_err"): (0, 4000),
    ("y", "y_err"): (0, 4000),
    ("flux_radius_r", "flux_radius_err_r"): (1, 9),
    ("log_mass", "log_mass_err"): (9, 12),
    ("M_star", "M_star_err"): (9, 12),
    ("flag_g", "flag_r"): (0, 4),
    ("concentration", "concentration_err"): (2, 5),
}


@settings(max_examples=10)
@given(
    st.sampled_from([("mag_{}", "mag_err_{}"), ("{}", "{}_err")]),
    st.sets(st.sampled_from(list(OTHERS))),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.integers(0, 99),
)
def test_order_case_and_other_columns_change_no_estimate_and_no_score(clean, form, others, case, seed):
    rng = np.random.default_rng(seed)
    table = survey("u g teal r z", *form, rows=ROWS)
    for value, error in sorted(others):
        table[value] = rng.uniform(*OTHERS[value, error], ROWS)
        table[error] = 0.05
    assert estimates_and_scores(table[rng.permutation(table.columns)].rename(columns=case)) == clean


def sets_of(made):
    originals = truth_of(made, "original-ids.parquet").set_index("id").original_id
    return [set(originals[pd.read_parquet(made / "public" / f"{part}.parquet").id]) for part in ("train", "test")]


@pytest.mark.parametrize(
    "names", [("RA_ICRS", "DE_ICRS"), ("raStack", "decStack"), ("X_WORLD", "Y_WORLD"), ("hms", "dms"), ("p", "q")]
)
def test_repeated_observations_stay_together_under_any_name_for_positions(tmp_path, names):
    place = np.arange(80) // 2
    ra, dec = 30 + place / 100, -5 + np.arange(80) % 2 * 1e-4
    if names == ("hms", "dms"):
        names, ra, dec = ("RA_hms", "DEC_hms"), [f"02:{n:02}:10.5" for n in place], "-05:10:20"
    table = survey().assign(ra_field=30.0, dec_field=-5.0, **dict(zip(names, (ra, dec), strict=True)))
    train, test = sets_of(imported(table, tmp_path, *(["--position", "p,q"] if names[0] == "p" else [])))
    assert len(train) == len(test) == 40
    assert not {id // 2 for id in train} & {id // 2 for id in test}


def test_an_id_that_each_tile_uses_again_joins_no_distant_objects(tmp_path, caplog):
    caplog.set_level("INFO")
    imported(survey().assign(id=np.arange(80) % 4, ra=np.linspace(10, 90, 80), dec=2.0), tmp_path)
    assert "No repeated observations" in caplog.text


def test_only_the_training_file_may_have_positions(tmp_path, caplog):
    caplog.set_level("INFO")
    train = survey(seed=1).assign(id=np.arange(80), ra=np.linspace(10, 11, 80), dec=2.0)
    train.to_csv(tmp_path / "train.csv", index=False)
    assert list(map(len, sets_of(imported(survey(), tmp_path, "--train", tmp_path / "train.csv")))) == [80, 80]
    assert "No repeated observations were found" in caplog.text
    assert "No positions were found in some of the files" in caplog.text


@pytest.mark.parametrize(
    "leak",
    [
        lambda z: z.round(2),
        lambda z: 43 + 5 * np.log10(z),
        lambda z: np.where(np.arange(80) % 3, 0.7 * z[::-1], z),
        lambda z: np.where(np.arange(80) % 2, -99, 1 / (1 + z)),
    ],
)
def test_a_kept_column_that_gives_the_redshift_away_is_refused(tmp_path, leak):
    table = survey()
    with pytest.raises(Refusal, match="'extra' gives the redshift away"):
        imported(table.assign(extra=leak(table.z_spec.to_numpy())), tmp_path, "--keep", "extra")
    assert not (tmp_path / "made").exists()


def test_placeholder_redshifts_are_left_out_and_a_dotted_column_can_be_cut_on(tmp_path, caplog):
    caplog.set_level("INFO")
    table = survey().rename(columns={"z_spec": "spec.z"}).assign(**{"spec.q": np.arange(80) % 2})
    table.loc[:19, "spec.z"] = 0
    made = imported(table, tmp_path, "--redshift", "spec.z", "--where", "spec.q > 0")
    assert set.union(*sets_of(made)) == set(range(121, 180, 2))
    assert "20 rows with the placeholder redshift 0" in caplog.text


def test_the_spec_of_an_import_builds_the_same_challenge(tmp_path):
    table = survey("g r Ks").assign(dust=0.05)
    table.loc[:9, "mag_g"] = 99
    table.loc[:9, "mag_r"] = np.nan
    options = "--not-observed 99 --not-detected nan --vega Ks=1.85 --ebv dust --id none --position none"
    made = imported(table, tmp_path, *options.split(), "--filters", "twomass-Ks,hsc2017-r,hsc2017-g")
    again = phatz.build(made / "private" / "spec.toml", tmp_path / "again", seed=1)
    test = pd.read_parquet(made / "public" / "test.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(again / "public" / "test.parquet"), test)
    assert test.flux_g.isna().any()
    assert (test.flux_r == 0).equals(test.flux_g.isna())
    rows = truth_of(made, "original-ids.parquet").set_index("id").original_id[test.id] - 1
    np.testing.assert_allclose(test.mag_Ks, table.mag_Ks[rows] + 1.85 - 0.05 * 0.35, atol=0.002)
