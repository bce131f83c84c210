"""A challenge's site in a browser, from a host that lists no folders and serves it under a sub-path."""

import csv
import io
import json
import re
import shutil
import zipfile
from dataclasses import replace
from html import unescape
from urllib.error import HTTPError
from urllib.parse import urldefrag, urljoin
from urllib.request import urlopen
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import phatz
from pages import static_host
from phatz import Refusal
from phatz.hosting.challenge import Challenge
from phatz.reporting.site import render_site
from support import GRID, command, contents, entry, truth_of

LONG = "The institute for the study of very distant galaxies, {} campus, and its many friends elsewhere"
NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "../x",
    "李 Δz",
    "$\\oops$ & _",
    LONG.format("north"),
    LONG.format("south"),
]
TEAMS = [*NAMES, "h", "i", "j", "k"]


def with_pdfs(challenge, path, noise, width, offset=0.0):
    table = pd.read_csv(entry(challenge, path, noise))
    table["z_phot"] += offset
    pdfs = np.exp(-0.5 * ((GRID[::2] - table.z_phot.to_numpy()[:, None]) / width) ** 2)
    table.join(pd.DataFrame(pdfs, columns=[f"P{node:.2f}" for node in GRID[::2]])).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """`open` and `closed` are one challenge. The team `tuned` knows the feedback split's truth, and no more."""
    folder = tmp_path_factory.mktemp("sites")
    (folder / "two.toml").write_text(
        'extends = "phat0"\nnoise.unquoted = 0.01\nsubsamples.near = "redshift < 0.4"\n'
        'tracks = { all-bands = {}, optical.bands = ["g", "r", "i"] }\n'
    )
    challenge = phatz.build(folder / "two.toml", folder / "open", seed=1, test=1000, train=100)
    file = folder / "a.csv"
    phatz.submit(challenge, with_pdfs(challenge, file, 0.03, 0.015, offset=0.03), team="h", entry="narrow")
    for index, name in enumerate(TEAMS):
        phatz.submit(challenge, entry(challenge, file, 0.02 * max(index, 1), seed=index), team=name, entry="v1")
    phatz.submit(challenge, entry(challenge, file), team="i", entry="v1", track="optical")
    truth = truth_of(challenge)
    pd.DataFrame({"id": truth.id, "z_phot": truth.redshift + (truth.split == "final")}).to_csv(file, index=False)
    phatz.submit(challenge, file, team="tuned", entry="v1")
    phatz.nominate(challenge, team="h", entry="narrow")
    phatz.rules(challenge, deadline="2100-01-01", contact="hosts@example.org", how_to_enter="Send <b>it</b> by post.")
    phatz.report(challenge)
    phatz.close(shutil.copytree(challenge, folder / "closed"), reveal=True)
    return folder


@pytest.fixture(scope="module")
def host(sites):
    with static_host(sites) as address:
        yield address


@pytest.fixture
def page(browser, host):
    """Fails on any console error, dialog, failed request, or request that leaves the host."""
    context = browser.new_context(base_url=host, viewport={"width": 1280, "height": 800})
    page = context.new_page()
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith((host, "file:", "data:")) or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


def names(page):
    return page.locator("#standings tr:not(.aside) th bdi").all_inner_texts()


def number_of(site, team, name="v1"):
    records = json.loads((site / "scores.json").read_text("utf-8"))
    return next(record["number"] for record in records if (record["team"], record["entry"]) == (team, name))


def test_a_visitor_can_enter_from_the_front_page(sites, host, page, tmp_path):
    page.goto("open/site/")
    text = page.inner_text("body")
    for words in (
        "Estimate the redshift",
        "z_phot",
        "Send <b>it</b> by post.",
        "hosts@example.org",
        "tuned / v1 leads",
    ):
        assert words in text
    assert "Open until 1 Jan 2100" in text
    assert f"phatz fetch {host}open/site/ public" in text
    assert "team.html" not in page.content()
    with page.expect_download() as download:
        page.get_by_role("link", name="test.parquet").click()
    assert download.value.path().read_bytes() == (sites / "open/public/test.parquet").read_bytes()
    command("fetch", f"{host}open/site/", tmp_path / "public")
    assert contents(tmp_path / "public") == contents(sites / "open/public") == contents(sites / "open/site/public")


