"""Looking the history over, without changing it."""

from contextlib import closing
from pathlib import Path

import apsw

from anyy.conversation.errors import Failed
from anyy.store import database
from anyy.store.database import Db
from anyy.store.objects import Objects


def check(path: Path, objects_folder: Path) -> int:
    """Returns the number of sessions. Raises Failed, with the fix, for any fault."""
    try:
        with closing(open_history(path)) as db, db:
            database.pending_migrations(db, path)  # refuses a newer or foreign database
            check_pages(db)
            if not db.table_exists("main", "sessions"):
                return 0
            sessions, hashes = session_count(db), referenced_objects(db)
    except apsw.Error as error:
        raise database.explain(error, path) from None
    objects = Objects(objects_folder)
    if missing := sum(not objects.path(content_hash).exists() for content_hash in hashes):
        raise Failed(
            f"{missing} of {len(hashes)} attachments and tool outputs are gone from "
            f"{objects_folder}. Their conversations still open. To get them back, restore a backup "
            "with `anyy backup restore FILE`."
        )
    return sessions


def open_history(path: Path) -> Db:
    if not path.stat().st_size:  # SQLite would take it for new, and remove its log
        raise apsw.CorruptError("it is empty")
    return database.open_reader(path)


def check_pages(db: Db) -> None:
    if (problem := db.execute("PRAGMA quick_check(1)").get) != "ok":
        raise apsw.CorruptError(" ".join(problem.split()))


def session_count(db: Db) -> int:
    return int(db.execute("SELECT count(*) FROM sessions").get)


def referenced_objects(db: Db) -> set[str]:
    return {content_hash for (content_hash,) in db.execute("SELECT hash FROM object_refs")}
