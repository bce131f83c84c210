"""The docs' commands and snippets run as written, each page in a folder of its own."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import phatz
from support import ROOT

BLOCK = re.compile(r"(?:<!-- (file|copy|not run): (.*?) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)
PAGES = sorted((ROOT / "docs").glob("*.md"))


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, env=os.environ | {"PATH": path, "TMPDIR": str(folder)}
    )
    assert done.returncode == 0, done.stderr


def is_run(note, language):
    return note in ("", "copy") and language in ("sh", "python")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(is_run(b[0], b[2]) for b in blocks(page))], ids=lambda page: page.name
)
def test_a_page_can_be_followed(page, tmp_path):
    for note, name, language, text in blocks(page):
        if note == "file":
            (tmp_path / name).write_text(text, "utf-8")
        if note == "copy":
            shutil.copy(ROOT / name, tmp_path)
        if is_run(note, language):
            run(["sh", "-ec", text] if language == "sh" else [sys.executable, "-c", text], tmp_path)


def test_the_tour_runs(tmp_path):
    run([sys.executable, ROOT / "docs" / "tour.py"], tmp_path)


def test_the_participants_readme_gives_a_first_entry(phat0, tmp_path):
    public = shutil.copytree(phat0 / "public", tmp_path / "public")
    ((*_, commands),) = blocks(public / "README.md")
    run(["sh", "-ec", commands], public)
    assert (public / "INBOX/my-team/main/entry.parquet").exists()


def test_the_example_entries_are_valid_for_the_challenge_that_they_name(tmp_path):
    shutil.copytree(ROOT / "submissions", tmp_path / "submissions")
    ((*_, commands),) = blocks(ROOT / "submissions" / "README.md")
    run(["sh", "-ec", commands], tmp_path)
    assert phatz.validate(tmp_path / "submissions/pdfs.csv", tmp_path / "example").missing_pdfs == 0


def test_generated_tables_and_the_example_code_are_up_to_date():
    for path, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert path.read_text("utf-8") == text, "run docs/generate.py"
    assert (ROOT / "submissions/my_code.py").read_text() in (ROOT / "docs/add-a-code.md").read_text("utf-8")


def anchors(page):
    """Those that GitHub gives to its headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *PAGES]:
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
