"""The messages that have come in from channels, and those that wait to go out."""

from typing import NamedTuple

import msgspec

from anyy.conversation.state import Run
from anyy.store.changes import to_json
from anyy.store.database import Db

REMEMBER_S = 7 * 86_400  # far longer than a channel offers a message again


class Target(NamedTuple):
    """What a message was meant for when it was first seen."""

    session_id: str
    execution_id: str | None = None
    clarification_id: str | None = None
    is_repeat: bool = False


class Outgoing(NamedTuple):
    id: int
    chat: str
    session_id: str | None
    parts_sent: int
    text: str  # the note, or the run's answer
    run: Run | None


def receive(db: Db, message_id: str, target: Target, now: float) -> Target | None:
    """Returns the target that was stored first, or None if the message has been handled."""
    if row := db.execute("SELECT target, handled FROM inbox WHERE id = ?", (message_id,)).get:
        first = msgspec.json.decode(row[0], type=Target)
        return None if row[1] else first._replace(is_repeat=True)
    db.execute("DELETE FROM inbox WHERE received_at < ?", (now - REMEMBER_S,))
    db.execute("INSERT INTO inbox VALUES (?, ?, ?, FALSE)", (message_id, now, to_json(target)))
    return target


def finish(db: Db, message_id: str, chat_id: str, note: str | None) -> None:
    db.execute("UPDATE inbox SET handled = TRUE WHERE id = ?", (message_id,))
    if note:
        db.execute(
            "INSERT INTO outbox (chat, text) SELECT id, ? FROM chats WHERE id = ?", (note, chat_id)
        )


def next_out(db: Db, channel: str) -> Outgoing | None:
    row = db.execute(
        """SELECT outbox.id, chat, outbox.session_id, parts_sent,
                  coalesce(outbox.text, entries.text, ''), runs.body
           FROM outbox LEFT JOIN runs ON runs.id = run_id
           LEFT JOIN entries ON entries.id = runs.body ->> 'answer_id'
           WHERE chat GLOB ? || ':*' ORDER BY outbox.id LIMIT 1""",
        (channel,),
    ).get
    if row is None:
        return None
    *columns, run = row
    return Outgoing._make([*columns, msgspec.json.decode(run, type=Run) if run else None])


def part_sent(db: Db, outgoing: Outgoing, message_id: str) -> None:
    db.execute("UPDATE outbox SET parts_sent = parts_sent + 1 WHERE id = ?", (outgoing.id,))
    db.execute(
        "REPLACE INTO sent SELECT chat, ?, session_id FROM senders WHERE session_id = ?",
        (message_id, outgoing.session_id),
    )


def remove(db: Db, outgoing: Outgoing) -> None:
    db.execute("DELETE FROM outbox WHERE id = ?", (outgoing.id,))


def unsent(db: Db, chat_id: str) -> int:
    return int(db.execute("SELECT count(*) FROM outbox WHERE chat = ?", (chat_id,)).get)


def sender_of(db: Db, chat_id: str, message_id: str | None) -> str | None:
    found = db.execute(
        "SELECT session_id FROM sent WHERE chat = ? AND message_id = ?", (chat_id, message_id)
    ).get
    return str(found) if found else None


def hold_after_restore(db: Db) -> None:
    """These messages went out after the backup was made, or are stale by now."""
    db.execute("DELETE FROM outbox")
