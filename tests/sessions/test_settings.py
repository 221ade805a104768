import pytest

from anyy.conversation.errors import Conflict, Invalid


def test_profile_defaults_seed_new_sessions_only(anyy, session):
    anyy.configure('effort = "high"')
    assert (session.get()["effort"], anyy.session().get()["effort"]) == (None, "high")


def test_a_goal_is_kept_and_starts_nothing(anyy, session, model):
    assert session.rpc("goal", action="status") == {"goal": None}
    with pytest.raises(Conflict):
        session.rpc("goal", action="pause")
    session.rpc("goal", action="set", text="Ship it")
    session.rpc("goal", action="pause")
    anyy.restart()

    assert session.rpc("goal", action="status") == {"goal": {"text": "Ship it", "state": "paused"}}
    assert session.rpc("goal", action="resume")["goal"]["state"] == "active"
    assert session.rpc("goal", action="clear") == {"goal": None}
    assert model.calls == []


def test_tools_are_chosen_only_in_an_idle_session_with_empty_queues(busy):
    busy.submit("held")
    with pytest.raises(Conflict, match="busy"):
        busy.rpc("tools.configure", tools=[])
    busy.rpc("abort")
    with pytest.raises(Conflict, match="inputs wait"):
        busy.rpc("tools.configure", tools=[])
    busy.rpc("queue.clear")

    busy.rpc("tools.configure", tools=["ask_user"])
    assert busy.exchange("one").tools == ["ask_user"]
    busy.rpc("tools.configure", tools=[])
    assert busy.exchange("two").tools == []


def test_edits_reach_the_model_with_the_next_message_and_the_prompt_at_a_reload(anyy, session):
    first = session.exchange("one")
    (anyy.paths.workspace / "AGENTS.md").write_text("Use tabs.")
    second = session.exchange("two")
    assert second.system == first.system
    assert "Use tabs." in second.messages[-1]["content"]
    assert session.entries()[-2]["text"] == "two"
    assert "Use tabs." not in session.exchange("three").messages[-1]["content"]

    session.rpc("reload")
    assert "Use tabs." in session.exchange("four").system


def test_a_reload_keeps_held_inputs_and_names_what_fails(anyy, busy, model):
    busy.submit("held")
    with pytest.raises(Conflict):
        busy.rpc("reload")
    busy.rpc("abort")
    assert busy.rpc("reload")["status"] == "idle"
    assert (busy.waiting(), len(model.calls)) == (["held"], 1)

    (anyy.paths.workspace / "AGENTS.md").write_bytes(b"\xff\xfe")
    with pytest.raises(Invalid, match=r"AGENTS\.md"):
        busy.rpc("reload")


def test_a_runaway_ends_with_the_reason(anyy, model):
    model.script = lambda call: call.use("missing")
    session = anyy.session()
    assert "same call of missing 6 times" in session.wait(session.submit("go"))["error"]

    anyy.configure("[limits]\nmodel_calls = 4")
    model.script = lambda call: call.use("missing", n=len(model.calls))
    assert "after 4 model calls" in session.wait(session.submit("again"))["error"]
    assert len(model.calls) == 10
