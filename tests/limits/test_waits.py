"""The default time limits, waited out for real. The waits run side by side in one gateway."""

import copy
import socket
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import pairwise

import apsw
import pytest

from tests.background.bot_api import OWNER, TOKEN, BotApi
from tests.ecosystem.support import received, server_table
from tests.limits.support import TRUSTING, WIDE
from tests.support.caps import UNDER_CAPS, capped_gateway
from tests.support.harness import eventually
from tests.support.model import ScriptedModel
from tests.tools.support import Agent, Site

pytestmark = UNDER_CAPS

SLACK_S = 4  # what a busy machine may add to a wait
WAITS = []


def wait(function):
    WAITS.append(function)
    return function


@contextmanager
def taking(seconds):
    began = time.monotonic()
    yield
    assert seconds - 0.5 < time.monotonic() - began < seconds + SLACK_S


class Lane:
    """One wait's own client, model and session."""

    def __init__(self, anyy, name, model, bot):
        self.anyy, self.model, self.bot = copy.copy(anyy), model, bot
        self.anyy.client, self.anyy.model = anyy.connect(), model
        self.agent = Agent(self.anyy, anyy.paths.workspace)
        self.session = self.agent.session
        self.session.rpc("model.set", model=f"{name}/m")

    def lend(self, table):
        return self.anyy.rpc("mcp.lend", session_id=self.session.id, servers=table)["servers"][0]

    def first_retry(self):
        self.session.submit("go")
        follower = self.session.follow()
        while not follower.session["retry"]:
            follower.next("state")
        self.session.rpc("abort")
        return follower.session["retry"]


@wait
def a_model_that_takes_no_connection(lane):
    lane.session.rpc("model.set", model="deaf/m")
    with taking(10):
        assert "no answer in time" in lane.first_retry()["cause"]


@wait
def a_model_that_is_almost_silent_too_long(lane):
    def slow(call):
        call.say("a")
        time.sleep(300 - SLACK_S)
        call.say("b")
        time.sleep(2 * SLACK_S)
        call.reply("c")

    lane.model.script = slow
    assert lane.session.wait(lane.session.submit("go"))["answer"] == "abc"
    assert len(lane.model.calls) == 1


@wait
def a_model_that_is_silent(lane):
    with taking(300):
        assert "sent nothing for 300 s" in lane.first_retry()["cause"]


def gaps_between_attempts(lane, *headers):
    times = []

    def refuse(call):
        times.append(time.monotonic())
        call.fail(429, headers=headers[len(times) - 1])

    lane.model.script = refuse
    assert lane.session.wait(lane.session.submit("go"))["outcome"] == "failed"
    return [later - earlier for earlier, later in pairwise(times)]


@wait
def three_retries(lane):
    assert gaps_between_attempts(lane, {}, {}, {}, {}) == pytest.approx([2, 4, 8], abs=0.9)


@wait
def retry_after(lane):
    asked = [{"Retry-After": seconds} for seconds in (55, 60, 65, 1)]
    assert gaps_between_attempts(lane, *asked) == pytest.approx([55, 60, 60], abs=2)


@wait
def a_command(lane):
    assert lane.agent.use("shell", command=f"sleep {120 - SLACK_S}; echo woke").strip() == "woke"
    with taking(120):
        assert "120 s" in lane.agent.fail("shell", command="trap '' TERM; sleep 600")


@wait
def a_page_and_each_redirect(lane):
    class Slow(dict):
        def __getitem__(self, path):
            time.sleep(60 if path == "/late" else 30 - SLACK_S)
            return super().__getitem__(path)

    with Site() as site:
        site.pages = Slow()
        site.serve("/end", "arrived")
        first = site.serve("/first", status=302, Location="/end")
        assert lane.agent.use("web_fetch", url=first) == "arrived"
        with taking(30):
            assert "30 s" in lane.agent.fail("web_fetch", url=site.serve("/late", "too late"))


@wait
def an_mcp_call(lane):
    lane.lend(tomllib.loads(server_table(lane.anyy, tools=["sleep", "ignore"]))["mcp"])
    lane.agent.use("peer_sleep", text=str(120 - SLACK_S))
    with taking(120):
        assert "within 120 s" in lane.agent.fail("peer_ignore")
    eventually(lambda: received(lane.anyy, "notifications/cancelled"))


