"""Each limit as the docs state it: met at its figure, and refused just past it.

The gateway is a process of its own under a cap on memory and CPU time.
"""

import io
import json
import sys

import psutil
import pypdf
import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from anyy.conversation.errors import Invalid, TooLarge
from tests.ecosystem.support import server_table
from tests.sessions.test_attachments import picture, upload
from tests.support.harness import eventually
from tests.support.model import PATIENCE_S
from tests.tools.support import Agent, Site, stored_copy

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap another process"),
]

MB = 1024 * 1024
MEMORY_CAP, CPU_CAP_S = 1_536 * MB, 60
WIDE = "context_window = 100_000_000"
TRUSTING = '[tools]\napproval = "allow"\ncodemode = "on"\nallow_hosts = ["127.0.0.1"]\n'


@pytest.fixture
def anyy(profile):
    profile.configure(TRUSTING, WIDE)
    gateway = psutil.Process(profile.start_process().rpc("gateway.status")["pid"])
    gateway.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    gateway.rlimit(psutil.RLIMIT_CPU, (CPU_CAP_S, CPU_CAP_S))
    yield profile
    assert profile.rpc("gateway.status")["pid"] == gateway.pid
    assert "Traceback" not in profile.paths.log.read_text()


@pytest.fixture
def busy(session, model):
    session.submit("work")
    model.next()
    return session


@pytest.fixture
def agent(anyy):
    return Agent(anyy, anyy.paths.workspace)


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def raw(anyy):
    with connect(anyy.client.address.url, **anyy.client.address.options()) as websocket:
        yield websocket


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def reply_to(raw, frame):
    raw.send(frame)
    return json.loads(raw.recv(PATIENCE_S))


