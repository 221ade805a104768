import json
import os

import pytest

from anyy.actors.background import scheduler
from anyy.conversation.conversation import NOTHING_TO_REPORT
from anyy.conversation.errors import Conflict, Failed, Invalid, NotFound
from anyy.conversation.ids import Ids
from anyy.conversation.schedules import RETRY_S
from anyy.conversation.timing import DAY_S, instant
from anyy.store import changes, schedules
from tests.background.helpers import answer, background_sessions, launch
from tests.support.harness import Conversation, eventually

START = instant("2030-03-29T12:00Z")
HOUR = 3_600


class Clock:
    """The wall clock moves only when a test sets it, and timers take no notice of that."""

    now = START


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(Ids, "now", lambda _ids: clock.now)
    monkeypatch.setattr(scheduler, "LONGEST_WAIT_S", 0.005)
    return clock


def create(anyy, **params):
    return anyy.rpc("schedule.create", **{"prompt": "check"} | params)["schedule_id"]


def listed(anyy):
    (schedule,) = anyy.rpc("schedule.list")["schedules"]
    return schedule


def until_outcome(anyy, outcome):
    eventually(lambda: (listed(anyy)["last"] or {}).get("outcome") == outcome)
    return Conversation(anyy, listed(anyy)["last"]["session_id"])


def fire(anyy, clock):
    """Set the clock to the next firing. Returns its model call."""
    due_at = clock.now = listed(anyy)["next_at"]
    call = anyy.model.next()
    until_outcome(anyy, "running")
    assert listed(anyy)["last"]["due_at"] == due_at
    return call


def test_each_firing_is_an_unread_background_session(anyy, clock):
    create(anyy, every_s=60, role="scribe", title="Morning")
    assert (listed(anyy)["next_at"], listed(anyy)["last"]) == (START + 60, None)
    fire(anyy, clock).reply("all well")
    first = until_outcome(anyy, "completed")
    second = fire(anyy, clock)
    second.fail(400)
    until_outcome(anyy, "failed")

    state = first.get()
    assert (state["title"], state["role"], state["unread"]) == ("Morning", "scribe", True)
    assert first.transcript() == [("user", "check"), ("assistant", "all well")]
    assert second.said == ["check"]
    assert "scripted 400" in listed(anyy)["last"]["error"]


@pytest.mark.parametrize("way_on", ["tomorrow", "a higher cap"])
def test_a_daily_cap_fails_one_firing_and_skips_the_rest(anyy, clock, way_on):
    clock.now = instant("2030-03-20T12:00")
    anyy.configure("[budgets]\nbackground_daily_tokens = 100")
    create(anyy, every_s=60)
    fire(anyy, clock).reply("costly", usage=(90, 10))
    until_outcome(anyy, "completed")
    clock.now += 60
    until_outcome(anyy, "failed")
    clock.now += 60
    eventually(lambda: listed(anyy)["skipped"] == 1)
    assert "budgets.background_daily_tokens" in listed(anyy)["last"]["error"]
    assert len(background_sessions(anyy)) == 2

    if way_on == "a higher cap":
        anyy.configure()
    clock.now += DAY_S if way_on == "tomorrow" else 60
    anyy.model.next().reply("again")
    until_outcome(anyy, "completed")


def test_an_instant_in_the_past_fires_at_once_and_never_again(anyy, model, clock):
    model.echo()
    create(anyy, at="2020-01-01T00:00Z")
    until_outcome(anyy, "completed")
    clock.now = instant("2019-01-01T00:00Z")
    anyy.restart()
    assert (listed(anyy)["next_at"], len(model.calls)) == (None, 1)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2030-03-29T12:00Z", ["03-30T02:30+01", "03-31T03:00+02", "04-01T02:30+02"]),
        ("2030-10-25T12:00Z", ["10-26T02:30+02", "10-27T02:30+02", "10-28T02:30+01"]),
    ],
)
def test_cron_fires_once_a_day_across_daylight_saving_changes(anyy, clock, start, expected):
    clock.now = instant(start)
    create(anyy, cron="30 2 * * *", timezone="Europe/Berlin")
    for moment in expected:
        fire(anyy, clock).reply("ok")
        until_outcome(anyy, "completed")
        assert clock.now == instant(f"2030-{moment}")


