import json

import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from anyy.conversation.errors import Invalid, TooLarge
from tests.support.caps import MB, UNDER_CAPS, filled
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
