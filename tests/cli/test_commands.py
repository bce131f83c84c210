import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

import phatz
from phatz.cli import app
from support import cli, command, entry

COMMANDS = [each.name or each.callback.__name__ for each in app.registered_commands]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(name):
    assert re.search(rf"Example:\s+phatz {name}\b", CliRunner().invoke(app, [name, "--help"]).output)


def test_version_and_completion():
    assert cli("--version").stdout == f"phatz {phatz.__version__}\n"
    asking = {"_PHATZ_COMPLETE": "complete_bash", "COMP_WORDS": "phatz su", "COMP_CWORD": "1"}
    assert sorted(cli(env=asking).stdout.split()) == ["submit", "summarize"]


@pytest.mark.parametrize(
    ("kind", "name"), [("challenges", "phat0"), ("codes", "train-z"), ("metrics", "hsc.loss"), ("filters", "hsc2017-g")]
)
def test_list_prints_json(kind, name):
    assert name in [record["name"] for record in json.loads(cli("list", kind, "--json").stdout)]


def test_score_prints_one_json_line_for_each_file_and_says_which_columns_it_used(challenge, tmp_path):
    files = [entry(challenge, tmp_path / name) for name in ("a.csv", "b.csv")]
    done = cli("score", *files, "--truth", challenge / "private/truth.parquet", "--json", "--where", "redshift < 0.4")
    first, _ = map(json.loads, done.stdout.splitlines())
    assert first.keys() == {"file", "objects", "missing", "point", "metrics", "intervals"}
    assert first["intervals"]["hsc.loss"][0] < first["metrics"]["hsc.loss"] < first["intervals"]["hsc.loss"][1]
    assert "point estimate: z_phot" in done.stderr
    assert re.search(r"objects are kept \(\d+\.\d%\)", done.stderr)


@pytest.mark.parametrize("content", [None, "", "id,z_phot\n1,\x1b[2J\n2,1\n3,1\n"])
def test_a_missing_empty_or_wrong_file_gets_one_message_and_status_1(challenge, tmp_path, content):
    if content is not None:
        (tmp_path / "a.csv").write_text(content)
    done = cli("submit", challenge, tmp_path / "a.csv", "--team", "a", status=1)
    assert done.stdout == ""
    assert re.fullmatch(r"Error: .*a\.csv.*\n", done.stderr)
    assert "\x1b" not in done.stderr


def test_the_parts_of_a_result_may_be_given_as_the_shell_expands_them(tmp_path):
    for part in (1, 2):
        (tmp_path / f"tract{part}.csv").write_text(f"id,P0.0,P0.5,P1.0\n{part},0,1,0\n")
    cli("summarize", "tract1.csv", "tract2.csv", "--out", "all.csv", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "all.csv")[["id", "photoz_mean"]].to_numpy().tolist() == [[1, 0.5], [2, 0.5]]


def test_wrong_usage_is_status_2(challenge):
    assert "--team" in cli("submit", challenge, "a.csv", status=2).stderr


def test_validating_points_never_imports_numba(challenge):
    script = (
        "import sys, phatz; phatz.validate(sys.argv[1] + '/example-entry.csv', sys.argv[1]); "
        "print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, challenge / "public"], text=True) == "False\n"


def test_the_demo_replaces_only_an_earlier_demo(tmp_path, monkeypatch):
    from phatz.api import demonstration

    monkeypatch.setattr(demonstration, "CODES", ("chi2",))
    monkeypatch.setattr(demonstration, "TRAINING_OBJECTS", 0)
    first = phatz.demo(tmp_path / "demo").read_text("utf-8")
    (tmp_path / "demo" / "notes.txt").write_text("mine")
    assert phatz.demo(tmp_path / "demo").read_text("utf-8") != first
    assert "chi2" in first
    assert (tmp_path / "demo" / "notes.txt").exists()
    with pytest.raises(phatz.Refusal, match="not an earlier demo"):
        phatz.demo(tmp_path)


def test_the_help_lists_every_command():
    listed = {
        line.split()[0] for line in CliRunner().invoke(app, ["--help"]).output.splitlines() if line.startswith("  ")
    }
    assert listed >= set(COMMANDS)


def test_the_help_sets_a_commands_own_options_apart_from_those_for_reading():
    own, reading = CliRunner().invoke(app, ["apply", "--help"]).output.split("How a catalogue is read:")
    assert "apply MODEL|CODE CATALOGUE [OPTIONS]" in own
    assert "--scheduler" in own
    assert "--bands" in reading
    assert "--bands" not in own


def test_a_glob_that_the_shell_expanded_is_named_as_the_likely_cause():
    done = CliRunner().invoke(app, ["apply", "survey.phatz", "1.fits", "2.fits", "--out", "pdfs.parquet"])
    assert done.exit_code == 2
    assert re.search(r"'2\.fits'.*put it in quotes", done.output)


def test_an_option_that_is_shown_with_dots_takes_every_value_up_to_the_next_option(monkeypatch):
    calls = []
    monkeypatch.setattr(phatz, "combine", lambda files, out, learn, **_: calls.append((files, learn, out)))
    command("combine", "a", "b", "--learn", "c", "d", "--out", "e", "--truth", "f")
    assert calls == [(["a", "b"], ["c", "d"], "e")]


def test_a_list_is_wrapped_to_a_terminal_but_not_in_a_pipe(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "60")
    piped = command("list", "metrics")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    app(["list", "metrics"], standalone_mode=False)
    wrapped = capsys.readouterr().out
    assert len(piped.splitlines()) == len(phatz.list_bundled("metrics"))
    assert max(map(len, wrapped.splitlines())) <= 60
    assert "".join(wrapped.split()) == "".join(piped.split())
