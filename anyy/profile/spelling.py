"""Matching what people type, in whatever letter case and Unicode form."""

import os
import unicodedata
from pathlib import Path


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def find(folder: Path | str, name: str) -> str:
    """The path as it is spelt on disk. The given spelling wins, also if there is no such file."""
    path, wanted = f"{folder}/{name}", folded(name)
    if os.access(path, os.F_OK):
        return path
    try:
        found = [entry for entry in os.listdir(folder) if folded(entry) == wanted]
    except OSError:
        return path
    return f"{folder}/{min(found)}" if found else path
