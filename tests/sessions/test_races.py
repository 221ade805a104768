"""Both orders of each race. The first event's commit is held until the second has arrived."""

import queue

import pytest

from anyy.client import calls
from anyy.conversation.errors import Conflict
from tests.support.gates import next_commit_held


def reply_then(anyy, busy, method, **params):
    with next_commit_held(anyy) as reached:
        busy.call.reply("answer")
        reached()
        return busy.begin(method, **params)


def then_reply(anyy, busy, method, **params):
    with next_commit_held(anyy) as reached:
        request = busy.begin(method, **params)
        reached()
        busy.call.reply("answer")
        return request


def test_an_edit_before_selection_is_what_the_model_reads(anyy, busy, model):
    waiting = busy.submit("old")
    then_reply(anyy, busy, "queue.update", submission_id=waiting, text="new")()
    assert model.next().said == ["first", "new"]


@pytest.mark.parametrize(
    ("method", "params"),
    [("queue.update", {"text": "new"}), ("queue.cancel", {}), ("queue.steer", {})],
)
def test_a_change_after_selection_is_a_conflict(anyy, busy, model, method, params):
    waiting = busy.submit("old")
    with pytest.raises(Conflict) as conflict:
        reply_then(anyy, busy, method, submission_id=waiting, **params)()
    assert conflict.value.data["queue"] == {"steering": [], "follow_up": []}
    assert model.next().said == ["first", "old"]


def test_a_move_before_selection_joins_the_same_run(anyy, busy, model):
    waiting = busy.submit("moved")
    then_reply(anyy, busy, "queue.steer", submission_id=waiting)()
    model.next().reply("both")
    assert busy.wait(waiting)["execution_id"] == busy.execution_id


def test_a_cancel_before_selection_keeps_the_input_from_the_model(anyy, busy):
    waiting = busy.submit("never")
    then_reply(anyy, busy, "queue.cancel", submission_id=waiting)()
    busy.wait(busy.first)
    assert busy.transcript() == [("user", "first"), ("assistant", "answer")]


def test_a_clear_before_the_checkpoint_returns_the_input(anyy, busy):
    steering = busy.steer("steer")
    assert len(then_reply(anyy, busy, "queue.clear")()["inputs"]) == 1
    assert (busy.wait(steering)["outcome"], busy.wait(busy.first)["answer"]) == (
        "removed",
        "answer",
    )


def test_a_clear_after_the_checkpoint_returns_nothing(anyy, busy, model):
    busy.steer("steer")
    assert reply_then(anyy, busy, "queue.clear")() == {"inputs": []}
    assert model.next().said == ["first", "steer"]


@pytest.mark.parametrize(("order", "same_execution"), [(then_reply, True), (reply_then, False)])
def test_steering_at_the_end_of_a_turn_is_never_stranded(anyy, busy, model, order, same_execution):
    submission = order(anyy, busy, "submit", text="late", queue="steering")()["submission_id"]
    call = model.next()
    call.reply("heard")
    assert call.said == ["first", "late"]
    assert (busy.wait(submission)["execution_id"] == busy.execution_id) is same_execution


def test_a_stop_before_the_end_holds_the_successor(anyy, busy):
    busy.submit("next")
    assert then_reply(anyy, busy, "abort", execution_id=busy.execution_id)() == {"stopped": True}
    assert busy.wait(busy.first)["outcome"] == "aborted"
    assert (busy.get()["status"], busy.waiting()) == ("idle", ["next"])


def test_a_stop_after_the_end_spares_the_successor(anyy, busy, model):
    successor = busy.submit("next")
    assert reply_then(anyy, busy, "abort", execution_id=busy.execution_id)() == {"stopped": False}
    model.next().reply("alive")
    assert busy.wait(busy.first)["outcome"] == busy.wait(successor)["outcome"] == "completed"


def test_a_fork_before_the_end_stops_the_work_that_it_captured(anyy, busy):
    fork = then_reply(anyy, busy, "fork")()["session"]
    assert fork["head_id"] == busy.entries()[0]["entry_id"]
    busy.wait(busy.first)
    assert busy.get()["status"] == "idle"


def test_a_fork_after_the_end_holds_the_answer_and_stops_nothing(anyy, busy):
    fork = reply_then(anyy, busy, "fork")()["session"]
    assert fork["head_id"] == busy.entries()[1]["entry_id"]
    assert busy.wait(busy.first)["outcome"] == "completed"


def test_nothing_is_said_or_started_before_the_commit(anyy, session, model):
    anyy.session().exchange("The model is known after this, so that nothing else delays its call.")
    (anyy.paths.workspace / "AGENTS.md").write_bytes(b"\xff")
    follower = session.follow()
    with next_commit_held(anyy) as reached:
        pending = session.begin("submit", text="hello")
        reached()
        for _ in range(10):
            follower.client.call("gateway.status")
        with pytest.raises(TimeoutError):
            follower.client.next_event(timeout=0)
        assert len(model.calls) == 1
    assert pending()["submission_id"]
    assert "AGENTS.md" in follower.next("progress")["text"]
    assert model.next().said == ["hello"]


def test_a_result_on_disk_does_not_overtake_the_events_before_it(anyy, busy):
    follower, store = busy.follow(), anyy.gateway.services.store
    resolve, committed = store._resolve, queue.Queue()
    store._resolve = committed.put
    busy.call.reply("answer")
    outcomes = committed.get(timeout=20)
    del store._resolve

    waiting = follower.client.begin(calls.wait(busy.first))
    for _ in range(2):
        follower.client.call("gateway.status")
    assert waiting.reply is None
    store._loop.call_soon_threadsafe(resolve, outcomes)
    assert follower.client.result(waiting)["answer"] == "answer"
