import io
import os
import shutil
import tarfile
import zipfile

import pytest

import phatz
from phatz import Refusal
from phatz.archives import unpacked
from support import command, contents, entry


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")
    tracks = 'tracks = { set1 = {}, set1-deep.bands = ["g", "r"], set2.bands = ["r", "i"] }\n'
    (folder / "spec.toml").write_text('extends = "phat0"\nquota = 1\n' + tracks)
    return phatz.build(folder / "spec.toml", folder / "built", seed=1, test=200, train=0)


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "challenge")


def packed(folder, names, form="zip"):
    for seed, name in enumerate(names):
        entry(folder, folder.parent / "files" / name, seed=seed)
    return shutil.make_archive(folder.parent / "v1", form, folder.parent / "files")


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("zip", ["set1/a.csv", "set1-deep/a.csv", "set2/a.csv", "__MACOSX/set2/._a.csv"]),
        ("gztar", ["pz_set1_estimate.csv", "pz_set1_estimate_deep.csv", "pz_set2_estimate.csv"]),
    ],
)
def test_one_archive_enters_each_track_that_it_names_for_one_of_the_quota(folder, form, names):
    archive = packed(folder, names, form)
    assert "Valid" in command("validate", archive, "--public", folder)
    said = command("submit", folder, archive, "--team", "a")
    for track, name in zip(("set1", "set1-deep", "set2"), names, strict=False):
        assert f"final entry on track {track} is now v1." in said
        assert phatz.submit(folder, folder.parent / "files" / name, team="a", track=track).left == 0


def test_an_archive_enters_all_of_its_tracks_or_none(folder):
    (folder.parent / "files").mkdir()
    (folder.parent / "files" / "set2.csv").write_text("id,z_phot\n1,0.5\n")
    with pytest.raises(Refusal, match=r"v1\.zip \(set2\) has 1 ids"):
        phatz.submit(folder, packed(folder, ["set1.csv"]), team="a")
    with pytest.raises(Refusal, match=r"v1\.zip/stray\.csv names no track"):
        phatz.submit(folder, packed(folder, ["stray.csv"]), team="a")
    assert not (folder / "private/entries").exists()


def test_the_inbox_takes_such_an_archive_in_the_teams_own_folder(folder, tmp_path):
    (tmp_path / "inbox" / "a").mkdir(parents=True)
    os.utime(shutil.move(packed(folder, ["set1.csv", "set2.csv"]), tmp_path / "inbox" / "a"), (0, 0))
    (outcome,) = phatz.submit_inbox(folder, tmp_path / "inbox")
    assert [receipt.submission.track for receipt in (outcome.receipt, *outcome.receipt.also)] == ["set1", "set2"]


def test_unpacking_follows_no_link_stays_in_its_folder_and_stops_at_the_limit(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for name in ("../outside", "/absolute", "plain"):
            tar.addfile(tarfile.TarInfo(name), io.BytesIO())
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "a.tar")
        tar.addfile(link)
    with unpacked(tmp_path / "a.tar", scratch=tmp_path) as folder:
        assert contents(folder).keys() == {"absolute", "plain"}
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(2_000_000))
    with pytest.raises(Refusal, match="1,000,000 bytes"), unpacked(tmp_path / "b.zip", 1_000_000, tmp_path):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tar", "b.zip"]
