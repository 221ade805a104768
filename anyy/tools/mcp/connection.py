"""One connection to a server, through the SDK. Open and close it in the same task."""

import asyncio
import logging
import os
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, TextIO, cast

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from anyy import __version__
from anyy.conversation.errors import Failed
from anyy.conversation.limits import FRAME_BYTES
from anyy.profile.settings.mcp import McpServer
from anyy.tools.mcp.errors import Forgotten, Lost
from anyy.tools.mcp.tether import Tether, tethered

MAX_TOOLS = 5_000
LAST_WORDS_WAIT_S = 0.5

# The SDK logs what a server sent, which may hold a key.
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Connection:
    def __init__(self, settings: McpServer, workspace: Path, on_news: Callable[[], None]) -> None:
        """`on_news` is called when the list of tools has changed, or the server has exited."""
        self._settings = settings
        self._workspace = workspace
        self._on_news = on_news
        self._tether: Tether | None = None
        self._exited = asyncio.Event()
        self._status = HTTPStatus.OK.value

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        self._client = Client(
            self._over_http() if self._settings.url else self._over_stdio(),
            client_info=types.Implementation(name="anyy", version=__version__),
            message_handler=self._on_message,
            validate_tool_results=False,  # by then the call has had its effects
            cache=None,
        )
        async with self._client:
            yield

    async def list_tools(self) -> list[types.Tool]:
        if self._exited.is_set():
            raise Lost("it exited.")
        if self._client.server_capabilities.tools is None:
            return []
        tools: list[types.Tool] = []
        cursor: str | None = None
        seen: set[str | None] = set()
        while cursor not in seen:
            seen.add(cursor)
            page = await self._client.list_tools(cursor=cursor)
            tools += page.tools
            if max(len(tools), len(seen)) > MAX_TOOLS:
                raise Failed(f"it lists more than {MAX_TOOLS:,} tools.")
            cursor = page.next_cursor or None
        return tools

    async def call(self, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            return await self._client.call_tool(name, arguments)
        except SessionNotFoundError:
            raise Forgotten("it no longer knows this client.") from None
        except ConnectionClosedError:
            if self._tether:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._exited.wait(), LAST_WORDS_WAIT_S)
            raise Lost("it went away during the call, whose outcome is unknown.") from None
        except (MCPError, ValueError) as error:
            raise Failed(self.explain(error)) from None

    @property
    def last_words(self) -> str:
        """The end of what it wrote on standard error."""
        return self._tether.last_words if self._tether else ""

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return f"it answered HTTP {self._status}. Check the key in its `headers`."
        if self._status >= HTTPStatus.BAD_REQUEST:
            return f"it answered HTTP {self._status} ({error}). Check its `url`."
        if isinstance(error, httpx2.RequestError):
            return f"its `url` cannot be reached ({error or type(error).__name__})."
        if isinstance(error, ConnectionClosedError):
            return "it closed the connection."
        return f"{str(error).rstrip('.') or type(error).__name__}."

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        settings = self._settings
        cwd = self._workspace / os.path.expanduser(settings.cwd or "")
        command = os.path.expanduser(settings.command or "")
        if not cwd.is_dir():
            raise Failed(f"its folder {cwd} does not exist. Correct its `cwd`.")
        if not shutil.which(
            cwd / command if "/" in command else command, path=settings.env.get("PATH")
        ):
            raise Failed(
                f"there is no program `{command}`. Install it, or give its full path as "
                "`command` and its arguments as `args`."
            )
        shell, *arguments = tethered(command, tuple(map(os.path.expanduser, settings.args)))
        # The SDK adds only HOME, LOGNAME, PATH, SHELL, TERM and USER to this environment.
        launch = StdioServerParameters(command=shell, args=arguments, env=settings.env, cwd=cwd)
        tether = self._tether = Tether(self._on_exit)
        await tether.hold()
        with closing(tether):
            async with stdio_client(launch, cast(TextIO, tether.far_end)) as streams:
                tether.far_end.close()
                try:
                    yield streams
                finally:
                    if not self._exited.is_set():
                        tether.let_go()

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        http = await asyncio.to_thread(  # it reads the certificates
            httpx2.AsyncClient,
            headers=self._settings.headers,
            timeout=None,
            event_hooks={"response": [self._on_response]},
        )
        url = self._settings.url or ""
        transport = streamable_http_client(url, http_client=http, max_sse_event_size=FRAME_BYTES)
        async with http, transport as streams:
            yield streams

    async def _on_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_news()

    def _on_exit(self) -> None:
        self._exited.set()
        self._on_news()
