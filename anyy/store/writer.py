"""The Store actor: one thread that commits whatever has arrived as one group."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pykka

from anyy.store.database import Db

MAX_GROUP = 256


class Write(NamedTuple):
    apply: Callable[[Db], Any]
    ticket: Any  # handed back with the outcome


class Written(NamedTuple):
    ticket: Any
    value: Any = None
    error: Exception | None = None


class Unwrapped(Write):
    """Runs between groups, outside any transaction."""


class StoreActor(pykka.ThreadingActor):
    use_daemon_thread = True

    def __init__(self, db: Db, report: Callable[[list[Written]], object]) -> None:
        super().__init__()
        self._db = db
        self._report = report
        self._group: list[Write] = []

    def on_receive(self, message: Write) -> None:
        self._group.append(message)
        if self.actor_inbox.empty() or len(self._group) >= MAX_GROUP:
            self._flush()

    def on_stop(self) -> None:
        self._flush()
        self._db.close()

    def _flush(self) -> None:
        group, self._group = self._group, []
        if group:
            self._report(carry_out(self._db, group))


def carry_out(db: Db, group: list[Write]) -> list[Written]:
    changes = [write for write in group if not isinstance(write, Unwrapped)]
    outcomes = _commit_group(db, changes) if changes else []
    return outcomes + [_attempt(db, write) for write in group if isinstance(write, Unwrapped)]


def _commit_group(db: Db, group: list[Write]) -> list[Written]:
    """A failure repeats the group one change at a time, so that it touches no other session.

    That costs less than a savepoint around every change, and also covers a failed commit.
    """
    try:
        db.execute("BEGIN IMMEDIATE")
        outcomes = [Written(write.ticket, write.apply(db)) for write in group]
        db.execute("COMMIT")
    except Exception as error:
        if db.in_transaction:
            _attempt(db, Write(lambda db: db.execute("ROLLBACK"), None))
        if len(group) == 1:
            return [Written(group[0].ticket, error=error)]
        return [outcome for write in group for outcome in _commit_group(db, [write])]
    return outcomes


def _attempt(db: Db, write: Write) -> Written:
    try:
        return Written(write.ticket, write.apply(db))
    except Exception as error:
        return Written(write.ticket, error=error)
