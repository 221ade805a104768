"""Opening `state.db`, and bringing it up to date."""

from pathlib import Path

import apsw
import msgspec

from anyy.conversation.errors import Failed
from anyy.conversation.limits import MB

Db = apsw.Connection

# Append only: a released file never changes.
MIGRATIONS = Path(__file__).with_name("migrations")

BUSY_TIMEOUT_MS = 5_000


# SQLite cannot notice damage inside a row; decoding it does.
READ_ERRORS = (apsw.Error, msgspec.DecodeError, UnicodeDecodeError)


class Damaged(Failed):
    pass


def open_writer(path: Path, vfs: str | None = None) -> Db:
    if path.exists() and not path.stat().st_size:
        raise explain(apsw.CorruptError("it is empty; delete it if the profile is new"), path)
    try:
        db = apsw.Connection(str(path), vfs=vfs)
    except apsw.Error as error:
        raise explain(error, path) from error
    try:
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        # Closing a refused database must not fold its log into it.
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        pending = pending_migrations(db, path)
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
        db.pragma("journal_mode", "wal")
        db.pragma("synchronous", "full")
        db.pragma("fullfsync", True)
        db.pragma("secure_delete", True)
        db.pragma("journal_size_limit", 16 * MB)
        for migration in pending:
            _migrate(db, migration)
    except BaseException as error:
        db.close()
        if isinstance(error, apsw.Error):
            raise explain(error, path) from error
        raise
    return db


def open_reader(path: Path, vfs: str | None = None) -> Db:
    db = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY, vfs=vfs)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
    return db


def pending_migrations(db: Db, path: Path) -> list[Path]:
    known = sorted(MIGRATIONS.glob("*.sql"))
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    if tables and "migrations" not in tables:
        raise Failed(f"{path} is not an anyy database. Move it away, or use another profile.")
    applied = {name for (name,) in db.execute("SELECT name FROM migrations")} if tables else set()
    if applied - {file.stem for file in known} or db.pragma("user_version") > len(known):
        raise Failed(f"{path} was written by a newer anyy and is left untouched. Upgrade anyy.")
    return [file for file in known if file.stem not in applied]


def _migrate(db: Db, migration: Path) -> None:
    with db:
        db.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        db.execute(migration.read_text(encoding="utf-8")).fetchall()
        db.execute("INSERT INTO migrations VALUES (?)", (migration.stem,))
        db.pragma("user_version", db.execute("SELECT count(*) FROM migrations").get)


def explain(error: Exception, path: Path) -> Failed:
    match error:
        case (
            apsw.CorruptError() | apsw.NotADBError() | msgspec.DecodeError() | UnicodeDecodeError()
        ):
            return Damaged(
                f"{path} is damaged ({error}) and is left as it is. Stop the gateway, then "
                "restore a backup with `anyy backup restore FILE`."
            )
        case apsw.FullError():
            return Failed(f"The disk that holds {path} is full. Free some space and try again.")
    return Failed(f"Cannot use {path}: {error}. Check the disk and the file, then try again.")
