"""Keeping schedules, and finding the ones that need attention."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from anyy.conversation.errors import Invalid, NotFound, TooLarge
from anyy.conversation.limits import PAGE_BYTES, PAGE_ITEMS
from anyy.conversation.schedules import Firing, Schedule
from anyy.store import chats, sessions
from anyy.store.changes import to_json
from anyy.store.database import Db

MAX_SCHEDULES = 100_000

_decode = msgspec.json.Decoder(Schedule).decode


def add(db: Db, schedule: Schedule) -> None:
    highest = db.execute("SELECT max(number) FROM schedules").get or 0  # far quicker than a count
    if highest >= MAX_SCHEDULES and _count(db) >= MAX_SCHEDULES:
        raise TooLarge(f"A profile holds up to {MAX_SCHEDULES:,} schedules. Delete some.")
    db.execute("INSERT INTO schedules (id, body) VALUES (?, '')", (schedule.id,))
    save(db, [schedule])


def _count(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM schedules").get)


def save(db: Db, changed: Iterable[Schedule]) -> None:
    for each in changed:
        session_id = each.last.session_id if each.last else None
        db.execute(
            """UPDATE schedules SET wake_at = ?, valid_from = ?, session_id = ?, body = ?
               WHERE id = ?""",
            (each.wake_at, each.valid_from, session_id, to_json(each), each.id),
        )
        if each.chat and each.unsubmitted:
            chats.let_send(db, each.unsubmitted.session_id, each.chat)


def delete(db: Db, schedule_id: str) -> None:
    db.execute("DELETE FROM schedules WHERE id = ?", (schedule_id,))


def hold_after_restore(db: Db) -> None:
    active = _select(db, "wake_at IS NOT NULL")
    save(db, [replace(each, paused=True) for each in active])


def load(db: Db, prefix: str) -> Schedule:
    """By its id, or by a unique start of it."""
    start = prefix.strip().lower()
    found = _select(db, "id >= ?1 AND id < ?1 || '~' LIMIT 2", start) if start else []
    if len(found) > 1:
        raise Invalid(f"{prefix!r} starts the ids of several schedules. Type more of it.")
    if not found:
        raise NotFound(f"There is no schedule {prefix[:80]!r}. See `anyy schedule list`.")
    return found[0]


def due(db: Db, now: float, limit: int) -> list[Schedule]:
    return _select(db, "wake_at <= ? ORDER BY wake_at LIMIT ?", now, limit)


def planned_by_a_later_clock(db: Db, now: float, limit: int) -> list[Schedule]:
    return _select(db, "valid_from > ? LIMIT ?", now, limit)


def next_wake(db: Db) -> float | None:
    at: float | None = db.execute("SELECT min(wake_at) FROM schedules WHERE wake_at NOT NULL").get
    return at


def _select(db: Db, condition: str, *values: Any) -> list[Schedule]:
    rows = db.execute(f"SELECT body FROM schedules WHERE {condition}", values)
    return [_decode(body) for (body,) in rows]


def page(db: Db, after: int = 0) -> tuple[list[dict[str, Any]], int | None]:
    """Views in the order of creation, and where the next page starts."""
    views: list[dict[str, Any]] = []
    size, shown = 0, after
    rows = db.execute("SELECT number, body FROM schedules WHERE number > ? ORDER BY 1", (after,))
    for number, body in rows:
        if len(views) == PAGE_ITEMS or size > PAGE_BYTES:
            rows.close(force=True)
            return views, shown
        views.append(view(db, _decode(body)))
        size, shown = size + len(body.encode()), number
    return views, None


def view(db: Db, schedule: Schedule) -> dict[str, Any]:
    last = schedule.last
    session = sessions.find(db, last.session_id) if last else None
    return {
        "schedule_id": schedule.id,
        "title": schedule.title,
        "prompt": schedule.prompt,
        "when": str(schedule.timing),
        "role": schedule.role,
        "model": schedule.model,
        "cwd": schedule.cwd,
        "tools": schedule.tools.names,
        "grants": [str(grant) for grant in (session or schedule).grants],
        "resident": schedule.resident,
        "chat": schedule.chat,
        "paused": schedule.paused,
        "next_at": None if schedule.paused else schedule.next_at,
        "last": last and _firing_view(db, last),
        "skipped": schedule.skipped,
        "last_skipped_at": schedule.last_skipped_at,
    }


def _firing_view(db: Db, firing: Firing) -> dict[str, Any]:
    return {"due_at": firing.due_at, "session_id": firing.session_id} | _outcome(db, firing)


def _outcome(db: Db, firing: Firing) -> dict[str, str | None]:
    """Read from the firing's session, which alone knows."""
    if firing.submission_id is None:
        return {"outcome": "starting", "error": firing.error}
    session = sessions.find(db, firing.session_id)
    if session is None:
        return {"outcome": "deleted", "error": None}
    result = sessions.result(db, firing.submission_id)
    if result and result["outcome"] != "needs_input":
        return {"outcome": result["outcome"], "error": result["error"]}
    if execution := session.execution:
        return {"outcome": "needs_input" if execution.question else "running", "error": None}
    if result and (run := session.last_run) and run.outcome != "needs_input":
        return {"outcome": run.outcome, "error": run.error}
    return {"outcome": "aborted" if result else "held", "error": None}
