"""Summaries that a client asks for: a compaction, or the summary of a branch that is left."""

import pytest

from anyy.conversation.errors import Conflict, Failed
from tests.history.support import hold_an_input, id_of, talk
from tests.support.gates import next_commit_held


@pytest.fixture(params=["compact", "navigate"])
def summarise(request, session):
    """Begins either kind, in a session of three turns."""
    talk(session, "one", "two", "three")
    if request.param == "compact":
        return lambda: session.begin("compact")
    entry_id = id_of(session, "ONE")
    return lambda: session.begin("navigate", entry_id=entry_id, summarize=True)


def kinds(session):
    return [entry["kind"] for entry in session.rpc("tree")["entries"]]


def test_compacting_deletes_nothing_and_keeps_recent_turns(anyy, session, model):
    talk(session, "one", "two", "three")
    before, compacted = session.transcript(), session.begin("compact", instructions="Keep dates.")
    call = model.next()
    assert "ONE" in call.said[0] and call.said[0].endswith("Keep dates.") and not call.tools
    call.reply("The notes.")

    assert compacted()["status"] == "idle"
    assert session.transcript() == [*before, ("summary", "The notes.")]
    assert not list(anyy.paths.memory.glob("*"))
    notes, *rest = session.exchange("four").said
    assert "The notes." in notes and "one" not in rest and rest[-2:] == ["three", "four"]
    anyy.restart()
    assert session.exchange("five").said == [notes, *rest, "five"]
    session.rpc("navigate", entry_id=id_of(session, "THREE"))
    assert session.exchange("back").said == ["one", "two", "three", "back"]


def test_an_empty_session_has_nothing_to_compact(session):
    with pytest.raises(Conflict, match="nothing to compact"):
        session.rpc("compact")


def test_inputs_wait_for_the_summary_and_then_run(session, model, summarise):
    done = summarise()
    call = model.next()
    follow_up, steering = session.submit("then"), session.steer("steer")
    state = session.get()
    assert (state["status"], session.waiting()) == ("summarizing", ["steer", "then"])
    with pytest.raises(Conflict):
        session.rpc("tools.configure", tools=[])
    call.reply("The notes.")
    done()

    call = model.next()
    call.reply("ok")
    assert any("The notes." in text for text in call.said) and call.said[-2:] == ["then", "steer"]
    assert session.wait(follow_up)["execution_id"] != state["execution_id"]
    assert session.wait(steering)["outcome"] == "completed"


def test_an_input_that_comes_as_the_summary_commits_is_not_stranded(
    anyy, session, model, summarise
):
    summarise()
    call = model.next()
    with next_commit_held(anyy) as reached:
        call.reply("The notes.")
        reached()
        session.begin("submit", text="then")
    assert model.next().said[-1] == "then"


@pytest.mark.parametrize(
    ("spoil", "calls", "cause"),
    [
        (lambda call: call.fail(400), 1, "scripted 400"),
        (lambda call: call.fail(503), 4, "scripted 503"),
        (lambda call: call.reply("The no", reason="length"), 1, "cut short"),
        (lambda call: call.reply(" \n"), 4, "empty"),
        (lambda call: call.use("ask_user", question="?"), 1, "empty"),
        (lambda call: call.say("The no").cut(), 4, "nothing changed"),
    ],
)
def test_a_spoilt_summary_is_not_applied_and_inputs_run(
    session, model, summarise, spoil, calls, cause
):
    done = summarise()
    first = model.next()
    submission = session.submit("then")
    spoil(first)
    for _ in range(calls - 1):
        spoil(model.next())
    with pytest.raises(Failed, match=cause):
        done()

    call = model.next()
    call.reply("ok")
    assert call.said == ["one", "two", "three", "then"]
    assert session.wait(submission)["outcome"] == "completed" and "summary" not in kinds(session)


def test_a_summary_keeps_the_retry_budget_that_it_began_with(anyy, session, model, summarise):
    done = summarise()
    call = model.next()
    anyy.configure("[retry]\nenabled = false")
    call.say("withdrawn").cut()
    model.next().reply("The notes.")
    done()
    assert session.transcript()[-1] == ("summary", "The notes.")

    talk(session, "four", "five")
    done = summarise()
    model.next().fail(503)
    with pytest.raises(Failed, match="503"):
        done()


def test_cancelling_a_summarys_retry_wait_fails_it(anyy, session, model, summarise):
    anyy.configure("[retry]\nbase_delay_s = 60")
    done = summarise()
    model.next().fail(503)
    session.until("retrying")
    assert session.rpc("retry.cancel")["cancelled"]
    with pytest.raises(Failed, match="503"):
        done()
    assert session.get()["status"] == "idle" and "summary" not in kinds(session)


@pytest.mark.parametrize("stop", ["abort", "fork"])
def test_a_stop_cancels_the_summary_and_holds_the_inputs(session, model, summarise, stop):
    head_id, done = session.get()["head_id"], summarise()
    call = model.next().say("The no")
    session.submit("then")
    session.rpc(stop)
    call.wait_until_abandoned()
    with pytest.raises(Failed, match="stopped"):
        done()
    state = session.get()
    assert (state["status"], state["head_id"], session.waiting()) == ("idle", head_id, ["then"])


def test_a_stop_wins_or_loses_whole_against_the_summarys_end(anyy, session, model, summarise):
    done = summarise()
    call = model.next()
    with next_commit_held(anyy) as reached:
        stopped = session.begin("abort", execution_id=session.get()["execution_id"])
        reached()
        call.reply("Too late.")
    with pytest.raises(Failed, match="stopped"):
        done()
    assert stopped()["stopped"] and "summary" not in kinds(session)

    done = summarise()
    call, execution_id = model.next(), session.get()["execution_id"]
    with next_commit_held(anyy) as reached:
        call.reply("In time.")
        reached()
        stopped = session.begin("abort", execution_id=execution_id)
    done()
    assert not stopped()["stopped"] and session.transcript()[-1] == ("summary", "In time.")


def test_a_summary_leaves_held_inputs_held(session, model, summarise):
    hold_an_input(session)
    done = summarise()
    model.next().reply("The notes.")
    done()
    assert (session.get()["status"], session.waiting()) == ("idle", ["held"])


def test_a_summary_outlives_the_client_that_asked(anyy, session, model, summarise):
    summarise()
    call = model.next()
    anyy.client.close()
    anyy.client = anyy.connect()
    call.reply("The notes.")
    session.until("idle")
    assert session.transcript()[-1] == ("summary", "The notes.")


def test_a_crash_drops_the_summary_and_the_inputs_run(profile, model):
    session = profile.start_process().session()
    talk(session, "one", "two")
    session.begin("navigate", entry_id=id_of(session, "ONE"), summarize=True)
    model.next().say("The no")
    submission = session.submit("then")
    profile.kill()

    profile.start()
    call = model.next()
    call.reply("ok")
    assert call.said == ["one", "two", "then"]
    assert session.wait(submission)["outcome"] == "completed" and "summary" not in kinds(session)
