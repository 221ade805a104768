"""The paired chats of channels, and which sessions may send to them."""

from typing import NamedTuple

from anyy.conversation.errors import Invalid, NotFound
from anyy.store.database import Db


class Chat(NamedTuple):
    id: str
    name: str
    paired_at: float
    session_id: str | None = None


def pair(db: Db, chat: Chat) -> None:
    db.execute("INSERT INTO chats VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET name = ?2", chat)


def unpair(db: Db, chat_id: str) -> None:
    db.execute("DELETE FROM chats WHERE id = ?", (chat_id,))
    for table in ("senders", "outbox", "sent"):
        db.execute(f"DELETE FROM {table} WHERE chat = ?", (chat_id,))


def find(db: Db, chat_id: str) -> Chat | None:
    row = db.execute("SELECT * FROM chats WHERE id = ?", (chat_id,)).get
    return Chat(*row) if row else None


def of_channel(db: Db, channel: str) -> list[Chat]:
    rows = db.execute("SELECT * FROM chats WHERE id GLOB ? || ':*' ORDER BY paired_at", (channel,))
    return list(map(Chat._make, rows))


def resolve(db: Db, name: str) -> Chat:
    """By its id, or by the name of a channel that has one chat."""
    found = [chat] if (chat := find(db, name)) else of_channel(db, name)
    if len(found) > 1:
        raise Invalid(f"Several chats are paired. Name one: {', '.join(c.id for c in found)}.")
    if not found:
        raise NotFound(f"No chat {name[:80]!r} is paired. See `anyy telegram status`.")
    return found[0]


def talk_to(db: Db, chat_id: str, session_id: str | None) -> None:
    """Send the chat's messages to that session from now on; None starts a new one."""
    db.execute("UPDATE chats SET session_id = ? WHERE id = ?", (session_id, chat_id))
    if session_id:
        let_send(db, session_id, chat_id)


def let_send(db: Db, session_id: str, chat_id: str) -> None:
    """Does nothing if the chat is not paired."""
    db.execute(
        "INSERT OR IGNORE INTO senders SELECT ?, id FROM chats WHERE id = ?", (session_id, chat_id)
    )


def reached_by(db: Db, session_id: str) -> str | None:
    found = db.execute("SELECT chat FROM senders WHERE session_id = ?", (session_id,)).get
    return str(found) if found else None
