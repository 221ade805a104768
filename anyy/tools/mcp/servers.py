"""The profile's MCP servers, which all sessions share, and those that clients lend to one."""

import asyncio
from collections.abc import Collection, Mapping

from anyy.profile.profile import Profile
from anyy.profile.settings.mcp import McpServer
from anyy.tools.mcp.server import Server
from anyy.tools.tool import Tool

CLOSE_WITHIN_S = 2


class Servers:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._servers: dict[str, Server] = {}
        self._loans: dict[object, dict[str, list[Server]]] = {}  # by lender, then by session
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

    def lend(self, lender: object, session_id: str, tables: Mapping[str, McpServer]) -> None:
        """Sessions to which one lender gives the same table share that server."""
        before = self._all_from(lender)

        def server_for(name: str, settings: McpServer) -> Server:
            same = (each for each in before if (each.name, each.settings) == (name, settings))
            fresh = Server(name, settings, self._profile, self._lives, is_lent=True)
            return next(same, fresh)

        self._loans.setdefault(lender, {})[session_id] = [
            server_for(name, settings) for name, settings in tables.items() if settings.enabled
        ]
        for server in before - self._all_from(lender):
            server.stop()

    def take_back(self, lender: object) -> None:
        for server in self._all_from(lender):
            server.stop()
        self._loans.pop(lender, None)

    def lent_to(self, session_id: str) -> list[Server]:
        """Without those whose name the profile uses."""
        lent = (server for loans in self._loans.values() for server in loans.get(session_id, ()))
        return list({each.name: each for each in lent if each.name not in self._servers}.values())

    def _all_from(self, lender: object) -> set[Server]:
        return {server for lent in self._loans.get(lender, {}).values() for server in lent}

    def find(self, tool_name: str, session_id: str = "") -> Tool | None:
        own = (self._servers[name] for name in sorted(self._servers))
        for server in (*own, *self.lent_to(session_id)):
            if found := server.tools.get(tool_name):
                return found
        return None

    def behind(self, tool_names: Collection[str] | None, session_id: str = "") -> list[Server]:
        """Those that may have one of these tools. None stands for all tools."""
        return [
            server
            for server in self.current() + self.lent_to(session_id)
            if tool_names is None or any(name.startswith(server.prefix) for name in tool_names)
        ]

    async def prepared(
        self, tool_names: Collection[str] | None = None, session_id: str = ""
    ) -> list[Server]:
        if servers := self.behind(tool_names, session_id):
            await asyncio.gather(*(server.prepare() for server in servers))
        return servers

    async def close(self) -> None:
        for lender in list(self._loans):
            self.take_back(lender)
        while self._servers:
            self._servers.popitem()[1].stop()
        if self._lives:
            await asyncio.wait(self._lives, timeout=CLOSE_WITHIN_S)
