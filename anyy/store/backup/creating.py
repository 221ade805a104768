"""Writing a backup, while the gateway may be at work."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import apsw
import msgspec

from anyy import __version__
from anyy.conversation.errors import Failed
from anyy.profile import files
from anyy.profile.paths import ProfilePaths
from anyy.store import database, health
from anyy.store.backup import archive
from anyy.store.backup.archive import Manifest, Progress
from anyy.store.backup.keyless import config_without_keys

PAGES_PER_STEP = 1_024
ATTEMPTS = 3


def create(paths: ProfilePaths, target: Path, *, with_keys: bool, progress: Progress) -> Manifest:
    """The target appears whole or not at all."""
    try:
        resources = dict(_resources(paths, with_keys))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".anyy-backup-") as folder:
            draft = Path(folder, "draft.zip")
            draft.touch(mode=0o600)
            manifest = _write(paths, draft, resources, with_keys, progress)
            files.sync(draft)
            files.sync(draft.replace(target).parent)
    except OSError as error:
        raise Failed(f"No backup was written to {target}: {error}.") from error
    except UnicodeEncodeError as error:
        raise Failed(f"The name {error.object!r} is not UTF-8. Rename that file.") from error
    except (apsw.FullError, apsw.IOError) as error:
        raise Failed(f"No backup was written to {target}: {error}. Check that disk.") from error
    except apsw.Error as error:
        raise database.explain(error, paths.database) from error
    return manifest


def _write(
    paths: ProfilePaths,
    draft: Path,
    resources: dict[str, Path],
    with_keys: bool,
    progress: Progress,
) -> Manifest:
    manifest = Manifest(archive.FORMAT, __version__, time.time(), str(paths.workspace))
    if not with_keys and paths.config.exists():
        text, manifest.keys_left_out = config_without_keys(paths)
        resources[archive.CONFIG] = draft.with_name(archive.CONFIG)
        resources[archive.CONFIG].write_text(text, encoding="utf-8")
    if not with_keys and paths.keys.exists():
        manifest.keys_left_out.insert(0, archive.KEYS)

    # A session deleted after the snapshot takes its objects along, and then a newer one is needed.
    for attempt in range(1, ATTEMPTS + 1):
        history: dict[str, Path] = {}
        if paths.database.exists():
            snapshot = draft.with_name(archive.DATABASE)
            manifest.sessions, hashes = _snapshot(paths.database, snapshot, progress)
            history = {name: paths.root / name for name in map(archive.object_name, hashes)}
            history[archive.DATABASE] = snapshot
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
            missing = _pack(zipped, resources | history, progress)
            if attempt == ATTEMPTS or not missing.intersection(history):
                manifest.missing = sorted(missing)
                zipped.writestr(archive.MANIFEST, msgspec.json.encode(manifest))
                break
    return manifest


def _resources(paths: ProfilePaths, with_keys: bool) -> Iterator[tuple[str, Path]]:
    keys = paths.keys.resolve()
    for name in (archive.CONFIG, archive.KEYS, *archive.RESOURCES):
        for file in _files_under(paths.root / name, frozenset()):
            if with_keys or not (file.name == archive.KEYS or file.resolve() == keys):
                yield file.relative_to(paths.root).as_posix(), file


def _files_under(path: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, since people link their skills and settings in from elsewhere."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for child in sorted(path.iterdir()):
            yield from _files_under(child, above | {real})


def _snapshot(live: Path, copy: Path, progress: Progress) -> tuple[int, set[str]]:
    """Returns the number of sessions, and the objects that they refer to."""
    copy.unlink(missing_ok=True)
    with closing(health.open_history(live)) as db, closing(apsw.Connection(str(copy))) as target:
        target.pragma("synchronous", "off")
        # Inside one transaction the copy never has to start again for the gateway's commits.
        with db, target.backup("main", db, "main") as backup:
            database.pending_migrations(db, live)
            page_size = db.pragma("page_size")
            while not backup.step(PAGES_PER_STEP):
                done = backup.page_count - backup.remaining
                progress("Copying history", done * page_size, backup.page_count * page_size)
        progress(archive.CHECKING, 0, 0)
        health.check_pages(target)
        return health.session_count(target), health.referenced_objects(target)


def _pack(zipped: ZipFile, members: dict[str, Path], progress: Progress) -> set[str]:
    """Returns the members whose files are gone, or would make a restore fail."""
    found = {}
    for name, file in members.items():
        with suppress(FileNotFoundError):
            if not archive.is_altered(name, file):
                found[name] = file.stat()
    copier = archive.Copier(progress, "Packing", sum(each.st_size for each in found.values()))
    for name, status in found.items():
        with suppress(FileNotFoundError), members[name].open("rb") as source:
            with zipped.open(name, "w", force_zip64=True) as packed:
                copier.copy(source, packed)
            zipped.getinfo(name).external_attr = status.st_mode << 16
    return members.keys() - zipped.namelist()
