import shlex
from typing import Any

import click

from anyy.cli import printing
from anyy.client import Client, NoGateway
from anyy.conversation.errors import Conflict, Invalid, NotFound
from anyy.conversation.limits import MB
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import one_line

JSON_CHARACTERS = 64 * MB


@click.group("mcp")
def command() -> None:
    """MCP servers, whose tools the agent can call."""


@command.command()
@click.argument("name", required=False)
@click.argument("target", metavar="[URL | -- COMMAND...]", nargs=-1)
@click.option("--env", "-e", multiple=True, metavar="NAME=VALUE", help="A variable for it.")
@click.option("--header", "-H", multiple=True, metavar="'NAME: VALUE'", help="An HTTP header.")
@click.option(
    "--json",
    "source",
    metavar="FILE|JSON",
    help="The `mcpServers` of another client; - reads a pipe. NAME picks one of them.",
)
@click.pass_obj
def add(
    paths: ProfilePaths,
    name: str | None,
    target: tuple[str, ...],
    env: tuple[str, ...],
    header: tuple[str, ...],
    source: str | None,
) -> None:
    """Add a server. Its tokens and passwords go to the profile's .env.

    \b
    anyy mcp add time -- uvx mcp-server-time
    anyy mcp add docs https://example.org/mcp -H 'Authorization: Bearer TOKEN'
    anyy mcp add --json claude_desktop_config.json
    """
    from anyy.profile import editing, key_file, mcp_import
    from anyy.profile.profile import Profile

    if source and not (target or env or header):
        tables = mcp_import.tables_in(_json_text(source), name)
    elif name and target and not source:
        tables = {name: _table(target, env, header)}
    else:
        raise click.UsageError("Give a NAME with a URL or a command, or else --json.")

    mover = mcp_import.SecretMover(Profile(paths))
    with editing.edit_settings(paths) as document:
        servers = document.setdefault(editing.key_in(document, "mcp"), {})
        for each, table in tables.items():
            if each in servers:
                removal = paths.command(f"mcp remove {shlex.quote(each)}")
                raise Conflict(f"There is a server {each} already. First run `{removal}`.")
            servers[each] = mover.without_secrets(each, table)
        if mover.variables:
            key_file.save(paths, mover.variables)
    if mover.variables:
        click.echo(f"Saved {', '.join(mover.variables)} in {paths.keys}.")
    click.echo(
        f"Added {', '.join(tables)} for new sessions. Check with `{paths.command('mcp list')}`."
    )


def _json_text(source: str) -> str:
    if source.lstrip().startswith("{"):
        return source
    try:
        with click.open_file(source, encoding="utf-8-sig") as file:
            return str(file.read(JSON_CHARACTERS))
    except OSError as error:
        raise Invalid(f"Cannot read {source}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Invalid(f"{source} is not UTF-8 text. Save it as UTF-8.") from None


def _table(target: tuple[str, ...], env: tuple[str, ...], headers: tuple[str, ...]) -> Any:
    is_url = target[0].lower().startswith(("http://", "https://"))
    if (is_url and (env or target[1:])) or (headers and not is_url):
        raise click.UsageError("A URL takes --header. A command takes arguments and --env.")
    table: dict[str, Any] = {
        "url" if is_url else "command": target[0],
        "args": list(target[1:]),
        "env": _pairs(env, "="),
        "headers": _pairs(headers, ":"),
    }
    return {key: value for key, value in table.items() if value}


def _pairs(texts: tuple[str, ...], separator: str) -> dict[str, str]:
    parts = [text.partition(separator) for text in texts]
    if not all(name and found for name, found, _ in parts):
        raise click.UsageError(f"Write each as NAME{separator}VALUE.")
    return {name.strip(): value.strip() for name, _, value in parts}


@command.command("list")
@click.pass_obj
def list_servers(paths: ProfilePaths) -> None:
    """List the servers. A running gateway starts them, to count their tools."""
    from anyy.profile.profile import Profile

    if not (servers := Profile(paths).settings.mcp):
        click.echo(f"There are no servers. Add one with `{paths.command('mcp add')}`.")
        return
    try:
        with Client(paths) as client:
            tried = client.call("mcp.list")["servers"]
        notes = [each["problem"] for each in tried if each["problem"]]
    except NoGateway:
        tried, notes = [], [f"To try them, first run `{paths.command('gateway start')}`."]
    counts = {each["name"]: "none" if each["problem"] else len(each["tools"]) for each in tried}
    rows = [
        (
            name,
            counts.get(name, "?" if server.enabled else "off"),
            server.url or shlex.join([server.command or "", *server.args]),
        )
        for name, server in servers.items()
    ]
    printing.table(("SERVER", "TOOLS", "COMMAND OR URL"), rows)
    for note in notes:
        click.echo(one_line(note), err=True)


@command.command()
@click.argument("name")
@click.pass_obj
def remove(paths: ProfilePaths, name: str) -> None:
    """Remove a server. Its variables stay in .env."""
    from anyy.profile import editing

    with editing.edit_settings(paths) as document:
        servers = document.get(editing.key_in(document, "mcp"), {})
        if name not in servers:
            raise NotFound(f"There is no server {name!r}. See `{paths.command('mcp list')}`.")
        del servers[name]
    click.echo(f"Removed {name}.")
