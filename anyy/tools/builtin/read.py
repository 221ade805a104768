import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO

from msgspec import Meta

from anyy.conversation.errors import Invalid, TooLarge
from anyy.conversation.limits import ATTACHMENT_BYTES, MB
from anyy.conversation.tokens import fitting_length
from anyy.tools import media, output, permissions, places
from anyy.tools.context import ToolContext
from anyy.tools.secrets import Redactor
from anyy.tools.tool import Output, tool

PIECE_CHARACTERS = 64 * 1024
SNIFFED_BYTES = 8 * 1024


@tool(together=True, asks_first=False)
async def read(
    context: ToolContext,
    path: str,
    offset: Annotated[int, Meta(ge=0), "First line, from 1"] = 1,
    limit: Annotated[int, Meta(ge=0), "Number of lines; 0 for all that fit"] = 0,
    column: Annotated[int, Meta(ge=0), "Characters to skip in a very long line"] = 0,
) -> Output | str:
    """Read a text file, a PDF or an image, or list a folder."""
    content = await context.in_thread(lambda: _read(context, path, max(offset, 1), limit, column))
    if isinstance(content, str):
        return content
    return await media.present(context, os.path.basename(path), content)


def _read(context: ToolContext, path: str, line: int, limit: int, column: int) -> str | bytes:
    """A page of text, or the whole of a PDF or an image."""
    place, vault = places.locate(path, context.scene.cwd), places.Vault(context.profile.paths)
    permissions.permit_read(context, vault, place)
    with places.explaining("read", place.real), _open(vault, place.real) as file:
        start = file.read(SNIFFED_BYTES)
        file.seek(0)
        is_text = permissions.is_stored_output(context, place)
        if media.is_media(start) and not is_text:
            if len(data := file.read(ATTACHMENT_BYTES + 1)) > ATTACHMENT_BYTES:
                raise TooLarge(f"{place} is over {ATTACHMENT_BYTES // MB} MB. Make a smaller copy.")
            return data
        if b"\0" in start and not is_text:
            raise Invalid(f"{place} is not UTF-8 text, a PDF or an image. Convert it first.")
        if context.for_code:
            return _exact(_pieces(context, file), line, limit, column)
        return _page(context, _pieces(context, file), line, limit, column)


def _open(vault: places.Vault, path: Path) -> BinaryIO:
    if not path.is_dir():
        return vault.open(path)
    names = sorted(entry.name + "/" * os.path.isdir(entry) for entry in os.scandir(path))
    return io.BytesIO("\n".join(names).encode(errors="replace"))


def _pieces(context: ToolContext, file: BinaryIO) -> Iterator[str]:
    """Redacted before it is paged, so that no page holds half a key."""
    redactor = Redactor(context.profile)
    with io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="\n") as text:
        while not context.stopping.is_set() and (piece := text.read(PIECE_CHARACTERS)):
            yield redactor.feed(piece)
    yield redactor.feed("", final=True)


def _page(context: ToolContext, pieces: Iterator[str], line: int, limit: int, column: int) -> str:
    tokens = output.token_limit(context) - output.NOTICE_TOKENS
    text = _from(pieces, line, column, length=tokens * 4 + 1)
    if not text:
        return "(empty)" if (line, column) == (1, 0) else "(nothing: the file ends before that)"
    fitting = text[: fitting_length(text, tokens)]
    *lines, rest = fitting.split("\n")
    if fitting == text and not 0 < limit < len(lines) + bool(rest):
        return text.replace("\r\n", "\n")
    if not lines:
        return f"{rest}\n[The line goes on: read with offset={line}, column={column + len(rest)}.]"
    shown = [each.removesuffix("\r") for each in lines[: limit or None]]
    return "\n".join([*shown, f"[There is more: read with offset={line + len(shown)}.]"])


def _exact(pieces: Iterator[str], line: int, limit: int, column: int) -> str:
    """All that was asked for, and no remark of ours."""
    longest = output.CODE_TOKENS * 4
    text = _from(pieces, line, column, length=longest + 1)
    if limit:
        text = "".join(islice(io.StringIO(text, newline="\n"), min(limit, len(text))))
    if len(text) > longest:
        raise TooLarge("That is too long for code. Read it in parts, with offset and limit.")
    return text


def _from(pieces: Iterator[str], line: int, column: int, length: int) -> str:
    """At least that many characters from that position, unless the text ends first."""
    text, lines_to_skip = "", line - 1
    for piece in pieces:
        if (count := piece.count("\n")) < lines_to_skip:
            lines_to_skip -= count
            continue
        piece, lines_to_skip = piece.split("\n", lines_to_skip)[-1], 0
        text += piece[column:]
        column = max(0, column - len(piece))
        if len(text) >= length:
            break
    return text
