"""Tracks with their own files, selection, training set and universe. The specs are those of docs/desc.md."""

import re
import shlex
import tarfile

import numpy as np
import pandas as pd
import pytest

import phatz
from phatz import Refusal
from phatz.building.spec_files import load_spec
from phatz.public import Public
from phatz.regression.arenas import Arena
from phatz.tables.write import write_table
from support import ROOT, command

PAGE = (ROOT / "docs/desc.md").read_text("utf-8")
DESC, DEEP_FIELD = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)


def stand_in(count, seed):
    rng = np.random.default_rng(seed)
    z = rng.uniform(0.1, 2, count)
    i = rng.uniform(21, 26, count)
    columns = {"object_id": np.arange(count), "redshift": z}
    for place, band in enumerate("ugrizy"):
        columns[f"mag_{band}_lsst"] = i + (3 - place) * z / 4 + rng.normal(0, 0.03, count)
        columns[f"mag_{band}_lsst_err"] = rng.uniform(0.02, 0.04, count)
    return columns


def part(folder, track, name):
    file = Public(folder).manifest.track(track).file(name)
    return pd.read_parquet(folder / ("private" if name == "truth" else "public") / file)


def test_the_spec_shaped_like_descs_challenge_runs_on_stand_in_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(re.findall(r'"(taskset_\w+\.hdf5)"', DESC)):
        columns = stand_in(500, seed)
        if name.startswith("taskset_3_flagship_training"):
            faint = columns["mag_i_lsst"] > 24
            columns["redshift_manyband"] = np.where(faint, columns["redshift"] + 0.01, np.nan)
            columns["redshift"] = np.where(faint, np.nan, columns["redshift"])
            columns.update(zCOSMOS=~faint, COSMOS=faint)
        write_table(tmp_path / name, [columns])
    (tmp_path / "desc.toml").write_text(DESC)
    for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines():
        if line.startswith("tar"):
            with tarfile.open("entry.tgz", "w:gz") as archive:
                for path in tmp_path.glob("pz_*.hdf5"):
                    archive.add(path.name)
        else:
            command(*shlex.split(line)[1:])

    folder = tmp_path / "desc"
    assert part(folder, "taskset_1_cardinal_10yr", "train").mag_i.max() < 23
    assert 25 < part(folder, "taskset_2_flagship_1yr", "test").mag_i.max() < 25.4
    train = part(folder, "taskset_3_flagship_1yr", "train")
    assert len(train) == 500
    assert (train.redshift.isna() == train.COSMOS).all()
    assert (train.redshift_manyband.notna() == train.COSMOS).all()
    for track, name in (("taskset_3_flagship_1yr", "test"), ("taskset_2_flagship_1yr", "train")):
        assert not {"redshift_manyband", "COSMOS"} & set(part(folder, track, name))
    records = phatz.close(folder)
    entered = {record["track"] for record in records if record["team"] == "ours"}
    assert entered == {"taskset_1_cardinal_1yr", "taskset_3_flagship_1yr"}
    assert "ranked by `pdf.cde_loss`" in (folder / "public/README.md").read_text("utf-8")


def test_a_simulated_training_set_can_be_deeper_and_have_columns_of_its_own(tmp_path):
    (tmp_path / "spec.toml").write_text(DEEP_FIELD)
    folder = phatz.build(tmp_path / "spec.toml", tmp_path / "c", seed=1, test=3000, train=3000)
    train, test = (part(folder, "representative", name) for name in ("train", "test"))
    assert test.flux_err_u.min() / train.flux_err_u.min() == pytest.approx(10**0.8, 0.01)
    assert (train.bright_survey == (train.mag_i < 22.5)).all()
    assert (train.redshift.isna() == (train.mag_i > 23.5)).all()
    assert (train.redshift.isna() == train.redshift_manyband.notna()).all()
    assert "bright_survey" not in test
    # Their zero points differ by about 0.07 in each band, and the noise of a median is under 0.02.
    colours = [
        part(folder, track, "test").filter(regex="^mag_.$").median() for track in ("representative", "spectroscopic")
    ]
    assert (colours[0] - colours[1]).abs().max() > 0.05


def test_tracks_of_one_file_never_train_on_what_any_of_them_tests(tmp_path):
    write_table(tmp_path / "all.hdf5", [stand_in(3000, 0)])
    bands = "\n".join(
        f'{b} = {{ column = "mag_{b}_lsst", error_column = "mag_{b}_lsst_err", depth = 25 }}' for b in "gri"
    )
    spec = f"""
        catalogue.files = ["all.hdf5"]
        train.wrong_redshifts = 0.1
        tracks.plain = {{}}
        tracks.deep.train = {{ deeper = 1.0, wrong_redshifts = 0.0 }}
        tracks.bright.test.where = "mag_i < 23"
        [bands]
        {bands}
    """
    (tmp_path / "spec.toml").write_text(spec)
    folder = phatz.build(tmp_path / "spec.toml", tmp_path / "c", seed=1)
    original = pd.read_parquet(folder / "private/original-ids.parquet").set_index("id").original_id
    tracks = ("plain", "deep", "bright")
    tested, trained = ({t: set(original[part(folder, t, name).id]) for t in tracks} for name in ("test", "train"))
    assert tested["plain"] == tested["deep"]
    assert not tested["plain"] & tested["bright"]
    assert not set.union(*tested.values()) & set.union(*trained.values())
    assert part(folder, "deep", "train").flux_err_g.median() < 0.5 * part(folder, "plain", "train").flux_err_g.median()
    assert load_spec(folder / "private/spec.toml").for_track("deep").train.wrong_redshifts == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('tracks.a.task = "nz"', "needs bins or edges"),
        ("tracks.a.bins = 3", "is for a track with task"),
        ('tracks.a = { task = "nz", edges = [1, 0.5] }', "ascending"),
        ('tracks.a = { task = "nz", bins = 3, edges = [0, 1] }', "3 bins need 4 edges"),
        ("tracks.a.universe = true", "needs population.preset"),
        ('tracks.a.files = ["a.csv"]', "files are for a catalogue"),
        ('train.flags.redshift = "type == 1"', "cannot be called 'redshift'"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(tmp_path, keys, message):
    (tmp_path / "spec.toml").write_text(f'extends = "phat0"\n{keys}\n')
    with pytest.raises(Refusal, match=message):
        phatz.build(tmp_path / "spec.toml", tmp_path / "c")


def test_a_training_set_with_second_class_redshifts_gets_a_site_and_a_check_that_keeps_its_columns_back(tmp_path):
    spec = tmp_path / "second.toml"
    spec.write_text('extends = "phat0"\nnoise.unquoted = 0.01\ntrain.second_class.where = "redshift > 1"\n')
    folder = phatz.build(spec, tmp_path / "second", seed=1, test=100, train=600)
    train = pd.read_parquet(folder / "public/train.parquet")
    assert 0 < train.redshift.isna().sum() == train.redshift_manyband.notna().sum()
    phatz.report(folder)
    assert "Training redshifts" in "".join(page.read_text("utf-8") for page in (folder / "site").glob("*.html"))
    assert "redshift_manyband" not in Arena.held_out(Public(folder)).test.columns
