import csv
import json
import re
import shutil
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

import phatz
from phatz import Refusal
from phatz.figures.entry_charts import ENTRY_CHARTS
from support import GRID, entry, gaussian_pdfs

NAMES = ["<script>alert(1)</script>", "=1+1", "../x", "李", "$\\oops$ & _"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "two.toml").write_text(
        'extends = "phat0"\nsubsamples.near = "redshift < 0.4"\n'
        'tracks = { all-bands = {}, optical.bands = ["g", "r", "i"] }\n'
    )
    challenge = phatz.build(folder / "two.toml", folder / "challenge", seed=1, test=500, train=100)
    for index, name in enumerate(NAMES):
        phatz.submit(
            challenge,
            entry(challenge, folder / "a.csv", [0.02, 0.02, 0.04, 0.08, 0.2][index], seed=index),
            team=name,
            entry=name,
        )
    phatz.close(challenge)
    return challenge / "site"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-component-update"]
        )


@pytest.fixture
def page(browser):
    """Fails on any console error, dialog, failed request, or request that leaves the folder."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    for event in ("pageerror", "dialog", "requestfailed"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def entries(page):
    return page.locator("#standings tr:not(.aside) th").all_inner_texts()


def test_the_board_sorts_switches_and_links_by_keyboard(site, page):
    page.goto((site / "index.html").as_uri())
    ranked = entries(page)
    assert sorted(ranked) == sorted(f"{name} / {name}" for name in NAMES)
    assert "cannot tell it apart" in page.inner_text(".verdict")
    assert "noise limit" in page.inner_text("#standings tr:first-child")
    for expected in (ranked, ranked[::-1]):
        page.get_by_label("Sort by hsc.loss").press("Enter")
        assert entries(page) == expected
    assert not page.get_by_role("link", name="scatter").count()
    page.get_by_label("hsc", exact=True).press("ArrowRight")
    page.get_by_role("link", name="scatter").press("Enter")
    page.wait_for_url("**/metrics.html#phat0.scatter")
    assert "Standard deviation" in page.inner_text(":target")
    page.goto((site / "index.html").as_uri())
    page.get_by_role("link", name="optical").click()
    assert page.inner_text("h1") == "No entries yet"
    page.get_by_role("link", name="PDFs").click()
    assert "train-z" in page.inner_text("#standings")


def test_every_page_fits_a_phone_and_every_link_leads_somewhere(site, page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), path
        for address in re.findall(r'(?:href|src)="(?!data:)([^"#]+)', path.read_text("utf-8")):
            assert (path.parent / address).is_file()


def test_the_board_reads_and_switches_family_without_javascript(site, browser):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto((site / "index.html").as_uri())
    page.get_by_text("lsst", exact=True).click()
    assert page.get_by_role("link", name="sigma_iqr").is_visible()
    assert len(entries(page)) == len(NAMES)


def test_names_stay_text_in_downloads_figures_and_file_names(site):
    with (site / "scores.csv").open(encoding="utf-8") as file:
        assert {row["team"] for row in csv.DictReader(file)} == {*NAMES, "'=1+1", "reference"} - {"=1+1"}
    assert {record["entry"] for record in json.loads((site / "scores.json").read_text("utf-8"))} >= set(NAMES)
    figure = ElementTree.parse(site / "figures/compare-1/ranks.svg")
    assert not figure.findall(".//{*}script")
    assert "李 / 李" in [text.text for text in figure.findall(".//{*}text")]
    assert all(re.fullmatch(r"[\w.-]+", path.name, re.ASCII) for path in site.parent.rglob("*"))


def test_a_report_compares_files_in_pairs_and_touches_no_other_file(tmp_path):
    (sharp, truth), (blunt, _) = gaussian_pdfs(400), gaussian_pdfs(400, widen=3)
    truth["mag_i"] = np.linspace(22, 24, 400)
    (tmp_path / "notes.txt").write_text("mine")
    phatz.score({"a_1": sharp, "b%": blunt}, truth, grid=GRID, magnitude="mag_i", report=tmp_path)
    with (tmp_path / "pairs.csv").open() as file:
        assert [(row["metric"], row["distinct"]) for row in csv.DictReader(file)] == [
            ("hsc.loss", "False"),
            ("pdf.crps", "True"),
        ]
    assert {path.stem for path in (tmp_path / "entries/1").glob("*.pdf")} == set(ENTRY_CHARTS)
    assert r"b\%" in (tmp_path / "scores.tex").read_text()
    phatz.score({"id": truth.id, "z_phot": truth.redshift}, truth, report=tmp_path)
    assert not (tmp_path / "entries/2").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (tmp_path / "files.json").unlink()
    with pytest.raises(Refusal, match="not from an earlier report"):
        phatz.score(truth.redshift + 0.1, truth.redshift, report=tmp_path)


def test_any_figure_is_drawn_on_the_callers_axes():
    cards = phatz.evaluate(*gaussian_pdfs(300), grid=GRID)
    _, (left, right) = plt.subplots(1, 2)
    assert phatz.plot(cards[0], "pit", left).get_xlabel() == "PIT"
    assert phatz.plot(cards, "loss-by-redshift", right) is right
    with pytest.raises(Refusal, match="magnitude="):
        phatz.plot(cards[0], "by-magnitude", left)
