import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from anyy.conversation.errors import Invalid
from tests.ecosystem import mcp_server
from tests.ecosystem.support import ALLOW, answer, finish, is_running, received, server_table, use
from tests.support.harness import eventually

PATIENT = "start_wait_s = 60\n"
SECRET = "s3cret-0123456789"


@pytest.fixture
def served(anyy):
    anyy.configure(ALLOW + server_table(anyy, extra=PATIENT))
    return anyy.session()


def test_a_call_asks_first_and_sessions_share_one_server(anyy, model):
    anyy.configure(server_table(anyy, extra=PATIENT))
    session = anyy.session()
    anyy.session(tools=["ask_user"]).exchange("no server is needed for this")
    assert not received(anyy, "initialize")

    submission = session.submit("echo")
    first = model.next()
    first.use("peer_echo", text="héllo")
    session.wait(submission)
    assert not received(anyy, "tools/call")
    question, submission = answer(session, submission, approve=True)

    assert "peer_echo" in question and "héllo" in question
    assert finish(session, submission).results == ["héllo"]
    assert {f"peer_{name}" for name in mcp_server.TOOLS} <= set(first.tools)
    assert anyy.session().exchange("hi").tools == first.tools
    assert len(received(anyy, "initialize")) == 1


def test_errors_and_images_reach_the_history(served):
    use(served, "peer_refuse")
    use(served, "peer_picture")
    refused, picture = (each for each in served.entries() if each["kind"] == "tool_result")
    assert (refused["is_error"], picture["is_error"]) == (True, False)
    assert picture["attachments"][0]["media_type"] == "image/png"


def test_a_stop_cancels_the_call_and_keeps_the_server(anyy, served, model):
    pid = use(served, "peer_pid")
    submission = served.submit("wait")
    model.next().use("peer_ignore")
    eventually(lambda: len(received(anyy, "tools/call")) == 2)
    served.rpc("abort")

    assert served.wait(submission)["outcome"] == "aborted"
    eventually(lambda: received(anyy, "notifications/cancelled"))
    assert use(served, "peer_pid") == pid


def test_a_frozen_server_times_out_and_is_replaced(anyy, served):
    pid = use(served, "peer_pid")
    anyy.configure(ALLOW + server_table(anyy, extra="timeout_s = 0.2"))
    assert "MCP server peer did not answer within 0.2 s" in use(served, "peer_freeze")
    eventually(lambda: not is_running(pid))
    anyy.configure(ALLOW + server_table(anyy, extra=PATIENT))
    assert use(served, "peer_pid").isdigit()


def test_a_server_that_dies_is_named_and_started_again(anyy, served):
    assert "MCP server peer failed" in (result := use(served, "peer_die"))
    assert "out of cheese" in result and "outcome is unknown" in result
    assert use(served, "peer_echo", text="back") == "back"
    assert served.get()["notices"] == []
    assert [call["name"] for call in received(anyy, "tools/call")] == ["die", "echo"]

    psutil.Process(int(use(served, "peer_pid"))).kill()
    assert "it exited" in eventually(lambda: served.get()["notices"])[0]
    assert use(served, "peer_echo", text="again") == "again"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('command = "no-such-server --flag"', "no program `no-such-server --flag`"),
        ('command = "sh"\nargs = ["-c", "echo bad flag >&2; exit 3"]', "bad flag (exit code 3)"),
        ('command = "sh"\nenv = {A = "${ABSENT}"}', "`ABSENT` is not set"),
        ('command = "sh"\ncwd = "nowhere"', "Correct its `cwd`"),
        ('command = "sleep"\nargs = ["600"]\ntimeout_s = 0.2', "did not answer within 0.2 s"),
    ],
)
def test_a_server_that_cannot_start_harms_nothing(anyy, table, cause):
    anyy.configure(f"{server_table(anyy, extra=PATIENT)}[mcp.broken]\n{PATIENT}{table}")
    session = anyy.session()
    assert "peer_echo" in session.exchange("hi").tools
    [notice] = session.get()["notices"]
    assert notice.startswith("MCP server broken failed") and cause in notice


