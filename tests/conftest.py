import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

import phatz

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def phat0(tmp_path_factory):
    """Small, and shared: no test may change it."""
    return phatz.build("phat0", tmp_path_factory.mktemp("built") / "phat0", seed=1, test=600, train=600)


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """With no training set and no noise limit, so that its site is quick to write."""
    spec = tmp_path_factory.mktemp("spec") / "plain.toml"
    spec.write_text('extends = "phat0"\nnoise.unquoted = 0.01\nsubsamples.few = "redshift > 1.1"\n')
    return phatz.build(spec, tmp_path_factory.mktemp("built") / "plain", seed=1, test=1000, train=0)


@pytest.fixture
def challenge(plain, tmp_path):
    """A copy to change."""
    return shutil.copytree(plain, tmp_path / "challenge")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-component-update"]
        )
