"""What a backup holds."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

import msgspec

from anyy.conversation.limits import MB
from anyy.store.objects import hash_of

FORMAT = 1
MANIFEST = "anyy-backup.json"

# By their names in the profile's folder.
CONFIG, KEYS, DATABASE, OBJECTS = "config.toml", ".env", "state.db", "objects"
RESOURCES = ("memory", "roles", "skills")

# Takes a step's name, then how many of how many bytes it has done.
Progress = Callable[[str, int, int], None]
CHECKING = "Checking history"  # a step that cannot say how far it is


class Manifest(msgspec.Struct):
    format: int
    anyy: str = ""
    created_at: float = 0
    workspace: str = ""
    sessions: int = 0
    keys_left_out: list[str] = []  # where they stood
    missing: list[str] = []  # files that the profile had lost


class Copier:
    """Copies streams, and reports them all as one step."""

    def __init__(self, progress: Progress, step: str, total_bytes: int) -> None:
        self._progress, self._step, self._total = progress, step, total_bytes
        self._done = 0

    def copy(self, source: IO[bytes], target: IO[bytes]) -> None:
        while chunk := source.read(MB):
            target.write(chunk)
            self._done += len(chunk)
            self._progress(self._step, self._done, self._total)


def object_name(content_hash: str) -> str:
    return f"{OBJECTS}/{content_hash[:2]}/{content_hash}"


def is_altered(name: str, file: Path) -> bool:
    return name.startswith(f"{OBJECTS}/") and hash_of(file) != file.name
