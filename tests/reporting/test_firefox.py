"""Links, going back and downloads in Firefox. Playwright cannot drive Debian's, so this speaks Marionette to it."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

import phatz
from pages import static_host
from support import entry

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.ask("NewSession", capabilities={})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def ask(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value")

    def click(self, selector):
        (element,) = self.ask("FindElement", using="css selector", value=selector).values()
        self.ask("ElementClick", id=element)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(element => element.textContent)"
        return self.ask("ExecuteScript", script=script, args=[selector])


def eventually(find):
    for _ in range(1200):
        if found := find():
            return found
        time.sleep(0.05)
    raise AssertionError("It never came to pass")


@contextmanager
def firefox(profile, downloads):
    preferences = {
        "marionette.port": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        # No name is looked up, so it reaches nothing but the test's own host.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
    }
    profile.mkdir()
    (profile / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    )
    words = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = eventually(lambda: "".join(path.read_text() for path in profile.glob("MarionetteActivePort")))
            with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
def test_links_going_back_and_downloads(challenge, tmp_path):
    for team, noise in {"a": 0.02, "b": 0.05, "c": 0.1}.items():
        phatz.submit(challenge, entry(challenge, tmp_path / "a.csv", noise), team=team, entry="v1")
    phatz.close(challenge, reveal=True)
    saved = tmp_path / "downloads"
    with static_host(challenge) as host, firefox(tmp_path / "profile", saved) as page:

        def wait_for_board(family, order):
            eventually(lambda: page.texts("input:checked + label") == [family])
            eventually(lambda: page.texts("#standings bdi") == [f"{team} / v1" for team in order])

        page.ask("Navigate", url=f"{host}site/")
        for name in ("public/test.parquet", "revealed.zip", "scores.tex"):
            page.click(f"a[href='{name}']")
            file = saved / name.rpartition("/")[2]
            eventually(lambda: file.is_file() and file.read_bytes() == (challenge / "site" / name).read_bytes())  # noqa: B023

        page.click("nav a[href='points.html']")
        page.click("input[value=lsst] + label")
        for order in ("ascending", "descending"):
            page.click("[data-sort='lsst.sigma_iqr'] button")
            eventually(lambda: page.texts(f"[aria-sort={order}]"))  # noqa: B023
        wait_for_board("lsst", "cba")
        address = page.ask("GetCurrentURL")
        page.click("#standings a")
        assert page.texts("h1") == ["c / v1"]
        page.ask("Back")
        wait_for_board("lsst", "cba")
        page.ask("Back")
        wait_for_board("lsst", "abc")
        page.ask("Navigate", url=f"{host}site/compare-1.html#first=3&second=2")
        eventually(lambda: page.texts("#verdicts b") == ["b / v1 is better"])
        page.click("[data-choosable=loss-by-redshift] .files a")
        figure = saved / "loss-by-redshift.svg"
        eventually(lambda: figure.is_file() and "#3 c / v1" in figure.read_text())
        assert "#1 a / v1" not in figure.read_text()
        page.ask("Navigate", url=address)
        wait_for_board("lsst", "cba")
