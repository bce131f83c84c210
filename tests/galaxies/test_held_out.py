"""No bundled challenge tests a code on an object that the model was fitted to."""

import sys

import pandas as pd
import pytest

import phatz
from phatz.catalogues.downloads import registry
from support import ROOT, downloaded

#: How many galaxies the bundled model was fitted to, and the sum of their redshifts. If these change, fit it again.
FITTED = {"deep2": (4348, 3151), "zcosmos": (4841, 2477), "jwst": (2776, 5683)}


@pytest.fixture(scope="module")
def fitted():
    for name in registry():
        if name.startswith(("PhotoZML", "JWST", "photoz_template_learning", "eazy-photoz/templates/fsps_full")):
            downloaded(name)
    sys.path.append(str(ROOT / "fitting"))
    from surveys import load_surveys

    return {survey.name: survey for survey in load_surveys()}


@pytest.mark.parametrize("name", FITTED)
def test_whatever_the_secret_and_the_split_no_test_object_was_fitted(name, fitted, tmp_path):
    survey = fitted[name]
    assert (len(survey.redshift), round(survey.redshift.sum())) == FITTED[name]
    spec = tmp_path / "spec.toml"
    spec.write_text(f'extends = "{name}"\ntrain.fraction = 0.1\n')
    folder = phatz.build(spec, tmp_path / "built")
    original = pd.read_parquet(folder / "private/original-ids.parquet").set_index("id").original_id
    test = original[pd.read_parquet(folder / "public/test.parquet").id]
    assert len(test) > 0.9 * len(survey.redshift)
    assert not set(test) & set(survey.objects.ids)


def test_zcosmoss_tracks_share_a_test_set_that_neither_trains_on(fitted, tmp_path):
    folder = phatz.build("zcosmos", tmp_path / "built", seed=1)
    original = pd.read_parquet(folder / "private/original-ids.parquet").set_index("id").original_id
    test, secure, insecure = (
        set(original[pd.read_parquet(folder / f"public/{part}.parquet").id])
        for part in ("test", "train", "train.insecure")
    )
    assert secure < insecure
    assert len(insecure) > 1.3 * len(secure)
    assert not test & insecure
