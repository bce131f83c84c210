"""The model that version 0.2.0 wrote must open whole in every later version. Never regenerate it."""

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz.running.model import ModelFile
from support import ROOT

STORED = ROOT / "tests" / "stored" / "0.2.0"


def test_it_has_all_that_it_was_trained_with():
    stored = ModelFile(STORED / "knn.phatz")
    data = stored.training
    assert (stored.code(None).name, stored.ebv, data.seed, data.reference) == ("knn", "ebv", 7, 1)
    assert (len(data), data.photometry.bands, len(data.templates)) == (62, ("g", "r", "i"), 8)
    sums = (data.redshift.sum(), data.weight.sum(), np.nansum(data.photometry.flux))
    assert sums == pytest.approx((59.915, 84.1, 896.42909))
    assert [curve.centre for curve in data.filters] == pytest.approx([4773.4, 6199.1, 7675.0], abs=0.1)
    assert set(data.photometry.columns["field"]) == {"A", "B"}
    np.testing.assert_allclose(data.grid, np.linspace(0, 5, 51))


def test_it_is_applied_and_knows_its_objects_by_position():
    survey = pd.read_csv(STORED / "survey.csv")
    result = phatz.apply(STORED / "knn.phatz", survey.assign(mag_g=survey.mag_g + 0.05))
    assert list(result.id) == list(survey.id)
    assert list(result.in_training) == list(survey.ra < 150.8)
    assert np.median(np.abs(result.z_phot - survey.redshift)) < 0.15
