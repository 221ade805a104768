"""One session's events, sent on to the editor in order."""

import asyncio
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import acp
import orjson
from acp import schema

from anyy.client.wire import Event
from anyy.conversation.arguments import describe
from anyy.conversation.views import Entry, ToolCall
from anyy.ui.text import one_line

TITLE_WIDTH = 100
KINDS: dict[str, Any] = {
    "read": "read",
    "skill": "read",
    "write": "edit",
    "edit": "edit",
    "shell": "execute",
    "codemode": "execute",
    "find": "search",
    "grep": "search",
    "web_fetch": "fetch",
    "web_search": "search",
    "search_sessions": "search",
}


def text_block(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)


def verbatim(text: str, language: str = "") -> list[Any]:
    """Editors render Markdown, so a command or an output goes in a fence that it cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    block = text_block(f"{fence}{language}\n{text}\n{fence}")
    return [schema.ContentToolCallContent(type="content", content=block)]


class Relay:
    def __init__(self, editor: acp.Client, session_id: str) -> None:
        self.open_calls: list[str] = []
        self.is_prompting = False  # the editor shows its own prompts already
        self._editor = editor
        self._session_id = session_id
        self._streamed = ""
        self._has_thought = False
        self._held: list[Event] | None = None
        self._updates: deque[Any] = deque()
        self._sender: asyncio.Task[None] | None = None

    @contextmanager
    def holding_events(self) -> Iterator[None]:
        """What happens meanwhile is sent afterwards, so that it follows the replayed history."""
        held: list[Event] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
            for event in held:
                self.hear(event)

    def hear(self, event: Event) -> None:
        match event["type"]:
            case _ if self._held is not None:
                self._held.append(event)
            case "delta":
                self.stream(event["text"])
            case "thinking":
                self._has_thought = True
                self.send(schema.AgentThoughtChunk(content=text_block(event["text"])))
            case "reset" if self._streamed:
                self._streamed = ""
                self.say("\n\n*(That text was withdrawn.)*\n\n")
            case "entry":
                self.show(event["entry"])

    def show(self, entry: Entry) -> None:
        if entry["kind"] == "user" and not self.is_prompting:
            self.send(schema.UserMessageChunk(content=text_block(entry["text"])))
        elif entry["kind"] == "assistant":
            if not self._has_thought and (thinking := entry.get("thinking")):
                self.send(schema.AgentThoughtChunk(content=text_block(thinking)))
            self.say(entry["text"][len(self._streamed) :])
            self._streamed, self._has_thought = "", False
        for call in entry.get("calls", ()):
            self.open_calls.append(call["call_id"])
            self.send(_start_of(call))
        if call_id := entry.get("call_id"):
            self._finish(call_id, entry)

    def stream(self, text: str) -> None:
        self._streamed += text
        self.say(text)

    def say(self, text: str) -> None:
        if text:
            self.send(schema.AgentMessageChunk(content=text_block(text)))

    def send(self, update: Any) -> None:
        self._updates.append(update)
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())

    async def flush(self) -> None:
        if self._sender:
            await asyncio.shield(self._sender)

    def _finish(self, call_id: str, entry: Entry) -> None:
        for each in list(self.open_calls):
            if each.startswith(f"{call_id}."):  # an inner call that was cut off
                self.send(schema.ToolCallProgress(tool_call_id=each, status="failed"))
            if each.partition(".")[0] == call_id or each == call_id:
                self.open_calls.remove(each)
        diff = entry.get("diff")
        self.send(
            schema.ToolCallProgress(
                tool_call_id=call_id,
                status="failed" if entry["is_error"] else "completed",
                content=verbatim(diff, "diff") if diff else verbatim(entry["text"]),
            )
        )

    async def _send_all(self) -> None:
        while self._updates:
            await self._editor.session_update(self._session_id, self._updates.popleft())


def _start_of(call: ToolCall) -> schema.ToolCallStart:
    arguments = None
    with suppress(orjson.JSONDecodeError):
        arguments = orjson.loads(call["arguments"])
    return schema.ToolCallStart(
        tool_call_id=call["call_id"],
        title=one_line(f"{call['name']} {describe(call['arguments']).title}")[:TITLE_WIDTH],
        kind=KINDS.get(call["name"], "other"),
        status="in_progress",
        raw_input=arguments,
    )
