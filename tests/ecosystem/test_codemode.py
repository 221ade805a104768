import asyncio
import threading

import psutil
import pytest

from anyy.store import sessions
from anyy.store.changes import to_json
from anyy.tools.codemode import limits
from anyy.tools.tool import tool
from tests.ecosystem.support import ALLOW, answer, begin_code, finish, received, server_table, use
from tests.support.harness import eventually

ON = '[tools]\ncodemode = "on"\n'


class Tools:
    """Tools whose effects a test can count."""

    def __init__(self):
        self.effects = []
        self.entered, self.cancelled = threading.Event(), threading.Event()

    def add_to(self, anyy):
        @tool(asks_first=False, together=True)
        async def note(text: str, times: int = 1) -> str:
            """Has an effect."""
            self.effects.append(text)
            return text * times

        @tool(together=True)
        async def risky(text: str) -> str:
            self.effects.append(f"risky {text}")
            return text

        @tool(asks_first=False)
        async def hang() -> str:
            self.entered.set()
            try:
                return await asyncio.Future()
            finally:
                self.cancelled.set()

        anyy.gateway.services.toolbox.add(note, risky, hang)


@pytest.fixture
def tools(anyy):
    anyy.configure(ON)
    tools = Tools()
    tools.add_to(anyy)
    return tools


def run(session, code):
    return use(session, "codemode", code=code)


def test_the_modes_decide_what_the_model_is_sent(anyy, tools):
    session = anyy.session(tools=["note"])
    assert session.exchange("on").tools == ["note", "codemode"]
    session.rpc("tools.configure", codemode="only")
    [only] = session.exchange("only").body["tools"]
    assert "note: Has an effect." in only["function"]["description"]
    assert "There is no tool" in use(session, "note", text="direct")
    assert "NameError" in run(session, "await risky('not among its tools')")
    session.rpc("tools.configure", codemode="off")
    assert session.exchange("off").tools == ["note"]
    assert anyy.session(tools=[]).exchange("none").tools == []
    assert tools.effects == []


def test_code_gets_whole_results_and_each_call_is_recorded(tools, session):
    code = "import asyncio\na, b = await asyncio.gather(note('a'), note('b', times=200_000))\n"
    assert run(session, code + "print(a)\nlen(b)") == "a\n200000"

    inner = [each for each in session.entries() if each["kind"] == "inner_call"]
    asked = [call for each in inner for call in each.get("calls", ())]
    results = {each["call_id"]: each["text"] for each in inner if "call_id" in each}
    assert [call["arguments"] for call in asked] == ['{"text":"a"}', '{"text":"b","times":200000}']
    assert results[asked[0]["call_id"]] == "a" and 0 < len(results[asked[1]["call_id"]]) < 50_000


def test_each_call_is_approved_and_none_is_repeated_even_across_a_restart(anyy, tools, session):
    submission = begin_code(
        session,
        """
import asyncio, random, time
stamp = f"{random.random()} {time.time()}"
short, long = await note(stamp), await note(stamp, times=10_000)
await asyncio.gather(note("beside"), risky("x"))
try:
    await risky("x")
except RuntimeError as error:
    print(error)
print(long == short * 10_000 == stamp * 10_000, await ask_user("Which?"))
""",
    )
    question, submission = answer(session, submission, approve=True)
    session.wait(submission)
    tools.add_to(anyy.restart())
    again, submission = answer(session, submission, approve=False, reason="once is enough")
    _, submission = answer(session, submission, text="this")

    assert question == again and "risky" in question
    assert finish(session, submission).results == [
        "The user denied this call. Their reason: once is enough\nTrue this"
    ]
    assert tools.effects[2:] == ["beside", "risky x"]
    assert sum(each["kind"] == "inner_call" for each in session.entries()) == 2 * 6


def test_a_tool_that_code_loaded_before_a_question_stays_loaded(anyy):
    names = [f"filler_{number}" for number in range(40)] + ["sum"]
    anyy.configure(ON + server_table(anyy, tools=names, extra="start_wait_s = 60"))
    session = anyy.session()
    submission = begin_code(session, "await find_tools('sum')\nawait ask_user('Go on?')")
    _, submission = answer(session, submission, text="yes")
    assert "peer_sum" in finish(session, submission).tools


