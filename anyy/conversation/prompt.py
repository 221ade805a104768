"""A session's system prompt and tool list, which stay byte-stable for providers' caches."""

import hashlib
from collections import deque
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from anyy.conversation.entries import Value
from anyy.conversation.tokens import estimate

Sections = dict[str, str]


class ToolSpec(Value, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class Prompt(msgspec.Struct, frozen=True, dict=True):
    soul: str
    sections: Sections = {}  # memory, project instructions and the like, by title
    tools: tuple[ToolSpec, ...] = ()

    def __hash__(self) -> int:
        return hash(self.hash)

    @cached_property
    def system(self) -> str:
        parts = [f"# {title}\n{text}" for title, text in self.sections.items()]
        return "\n\n".join([self.soul, *parts])

    @cached_property
    def encoded(self) -> bytes:
        return msgspec.json.encode(self)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.encoded).hexdigest()[:32]

    @cached_property
    def tool_tokens(self) -> int:
        return estimate(msgspec.json.encode(self.tools).decode()) if self.tools else 0

    def tokens(self, *, with_tools: bool) -> int:
        return estimate(self.system) + (self.tool_tokens if with_tools else 0)


_recent: deque[Prompt] = deque(maxlen=8)


def shared(prompt: Prompt) -> Prompt:
    """An equal prompt that has been encoded and hashed already, if there is one."""
    for known in tuple(_recent):
        if known == prompt:
            return known
    _recent.append(prompt)
    return prompt


@lru_cache(maxsize=64)
def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def digests(sections: Sections) -> dict[str, str]:
    return {title: digest(text) for title, text in sections.items()}


def changes(known: dict[str, str], sections: Sections) -> list[str]:
    """Tell the model how the sections differ from the ones that it last saw."""
    changed = [
        f"“{title}” now reads:\n{text}"
        for title, text in sections.items()
        if known.get(title) != digest(text)
    ]
    return changed + [f"“{title}” is now empty." for title in known if title not in sections]


def clock_note(now: float) -> str:
    return datetime.fromtimestamp(now).astimezone().strftime("It is %A, %Y-%m-%d, %H:%M %Z.")


def preamble(notes: list[str]) -> str:
    return "<context>\n" + "\n\n".join(notes) + "\n</context>\n\n" if notes else ""