@pytest.mark.parametrize("was_down", [False, True])
def test_firings_missed_while_asleep_or_down_become_one(anyy, model, clock, was_down):
    model.echo()
    create(anyy, cron="0 * * * *", timezone="UTC")
    if was_down:
        anyy.stop()
    clock.now += 3 * DAY_S + 60
    if was_down:
        anyy.start()
    until_outcome(anyy, "completed")
    assert listed(anyy)["next_at"] == START + 3 * DAY_S + HOUR
    assert (len(model.calls), listed(anyy)["skipped"]) == (1, 0)


def test_a_clock_set_back_repeats_no_cron_firing_and_stalls_no_interval(anyy, model, clock):
    model.echo()
    create(anyy, cron="0 * * * *", timezone="UTC")
    clock.now += HOUR
    until_outcome(anyy, "completed")
    create(anyy, every_s=60)
    clock.now -= HOUR / 2

    def upcoming():
        return [each["next_at"] for each in anyy.rpc("schedule.list")["schedules"]]

    eventually(lambda: upcoming() == [START + 2 * HOUR, clock.now + 60])


def test_a_clock_that_was_a_year_ahead_does_not_silence_a_schedule(anyy, model, clock):
    model.echo()
    create(anyy, cron="0 * * * *", timezone="UTC")
    clock.now += 365 * DAY_S
    until_outcome(anyy, "completed")
    clock.now = START
    eventually(lambda: listed(anyy)["next_at"] == START + HOUR)


def test_a_firing_is_skipped_and_reported_while_the_last_works_or_asks(anyy, model, clock):
    schedule_id = create(anyy, every_s=60)
    call = fire(anyy, clock)
    clock.now += 60
    eventually(lambda: listed(anyy)["skipped"] == 1)
    call.use("ask_user", question="Which?")
    session = until_outcome(anyy, "needs_input")
    clock.now += 60
    eventually(lambda: listed(anyy)["skipped"] == 2)
    assert listed(anyy)["last_skipped_at"] == clock.now
    assert session.get()["unread"]
    with pytest.raises(Conflict, match=session.id):
        anyy.rpc("schedule.run", schedule_id=schedule_id)
    assert "skipped 2 of its firings" in anyy.run("schedule", "list").stdout

    answer(session, text="that one")
    model.next().reply("done")
    until_outcome(anyy, "completed")
    fire(anyy, clock)
    assert len(background_sessions(anyy)) == 2


@pytest.mark.parametrize("deleted", [False, True])
def test_a_firing_asks_for_approval_and_the_schedule_keeps_the_grant(anyy, model, clock, deleted):
    anyy.gateway.services.toolbox.add(launch)
    create(anyy, every_s=60)
    fire(anyy, clock).use("launch")
    answer(until_outcome(anyy, "needs_input"), approve=True, scope="session")
    model.next().reply("done")
    first = until_outcome(anyy, "completed")
    if deleted:
        first.rpc("delete")
    assert listed(anyy)["grants"] == ["calls of launch"]

    fire(anyy, clock).use("launch")
    assert model.next().results == ["launched"]


def test_a_resident_keeps_its_context_and_is_unread_only_with_news(anyy, clock):
    create(anyy, every_s=60, resident=True)
    first = fire(anyy, clock)
    first.reply(f"{NOTHING_TO_REPORT}.")
    resident = until_outcome(anyy, "completed")
    assert NOTHING_TO_REPORT in first.said[0] and not resident.get()["unread"]

    second = fire(anyy, clock)
    second.reply("The price fell.")
    assert until_outcome(anyy, "completed").id == resident.id
    assert len(second.said) == 2 and resident.get()["unread"]

    resident.rpc("delete")
    assert len(fire(anyy, clock).said) == 1


