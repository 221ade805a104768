"""`find_tools`: when there are too many tools to send, the model loads those that it needs."""

import math
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, NamedTuple

from msgspec.structs import replace

from anyy.conversation.errors import Failed
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.state import ToolChoice
from anyy.tools.context import ToolContext
from anyy.tools.tool import Output, Tool, tool

NAME = "find_tools"
SENT_AT_FIRST = 30
LOADED_AT_ONCE = 5
MAX_LOADED = 100  # with the built-in tools, under the 128 that providers take
INDEX_CHARACTERS = 3_000
GIST_CHARACTERS = 200
NAME_WEIGHT = 3

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")


class Inventory(NamedTuple):
    """All the tools that a session may call."""

    built_in: list[ToolSpec]
    outside: dict[str, list[ToolSpec]]  # by plugin or server
    problems: list[str]  # of servers whose tools are not known

    @property
    def outside_specs(self) -> list[ToolSpec]:
        return [spec for specs in self.outside.values() for spec in specs]


def specs_to_send(inventory: Inventory, loaded: Iterable[str], finder: ToolSpec) -> list[ToolSpec]:
    """A server that is down also brings `find_tools`, so that its tools can be had later."""
    outside, notes = inventory.outside_specs, list(inventory.problems)
    if outside and len(inventory.built_in) + len(outside) + bool(notes) > SENT_AT_FIRST:
        wanted = set(loaded)
        outside = [spec for spec in outside if spec.name in wanted]
        notes.insert(0, _index(inventory))
    described = replace(finder, description="\n".join([finder.description, *notes]))
    return [*inventory.built_in, *outside, *([described] if notes else [])]


def finder(inventory_of: Callable[[ToolChoice, str], Awaitable[Inventory]]) -> Tool:
    @tool(asks_first=False, resumable=True)
    async def find_tools(
        context: ToolContext, query: Annotated[str, "Keywords, or the tools' exact names."]
    ) -> Output:
        """Search the tools that you were not sent. The best matches are loaded for you to call."""
        scene = context.scene
        inventory, loaded = await inventory_of(scene.tools, scene.session_id), scene.tools.loaded
        found = best_matches(query, inventory.outside_specs)
        if len({*loaded, *(spec.name for spec in found)}) > MAX_LOADED:
            raise Failed(f"A session can load {MAX_LOADED} tools. Go on in a new session.")
        lines = [f"- {spec.name}: {spec.description[:GIST_CHARACTERS]}" for spec in found]
        heading = "These tools are now loaded:" if found else "No tool matches. Try other words."
        return Output(
            "\n".join([heading, *lines, *inventory.problems]),
            loaded=tuple(spec.name for spec in found),
        )

    return find_tools


def best_matches(query: str, specs: list[ToolSpec]) -> list[ToolSpec]:
    """Rare words count for more than common ones, and a name for more than a description."""
    names = set(re.findall(r"[\w-]+", query))
    if named := [spec for spec in specs if spec.name in names]:
        return named[:SENT_AT_FIRST]
    texts = [(_words(spec.name), _words(spec.description)) for spec in specs]
    scores = [0.0] * len(specs)
    for word in _words(query):
        weights = [NAME_WEIGHT * (word in name) + (word in text) for name, text in texts]
        rarity = math.log(1 + len(specs) / (1 + sum(map(bool, weights))))
        scores = [score + weight * rarity for score, weight in zip(scores, weights, strict=True)]
    ranked = sorted(zip(scores, specs, strict=True), key=lambda pair: -pair[0])
    return [spec for score, spec in ranked[:LOADED_AT_ONCE] if score]


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in WORD.findall(text)}


def _index(inventory: Inventory) -> str:
    """Each source, with as many of its tools' names as fit in its share."""
    share, lines = INDEX_CHARACTERS // len(inventory.outside), []
    for source, specs in inventory.outside.items():
        names = ", ".join(spec.name for spec in specs)
        shown = names if len(names) <= share else f"{names[:share].rpartition(' ')[0]} …"
        lines.append(f"{source} has {len(specs)}: {shown}")
    return "\n".join(lines)
