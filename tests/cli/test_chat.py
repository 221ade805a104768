import json
import os
import pty
import shlex
import signal
import subprocess

import pytest

from tests.support.harness import Conversation, eventually


def finish(process):
    out, err = process.communicate(timeout=60)
    return process.returncode, out, err


def test_only_the_answer_goes_to_stdout_and_piped_input_is_added(anyy, model):
    model.echo()
    chat = anyy.run("chat", "Summarise", stdin="\ufeffline one\r\nline two\r\n")
    assert (chat.returncode, chat.stderr) == (0, "")
    assert chat.stdout == "echo: Summarise\n\nline one\nline two\n"


def test_json_gives_one_result_and_a_prefix_resumes_the_session(anyy, model, tmp_path):
    model.echo()
    (tmp_path / "notes.txt").write_text("from a file")
    first = json.loads(anyy.run("chat", "--json", "--role", "scribe", "--no-tools", "one").stdout)
    anyy.run(
        "chat", "--session", first["session_id"][:6], "--attach", tmp_path / "notes.txt", "two"
    )

    assert (first["outcome"], first["answer"]) == ("completed", "echo: one")
    call = model.calls[-1]
    assert call.said[0] == "one" and "from a file" in call.said[1]
    assert "scribe" in call.system and call.tools == []
    assert "echo: one" in anyy.run("sessions", "show", first["session_id"]).stdout
    assert first["session_id"] in anyy.run("sessions", "list").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["chat"],
        ["chat", "--role", "scribe", "--session", "x", "hi"],
        ["--role", "scribe", "--resume", "x"],
        ["chat", "--approve"],
        ["chat", "--tools", "read", "--no-tools", "hi"],
    ],
)
def test_usage_errors_exit_with_2(profile, arguments):
    assert profile.run(*arguments).returncode == 2


def test_a_failure_exits_with_1_and_its_cause(anyy, model):
    model.script = lambda call: call.fail(400, {"error": {"message": "no such model"}})
    chat = anyy.run("chat", "hi")
    assert (chat.returncode, chat.stdout) == (1, "")
    assert "no such model" in chat.stderr
    refused = anyy.run("chat", "--json", "--session", "nope", "hi")
    assert (refused.returncode, json.loads(refused.stdout)["outcome"]) == (1, "failed")


def test_a_question_exits_with_3_and_text_answers_it(anyy, session, model):
    chat = anyy.spawn("chat", "--session", session.id, "plan")
    model.next().use("ask_user", question="Where?")
    code, _, err = finish(chat)
    assert code == 3 and "Where?" in err

    model.script = lambda call: call.reply(f"Off to {call.results[0]}")
    assert anyy.run("chat", "--session", session.id, "Oslo").stdout == "Off to Oslo\n"


@pytest.mark.parametrize(
    ("act", "code", "outcome"),
    [
        (lambda session, call: session.rpc("abort"), 8, "held"),
        (lambda session, call: call.fail(400), 8, "held"),
        (lambda session, call: session.rpc("queue.clear"), 5, "removed"),
        (lambda session, call: call.use("ask_user", question="?"), 3, "needs_input"),
    ],
)
def test_it_never_hangs_on_a_queued_input(anyy, session, model, act, code, outcome):
    session.submit("first")
    call = model.next()
    chat = anyy.spawn("chat", "--json", "--session", session.id, "second")
    eventually(session.waiting)
    act(session, call)

    exit_code, out, err = finish(chat)
    assert (exit_code, json.loads(out)["outcome"]) == (code, outcome)
    assert ("still queued" in err) is (outcome != "removed")


def test_a_stop_exits_with_4(anyy, session, model):
    chat = anyy.spawn("chat", "--session", session.id, "hi")
    model.next()
    session.rpc("abort")
    assert finish(chat)[0] == 4


@pytest.mark.parametrize("code", [6, 130])
def test_a_time_out_or_ctrl_c_ends_only_the_waiting(anyy, session, model, code):
    limit = ["--timeout", "0.1"] if code == 6 else []
    chat = anyy.spawn("chat", "--session", session.id, *limit, "hi")
    call = model.next()
    if code == 130:
        chat.send_signal(signal.SIGINT)
    exit_code, _, err = finish(chat)
    assert exit_code == code and session.id in err

    call.reply("went on")
    session.until("idle")
    assert session.transcript()[-1] == ("assistant", "went on")


def test_it_outlives_a_killed_gateway(profile, model):
    profile.start_process()
    chat = profile.spawn("chat", "hi")
    model.next().say("lost")
    profile.kill()
    model.echo()
    profile.start_process()
    assert finish(chat)[:2] == (0, "echo: hi\n")


def test_on_a_terminal_it_streams_harmlessly_and_asks_in_place(anyy, model):
    keyboard, terminal = pty.openpty()
    chat = subprocess.Popen(
        anyy.command("chat", "plan"), stdin=terminal, stdout=terminal, stderr=terminal
    )
    screen = b""

    def read_until(text):
        nonlocal screen
        while text.encode() not in screen:
            screen += os.read(keyboard, 4096)

    call = model.next().say("Let me \x1b]0;title\x07ask")
    read_until("ask")
    call.use("ask_user", question="Where?")
    read_until("Answer:")
    os.write(keyboard, b"Oslo\n")
    call = model.next()
    call.reply("Booked")
    read_until("Continue with")

    assert (chat.wait(20), call.results) == (0, ["Oslo"])
    assert screen.count(b"Booked") == 1 and b"\x1b]" not in screen
    os.close(keyboard)
    os.close(terminal)


def test_rpc_reaches_any_method_and_names_errors(anyy):
    created = json.loads(anyy.run("rpc", "session.create", '{"title": "From a shell"}').stdout)
    assert Conversation(anyy, created["session_id"]).get()["title"] == "From a shell"
    refused = anyy.run("rpc", "session.get", '{"session_id": "x"}')
    assert refused.returncode == 1 and "not_found" in refused.stderr
    assert anyy.run("rpc", "session.get", "{").returncode == 2


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("mkdir gone; cd gone; rmdir ../gone; {chat} hi", 1, "no longer exists"),
        ("{chat} hi >/dev/full", 1, "No space left"),
        ("{chat} hi <&- >&-", 0, ""),
        ("{chat} --attach '~draft/a' hi", 1, "Cannot attach"),
        ("{chat} --json --attach $'\\xff' hi", 1, "Cannot attach"),
    ],
)
def test_odd_surroundings_give_no_traceback(anyy, model, tmp_path, line, code, words):
    model.echo()
    script = line.format(chat=shlex.join(anyy.command("chat")))
    run = subprocess.run(
        ["bash", "-c", script], input="", capture_output=True, text=True, cwd=tmp_path
    )
    assert run.returncode == code and words in run.stderr and "Traceback" not in run.stderr


def test_a_refused_first_message_leaves_no_session(anyy, tmp_path):
    (tmp_path / "binary").write_bytes(b"\0")
    assert anyy.run("chat", "--attach", tmp_path / "binary", "hi").returncode == 1
    assert anyy.rpc("session.list")["sessions"] == []
