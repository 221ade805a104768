import pytest

from anyy.conversation.errors import Conflict, Failed
from tests.background.helpers import answer, background_sessions, calls_by_prompt, launch


def children(anyy):
    return {each.get()["title"]: each for each in background_sessions(anyy)}


def delegate(call, *prompts):
    call.use_all(*[("delegate", {"prompt": prompt}) for prompt in prompts])


def test_children_run_at_once_and_their_answers_come_back(anyy, model):
    parent = anyy.session(tools=["delegate"], role="scribe")
    submission = parent.submit("split it")
    delegate(model.next(), "left", "right")
    calls = calls_by_prompt(model, 2)
    assert (calls["left"].said, calls["left"].tools) == (["left"], ["delegate"])
    calls["right"].reply("R")
    calls["left"].reply("L")
    last = model.next()
    last.reply("both")

    assert sorted(last.results) == ["L", "R"]
    assert parent.wait(submission)["answer"] == "both"
    child = children(anyy)["left"].get()
    assert (child["parent_id"], child["role"], child["unread"]) == (parent.id, "scribe", False)


def test_the_parent_shows_what_its_helper_calls(session, model):
    follower = session.follow()
    session.submit("go")
    delegate(model.next(), "task")
    model.next().say("Looking.").use("read", path="notes.md")
    shown = follower.next("tool_output")
    assert shown["text"] == "read notes.md\n"
    assert [shown["call_id"]] == session.get()["running_calls"]


def test_a_failed_child_is_an_error_that_names_the_cause(session, model):
    session.submit("go")
    delegate(model.next(), "task")
    model.next().fail(400)
    assert "scripted 400" in model.next().results[0]
    assert session.entries()[-1]["is_error"]


def test_depth_and_number_are_limited(anyy, model):
    anyy.configure("[limits]\ndelegation_depth = 1\nchildren = 2\nchildren_at_once = 1")
    anyy.session().submit("go")
    delegate(model.next(), "a", "b", "c")
    delegate(model.next(), "deeper")
    first = model.next()
    assert "limits.delegation_depth" in first.results[0]
    assert list(children(anyy)) == ["a"]
    first.reply("A")
    model.next().reply("B")

    results = model.next().results
    assert results[:2] == ["A", "B"] and "limits.children" in results[2]
    assert sorted(children(anyy)) == ["a", "b"]


def test_a_stop_reaches_every_level(anyy, session, model):
    session.submit("go")
    delegate(model.next(), "child")
    delegate(model.next(), "grandchild")
    deepest = model.next()
    assert session.rpc("abort")["stopped"]

    deepest.wait_until_abandoned()
    assert [each.get()["status"] for each in children(anyy).values()] == ["idle", "idle"]


def test_a_stop_reaches_children_while_the_parent_asks(anyy, session, model):
    session.submit("go")
    delegate(model.next(), "asks", "works")
    calls_by_prompt(model, 2)["asks"].use("ask_user", question="Which?")
    session.until("needs_input")
    session.rpc("abort")
    assert [each.get()["status"] for each in children(anyy).values()] == ["idle", "idle"]


def test_questions_of_two_children_reach_the_user_one_at_a_time(anyy, session, model):
    first = session.submit("go")
    delegate(model.next(), "a", "b")
    calls = calls_by_prompt(model, 2)
    calls["a"].use("ask_user", question="Colour?")
    assert session.wait(first)["question"]["text"] == "Helper “a”: Colour?"
    calls["b"].use("ask_user", question="Size?")
    children(anyy)["b"].until("needs_input")

    second = answer(session, text="red")
    assert session.wait(second)["question"]["text"] == "Helper “b”: Size?"
    answer(session, text="big")
    for call in calls_by_prompt(model, 2).values():
        call.reply(f"{call.said[0]} is {call.results[0]}")
    assert sorted(model.next().results) == ["a is red", "b is big"]


