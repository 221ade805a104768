"""Entries: the immutable nodes of the conversation tree."""

from typing import Any, Literal

import msgspec

from anyy.conversation.tokens import estimate

Effort = Literal["off", "low", "medium", "high"]

# The model reads the first five. A nudge asks it to go on; the last two are for people only.
EntryKind = Literal["user", "assistant", "tool_result", "summary", "nudge", "model", "inner_call"]

MESSAGE_OVERHEAD_TOKENS = 4


class Value(msgspec.Struct, frozen=True, omit_defaults=True):
    """Base of the immutable values. Defaults are left out when they are stored."""


class Attachment(Value, frozen=True):
    name: str
    media_type: str
    hash: str
    size: int = 0
    tokens: int = 0
    text_hash: str | None = None  # the object to send as text; None for images and scans


class ToolCall(Value, frozen=True):
    id: str
    name: str
    arguments: str  # as the model wrote them, which may not be JSON


class Usage(Value, frozen=True):
    input: int = 0  # the whole request, cached parts included
    output: int = 0
    cached: int = 0
    cache_written: int = 0
    cost: float | None = None  # US dollars; None when the price is unknown


class Setting(Value, frozen=True):
    """What belongs to a branch. Every entry has one, so moving the head restores it."""

    model: str = ""
    effort: Effort | None = None
    store: str | None = None  # the object that holds Codemode's keys and values


class Compaction(Value, frozen=True):
    """Marks a summary that stands for all before it, except the entries named here."""

    kept_from: int | None = None
    pinned: tuple[int, ...] = ()


class Entry(Value, frozen=True):
    kind: EntryKind
    text: str = ""
    id: int = 0
    parent_id: int | None = None
    line: int = 0  # the first entry of the unbranched stretch that holds this one
    created_at: int = 0
    setting: Setting = Setting()
    attachments: tuple[Attachment, ...] = ()

    # user
    submission_id: str | None = None
    preamble: str = ""  # what changed since the system prompt; sent ahead of the text
    told: dict[str, str] = {}  # the digests of the sections that the preamble restates, by title

    # assistant
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    model: str | None = None  # the physical model
    usage: Usage | None = None
    replay: Any = None  # signed reasoning for that model alone, or an inner call's exact result
    ending: Literal["aborted", "cut"] | None = None

    # tool_result and inner_call
    call_id: str | None = None
    tool: str | None = None
    is_error: bool = False
    diff: str | None = None
    objects: tuple[str, ...] = ()

    # summary
    compaction: Compaction | None = None

    @property
    def reaches_model(self) -> bool:
        if self.kind == "assistant":
            return bool(self.calls or self.text.strip())
        return self.kind not in ("model", "inner_call")

    @property
    def tokens(self) -> int:
        total = MESSAGE_OVERHEAD_TOKENS + estimate(self.text) + estimate(self.preamble)
        for call in self.calls:
            total += MESSAGE_OVERHEAD_TOKENS + estimate(call.name) + estimate(call.arguments)
        for attachment in self.attachments:
            total += attachment.tokens
        return total


def object_hashes(attachments: tuple[Attachment, ...]) -> set[str]:
    return {name for each in attachments for name in (each.hash, each.text_hash) if name}


def error_result(call: ToolCall, text: str) -> Entry:
    return Entry("tool_result", text, call_id=call.id, tool=call.name, is_error=True)
