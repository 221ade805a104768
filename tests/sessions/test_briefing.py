"""What the model is told beside the conversation."""

import os
import re

import pytest

from tests.models import streams
from tests.support.harness import Conversation, Harness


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


def test_an_edit_is_told_once_and_never_outlasts_a_later_one(anyy, session, model):
    def told(conversation):
        sent = "".join(message["content"] for message in conversation.exchange("hi").messages[1:])
        return re.findall(r"reads:\n(\w+)|now empty", sent)

    (rules := anyy.paths.workspace / "AGENTS.md").write_text("staging")
    assert told(session) == []
    rules.write_text("production")
    assert told(session) == told(session) == ["production"]

    rules.write_text("staging")
    fork = Conversation(anyy, session.rpc("fork")["session"]["session_id"])
    assert told(fork) == ["production", "staging"]
    rules.write_text("nowhere")
    session.rpc("reload")
    assert told(session) == told(session) == ["production", "nowhere"]
    rules.unlink()
    assert told(session) == told(session) == ["production", "nowhere", ""]


def test_continuing_after_a_cut_call_says_what_happened(session, model):
    submission = session.submit("go")
    cut_call = {"index": 0, "id": "a", "function": {"name": "write", "arguments": '{"path'}}
    model.next().delta(tool_calls=[cut_call]).reply(reason="length")
    session.wait(submission)
    session.rpc("continue")
    assert "smaller parts" in model.next().said[-1]


def test_a_profile_restored_elsewhere_names_its_new_folders(anyy, session, model, tmp_path):
    assert f"{anyy.paths.skills}/NAME" in session.exchange("hi").system
    moved = Harness(tmp_path / "moved", model)
    anyy.run("backup", "create", tmp_path / "a.zip")
    home = os.environ | {"ANYY_HOME": str(moved.paths.home)}
    moved.run("backup", "restore", "--force", tmp_path / "a.zip", env=home)
    try:
        system = Conversation(moved.start(), session.id).exchange("again").system
    finally:
        moved.stop()
    assert str(moved.paths.skills) in system and str(anyy.paths.home) not in system


def test_the_size_of_the_context_includes_results_that_the_model_has_yet_to_read(
    anyy, session, model
):
    (anyy.paths.workspace / "long.txt").write_text("word" * 3_000)
    session.exchange("hi")
    before = session.get()["context_tokens"]
    session.submit("read it")
    model.next().use("read", path="long.txt")
    model.next()
    assert session.get()["context_tokens"] > before + 3_000
