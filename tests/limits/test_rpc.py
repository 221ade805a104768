import json
import socket
import time
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from anyy.conversation.errors import Invalid, TooLarge
from tests.sessions.test_attachments import picture, upload
from tests.support.caps import MB, UNDER_CAPS, filled
from tests.support.harness import eventually
from tests.support.model import PATIENCE_S

pytestmark = UNDER_CAPS


@pytest.fixture
def raw(anyy):
    with connect(anyy.client.address.url, **anyy.client.address.options()) as websocket:
        yield websocket


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def reply_to(raw, frame):
    raw.send(frame)
    return json.loads(raw.recv(PATIENCE_S))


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


@pytest.fixture
def megabytes(anyy, busy):
    """Has a client that reads only when told to ask for so many replies of just under 1 MB."""
    busy.submit("", attachments=[upload("a.txt", b"x" * (MB * 3 // 4 - 100))])
    (waiting,) = busy.rpc("queue.list")["follow_up"]
    address, narrow = anyy.client.address, socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
    narrow.connect(("127.0.0.1", urlsplit(address.url).port))
    with connect(address.url, sock=narrow, max_queue=1, **address.options()) as client:

        def ask(count):
            for _ in range(count):
                client.send(request("object.get", hash=waiting["attachments"][0]["hash"]))
            return client

        yield ask


def read_replies(client, count):
    for _ in range(count):
        assert len(client.recv(PATIENCE_S)) > MB - 1_000


IN_THE_KERNEL = 8  # megabytes that socket buffers and the client's own may hold


def test_unsent_data_to_a_client_that_reads_nothing(megabytes):
    client = megabytes(16)
    time.sleep(3)
    read_replies(client, 16)

    megabytes(16 + IN_THE_KERNEL)
    time.sleep(1.5)
    read_replies(client, 16 + IN_THE_KERNEL)
    time.sleep(1)

    megabytes(16 + IN_THE_KERNEL)
    time.sleep(3)
    with pytest.raises(ConnectionClosedError):
        read_replies(client, 16 + IN_THE_KERNEL)


def test_unsent_data_to_a_client_that_reads_slowly(megabytes):
    def fall_behind(count):
        for _ in range(count // 8):
            client = megabytes(8 + 1)
            read_replies(client, 1)
            time.sleep(0.1)
        read_replies(client, count)

    fall_behind(256)
    with pytest.raises(ConnectionClosedError):
        fall_behind(256 + 2 * IN_THE_KERNEL)


def test_the_most_requests_for_the_largest_reply(anyy, busy):
    busy.submit("", attachments=[upload("a.png", picture("PNG").ljust(20 * MB, b"\0"))])
    (waiting,) = busy.rpc("queue.list")["follow_up"]
    with connect(anyy.client.address.url, max_queue=1, **anyy.client.address.options()) as greedy:
        for _ in range(300):
            greedy.send(request("object.get", hash=waiting["attachments"][0]["hash"]))
        eventually(lambda: "Dropped a client" in anyy.paths.log.read_text())
        time.sleep(3)  # what it had asked for must not go on filling memory


def test_the_rate_of_streamed_text(session, model):
    follower, submission = session.follow(), session.submit("go")
    call, began = model.next(), time.monotonic()
    for _ in range(400):
        call.say("x")
        time.sleep(0.005)
    call.reply()
    session.wait(submission)
    batches = (time.monotonic() - began) / 0.05
    follower.until_text("x" * 400)
    deltas = [event["text"] for event in follower.events if event["type"] == "delta"]
    assert deltas[0] == "x" and batches / 2 < len(deltas) <= batches + 2


@pytest.mark.parametrize(("size", "is_thinned"), [(199_999, False), (200_001, True)])
def test_the_rate_of_states(anyy, busy, size, is_thinned):
    busy.submit("x" * size)
    follower, began = busy.follow(), time.monotonic()
    for number in range(100):
        busy.rpc("rename", title=str(number))
    states = 1
    while follower.next("state")["session"]["title"] != "99":
        states += 1
    assert states <= 1 + (time.monotonic() - began) / 0.25 if is_thinned else states == 100
    (listed,) = anyy.rpc("session.list")["sessions"]
    assert len(listed["queue"]["follow_up"][0]["text"]) == 200


@pytest.mark.parametrize(
    ("method", "field", "size", "more"),
    [("rename", "title", 1_000, {}), ("goal", "text", 100_000, {"action": "set"})],
)
def test_a_sessions_texts(session, method, field, size, more):
    session.rpc(method, **{field: "x" * size}, **more)
    with pytest.raises(Invalid, match=str(size)):
        session.rpc(method, **{field: "x" * (size + 1)}, **more)


def test_an_answer_and_a_label(agent):
    question_id = agent.ask("ask_user", question="Why?")["question_id"]
    with pytest.raises(Invalid, match="100000"):
        agent.session.rpc("answer", question_id=question_id, text="x" * 100_001)
    agent.session.rpc("answer", question_id=question_id, text="x" * 100_000)

    entry_id = agent.session.entries()[0]["entry_id"]
    agent.session.rpc("label", entry_id=entry_id, label="x" * 1_000)
    with pytest.raises(Invalid, match="1000"):
        agent.session.rpc("label", entry_id=entry_id, label="x" * 1_001)


def test_the_names_of_a_sessions_tools(anyy):
    anyy.session(tools=["read"] * 10_000).exchange("hi")
    with pytest.raises(Invalid, match="10000"):
        anyy.session(tools=["read"] * 10_001)
