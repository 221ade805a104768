"""Which session delegated to which."""

from typing import NamedTuple

from anyy.conversation.errors import TooLarge
from anyy.conversation.state import Parent
from anyy.store.database import Db


class Relay(NamedTuple):
    child_id: str
    parent_id: str
    question_id: str


def admit(db: Db, child_id: str, parent: Parent, limit: int) -> None:
    if db.execute("SELECT 1 FROM delegations WHERE child_id = ?", (child_id,)).get:
        return
    made = db.execute("SELECT count(*) FROM delegations WHERE account = ?", (parent.account,)).get
    if made >= limit:
        raise TooLarge(
            f"This turn has delegated {limit} times, which is the limit (`limits.children`). "
            "Do the rest yourself."
        )
    db.execute(
        "INSERT INTO delegations VALUES (?, ?, ?, NULL)",
        (child_id, parent.session_id, parent.account),
    )


def begin_relay(db: Db, relay: Relay) -> None:
    db.execute("UPDATE delegations SET relayed = ?3 WHERE child_id = ?1 AND parent_id = ?2", relay)


def end_relay(db: Db, relay: Relay) -> None:
    db.execute(
        "UPDATE delegations SET relayed = NULL WHERE (child_id, parent_id, relayed) = (?, ?, ?)",
        relay,
    )


def relays(db: Db) -> list[Relay]:
    rows = db.execute("SELECT child_id, parent_id, relayed FROM delegations WHERE relayed NOT NULL")
    return [Relay(*map(str, row)) for row in rows]
