"""Finding a file whose name a person typed, in whatever letter case."""

import os
from pathlib import Path


def find(folder: Path | str, name: str) -> str:
    """The path as it is spelt on disk. The given spelling wins, also if there is no such file."""
    path, wanted = f"{folder}/{name}", name.casefold()
    if os.access(path, os.F_OK):
        return path
    try:
        found = [entry for entry in os.listdir(folder) if entry.casefold() == wanted]
    except OSError:
        return path
    return f"{folder}/{min(found)}" if found else path
