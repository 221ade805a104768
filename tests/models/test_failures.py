"""Servers that break off, stall, refuse or are not there."""

import socket

import pytest

from tests.models import streams
from tests.models.streams import answer, exchange, point, sse

APIS = list(streams.BY_API)


def start_of(call):
    return sse(streams.events_for(call, "withdrawn")[:-3])


FAULTS = {
    "cut": lambda call: call.raw(start_of(call)).cut(),
    "unfinished": lambda call: call.raw(start_of(call)).end(),
    "no body": lambda call: call.end(),
    "no text": lambda call: answer(call, ""),
    "a web page": lambda call: call.raw(b"<html>Sign in</html>").end(),
    "an error": lambda call: call.raw(start_of(call) + sse([{"error": "overloaded"}])).end(),
}


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.mark.parametrize("api", APIS)
def test_a_broken_stream_is_a_failed_attempt(anyy, model, api):
    point(anyy, api)
    session = anyy.session(model=f"{api}/m")
    for name, fault in FAULTS.items():
        submission = session.submit(name)
        fault(model.next())
        answer(model.next(), "whole")
        assert session.wait(submission)["answer"] == "whole", name
    assert "withdrawn" not in str(session.entries())


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_stalled_stream_fails_even_with_retries_off(anyy, session, model, has_begun):
    anyy.configure("[retry]\nenabled = false\n[transport]\nidle_timeout_s = 0.3")
    submission = session.submit("hi")
    if has_begun:
        model.next().say("So")
    assert "test/m sent nothing for 0.3 s" in session.wait(submission)["error"]


def test_only_a_reused_connection_that_is_dead_is_tried_again_at_once(anyy, session, model):
    anyy.configure("[retry]\nenabled = false")
    submission = session.submit("on a new connection")
    model.next().cut()
    assert "lost the connection" in session.wait(submission)["error"]

    session.exchange("leaves a connection open")
    submission = session.submit("on that connection")
    model.next().cut()
    model.next().reply("again")
    assert session.wait(submission)["answer"] == "again"


def test_an_unreachable_server_is_named_without_its_password(anyy, closed_port):
    anyy.configure(f'[providers.gone]\nbase_url = "http://me:pw123@127.0.0.1:{closed_port}/v1"')
    session = anyy.session(model="gone/m")
    error = session.wait(session.submit("hi"))["error"]
    assert f"gone/m cannot be reached at http://127.0.0.1:{closed_port}/v1" in error
    assert "pw123" not in error


def test_a_rejected_key_fails_at_once_and_is_not_repeated(anyy, session, model):
    anyy.configure(provider='api_key_env = "TEST_KEY"')
    anyy.paths.keys.write_text("TEST_KEY=sk-wrong-key\n")
    submission = session.submit("hi")
    model.next().fail(401, {"error": {"message": "Unknown key sk-wrong-key"}})
    error = session.wait(submission)["error"]

    assert "Unknown key [key]" in error and f"set TEST_KEY in {anyy.paths.keys}" in error
    assert len(model.calls) == 1
    anyy.paths.keys.write_text("TEST_KEY=sk-right\n")
    assert session.exchange("again").headers["Authorization"] == "Bearer sk-right"


def test_a_redirect_is_not_followed(session, model):
    submission = session.submit("hi")
    model.next().fail(307, b"", {"Location": f"{model.url}/elsewhere"})
    assert "Set `base_url` to the final address" in session.wait(submission)["error"]
    assert len(model.calls) == 1


def test_an_unknown_model_points_to_the_list(session, model):
    submission = session.submit("hi")
    model.next().fail(404, {"error": {"message": "The model m does not exist"}})
    assert "anyy models test" in session.wait(submission)["error"]


STEADY = '[virtual_models.steady]\nmodels = ["gone/a", "test/b", "anthropic/c"]\n'


def test_a_virtual_model_moves_on_at_once_and_a_pass_is_one_attempt(anyy, model, closed_port):
    gone = f'[providers.gone]\nbase_url = "http://127.0.0.1:{closed_port}"\n'
    point(anyy, "anthropic", settings=f"{STEADY}{gone}[retry]\nmax_retries = 1\nbase_delay_s = 0")
    session = anyy.session(model="steady")
    submission = session.submit("hi")
    model.next().say("withdrawn").cut()
    answer(model.next(), "from the third")
    assert session.wait(submission)["answer"] == "from the third"
    assert session.entries()[-1]["model"] == "anthropic/c"

    model.script = lambda call: call.fail(503)
    error = session.wait(session.submit("again"))["error"]
    assert [call.body["model"] for call in model.calls[2:]] == ["b", "c", "b", "c"]
    assert all(name in error for name in ("gone/a", "test/b", "anthropic/c"))


def test_a_virtual_model_that_is_gone_falls_back(anyy):
    anyy.configure('[virtual_models.steady]\nmodels = ["test/b"]')
    answered, fresh = anyy.session(model="steady"), anyy.session(model="steady")
    exchange(answered)
    anyy.configure()
    assert exchange(answered).body["model"] == "b"
    assert exchange(fresh).body["model"] == "m"