def test_a_served_site_leads_to_the_teams_page_and_shows_what_a_team_says_as_text(sites):
    with Challenge(sites / "open", writable=False) as challenge:
        record = challenge.ledger.read()
        said = {("h", "all-bands", "narrow"): "A <b>net</b>"}
        files = render_site(
            challenge, replace(record, settings=replace(record.settings, served=True), descriptions=said)
        ).files
    assert files["index.html"].count('href="team.html"') == 2
    assert "phatz submit" in files["index.html"]
    assert "A &lt;b&gt;net&lt;/b&gt;" in files["entries/1/index.html"]
    assert 'href="../../team.html"' in files["entries/1/index.html"]


def test_a_page_does_not_say_open_after_the_deadline(challenge, page):
    page.clock.set_fixed_time("2100-01-02T00:00:00Z")
    page.goto("open/site/points.html")
    assert "has passed" in page.inner_text(".state")
    phatz.rules(challenge, deadline="2020-01-01")
    phatz.report(challenge)
    assert "Open" not in (challenge / "site/index.html").read_text("utf-8")


def test_the_open_board_marks_the_entry_that_will_count_and_says_its_size(sites, page):
    page.goto("open/site/points.html")
    counting = page.locator("#standings th:has(.counts) bdi").all_inner_texts()
    assert sorted(counting) == sorted(["h / narrow", *(f"{team} / v1" for team in [*TEAMS, "tuned"] if team != "h")])
    page.get_by_role("link", name="near").click()
    size = len(truth_of(sites / "open").query("split == 'feedback' and redshift < 0.4"))
    assert page.inner_text(".size") == f"{size} objects"


def test_the_address_holds_the_family_and_the_order_for_links_and_for_going_back(page):
    page.goto("closed/site/points.html")
    ranked = names(page)
    assert "cannot tell it apart" in page.inner_text(".verdict")
    page.get_by_text("lsst", exact=True).click()
    for order in ("ascending", "descending"):
        page.get_by_label("Sort by lsst.outliers").press("Enter")
        page.wait_for_selector(f"th[aria-sort={order}]")
    chosen = names(page)
    assert chosen != ranked

    def assert_as_chosen():
        page.wait_for_selector("th[aria-sort=descending][data-sort='lsst.outliers']")
        assert names(page) == chosen

    address = page.url
    page.get_by_text("Skip to the content").press("Enter")
    assert page.url == address
    page.get_by_role("link", name="sigma_iqr").press("Enter")
    page.wait_for_url("**/metrics.html#lsst.sigma_iqr")
    page.go_back()
    assert_as_chosen()
    page.get_by_label("lsst", exact=True).press("ArrowLeft")
    page.wait_for_selector("th[aria-sort]", state="detached")
    assert names(page) == ranked
    page.go_back()
    assert_as_chosen()
    page.goto("about:blank")
    page.goto(address)
    assert_as_chosen()
    page.get_by_role("link", name="near").click()
    page.wait_for_url("**/points-1-2.html#*")
    page.wait_for_selector("th[aria-sort=descending][data-sort='lsst.outliers']")


def test_an_entrys_page_starts_with_its_rank_its_diagnosis_and_its_teams_other_entries(page):
    page.goto("open/site/entries/1/index.html")
    top = page.inner_text("main").partition("Figures")[0]
    assert re.search(r"Rank \d+ of 13 · hsc.loss 0\.\d+", top)
    for words in ("Biased", "Too narrow", "The team's other entries", "v1"):
        assert words in top
    assert page.locator("figure").first.bounding_box()["y"] > page.locator(".diagnosis").bounding_box()["y"]
    assert "pooled" in page.locator("figcaption").first.inner_text()


