import pytest

from anyy.conversation.errors import Conflict


def test_a_stop_keeps_the_streamed_text_and_closes_the_request(busy):
    follower = busy.follow()
    busy.call.say("Half a ")
    follower.until_text("Half a ")

    assert busy.rpc("abort") == {"stopped": True}
    busy.call.wait_until_abandoned()
    result, last = busy.wait(busy.first), busy.entries()[-1]
    assert (result["outcome"], result["answer"]) == ("aborted", "Half a ")
    assert (last["text"], last["ending"], busy.get()["status"]) == ("Half a ", "aborted", "idle")
    assert busy.rpc("abort") == {"stopped": False}


@pytest.mark.parametrize("how", ["stop", "failure"])
def test_a_later_prompt_goes_first_and_releases_what_was_held(busy, model, how):
    follow_up = busy.submit("held follow-up")
    busy.steer("held steering")
    busy.rpc("abort") if how == "stop" else busy.call.fail(400)
    busy.wait(busy.first)
    busy.rpc("queue.update", submission_id=follow_up, text="edited follow-up")
    assert busy.get()["status"] == "idle"
    assert busy.get()["queue"]["follow_up"][0]["held"]

    busy.submit("prompt")
    call = model.next()
    call.reply("a")
    assert call.said == ["first", "prompt", "held steering"]
    assert model.next().said[-1] == "edited follow-up"


def test_an_input_accepted_while_a_stop_settles_is_a_later_prompt(gated, session, model):
    session.submit("work")
    gated.call(model)
    session.submit("before")
    stopping = session.begin("abort")
    assert gated.stopped.wait(20)
    session.submit("during")
    gated.open()

    assert stopping() == {"stopped": True}
    call = model.next()
    assert call.said == ["work", "during"]
    assert "stopped this call" in call.results[0]


def test_a_stop_gives_every_open_call_a_result(gated, session, model):
    session.submit("work")
    model.next().use_all(("gated", {}), ("gated", {}))
    gated.started.wait()
    stopping = session.begin("abort")
    gated.stopped.wait()
    gated.open()
    stopping()

    stopped, skipped = session.exchange("next").results
    assert "stopped this call" in stopped
    assert skipped.startswith("Not run")
    assert gated.runs == 1


def test_continue_takes_held_inputs_in_a_new_execution(busy, model):
    held = busy.submit("held")
    busy.rpc("abort")
    continued = busy.rpc("continue")
    assert busy.rpc("abort", execution_id=busy.execution_id) == {"stopped": False}
    model.next().reply("taken")

    assert continued["execution_id"] != busy.execution_id
    assert busy.wait(continued["submission_id"])["answer"] == busy.wait(held)["answer"] == "taken"


def test_continue_goes_on_from_a_stop_and_is_otherwise_a_conflict(busy, model):
    with pytest.raises(Conflict, match="busy"):
        busy.rpc("continue")
    busy.rpc("abort")
    assert busy.get()["can_continue"]

    continued = busy.rpc("continue")
    model.next().reply("done")
    assert busy.wait(continued["submission_id"])["outcome"] == "completed"
    with pytest.raises(Conflict, match="nothing to continue"):
        busy.rpc("continue")


def test_a_second_stop_holds_what_came_after_the_first(gated, session, model):
    session.submit("work")
    gated.call(model)
    first = session.begin("abort")
    session.submit("between")
    second = session.begin("abort")
    session.get()
    gated.open()

    assert first() == second() == {"stopped": True}
    assert (session.get()["status"], session.waiting()) == ("idle", ["between"])