def test_a_resident_in_talk_with_the_user_takes_the_firing_afterwards(anyy, model, clock):
    create(anyy, every_s=60, resident=True)
    fire(anyy, clock).reply("news")
    resident = until_outcome(anyy, "completed")
    resident.submit("tell me more")
    talk = model.next()
    clock.now += 60
    eventually(resident.waiting)
    talk.reply("more")
    assert model.next().said[-1].startswith("check")


def test_a_paused_schedule_waits_and_can_be_run_by_hand(anyy, model, clock):
    model.echo()
    schedule_id = create(anyy, every_s=60)
    anyy.rpc("schedule.pause", schedule_id=schedule_id[:6])
    clock.now += HOUR
    started = anyy.rpc("schedule.run", schedule_id=schedule_id)
    assert anyy.rpc("session.wait", submission_id=started["submission_id"])["answer"]
    assert anyy.rpc("schedule.resume", schedule_id=schedule_id) == {"next_at": clock.now + 60}
    assert (len(model.calls), listed(anyy)["skipped"]) == (1, 0)

    anyy.rpc("schedule.delete", schedule_id=schedule_id)
    with pytest.raises(NotFound):
        anyy.rpc("schedule.delete", schedule_id=schedule_id)
    assert len(background_sessions(anyy)) == 1


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("failing", range(1, 5))
def test_a_firing_happens_once_whichever_of_its_commits_fails(
    anyy, model, clock, monkeypatch, failing, restart
):
    model.echo()
    create(anyy, every_s=HOUR)
    writes = []

    def faulty(write):
        def attempt(*arguments):
            writes.append(write)
            is_last_step = failing == 4 and write is save and writes.count(save) == 2
            if is_last_step or len(writes) == failing < 4:
                failures.append(write)
                raise Failed("The disk is full.")
            return write(*arguments)

        return attempt

    save, failures = schedules.save, []
    monkeypatch.setattr(scheduler, "RETRY_S", RETRY_S if restart else 0)
    monkeypatch.setattr(schedules, "save", faulty(save))
    monkeypatch.setattr(changes, "commit", faulty(changes.commit))
    clock.now += HOUR
    eventually(lambda: failures)
    if restart:
        anyy.stop()
        clock.now += RETRY_S
        anyy.start()

    session = until_outcome(anyy, "completed")
    assert [each.id for each in background_sessions(anyy)] == [session.id]
    assert session.transcript() == [("user", "check"), ("assistant", "echo: check")]


def test_a_schedule_whose_role_is_gone_fails_where_the_user_sees_it(anyy, clock):
    soul = anyy.paths.roles / "poet" / "SOUL.md"
    soul.parent.mkdir(parents=True)
    soul.write_text("Rhyme.")
    create(anyy, every_s=60, role="poet")
    soul.unlink()
    clock.now += 60
    assert until_outcome(anyy, "failed").get()["unread"]
    assert "'poet'" in listed(anyy)["last"]["error"]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"cron": "61 * * * *"}, "bad minute"),
        ({"cron": "every day"}, "wrong number of fields"),
        ({"cron": "0 0 30 2 *"}, "bad day-of-month"),
        ({"cron": "0 0 */31 2 mon#2"}, "matches no date"),
        ({"cron": "0 0 * * *", "timezone": "Europe/Berlim"}, "Europe/Berlin"),
        ({"cron": "0 0 * * *", "timezone": "../x"}, "no time zone"),
        ({"at": "17:00", "timezone": "tokyo"}, "Asia/Tokyo"),
        ({"at": "25:00"}, "ISO 8601"),
        ({"every_s": 0.5}, "every_s"),
        ({"every_s": 1e300}, "every_s"),
        ({"at": "tomorrow"}, "ISO 8601"),
        ({"at": "0001-01-01"}, "between 1970"),
        ({"at": "2030-01-01", "every_s": 5}, "exactly one"),
        ({}, "exactly one"),
        ({"every_s": 5, "prompt": " "}, "empty"),
        ({"every_s": 5, "model": "tset/m"}, "Did you mean"),
    ],
)
def test_a_bad_schedule_is_refused_with_the_cause(anyy, params, words):
    with pytest.raises(Invalid, match=words):
        create(anyy, **params)
    assert anyy.rpc("schedule.list")["schedules"] == []


