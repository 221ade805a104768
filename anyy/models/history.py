"""What all wire APIs need of a history: each entry encoded once, and safe to replay."""

import asyncio
import base64
import re
from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple

import orjson

from anyy.conversation.context import Context
from anyy.conversation.entries import Entry, ToolCall
from anyy.conversation.errors import NotFound
from anyy.store.objects import Objects

INLINE_ENTRIES = 200  # more than this many are encoded in a thread


class Media(NamedTuple):
    name: str
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


class Content(NamedTuple):
    """An entry's text with its text files written in, and its images and scans."""

    text: str
    media: list[Media]


# Takes an entry and its content; returns the messages or items that stand for it.
EntryEncoder = Callable[[Entry, Content], list[Any]]


async def encode(
    context: Context,
    key: Hashable,
    encoder: EntryEncoder,
    objects: Objects,
    withheld: Collection[int],
) -> list[bytes]:
    """For each entry, its messages as JSON without the enclosing brackets."""
    key = (key, len(withheld))
    done = context.encoded.get(key, [])
    new = context.entries[len(done) :]

    def encode_new() -> list[bytes]:
        return [
            orjson.dumps(encoder(entry, _content(entry, objects, entry.id in withheld)))[1:-1]
            for entry in new
        ]

    if len(new) > INLINE_ENTRIES or any(entry.attachments for entry in new):
        done = done + await asyncio.to_thread(encode_new)
    else:
        done += encode_new()
    context.encoded = {key: done}
    return done


def json_array(parts: list[bytes]) -> orjson.Fragment:
    return orjson.Fragment(b"[%b]" % b",".join(filter(None, parts)))


def _content(entry: Entry, objects: Objects, withhold_media: bool) -> Content:
    if entry.kind == "summary":
        scope = "the conversation so far" if entry.compaction else "a branch that the user left"
        return Content(f"A summary of {scope}:\n\n{entry.text}", [])
    parts, media = [entry.preamble + entry.text], []
    for file in entry.attachments:
        try:
            if file.text_hash:
                text = objects.get(file.text_hash).decode("utf-8-sig")
                parts.append(f'<attachment name="{file.name}">\n{text}\n</attachment>')
            elif withhold_media:
                parts.append(f"[{file.name} is attached, but you cannot be shown it.]")
            else:
                data = base64.b64encode(objects.get(file.hash)).decode()
                media.append(Media(file.name, file.media_type, data))
        except NotFound:
            parts.append(f"[{file.name} was attached, but its file is gone.]")
    text = "\n\n".join(part for part in parts if part.strip())
    return Content(text or ("(no output)" if entry.kind == "tool_result" else ""), media)


def replayable(call: ToolCall) -> ToolCall:
    """Servers refuse a whole history for one malformed call in it."""
    try:
        is_object = isinstance(orjson.loads(call.arguments), dict)
    except orjson.JSONDecodeError:
        is_object = False
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    return ToolCall(call.id, name, call.arguments if is_object else "{}")
