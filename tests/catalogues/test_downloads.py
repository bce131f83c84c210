import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from phatz import Refusal
from phatz.catalogues.downloads import Download, fetch, registry
from support import shared


@pytest.fixture
def served(tmp_path, monkeypatch):
    (tmp_path / "served").mkdir()
    (tmp_path / "served" / "a.csv").write_bytes(b"galaxies")
    monkeypatch.setenv("PHATZ_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_it_is_corrupt(served, tmp_path):
    download = Download("repo/a.csv", f"{served}/a.csv", hashlib.sha256(b"galaxies").hexdigest(), 8)
    assert fetch(download) == tmp_path / "data/repo/a.csv"
    fetch(download).write_bytes(b"broken")
    assert fetch(download).read_bytes() == b"galaxies"
    (tmp_path / "served" / "a.csv").unlink()
    assert fetch(download).read_bytes() == b"galaxies"


@pytest.mark.parametrize("name", ["a.csv", "absent.csv"])
def test_a_corrupt_or_failed_download_says_where_to_put_the_file(served, tmp_path, name):
    with pytest.raises(Refusal, match=r"by hand and put it at .*data/repo/a.csv"):
        fetch(Download("repo/a.csv", f"{served}/{name}", "0" * 64, 8))
    assert not (tmp_path / "data/repo/a.csv").exists()


def test_the_registry_matches_the_list_of_sources():
    rows = [line.split("\t") for line in shared("data/SOURCES.tsv").read_text().splitlines()]
    sources = {name: (f"{repository}/{commit}/", digest) for name, repository, commit, digest, _ in rows}
    for name, download in registry().items():
        assert sources[name][0] in download.url
        assert sources[name][1] == download.sha256
