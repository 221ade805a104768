"""Deleting a session, and all that nothing else refers to."""

from contextlib import suppress

import apsw

from anyy.store import search_index, tree
from anyy.store.database import BUSY_TIMEOUT_MS, Db
from anyy.store.objects import Objects

DELETED = ""  # stands for deleted sessions in the usage totals


def delete_session(db: Db, session_id: str) -> set[str]:
    """Returns the objects that the session referred to."""
    db.execute("INSERT OR REPLACE INTO meta VALUES ('last_entry_id', ?)", (tree.last_id(db),))
    db.execute("DELETE FROM sessions WHERE id = ?", (session_id,))
    _hand_shared_entries_to_forks(db, session_id)
    search_index.forget(db, session_id)
    released = db.execute(
        """DELETE FROM object_refs WHERE holder IN (
               SELECT id FROM entries WHERE session_id = ?1
               UNION ALL SELECT id FROM submissions WHERE session_id = ?1
           ) RETURNING hash""",
        (session_id,),
    ).fetchall()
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
    return {str(content_hash) for (content_hash,) in released}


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


def sweep(db: Db, objects: Objects, released: set[str]) -> None:
    """After the commit: remove unreferenced objects, and the deleted text still in the log."""
    for content_hash in released:
        if not db.execute("SELECT 1 FROM object_refs WHERE hash = ? LIMIT 1", (content_hash,)).get:
            objects.path(content_hash).unlink(missing_ok=True)
    empty_log(db)


def empty_log(db: Db) -> None:
    # A long reader, such as a backup, must not hold up every other write.
    db.set_busy_timeout(50)
    with suppress(apsw.BusyError):
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
