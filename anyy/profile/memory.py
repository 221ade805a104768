"""Memory across sessions: two plain files that people edit too. A note is one line."""

import re
import threading
from collections.abc import Callable
from pathlib import Path

from anyy.conversation.errors import Invalid, NotFound, TooLarge
from anyy.conversation.prompt import Sections
from anyy.profile import files, spelling
from anyy.profile.paths import ProfilePaths

TITLES = {"USER.md": "About the user", "MEMORY.md": "Your notes"}
MAX_CHARACTERS = 8_000  # of each file, since both are sent with every request
BOM = "\ufeff"
MARKER = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?")

Lines = list[str]

_one_change_at_a_time = threading.Lock()


def sections(paths: ProfilePaths) -> Sections:
    return {
        title: files.read_text(spelling.find(paths.memory, name)) for name, title in TITLES.items()
    }


def add(lines: Lines, note: str) -> Lines:
    is_known = _key(note) in map(_key, lines)
    return lines if is_known else [*lines, f"- {gist(note)}"]


def replace(lines: Lines, words: str, note: str) -> Lines:
    at = _locate(lines, words)
    marker = lines[at].removesuffix(MARKER.sub("", lines[at], count=1))
    return [*lines[:at], marker + gist(note), *lines[at + 1 :]]


def remove(lines: Lines, words: str) -> Lines:
    at = _locate(lines, words)
    return lines[:at] + lines[at + 1 :]


def change(paths: ProfilePaths, name: str, revise: Callable[[Lines], Lines]) -> tuple[Lines, Lines]:
    """Revise the file as it is now. Returns its lines before and after."""
    paths.memory.mkdir(exist_ok=True)
    with _one_change_at_a_time:
        while True:
            path = Path(spelling.find(paths.memory, name)).resolve()
            saved, text = _bytes_of(path), files.read_text(path)
            before = text.removesuffix("\n").split("\n") if text else []
            after = revise(before)
            _check_room(name, before, after)
            if after == before or _swap(path, saved, _encoded_like(saved, after)):
                return before, after


def size(lines: Lines) -> int:
    return sum(len(line) + 1 for line in lines)


def gist(line: str) -> str:
    """The note on one line, without its bullet or number."""
    return " ".join(MARKER.sub("", line, count=1).split())


def _key(line: str) -> str:
    return spelling.folded(gist(line))


def _locate(lines: Lines, words: str) -> int:
    wanted, keys = _key(words), list(map(_key, lines))
    if wanted in keys:
        return keys.index(wanted)
    found = [at for at, each in enumerate(keys) if wanted in each]
    if not found:
        raise NotFound("\n".join([f"No note contains {words!r}. The file now reads:", *lines]))
    if len(found) > 1:
        notes = (lines[at] for at in found)
        raise Invalid("\n".join([f"Several notes contain {words!r}. Quote more of one:", *notes]))
    return found[0]


def _check_room(name: str, before: Lines, after: Lines) -> None:
    if size(after) > max(size(before), MAX_CHARACTERS):
        raise TooLarge(
            f"{name} is full: it would have {size(after):,} of {MAX_CHARACTERS:,} characters. "
            "Nothing was changed. Remove or shorten notes first."
        )


def _bytes_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _encoded_like(saved: bytes, lines: Lines) -> bytes:
    ending = "\r\n" if b"\r\n" in saved else "\n"
    start = BOM if saved.startswith(BOM.encode()) else ""
    return (start + "".join(line + ending for line in lines)).encode()


def _swap(path: Path, expected: bytes, data: bytes) -> bool:
    """An editor takes no lock, so look again after the slow part, just before the rename."""
    draft = path.with_name(f".{path.name}.draft")
    files.write_durably(draft, data)
    if _bytes_of(path) != expected:
        draft.unlink()
        return False
    draft.replace(path)
    files.sync(path.parent)
    return True
