"""What an editor may ask of anyy."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Any, cast

import acp
from acp import schema

from anyy import __version__
from anyy.client import Disconnected, calls, launch
from anyy.client.aio import AsyncClient
from anyy.client.wire import Event
from anyy.conversation.errors import AnyyError, Conflict, NotFound
from anyy.profile.paths import ProfilePaths
from anyy.ui.acp.content import message_of, tables_of
from anyy.ui.acp.relay import Relay
from anyy.ui.acp.turn import Turn
from anyy.ui.text import SLASH_COMMAND

ERROR_CODES = {"invalid": -32602, "too_large": -32602, "not_found": -32002}
INTERNAL_ERROR = -32603
AFTER_REPLY_S = 0.05


async def serve(paths: ProfilePaths) -> None:
    await acp.run_agent(cast(acp.Agent, Agent(paths)))


class Agent:
    def __init__(self, paths: ProfilePaths) -> None:
        self._paths = paths
        self._client: AsyncClient | None = None
        self._connecting = asyncio.Lock()
        self._relays: dict[str, Relay] = {}
        self._notices: dict[str, list[str]] = {}  # to show with the session's next reply
        self._servers: dict[str, dict[str, Any]] = {}  # the editor's, by session
        self._cancels: dict[str, asyncio.Event] = {}

    def on_connect(self, editor: acp.Client) -> None:
        self._editor = editor

    async def initialize(self, protocol_version: int, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="anyy", version=__version__),
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                mcp_capabilities=schema.McpCapabilities(http=True),
                prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
                session_capabilities=schema.SessionCapabilities.model_validate({"list": {}}),
            ),
        )

    async def new_session(
        self, cwd: str, mcp_servers: Any = None, **_: Any
    ) -> schema.NewSessionResponse:
        async with self._gateway() as gateway:
            session_id = (await gateway.send(calls.create(cwd=cwd)))["session_id"]
            await self._open(gateway, session_id, mcp_servers or ())
            return schema.NewSessionResponse(session_id=session_id)

    async def load_session(
        self, session_id: str, mcp_servers: Any = None, **_: Any
    ) -> schema.LoadSessionResponse:
        async with self._gateway() as gateway:
            await self._open(gateway, session_id, mcp_servers or ())
            await self._relays[session_id].flush()
            return schema.LoadSessionResponse()

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        async with self._gateway() as gateway:
            page = await gateway.send(calls.list_sessions("chat", cursor, limit=200))
        sessions = [
            schema.SessionInfo(
                session_id=each["session_id"],
                cwd=each["cwd"],
                title=each["title"],
                updated_at=datetime.fromtimestamp(each["active_at"], UTC).isoformat(),
            )
            for each in page["sessions"]
            if cwd in (None, each["cwd"])
        ]
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=page["next_cursor"])

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        cancel = self._cancels[session_id] = asyncio.Event()
        async with self._gateway() as gateway:
            if not (relay := self._relays.get(session_id)):
                raise NotFound(f"The session {session_id[:80]!r} is not open. Load it first.")
            text, attachments = message_of(prompt)
            if command := SLASH_COMMAND.fullmatch(text):
                with suppress(NotFound):
                    name, arguments = command.groups()
                    expanded = await gateway.call("skill.expand", name=name, arguments=arguments)
                    text = expanded["text"]
            for notice in self._notices.pop(session_id, ()):
                relay.say(f"> {notice}\n\n")
            relay.is_prompting = True
            try:
                turn = Turn(gateway, self._editor, relay, session_id, cancel)
                ended = await turn.run(text, attachments)
            finally:
                relay.is_prompting = False
                await relay.flush()
            return schema.PromptResponse(stop_reason="end_turn" if ended else "cancelled")

    async def cancel(self, session_id: str, **_: Any) -> None:
        if cancel := self._cancels.get(session_id):
            cancel.set()

    async def _open(self, gateway: AsyncClient, session_id: str, servers: Iterable[Any]) -> None:
        """Replay the branch, then follow it."""
        self._relays.pop(session_id, None)
        skills = (await gateway.call("skill.list"))["skills"]
        snapshot = await gateway.send(calls.subscribe(session_id))
        relay = Relay(self._editor, session_id)
        self._relays[session_id] = relay
        with relay.holding_events():
            entries, cursor = snapshot["entries"], snapshot["next_cursor"]
            while cursor:
                page = await gateway.send(calls.history(session_id, cursor, limit=500))
                entries, cursor = page["entries"] + entries, page["next_cursor"]
            for entry in entries:
                relay.show(entry)
            relay.stream(snapshot["partial"])
        notices = self._notices[session_id] = list(snapshot["session"]["notices"])
        self._servers[session_id] = tables_of(servers, snapshot["session"]["cwd"])
        notices += await self._lend(gateway, session_id)
        if self._servers[session_id] and entries:
            try:
                await gateway.call("session.reload", session_id=session_id)
            except Conflict:
                notices.append("This session is busy. Load it again to use the editor's servers.")
        commands = [schema.AvailableCommand(**skill) for skill in skills]
        # An editor drops updates for a new session until it has the reply with its id.
        update = schema.AvailableCommandsUpdate(available_commands=commands)
        asyncio.get_running_loop().call_later(AFTER_REPLY_S, relay.send, update)

    async def _lend(self, gateway: AsyncClient, session_id: str) -> list[str]:
        """Give the session the editor's MCP servers. Returns their problems."""
        if not (tables := self._servers.get(session_id)):
            return []
        lent = await gateway.call("mcp.lend", session_id=session_id, servers=tables)
        return [server["problem"] for server in lent["servers"] if server["problem"]]

    @asynccontextmanager
    async def _gateway(self) -> AsyncIterator[AsyncClient]:
        """A live connection, to a gateway started if need be. Errors become the editor's."""
        try:
            async with self._connecting:
                if self._client is None or not await _is_alive(self._client):
                    await asyncio.to_thread(lambda: launch.connect(self._paths).close())
                    self._client = await AsyncClient.connect(self._paths, self._hear)
                    for session_id in list(self._relays):
                        with suppress(NotFound):
                            await self._client.send(calls.subscribe(session_id))
                            await self._lend(self._client, session_id)
            yield self._client
        except AnyyError as error:
            code = ERROR_CODES.get(error.kind, INTERNAL_ERROR)
            raise acp.RequestError(code, str(error)) from None

    def _hear(self, event: Event) -> None:
        if relay := self._relays.get(event["session_id"]):
            relay.hear(event)


async def _is_alive(client: AsyncClient) -> bool:
    with suppress(Disconnected):
        return bool(await client.call("gateway.status"))
    return False