def test_any_two_entries_can_be_compared_and_drawn(sites, page):
    site = sites / "closed/site"
    page.goto("closed/site/compare-1.html")
    assert "the first 10 of 12 entries" in page.inner_text("main")
    pair = [number_of(site, "tuned"), number_of(site, "k")]
    for side, number in zip(("First", "Second"), pair, strict=True):
        page.get_by_label(side).first.select_option(str(number))
    page.wait_for_selector("#verdicts :text('k / v1 is better')")
    row = pd.read_csv(site / "pairs.csv").query("first == 'k / v1' and second == 'tuned / v1'").iloc[0]
    gap, margin = map(float, re.search(r"by ([\d.]+) ± ([\d.]+)", page.inner_text("#verdicts")).groups())
    assert (gap, margin) == pytest.approx((-row.difference, row.high - row.difference), rel=0.05)

    page.get_by_text("Choose up to").click()
    page.get_by_label("#1 h / narrow").last.check()
    page.wait_for_url("**drawn=*")
    page.reload()
    figure = page.locator("[data-choosable=loss-by-redshift]")
    drawn = figure.locator("[data-entry][display=inline]").evaluate_all("all => all.map(g => +g.dataset.entry)")
    assert sorted(drawn) == sorted([1, *pair])
    with page.expect_download() as download:
        figure.get_by_role("link", name="SVG").click()
    texts = [text.text for text in ElementTree.parse(download.value.path()).findall(".//{*}text")]
    assert sorted(text.split()[1] for text in texts if text.startswith("#")) == ["h", "k", "tuned"]


def test_figures_name_the_teams_and_no_two_entries_alike(sites):
    def texts(path):
        figure = ElementTree.parse(sites / "closed/site" / path)
        assert not figure.findall(".//{*}script")
        return [text.text for text in figure.findall(".//{*}text")]

    assert {"tuned", NAMES[0], NAMES[3]} <= set(texts("figures/compare-1/progress.svg"))
    data = (sites / "closed/site/figures/compare-1/data.js").read_text("utf-8")
    legends = json.loads(data[data.index("{") : -2])["legends"].values()
    assert len({legend for legend in legends if re.fullmatch(r"#\d+ The institute.*…* / v1", legend)}) == 2
    assert {"h / narrow · PHAT0, all-bands · final split", "magnitude in r (AB)"} <= set(
        texts("entries/1/by-magnitude.svg")
    )


def test_only_the_team_that_fell_is_marked_after_the_close(page):
    page.goto("closed/site/index.html")
    page.get_by_role("link", name="Feedback and final").click()
    table = page.locator("table").first
    assert table.locator("tbody tr").count() == 12
    (fallen,) = table.locator("tr:has(.worse)").all()
    assert fallen.locator("th").inner_text() == "tuned / v1"
    assert fallen.locator("td b").all_inner_texts() == ["1", "12"]


def test_the_table_of_all_tracks_has_each_teams_final_entry(page):
    page.goto("open/site/tracks.html")
    rows = page.locator("table").first.locator("tbody tr")
    assert rows.count() == 12
    assert rows.first.locator("th").inner_text() == "i"
    ranks = [int(rank) for rank in rows.first.locator("b").all_inner_texts()]
    assert float(rows.first.locator("td").last.inner_text()) == np.mean(ranks)
    assert rows.get_by_title("h / narrow").count() == 1
    assert not page.get_by_title("h / v1").count()


def test_the_archive_verifies_and_a_changed_or_cut_one_does_not(sites, page, tmp_path):
    page.goto("closed/site/revealed/")
    with page.expect_download() as download:
        page.get_by_role("link", name="revealed.zip").click()
    download.value.save_as(path := tmp_path / "revealed.zip")
    assert "13 entries" in command("verify", path, "--public", sites / "open/public")
    with zipfile.ZipFile(path) as honest, zipfile.ZipFile(tmp_path / "changed.zip", "w") as changed:
        for name in honest.namelist():
            changed.writestr(name, b"0" if name.endswith("salt.txt") else honest.read(name))
    with pytest.raises(Refusal, match=r"changed\.zip.revealed does not match the commitment"):
        phatz.verify(tmp_path / "changed.zip")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(Refusal, match="not a whole"):
        phatz.verify(path)


