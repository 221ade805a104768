import json
import random
import socket

import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from anyy.conversation import limits
from anyy.conversation.errors import AnyyError
from anyy.gateway import connection
from anyy.gateway.methods import METHODS
from tests.support.harness import eventually


@pytest.fixture
def raw(anyy):
    with connect(anyy.client.address.url, **anyy.client.address.options()) as websocket:
        yield websocket


def request(method, params):
    return f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}'


@pytest.mark.parametrize(
    ("frame", "kind", "words"),
    [
        ("{", "invalid", "not valid JSON"),
        ("[" * 100_000, "invalid", "not valid JSON"),
        (b"\xff\xfe", "invalid", "not valid JSON"),
        ("[]", "invalid", "one request a frame"),
        ('{"id": 1, "method": "session.list"}', "invalid", "jsonrpc"),
        (request("session.create", r'{"title": "\ud800"}'), "invalid", "surrogate"),
        (request("session.create", '{"title": ' + "[" * 900 + "]" * 900 + "}"), "invalid", "title"),
        (request("session.lst", "{}"), "not_found", "Did you mean `session.list`"),
        (request("session.list", "[]"), "invalid", "named parameters"),
        (request("session.list", '{"limt": 1}'), "invalid", "Did you mean `limit`"),
        (request("session.list", '{"limit": "1"}'), "invalid", "`limit`: Expected `int`"),
        (request("session.list", '{"cursor": "x"}'), "invalid", "cursor"),
        (request("session.get", "{}"), "invalid", "session_id"),
        (request("session.get", '{"session_id": "nope"}'), "not_found", "no session 'nope'"),
        (request("session.wait", '{"submission_id": "nope"}'), "not_found", "no submission"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_names_its_cause_and_the_connection_serves_on(raw, frame, kind, words):
    raw.send(frame)
    error = json.loads(raw.recv(20))["error"]
    assert error["data"]["kind"] == kind
    assert words in error["message"]
    raw.send(request("session.list", "{}"))
    assert json.loads(raw.recv(20))["result"]["sessions"] == []


def test_an_oversized_frame_closes_only_its_connection(anyy, raw):
    with pytest.raises(ConnectionClosedError, match="1009"):
        raw.send("x" * (limits.FRAME_BYTES + 1))
        raw.recv(20)
    assert anyy.rpc("session.list")["sessions"] == []


def test_no_parameters_make_a_method_hit_a_fault(anyy, model, caplog):
    model.echo()
    chance, session = random.Random(1), anyy.session()
    submission = session.submit("hello")
    session.wait(submission)
    values = [
        *(None, True, -1, 0, 1, 2**63, 1.5, 1e308, "", " ", "1", "²", "\0", "a'\"%*(", "東京"),
        *("x" * 5_000, "9" * 30, "/\0", "../..", [], [None], ["x"], [{}], {}, {"name": "x"}),
        *("all", "set", "chat", "low", "steering", submission),
    ]
    for name, method in sorted(METHODS.items()):
        fields = method.parameters.__struct_fields__
        required = fields[: len(fields) - len(method.parameters.__struct_defaults__)]
        for _ in range(20 * len(fields)):
            chosen = [each for each in fields if each in required or chance.random() < 0.3]
            params = {field: chance.choice(values) for field in chosen}
            if "session_id" in params and chance.random() < 0.9:
                params["session_id"] = session.id
            try:
                anyy.rpc(name, **params)
            except AnyyError as error:
                assert "hit a fault" not in str(error), (name, params)
            if name == "session.delete":
                session = anyy.session()
    assert [record for record in caplog.records if record.exc_info] == []


def test_a_client_that_stops_reading_is_dropped_and_others_are_not(
    anyy, session, model, monkeypatch
):
    monkeypatch.setattr(connection, "MAX_UNSENT_BYTES", limits.MB)
    monkeypatch.setattr(connection, "STALL_S", 0.5)
    anyy.configure(provider="context_window = 100_000_000")
    address = anyy.client.address
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4_096)
    narrow.connect(("127.0.0.1", anyy.gateway.port))
    with connect(address.url, sock=narrow, max_queue=1, **address.options()) as stalled:
        stalled.send(request("session.subscribe", json.dumps({"session_id": session.id})))
        stalled.recv(20)
        for _ in range(10):
            session.exchange("more", "word " * 100_000)
        feeds = anyy.gateway.services.feeds
        eventually(
            lambda: session.rpc("rename", title="more") and not feeds.is_followed(session.id)
        )
    assert session.follow().entries[-1] == session.rpc("history")["entries"][-1]
