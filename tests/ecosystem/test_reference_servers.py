"""The reference MCP servers from npm and PyPI, installed into `.cache/` on first use."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.ecosystem.support import ALLOW, is_running, use
from tests.support.harness import eventually

pytestmark = pytest.mark.long

CACHE = Path(__file__).parents[2] / ".cache" / "mcp-servers"
EVERYTHING = CACHE / "node_modules/.bin/mcp-server-everything"
FILESYSTEM = CACHE / "node_modules/.bin/mcp-server-filesystem"
TIME = CACHE / "venv/bin/mcp-server-time"
FROM_NPM = [
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@modelcontextprotocol/server-filesystem@2026.8.31",
]
FROM_PYPI = "mcp-server-time==2026.10.19"


@pytest.fixture(scope="module", autouse=True)
def installed():
    CACHE.mkdir(parents=True, exist_ok=True)
    if not (EVERYTHING.exists() and FILESYSTEM.exists()):
        subprocess.run(["npm", "install", "--prefix", CACHE, "--no-audit", *FROM_NPM], check=True)
    if not TIME.exists():
        subprocess.run([sys.executable, "-m", "venv", CACHE / "venv"], check=True)
        subprocess.run([CACHE / "venv/bin/pip", "install", "-q", FROM_PYPI], check=True)


def test_three_servers_imported_from_json(anyy):
    note = anyy.paths.workspace / "note.txt"
    servers = {
        "all": {"command": str(EVERYTHING), "env": {"API_TOKEN": "a-token-to-hide"}},
        "files": {"command": str(FILESYSTEM), "args": [str(note.parent)]},
        "time": {"command": str(TIME)},
    }
    anyy.configure(ALLOW + 'codemode = "on"')
    added = anyy.run("mcp", "add", "--json", "-", stdin=json.dumps({"mcpServers": servers}))
    assert added.returncode == 0, added.stderr
    eventually(lambda: all(each["tools"] for each in anyy.rpc("mcp.list")["servers"]))
    session = anyy.session()

    assert "time_convert_time" in use(session, "find_tools", query="convert between timezones")
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    assert "T21:00" in use(session, "time_convert_time", time="12:00", **zones)
    code = f"await files_write_file(path='{note}', content=await all_get_sum(a=2, b=3))"
    use(session, "codemode", code=code)
    assert "5" in note.read_text()
    use(session, "find_tools", query="all_get-env all_get-tiny-image")
    assert "[redacted MCP_ALL_API_TOKEN]" in use(session, "all_get-env")
    use(session, "all_get-tiny-image")
    assert session.entries()[-2]["attachments"][0]["media_type"] == "image/png"

    started = psutil.Process().children(recursive=True)
    anyy.stop()
    eventually(lambda: not any(map(is_running, (each.pid for each in started))))


def test_streamable_http(anyy, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # The server would listen on every interface.
    loopback = tmp_path / "loopback.cjs"
    loopback.write_text(
        "const server = require('net').Server.prototype, listen = server.listen;"
        "server.listen = function (port, ...rest) {"
        "  return listen.call(this, port, '127.0.0.1', ...rest); };"
    )
    command = ["node", "--require", loopback, EVERYTHING, "streamableHttp"]
    with subprocess.Popen(command, env={"PATH": os.environ["PATH"], "PORT": str(port)}) as server:
        try:
            [listener] = eventually(psutil.Process(server.pid).net_connections)
            assert listener.laddr.ip == "127.0.0.1"
            anyy.configure(f'{ALLOW}[mcp.all]\nurl = "http://127.0.0.1:{port}/mcp"')
            session = anyy.session(tools=["all_echo"])
            assert use(session, "all_echo", message="héllo") == "Echo: héllo"
        finally:
            server.kill()
