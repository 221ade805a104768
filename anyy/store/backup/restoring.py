"""Putting a backup in a profile's place. What it replaces is kept aside."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import apsw

from anyy.conversation.errors import Failed
from anyy.profile import files, lock
from anyy.profile.paths import ProfilePaths
from anyy.store import changes, channels, database, health, schedules, sessions
from anyy.store.backup import archive, unpacking
from anyy.store.backup.archive import Manifest, Progress
from anyy.store.database import Db

# In the order of moving in. A log left beside another database would damage it.
HISTORY = (archive.OBJECTS, f"{archive.DATABASE}-shm", f"{archive.DATABASE}-wal", archive.DATABASE)
SETTINGS = (archive.CONFIG, *archive.RESOURCES)


class Restored(NamedTuple):
    manifest: Manifest
    kept: list[str]  # what the profile had, and still has
    aside: Path | None  # the folder that holds what was replaced


def restore(
    paths: ProfilePaths,
    source: Path,
    *,
    force: bool,
    confirm: Callable[[list[str]], None],
    progress: Progress,
) -> Restored:
    """Without `force`, `confirm` hears of any data that would be replaced, and raises to refuse.

    A damaged history is replaced unasked, and then the profile's other files stay as they are.
    """
    try:
        with lock.hold(paths), unpacking.opened(source) as zipped:
            manifest = unpacking.read_manifest(zipped)
            names = [*SETTINGS, *{archive.KEYS}.intersection(zipped.namelist())]
            in_use = [name for name in names if _holds_data(paths.root / name)]
            kept = [] if force else _to_keep(paths, in_use, confirm)
            with tempfile.TemporaryDirectory(dir=paths.root, prefix=".restoring-") as folder:
                unpacked = Path(folder)
                unpacking.unpack(zipped, manifest, unpacked, progress)
                _adapt(unpacked / archive.DATABASE, manifest, paths)
                replaced = [name for name in (*names, *HISTORY) if name not in kept]
                return Restored(manifest, kept, _exchange(paths.root, unpacked, replaced))
    except OSError as error:
        raise Failed(f"Cannot restore {source}: {error}.") from error
    except apsw.Error as error:
        raise database.explain(error, paths.database) from error


def _holds_data(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _to_keep(
    paths: ProfilePaths, in_use: list[str], confirm: Callable[[list[str]], None]
) -> list[str]:
    try:
        history = [archive.DATABASE] if _has_history(paths.database) else []
    except (apsw.CorruptError, apsw.NotADBError):
        return in_use
    if history or in_use:
        confirm(history + in_use)
    return []


def _has_history(path: Path) -> bool:
    """A gateway that was only started leaves a database that nobody will miss."""
    if not path.exists():
        return False
    with closing(health.open_history(path)) as db:
        health.check_pages(db)
        tables = db.execute(
            """SELECT name FROM pragma_table_list WHERE type = 'table'
               AND name NOT IN ('migrations', 'meta') AND name NOT LIKE 'sqlite%'"""
        ).fetchall()
        return any(db.execute(f'SELECT 1 FROM "{name!s}" LIMIT 1').get for (name,) in tables)


def _adapt(path: Path, manifest: Manifest, paths: ProfilePaths) -> None:
    with closing(database.open_writer(path)) as db, db:
        _hold_unfinished_work(db)
        schedules.hold_after_restore(db)
        channels.hold_after_restore(db)
        if (workspace := str(paths.workspace)) != manifest.workspace:
            _move_workspace(db, manifest.workspace, workspace)


def _move_workspace(db: Db, old: str, new: str) -> None:
    for table, body in (("sessions", "state"), ("schedules", "body")):
        db.execute(
            f"UPDATE {table} SET {body} = json_set({body}, '$.cwd', ?) WHERE {body} ->> 'cwd' = ?",
            (new, old),
        )
    # Prompts name the profile's folders.
    db.execute("UPDATE sessions SET state = json_set(state, '$.prompt_stale', json('true'))")


def _hold_unfinished_work(db: Db) -> None:
    """The original may have finished it since, or may still be running it."""
    busy = db.execute("SELECT state FROM sessions WHERE state ->> 'execution' NOT NULL").fetchall()
    for (body,) in busy:
        state = sessions.decode_state(str(body))
        assert state.execution
        state.execution.restored = state.is_working
        for call in state.execution.calls.values():
            call.processes = []
        changes.save_session(db, state)
    db.execute(
        """UPDATE submissions SET body = json_set(body, '$.held', json('true'))
           WHERE state = 'waiting'"""
    )


def _exchange(root: Path, unpacked: Path, names: list[str]) -> Path | None:
    """Returns the folder that the old files were moved to, if there were any."""
    aside = None
    if old := [path for path in map(root.joinpath, names) if path.exists() or path.is_symlink()]:
        aside = Path(tempfile.mkdtemp(dir=root, prefix=f"replaced-{datetime.now():%Y-%m-%d}-"))
        for path in old:
            path.rename(aside / path.name)
        files.sync(aside)
        files.sync(root)
    for path in filter(Path.exists, map(unpacked.joinpath, names)):
        path.rename(root / path.name)
    files.sync(root)
    return aside
