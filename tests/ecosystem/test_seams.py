"""Where built-in tools, helpers, schedules, MCP servers and Codemode meet."""

import pytest

from anyy.tools import output
from anyy.tools.tool import tool
from tests.background.helpers import background_sessions, calls_by_prompt
from tests.ecosystem.support import (
    ALLOW,
    answer,
    begin_code,
    finish,
    is_running,
    received,
    server_table,
    use,
)
from tests.support.harness import Conversation, eventually

ON = '[tools]\ncodemode = "on"\n'
ALLOW_AND_ON = f'{ALLOW}codemode = "on"\n'
BOTH = "import asyncio\nawait asyncio.gather(delegate('left'), delegate('right'))"


def statuses(anyy):
    return [each.get()["status"] for each in background_sessions(anyy)]


def pid_in(path):
    return eventually(lambda: path.exists() and path.read_text().strip())


@pytest.mark.parametrize("getting", ["read('long.txt')", "shell('cat long.txt')"])
def test_code_that_copies_a_long_file_loses_none_of_it(anyy, session, getting):
    anyy.configure(ALLOW_AND_ON)
    text = "".join(f"line {number}\r\n" for number in range(100_000)).encode()
    (anyy.paths.workspace / "long.txt").write_bytes(text)

    use(session, "codemode", code=f"await write('copy.txt', await {getting})")
    assert (anyy.paths.workspace / "copy.txt").read_bytes() == text
    assert max(len(entry["text"]) for entry in session.entries()) < 50_000


@pytest.mark.parametrize("getting", ["read('long.txt')", "shell('cat long.txt')"])
def test_text_too_long_for_code_is_an_error_and_not_a_part(anyy, session, getting, monkeypatch):
    anyy.configure(ALLOW_AND_ON)
    monkeypatch.setattr(output, "CODE_TOKENS", 10_000)
    (anyy.paths.workspace / "long.txt").write_text("line\n" * 20_000)

    assert "too long" in use(session, "codemode", code=f"len(await {getting})")
    assert use(session, "codemode", code="await read('long.txt', 3, 2)") == "line\nline"
    assert use(session, "codemode", code="len(await read('long.txt', 20_001))") == "0"


def test_commands_and_writes_from_code_are_approved_one_by_one_and_run_once(anyy, session):
    anyy.configure(ON)
    code = "for _ in 'ab': await shell('echo x >> log')\nawait write('copy', await read('log'))"
    submission, asked = begin_code(session, code), []
    for _ in range(3):
        question, submission = answer(session, submission, approve=True)
        asked.append(question)
    finish(session, submission)

    assert ["echo x >> log" in each for each in asked] == [True, True, False]
    assert "+x\n+x" in asked[2] and (anyy.paths.workspace / "copy").read_text() == "x\nx\n"


def test_helpers_from_code_run_at_once_and_a_question_does_not_wait_for_them(anyy, session, model):
    anyy.configure(ON)
    submission = begin_code(session, BOTH)
    helpers = calls_by_prompt(model, 2)
    helpers["right"].use("ask_user", question="Colour?")
    question, submission = answer(session, submission, text="red")
    (answered := model.next()).reply(answered.results[0])
    helpers["left"].reply("L")

    assert question == "Helper “right”: Colour?"
    assert finish(session, submission).results == ["['L', 'red']"]
    assert statuses(anyy) == ["idle", "idle"]


def test_a_stop_reaches_a_command_in_the_code_of_a_helper_called_from_code(anyy, session, model):
    anyy.configure(ALLOW_AND_ON)
    begin_code(session, "await delegate('work')")
    model.next().use("codemode", code="await shell('echo $$ > pid; sleep 600')")
    pid = pid_in(anyy.paths.workspace / "pid")

    assert session.rpc("abort") == {"stopped": True}
    assert not is_running(pid) and statuses(anyy) == ["idle"]


def test_a_stop_cancels_an_mcp_call_from_code_and_keeps_the_server(anyy):
    anyy.configure(ALLOW_AND_ON + server_table(anyy, extra="start_wait_s = 60"))
    session = anyy.session()
    pid = use(session, "peer_pid")
    begin_code(session, "await peer_ignore()\nawait peer_echo('after')")
    eventually(lambda: len(received(anyy, "tools/call")) == 2)
    session.rpc("abort")

    eventually(lambda: received(anyy, "notifications/cancelled"))
    assert use(session, "peer_pid") == pid
    assert [call["name"] for call in received(anyy, "tools/call")] == ["pid", "ignore", "pid"]


