import time

import apsw
import pykka
import pytest

from anyy.actors import directory
from anyy.conversation.errors import Failed
from tests.support.gates import GatedTool
from tests.support.harness import eventually


def test_work_goes_on_in_the_same_run_and_the_queues_drain_in_order(anyy, busy, model):
    busy.call.say("lost words")
    later = [busy.submit("second"), busy.submit("third")]
    anyy.stop()
    model.echo()
    anyy.start()

    assert [busy.wait(each)["answer"] for each in later] == ["echo: second", "echo: third"]
    result = busy.wait(busy.first)
    assert (result["answer"], result["execution_id"]) == ("echo: first", busy.execution_id)


def test_work_cut_off_long_ago_fails_with_its_queues_held(anyy, busy, model):
    busy.submit("waiting")
    anyy.stop()
    with apsw.Connection(str(anyy.paths.database)) as db:
        db.execute("UPDATE sessions SET active_at = ?", (time.time() - 3_700,))
    db.close()
    anyy.start()

    assert "more than an hour ago" in busy.wait(busy.first)["error"]
    assert (busy.waiting(), busy.get()["status"], len(model.calls)) == (["waiting"], "idle", 1)


def test_work_cut_off_three_times_without_progress_fails(anyy, busy, model):
    for _ in range(2):
        anyy.restart()
        model.next()
    anyy.restart()
    assert "3 times" in busy.wait(busy.first)["error"]


def test_what_was_held_stays_held(anyy, busy, model):
    busy.submit("held")
    busy.rpc("abort")
    anyy.restart()
    assert (busy.waiting(), busy.get()["status"], len(model.calls)) == (["held"], "idle", 1)


def test_a_call_in_flight_is_not_run_again_and_one_that_had_not_started_is(anyy, session, model):
    gated = GatedTool(anyy)
    session.submit("work")
    model.next().use_all(("gated", {}), ("ask_user", {"question": "Still there?"}))
    gated.started.wait()
    gated.open_when_stopped()
    anyy.restart()

    assert session.until("needs_input")["question"]["text"] == "Still there?"
    assert "outcome is unknown" in session.entries()[-1]["text"]
    assert gated.runs == 1


def test_a_fault_in_one_session_restarts_it_from_disk_and_touches_no_other(anyy, busy, model):
    other = anyy.session()
    others_input = other.submit("other")
    others_call = model.next()
    models = anyy.gateway.services.models
    models.check = lambda name: 1 / 0
    with pytest.raises(Failed, match="ZeroDivisionError"):
        busy.rpc("model.set", model="test/x")

    busy.call.wait_until_abandoned()
    model.next().reply("recovered")
    others_call.reply("undisturbed")
    assert busy.wait(busy.first)["answer"] == "recovered"
    assert other.wait(others_input)["answer"] == "undisturbed"
    assert len(model.calls) == 3


def test_an_idle_session_retires_and_wakes_as_it_was(anyy, session, monkeypatch):
    session.exchange("one")
    monkeypatch.setattr(directory, "IDLE_S", 0)
    eventually(lambda: not pykka.ActorRegistry.get_by_class_name("Queue"))
    assert session.exchange("two").said == ["one", "two"]


def test_long_quiet_work_counts_as_recent_while_the_gateway_lives(anyy, busy, model, monkeypatch):
    monkeypatch.setattr(directory, "SIGN_OF_LIFE_S", 0)
    db = apsw.Connection(str(anyy.paths.database))
    db.set_busy_timeout(5_000)
    eventually(lambda: db.execute("SELECT value FROM meta WHERE name = 'alive_at'").get)
    anyy.stop()
    db.execute("UPDATE sessions SET active_at = ?", (time.time() - 3_700,))
    db.close()
    model.echo()
    anyy.start()
    assert busy.wait(busy.first)["outcome"] == "completed"