@pytest.mark.parametrize("state", ["open", "closed"])
def test_every_link_is_relative_and_leads_to_a_file(sites, host, state):
    targets = set()
    for path in (sites / state / "site").rglob("*.html"):
        text = path.read_text("utf-8")
        assert not re.search(r"<script>|<style|<[^<>]* (style|on\w+)=", text), path
        for address in re.findall(r'(?:href|src)="(?!data:|mailto:)([^"]+)', text):
            assert not re.match(r"/|\w+:", address)
            targets.add(urldefrag(urljoin(host + path.relative_to(sites).as_posix(), unescape(address))).url)
    assert all((sites / target.removeprefix(host)).is_file() for target in targets)
    assert sum(target.endswith(".pdf") for target in targets) > 50
    with pytest.raises(HTTPError, match="404"):
        urlopen(f"{host}{state}/site/entries/")
    assert all(re.fullmatch(r"[\w.-]+", path.name, re.ASCII) for path in (sites / state).rglob("*"))


def test_on_a_phone_every_page_fits_and_names_stay_in_view(sites, page):
    page.set_viewport_size({"width": 390, "height": 700})
    site = sites / "closed/site"
    for path in [
        *site.glob("*.html"),
        site / "entries/1/index.html",
        site / "entries/7/index.html",
        site / "revealed/index.html",
    ]:
        page.goto(path.relative_to(sites).as_posix())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), path
        page.evaluate("document.querySelectorAll('.scroll').forEach(table => table.scrollLeft = 9999)")
        boxes = page.locator(".scroll tbody th:visible").evaluate_all(
            "all => all.map(th => th.getBoundingClientRect())"
        )
        assert all(box["left"] >= 0 and box["right"] < 330 for box in boxes), path


@pytest.mark.parametrize("board", ["open/site/pdfs.html", "closed/site/pdfs.html", "closed/site/points.html"])
def test_on_a_laptop_no_column_is_cut_off(page, board):
    page.goto(board)
    for label in page.locator(".board label").all():
        label.click()
        assert page.locator(".scroll").evaluate("table => table.scrollWidth <= table.clientWidth"), label.inner_text()


def test_the_dark_theme_has_light_text_on_a_dark_page_and_dark_figures(page):
    page.emulate_media(color_scheme="dark")
    page.goto("closed/site/compare-1.html")
    paper, ink = page.evaluate("['backgroundColor', 'color'].map(name => getComputedStyle(document.body)[name])")
    assert max(map(int, re.findall(r"\d+", paper))) < 40 < 200 < min(map(int, re.findall(r"\d+", ink)))
    assert np.median(imread(io.BytesIO(page.locator("figure svg").first.screenshot()))[..., :3]) < 0.15


def test_the_pages_work_from_a_folder_and_read_without_javascript(sites, browser, page):
    site = sites / "closed/site"
    page.goto((site / "compare-1.html").as_uri())
    assert "a tie" in page.inner_text("#verdicts")
    plain = browser.new_context(java_script_enabled=False).new_page()
    plain.goto((site / "points.html").as_uri())
    plain.get_by_text("lsst", exact=True).click()
    assert plain.get_by_role("link", name="sigma_iqr").is_visible()
    assert len(names(plain)) == 12
    plain.get_by_role("link", name="Compare").click()
    assert plain.locator("figure svg").first.is_visible()
    assert not plain.locator("select").first.is_visible()


def test_names_stay_text_in_the_downloads(sites):
    site = sites / "closed/site"
    with (site / "scores.csv").open(encoding="utf-8") as file:
        assert {row["team"] for row in csv.DictReader(file)} >= {*NAMES, "'=1+1"} - {"=1+1"}
    assert "'=1+1 / v1" in set(pd.read_csv(site / "pairs.csv")[["first", "second"]].stack())
    assert {record["team"] for record in json.loads((site / "scores.json").read_text("utf-8"))} >= set(NAMES)