@pytest.mark.parametrize(
    ("decision", "result"),
    [({"approve": True}, "launched"), ({"approve": False, "reason": "not today"}, "not today")],
)
def test_an_approval_is_passed_down_two_levels(anyy, model, decision, result):
    anyy.gateway.services.toolbox.add(launch)
    session = anyy.session()
    session.submit("go")
    delegate(model.next(), "child")
    delegate(model.next(), "grandchild")
    model.next().use("launch")
    answer(session, **decision)
    assert result in model.next().results[0]


def test_a_child_has_the_grants_of_its_parent_and_adds_none_to_them(anyy, model):
    anyy.gateway.services.toolbox.add(launch)
    session = anyy.session()
    session.submit("go")
    delegate(model.next(), "first")
    model.next().use("launch")
    session.until("needs_input")
    answer(children(anyy)["first"], approve=True, scope="session")
    model.next().reply("done")

    model.next().use("launch")
    answer(session, approve=True, scope="session")
    delegate(model.next(), "second")
    model.next().use("launch")
    assert model.next().results == ["launched"]


@pytest.mark.parametrize("restart", [False, True])
def test_answering_the_child_itself_frees_the_parent(anyy, session, model, restart):
    session.submit("go")
    delegate(model.next(), "task")
    model.next().use("ask_user", question="Colour?")
    stale = session.until("needs_input")["question"]["question_id"]
    if restart:
        anyy.restart()
    answer(children(anyy)["task"], text="red")
    call = model.next()
    call.reply(f"it is {call.results[0]}")

    assert model.next().results == ["it is red"]
    with pytest.raises(Conflict):
        session.rpc("answer", question_id=stale, text="blue")


def test_stopping_a_child_that_asks_frees_the_parent(anyy, session, model):
    session.submit("go")
    delegate(model.next(), "task")
    model.next().use("ask_user", question="Colour?")
    session.until("needs_input")
    children(anyy)["task"].rpc("abort")
    assert model.next().results == ["The user stopped the helper."]


@pytest.mark.parametrize(("deleted", "heard"), [(False, "B"), (True, "was deleted")])
def test_a_child_that_ends_while_its_parent_asks_is_not_run_again(
    anyy, session, model, deleted, heard
):
    session.submit("go")
    delegate(model.next(), "a", "b")
    calls = calls_by_prompt(model, 2)
    calls["a"].use("ask_user", question="Colour?")
    session.until("needs_input")
    calls["b"].reply("B")
    children(anyy)["b"].until("idle")
    if deleted:
        children(anyy)["b"].rpc("delete")

    answer(session, text="red")
    model.next().reply("A")
    last = model.next()
    assert last.said == ["go"] and any(heard in result for result in last.results)


def test_after_a_kill_the_parent_gets_one_answer_from_the_same_child(profile, model):
    anyy = profile.start_process()
    session = anyy.session()
    submission = session.submit("go")
    delegate(model.next(), "task")
    model.next()
    child_id = children(anyy)["task"].id
    anyy.kill()
    anyy.start_process()

    model.next().reply("the answer")
    last = model.next()
    last.reply("done")
    assert last.results == ["the answer"]
    assert session.wait(submission)["outcome"] == "completed"
    assert [each.id for each in children(anyy).values()] == [child_id]
    assert children(anyy)["task"].transcript() == [("user", "task"), ("assistant", "the answer")]


def test_a_call_that_fails_leaves_no_helper_running(anyy, session, model, monkeypatch):
    async def lose_track(*_arguments):
        raise Failed("The disk is full.")

    def script(call):
        if call.results:
            call.reply("gave up")
        elif call.said == ["go"]:
            delegate(call, "task")

    monkeypatch.setattr("anyy.actors.background.delegation._follow", lose_track)
    model.script = script
    assert session.wait(session.submit("go"))["answer"] == "gave up"
    (child,) = anyy.rpc("session.list", kind="background")["sessions"]
    assert child["status"] == "idle"