def test_what_is_written_for_a_call_does_not_grow_with_the_calls_before_it(anyy, tools, session):
    submission = begin_code(session, "for _ in range(50): await note('x')\nawait ask_user('So?')")
    assert session.wait(submission)["outcome"] == "needs_input"
    state = anyy.gateway.services.store.peek(sessions.load, session.id)
    assert len(tools.effects) == 50 and len(to_json(state.execution.calls)) < 200


def test_a_stop_cancels_the_inner_call(tools, session):
    submission = begin_code(session, "await hang()\nawait note('after')")
    assert tools.entered.wait(20)
    session.rpc("abort")
    assert tools.cancelled.is_set() and tools.effects == []
    assert session.wait(submission)["outcome"] == "aborted"


def test_a_stop_ends_code_that_spins(tools, session):
    def sandboxes():
        return [child for child in psutil.Process().children() if child.name() == "monty"]

    begin_code(session, "await note('begun')\nwhile True: pass")
    eventually(lambda: len(session.entries()) == 4 and sandboxes())
    session.rpc("abort")
    eventually(lambda: not sandboxes())


def test_code_cut_off_by_a_restart_is_not_run_again(anyy, tools, session):
    submission = begin_code(session, "await note('once')\nawait hang()")
    assert tools.entered.wait(20)
    tools.add_to(anyy.restart())
    assert "outcome is unknown" in finish(session, submission).results[0]
    assert tools.effects == ["once"]
    assert session.entries()[-3]["calls"][0]["name"] == "hang"


def test_the_store_belongs_to_the_branch(anyy, tools, session):
    run(session, "store['n'] = 1")
    after_first = session.get()["head_id"]
    run(session, "store['n'] += 1")
    assert "ZeroDivisionError" in run(session, "store['n'] = 99\n1 / 0")
    session.rpc("reload")
    assert run(session, "store") == "{'n': 2}"

    fork = session.rpc("fork")["session"]["session_id"]
    session.rpc("navigate", entry_id=after_first)
    assert run(session, "store.pop('n')") == "1"
    assert run(session, "store") == "{}"
    session.rpc("delete")
    session.id = fork
    anyy.restart()
    assert run(session, "store") == "{'n': 2}"


def test_the_sandbox_refuses_with_the_cause(anyy, tools, session, monkeypatch):
    for code, cause in [
        (f"open('{anyy.paths.config}').read()", "PermissionError"),
        ("import socket", "ModuleNotFoundError"),
        ("import os\nos.environ", "not supported"),
        ("'x' * 10**9", "MemoryError"),
        ("for _ in range(50): print('x' * 100_000)", "MemoryError"),
        ("import time\ntime.sleep(1000)", "may sleep for 300 s"),
        ("import asyncio\nawait asyncio.gather(*[note('x') for _ in range(1001)])", "1,000 tool"),
        ("print('before')\ndef f(:", "SyntaxError"),
        ("note('x')", "for lack of `await`: note"),
        ("await note('x', 1, 2)", "by name"),
        ("await note({1, 2})", "must be JSON"),
        ("await note(txt='x')", "Did you mean `text`"),
        ("store['s'] = {1, 2}", "only JSON values"),
        ("await codemode('1')", "NameError"),
    ]:
        session = anyy.session()
        assert cause in run(session, code)
        assert session.entries()[-2]["is_error"]
    monkeypatch.setattr(limits, "COMPUTING_S", 0.05)
    assert "TimeoutError" in run(session, "while True: pass")
    assert tools.effects == []


def test_code_never_sees_a_key(anyy, tools, session):
    anyy.paths.keys.write_text("SOME_KEY=abababababab")
    assert run(session, "(await note('ab', times=6)).upper()") == "[REDACTED SOME_KEY]"


def test_code_finds_and_calls_mcp_tools(anyy):
    names = [f"filler_{number}" for number in range(40)] + ["get-sum"]
    table = server_table(anyy, tools=names, extra="start_wait_s = 60")
    anyy.configure(f'{ALLOW}codemode = "only"\n{table}')
    session = anyy.session()

    assert run(session, "await find_tools('sum')\nawait peer_get_sum('3')") == "3"
    assert [call["name"] for call in received(anyy, "tools/call")] == ["get-sum"]
    description = session.exchange("hi").body["tools"][0]["function"]["description"]
    assert "peer_get_sum: Does" in description and "peer_filler_1: Does" not in description