def test_a_slow_server_does_not_hold_up_a_session_which_gets_its_tools_later(anyy):
    gate = anyy.paths.workspace / "gate"
    script = f'until [ -e gate ]; do sleep 0.02; done; "{sys.executable}" "$0" peer.log'
    arguments = json.dumps(["-c", script, mcp_server.__file__])
    anyy.configure(f'{ALLOW}[mcp.peer]\ncommand = "sh"\nargs = {arguments}\nstart_wait_s = 0.05')
    session = anyy.session()
    assert "peer_echo" not in session.exchange("hi").tools
    assert session.get()["notices"] == ["MCP server peer is still starting."]

    gate.touch()
    eventually(lambda: not session.get()["notices"])
    assert "peer_echo" in use(session, "find_tools", query="echo")
    assert use(session, "peer_echo", text="at last") == "at last"


def test_keys_stay_out_of_history_and_logs_and_other_keys_out_of_the_server(
    anyy, monkeypatch, caplog
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-provider-key")
    anyy.paths.keys.write_text(f"PEER={SECRET}\nANTHROPIC_API_KEY=sk-other-key\n")
    env = 'env = {TOKEN = "${PEER}", TYPED_PASSWORD = "typed-in-place", MODE = "ordinary"}'
    anyy.configure(ALLOW + server_table(anyy, extra=PATIENT + env))
    session = anyy.session()

    seen = json.loads(use(session, "peer_env"))
    assert (seen["TOKEN"], seen["TYPED_PASSWORD"]) == ("[redacted PEER]", "[redacted]")
    assert seen["MODE"] == "ordinary" and not [name for name in seen if name.endswith("_KEY")]
    assert "with [redacted PEER]" in use(session, "peer_die")
    sent = [call.body for call in anyy.model.calls]
    assert SECRET not in json.dumps([session.entries(), session.get(), sent]) + caplog.text


def test_new_settings_or_keys_replace_the_server(anyy):
    anyy.paths.keys.write_text("MODE=one")
    anyy.configure(ALLOW + server_table(anyy, extra=PATIENT + 'env = {MODE = "${MODE}"}'))
    session = anyy.session()
    pid = use(session, "peer_pid")
    anyy.paths.keys.write_text("MODE=second")
    assert json.loads(use(session, "peer_env"))["MODE"] == "second"
    eventually(lambda: not is_running(pid))

    anyy.configure(ALLOW)
    assert "was removed" in use(session, "peer_echo")
    session.rpc("reload")
    assert "peer_echo" not in session.exchange("hi").tools


def test_a_changed_list_reaches_a_session_at_its_reload(served):
    use(served, "peer_grow")
    assert "peer_grown" not in served.exchange("one").tools
    served.rpc("reload")
    assert "peer_grown" in served.exchange("two").tools


def test_names_are_made_valid_and_never_shadow_a_built_in_tool(anyy):
    long = "x" * 70
    tools = ["user", "a.b/c", f"{long}1", f"{long}2"]
    anyy.configure(ALLOW + server_table(anyy, "ask", tools, PATIENT))
    session = anyy.session()
    request = session.exchange("hi")

    specs = {each["function"]["name"]: each["function"] for each in request.body["tools"]}
    assert request.tools.count("ask_user") == 1 and "Does" not in specs["ask_user"]["description"]
    assert "`ask_user` of ask" in session.get()["notices"][0]
    assert use(session, "ask_a_b_c") == "a.b/c"
    assert [use(session, name) for name in specs if len(name) == 64] == tools[2:]


def test_a_session_can_choose_a_tool_of_a_server_that_has_not_started(anyy):
    anyy.configure(server_table(anyy, extra=PATIENT))
    assert anyy.session(tools=["peer_echo"]).exchange("hi").tools == ["peer_echo"]
    with pytest.raises(Invalid, match="Did you mean `peer_echo`"):
        anyy.session(tools=["peer_ecco"])


def test_past_thirty_tools_the_model_loads_what_it_needs_for_good(anyy):
    tools = [f"filler_{number}" for number in range(40)] + ["createCalendarEvent"]
    anyy.configure(ALLOW + server_table(anyy, tools=tools, extra=PATIENT))
    session, wanted = anyy.session(), "peer_createCalendarEvent"
    first = session.exchange("hi")
    assert "find_tools" in first.tools and not [name for name in first.tools if "peer" in name]
    assert "load it with `find_tools`" in use(session, wanted)

    assert wanted in use(session, "find_tools", query="add calendar events")
    assert set(session.exchange("hi").tools) - set(first.tools) == {wanted}
    anyy.restart()
    assert use(session, wanted) == "createCalendarEvent"
    session.rpc("reload")
    assert wanted in session.exchange("hi").tools


@pytest.mark.parametrize(("count", "sent"), [(30, 30), (31, 1)])
def test_thirty_tools_are_sent_whole(anyy, count, sent):
    tools = [f"t{number}" for number in range(count)]
    anyy.configure(server_table(anyy, tools=tools, extra=PATIENT))
    session = anyy.session(tools=[f"peer_{name}" for name in tools])
    assert len(session.exchange("hi").tools) == sent


@pytest.mark.parametrize("ending", ["stop", pytest.param("kill", marks=pytest.mark.long)])
def test_even_a_frozen_server_ends_with_the_gateway(profile, model, ending):
    profile.configure(ALLOW + server_table(profile, extra=PATIENT))
    anyy = profile.start() if ending == "stop" else profile.start_process()
    session = anyy.session()
    pid = use(session, "peer_pid")
    submission = session.submit("freeze")
    model.next().use("peer_freeze")
    eventually(lambda: len(received(anyy, "tools/call")) == 2)

    getattr(anyy, ending)()
    eventually(lambda: not is_running(pid))
    anyy.restart()
    assert "outcome is unknown" in finish(session, submission).results[-1]
    assert len(received(anyy, "tools/call")) == 2


class Remote(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != f"Bearer {SECRET}":
            return self.send_error(401)
        if self.headers["Mcp-Session-Id"] not in (None, self.server.session):
            return self.send_error(404)
        reply = mcp_server.Peer().answer(message)
        self.send_response(200 if reply else 202)
        self.send_header("Content-Type", "application/json")
        if message.get("method") == "initialize":
            self.send_header("Mcp-Session-Id", self.server.session)
        self.end_headers()
        return self.wfile.write(json.dumps(reply).encode() if reply else b"")

    def log_message(self, *args):
        pass


def test_a_server_over_http_through_a_wrong_key_a_restart_and_its_end(anyy):
    remote = ThreadingHTTPServer(("127.0.0.1", 0), Remote)
    remote.session = "first"
    threading.Thread(target=remote.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{remote.server_port}/mcp"
    headers = 'headers = {Authorization = "Bearer ${WEB}"}'
    anyy.configure(f'{ALLOW}[mcp.far]\nurl = "{url}"\n{PATIENT}{headers}')
    with remote:
        anyy.paths.keys.write_text("WEB=wrong")
        assert "HTTP 401. Check the key" in anyy.rpc("mcp.list")["servers"][0]["problem"]
        anyy.paths.keys.write_text(f"WEB={SECRET}")
        session = anyy.session()
        assert use(session, "far_echo", text="one") == "one"
        remote.session = "second"
        assert use(session, "far_echo", text="two") == "two"
        remote.shutdown()
    assert "MCP server far failed" in use(session, "far_echo")
    assert "`url` cannot be reached" in use(session, "far_echo")
