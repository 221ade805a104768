"""The OpenAI Responses wire API, with nothing stored at the provider."""

from typing import Any

import msgspec
import orjson

from anyy.conversation.entries import Entry, ToolCall, Usage
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.replies import ModelError, Reply
from anyy.models import decoding, encoding, errors
from anyy.models.decoding import Shape, count
from anyy.models.encoding import Content, Media
from anyy.models.endpoint import Endpoint
from anyy.models.presets import LEVELS
from anyy.models.request import Request, Sink

PATH = "/responses"


def body(endpoint: Endpoint, request: Request, encoded: list[bytes]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "model": endpoint.model,
        "instructions": request.prompt.system(with_tools=endpoint.calls_tools),
        "input": encoding.json_array(encoded),
        "stream": True,
        "store": False,
    }
    if "caching" not in endpoint.omitted:
        fields["prompt_cache_key"] = request.session_id
    if request.prompt.tools and endpoint.calls_tools:
        fields["tools"] = encoding.encoded_tools(request.prompt, _tool)
    if endpoint.facts.reasons is not False and "replay" not in endpoint.omitted:
        fields["include"] = ["reasoning.encrypted_content"]
    effort = endpoint.effort(request.effort)
    reasoning = {"effort": LEVELS[effort]} if effort else {}
    will_reason = effort != "off" and (effort or endpoint.facts.reasons)
    if will_reason and "summaries" not in endpoint.omitted:
        reasoning["summary"] = "auto"
    if reasoning:
        fields["reasoning"] = reasoning
    return fields


def _tool(tool: ToolSpec) -> dict[str, Any]:
    return {"type": "function", **msgspec.structs.asdict(tool), "strict": False}


def encode_entry(entry: Entry, content: Content, _endpoint: Endpoint) -> list[Any]:
    if entry.kind == "assistant":
        return _assistant_items(entry, content)
    text = [{"type": "input_text", "text": content.text}] if content.text else []
    parts = text + [_media_part(each) for each in content.media] if content.media else content.text
    if entry.call_id:
        return [{"type": "function_call_output", "call_id": entry.call_id, "output": parts}]
    return [{"type": "message", "role": "user", "content": parts}]


def _assistant_items(entry: Entry, content: Content) -> list[Any]:
    calls = [
        {
            "type": "function_call",
            "call_id": each.id,
            "name": each.name,
            "arguments": each.arguments,
        }
        for each in map(encoding.replayable, entry.calls)
    ]
    if content.replay:
        return encoding.with_calls(content.replay, "function_call", calls)
    message = {"type": "message", "role": "assistant", "content": content.text}
    return [message, *calls] if content.text else calls


def _media_part(media: Media) -> dict[str, Any]:
    if media.is_image:
        return {"type": "input_image", "image_url": media.url, "detail": "auto"}
    return {"type": "input_file", "filename": media.name, "file_data": media.url}


class _Response(Shape):
    status: str | None = None
    usage: dict[str, Any] | None = None
    incomplete_details: dict[str, Any] | None = None
    error: Any = None


class _Event(Shape):
    type: str = "error"  # a bare {"error": ...} has none
    delta: Any = None
    item: dict[str, Any] | None = None
    response: _Response | None = None


_decode = msgspec.json.Decoder(_Event).decode


class Decoder(decoding.Decoder):
    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._items: list[dict[str, Any]] = []
        self._response: _Response | None = None

    def _read(self, events: list[bytes], text: list[str], thinking: list[str]) -> None:
        for data in events:
            event = _decode(data)
            match event.type:
                case "response.output_text.delta" | "response.refusal.delta":
                    text.append(event.delta)
                case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                    thinking.append(event.delta)
                case "response.function_call_arguments.delta":
                    self._note_arguments(str(event.delta))
                case "response.reasoning_summary_part.added" if thinking or self._thinking:
                    thinking.append("\n\n")
                case "response.output_item.added" if (event.item or {}).get("type") == "message":
                    text += ["\n\n"] if text or self._text else []
                case "response.output_item.done" if event.item:
                    self._items.append(event.item)
                case "response.completed" | "response.incomplete":
                    self._response, self.is_done = event.response, True
                    break
                case "response.failed":
                    raise errors.from_event((event.response and event.response.error) or "")
                case "error":
                    raise errors.from_event(orjson.loads(data))

    def _reported(self) -> Usage | None:
        return _usage(self._response.usage) if self._response and self._response.usage else None

    def _reply(self, text: str, thinking: str) -> Reply | None:
        if self._response is None:
            return None
        reason = (self._response.incomplete_details or {}).get("reason")
        if reason == "content_filter":
            raise ModelError("request", decoding.FILTERED)
        must_replay = any(item["type"] == "reasoning" or item.get("phase") for item in self._items)
        return Reply(
            text=text,
            thinking=thinking,
            calls=tuple(_call(item) for item in self._items if item["type"] == "function_call"),
            usage=self._reported(),
            replay=[_to_replay(item) for item in self._items] if must_replay else None,
            cut=bool(reason) or self._response.status == "incomplete",
        )


def _call(item: dict[str, Any]) -> ToolCall:
    call_id, arguments = item.get("call_id") or "", item.get("arguments") or "{}"
    return msgspec.convert({"id": call_id, "name": item["name"], "arguments": arguments}, ToolCall)


def _to_replay(item: dict[str, Any]) -> dict[str, Any]:
    """The entry holds the calls, so only their places and item ids are kept."""
    if item["type"] == "function_call":
        return {key: item[key] for key in ("type", "id") if key in item}
    return item


def _usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("input_tokens_details")
    return Usage(
        input=count(usage, "input_tokens"),
        output=count(usage, "output_tokens"),
        cached=count(details, "cached_tokens"),
        cache_written=count(details, "cache_write_tokens"),
    )
