"""A session's system prompt and tool list, which stay byte-stable for providers' caches."""

import hashlib
from collections import deque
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


class Prompt(msgspec.Struct, frozen=True, dict=True, omit_defaults=True):
    """Defaults are left out, so that a field added later keeps the hashes of stored prompts."""

    soul: str
    sections: Sections = {}  # memory, project instructions and the like, by title
    tools: tuple[ToolSpec, ...] = ()
    tool_guide: str = ""

    def __hash__(self) -> int:
        return hash(self.hash)

    def system(self, *, with_tools: bool) -> str:
        return self._with_guide if with_tools and self.tool_guide else self._without_guide

    @cached_property
    def _without_guide(self) -> str:
        parts = [f"# {title}\n{text}" for title, text in self.sections.items()]
        return "\n\n".join([self.soul, *parts])

    @cached_property
    def _with_guide(self) -> str:
        return f"{self._without_guide}\n\n{self.tool_guide}"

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
        system_tokens = estimate(self.system(with_tools=with_tools))
        return system_tokens + (self.tool_tokens if with_tools else 0)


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
