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
from anyy.tools import builtin, finding, output, permissions, plugins, secrets
from anyy.tools.codemode import tool as codemode
from anyy.tools.context import Scene, ToolContext
from anyy.tools.mcp.servers import Servers
from anyy.tools.tool import Output, Tool, tools_in

log = logging.getLogger(__name__)


class Toolbox:
    """Where names collide, a built-in tool wins over a plugin's, and that over a server's."""

    def __init__(self, profile: Profile) -> None:
        self.servers = Servers(profile)
        self.on_reload: list[Callable[[], None]] = []
        self._profile = profile
        self._plugins = plugins.load(profile)
        self._finder = finding.finder(self._inventory)
        self._codemode = codemode.runner(self)
        self._built_in: dict[str, Tool] = {}
        self._by_name = {each.spec.name: each for _, each in reversed(self._plugins)}
        self._by_name |= {finding.NAME: self._finder, codemode.NAME: self._codemode}
        for found in pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}."):
            self.add(*tools_in(importlib.import_module(found.name)))

    def add(self, *tools: Tool) -> None:
        for each in tools:
            self._built_in[each.spec.name] = self._by_name[each.spec.name] = each

    def find(self, name: str, session_id: str = "") -> Tool | None:
        return self._by_name.get(name) or self.servers.find(name, session_id)

    def runs_together(self, name: str, session_id: str) -> bool:
        found = self.find(name, session_id)
        return found is not None and found.together

    def is_resumable(self, name: str) -> bool:
        found = self.find(name)
        return found is not None and found.resumable

    def check(self, names: Iterable[str]) -> None:
        """A server that has not listed its tools yet gets the benefit of the doubt."""
        for name in names:
            servers = self.servers.behind([name])
            if not self.find(name) and all(server.tools for server in servers):
                known = [*self._by_name, *(each for server in servers for each in server.tools)]
                raise Invalid(f"There is no tool {name[:80]!r}. {suggestion(name, known)}")

    def reload(self) -> None:
        """Raise if the profile's tool settings cannot be used."""
        for refresh in self.on_reload:
            refresh()
        for server in self.servers.current():
            server.reload()
        self.check(self._profile.settings.tools.enabled or ())

    async def close(self) -> None:
        """Call this once no session runs."""
        await self.servers.close()

    async def offer(self, choice: ToolChoice, session_id: str = "") -> tuple[ToolSpec, ...]:
        specs = finding.specs_to_send(
            await self._inventory(choice, session_id), choice.loaded, self._finder.spec
        )
        mode = choice.codemode or self._profile.settings.tools.codemode
        if mode != "off" and (specs or codemode.NAME in (self._names(choice) or ())):
            specs = codemode.specs_to_send(mode, specs, self._codemode.spec)
        return tuple(specs)

    async def callable_from_code(self, scene: Scene) -> list[ToolSpec]:
        inventory = await self._inventory(scene.tools, scene.session_id)
        return [*inventory.outside_specs, *inventory.built_in, self._finder.spec]

    def _names(self, choice: ToolChoice) -> tuple[str, ...] | None:
        return self._profile.settings.tools.enabled if choice.names is None else choice.names

    async def _inventory(self, choice: ToolChoice, session_id: str) -> finding.Inventory:
        names = self._names(choice)

        def is_chosen(each: Tool) -> bool:
            is_named = names is None or each.spec.name in names
            return is_named and each.is_offered(self._profile)

        servers = await self.servers.prepared(names, session_id)
        served = [(server.name, each) for server in servers for each in server.tools.values()]
        outside: dict[str, list[ToolSpec]] = {}
        for source, each in self._unshadowed([*self._plugins, *served], session_id):
            if is_chosen(each):
                outside.setdefault(source, []).append(each.spec)
        return finding.Inventory(
            [each.spec for _, each in sorted(self._built_in.items()) if is_chosen(each)],
            outside,
            [server.problem for server in servers if server.problem and not server.tools],
        )

    def _unshadowed(self, tools: list[tuple[str, Tool]], session_id: str) -> list[tuple[str, Tool]]:
        kept, hidden = [], []
        for source, each in tools:
            if self.find(each.spec.name, session_id) is each:
                kept.append((source, each))
            else:
                hidden.append(f"`{each.spec.name}` of {source}")
        self._profile.problems.pop("tool names", None)
        if hidden:
            self._profile.problems["tool names"] = (
                f"Left out, since another tool has the name: {', '.join(hidden)}. "
                "Rename the server, or the plugin's tool."
            )
        return kept

    async def run(self, call: ToolCall, context: ToolContext) -> Output:
        return await output.for_history(await self.attempt(call, context), context)

    async def attempt(self, call: ToolCall, context: ToolContext) -> Output:
        """The result, neither cut nor redacted. Whatever goes wrong is an error for the model."""
        try:
            found = await self._offered(call.name, context.scene)
            arguments = parse_arguments(call)
            if found.asks_first:
                permissions.permit_call(context, call.name, arguments)
            return await found.run(context, arguments)
        except AnyyError as error:
            return Output(str(error), is_error=True)
        except Exception as error:
            log.error("Tool %r failed\n%s", call.name, secrets.redacted_traceback(self._profile))
            return Output(f"{type(error).__name__}: {error}", is_error=True)

    async def _offered(self, name: str, scene: Scene) -> Tool:
        if name not in (offered := scene.offered):
            hint = f" Or load it with `{finding.NAME}`." if finding.NAME in offered else ""
            raise Invalid(f"There is no tool {name[:80]!r}. {suggestion(name, offered)}{hint}")
        if name not in self._by_name:
            for server in self.servers.behind([name], scene.session_id):
                if not server.tools:  # the session's prompt is older than this gateway
                    await server.connect()
        if found := self.find(name, scene.session_id):
            return found
        raise Invalid(f"The tool {name} was removed after this session began.")


def parse_arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = orjson.loads(call.arguments.strip() or "{}")
    except orjson.JSONDecodeError as error:
        raise Invalid(f"The arguments are not valid JSON ({error}). Call it again.") from None
    if not isinstance(arguments, dict):
        raise Invalid("The arguments must be a JSON object. Call it again.")
    return arguments
