"""Whatever dies, hangs or fills up, every upload that was acknowledged ends in a receipt or a reason."""

import asyncio
import hashlib
import random
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from starlette.staticfiles import StaticFiles

import phatz
from phatz.hosting.arrivals import Offer, enqueue, uploads_folder
from phatz.hosting.challenge import Challenge
from phatz.hosting.times import now
from phatz.results.options import ReadOptions
from phatz.serving.application import application
from serving_support import Served, eventually
from support import entry

#: Loaded by every Python that the server starts. It stands in for a reader that a file crashes, hangs or bloats.
POISON = """
import os, sys, time
def hook(event, arguments):
    if event == "open" and "scorer" in " ".join(sys.orig_argv):
        name = str(arguments[0])
        if "{crash}" in name:
            os._exit(11)
        if "{hang}" in name:
            time.sleep(1000)
        if "{bloat}" in name:
            held = b"x" * 900_000_000
            time.sleep(1000)
sys.addaudithook(hook)
"""


@pytest.fixture
def good(challenge, tmp_path):
    phatz.rules(challenge, quota=50)
    seeds = iter(range(100))
    return lambda: entry(challenge, tmp_path / "good.csv", seed=next(seeds)).read_bytes()


def states(team):
    return {item["entry"]: item["reason"] or item["state"] for item in team.settled()}


def test_a_file_that_crashes_hangs_or_bloats_the_scorer_is_refused_and_the_next_is_scored(challenge, good, tmp_path):
    kinds = {kind: hashlib.sha256(kind.encode()).hexdigest() for kind in ("crash", "hang", "bloat")}
    (tmp_path / "sitecustomize.py").write_text(POISON.format(**kinds))
    with Served(challenge, "--timeout", "12", "--memory", "0.8", env={"PYTHONPATH": str(tmp_path)}) as server:
        first, second = server.team("a"), server.team("b")
        for team, name in ((first, "hang"), (first, "next"), (second, "crash"), (second, "bloat"), (second, "next")):
            assert team.put(name, good() if name == "next" else name.encode()).status_code == 202
        found = [states(first), states(second)]
        assert second.ask("GET", "api/team").json()["left_today"] == 49
    assert found[0]["next"] == found[1]["next"] == "scored"
    assert "within 12 s" in found[0]["hang"]
    assert "crashed the scorer" in found[1]["crash"]
    assert "0.8 GB" in found[1]["bloat"]


def test_kills_a_dropped_connection_and_a_full_disk_lose_nothing_and_leave_nothing_waiting(challenge, good):
    chance = random.Random(0)
    with Served(challenge) as server:
        team = server.team("a")
        sent = []

        def send():
            sent.append(f"v{len(sent)}")
            assert team.put(sent[-1], good()).status_code == 202

        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            head = f"PUT /api/entries/main/dropped HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {team.token}\r\n"
            connection.sendall(f"{head}Content-Length: 99999\r\n\r\nid,z_phot\n".encode())
            eventually(lambda: list(challenge.glob("private/uploads/*.under-way")))
        eventually(lambda: not list(challenge.glob("private/uploads/*.under-way")))

        for victim in ("scorer", "server", "server and children"):
            for _ in range(3):
                send()
            time.sleep(chance.uniform(0, 0.1))
            children = server.children("scorer" if victim == "scorer" else "")
            for child in children if victim != "server" else ():
                child.kill()
            if victim != "scorer":
                server.process.kill()
                server.process.wait()
                eventually(lambda children=children: not any(map(is_alive, children)))
                server.start()
            team.settled()

        def limit_files(processes, size):
            for process in processes:
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

        limit_files([server.process], 5000)
        assert team.put("no room", good()).status_code == 503
        limit_files([server.process], resource.RLIM_INFINITY)
        limit_files(server.children("scorer"), 5000)
        send()
        eventually(lambda: "held up" in server.log)
        limit_files(server.children("scorer"), resource.RLIM_INFINITY)

        assert states(team) == dict.fromkeys(sent, "scored")
        assert team.ask("GET", "api/team").json()["left_today"] == 50 - len(sent)
    assert sorted(record["entry"] for record in phatz.report(challenge)) == sorted(sent)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_time_of_arrival_decides_and_close_scores_what_is_still_waiting(challenge, good):
    deadline = datetime.now(UTC) - timedelta(minutes=1)
    phatz.rules(challenge, deadline=deadline)
    with Challenge(challenge) as opened:
        for name, received in (("in time", deadline.strftime("%Y-%m-%dT%H:%M:%SZ")), ("late", now())):
            (path := uploads_folder(opened) / "new").write_bytes(content := good())
            offer = Offer("a", "main", name, "a.csv", ReadOptions())
            enqueue(opened, offer, path, hashlib.sha256(content).hexdigest(), received)
    assert [(record["entry"], record["rank"]) for record in phatz.close(challenge)] == [("in time", 1), ("late", None)]


@pytest.mark.parametrize("new", [b"short", b"a much longer board than before"])
def test_a_page_that_is_replaced_while_it_is_asked_for_comes_whole(challenge, monkeypatch, new):
    app = application(challenge, lambda: None)
    page = challenge / "site" / "points.html"
    page.write_bytes(b"the old board")
    look_up = StaticFiles.lookup_path

    def look_up_and_replace(files, path):
        found = look_up(files, path)
        page.write_bytes(new)
        return found

    async def ask():
        sent = asyncio.Queue()
        scope = {"type": "http", "method": "GET", "path": "/points.html", "headers": [], "query_string": b""}
        await app(scope, asyncio.Queue().get, sent.put)
        return sent.get_nowait(), sent.get_nowait()

    monkeypatch.setattr(StaticFiles, "lookup_path", look_up_and_replace)
    with ThreadPoolExecutor(1) as pool:
        start, body = pool.submit(asyncio.run, ask()).result(60)
    headers = dict(start["headers"])
    assert (body["body"], int(headers[b"content-length"])) == (new, len(new))
    assert headers[b"content-type"].startswith(b"text/html")
