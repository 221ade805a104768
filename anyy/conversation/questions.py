"""What a tool call asks of the user, and what the user grants."""

from typing import Literal

from anyy.conversation.entries import Value
from anyy.conversation.prompt import digest

Scope = Literal["once", "session", "always"]


class Grant(Value, frozen=True):
    kind: Literal["command", "host", "writes", "tool"]
    subject: str  # a command prefix, a host, a folder or a tool's name

    def __str__(self) -> str:
        return {
            "command": f"commands that start with `{self.subject}`",
            "host": f"fetches from {self.subject}",
            "writes": f"writes in {self.subject}",
            "tool": f"calls of {self.subject}",
        }[self.kind]


class Question(Value, frozen=True):
    kind: Literal["clarification", "approval"]
    title: str
    detail: str = ""  # the exact command, diff or arguments
    format: Literal["text", "command", "diff"] = "text"
    grant: Grant | None = None  # what an approval beyond "once" would cover
    occasion: str = ""  # tells apart like questions of one call
    id: str = ""
    call_id: str = ""

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.detail}" if self.detail else self.title

    @property
    def key(self) -> str:
        """An answer holds only for the very text shown: a diff that changed is asked again."""
        return f"{self.occasion}:{digest(self.text)}"


class Answer(Value, frozen=True):
    text: str = ""  # the clarification, or the reason for a denial
    approved: bool = False
    scope: Scope = "once"
