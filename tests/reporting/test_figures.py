"""Figures and LaTeX: nothing is at a false place or hidden, and the files are ones that other programs read."""

import csv
import re
import shutil
import subprocess

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.figures.entry_charts import ENTRY_CHARTS
from phatz.figures.layout import lay_out
from phatz.figures.plot import SHADES, Axis, Cells, Plot, Series
from phatz.figures.shapes import Boxes, Dots, Text
from support import GRID, entry, gaussian_pdfs

NAMES = ["Δ_1 李", "b% é $\\oops$ {~}"]


def tool(name, *words, cwd=None):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, words)], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stdout
    assert "Error" not in done.stderr
    return done.stdout


def shapes(drawing, kind):
    return [shape for layer in drawing.layers for shape in layer.shapes if isinstance(shape, kind)]


def ticks(path):
    return re.findall(
        r'translate\(([\d. ]+)\)" text-anchor="(?:end|middle)" font-size="8"[^>]*>([^<]*)', path.read_text("utf-8")
    )


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sharp, truth = gaussian_pdfs(400)
    blunt, _ = gaussian_pdfs(400, widen=3)
    truth["mag_i"] = np.linspace(22, 24, 400)
    phatz.score(dict(zip(NAMES, (sharp, blunt), strict=True)), truth, grid=GRID, magnitude="mag_i", report=folder)
    return folder


def test_a_report_has_pairs_bins_and_every_figure(report):
    with (report / "pairs.csv").open(encoding="utf-8") as file:
        pairs = [(row["metric"], row["distinct"]) for row in csv.DictReader(file)]
    assert pairs == [("hsc.loss", "False"), ("pdf.crps", "True")]
    assert set(pd.read_csv(report / "bins.csv").axis) == {"estimate", "redshift", "magnitude"}
    assert {path.stem for path in (report / "entries/1").glob("*.pdf")} == set(ENTRY_CHARTS)
    for name in ENTRY_CHARTS:
        first, second = (ticks(report / f"entries/{number}/{name}.svg") for number in (1, 2))
        assert len(first) > 5
        assert [tick for tick in first if tick[1] != "under 1"] == [tick for tick in second if tick[1] != "under 1"]


def test_a_second_report_removes_its_own_files_and_no_other(report, tmp_path):
    folder = shutil.copytree(report, tmp_path / "report")
    (folder / "notes.txt").write_text("mine")
    z = np.linspace(0.1, 1, 50)
    phatz.score(z, z, report=folder)
    assert not (folder / "entries/2").exists()
    assert (folder / "notes.txt").read_text() == "mine"
    (folder / "files.json").unlink()
    with pytest.raises(Refusal, match="not from an earlier report"):
        phatz.score(z + 0.1, z, report=folder)


def test_a_pdf_names_its_code_and_its_band_in_an_embedded_font(report):
    path = report / "entries/1/by-magnitude.pdf"
    text = tool("pdftotext", path, "-")
    assert "Δ_1 [U+674E]" in text
    assert "mag_i" in text
    assert re.search(r"DejaVuSans +CID TrueType +Identity-H +yes", tool("pdffonts", path))


def test_the_latex_is_ascii_with_intervals_and_compiles_with_no_package(report, tmp_path):
    text = (report / "scores.tex").read_text("ascii")
    assert r"$\Delta$\_1 [U+674E]" in text
    score = pd.read_csv(report / "scores.csv").iloc[0]
    shown = map(float, re.search(r"\$([\d.]+)\^\{\+([\d.]+)\}_\{-([\d.]+)\}\$", text).groups())
    sides = [score["hsc.loss.high"] - score["hsc.loss"], score["hsc.loss"] - score["hsc.loss.low"]]
    assert list(shown) == pytest.approx([score["hsc.loss"], *sides], rel=0.05)
    (tmp_path / "paper.tex").write_text(f"\\documentclass{{article}}\\begin{{document}}\n{text}\\end{{document}}")
    tool("pdflatex", "-halt-on-error", "paper.tex", cwd=tmp_path)


