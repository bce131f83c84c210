"""Teams enter a real server: by the command line, by plain HTTP, in a browser, and through nginx."""

import hashlib
import json
import re
import shutil
import socket
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import psutil
import pytest
import requests

import phatz
from phatz import Refusal
from phatz.hosting.arrivals import MOST_REFUSALS
from serving_support import Served, Team, eventually
from support import ROOT, cli, command, contents, entry


@pytest.fixture(scope="module")
def server(plain, tmp_path_factory):
    folder = shutil.copytree(plain, tmp_path_factory.mktemp("served") / "challenge")
    phatz.rules(folder, quota=2)
    with Served(folder) as server:
        yield server


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def files(server, tmp_path):
    return [entry(server.folder, tmp_path / f"v{seed}.csv", seed=seed) for seed in range(3)]


@pytest.fixture
def local_host():
    """Starts a handler on loopback, and gives its address."""
    hosts = []

    def start(handler):
        hosts.append(host := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
        return f"http://127.0.0.1:{host.server_port}/"

    yield start
    for host in hosts:
        host.shutdown()


def board(server):
    return {(record["team"], record["entry"]) for record in requests.get(server.url + "scores.json").json()}


def test_a_team_joins_fetches_enters_and_nominates_from_the_command_line(server, files, tmp_path, monkeypatch):
    monkeypatch.setenv("PHATZ_INVITATION", json.loads(command("teams", server.folder, "invite"))["invitation"])
    token = json.loads(command("join", server.url, "李 lab"))["token"]
    monkeypatch.setenv("PHATZ_TOKEN", token)
    command("fetch", server.url + "index.html", tmp_path / "public")
    assert contents(tmp_path / "public") == contents(server.folder / "public")

    receipt = json.loads(cli("submit", server.url, files[0], "--entry", "a/b c", "--json").stdout)
    assert (receipt["team"], receipt["final_entry"], receipt["left_today"]) == ("李 lab", "a/b c", 1)
    table = pd.read_csv(files[1])
    table[["id"]].to_csv(tmp_path / "ids.csv", index=False)
    table[["z_phot"]].to_csv(files[1], index=False)
    assert "hsc.loss" in command("submit", server.url, files[1], "--ids", tmp_path / "ids.csv")
    with pytest.raises(Refusal, match="quota of 2"):
        command("submit", server.url, files[2], "--public", tmp_path / "public")
    command("nominate", server.url, "--entry", "a/b c")
    command("withdraw", server.url, "--entry", "v1")
    command("annotate", server.url, "A <b>forest</b>.", "--entry", "a/b c")
    assert re.search(r"0 more of 2.*a/b c.*final, nominated.*v1.*withdrawn", command("status", server.url), re.DOTALL)
    eventually(lambda: {name for team, name in board(server) if team == "李 lab"} == {"a/b c"})

    for name, cause in (("李LAB", "already"), ("Reference", "kept for")):
        with pytest.raises(Refusal, match=cause):
            command("join", server.url, name)
    command("teams", server.folder, "uninvite")
    with pytest.raises(Refusal, match="invitation is wrong"):
        command("join", server.url, "later")
    command("teams", server.folder, "revoke", "李 LAB")
    with pytest.raises(Refusal, match="revoked"):
        command("status", server.url)
    assert re.search(r"李 lab +revoked", command("teams", server.folder, "list"))
    assert token.encode() not in b"".join(contents(server.folder / "private").values()) + server.log.encode()


def test_several_files_are_sent_as_one_entry(server, files, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    table = pd.read_csv(files[0])
    table[:500].to_csv(parts / "a.csv", index=False)
    table[500:].to_csv(parts / "b.csv", index=False)
    token = server.team("parts").token
    whole, parted, again = (phatz.submit(server.url, path, token=token).summary() for path in (files[0], parts, parts))
    assert (parted["metrics"], again["number"]) == (whole["metrics"], parted["number"])


def test_plain_http_gives_receipts_and_reasons_and_a_retry_or_a_refusal_costs_nothing(server, files):
    team = server.team("curl")
    first, second, third = (path.read_bytes() for path in files)
    assert team.put("bad", b"id,z_phot\n1,0.5\n").status_code == 202
    (refused,) = team.settled()
    assert refused["reason"].startswith("bad has 1 ids that are not in track main")
    numbers = [
        team.put(name, content).json()["number"] for name, content in (("x", first), ("x", first), ("y", second))
    ]
    assert numbers[0] == numbers[1] < numbers[2]
    assert team.put("z", third).status_code == 429

    declared = {"X-Checksum-SHA256": hashlib.sha256(first).hexdigest()}
    assert team.put("lie", third, headers=declared).status_code == 400
    assert team.put("again", first, headers=declared).status_code == 202
    entries = team.settled()
    assert [(item["entry"], item["state"], item["final"]) for item in entries] == [
        ("bad", "refused", False),
        ("x", "scored", False),
        ("y", "scored", False),
        ("again", "scored", True),
    ]
    assert entries[1]["receipt"]["metrics"] == entries[3]["receipt"]["metrics"] != entries[2]["receipt"]["metrics"]
    assert "/api/entries/{track}/{entry}" in requests.get(server.url + "openapi.json").json()["paths"]


def test_nothing_reaches_private_or_another_teams_entries(server, files):
    owner, other = server.team("owner"), server.team("other")
    number = owner.put("secret-name", b"\x89HDF\r\n\x1a\n damaged").json()["number"]
    assert str(server.folder) not in owner.settled()[0]["reason"]
    assert other.ask("GET", f"api/entries/{number}").status_code == 404
    assert other.entries() == []
    assert "secret-name" not in other.ask("POST", "api/withdrawals", json={"entry": "secret-nam"}).text
    assert b"secret-name" not in b"".join(contents(server.folder / "site").values())

    (server.folder / "site" / "link").symlink_to(server.folder / "private" / "secret")
    (server.folder / "site" / ".hidden").write_text("mine")
    for path in (
        "private/secret",
        "../private/secret",
        "public/../private/secret",
        "public/%2e%2e/private/secret",
        "link",
        ".hidden",
        "%00",
    ):
        assert raw(server, f"GET /{path} HTTP/1.1\r\nHost: a\r\n\r\n".encode()) == 404, path


def raw(server, request, body=()):
    """The status of the answer to a request whose body may never end."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(request)
        try:
            for piece in body:
                connection.sendall(piece)
        except ConnectionError:
            pass
        return int(connection.recv(100).split()[1])


def test_a_bad_request_is_refused_before_its_body_and_an_endless_one_at_the_limit(server, files):
    team = server.team("guards")

    def head(token=team.token, place="PUT /api/entries/main/x", framing="Content-Length: 1000"):
        return f"{place} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\n{framing}\r\n\r\n".encode()

    assert raw(server, head("wrong")) == 401
    assert raw(server, head(framing="Content-Length: 1000000000000")) == 413
    assert raw(server, head(place="PUT /api/entries/nowhere/x")) == 400
    endless = [b"100000\r\n" + bytes(2**20) + b"\r\n"] * 200
    for place in ("PUT /api/entries/main/x", "POST /api/teams"):
        assert raw(server, head(place=place, framing="Transfer-Encoding: chunked"), endless) == 413
    assert team.put("x", files[0].read_bytes(), headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert requests.post(server.url + "api/withdrawals", data={"entry": "x"}).status_code == 401
    assert requests.get(server.url + f"api/entries?token={team.token}").status_code == 401
    assert team.token not in server.log
    assert team.entries() == []
    assert not list((server.folder / "private/uploads").glob("*.under-way"))


def test_a_flood_of_refused_files_is_stopped_and_costs_no_quota(server):
    team = server.team("flood")
    # The count starts again on the hour.
    for sent in range(2 * MOST_REFUSALS + 1):
        if (answer := team.put("x", f"nonsense {sent}".encode())).status_code != 202:
            break
        team.settled()
    assert (answer.status_code, sent >= MOST_REFUSALS) == (429, True)
    assert team.ask("GET", "api/team").json()["left_today"] == 2


def test_it_listens_on_loopback_alone_and_only_once(server):
    listening = [
        item.laddr.ip for item in psutil.Process(server.process.pid).net_connections() if item.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    with pytest.raises(Refusal, match="being served already"):
        phatz.serve(server.folder, port=0)


def test_the_client_sends_no_token_in_the_clear_or_after_a_redirect(local_host, monkeypatch):
    seen = []

    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with pytest.raises(Refusal, match="redirects to /elsewhere"):
        phatz.status(local_host(Redirecting), token="secret")
    assert seen == ["/api/team"]
    monkeypatch.setattr(requests.Session, "send", lambda *_, **__: pytest.fail("a request was made"))
    for url in (
        "http://example.org",
        "http://localhost.example.org",
        "http://localhost@example.org",
        r"http://example.org\@localhost",
    ):
        with pytest.raises(Refusal, match="plain HTTP"):
            phatz.status(url, token="secret")
        with pytest.raises(Refusal, match="plain HTTP"):
            phatz.join(url, "a", invitation="secret")


def test_fetch_works_on_a_static_host_checks_each_file_and_keeps_the_users_own(plain, local_host, tmp_path):
    hosted = shutil.copytree(plain / "public", tmp_path / "host" / "public")
    url = local_host(partial(SimpleHTTPRequestHandler, directory=hosted.parent))
    assert contents(phatz.fetch(url, tmp_path / "a")) == contents(hosted)
    (tmp_path / "a" / "test.parquet").write_text("mine")
    with pytest.raises(Refusal, match="has been changed"):
        phatz.fetch(url, tmp_path / "a")
    (hosted / "test.parquet").write_text("altered")
    with pytest.raises(Refusal, match="does not match its checksum"):
        phatz.fetch(url + "public", tmp_path / "b")
    assert not (tmp_path / "b" / "test.parquet").exists()
    description = json.loads((hosted / "challenge.json").read_text())
    (hosted / "challenge.json").write_text(json.dumps(description | {"checksums": {"../outside": ""}}))
    with pytest.raises(Refusal, match="outside the challenge"):
        phatz.fetch(url, tmp_path / "c")


@pytest.fixture
def behind_nginx(server, tmp_path):
    """The challenge's address under a sub-path, with the `location` of the manual."""
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    location = re.search(r"location /challenge/ \{.*?\}", (ROOT / "docs/serve.md").read_text("utf-8"), re.DOTALL)[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ access_log off; {temporary} "
        f"server {{ listen 127.0.0.1:{port}; {location.replace('8000', str(server.port))} }} }}"
    )
    with subprocess.Popen([nginx, "-c", tmp_path / "nginx.conf", "-e", tmp_path / "error.log"]) as process:
        eventually(lambda: (tmp_path / "pid").exists() or process.poll())
        yield f"http://127.0.0.1:{port}/challenge"
        process.terminate()


def test_the_client_works_through_nginx_under_a_sub_path(server, behind_nginx, files, tmp_path):
    pd.read_csv(files[0]).assign(remark="beyond nginx's default limit " * 70).to_csv(files[0], index=False)
    phatz.fetch(behind_nginx, tmp_path / "public")
    receipt = phatz.submit(behind_nginx, files[0], token=server.team("proxied").token, public=tmp_path / "public")
    assert receipt.summary()["final_entry"] == "v0"


def test_a_team_with_no_python_joins_uploads_describes_and_nominates_in_a_browser(server, behind_nginx, files, browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith((behind_nginx, "data:")) or faults.append(request.url))
    invitation = phatz.teams(server.folder, "invite")[0]["invitation"]
    page.goto(behind_nginx + "/team.html")
    page.get_by_label("Your team's token").fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text("wrong or revoked").wait_for()
    page.get_by_label("Invitation").fill(invitation)
    page.get_by_label("A name for your team").fill("<img src=x>")
    page.get_by_role("button", name="Join").click()
    page.get_by_role("heading", name="<img src=x>").wait_for()
    team = Team(server, page.inner_text("#new-token code"))

    files[2].write_text("nonsense")
    for path, shown in ((files[2], "refused"), (files[0], "hsc.loss"), (files[1], "hsc.loss")):
        page.get_by_label("File").set_input_files(path)
        page.get_by_role("button", name="Send").click()
        page.get_by_role("row").filter(has_text=path.stem).filter(has_text=shown).wait_for()
    assert "0 more of 2" in page.inner_text("#quota")
    first = page.get_by_role("row").filter(has=page.get_by_text("v0", exact=True))
    first.get_by_role("button", name="Nominate").click()
    first.get_by_text("nominated").wait_for()
    first.get_by_role("button", name="Describe").click()
    page.get_by_label("was made").fill("A forest.\nOn colours.")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("will show the description").wait_for()
    assert [(item["entry"], item["description"]) for item in team.entries() if item["final"]] == [
        ("v0", "A forest.\nOn colours.")
    ]
    page.close()
    assert faults == []
