"""What the actors hand to a model, and what they hear while it answers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from anyy.conversation.context import Context
from anyy.conversation.entries import Effort
from anyy.conversation.prompt import Prompt
from anyy.conversation.replies import Reply


@dataclass(slots=True)
class Request:
    session_id: str
    prompt: Prompt
    context: Context
    effort: Effort | None = None
    withheld: Mapping[str, Collection[int]] = field(default_factory=dict)  # see SessionState
    on_lost: Callable[[Reply], None] = lambda _reply: None  # a call that was billed, and is no use

    def tokens(self, *, with_tools: bool) -> int:
        return self.context.tokens(self.prompt.tokens(with_tools=with_tools))


class Abilities(NamedTuple):
    window: int
    calls_tools: bool


class Sink(Protocol):
    def text(self, text: str, /) -> None: ...

    def thinking(self, text: str, /) -> None: ...

    def reset(self) -> None:
        """Withdraw what was streamed."""

    def progress(self, text: str, /) -> None:
        """Say what the user is waiting for, such as a download."""


class Unheard:
    """The sink of a model call that clients do not watch."""

    def text(self, text: str) -> None: ...

    def thinking(self, text: str) -> None: ...

    def reset(self) -> None: ...

    def progress(self, text: str) -> None: ...