def test_under_a_cut_every_object_is_counted_exactly_in_the_cell_where_it_is():
    rng = np.random.default_rng(0)
    z = rng.uniform(0.01, 1, 3000)
    p = np.select([np.arange(3000) % 11 == 0, np.arange(3000) % 13 == 0], [2.3, 9], z + rng.normal(0, 0.002, 3000))
    truth = pd.DataFrame({"id": np.arange(3000), "redshift": z})
    (card,) = phatz.evaluate({"id": truth.id, "z_phot": p}, truth, where="redshift < 0.5")
    for name, y in {"estimate": p, "residual": (p - z) / (1 + z)}.items():
        cells = ENTRY_CHARTS[name].plot(card).cells
        expected = np.histogram2d(y[z < 0.5], z[z < 0.5], [cells.y_edges, cells.x_edges])[0]
        assert np.array_equal(cells.counts, expected)
        assert cells.counts.sum() == (z < 0.5).sum()
    assert ENTRY_CHARTS["estimate"].plot(card).limits("y")[1] > 2.3


def test_cells_and_dots_lie_where_the_ticks_say_and_no_legend_is_among_them():
    counts = np.array([[0, 0], [0, 5], [0, 0], [50, 50]])
    cells = Cells(np.array([0, 1, 2]), np.array([-np.inf, 0, 1, 2, np.inf]), counts, most=50)
    drawing = lay_out(Plot(Axis("x"), Axis("y"), [Series([1], [2], "a name", marker="o")], cells), "A title")
    texts = shapes(drawing, Text)
    x = {text.text: text.x for text in texts if text.anchor == "middle"}
    y = {text.text: text.y - 2.8 for text in texts if text.anchor == "end" and text.x < x["0"]}
    five, beyond, *bar = shapes(drawing, Boxes)
    assert five.boxes[0] == pytest.approx([x["1"], y["1"], x["1"] - x["0"], y["0"] - y["1"]], abs=0.1)
    assert beyond.boxes[0, 1] + beyond.boxes[0, 3] < y["2"]
    assert "> 2" in y
    assert shapes(drawing, Dots)[0].points[0] == pytest.approx([x["1"], y["2"]])
    assert len(bar) == len(SHADES) - 1
    assert min(box.boxes[0, 1] for box in bar) > y["0"]
    assert next(text.y for text in texts if text.text == "a name") > y["0"]


def test_what_is_over_the_top_of_a_fixed_axis_is_marked_with_its_value():
    plot = Plot(Axis("x"), Axis("y", (0, 3), fixed=True), [Series.steps([0, 1, 2], [1, 7.2])])
    assert "7.2" in [text.text for text in shapes(lay_out(plot, ""), Text)]


def test_entries_of_a_challenge_share_their_axes_and_a_report_reads_no_file_twice(challenge, tmp_path, monkeypatch):
    for noise in (0.005, 0.05):
        phatz.submit(challenge, entry(challenge, tmp_path / "a.csv", noise), team=f"team {noise}")
    phatz.report(challenge)
    for name in ("residual", "by-redshift", "by-magnitude"):
        first, second = (ticks(challenge / f"site/entries/{number}/{name}.svg") for number in (1, 2))
        assert [tick for tick in first if tick[1] != "under 1"] == [tick for tick in second if tick[1] != "under 1"]
    read = []
    monkeypatch.setattr("phatz.reporting.digests.sha256", read.append)
    monkeypatch.setattr("phatz.reporting.site.chart_files", read.append)
    before = (challenge / "site/public/test.parquet").stat()
    phatz.report(challenge)
    assert read == []
    assert (challenge / "site/public/test.parquet").stat().st_ctime_ns == before.st_ctime_ns


def test_any_figure_is_drawn_on_the_callers_axes():
    cards = phatz.evaluate(*gaussian_pdfs(300), grid=GRID)
    _, (left, middle, right) = plt.subplots(1, 3)
    assert phatz.plot(cards[0], "pit", left).get_xlabel() == "PIT"
    assert phatz.plot(cards[0], ax=middle).collections[0].get_array().sum() == 300
    assert phatz.plot(cards, "loss-by-redshift", right) is right
    with pytest.raises(Refusal, match="magnitude="):
        phatz.plot(cards[0], "by-magnitude", left)
