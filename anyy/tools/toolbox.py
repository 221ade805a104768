"""Which tools exist, which a session is offered, and running one call."""

import importlib
import logging
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

import orjson

from anyy.conversation.entries import ToolCall
from anyy.conversation.errors import AnyyError, Invalid
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.state import ToolChoice
from anyy.conversation.validation import suggestion
from anyy.profile.profile import Profile
from anyy.tools import builtin, output, permissions
from anyy.tools.context import ToolContext
from anyy.tools.tool import Output, Tool

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._tools: dict[str, Tool] = {}
        self.on_reload: list[Callable[[], None]] = []
        for found in pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}."):
            members = vars(importlib.import_module(found.name)).values()
            self.add(*(member for member in members if isinstance(member, Tool)))

    def add(self, *tools: Tool) -> None:
        self._tools |= {each.spec.name: each for each in tools}

    def find(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._tools:
                raise Invalid(f"There is no tool {name[:80]!r}. {suggestion(name, self._tools)}")

    def reload(self) -> None:
        """Raise if the profile's tool settings cannot be used."""
        for refresh in self.on_reload:
            refresh()
        self.check(self._profile.settings.tools.enabled or ())

    async def close(self) -> None:
        """Call this once no session runs."""

    async def offer(self, choice: ToolChoice) -> tuple[ToolSpec, ...]:
        settings = self._profile.settings
        names = settings.tools.enabled if choice.names is None else choice.names
        return tuple(
            each.spec
            for name, each in sorted(self._tools.items())
            if (names is None or name in names) and each.is_offered(settings)
        )

    async def run(self, call: ToolCall, context: ToolContext) -> Output:
        """Whatever goes wrong comes back as an error for the model to read."""
        try:
            result = await self._run(call, context)
        except AnyyError as error:
            result = Output(str(error), is_error=True)
        except Exception as error:
            log.exception("Tool %r failed", call.name)
            result = Output(f"{type(error).__name__}: {error}", is_error=True)
        return await output.for_history(result, context)

    async def _run(self, call: ToolCall, context: ToolContext) -> Output:
        offered = context.scene.offered
        found = self.find(call.name) if call.name in offered else None
        if found is None:
            raise Invalid(f"There is no tool {call.name[:80]!r}. {suggestion(call.name, offered)}")
        arguments = parse_arguments(call)
        if found.asks_first:
            permissions.permit_call(context, call.name, arguments)
        return await found.run(context, arguments)


def parse_arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = orjson.loads(call.arguments.strip() or "{}")
    except orjson.JSONDecodeError as error:
        raise Invalid(f"The arguments are not valid JSON ({error}). Call it again.") from None
    if not isinstance(arguments, dict):
        raise Invalid("The arguments must be a JSON object. Call it again.")
    return arguments
