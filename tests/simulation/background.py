"""Schedules and delegation in the simulation, and what must hold of them."""

from collections import Counter
from datetime import UTC, datetime

from anyy.actors.background import drafting, scheduler
from anyy.actors.runtime import ask
from anyy.store import schedules, sessions

NIGHTLY = "nightly"
NIGHT_S = 3 * 3_600

# Seconds before Berlin's 02:30 is due: on a usual night, on the night that skips it, and on the
# night that has it twice.
STARTS = [
    datetime(2027, 1, 15, 1, 29, 55, tzinfo=UTC).timestamp(),
    datetime(2027, 3, 28, 0, 59, 55, tzinfo=UTC).timestamp(),
    datetime(2027, 10, 31, 0, 29, 55, tzinfo=UTC).timestamp(),
]


async def add_nightly(engine, background):
    wish = drafting.Wish(NIGHTLY, cron="30 2 * * *", timezone="Europe/Berlin")
    return await add(engine, background, wish)


async def add(engine, background, wish):
    return (await ask(background.scheduler, scheduler.Add(drafting.draft(engine, wish)))).id


def ids_of_schedules(db):
    return [schedule_id for (schedule_id,) in db.execute("SELECT id FROM schedules")]


def first_submission(db, session_id):
    """If a client wrote to a child first, its task may be held, for that client to continue."""
    first = "SELECT body ->> 'submission_id' FROM entries WHERE session_id = ? ORDER BY id LIMIT 1"
    return db.execute(first, (session_id,)).get


def check(db):
    keyed = db.execute(
        """SELECT sessions.state, key, result ->> 'submission_id', submissions.state
           FROM request_keys JOIN sessions ON sessions.id = request_keys.session_id
           JOIN submissions ON submissions.id = result ->> 'submission_id'
           WHERE key LIKE 'submit:firing:%' OR key = 'submit:delegated'"""
    ).fetchall()
    firings, running, children = Counter(), Counter(), Counter()
    for body, key, submission, submission_state in keyed:
        state = sessions.decode_state(body)
        is_running = submission_state == "selected" and not sessions.result(db, submission)
        if state.parent:
            children[state.title or state.id] += 1
            parent = sessions.find(db, state.parent.session_id)
            if is_running and first_submission(db, state.id) == submission:
                assert parent and parent.execution, "a child outlived its parent"
        else:
            firings[state.title, key] += 1
            running[state.title] += is_running
    assert max(firings.values(), default=0) <= 1, "a firing happened twice"
    assert max(running.values(), default=0) <= 1, "a schedule overlapped itself"
    assert max(children.values(), default=0) <= 1, "one call made two children"


def check_night(db, nightly_id):
    nightly = schedules.load(db, nightly_id)
    assert nightly.last and nightly.last.submission_id, "the nightly firing was lost"
    assert (nightly.last.number, nightly.skipped) == (1, 0), "02:30 came twice in one night"
