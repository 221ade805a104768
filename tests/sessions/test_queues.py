import pytest

from anyy.actors import feeds
from anyy.conversation import limits
from anyy.conversation.errors import Conflict, Invalid, NotFound, TooLarge


def texts(inputs):
    return [each["text"] for each in inputs]


def test_steering_joins_the_run_and_a_follow_up_gets_its_own_execution(busy, model):
    later, steering = busy.submit("later"), busy.steer("steer")
    busy.call.reply("a")
    steered = model.next()
    steered.reply("b")
    followed = model.next()
    followed.reply("c")

    assert (steered.said, followed.said) == (["first", "steer"], ["first", "steer", "later"])
    first, steering, later = map(busy.wait, (busy.first, steering, later))
    assert (first["answer"], steering["answer"], later["answer"]) == ("b", "b", "c")
    assert first["run_id"] == steering["run_id"]
    assert later["execution_id"] != first["execution_id"]


@pytest.mark.parametrize("queue", ["steering", "follow_up"])
@pytest.mark.parametrize(("mode", "taken"), [("one-at-a-time", ["a"]), ("all", ["a", "b"])])
def test_a_mode_says_how_many_inputs_its_queue_gives_up(busy, model, queue, mode, taken):
    modes = busy.rpc("queue.modes", **{queue: mode})
    assert modes == {"steering": "one-at-a-time", "follow_up": "one-at-a-time", queue: mode}
    busy.submit("a", queue=queue)
    busy.submit("b", queue=queue)
    assert texts(busy.rpc("queue.peek")["inputs"]) == taken

    busy.call.reply("done")
    assert model.next().said == ["first", *taken]


def test_steering_waits_for_every_call_of_a_batch_and_skips_none(gated, session, model):
    session.submit("work")
    model.next().use_all(("gated", {}), ("gated", {}))
    gated.started.wait()
    session.steer("also this")
    session.submit("not yet")
    gated.open()

    call = model.next()
    assert [each["role"] for each in call.messages[-3:]] == ["tool", "tool", "user"]
    assert (call.results, call.said) == (["through"] * 2, ["work", "also this"])


def test_a_waiting_input_can_be_edited_moved_and_cancelled(busy, model):
    note = {"name": "note.txt", "media_type": "text/plain", "data": "aGVsbG8="}
    edited, cancelled = busy.submit("draft", attachments=[note]), busy.submit("never mind")

    queues = busy.rpc("queue.update", submission_id=edited, text="final", revision=1)
    assert queues["follow_up"][0]["revision"] == 2
    assert queues["follow_up"][0]["attachments"][0]["name"] == "note.txt"
    with pytest.raises(Conflict) as stale:
        busy.rpc("queue.update", submission_id=edited, text="lost", revision=1)
    assert stale.value.data["queue"] == queues

    busy.rpc("queue.update", submission_id=edited, attachments=[])
    busy.rpc("queue.steer", submission_id=edited)
    queues = busy.rpc("queue.cancel", submission_id=cancelled)
    assert (texts(queues["steering"]), queues["follow_up"]) == (["final"], [])
    assert busy.wait(cancelled)["outcome"] == "removed"

    busy.call.reply("a")
    assert model.next().said == ["first", "final"]


def test_clearing_returns_steering_first_and_stops_nothing(busy):
    later = busy.submit("later")
    busy.steer("now")
    assert texts(busy.rpc("queue.clear")["inputs"]) == ["now", "later"]

    busy.call.reply("done")
    assert busy.wait(busy.first)["answer"] == "done"
    assert (busy.wait(later)["outcome"], busy.get()["status"]) == ("removed", "idle")


def test_a_repeated_key_returns_the_first_result_also_after_a_restart(anyy, busy):
    submission = busy.submit("once", key="k")
    assert busy.submit("once", key="k") == submission
    cleared = busy.rpc("queue.clear", key="k")
    busy.submit("newer")
    anyy.restart()

    assert busy.submit("once", key="k") == submission
    assert busy.rpc("queue.clear", key="k") == cleared
    assert (texts(cleared["inputs"]), busy.waiting()) == (["once"], ["newer"])


def test_requests_for_a_session_take_effect_in_the_order_sent(busy):
    slow = {"name": "big.txt", "media_type": "text/plain", "data": "YWJj" * 20_000}
    replies = [busy.begin("submit", text="a", attachments=[slow]), busy.begin("submit", text="b")]
    assert texts(busy.rpc("queue.clear")["inputs"]) == ["a", "b"]
    assert all(reply()["submission_id"] for reply in replies)


def test_bad_inputs_are_refused_and_the_turn_goes_on(anyy, busy):
    waiting = busy.submit("waiting")
    with pytest.raises(Invalid, match="empty"):
        busy.submit(" \n")
    with pytest.raises(Invalid, match="empty"):
        busy.rpc("queue.update", submission_id=waiting, text="")
    with pytest.raises(NotFound):
        anyy.session().rpc("queue.cancel", submission_id=waiting)
    with pytest.raises(TooLarge, match="4,000,000"):
        busy.submit("x" * (limits.INPUT_CHARACTERS + 1))
    for number in range(limits.QUEUED_INPUTS - 1):
        busy.begin("submit", text=f"m{number}")
    with pytest.raises(TooLarge, match="256"):
        busy.submit("one too many")

    busy.call.reply("unharmed")
    assert busy.wait(busy.first)["answer"] == "unharmed"


def test_changes_to_a_heavy_queue_share_their_state_events(busy, monkeypatch):
    monkeypatch.setattr(feeds, "HEAVY_STATE_EVERY_S", 1_000)
    follower = busy.follow()
    for _ in range(30):
        busy.submit("x" * 50_000)
    busy.rpc("queue.clear")
    sizes = [len(follower.next("state")["session"]["queue"]["follow_up"]) for _ in range(4)]
    assert sizes == [1, 2, 3, 0]


def test_the_last_state_of_a_heavy_queue_arrives(busy):
    follower = busy.follow()
    submissions = [busy.submit("x" * 50_000) for _ in range(6)]
    while len(waiting := follower.session["queue"]["follow_up"]) < 6:
        follower.next("state")
    assert [each["submission_id"] for each in waiting] == submissions
