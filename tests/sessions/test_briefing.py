"""What the model is told beside the conversation."""

import re

import pytest

from tests.models import streams
from tests.sessions.test_attachments import upload
from tests.support.harness import Conversation
from tests.tools.support import Agent


def test_only_a_model_with_tools_is_told_of_the_working_folder(anyy, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / "project").mkdir()
    assert f"folder is {folder}." in anyy.session(cwd="~/project/").exchange("hi").system
    assert "folder" not in anyy.session(tools=[]).exchange("hi").system
    anyy.configure(provider="tools = false")
    assert "folder" not in anyy.session().exchange("hi").system


def test_a_helper_is_told_that_it_is_one_and_its_fork_is_not(anyy, session, model):
    submission = session.submit("go")
    model.next().use("delegate", prompt="child")
    (call := model.next()).reply("report")
    model.next().reply("done")
    session.wait(submission)
    assert "another agent" in call.system

    (child,) = anyy.rpc("session.list", kind="background")["sessions"]
    fork = anyy.rpc("session.fork", session_id=child["session_id"])["session"]
    assert "another agent" not in Conversation(anyy, fork["session_id"]).exchange("hi").system


def test_the_message_after_a_stopped_reply_says_so(session, model):
    follower = session.follow()
    session.submit("go")
    model.next().say("Half")
    follower.until_text("Half")
    session.rpc("abort")
    assert "stopped your last reply" in session.exchange("no").messages[-1]["content"]
    assert session.exchange("next").messages[-1]["content"] == "next"


def test_tools_can_read_an_attachment(anyy):
    anyy.configure('[tools]\nallow_commands = ["wc"]')
    agent = Agent(anyy, anyy.paths.workspace)
    submission = agent.session.submit("sum", attachments=[upload("bank.csv", b"1\n2\n")])
    (call := anyy.model.next()).reply("ok")
    agent.session.wait(submission)

    path = re.search(r"(?m)^bank.csv: (.+)$", call.messages[-1]["content"])[1]
    assert agent.use("read", path=path) == "1\n2\n"
    assert agent.use("shell", command=f"wc -l {path}").split()[0] == "2"


def test_results_are_sent_in_the_order_of_their_calls(anyy, session, model):
    (anyy.paths.workspace / "quick.txt").write_text("quick")
    follower, submission = session.follow(), session.submit("go")
    model.next().use_all(("delegate", {"prompt": "child"}), ("read", {"path": "quick.txt"}))
    child = model.next()
    while follower.next("entry")["entry"]["text"] != "quick":
        pass
    child.reply("slow")
    (call := model.next()).reply("done")
    session.wait(submission)

    assert call.results == ["slow", "quick"]
    anyy.restart()
    assert session.exchange("again").results == ["slow", "quick"]


@pytest.mark.parametrize("api", streams.BY_API)
def test_clients_hear_that_a_long_call_is_being_written(anyy, model, api):
    streams.point(anyy, api)
    session = anyy.session(model=f"{api}/m")
    follower = session.follow()
    session.submit("go")
    call = model.next()
    *most, last = streams.events_for(call, calls=[("a", "ask_user", {"question": "?" * 400})])
    call.raw(streams.sse(most))
    assert follower.next("progress")["text"].startswith("Writing a tool call: ")
    streams.send(call, [last])
    while follower.next("progress")["text"]:
        pass
    assert session.until("needs_input")
