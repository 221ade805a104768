"""`${NAME}` in an MCP server's settings, which keeps its secrets out of `config.toml`."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from anyy.conversation.errors import Invalid
from anyy.profile.settings.mcp import McpServer

# Editors also write `${env:NAME}` and `${NAME:-default}`.
REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
SECRET_NAME = re.compile(
    r"(?:key|token|secret|password|passwd|credentials?|cookie|authorization)(?![a-z])"
    r"|(?<![a-z])(?:auth|pass|pat|pwd|dsn)$",
    re.IGNORECASE,
)


def expand(server: McpServer, value_of: Callable[[str], str | None]) -> McpServer:
    def value(reference: re.Match[str]) -> str:
        found: str | None = value_of(reference[1]) or reference[2]
        if found is None:
            raise Invalid(f"`{reference[1]}` is not set. Add it to the profile's `.env`.")
        return found

    def filled(text: str) -> str:
        return REFERENCE.sub(value, text)

    return replace(
        server,
        command=server.command and filled(server.command),
        args=tuple(map(filled, server.args)),
        env={name: filled(text) for name, text in server.env.items()},
        cwd=server.cwd and filled(server.cwd),
        url=server.url and filled(server.url),
        headers={name: filled(text) for name, text in server.headers.items()},
    )


def is_secret(name: str, value: str) -> bool:
    """A guess from the name. A path is the place of a secret, and no secret itself."""
    is_path = value.startswith(("/", "~/", "./")) and "." in value
    return bool(value and SECRET_NAME.search(name)) and not is_path
