import pytest

from anyy.conversation.ids import Ids
from anyy.conversation.timing import DAY_S, instant
from tests.support.harness import Conversation


def work(call, tokens=0, cost=0):
    """A reply that spends, and asks for a tool so that another model call is due."""
    function = {"name": "tasks", "arguments": "{}"}
    call.delta(tool_calls=[{"index": 0, "id": f"call_{id(call)}", "function": function}])
    call.event({"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]})
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "cost": cost}
    call.event({"choices": [], "usage": usage}).raw(b"data: [DONE]\n\n").end()


def unattended(anyy):
    made = anyy.rpc("schedule.create", prompt="check", every_s=DAY_S)
    started = anyy.rpc("schedule.run", schedule_id=made["schedule_id"])
    return Conversation(anyy, started["session_id"]), started["submission_id"]


@pytest.mark.parametrize(
    ("cap", "spent", "words"),
    [
        ("execution_tokens = 100", {"tokens": 59}, "120 tokens spent in this turn"),
        ("execution_cost = 0.005", {"cost": 0.003}, "$0.006 spent in this turn"),
    ],
)
def test_a_cap_ends_the_run_before_the_next_call_and_a_new_turn_starts_afresh(
    anyy, session, model, cap, spent, words
):
    anyy.configure(f"[budgets]\n{cap}")
    submission = session.submit("go")
    work(model.next(), **spent)
    work(model.next(), **spent)

    result = session.wait(submission)
    assert result["outcome"] == "failed" and words in result["error"]
    assert f"budgets.{cap.split()[0]}" in result["error"]
    assert len(model.calls) == 2
    session.exchange("again")


def test_a_daily_cap_counts_deleted_sessions_and_restarts_until_the_next_day(anyy, monkeypatch):
    noon = instant("2030-01-01T12:00")
    monkeypatch.setattr(Ids, "now", lambda _ids: noon)
    anyy.configure("[budgets]\ndaily_tokens = 100")
    first, second = anyy.session(), anyy.session()
    first.exchange("one", usage=(90, 10))
    first.rpc("delete")
    anyy.restart()
    assert "100 tokens spent today" in second.wait(second.submit("two"))["error"]

    monkeypatch.setattr(Ids, "now", lambda _ids: noon + DAY_S)
    second.exchange("three")


def test_a_follow_up_sees_what_the_reply_before_it_spent(anyy, session, model):
    anyy.configure("[budgets]\ndaily_tokens = 100")
    session.submit("one")
    call, follow_up = model.next(), session.submit("two")
    call.reply("ok", usage=(90, 10))
    assert "budgets.daily_tokens" in session.wait(follow_up)["error"]


def test_children_spend_from_the_execution_that_began_them(anyy, session, model):
    anyy.configure("[budgets]\nexecution_tokens = 100")
    submission = session.submit("go")
    model.next().use_all(("delegate", {"prompt": "child"}), usage=(39, 1))
    model.next().use_all(("delegate", {"prompt": "grandchild"}), usage=(39, 1))
    work(model.next(), tokens=39)

    assert "120 tokens spent" in session.wait(submission)["error"]
    assert len(model.calls) == 3


@pytest.mark.parametrize("spent", [{"tokens": 1_000_000}, {"cost": 2}])
def test_by_default_background_work_has_a_cap_and_a_chat_has_none(anyy, session, model, spent):
    anyy.configure(provider="context_window = 4_000_000")
    background, submission = unattended(anyy)
    model.next().use("delegate", prompt="child")
    work(model.next(), **spent)
    assert "budgets.background_execution" in background.wait(submission)["error"]
    assert background.get()["unread"]

    submission = session.submit("go")
    call = model.next()
    model.script = lambda later: later.reply("done")
    work(call, **spent)
    assert session.wait(submission)["outcome"] == "completed"


def test_the_background_day_leaves_chats_out_and_alone(anyy, session, model):
    anyy.configure("[budgets]\nbackground_daily_tokens = 100")
    session.exchange("one", usage=(500, 5))
    background, submission = unattended(anyy)
    work(model.next(), tokens=99)
    assert "budgets.background_daily_tokens" in background.wait(submission)["error"]
    session.exchange("two")


def test_replies_that_break_off_count_towards_a_cap(anyy, session, model):
    anyy.configure("[budgets]\nexecution_tokens = 10_000")
    model.script = lambda call: call.say("word" * 6_000).end()
    assert "budgets.execution_tokens" in session.wait(session.submit("go"))["error"]
    assert len(model.calls) == 2


def test_a_stopped_reply_counts_but_a_refused_request_does_not(anyy, session, model):
    follower = session.follow()
    session.submit("go")
    model.next().fail(503)
    model.next().say("word" * 100)
    follower.until_text("word" * 100)
    session.rpc("abort")

    (used,) = anyy.rpc("usage.list")["rows"]
    assert (used["replies"], used["output"]) == (1, 100) and used["input"] > 0
