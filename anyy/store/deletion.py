"""Deleting a session, and all that nothing else refers to."""

from collections.abc import Iterable

import apsw

from anyy.conversation.errors import Failed
from anyy.store import search_index, tree
from anyy.store.database import BUSY_TIMEOUT_MS, Db
from anyy.store.objects import Objects
from anyy.store.store import Store

DELETED = ""  # stands for deleted sessions in the usage totals
READER_PATIENCE_MS = 100


def delete_session(db: Db, session_id: str) -> None:
    """Afterwards nothing finds the session, and `erase` removes its traces."""
    db.execute("INSERT OR REPLACE INTO meta VALUES ('last_entry_id', ?)", (tree.last_id(db),))
    db.execute("DELETE FROM sessions WHERE id = ?", (session_id,))
    _hand_shared_entries_to_forks(db, session_id)
    search_index.forget(db, session_id)
    _release_objects(db, session_id)
    has_text = """SELECT EXISTS (SELECT 1 FROM entries WHERE session_id = ?1)
                  OR EXISTS (SELECT 1 FROM submissions WHERE session_id = ?1)"""
    if db.execute(has_text, (session_id,)).get:  # erasing is slow, and unused chats are common
        _add_unerased(db, 1)
    db.execute(
        """INSERT INTO usage SELECT day, ?2, model, replies, unpriced, input, output, cached, cost
           FROM usage WHERE session_id = ?1 ON CONFLICT DO UPDATE
           SET replies = replies + excluded.replies, unpriced = unpriced + excluded.unpriced,
               input = input + excluded.input, output = output + excluded.output,
               cached = cached + excluded.cached, cost = cost + excluded.cost""",
        (session_id, DELETED),
    )
    for table in (
        "entries",
        "labels",
        "submissions",
        "runs",
        "executions",
        "request_keys",
        "usage",
    ):
        db.execute(f"DELETE FROM {table} WHERE session_id = ?", (session_id,))
    db.execute(
        """DELETE FROM prompts
           WHERE hash NOT IN (SELECT prompt_hash FROM sessions WHERE prompt_hash IS NOT NULL)"""
    )


def _release_objects(db: Db, session_id: str) -> None:
    released = db.execute(
        """DELETE FROM object_refs WHERE holder IN (
               SELECT id FROM entries WHERE session_id = ?1
               UNION ALL SELECT id FROM submissions WHERE session_id = ?1
           ) RETURNING hash""",
        (session_id,),
    ).fetchall()
    db.executemany("INSERT OR IGNORE INTO released_objects VALUES (?)", released)


def _hand_shared_entries_to_forks(db: Db, session_id: str) -> None:
    own_lines = {
        line
        for (line,) in db.execute(
            "SELECT DISTINCT line FROM entries WHERE session_id = ?", (session_id,)
        )
    }
    for fork_id, base_id in list(db.execute("SELECT id, base_id FROM sessions WHERE base_id > 0")):
        for line, last in tree.path_lines(db, base_id).items():
            if line in own_lines:
                db.execute(
                    """UPDATE entries SET session_id = ?1
                       WHERE session_id = ?2 AND line = ?3 AND id BETWEEN ?3 AND ?4""",
                    (fork_id, session_id, line, last),
                )


async def erase(store: Store) -> None:
    """Remove what deletes left in the objects, the index and the log. One caller at a time.

    The debt is on disk until all of that is done, so a later call makes up for one cut short.
    """
    if deletions := store.peek(_unerased):
        await store.maintain(lambda db: _remove_released(db, store.objects))
        await search_index.rewrite(store)
        if await store.maintain(_empty_log):
            await store.write(_add_unerased, -deletions)


def _unerased(db: Db) -> int:
    return int(db.execute("SELECT value FROM meta WHERE name = 'unerased'").get or 0)


def _add_unerased(db: Db, count: int) -> None:
    db.execute(
        "INSERT INTO meta VALUES ('unerased', ?1) ON CONFLICT DO UPDATE SET value = value + ?1",
        (count,),
    )


def _remove_released(db: Db, objects: Objects) -> None:
    released = [content_hash for (content_hash,) in db.execute("SELECT hash FROM released_objects")]
    remove_unused(db, objects, released)
    db.execute("DELETE FROM released_objects")


def remove_unused(db: Db, objects: Objects, hashes: Iterable[str]) -> None:
    for content_hash in hashes:
        try:
            if not db.execute(
                "SELECT count(*) FROM object_refs WHERE hash = ?", (content_hash,)
            ).get:
                objects.path(content_hash).unlink(missing_ok=True)
        except OSError as error:
            raise Failed(f"Cannot remove {error.filename}: {error.strerror}.") from error


def _empty_log(db: Db) -> bool:
    """False if a long reader, such as a backup, is in the way. It must not hold up other writes."""
    db.set_busy_timeout(READER_PATIENCE_MS)
    try:
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except apsw.BusyError:
        return False
    finally:
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
    return True
