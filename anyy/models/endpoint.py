"""One model at its provider, and what is known about it."""

import math
from dataclasses import dataclass, field
from typing import Literal

from anyy.conversation.entries import Effort
from anyy.models.providers import Provider

# The parts of a request that it can do without. An effort stands for asking for that effort.
Extra = Literal["tools", "replay", "summaries", "caching", "usage"] | Effort


@dataclass(frozen=True, slots=True)
class Facts:
    """What a server says of a model. None is for what it does not say."""

    window: int | None = None
    max_output: int | None = None
    calls_tools: bool | None = None
    reasons: bool | None = None
    thinking_types: frozenset[str] | None = None  # the values that Anthropic's `thinking` takes
    truncates: bool = False  # it cuts a request that is too long, and reports no error
    renders: bool = False  # it can be asked what it would keep of a request


@dataclass(slots=True)
class Endpoint:
    name: str  # PROVIDER/MODEL
    provider: Provider
    model: str
    facts: Facts
    window: int
    omitted: set[Extra] = field(default_factory=set)  # what it lacks, or has refused
    good_until: float = math.inf  # on the monotonic clock

    @property
    def calls_tools(self) -> bool:
        return "tools" not in self.omitted

    def effort(self, wanted: Effort | None) -> Effort | None:
        return None if wanted in self.omitted else wanted
