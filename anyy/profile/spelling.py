"""Matching what people type, in whatever letter case and Unicode form."""

import os
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def find(folder: Path | str, name: str) -> str:
    """The path as it is spelt on disk. The given spelling wins, also if there is no such file."""
    with suppress(OSError):
        name = _spelling(folder, name, os.stat(folder).st_ctime_ns)
    return f"{folder}/{name}"


@lru_cache(maxsize=512)
def _spelling(folder: Path | str, name: str, _changed_at: int) -> str:
    """Every message looks for several files, in folders that may be large and seldom change."""
    found = [entry for entry in os.listdir(folder) if folded(entry) == folded(name)]
    return name if name in found else min(found, default=name)
