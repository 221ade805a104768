"""Writing one step of a session."""

import msgspec
from msgspec.structs import replace

from anyy.conversation.change import Change, Spending, Submission
from anyy.conversation.entries import Attachment, Entry, object_hashes
from anyy.conversation.errors import NotFound
from anyy.conversation.state import SessionState
from anyy.store.database import Db
from anyy.store.objects import Objects


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def commit(db: Db, state: SessionState, change: Change, objects: Objects) -> None:
    _check_stored(change.admitted, objects)
    save_session(db, state)
    for entry in change.entries:
        save_entry(db, state.id, entry)
    for submission in change.submissions.values():
        _save_submission(db, state.id, submission)
    for run in change.runs:
        db.execute("INSERT INTO runs VALUES (?, ?, ?)", (run.id, state.id, to_json(run)))
    for spending in change.spending:
        _save_spending(db, state, spending)
    for entry_id, label in change.labels.items():
        db.execute("DELETE FROM labels WHERE session_id = ? AND entry_id = ?", (state.id, entry_id))
        if label:
            db.execute("INSERT INTO labels VALUES (?, ?, ?)", (state.id, entry_id, label))
    for key, result in change.keys.items():
        db.execute("INSERT INTO request_keys VALUES (?, ?, ?)", (state.id, key, to_json(result)))
    if prompt := change.prompt:
        db.execute(
            "INSERT OR IGNORE INTO prompts VALUES (?, ?)", (prompt.hash, prompt.encoded.decode())
        )


def save_session(db: Db, state: SessionState) -> None:
    db.execute(
        """INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
           SET active_at = ?3, working = ?4, unread = ?5, prompt_hash = ?7, state = ?8""",
        (
            state.id,
            state.kind,
            state.active_at,
            state.is_working,
            state.unread,
            state.base_id,
            state.prompt_hash,
            to_json(state),
        ),
    )


def save_entry(db: Db, session_id: str, entry: Entry) -> None:
    body = to_json(replace(entry, id=0, parent_id=None, line=0, text=""))
    db.execute(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
        (entry.id, entry.parent_id, entry.line, session_id, entry.kind, body, entry.text),
    )
    _refer(db, entry.id, object_hashes(entry.attachments).union(entry.objects))


def _save_submission(db: Db, session_id: str, submission: Submission) -> None:
    body = None if submission.state == "selected" else to_json(submission.input)
    db.execute(
        "INSERT OR REPLACE INTO submissions VALUES (?, ?, ?, ?, ?)",
        (submission.input.id, session_id, submission.state, submission.run_id, body),
    )
    _refer(db, submission.input.id, object_hashes(submission.input.attachments))


def _refer(db: Db, holder: int | str, hashes: set[str]) -> None:
    for content_hash in hashes:
        db.execute("INSERT OR IGNORE INTO object_refs VALUES (?, ?)", (content_hash, holder))


def _check_stored(admitted: tuple[Attachment, ...], objects: Objects) -> None:
    """Deleting another session may have removed an object since it was admitted."""
    for content_hash in object_hashes(admitted):
        if not objects.path(content_hash).exists():
            raise NotFound("An attachment was deleted meanwhile. Attach it again.")


def _save_spending(db: Db, state: SessionState, spending: Spending) -> None:
    usage = spending.usage
    tokens, cost = usage.input + usage.output, usage.cost or 0
    db.execute(
        """INSERT INTO usage VALUES (?, ?, ?, 1, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET replies = replies + 1, unpriced = unpriced + ?4, input = input + ?5,
               output = output + ?6, cached = cached + ?7, cost = cost + ?8""",
        (
            spending.day,
            state.id,
            spending.model,
            usage.cost is None,
            usage.input,
            usage.output,
            usage.cached,
            cost,
        ),
    )
    add = "ON CONFLICT DO UPDATE SET tokens = tokens + ?3, cost = cost + ?4"
    db.execute(
        f"INSERT INTO executions VALUES (?, ?, ?, ?) {add}",
        (spending.account, state.id, tokens, cost),
    )
    db.execute(
        f"INSERT INTO daily_spending VALUES (?, ?, ?, ?) {add}",
        (spending.day, state.is_unattended, tokens, cost),
    )
