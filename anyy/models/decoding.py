"""What the decoders of all wire APIs share."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

import msgspec
import orjson
from msgspec.structs import replace

from anyy.conversation.entries import Usage
from anyy.conversation.replies import ModelError, Reply
from anyy.conversation.tokens import estimate
from anyy.models import errors
from anyy.models.request import Sink

PROGRESS_CHARACTERS = 200
WRONG_SHAPE = (msgspec.DecodeError, ValueError, TypeError, AttributeError, LookupError)
MALFORMED = "sent a reply that is malformed or cut off. Check its `api` and `base_url`."
FILTERED = "withheld its reply under a content filter. Rephrase it, or choose another model."


class Shape(msgspec.Struct, gc=False):
    """The fields of an event that a decoder reads. The others are skipped without being built."""


class Decoder(ABC):
    """Turns the events of one stream into a reply. It raises nothing but ModelError."""

    def __init__(self, sink: Sink) -> None:
        self.is_done = False
        self._sink = sink
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._arguments: list[str] = []  # of all its calls
        self._unshown = self._shown = 0  # characters of those

    def feed(self, events: list[bytes]) -> None:
        """Take the events of one network read, and pass their text on in one piece."""
        text: list[str] = []
        thinking: list[str] = []
        try:
            self._read(events, text, thinking)
            said, thought = "".join(text), "".join(thinking)
        except WRONG_SHAPE:
            raise _why_unreadable(events) from None
        if thought:
            self._thinking.append(thought)
            self._sink.thinking(thought)
        if said:
            self._text.append(said)
            self._sink.text(said)
        # A call shows only once it is whole, and writing a file can take the model minutes.
        if self._unshown >= PROGRESS_CHARACTERS and not self.is_done:
            self._shown, self._unshown = self._shown + self._unshown, 0
            self._sink.progress(f"Writing a tool call: {self._shown:,} characters")

    def usage_so_far(self, request: Usage) -> Usage | None:
        """What the server reported, or else the estimate. None if the model had not begun."""
        written = estimate("".join([*self._thinking, *self._text, *self._arguments]))
        usage = request if written else None
        with suppress(*WRONG_SHAPE):
            usage = self._reported() or usage
        return usage and replace(usage, output=max(usage.output, written))

    def reply(self) -> Reply:
        try:
            reply = self._reply("".join(self._text), "".join(self._thinking))
        except WRONG_SHAPE:
            raise ModelError("transient", MALFORMED) from None
        if reply is None:
            raise ModelError("transient", "ended its reply before it was complete.")
        return reply

    def _note_arguments(self, piece: str) -> None:
        self._arguments.append(piece)
        self._unshown += len(piece)

    @abstractmethod
    def _read(self, events: list[bytes], text: list[str], thinking: list[str]) -> None:
        """Append what the events say to `text` and `thinking`."""

    @abstractmethod
    def _reported(self) -> Usage | None: ...

    @abstractmethod
    def _reply(self, text: str, thinking: str) -> Reply | None:
        """None if the stream did not reach its end."""


def count(counts: Any, name: str) -> int:
    """A token count that a server may leave out."""
    value = counts.get(name) if counts else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0


def _why_unreadable(events: list[bytes]) -> ModelError:
    """Gemini wraps an error in an array."""
    for data in events:
        if data.startswith(b"[") and b'"error"' in data:
            try:
                return errors.from_event(orjson.loads(data))
            except orjson.JSONDecodeError:
                break
    return ModelError("transient", MALFORMED)
