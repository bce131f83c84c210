"""A real server on loopback, for the tests of serving."""

import os
import re
import signal
import subprocess
import time

import psutil
import requests

import phatz
from support import PHATZ


def eventually(find, seconds=90):
    """What `find` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Served:
    def __init__(self, folder, *words, env=None):
        self.folder, self._words, self._env = folder, words, os.environ | (env or {})
        self._log = folder.parent / "server.log"
        self.port = 0
        self.start()

    def start(self):
        with self._log.open("w") as log:
            command = [*PHATZ, "serve", self.folder, "--port", str(self.port), *self._words]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._env)
        found = eventually(lambda: re.search(r"http://127\.0\.0\.1:(\d+)/", self.log) or self.process.poll())
        assert self.process.poll() is None, self.log
        self.url, self.port = found[0], int(found[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        children = self.children()
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(30) == 0
        assert not psutil.wait_procs(children, 10)[1]
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text()

    def children(self, word=""):
        found = []
        for child in psutil.Process(self.process.pid).children():
            try:
                found += [child] if word in " ".join(child.cmdline()) else []
            except psutil.Error:
                continue
        return found

    def team(self, name):
        return Team(self, phatz.teams(self.folder, "add", name)[0]["token"])


class Team:
    """Plain HTTP, with a token."""

    def __init__(self, server, token):
        self._server, self.token = server, token

    def ask(self, method, path, headers=None, **request):
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        return requests.request(method, self._server.url + path, headers=headers, timeout=60, **request)

    def put(self, name, content, **request):
        return self.ask("PUT", f"api/entries/main/{name}", data=content, **request)

    def entries(self):
        return self.ask("GET", "api/entries").json()

    def settled(self):
        eventually(lambda: all(entry["state"] != "waiting" for entry in self.entries()))
        return self.entries()
