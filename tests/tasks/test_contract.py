"""One new file adds a task."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal, tasks
from support import command, truth_of

#: Its metric is not a mean over objects, and higher is better.
TOY = """
import numpy as np

from phatz.errors import Refusal
from phatz.figures.drawing import Chart
from phatz.results.parts import find_parts
from phatz.scoring.declaration import Metric
from phatz.scoring.ranking import jackknife
from phatz.scoring.scorecard import Scorecard
from phatz.tables.ids import IdIndex
from phatz.tables.write import write_table
from phatz.tasks.contract import Contest, Task, Validation
from phatz.tasks.coverage import rows_in_test

CORRELATION = Metric("toy.correlation", "Pearson's r of depth and redshift.", "Our paper", ideal=np.inf)


class Depths(Task):
    goal = "Say how far away each galaxy is, on any scale."
    entry_format = "A table of `id` and `depth`."
    metrics = {CORRELATION.name: CORRELATION}
    entry_charts = [Chart("spread", "Spread", "Of the depths.", lambda ax, card: ax.plot(card.breakdowns["quartiles"]))]
    allows_feedback = FEEDBACK

    def contests(self, rank):
        return [Contest("depths", "Depths", CORRELATION, [CORRELATION])]

    def read(self, source, options, track, label):
        table = find_parts(source)[0].open(track.limits)
        return table.read([table.require("id"), table.require("depth")])

    def validate(self, entry, public, track):
        if rows_in_test(entry[0], "The entry", public, track).sum() < track.test_size:
            raise Refusal("Give every object a depth.")
        return Validation(track.name, track.test_size)

    def score(self, entry, key, figures):
        depth = entry[1][IdIndex(entry[0]).locate(key.truth.ids)]
        scores, pseudo_values = {}, {}
        for name in ("all", *key.subsamples):
            x, z = (values[key.weights(name) > 0] for values in (depth, key.truth.z))
            score, values = jackknife(lambda kept: np.corrcoef(x[kept], z[kept])[0, 1], len(z))
            scores[name] = {CORRELATION.name: key.disclosure.apply(score)}
            pseudo_values[name] = {CORRELATION.name: values.tolist()}
        breakdowns = {"quartiles": np.quantile(entry[1], [0.25, 0.5, 0.75]).tolist()}
        return Scorecard("", len(depth), 0, scores, breakdowns=breakdowns, pseudo_values=pseudo_values)

    def write_example(self, stem, public, track):
        ids = public.ids("test", track)
        write_table(stem.with_suffix(".csv"), [{"id": ids, "depth": np.arange(len(ids))}])


TASK = Depths()
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Builds a challenge with a track of the toy task and one of redshifts."""

    def build(feedback):
        (tmp_path / "toy.py").write_text(TOY.replace("FEEDBACK", str(feedback)))
        monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
        spec = 'extends = "phat0"\nnoise.unquoted = 0.01\nsubsamples.near = "redshift < 0.5"\n'
        (tmp_path / "spec.toml").write_text(spec + 'tracks = { depths.task = "toy", usual = {} }\n')
        command("build", tmp_path / "spec.toml", tmp_path / "c", "--seed", 1, "--test", 1000, "--train", 0)
        return tmp_path / "c"

    yield build
    tasks.find_task.cache_clear()
    del sys.modules["phatz.tasks.toy"]


def send(folder, team, noise, seed=0):
    truth = truth_of(folder)
    depth = 10 * (truth.redshift + np.random.default_rng(seed).normal(0, noise, len(truth)))
    pd.DataFrame({"id": truth.id, "depth": depth}).to_csv(path := folder.parent / f"{team}.csv", index=False)
    return command("submit", folder, path, "--team", team)


def test_a_task_in_one_file_builds_validates_ranks_and_gets_its_pages(toy, tmp_path):
    folder = toy(feedback=True)
    assert "Say how far away" in (folder / "public/README.md").read_text("utf-8")
    for example, track in (("example-entry.csv", "depths"), ("example-redshifts.csv", "usual")):
        assert "Valid" in command("validate", folder / "public" / example, "--public", folder, "--track", track)
    pd.read_csv(folder / "public/example-entry.csv").head(5).to_csv(tmp_path / "few.csv", index=False)
    with pytest.raises(Refusal, match="every object"):
        command("submit", folder, tmp_path / "few.csv", "--team", "a")
    for seed, (team, noise) in enumerate((("poor", 0.5), ("good", 0.1), ("as good", 0.1))):
        assert "toy.correlation" in send(folder, team, noise, seed)
    assert phatz.report(folder)[-1]["team"] == "poor"

    assert "toy.correlation" in command("close", folder, "--reveal")
    records = phatz.verify(folder / "site")["standings"]
    assert [(record["rank"], record["rank_range"]) for record in records] == [(1, [1, 2]), (2, [1, 2]), (3, [3, 3])]
    truth = truth_of(folder).merge(pd.read_csv(tmp_path / "poor.csv")).query("split == 'final'")
    assert records[-1]["metrics"] == {"toy.correlation": pytest.approx(truth.depth.corr(truth.redshift))}
    site = folder / "site"
    assert all(words in (site / "index.html").read_text("utf-8") for words in ("toy.correlation", "as good", "Depths"))
    assert "Our paper" in (site / "metrics.html").read_text("utf-8")
    assert (site / "entries" / str(records[0]["number"]) / "spread.svg").is_file()


def test_a_task_that_allows_no_feedback_withholds_every_tracks_scores_until_the_close(toy):
    folder = toy(feedback=False)
    assert "toy.correlation" not in send(folder, "a", 0.1)
    phatz.submit(folder, folder / "public/example-redshifts.csv", team="a", track="usual")
    phatz.report(folder)
    records = json.loads((folder / "site/scores.json").read_text("utf-8"))
    assert {value for record in records for value in record["metrics"].values()} == {None}
    assert not list((folder / "site").glob("entries/*/*.svg"))
    assert [record["rank"] for record in phatz.close(folder)] == [1, 1]


def test_a_spec_that_names_no_task_is_refused(tmp_path):
    (tmp_path / "spec.toml").write_text('extends = "phat0"\ntracks.a.task = "contract"\n')
    with pytest.raises(Refusal, match=r"no task 'contract'.*redshifts"):
        phatz.build(tmp_path / "spec.toml", tmp_path / "c")
