"""One configured server: started when first needed, and again after it has failed."""

import asyncio
import importlib
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from anyy.conversation.errors import Failed
from anyy.profile import key_file, mcp_variables
from anyy.profile.profile import Profile
from anyy.profile.settings.mcp import McpServer
from anyy.tools import secrets
from anyy.tools.context import ToolContext
from anyy.tools.mcp import shapes
from anyy.tools.mcp.errors import Forgotten, Lost
from anyy.tools.tool import Output, Tool

if TYPE_CHECKING:
    from mcp import types

    from anyy.tools.mcp.connection import Connection

RETRY_AFTER_S = 30
LAST_WORDS_CHARACTERS = 600


class Server:
    def __init__(
        self,
        name: str,
        settings: McpServer,
        profile: Profile,
        lives: set[asyncio.Task[None]],
        *,
        is_lent: bool = False,
    ) -> None:
        self.name = name
        self.settings = settings
        self.prefix = shapes.tool_name(name, "")
        self.tools: dict[str, Tool] = {}  # as last listed; they stay while it is down
        self._profile = profile
        self._is_lent = is_lent
        self._problems = {} if is_lent else profile.problems  # which all sessions show
        self._lives = lives  # holds each task until its processes are gone
        self._life: asyncio.Task[None] | None = None
        self._connection: Connection | None = None
        self._variables: dict[str, str | None] = {}
        self._secrets: set[str] = set()
        self._listed = asyncio.Event()  # set once a listing has ended, well or not
        self._news = asyncio.Event()
        self._listing_limit_s = settings.timeout_s
        self._wait_until: float | None = None
        self._failed_at = 0.0

    @property
    def problem(self) -> str | None:
        return self._problems.get(f"mcp.{self.name}")

    def follow(self, settings: McpServer) -> bool:
        """Take on new time limits. False if other settings or its keys changed too."""
        self.settings = replace(
            self.settings, timeout_s=settings.timeout_s, start_wait_s=settings.start_wait_s
        )
        return settings == self.settings and all(
            self._profile.key(name) == value for name, value in self._variables.items()
        )

    async def prepare(self) -> None:
        """Learn its tools. All sessions share one wait, so a hung server costs it only once."""
        now = time.monotonic()
        if self._wait_until is None:
            self._wait_until = now + self.settings.start_wait_s
            self._listed.clear()
            self._news.set()
            self._start()
        elif self.problem and now - self._failed_at > RETRY_AFTER_S:
            self._start()
        if not self._listed.is_set() and now <= self._wait_until:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._listed.wait(), self._wait_until - now)
            if not (self._listed.is_set() or self.tools):
                self._report(f"MCP server {self.name} is still starting.")

    def reload(self) -> None:
        """The next `prepare` lists its tools again, and waits for that."""
        self._wait_until = None

    async def connect(self) -> "Connection":
        if self._connection is None:
            self._start()
            await self._listed.wait()
        if self._connection is None:
            raise Failed(self.problem or f"MCP server {self.name} was stopped.")
        return self._connection

    def stop(self, problem: str | None = None) -> None:
        life, self._life, self._connection = self._life, None, None
        if life and life is not asyncio.current_task():
            life.cancel()
        self._failed_at = time.monotonic()
        self._report(problem)
        self._listed.set()

    def _start(self) -> None:
        if self._life is None:
            self._listed.clear()
            self._life = asyncio.create_task(self._live())
            self._lives.add(self._life)
            self._life.add_done_callback(self._lives.discard)

    async def _live(self) -> None:
        connection = None
        self._listing_limit_s = self.settings.timeout_s
        try:
            settings = self._expanded()
            sdk = await asyncio.to_thread(importlib.import_module, "anyy.tools.mcp.connection")
            connection = sdk.Connection(settings, self._profile.paths.workspace, self._news.set)
            async with asyncio.timeout(settings.timeout_s) as limit, connection.opened():
                while True:
                    self._news.clear()
                    self._adopt(await connection.list_tools(), connection)
                    limit.reschedule(None)
                    await self._news.wait()
                    limit.reschedule(asyncio.get_running_loop().time() + self._listing_limit_s)
        except Exception as error:
            if self._life is asyncio.current_task():
                if isinstance(error, TimeoutError):
                    cause = f"it did not answer within {self._listing_limit_s:g} s."
                else:
                    cause = connection.explain(error) if connection else str(error)
                self.stop(self._failure(cause, connection))

    def _expanded(self) -> McpServer:
        def value_of(name: str) -> str | None:
            return self._variables.setdefault(name, self._profile.key(name))

        # A lent server may come from a project's editor settings, which must not name our keys.
        settings = self.settings if self._is_lent else mcp_variables.expand(self.settings, value_of)
        # What is in `.env` is redacted anyway. These may come from elsewhere.
        named = [*self._variables.items(), *settings.env.items(), *settings.headers.items()]
        values = [value for name, value in named if value and mcp_variables.is_secret(name, value)]
        keys = (value.rpartition(" ")[2] for value in values)  # without a scheme such as Bearer
        self._secrets = {key for key in keys if len(key) >= key_file.SHORTEST_KEY}
        return settings

    def _adopt(self, listing: "list[types.Tool]", connection: "Connection") -> None:
        self.tools = {}
        for listed in listing:
            spec = shapes.spec_of(self.name, listed)
            spec = replace(spec, description=self._hidden(spec.description))
            only_reads = bool(listed.annotations and listed.annotations.read_only_hint)
            self.tools[spec.name] = Tool(spec, partial(self._run, listed.name), together=only_reads)
        self._connection, self._listing_limit_s = connection, self.settings.timeout_s
        self._report(None)
        self._listed.set()

    async def _run(self, name: str, context: ToolContext, arguments: dict[str, Any]) -> Output:
        try:
            result = await self._call(name, arguments)
        except Forgotten:
            result = await self._call(name, arguments)
        output = await shapes.output_of(result, context)
        return replace(output, text=self._hidden(output.text))

    async def _call(self, name: str, arguments: dict[str, Any]) -> "types.CallToolResult":
        connection, limit_s = await self.connect(), self.settings.timeout_s
        try:
            async with asyncio.timeout(limit_s):
                return await connection.call(name, arguments)
        except TimeoutError:
            # If it cannot even list its tools now, it is hung, and the next call restarts it.
            self._listing_limit_s = min(limit_s, max(1, self.settings.start_wait_s))
            self._news.set()
            raise Failed(
                f"MCP server {self.name} did not answer within {limit_s:g} s (its `timeout_s`), "
                "so the call was cancelled. It may have had some of its effects."
            ) from None
        except Lost as error:
            failure = self._failure(str(error), connection)
            if self._connection is connection:
                self.stop(failure)
            raise type(error)(failure) from None
        except Failed as error:
            raise Failed(self._failure(str(error))) from None

    def _failure(self, cause: str, connection: "Connection | None" = None) -> str:
        text = self._hidden(f"MCP server {self.name} failed: {cause}")
        # Redact first, or the cut could leave half of a key.
        said = " ".join(self._hidden(connection.last_words).split()) if connection else ""
        return f"{text} It last said: {said[-LAST_WORDS_CHARACTERS:]}" if said else text

    def _hidden(self, text: str) -> str:
        text = secrets.redact(text, self._profile)
        for secret in self._secrets:
            text = text.replace(secret, "[redacted]")
        return text

    def _report(self, problem: str | None) -> None:
        if problem:
            self._problems[f"mcp.{self.name}"] = problem
        else:
            self._problems.pop(f"mcp.{self.name}", None)
