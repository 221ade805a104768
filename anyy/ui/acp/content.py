"""From an editor's shapes to anyy's."""

from collections.abc import Iterable
from typing import Any

from anyy.conversation.errors import Invalid
from anyy.conversation.views import Attachment


def message_of(blocks: Iterable[Any]) -> tuple[str, list[Attachment]]:
    """Mentions stay in their place in the text, and the content of files follows it."""
    words: list[str] = []
    files: list[str] = []
    attachments: list[Attachment] = []
    for block in blocks:
        if block.type == "text":
            words.append(block.text)
        elif block.type == "image":
            attachments.append({"name": "image", "media_type": "", "data": block.data})
        elif block.type == "resource_link":
            words.append(f"[{block.name}]({block.uri})")
        elif block.type == "resource":
            resource = block.resource
            words.append(f"<{resource.uri}>")
            if hasattr(resource, "text"):
                files.append(f'<file uri="{resource.uri}">\n{resource.text}\n</file>')
            else:
                name = resource.uri.rpartition("/")[2][-255:] or "file"
                attachments.append({"name": name, "media_type": "", "data": resource.blob})
        else:
            raise Invalid(f"anyy cannot take {block.type} content. Send text, images or files.")
    return "\n\n".join(["".join(words), *files]), attachments


def tables_of(servers: Iterable[Any], cwd: str) -> dict[str, dict[str, Any]]:
    """MCP servers, as `[mcp.NAME]` would hold them."""
    tables: dict[str, dict[str, Any]] = {}
    for server in servers:
        if hasattr(server, "command"):
            env = {each.name: each.value for each in server.env}
            table = {"command": server.command, "args": server.args, "env": env, "cwd": cwd}
        elif server.type == "http":
            headers = {each.name: each.value for each in server.headers}
            table = {"url": server.url, "headers": headers}
        else:
            raise Invalid(f"MCP server {server.name} uses {server.type}. Use stdio or HTTP for it.")
        tables[server.name] = table
    return tables
