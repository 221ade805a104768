"""The OpenAI Chat Completions wire API, as its many servers really speak it."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
import orjson

from anyy.conversation.entries import Entry, Usage
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.replies import ModelError, Reply
from anyy.models import decoding, encoding, errors
from anyy.models.call_fragments import PartialCall, add_fragment
from anyy.models.decoding import Shape, count
from anyy.models.encoding import Content, Media
from anyy.models.endpoint import Endpoint
from anyy.models.request import Request, Sink

PATH = "/chat/completions"

# Gemini takes this in place of a signature on a call that another model made.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
BRIDGE = orjson.dumps({"role": "assistant", "content": "I have the results."})


def body(endpoint: Endpoint, request: Request, encoded: list[bytes]) -> dict[str, Any]:
    preset = endpoint.provider.preset
    is_strict = "no_user_after_tool" in preset.quirks
    if is_strict or request.context.has_tool_media:
        encoded = list(_in_valid_order(request.context.entries, encoded, bridged=is_strict))
    instructions = request.prompt.system(with_tools=endpoint.calls_tools)
    system = orjson.dumps({"role": "system", "content": instructions})
    fields: dict[str, Any] = {
        "model": endpoint.model,
        "messages": encoding.json_array([system, *encoded]),
        "stream": True,
    }
    if "no_stream_options" not in preset.quirks and "usage" not in endpoint.omitted:
        fields["stream_options"] = {"include_usage": True}
    if request.prompt.tools and endpoint.calls_tools:
        fields["tools"] = encoding.encoded_tools(request.prompt, _tool)
    if effort := endpoint.effort(request.effort):
        fields |= preset.effort[effort]
    may_cache = "cache_control" in preset.quirks and "caching" not in endpoint.omitted
    if may_cache and endpoint.model.startswith("anthropic/"):
        fields["cache_control"] = {"type": "ephemeral"}
    return fields


def _tool(tool: ToolSpec) -> dict[str, Any]:
    return {"type": "function", "function": msgspec.structs.asdict(tool)}


def encode_entry(entry: Entry, content: Content, endpoint: Endpoint) -> list[Any]:
    if entry.kind == "assistant":
        return [_assistant_message(entry, content, endpoint)]
    media = [_media_part(each) for each in content.media]
    if entry.call_id:
        call_id = _call_id(entry.call_id, endpoint)
        result = {"role": "tool", "tool_call_id": call_id, "content": content.text}
        return [result, {"role": "user", "content": media}] if media else [result]
    text = [{"type": "text", "text": content.text}] if content.text else []
    return [{"role": "user", "content": text + media if media else content.text}]


def _assistant_message(entry: Entry, content: Content, endpoint: Endpoint) -> dict[str, Any]:
    quirks, replay = endpoint.provider.preset.quirks, content.replay or {}
    message: dict[str, Any] = {"role": "assistant", "content": content.text or None}
    if "reasoning_content" in quirks or replay.get("reasoning_content"):
        message["reasoning_content"] = entry.thinking if entry.model == endpoint.name else ""
    if details := replay.get("reasoning_details"):
        message["reasoning_details"] = details
    if not entry.calls:
        return message
    message["tool_calls"] = [
        {
            "id": _call_id(call.id, endpoint),
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments},
        }
        for call in map(encoding.replayable, entry.calls)
    ]
    signatures = replay.get("extra_content") or ([UNSIGNED] if "signed_calls" in quirks else [])
    for call, signature in zip(message["tool_calls"], signatures, strict=False):
        if signature:
            call["extra_content"] = signature
    return message


def _call_id(call_id: str, endpoint: Endpoint) -> str:
    if "short_call_ids" in endpoint.provider.preset.quirks:
        return hashlib.sha256(call_id.encode()).hexdigest()[:9]
    return call_id


def _media_part(media: Media) -> dict[str, Any]:
    if media.is_image:
        return {"type": "image_url", "image_url": {"url": media.url}}
    return {"type": "file", "file": {"filename": media.name, "file_data": media.url}}


def _in_valid_order(entries: list[Entry], encoded: list[bytes], bridged: bool) -> Iterator[bytes]:
    """A tool's image travels in a user message, which may not come between a batch's results."""
    images: list[bytes] = []
    for position, (entry, messages) in enumerate(zip(entries, encoded, strict=True), start=1):
        if entry.kind != "tool_result":
            yield messages
            continue
        result, start, media = messages.partition(b',{"role":"user"')
        yield result
        images += [start[1:] + media] if media else []
        following = entries[position].kind if position < len(entries) else None
        if following != "tool_result":
            if bridged and (images or following not in ("assistant", None)):
                yield BRIDGE
            yield from images
            images = []


class _Delta(Shape):
    content: str | list[Any] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    tool_calls: list[dict[str, Any]] | None = None


class _Choice(Shape):
    delta: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _Chunk(Shape):
    choices: list[_Choice] | None = None
    usage: dict[str, Any] | None = None
    x_groq: dict[str, Any] | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Chunk).decode


class Decoder(decoding.Decoder):
    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._calls: list[PartialCall] = []
        self._details: list[dict[str, Any]] = []
        self._has_reasoning_content = False
        self._usage: dict[str, Any] | None = None
        self._finish_reason: str | None = None

    def _read(self, events: list[bytes], text: list[str], thinking: list[str]) -> None:
        for data in events:
            if data == b"[DONE]":
                self.is_done = True
                break
            chunk = _decode(data)
            if chunk.usage or chunk.error or chunk.x_groq:
                self._read_aside(chunk)
            for choice in chunk.choices or ():
                if delta := choice.delta:
                    if type(piece := delta.content or delta.refusal) is str:
                        text.append(piece)
                    elif piece:
                        _read_parts(piece, text, thinking)
                    if delta.reasoning_content or delta.reasoning or delta.reasoning_details:
                        self._read_reasoning(delta, thinking)
                    for fragment in delta.tool_calls or ():
                        self._note_arguments(add_fragment(self._calls, fragment))
                if reason := choice.finish_reason:
                    if reason in ("error", "abort", "insufficient_system_resource"):
                        raise errors.from_event(choice.error or reason)
                    self._finish_reason = reason

    def _read_aside(self, chunk: _Chunk) -> None:
        groq = chunk.x_groq or {}
        if error := chunk.error or groq.get("error"):
            raise errors.from_event(error)
        self._usage = chunk.usage or groq.get("usage") or self._usage

    def _read_reasoning(self, delta: _Delta, thinking: list[str]) -> None:
        self._has_reasoning_content |= bool(delta.reasoning_content)
        if isinstance(piece := delta.reasoning_content or delta.reasoning, str):
            thinking.append(piece)
        for detail in delta.reasoning_details or ():
            _add_detail(self._details, detail)

    def _reported(self) -> Usage | None:
        return _usage(self._usage) if self._usage else None

    def _reply(self, text: str, thinking: str) -> Reply | None:
        if self._finish_reason is None:
            return None
        if self._finish_reason.startswith("content_filter"):
            raise ModelError("request", decoding.FILTERED)
        return Reply(
            text=text,
            thinking=thinking,
            calls=tuple(call.whole() for call in self._calls),
            usage=self._reported(),
            replay=self._replay(),
            cut=self._finish_reason in ("length", "model_length"),
        )

    def _replay(self) -> dict[str, Any] | None:
        replay: dict[str, Any] = {}
        if self._details:
            replay["reasoning_details"] = self._details
        if self._calls and self._has_reasoning_content:
            replay["reasoning_content"] = True
        if any(call.extra_content for call in self._calls):
            replay["extra_content"] = [call.extra_content for call in self._calls]
        return replay or None


def _read_parts(parts: Any, text: list[str], thinking: list[str]) -> None:
    """Mistral's reasoning models send typed parts in place of a string."""
    for part in parts:
        text.append(part.get("text", ""))
        thinking.extend(inner.get("text", "") for inner in part.get("thinking", ()))


def _add_detail(details: list[dict[str, Any]], fragment: dict[str, Any]) -> None:
    """OpenRouter streams a block of reasoning in fragments, and wants it back whole."""
    key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(fragment.get("type", ""))
    last = details[-1] if details else {}
    is_same = all(last.get(name) == fragment.get(name) for name in ("type", "index"))
    if key and is_same and not last.get("signature"):
        joined = (last.get(key) or "") + (fragment.get(key) or "")
        last |= {name: value for name, value in fragment.items() if value} | {key: joined}
    else:
        details.append(fragment)


def _usage(usage: dict[str, Any]) -> Usage:
    prompt, details = count(usage, "prompt_tokens"), usage.get("prompt_tokens_details")
    cost = usage.get("cost")
    return Usage(
        input=prompt,
        # Gemini and xAI count reasoning in the total alone.
        output=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),
        cached=count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
        cache_written=count(details, "cache_write_tokens"),
        cost=float(cost) if isinstance(cost, int | float) and cost >= 0 else None,
    )
