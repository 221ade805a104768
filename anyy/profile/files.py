"""Reading files that people edit, and writing files that must survive a crash."""

import os
import stat
import tempfile
from functools import lru_cache
from pathlib import Path

from anyy.conversation.errors import Invalid
from anyy.conversation.limits import MB

MAX_TEXT_BYTES = MB


def read_text(path: Path | str) -> str:
    """The file's text, or "" if there is none. An unchanged file costs one `stat`."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Invalid(f"{path} is not a file. Move it away.")
        if status.st_size > MAX_TEXT_BYTES:
            raise Invalid(f"{path} is larger than {MAX_TEXT_BYTES // MB} MB. Shorten it.")
        return _read_version(path, status.st_ino, status.st_ctime_ns, status.st_size)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Invalid(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


@lru_cache(maxsize=512)
def _read_version(path: Path | str, *_version: int) -> str:
    return Path(path).read_text(encoding="utf-8-sig")


def write_durably(path: Path, data: bytes) -> None:
    """Replace the file in one step, readable by its owner only."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    sync(path.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