def filled(piece, size):
    return (piece * (size // len(piece) + 1))[:size]


def test_a_frame(raw):
    assert "result" in reply_to(raw, request("session.list").ljust(32 * MB))
    with pytest.raises(ConnectionClosedError, match="1009"):
        reply_to(raw, request("session.list").ljust(32 * MB + 1))


def test_nesting(raw):
    def refusal(levels):
        frame = request("session.create", title=None).replace("null", "[" * levels + "]" * levels)
        return reply_to(raw, frame)["error"]["message"]

    assert "`title`" in refusal(1_024 - 2)
    assert "not valid JSON" in refusal(1_024 - 1)


def test_open_requests(busy, raw):
    waiting = request("session.wait", submission_id=busy.submit("later"))
    for _ in range(10_000 - 1):
        raw.send(waiting)
    assert "result" in reply_to(raw, request("session.list"))
    raw.send(waiting)
    assert reply_to(raw, request("session.list"))["error"]["data"]["kind"] == "too_large"
    busy.rpc("queue.clear")
    assert all("removed" in raw.recv(PATIENCE_S) for _ in range(10_000))


@pytest.mark.parametrize(
    "piece", ["some words ", "東京🙂", '"\n'], ids=["words", "wide", "escaped"]
)
def test_an_input_and_a_reply(anyy, session, model, piece):
    text = filled(piece, 4_000_000)
    assert session.exchange(text, text).said == [text]
    assert session.follow().entries[-1]["text"] == text
    assert anyy.rpc("session.search", query=piece)["hits"]
    with pytest.raises(TooLarge, match="4,000,000"):
        session.submit(f"{text}x")

    submission = session.submit("more")
    model.next().reply(f"{text}x")
    assert "4,000,000" in session.wait(submission)["error"]


def test_attachments(anyy, session, model):
    largest = picture("PNG").ljust(20 * MB, b"\0")
    with pytest.raises(TooLarge, match="20 MB"):
        session.submit("", attachments=[upload("a.png", largest + b"\0")])
    with pytest.raises(TooLarge, match="20 attachments"):
        session.submit("", attachments=[upload("a.txt", b"a")] * 21)

    notes = [upload(f"{number}.txt", b"%d" % number) for number in range(19)]
    submission = session.submit("", attachments=[upload("a.png", largest), *notes])
    model.next().reply("seen")
    assert session.wait(submission)["outcome"] == "completed"
    stored = session.entries()[0]["attachments"]
    assert anyy.rpc("object.get", hash=stored[0]["hash"])["data"] == upload("", largest)["data"]


def test_pages_of_a_pdf(busy):
    def pdf(pages):
        writer = pypdf.PdfWriter()
        for _ in range(pages):
            writer.add_blank_page(10, 10)
        writer.write(file := io.BytesIO())
        return [upload("a.pdf", file.getvalue())]

    busy.submit("", attachments=pdf(2_000))
    with pytest.raises(TooLarge, match="2,000 pages"):
        busy.submit("", attachments=pdf(2_001))


@pytest.mark.parametrize("piece", ["x", "🙂"], ids=["narrow", "wide"])
def test_waiting_inputs(busy, piece):
    for _ in range(250):
        busy.submit(piece * 23_999)
    with pytest.raises(TooLarge, match="6,000,000"):
        busy.submit(piece * 251)
    for size in (245, 1, 1, 1, 1, 1):
        busy.submit(piece * size)
    with pytest.raises(TooLarge, match="256"):
        busy.submit("x")
    waiting = busy.follow().session["queue"]["follow_up"]
    assert sum(len(each["text"]) for each in waiting) == 6_000_000


def test_a_page(anyy):
    for number in range(501):
        anyy.rpc("task.add", text=f"task {number}")
    page = anyy.rpc("task.list", limit=501)
    assert len(page["tasks"]) == 500
    assert len(anyy.rpc("task.list", cursor=page["next_cursor"])["tasks"]) == 1


@pytest.mark.parametrize(
    ("method", "field", "size", "more"),
    [
        ("task.add", "text", 10_000, {}),
        ("session.search", "query", 1_000, {}),
        ("schedule.create", "prompt", 100_000, {"every_s": 3_600}),
    ],
)
def test_short_texts(anyy, method, field, size, more):
    anyy.rpc(method, **{field: filled("ab cd", size)}, **more)
    with pytest.raises((Invalid, TooLarge), match=f"{size:,}|{size}"):
        anyy.rpc(method, **{field: filled("ab cd", size + 1)}, **more)


def test_model_calls_and_repeats(session, model):
    model.script = lambda call: call.use("read", path=f"missing {len(model.calls)}")
    assert "200 model calls" in session.wait(session.submit("vary"))["error"]
    assert len(model.calls) == 200
    model.script = lambda call: call.use("read", path="missing")
    assert "limits.repeated_calls" in session.wait(session.submit("repeat"))["error"]
    assert len(model.calls) == 200 + 5 + 1


def test_a_command_and_its_output(agent):
    assert agent.use("shell", command="echo ran #".ljust(128_000, "x")).startswith("ran")
    assert "too long" in agent.fail("shell", command="echo ran #".ljust(128_001, "x"))
    agent.use("shell", command="true", timeout_s=86_400)
    assert "timeout_s" in agent.fail("shell", command="true", timeout_s=86_401)

    def stored(size):
        text = agent.use("shell", command=f"yes 'a line' | head -c {size - 4}; echo end")
        assert len(text) < 4 * 8_000 and "end" in text[-50:]
        return stored_copy(text)[0].stat().st_size

    assert stored(49 * MB) == 49 * MB
    assert 49 * MB < stored(500 * MB) < 51 * MB


def test_a_file_to_edit_and_a_diff_to_approve(anyy, agent):
    file = anyy.paths.workspace / "large.txt"
    file.write_text(filled("a line\n", 10 * MB - 3) + "end")
    agent.use("edit", path=file.name, old_text="end", new_text="end!")
    assert "10 MB" in agent.fail("edit", path=file.name, old_text="end!", new_text="end")
    assert file.stat().st_size == 10 * MB + 1

    anyy.configure(provider=WIDE)
    assert agent.is_asked("write", path="new.txt", content="x" * (2 * MB - 100))
    assert "2 MB" in agent.fail("write", path="new.txt", content="x" * 2 * MB)


def test_find_and_grep(anyy, agent):
    def add(*numbers):
        for number in numbers:
            (anyy.paths.workspace / f"{number}.x").write_text("hit" if number < 200 else "miss")

    def count(tool, pattern):
        lines = agent.use(tool, pattern=pattern).splitlines()
        found = [line for line in lines if ".x" in line]
        return len(found), found != lines

    add(*range(1_000))
    assert (count("find", "*.x"), count("grep", "hit")) == ((1_000, False), (200, False))
    add(-1)
    assert (count("find", "*.x"), count("grep", "hit")) == ((1_000, True), (200, True))


@pytest.mark.parametrize(
    ("piece", "media_type", "megabytes"),
    [
        ("a line\n", "text/plain", 20),
        (f"<p><a href='/next'>a link</a> {'and words ' * 50}</p>\n", "text/html", 5),
        ("<li>a line of a list of some length, in <b>one</b> long page</li>\n", "text/html", 5),
    ],
    ids=["text", "html", "many tags"],
)
def test_a_download(agent, site, piece, media_type, megabytes):
    def page(size):
        return site.serve("/", filled(piece, size), media_type)

    assert "a li" in agent.use("web_fetch", url=page(megabytes * MB))
    assert f"{megabytes} MB" in agent.fail("web_fetch", url=page(megabytes * MB + 1))


def test_redirects(agent, site):
    site.serve("/0", "arrived")
    for number in range(1, 12):
        site.serve(f"/{number}", status=302, Location=f"/{number - 1}")
    assert agent.use("web_fetch", url=f"{site.url}/10") == "arrived"
    assert "10 redirects" in agent.fail("web_fetch", url=f"{site.url}/11")


def test_memory_and_settings_files(anyy, agent):
    assert "8,000" in agent.fail("memory", action="add", text="x" * 8_000)
    agent.use("memory", action="add", text="x" * 7_997)

    (anyy.paths.memory / "USER.md").write_text("u" * MB)
    anyy.model.script = None
    assert "u" * MB in anyy.session().exchange("hi").system
    (anyy.paths.memory / "USER.md").write_text("u" * (MB + 1))
    with pytest.raises((Invalid, TooLarge), match="1 MB"):
        agent.session.rpc("reload")

    (anyy.paths.memory / "USER.md").unlink()
    settings = anyy.paths.config.read_text() + "#"
    anyy.paths.config.write_text(settings.ljust(MB))
    agent.session.rpc("reload")
    anyy.paths.config.write_text(settings.ljust(MB + 1))
    with pytest.raises((Invalid, TooLarge), match="1 MB"):
        agent.session.rpc("reload")


@pytest.mark.parametrize(
    ("code", "below", "past", "cause"),
    [
        ("len('x' * {})", 240 * MB, 257 * MB, "Memory"),
        ("print('x' * {})", 4 * MB - 1_000, 4 * MB + 1, "Memory"),
        ("store['x'] = 'x' * {}", 4 * MB - 8, 4 * MB, "4 MB"),
        ("for _ in range({}): await find(pattern='x')", 1_000, 1_001, "1,000"),
    ],
    ids=["memory", "printed", "stored", "calls"],
)
def test_codemode(agent, code, below, past, cause):
    agent.use("codemode", code=code.format(below))
    assert cause in agent.fail("codemode", code=code.format(past))


@pytest.mark.parametrize("count", [5_000, 5_001])
def test_the_tools_of_a_server(anyy, count):
    tools = [f"t{number}" for number in range(count)]
    anyy.configure(TRUSTING + server_table(anyy, tools=tools, extra="start_wait_s = 20"), WIDE)
    agent = Agent(anyy, anyy.paths.workspace)
    found = agent.use("find_tools", query="peer_t4999")
    assert ("peer_t4999" in found) == (count == 5_000)
    if count > 5_000:
        assert "5,000" in eventually(lambda: agent.session.get()["notices"])[0]
