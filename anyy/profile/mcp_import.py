"""From the `mcpServers` JSON of other clients to `[mcp.NAME]` tables with no secrets in them."""

import json
import re
from typing import Any

import msgspec

from anyy.conversation.errors import Invalid
from anyy.conversation.validation import validate
from anyy.profile.mcp_variables import is_secret
from anyy.profile.profile import Profile
from anyy.profile.settings.mcp import McpServer

SERVER_NAME = re.compile(r"\w[\w .@/-]{0,39}")
KEPT_FIELDS = ("command", "args", "env", "cwd", "url", "headers")
URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/@\s]+)(?=@)")
ASSIGNMENT = re.compile(r"(?:^|(?<=[?&]))([\w-]+)(=|: )([^&]+)")
SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.IGNORECASE)


def tables_in(text: str, name: str | None) -> dict[str, Any]:
    """The JSON holds `mcpServers`, `servers`, servers by name, or the one server `name`."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "JSON takes no comments or trailing commas."
        raise Invalid(f"That is not valid JSON: {error}. {hint}") from None
    if isinstance(found, dict):
        found = found.get("mcpServers", found.get("servers", found))
    if isinstance(found, dict) and found.keys() & {"command", "url"}:
        if name is None:
            raise Invalid("The JSON has one server, without a name. Give a NAME too.")
        found = {name: found}
    if not (found and isinstance(found, dict) and all(type(v) is dict for v in found.values())):
        raise Invalid('The JSON has no servers. Expected {"mcpServers": {"NAME": {…}}}.')
    if name and name not in found:
        raise Invalid(f"The JSON has no server {name!r}. It has: {', '.join(found)}.")
    return {key: _table(key, entry) for key, entry in found.items() if name in (None, key)}


def _table(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    if entry.get("type") == "sse":
        raise Invalid(f"{name} uses the old SSE transport. Give its streamable HTTP `url`.")
    entry = {"url": entry.get("serverUrl") or entry.get("httpUrl")} | entry
    table = {key: entry[key] for key in KEPT_FIELDS if entry.get(key)}
    if isinstance(env := table.get("env"), dict):
        table["env"] = {k: v if isinstance(v, str) else json.dumps(v) for k, v in env.items()}
    return table | ({"enabled": False} if entry.get("disabled") else {})


class SecretMover:
    """Takes the secrets out of tables. `variables` then holds them, for `.env`."""

    def __init__(self, profile: Profile) -> None:
        self.variables: dict[str, str] = {}
        self._profile = profile

    def without_secrets(self, name: str, table: dict[str, Any]) -> dict[str, Any]:
        if not SERVER_NAME.fullmatch(name):
            raise Invalid(f"{name[:80]!r} cannot name a server. Use up to 40 letters and digits.")
        try:
            server = validate(table, McpServer)
        except Invalid as error:
            raise Invalid(f"The server {name}: {error}") from None
        flags = (arg if arg.startswith("-") and "=" not in arg else "" for arg in server.args)
        secured = msgspec.structs.replace(
            server,
            url=server.url and self._hide(name, "", server.url),
            args=tuple(
                self._hide(name, "" if arg.startswith("-") else flag, arg)
                for flag, arg in zip(["", *flags], server.args, strict=False)
            ),
            env={key: self._hide(name, key, text) for key, text in server.env.items()},
            headers={key: self._hide(name, key, text) for key, text in server.headers.items()},
        )
        return {key: value for key, value in msgspec.to_builtins(secured).items() if key in table}

    def _hide(self, server: str, label: str, text: str) -> str:
        if "${" in text:
            return text
        if is_secret(label, text):
            start = scheme.end() if (scheme := SCHEME.match(text)) else 0
            return text[:start] + self._reference(server, label, text[start:])
        text = URL_PASSWORD.sub(lambda m: m[1] + self._reference(server, "password", m[2]), text)
        return ASSIGNMENT.sub(lambda m: m[1] + m[2] + self._hide(server, m[1], m[3]), text)

    def _reference(self, server: str, label: str, secret: str) -> str:
        stem = re.sub(r"[^A-Z0-9]+", "_", f"MCP_{server}_{label}".upper())
        taken, variable, number = self._profile.keys() | self.variables, stem, 1
        while taken.get(variable, secret) != secret:
            number += 1
            variable = f"{stem}_{number}"
        self.variables[variable] = secret
        return f"${{{variable}}}"