@wait
def an_mcp_server_that_never_starts(lane):
    table = {"mute": {"command": "sleep", "args": ["600"]}}
    began = time.monotonic()
    with taking(15):
        assert "still starting" in lane.lend(table)["problem"]
    time.sleep(began + 120 - SLACK_S - time.monotonic())
    assert "still starting" in lane.lend(table)["problem"]
    time.sleep(3 * SLACK_S)  # it is given a moment to exit
    assert "within 120 s" in lane.lend(table)["problem"]


@wait
def code_that_computes(lane):
    with taking(30):
        assert "TimeoutError" in lane.agent.fail("codemode", code="while True: pass")


@wait
def code_that_sleeps(lane):
    code = "import time\ntime.sleep(300)\nprint('woke')\ntime.sleep(0.1)"
    with taking(300):
        text = lane.agent.fail("codemode", code=code)
    assert text.startswith("woke") and "300 s" in text


@wait
def a_client_that_never_finishes_its_handshake(lane):
    port = int(lane.anyy.client.address.url.rpartition(":")[2].partition("/")[0])
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client, taking(10):
        client.sendall(b"GET / HTTP/1.1\r\n")
        assert client.recv(1) == b""


@wait
def a_schedule_that_falls_due_while_timers_stand_still(lane):
    """As after the machine has slept, its time has come and nothing has told the gateway."""
    wish = {"prompt": "due", "at": "2999-01-01", "model": lane.session.get()["model"]}
    lane.anyy.rpc("schedule.create", **wish)
    lane.model.echo()
    with taking(30):
        time.sleep(1)
        with closing(apsw.Connection(str(lane.anyy.paths.database))) as db:
            db.set_busy_timeout(5_000)
            db.execute("UPDATE schedules SET wake_at = 1, body = json_set(body, '$.next_at', 1)")
        eventually(lambda: lane.model.calls)


def try_a_pairing_link(lane):
    early, late = (lane.anyy.rpc("channel.pair")["code"] for _ in range(2))
    time.sleep(600 - SLACK_S)
    lane.bot.say(f"/start {early}")
    assert lane.bot.next()["text"].startswith("Paired.")
    time.sleep(SLACK_S)
    lane.bot.say(f"/start {late}", OWNER + 1)
    lane.bot.say("/help")
    assert lane.bot.next()["chat_id"] == OWNER


def try_a_session_at_rest(anyy):
    """It counts all actors, so nothing else may use a session meanwhile."""

    def actors():
        return anyy.rpc("gateway.status")["actors"]

    time.sleep(120 + SLACK_S)
    at_rest = actors()
    anyy.session()
    time.sleep(120 - SLACK_S)
    assert actors() > at_rest
    time.sleep(2 * SLACK_S)
    assert actors() == at_rest


@contextmanager
def deaf_server():
    """Linux leaves a connection unanswered while the listener's backlog is full."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


@pytest.mark.timeout(900)
def test_each_default_wait(profile, monkeypatch, subtests):
    monkeypatch.setattr("tests.support.harness.PATIENCE_S", 400)
    with ExitStack() as stack:
        models = {each.__name__: stack.enter_context(closing(ScriptedModel())) for each in WAITS}
        bot = stack.enter_context(closing(BotApi(gap_s=1)))
        urls = {name: model.url for name, model in models.items()}
        urls["deaf"] = stack.enter_context(deaf_server())
        tables = "".join(f'[providers.{n}]\nbase_url = "{u}"\n{WIDE}\n' for n, u in urls.items())
        profile.configure(f'{TRUSTING}{tables}[telegram]\nbase_url = "{bot.url}"\n[retry]', WIDE)
        profile.paths.keys.write_text(f"TELEGRAM_BOT_TOKEN={TOKEN}\n")
        anyy = stack.enter_context(capped_gateway(profile))
        threads = stack.enter_context(ThreadPoolExecutor(len(WAITS) + 1))

        pairing = threads.submit(try_a_pairing_link, Lane(anyy, "test", profile.model, bot))
        running = {
            name: threads.submit(each, Lane(anyy, name, model, bot))
            for each, (name, model) in zip(WAITS, models.items(), strict=True)
        }
        for name, future in running.items():
            with subtests.test(name):
                future.result()
        with subtests.test("a session at rest"):
            try_a_session_at_rest(anyy)
        pairing.result()
