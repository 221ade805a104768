"""MCP servers, as front ends see them."""

from typing import Annotated, Any

from msgspec import Meta

from anyy.actors import requests
from anyy.actors.requests import Line, Parameters
from anyy.actors.runtime import spawn
from anyy.gateway.connection import Connection
from anyy.gateway.methods import method
from anyy.profile.settings.mcp import McpServer
from anyy.tools.mcp.server import Server


class Lend(Parameters, frozen=True):
    session_id: Line
    servers: Annotated[dict[Line, McpServer], Meta(max_length=100)]


@method("mcp.list", "{servers: [{name, tools: [name], problem}]}")
async def list_servers(connection: Connection, params: Parameters) -> Any:
    """Start the enabled MCP servers, and list their tools afresh or say why that fails."""
    services = connection.gateway.services
    services.profile.read_settings()
    for server in services.toolbox.servers.current():
        server.reload()
    return _listing(await services.toolbox.servers.prepared())


@method("mcp.lend", "{servers: [{name, tools: [name], problem}]}")
async def lend(connection: Connection, params: Lend) -> Any:
    """Give one session more MCP servers for as long as this connection lasts. They are not stored.
    A session that has begun gets their tools at `session.reload`."""
    servers = connection.gateway.services.toolbox.servers
    await connection.gateway.engine.ask(requests.Get(params.session_id))
    servers.lend(connection, params.session_id, params.servers)
    spawn(connection.socket.wait_closed()).add_done_callback(
        lambda _closed: servers.take_back(connection)
    )
    await servers.prepared(None, params.session_id)
    return _listing(servers.lent_to(params.session_id))


def _listing(servers: list[Server]) -> dict[str, Any]:
    return {
        "servers": [
            {"name": server.name, "tools": list(server.tools), "problem": server.problem}
            for server in servers
        ]
    }