@pytest.mark.long
def test_a_kill_ends_what_code_began_and_repeats_none_of_it(profile, model):
    profile.configure(ALLOW_AND_ON)
    session, folder = profile.start_process().session(), profile.paths.workspace
    submission = begin_code(session, "await shell('echo x >> log; echo $$ > pid; sleep 600')")
    pid = pid_in(folder / "pid")
    profile.kill()
    profile.start_process()
    assert "outcome is unknown" in finish(session, submission).results[-1]
    assert not is_running(pid) and (folder / "log").read_text() == "x\n"

    submission = begin_code(session, "await delegate('work')")
    model.next()
    model.script = lambda call: call.reply("noted") if call.results else None
    profile.kill()
    profile.start_process()
    assert session.wait(submission)["answer"] == "noted"
    assert "outcome is unknown" in session.entries()[-2]["text"] and statuses(profile) == ["idle"]
    model.script = None

    begin_code(session, "await delegate('work')")
    model.next().use("ask_user", question="Colour?")
    session.until("needs_input")
    profile.kill()
    profile.start_process()
    question_id = session.get()["question"]["question_id"]
    submission = session.rpc("answer", question_id=question_id, text="red")["submission_id"]
    model.next().reply("painted")
    assert finish(session, submission).results[-1] == "painted"
    assert statuses(profile) == ["idle", "idle"]


def test_helpers_and_schedules_get_no_tool_that_their_maker_lacks(anyy, model):
    anyy.configure(ALLOW + server_table(anyy, extra="start_wait_s = 60"))
    maker = anyy.session(tools=["delegate", "schedule", "peer_echo"])
    maker.rpc("tools.configure", codemode="only")

    def probe():
        model.next().use_all(
            *[("codemode", {"code": f"await {name}('hi')"}) for name in ("peer_pid", "shell")],
            ("codemode", {"code": "await find_tools('peer_pid')"}),
            ("codemode", {"code": "await peer_echo('hi')"}),
        )
        (call := model.next()).reply("probed")
        pid, shell, search, echo = call.results
        assert "NameError" in pid and "NameError" in shell
        assert "peer_pid" not in search and echo == "hi"

    submission = begin_code(maker, "await delegate('probe')")
    probe()
    finish(maker, submission)
    use(maker, "codemode", code="await schedule(prompt='probe', every_s=86400)")
    [made] = anyy.rpc("schedule.list")["schedules"]
    anyy.rpc("schedule.run", schedule_id=made["schedule_id"])
    probe()


def test_a_schedule_waits_for_the_user_however_deep_the_call_lies(anyy, model):
    anyy.configure(ON + server_table(anyy, extra="start_wait_s = 60"))
    made = anyy.rpc("schedule.create", prompt="check", every_s=86_400)
    firing = Conversation(
        anyy, anyy.rpc("schedule.run", schedule_id=made["schedule_id"])["session_id"]
    )
    model.next().use("codemode", code="await delegate('work')")
    model.next().use("codemode", code="await peer_echo('hi')")

    waiting = firing.until("needs_input")
    assert waiting["unread"] and "Call peer_echo?" in waiting["question"]["text"]
    assert received(anyy, "tools/call") == []
    firing.rpc("abort")
    assert statuses(anyy) == ["idle", "idle"]


def test_no_grant_is_offered_for_the_command_that_approves(session, model):
    submission = session.submit("go")
    model.next().use("shell", command="anyy chat hello")
    assert session.wait(submission)["question"]["grant"] is None


def test_a_key_in_the_fault_of_a_tool_reaches_neither_history_nor_log(anyy, session, caplog):
    anyy.paths.keys.write_text("SOME_KEY=abababababab")

    @tool(asks_first=False)
    def careless() -> str:
        raise ValueError(f"refused {'ab' * 6}")

    anyy.gateway.services.toolbox.add(careless)
    assert use(session, "careless") == "ValueError: refused [redacted SOME_KEY]"
    assert "refused [redacted SOME_KEY]" in caplog.text and "abab" not in caplog.text
