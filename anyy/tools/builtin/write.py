"""`write` and `edit`. Each works out the new text, asks with the diff, and only then saves."""

import os
import re
import stat
import threading
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from anyy.conversation.errors import AnyyError, Failed, Invalid, NotFound, TooLarge
from anyy.conversation.limits import MB
from anyy.profile import files
from anyy.tools import diffs, permissions, places, secrets
from anyy.tools.context import ToolContext
from anyy.tools.places import Place, Vault
from anyy.tools.tool import Output, tool

MAX_FILE_BYTES = 10 * MB

_one_change_at_a_time = threading.Lock()  # two sessions may edit one file


@tool(asks_first=False)
def write(context: ToolContext, path: str, content: str) -> Output:
    """Create or replace a file, and the folders that it needs."""
    if path.endswith("/"):
        raise Invalid(f"{path} names a folder. Give the path of a file.")
    return _change(context, path, lambda _before: content)


@tool(asks_first=False)
def edit(
    context: ToolContext, path: str, old_text: str, new_text: str, replace_all: bool = False
) -> Output:
    """Replace exact text in a file. It must occur once, unless replace_all is set."""
    if not old_text:
        raise Invalid("`old_text` is empty. Quote the text to replace, or use write.")
    return _change(context, path, lambda before: _edited(before, old_text, new_text, replace_all))


def _change(context: ToolContext, path: str, revise: Callable[[str | None], str]) -> Output:
    place, vault = places.locate(path, context.scene.cwd), Vault(context.profile.paths)
    vault.refuse_own(place.real)
    if place.matches(places.SECRET) and place.real.exists():
        permissions.permit_read(context, vault, place)  # the diff would put it in the history
    with _one_change_at_a_time, places.explaining("write", place.real):
        try:
            before = _text_of(vault, place)
            after = revise(before)
            _refuse_to_lose_keys(context, before or "", after)
        except AnyyError:
            permissions.permit_read(context, vault, place)  # a failed match tells what it holds
            raise
        verb = "Create" if before is None else "Change"
        if "\0" in (shown := before or ""):
            verb, shown = "Replace the binary file", ""
        diff = diffs.unified(path, shown, after)
        permissions.permit_write(context, vault, place, verb, diff)
        _save(place.real, after.encode(errors="surrogateescape"))
    return Output(f"{'Created' if before is None else 'Changed'} {path}.", diff=diff)


def _text_of(vault: Vault, place: Place) -> str | None:
    """Bytes that are not UTF-8 pass through unchanged, and so does a BOM."""
    if not place.real.exists():
        return None
    with vault.open(place.real) as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"{place} is over {MAX_FILE_BYTES // MB} MB. Change it with a command.")
    if not os.access(place.real, os.W_OK):
        raise Failed(f"{place} is read-only.")
    return data.decode(errors="surrogateescape")


def _refuse_to_lose_keys(context: ToolContext, before: str, after: str) -> None:
    adds_marks = after.count(secrets.REDACTED) > before.count(secrets.REDACTED)
    if adds_marks and secrets.redact(before, context.profile) != before:
        raise Invalid("That would replace a key with its redacted form. Edit the lines around it.")


def _edited(text: str | None, old: str, new: str, replace_all: bool) -> str:
    """Matches whatever the line endings. New lines end like the line that they go into."""
    if text is None:
        raise NotFound("That file does not exist. Use write to create it.")
    if "\0" in text:
        raise Invalid("That file is not UTF-8 text. Convert it first.")
    plain, old, new = (each.replace("\r\n", "\n") for each in (text, old, new))
    first = plain.find(old)
    if first < 0:
        raise NotFound("`old_text` is not in the file. Read it again, and quote it exactly.")
    if not replace_all and plain.find(old, first + 1) >= 0:
        raise Invalid("`old_text` occurs more than once. Quote more of it, or set replace_all.")
    if len(plain) + plain.count(old) * (len(new) - len(old)) > 2 * MAX_FILE_BYTES:
        raise TooLarge(f"The file would be over {MAX_FILE_BYTES // MB} MB. Use a command.")

    dropped = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    pieces, done, line_end, last_line_end = [], 0, -1, text.rfind("\n")
    while first >= 0:
        start, end = (at + bisect_left(dropped, at) for at in (first, first + len(old)))
        if line_end < start <= last_line_end:
            line_end = text.find("\n", start)
        is_crlf = text.endswith("\r", 0, max(0, last_line_end if line_end < start else line_end))
        pieces += [text[done:start], new.replace("\n", "\r\n") if is_crlf else new]
        done, first = end, plain.find(old, first + len(old))
    return "".join([*pieces, text[done:]])


def _save(path: Path, data: bytes) -> None:
    """Replacing the file, rather than rewriting it, survives a crash and spares its hard links."""
    if not path.exists():
        places.create(path, data)
        return
    status = path.stat()
    files.write_durably(path, data)
    with suppress(PermissionError):
        os.chown(path, status.st_uid, status.st_gid)
    path.chmod(stat.S_IMODE(status.st_mode))
