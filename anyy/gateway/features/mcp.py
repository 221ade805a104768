"""MCP servers, as front ends see them."""

from typing import Any

from anyy.actors.requests import Parameters
from anyy.gateway.connection import Connection
from anyy.gateway.methods import method


@method("mcp.list", "{servers: [{name, tools: [name], problem}]}")
async def list_servers(connection: Connection, params: Parameters) -> Any:
    """Start the enabled MCP servers, and list their tools afresh or say why that fails."""
    services = connection.gateway.services
    services.profile.read_settings()
    for server in services.toolbox.servers.current():
        server.reload()
    return {
        "servers": [
            {"name": server.name, "tools": list(server.tools), "problem": server.problem}
            for server in await services.toolbox.servers.prepared()
        ]
    }
