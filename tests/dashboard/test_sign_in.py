import http.client
import json
import os
import re
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from anyy.gateway import browsers, pages
from tests.support.harness import eventually

SIGNED_OUT = "Sign in from your terminal"
AS_NOBODY = """
import encodings.idna, http.client, os, sys
os.setuid(65534)
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("GET", "/ticket", headers={sys.argv[2]: sys.argv[3]})
print(connection.getresponse().read().decode())
"""


def get(anyy, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", anyy.gateway.port)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    return response.status, response.headers, response.read()


def new_code(anyy, **options):
    return anyy.rpc("dashboard.link", **options)["url"].partition("#code=")[2]


def sign_in(anyy):
    return json.loads(get(anyy, "/ticket", Anyy_Code=new_code(anyy))[2])


def handshake(anyy, ticket, **options):
    try:
        with connect(f"ws://127.0.0.1:{anyy.gateway.port}/rpc?ticket={ticket}", **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


@contextmanager
def tunnel(port):
    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Forward(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=pump, args=(self.request, far), daemon=True).start()
                pump(far, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forward) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def test_the_command_starts_the_gateway_and_gives_a_link_without_the_token(profile, monkeypatch):
    printed = profile.run("dashboard", "--print-url").stdout
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#code=[\w-]{32}\n", printed)
    assert json.loads(profile.paths.address.read_text())["token"] not in printed

    monkeypatch.setenv("BROWSER", "echo")
    opened, said = profile.run("dashboard").stdout.splitlines()
    assert "#code=" in opened and opened != printed.strip()
    assert said.startswith("Opened") and "#code=" not in said


def test_a_link_signs_in_one_browser_once(anyy, new_browser):
    first, second = new_browser(), new_browser()
    link = first.link()
    first.page.goto(link)
    expect(first.page.get_by_label("scribe")).to_be_attached()
    assert "code" not in first.page.url
    assert first.page.context.cookies() == []

    second.page.goto(link)
    expect(second.text("already used")).to_be_visible()
    second.page.goto(second.link())
    expect(second.page.get_by_label("scribe")).to_be_attached()

    first.open()
    assert len(anyy.rpc("dashboard.browsers")["browsers"]) == 2


def test_a_browser_stays_signed_in_across_restarts_until_it_is_revoked(anyy, session, new_browser):
    kept, revoked = new_browser().open(session), new_browser().open(session)
    anyy.restart()
    revoked.page.reload()
    expect(revoked.log).to_be_attached()

    browser_id = anyy.run("dashboard", "browsers").stdout.splitlines()[2].split()[0]
    assert anyy.run("dashboard", "revoke", browser_id).stdout == "Signed out 1 browser.\n"
    expect(revoked.text(SIGNED_OUT)).to_be_visible()

    anyy.restart()
    revoked.page.reload()
    expect(revoked.text(SIGNED_OUT)).to_be_visible()
    session.exchange("still here?", "yes")
    expect(kept.replies).to_have_text(["yes"])
    kept.page.once("dialog", lambda dialog: dialog.accept())
    kept.button("Sign out").click()
    expect(kept.text(SIGNED_OUT)).to_be_visible()
    assert anyy.rpc("dashboard.browsers")["browsers"] == []


def test_the_page_talks_only_to_its_own_origin_even_through_a_tunnel(anyy, model, new_browser):
    model.echo()
    tab, asked = new_browser(), []
    tab.page.on("request", lambda request: asked.append(request.url))
    tab.page.on("websocket", lambda websocket: asked.append(websocket.url))
    with tunnel(anyy.gateway.port) as port:
        elsewhere = f"ws://127.0.0.1:{anyy.gateway.port}/rpc"
        tab.page.goto(f"http://localhost:{port}/?url={elsewhere}#code={new_code(anyy)}")
        expect(tab.page.get_by_label("scribe")).to_be_attached()
        tab.send("hello")
        expect(tab.replies).to_have_text(["echo: hello"])
    assert {url.split("/")[2] for url in asked} == {f"localhost:{port}"}


def test_codes_expire(anyy, monkeypatch):
    code, now = new_code(anyy), browsers.time.time()
    monkeypatch.setattr(browsers.time, "time", lambda: now + browsers.CODE_LIFE_S + 1)
    assert get(anyy, "/ticket", Anyy_Code=code)[0] == 401


def test_a_ticket_opens_one_socket_from_the_same_origin(anyy):
    granted = sign_in(anyy)
    assert handshake(anyy, granted["credential"]) == 401
    assert handshake(anyy, new_code(anyy)) == 401
    assert handshake(anyy, granted["ticket"], origin="http://127.0.0.1:1") == 403
    assert handshake(anyy, granted["ticket"]) == 101
    assert handshake(anyy, granted["ticket"]) == 401


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="needs to change its user")
def test_other_users_get_in_only_with_a_printed_link(anyy):
    def as_nobody(header, secret):
        command = [sys.executable, "-c", AS_NOBODY, str(anyy.gateway.port), header, secret]
        return subprocess.check_output(command, text=True)

    assert "sign in" in as_nobody("Anyy-Credential", sign_in(anyy)["credential"])
    assert "sign in" in as_nobody("Anyy-Code", new_code(anyy, same_user=True))
    assert get(anyy, "/ticket", Anyy_Code=new_code(anyy, same_user=True))[0] == 200
    credential = json.loads(as_nobody("Anyy-Code", new_code(anyy)))["credential"]
    assert "ticket" in as_nobody("Anyy-Credential", credential)


def test_revoking_voids_tickets_and_unused_links(anyy):
    granted, code = sign_in(anyy), new_code(anyy)
    assert anyy.rpc("dashboard.revoke", all=True) == {"revoked": 1}
    assert handshake(anyy, granted["ticket"]) == 401
    assert get(anyy, "/ticket", Anyy_Code=code, Anyy_Credential=granted["credential"])[0] == 401


def test_the_profile_keeps_no_usable_credential_and_survives_a_damaged_list(anyy):
    credential, file = sign_in(anyy)["credential"], anyy.paths.root / "browsers.json"
    assert credential not in file.read_text()
    file.write_text(file.read_text()[:-5])
    anyy.restart()
    assert get(anyy, "/ticket", Anyy_Credential=credential)[0] == 401
    assert handshake(anyy, sign_in(anyy)["ticket"]) == 101
    eventually(lambda: not anyy.rpc("dashboard.browsers")["browsers"][0]["connected"])


@pytest.mark.parametrize("headers", [{"Host": "evil.example"}, {"Origin": "http://localhost:1"}])
def test_files_are_refused_to_other_hosts_and_origins(anyy, headers):
    script = re.search(r'src="(.*?)"', get(anyy, "/")[2].decode())[1]
    for path in ("/", script, "/ticket"):
        assert get(anyy, path, **headers)[0] == 403


def test_only_the_dashboards_files_are_served_and_under_its_policy(anyy):
    _, headers, page = get(anyy, "/sessions/abc")
    root = re.search(r'src="(.*?)/main.js"', page.decode())[1]
    assert headers["Content-Security-Policy"] == pages.POLICY
    assert get(anyy, f"{root}/main.js")[1]["Content-Type"].startswith("text/javascript")
    for path in (
        f"{root}/../text.py",
        f"{root}/%2e%2e/text.py",
        "/assets/old/main.js",
        "/state.db",
    ):
        assert get(anyy, path)[0] == 404
