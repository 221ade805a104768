"""The OpenAI Chat Completions wire API, as its many servers really speak it."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from anyy.conversation.entries import Entry, ToolCall, Usage
from anyy.conversation.replies import ModelError, Reply
from anyy.models import errors, history
from anyy.models.history import Content, Media
from anyy.models.providers import Endpoint
from anyy.models.request import Request, Sink
from anyy.store.objects import Objects

PATH = "/chat/completions"


def headers(endpoint: Endpoint) -> dict[str, str]:
    return {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}


async def body(endpoint: Endpoint, request: Request, objects: Objects) -> bytes:
    withheld = request.withheld.get(endpoint.name, ())
    encoded = await history.encode(request.context, PATH, _messages, objects, withheld)
    system = orjson.dumps({"role": "system", "content": request.prompt.system})
    fields: dict[str, Any] = {
        "model": endpoint.model,
        "messages": history.json_array([system, *_with_media_after_results(request, encoded)]),
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if request.prompt.tools and endpoint.calls_tools:
        fields["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                },
            }
            for tool in request.prompt.tools
        ]
    if request.effort:
        fields["reasoning_effort"] = "none" if request.effort == "off" else request.effort
    return orjson.dumps(fields)


def _messages(entry: Entry, content: Content) -> list[Any]:
    if entry.kind == "assistant":
        message: dict[str, Any] = {"role": "assistant", "content": content.text or None}
        if entry.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in map(history.replayable, entry.calls)
            ]
        return [message]
    media = [_media_part(each) for each in content.media]
    if entry.kind == "tool_result":
        result = {"role": "tool", "tool_call_id": entry.call_id, "content": content.text}
        return [result, {"role": "user", "content": media}] if media else [result]
    text = [{"type": "text", "text": content.text}] if content.text else []
    return [{"role": "user", "content": text + media if media else content.text}]


def _media_part(media: Media) -> dict[str, Any]:
    if media.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": media.url}}
    return {"type": "file", "file": {"filename": media.name, "file_data": media.url}}


def _with_media_after_results(request: Request, encoded: list[bytes]) -> list[bytes]:
    """A tool's image travels in a user message, which may not come between a batch's results."""
    if not request.context.has_tool_media:
        return encoded
    ordered: list[bytes] = []
    postponed: list[bytes] = []
    for entry, messages in zip(request.context.entries, encoded, strict=True):
        if entry.kind == "tool_result":
            result, start, media = messages.partition(b',{"role":"user"')
            ordered.append(result)
            postponed.append(start[1:] + media)
        else:
            ordered += [*postponed, messages]
            postponed = []
    return ordered + postponed


@dataclass
class _Call:
    id: str
    index: int | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class Decoder:
    def __init__(self, sink: Sink) -> None:
        self.is_done = False
        self._sink = sink
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._calls: list[_Call] = []
        self._usage: dict[str, Any] | None = None
        self._finish_reason: str | None = None

    def feed(self, events: list[bytes]) -> None:
        """Take the events of one network read, and pass their text on in one piece."""
        text: list[str] = []
        thinking: list[str] = []
        for data in events:
            if data == b"[DONE]":
                self.is_done = True
                break
            chunk = orjson.loads(data)
            if type(chunk) is not dict or chunk.get("error"):
                raise errors.from_event(chunk)
            if groq := chunk.get("x_groq"):
                if groq.get("error"):
                    raise errors.from_event(groq)
                self._usage = groq.get("usage") or self._usage
            self._usage = chunk.get("usage") or self._usage
            for choice in chunk.get("choices") or ():
                if delta := choice.get("delta"):
                    if piece := delta.get("content") or delta.get("refusal"):
                        text.append(piece)
                    if piece := delta.get("reasoning_content") or delta.get("reasoning"):
                        thinking.append(piece)
                    for fragment in delta.get("tool_calls") or ():
                        self._add_fragment(fragment)
                if reason := choice.get("finish_reason"):
                    if reason == "error":
                        raise errors.from_event(choice.get("error") or "")
                    self._finish_reason = reason
        if thinking:
            self._thinking.append("".join(thinking))
            self._sink.thinking(self._thinking[-1])
        if text:
            self._text.append("".join(text))
            self._sink.text(self._text[-1])

    def reply(self) -> Reply:
        if self._finish_reason is None:
            raise ModelError("transient", "ended its reply before it was complete.")
        if self._finish_reason == "content_filter":
            raise ModelError("request", "withheld its reply under a content filter. Rephrase it.")
        return Reply(
            text="".join(self._text),
            thinking="".join(self._thinking),
            calls=tuple(
                ToolCall(call.id, call.name, "".join(call.arguments)) for call in self._calls
            ),
            usage=_usage(self._usage) if self._usage else None,
            cut=self._finish_reason == "length",
        )

    def _add_fragment(self, fragment: dict[str, Any]) -> None:
        function = fragment.get("function") or {}
        name = str(function.get("name") or "")
        call = self._call_for(str(fragment.get("id") or ""), fragment.get("index"), name)
        call.name = call.name or name
        if arguments := function.get("arguments"):
            is_text = isinstance(arguments, str)
            call.arguments.append(arguments if is_text else orjson.dumps(arguments).decode())

    def _call_for(self, call_id: str, index: int | None, name: str) -> _Call:
        """Servers omit, reuse and repeat both ids and indexes, and may send the name late."""
        candidates = [call for call in self._calls if index is None or call.index == index]
        for call in candidates:
            if call_id and call.id == call_id:
                return call
        if candidates:
            latest = candidates[-1]
            starts_another = name and latest.name and (call_id or _is_whole(latest))
            if not starts_another:
                latest.id = latest.id or call_id
                return latest
        self._calls.append(_Call(call_id, index))
        return self._calls[-1]


def _is_whole(call: _Call) -> bool:
    try:
        orjson.loads("".join(call.arguments))
    except orjson.JSONDecodeError:
        return False
    return True


def _usage(usage: dict[str, Any]) -> Usage:
    return Usage(
        input=int(usage.get("prompt_tokens") or 0),
        output=int(usage.get("completion_tokens") or 0),
        cached=int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
    )
