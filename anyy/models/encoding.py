"""What all wire APIs need of a history: each entry encoded once, and safe to replay."""

import asyncio
import base64
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import orjson

from anyy.conversation.entries import Entry, ToolCall
from anyy.conversation.errors import NotFound
from anyy.conversation.prompt import Prompt, ToolSpec
from anyy.models.endpoint import Endpoint
from anyy.models.request import Request

KEPT_ENCODINGS = 3  # a virtual model asks for several in turn
INLINE_ENTRIES = 200  # more than this many are encoded in a thread


class Media(NamedTuple):
    name: str
    media_type: str
    base64: str

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


class Content(NamedTuple):
    """An entry's text with its text files written in, and its images and scans."""

    text: str
    media: list[Media]
    replay: Any = None  # what the decoder kept of a reply, if this request may hold it


class ObjectSource(Protocol):
    def get(self, content_hash: str, /) -> bytes: ...


# Returns the messages or items that stand for an entry.
EntryEncoder = Callable[[Entry, Content, Endpoint], list[Any]]


async def encode(
    endpoint: Endpoint, request: Request, encoder: EntryEncoder, objects: ObjectSource
) -> list[bytes]:
    """For each entry, what stands for it, as JSON without the enclosing brackets."""
    context, scope = request.context, replay_scope(endpoint, request)
    withheld = request.withheld.get(endpoint.name, ())
    key = (endpoint.name, endpoint.provider.preset, scope, len(withheld))
    done = context.encoded.pop(key, [])
    new = context.entries[len(done) :]

    def encode_entry(entry: Entry) -> bytes:
        text, media = _text_and_media(entry, objects, entry.id in withheld)
        content = Content(text, media, replay_of(entry, endpoint, scope))
        return orjson.dumps(encoder(entry, content, endpoint))[1:-1]

    if len(new) > INLINE_ENTRIES or any(entry.attachments for entry in new):
        done += await asyncio.to_thread(lambda: list(map(encode_entry, new)))
    else:
        done += map(encode_entry, new)
    context.encoded[key] = done
    if len(context.encoded) > KEPT_ENCODINGS:
        del context.encoded[next(iter(context.encoded))]
    return done


def replay_scope(endpoint: Endpoint, request: Request) -> str:
    """Signed reasoning goes back only in a request with the scope of the one that it answered."""
    api = endpoint.provider.api
    if "replay" in endpoint.omitted:
        return f"{api} unsigned"
    if api != "anthropic":
        return api
    # Anthropic refuses thinking once anything before it has changed, as after a compaction.
    first, withheld = request.context.entries[0].id, len(request.withheld.get(endpoint.name, ()))
    return f"{api} {request.prompt.hash[:12]} {first} {withheld}"


def replay_of(entry: Entry, endpoint: Endpoint, scope: str) -> Any:
    is_own = entry.replay and entry.model == endpoint.name and entry.replay[0] == scope
    return entry.replay[1] if is_own else None


def with_calls(replay: list[Any], call_type: str, calls: list[dict[str, Any]]) -> list[Any]:
    """Put an entry's calls in the places that they had in its reply."""
    rest = iter(calls)
    return [item | next(rest) if item["type"] == call_type else item for item in replay]


@lru_cache(maxsize=32)
def encoded_tools(prompt: Prompt, shape: Callable[[ToolSpec], Any]) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps(list(map(shape, prompt.tools))))


class Encoded(list[bytes]):
    """The one array of a request whose items are JSON already."""


def json_array(parts: Iterable[bytes]) -> Encoded:
    return Encoded(filter(None, parts))


def dump(fields: dict[str, Any]) -> bytes:
    """A long history is copied once here; as an `orjson.Fragment` it would be three times."""
    (name,) = (name for name, value in fields.items() if isinstance(value, Encoded))
    items = fields.pop(name)
    items[0] = b'%b,"%b":[%b' % (orjson.dumps(fields)[:-1], name.encode(), items[0])
    items[-1] += b"]}"
    return b",".join(items)


def _text_and_media(
    entry: Entry, objects: ObjectSource, withhold_media: bool
) -> tuple[str, list[Media]]:
    if entry.kind == "summary":
        scope = "the conversation so far" if entry.compaction else "a branch that the user left"
        return f"A summary of {scope}:\n\n{entry.text}", []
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
    return text or ("(no output)" if entry.kind == "tool_result" else ""), media


def replayable(call: ToolCall) -> ToolCall:
    """Servers refuse a whole history for one malformed call in it."""
    try:
        is_object = isinstance(orjson.loads(call.arguments), dict)
    except orjson.JSONDecodeError:
        is_object = False
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"
    return ToolCall(call.id, name, call.arguments if is_object else "{}")
