"""Joining the fragments in which Chat Completions streams tool calls."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from anyy.conversation.entries import ToolCall


@dataclass
class PartialCall:
    id: str
    index: int | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra_content: Any = None  # Gemini's thought signature

    def whole(self) -> ToolCall:
        return ToolCall(self.id, self.name, "".join(self.arguments) or "{}")


def add_fragment(calls: list[PartialCall], fragment: dict[str, Any]) -> str:
    """Returns the piece of arguments that it held."""
    function = fragment.get("function") or {}
    name = str(function.get("name") or "")
    call = _call_for(calls, str(fragment.get("id") or ""), fragment.get("index"), name)
    call.name = call.name or name
    call.extra_content = fragment.get("extra_content") or call.extra_content
    arguments = function.get("arguments") or ""
    call.arguments.append(
        arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()
    )
    return call.arguments[-1]


def _call_for(calls: list[PartialCall], call_id: str, index: int | None, name: str) -> PartialCall:
    """Servers omit, reuse and repeat both ids and indexes, and may send the name late."""
    candidates = [call for call in calls if index is None or call.index == index]
    for call in candidates:
        if call_id and call.id == call_id:
            return call
    if candidates:
        latest = candidates[-1]
        starts_another = name and latest.name and (call_id or _is_whole(latest))
        if not starts_another:
            latest.id = latest.id or call_id
            return latest
    calls.append(PartialCall(call_id, index))
    return calls[-1]


def _is_whole(call: PartialCall) -> bool:
    try:
        orjson.loads("".join(call.arguments))
    except orjson.JSONDecodeError:
        return False
    return True
