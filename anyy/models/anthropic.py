"""The Anthropic Messages wire API."""

from itertools import pairwise
from typing import Any

import msgspec
import orjson

from anyy.conversation.entries import Effort, Entry, ToolCall, Usage
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.replies import ModelError, Reply
from anyy.models import decoding, encoding, errors
from anyy.models.decoding import Shape, count
from anyy.models.encoding import Content, Media
from anyy.models.endpoint import Endpoint
from anyy.models.request import Request, Sink

PATH = "/messages"

CACHED = {"cache_control": {"type": "ephemeral"}}
MAX_OUTPUT = 64_000
USUAL_OUTPUT = 32_000  # for a model whose own limit is unknown
MIN_BUDGET = 1_024
BUDGETS: dict[Effort, int] = {"low": 2_048, "medium": 8_192, "high": 24_576}


def body(endpoint: Endpoint, request: Request, encoded: list[bytes]) -> dict[str, Any]:
    cached = {} if "caching" in endpoint.omitted else CACHED
    max_tokens = min(endpoint.facts.max_output or USUAL_OUTPUT, MAX_OUTPUT, endpoint.window // 4)
    fields: dict[str, Any] = {
        "model": endpoint.model,
        "max_tokens": max_tokens,
        "messages": _messages(request.context.entries, encoded),
        "stream": True,
        **cached,
    }
    if (system := request.prompt.system(with_tools=endpoint.calls_tools)).strip():
        # A cache mark of its own lets sessions share the system prompt and the tools.
        fields["system"] = [{"type": "text", "text": system, **cached}]
    if request.prompt.tools and endpoint.calls_tools:
        fields["tools"] = encoding.encoded_tools(request.prompt, _tool)
    if effort := endpoint.effort(request.effort):
        fields |= _thinking(endpoint, request, effort, max_tokens)
    return fields


def _tool(tool: ToolSpec) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def encode_entry(entry: Entry, content: Content, _endpoint: Endpoint) -> list[Any]:
    role = "assistant" if entry.kind == "assistant" else "user"
    return [{"role": role, "content": _blocks(entry, content)}]


def _blocks(entry: Entry, content: Content) -> list[Any]:
    blocks = [{"type": "text", "text": content.text}] if content.text else []
    if entry.kind == "assistant":
        calls = [_tool_use(encoding.replayable(call)) for call in entry.calls]
        if content.replay:
            return encoding.with_calls(content.replay, "tool_use", calls)
        return [*blocks, *calls]
    blocks += map(_media_block, content.media)
    if entry.call_id:
        result = {"type": "tool_result", "tool_use_id": entry.call_id, "content": blocks}
        return [{**result, "is_error": True} if entry.is_error else result]
    return blocks


def _messages(entries: list[Entry], encoded: list[bytes]) -> encoding.Encoded:
    """Roles alternate, and all of a batch's results stand in the one message after its calls."""
    messages = list(encoded)
    for position, (before, after) in enumerate(pairwise(entries)):
        if (before.kind == "assistant") == (after.kind == "assistant"):
            messages[position] = messages[position].removesuffix(b"]}")
            messages[position + 1] = messages[position + 1].partition(b"[")[2]
    return encoding.json_array(messages)


def _tool_use(call: ToolCall) -> dict[str, Any]:
    arguments = orjson.Fragment(call.arguments)
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _media_block(media: Media) -> dict[str, Any]:
    source = {"type": "base64", "media_type": media.media_type, "data": media.base64}
    return {"type": "image" if media.is_image else "document", "source": source}


def _thinking(
    endpoint: Endpoint, request: Request, effort: Effort, max_tokens: int
) -> dict[str, Any]:
    types = endpoint.facts.thinking_types
    if types is None:
        types = frozenset(["disabled", "adaptive" if "claude" in endpoint.model else "enabled"])
    if effort == "off" and "disabled" in types:
        return {"thinking": {"type": "disabled"}}
    if "adaptive" in types:
        return {
            "thinking": {"type": "adaptive", "display": "summarized"},
            "output_config": {"effort": "low" if effort == "off" else effort},
        }
    budget = min(BUDGETS.get(effort, 0), max_tokens // 2)
    if budget < MIN_BUDGET or _is_in_unsigned_turn(endpoint, request):
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _is_in_unsigned_turn(endpoint: Endpoint, request: Request) -> bool:
    """With a budget, a turn of tool use must open with the model's own signed thinking."""
    opening = None
    for entry in reversed(request.context.entries):
        if entry.kind == "assistant":
            if not entry.calls:
                break
            opening = entry
        elif opening and entry.kind != "tool_result":
            break
    scope = encoding.replay_scope(endpoint, request)
    return opening is not None and not encoding.replay_of(opening, endpoint, scope)


class _Delta(Shape):
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    partial_json: str | None = None
    stop_reason: str | None = None


class _Message(Shape):
    usage: dict[str, Any] | None = None


class _Event(Shape):
    type: str = "error"  # a bare {"error": ...} has none
    index: int = 0
    delta: _Delta | None = None
    content_block: dict[str, Any] | None = None
    message: _Message | None = None
    usage: dict[str, Any] | None = None


_decode = msgspec.json.Decoder(_Event).decode


class Decoder(decoding.Decoder):
    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._blocks: dict[int, dict[str, Any]] = {}
        self._pieces: dict[int, list[str]] = {}
        self._usage: dict[str, Any] = {}
        self._stop_reason: str | None = None

    def _read(self, events: list[bytes], text: list[str], thinking: list[str]) -> None:
        pieces = self._pieces
        for data in events:
            event = _decode(data)
            match event.type:
                case "content_block_delta" if delta := event.delta:
                    if delta.text:
                        text.append(delta.text)
                    elif delta.thinking:
                        thinking.append(delta.thinking)
                    elif delta.partial_json:
                        self._note_arguments(delta.partial_json)
                    elif delta.signature:
                        self._blocks[event.index]["signature"] = delta.signature
                    pieces[event.index].append(
                        delta.text or delta.thinking or delta.partial_json or ""
                    )
                case "content_block_start" if block := event.content_block:
                    said, thought = block.get("text") or "", block.get("thinking") or ""
                    self._blocks[event.index], pieces[event.index] = block, [said + thought]
                    text.append(said)
                    thinking.append(thought)
                case "message_start" if event.message:
                    self._add_usage(event.message.usage)
                case "message_delta" if event.delta:
                    self._stop_reason = event.delta.stop_reason or self._stop_reason
                    self._add_usage(event.usage)
                case "message_stop":
                    self.is_done = True
                    break
                case "error":
                    raise errors.from_event(orjson.loads(data))

    def _add_usage(self, usage: dict[str, Any] | None) -> None:
        self._usage |= {name: value for name, value in (usage or {}).items() if value is not None}

    def _reported(self) -> Usage | None:
        return _usage(self._usage) if self._usage else None

    def _reply(self, text: str, thinking: str) -> Reply | None:
        if not (self.is_done and self._stop_reason):
            return None
        if self._stop_reason == "refusal":
            raise ModelError("request", decoding.FILTERED)
        if self._stop_reason == "model_context_window_exceeded":
            raise ModelError("overflow", "ran out of room in its context window.")
        blocks = [(block, "".join(self._pieces[index])) for index, block in self._blocks.items()]
        is_signed = any(block.get("signature") or block.get("data") for block, _ in blocks)
        return Reply(
            text=text,
            thinking=thinking,
            calls=tuple(_call(*each) for each in blocks if each[0]["type"] == "tool_use"),
            usage=self._reported(),
            replay=[kept for each in blocks if (kept := _to_replay(*each))] if is_signed else None,
            cut=self._stop_reason == "max_tokens",
        )


def _call(block: dict[str, Any], streamed: str) -> ToolCall:
    arguments = streamed or orjson.dumps(block.get("input") or {}).decode()
    return ToolCall(str(block.get("id") or ""), str(block["name"]), arguments)


def _to_replay(block: dict[str, Any], streamed: str) -> dict[str, Any] | None:
    """The entry holds the calls, so only their places are kept. Blank text would be refused."""
    match block["type"]:
        case "thinking":
            return {**block, "thinking": streamed}
        case "redacted_thinking":
            return block
        case "text" if streamed.strip():
            return {"type": "text", "text": streamed}
        case "tool_use":
            return {"type": "tool_use"}
    return None


def _usage(usage: dict[str, Any]) -> Usage:
    cached = count(usage, "cache_read_input_tokens")
    written = count(usage, "cache_creation_input_tokens")
    return Usage(
        input=count(usage, "input_tokens") + cached + written,
        output=count(usage, "output_tokens"),
        cached=cached,
        cache_written=written,
    )
