"""What a model call comes to: a reply or an error."""

import re
from collections.abc import Callable, Container
from typing import Any, Literal

from msgspec.structs import replace

from anyy.conversation.entries import ToolCall, Usage, Value
from anyy.conversation.tokens import estimate

# The shape that every provider accepts in a history.
PORTABLE_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")

ErrorKind = Literal["transient", "key", "quota", "request", "overflow", "setup"]


class Reply(Value, frozen=True):
    text: str = ""
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    replay: Any = None
    cut: bool = False  # by the output cap
    model: str = ""

    def counted(self, request_tokens: int) -> "Reply":
        """Estimate the usage that a server did not report, so that budgets hold there too."""
        if self.usage:
            return self
        written = [self.text, self.thinking, *(call.arguments for call in self.calls)]
        return replace(self, usage=Usage(request_tokens, sum(map(estimate, written))))


class ModelError(Exception):
    def __init__(
        self,
        kind: ErrorKind,
        message: str,
        *,
        retry_after: float | None = None,
        window: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.window = window  # when an overflow error names it


def with_portable_ids(
    calls: tuple[ToolCall, ...], used: Container[str], new_id: Callable[[], str]
) -> tuple[ToolCall, ...]:
    """Replace ids that are missing, repeated or in a shape that another provider refuses."""
    result: dict[str, ToolCall] = {}
    for call in calls:
        is_good = PORTABLE_CALL_ID.fullmatch(call.id) and not (call.id in used or call.id in result)
        call_id = call.id if is_good else f"call_{new_id()}"
        result[call_id] = ToolCall(call_id, call.name, call.arguments)
    return tuple(result.values())
