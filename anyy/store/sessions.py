"""Reading sessions, their waiting inputs and their results."""

import heapq
import math
from functools import lru_cache
from typing import Any, get_args

import msgspec

from anyy.conversation import present, views
from anyy.conversation.errors import Invalid, NotFound
from anyy.conversation.prompt import Prompt
from anyy.conversation.queues import Input, Queues
from anyy.conversation.state import Run, SessionKind, SessionState
from anyy.store.database import Db

decode_state = msgspec.json.Decoder(SessionState).decode
_decode_input = msgspec.json.Decoder(Input).decode
_decode_run = msgspec.json.Decoder(Run).decode


def find(db: Db, session_id: str) -> SessionState | None:
    body = db.execute("SELECT state FROM sessions WHERE id = ?", (session_id,)).get
    return decode_state(body) if body else None


def load(db: Db, session_id: str) -> SessionState:
    if state := find(db, session_id):
        return state
    raise NotFound(
        f"There is no session {session_id[:80]!r} in this profile. See `anyy sessions list`."
    )


def resolve(db: Db, prefix: str) -> str:
    matches: list[str] = [
        session_id
        for (session_id,) in db.execute(
            "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 5",
            (prefix.strip().lower(),),
        )
    ]
    if len(matches) > 1:
        raise Invalid(f"{prefix!r} starts several ids ({', '.join(matches)}). Type more of it.")
    return matches[0] if matches else load(db, prefix).id


def queues(db: Db, state: SessionState) -> Queues:
    rows = db.execute(
        "SELECT body FROM submissions WHERE session_id = ? AND state = 'waiting'", (state.id,)
    )
    inputs = sorted((_decode_input(body) for (body,) in rows), key=lambda each: each.position)
    return Queues(tuple(inputs), state.modes)


def page(
    db: Db, kind: SessionKind | None, cursor: str | None, limit: int
) -> tuple[list[tuple[SessionState, Queues]], str | None]:
    before = _parse_cursor(cursor) if cursor else (math.inf, "")
    rows = [
        row
        for each in ([kind] if kind else get_args(SessionKind))
        for row in db.execute(
            """SELECT active_at, id, state FROM sessions WHERE kind = ? AND (active_at, id) < (?, ?)
               ORDER BY active_at DESC, id DESC LIMIT ?""",
            (each, *before, limit + 1),
        )
    ]
    states = [decode_state(body) for *_, body in heapq.nlargest(limit, rows)]
    next_cursor = f"{states[-1].active_at!r}/{states[-1].id}" if len(rows) > limit else None
    return [(state, queues(db, state)) for state in states], next_cursor


def _parse_cursor(cursor: str) -> tuple[float, str]:
    active_at, _, session_id = cursor.partition("/")
    try:
        return float(active_at), session_id
    except ValueError:
        raise Invalid("That cursor did not come from `session.list`. Start without one.") from None


def working(db: Db) -> list[str]:
    return [session_id for (session_id,) in db.execute("SELECT id FROM sessions WHERE working")]


def unread(db: Db) -> list[str]:
    return [session_id for (session_id,) in db.execute("SELECT id FROM sessions WHERE unread")]


def last_activity(db: Db) -> float:
    latest = "SELECT max(active_at) FROM sessions WHERE kind = ?"
    times = [db.execute(latest, (kind,)).get for kind in get_args(SessionKind)]
    times.append(db.execute("SELECT value FROM meta WHERE name = 'alive_at'").get)
    return max(float(time or 0) for time in times)


def note_sign_of_life(db: Db, now: float) -> None:
    """A long tool call commits nothing, but a crash during it cuts off recent work."""
    db.execute("INSERT OR REPLACE INTO meta VALUES ('alive_at', ?)", (now,))


def prompt(db: Db, prompt_hash: str) -> Prompt:
    return _decode_prompt(db.execute("SELECT body FROM prompts WHERE hash = ?", (prompt_hash,)).get)


@lru_cache(maxsize=16)
def _decode_prompt(body: str) -> Prompt:
    return msgspec.json.decode(body, type=Prompt)


def keyed_result(db: Db, session_id: str, method: str, key: str | None) -> Any:
    query = "SELECT result FROM request_keys WHERE session_id = ? AND key = ?"
    body = key and db.execute(query, (session_id, f"{method}:{key}")).get
    return msgspec.json.decode(body) if body else None


def has_submission(db: Db, session_id: str, submission_id: str) -> bool:
    owner = db.execute("SELECT session_id FROM submissions WHERE id = ?", (submission_id,)).get
    return bool(owner == session_id)


def result(db: Db, submission_id: str) -> views.Result | None:
    """None while the submission waits or runs."""
    row = db.execute(
        """SELECT submissions.session_id, state, runs.body, entries.text FROM submissions
           LEFT JOIN runs ON runs.id = run_id
           LEFT JOIN entries ON entries.id = runs.body ->> 'answer_id'
           WHERE submissions.id = ?""",
        (submission_id,),
    ).get
    if row is None:
        raise NotFound(f"There is no submission {submission_id[:80]!r} in this profile.")
    session_id, state, run_body, answer = row
    if run_body is None and state != "removed":
        return None
    run = _decode_run(run_body) if run_body else None
    view: views.Result = {
        "session_id": session_id,
        "submission_id": submission_id,
        "execution_id": run.execution_id if run else None,
        "run_id": run.id if run else None,
        "outcome": run.outcome if run else "removed",
        "answer": answer,
        "error": run.error if run else None,
    }
    if run and run.question:
        view["question"] = present.question(run.question)
    return view
