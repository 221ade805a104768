"""Everything that one step of a session writes, which is committed whole or not at all."""

from datetime import date
from typing import Any, Literal

import msgspec

from anyy.conversation.entries import Attachment, Entry, Usage, Value
from anyy.conversation.prompt import Prompt
from anyy.conversation.queues import Input
from anyy.conversation.state import Run


class Submission(Value, frozen=True):
    input: Input
    state: Literal["waiting", "selected", "removed"]
    run_id: str | None = None


def day_of(moment: float) -> str:
    """The local day that spending at that moment counts towards."""
    return date.fromtimestamp(moment).isoformat()


class Spending(Value, frozen=True):
    day: str
    model: str
    account: str
    usage: Usage


class Change(msgspec.Struct):
    state_changed: bool = False
    entries: list[Entry] = []
    submissions: dict[str, Submission] = {}
    runs: list[Run] = []
    spending: list[Spending] = []
    labels: dict[int, str | None] = {}
    keys: dict[str, Any] = {}  # first results, by idempotency key
    prompt: Prompt | None = None
    admitted: tuple[Attachment, ...] = ()  # must be in `objects/` when this commits
    moved_to: tuple[int | None] | None = None  # the head, if it jumped before `entries`
    decided: list[str] = []  # the submissions that now have a result

    @property
    def is_empty(self) -> bool:
        return not (self.state_changed or self.labels or self.keys)