def test_long_lists_come_in_pages(anyy, monkeypatch):
    monkeypatch.setattr(schedules, "PAGE_BYTES", 1_500)
    made = [create(anyy, every_s=60, prompt="x" * 800) for _ in range(3)]
    assert len(anyy.rpc("schedule.list")["schedules"]) == 2
    printed = json.loads(anyy.run("schedule", "list", "--json").stdout)
    assert [each["schedule_id"] for each in printed["schedules"]] == made


def test_the_tool_asks_first_and_passes_on_tools_but_no_grants(anyy, model, clock):
    anyy.gateway.services.toolbox.add(launch)
    maker = anyy.session(tools=["launch", "schedule"])
    maker.submit("remind me")
    model.next().use("launch")
    answer(maker, approve=True, scope="session")
    model.next().use("schedule", prompt="Call mum", cron="0 18 * * sun", timezone="UTC")
    question = maker.until("needs_input")["question"]
    assert "0 18 * * sun (UTC)" in question["text"] and "Call mum" in question["text"]
    assert (question["grant"], anyy.rpc("schedule.list")["schedules"]) == (None, [])
    answer(maker, approve=True)
    model.next().use("schedule", action="list")
    last = model.next()
    last.reply("done")
    assert all(listed(anyy)["schedule_id"] in result for result in last.results[1:])

    call = fire(anyy, clock)
    call.use("launch")
    until_outcome(anyy, "needs_input")
    assert call.tools == ["launch", "schedule"]


def test_the_tool_deletes_only_with_approval(anyy, session, model):
    schedule_id = create(anyy, every_s=60)
    session.submit("drop it")
    for approve, left in [(False, 1), (True, 0)]:
        model.next().use("schedule", action="delete", schedule_id=schedule_id)
        answer(session, approve=approve)
        eventually(lambda: session.entries()[-1]["kind"] == "tool_result")
        assert len(anyy.rpc("schedule.list")["schedules"]) == left


def test_the_command_line_adds_lists_and_refuses(anyy):
    added = anyy.run("schedule", "add", "--every", "2H", "--allow-command", "git pull", "Sync it")
    schedule = listed(anyy)
    assert schedule["schedule_id"] in added.stdout
    assert (schedule["next_at"], schedule["cwd"]) == (START + 2 * HOUR, str(anyy.paths.workspace))
    assert schedule["grants"] == ["commands that start with `git pull`"]

    anyy.run(
        "schedule", "add", "--at", "2031-01-01 9:00", "x", env=os.environ | {"TZ": "Asia/Tokyo"}
    )
    assert anyy.rpc("schedule.list")["schedules"][1]["next_at"] == instant("2031-01-01T00:00Z")

    refused = anyy.run("schedule", "add", "--every", "soon", "x")
    assert refused.returncode == 2 and "15m" in refused.stderr


def test_the_agent_asks_for_a_cron_job_in_words_and_is_told_each_time_once(session, model):
    session.submit("remind me")
    model.next().use("schedule", prompt="Bins.", cron="0 18 * * sun", timezone="UTC")
    assert "When: At 18:00 on Sunday: 0 18" in session.until("needs_input")["question"]["text"]
    answer(session, approve=True)
    model.next().use("schedule", prompt="Tea.", at="2031-01-01T09:00")
    answer(session, approve=True)
    weekly, once = model.next().results
    assert "; next " in weekly and once.count("2031-01-01") == 1 and once.endswith("): Tea.")
