"""Reading a backup into a scratch folder, and refusing one that is not whole."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

import apsw
import msgspec

from anyy.conversation.errors import Failed, Invalid
from anyy.conversation.limits import MB
from anyy.profile import files
from anyy.store import database, health
from anyy.store.backup import archive
from anyy.store.backup.archive import Manifest, Progress

FILES = (archive.MANIFEST, archive.CONFIG, archive.KEYS, archive.DATABASE)
FOLDERS = (archive.OBJECTS, *archive.RESOURCES)

# What zipfile raises for damage, for encryption and for methods that it lacks.
UNREADABLE = (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


@contextmanager
def opened(source: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(source) as zipped:
            yield zipped
    except (*UNREADABLE, msgspec.DecodeError, Invalid) as error:
        raise Invalid(
            f"{source} is not a whole anyy backup ({error}), and nothing was changed. "
            "Use another copy of it, or an earlier backup."
        ) from error


def read_manifest(zipped: ZipFile) -> Manifest:
    """Also checks all that can be checked without unpacking."""
    if archive.MANIFEST not in zipped.namelist():
        raise Invalid(f"it has no {archive.MANIFEST}")
    with zipped.open(archive.MANIFEST) as file:
        manifest = msgspec.json.decode(file.read(16 * MB), type=Manifest)
    if manifest.format > archive.FORMAT:
        raise Failed(f"This backup was written by anyy {manifest.anyy}. Upgrade anyy to use it.")
    for member in _files_in(zipped):
        top, *rest = member.filename.split("/")
        if top not in (FOLDERS if rest else FILES) or {"", ".", ".."}.intersection(rest):
            raise Invalid(f"{member.filename[:200]!r} is not a path inside a profile")
    return manifest


def unpack(zipped: ZipFile, manifest: Manifest, folder: Path, progress: Progress) -> None:
    members = _files_in(zipped)
    size, free = sum(member.file_size for member in members), shutil.disk_usage(folder).free
    if size > free:
        raise Failed(
            f"The backup takes {size // MB:,} MB, and the disk has {free // MB:,} MB free. "
            "Free some space and try again."
        )
    copier = archive.Copier(progress, "Unpacking", size)
    for member in members:
        path = folder / member.filename
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipped.open(member) as packed, path.open("xb") as file:
            copier.copy(packed, file)
        is_program = member.external_attr >> 16 & 0o100
        path.chmod(0o700 if is_program else 0o600)
        if archive.is_altered(member.filename, path):
            raise Invalid(f"the object {path.name} has another content than its name says")
    for path in folder.rglob("*"):
        files.sync(path)
    if manifest.sessions or (folder / archive.DATABASE).exists():
        progress(archive.CHECKING, 0, 0)
        _check_history(folder, manifest)


def _files_in(zipped: ZipFile) -> list[ZipInfo]:
    return [member for member in zipped.infolist() if not member.filename.endswith("/")]


def _check_history(folder: Path, manifest: Manifest) -> None:
    try:
        with closing(apsw.Connection(str(folder / archive.DATABASE))) as db:
            health.check_pages(db)
            names = set(map(archive.object_name, health.referenced_objects(db)))
            database.pending_migrations(db, Path(f"The backup's {archive.DATABASE}"))
    except apsw.Error as error:
        raise Invalid(f"its {archive.DATABASE} is damaged: {error}") from error
    for name in names.difference(manifest.missing):
        if not (folder / name).exists():
            raise Invalid(f"it lacks {name}")
