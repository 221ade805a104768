"""The profile's MCP servers, which all sessions share."""

import asyncio
from collections.abc import Collection

from anyy.profile.profile import Profile
from anyy.tools.mcp.server import Server
from anyy.tools.tool import Tool

CLOSE_WITHIN_S = 2


class Servers:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._servers: dict[str, Server] = {}
        self._lives: set[asyncio.Task[None]] = set()

    def current(self) -> list[Server]:
        """Follows the settings: a server whose table or keys changed is stopped and replaced."""
        configured = self._profile.settings.mcp
        for name, server in list(self._servers.items()):
            if name not in configured or not server.follow(configured[name]):
                self._servers.pop(name).stop()
        for name, settings in configured.items():
            if settings.enabled and name not in self._servers:
                self._servers[name] = Server(name, settings, self._profile, self._lives)
        return [self._servers[name] for name in sorted(self._servers)]

    def find(self, tool_name: str) -> Tool | None:
        for name in sorted(self._servers):
            if found := self._servers[name].tools.get(tool_name):
                return found
        return None

    def behind(self, tool_names: Collection[str] | None) -> list[Server]:
        """Those that may have one of these tools. None stands for all tools."""
        return [
            server
            for server in self.current()
            if tool_names is None or any(name.startswith(server.prefix) for name in tool_names)
        ]

    async def prepared(self, tool_names: Collection[str] | None = None) -> list[Server]:
        if servers := self.behind(tool_names):
            await asyncio.gather(*(server.prepare() for server in servers))
        return servers

    async def close(self) -> None:
        while self._servers:
            self._servers.popitem()[1].stop()
        if self._lives:
            await asyncio.wait(self._lives, timeout=CLOSE_WITHIN_S)
