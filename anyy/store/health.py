"""Looking the history over, without changing it."""

from contextlib import closing
from pathlib import Path

import apsw

from anyy.conversation.errors import Failed
from anyy.store import database
from anyy.store.objects import Objects


def check(path: Path, objects_folder: Path) -> int:
    """Returns the number of sessions. Raises Failed, with the fix, for any fault."""
    try:
        if not path.stat().st_size:
            raise apsw.CorruptError("it is empty")
        with closing(database.open_reader(path)) as db, db:
            database.pending_migrations(db, path)  # refuses a newer or foreign database
            if (problem := db.execute("PRAGMA quick_check(1)").get) != "ok":
                raise apsw.CorruptError(" ".join(problem.split()))
            if not db.table_exists("main", "sessions"):
                return 0
            hashes = [str(row[0]) for row in db.execute("SELECT DISTINCT hash FROM object_refs")]
            sessions: int = db.execute("SELECT count(*) FROM sessions").get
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
