import click

from anyy.cli import printing
from anyy.conversation.errors import AnyyError
from anyy.profile import roles
from anyy.profile.paths import ProfilePaths

SOUL_WIDTH = 80


@click.group("roles")
def command() -> None:
    """Roles: add one as roles/NAME/SOUL.md in the profile."""


@command.command("list")
@click.pass_obj
def list_roles(paths: ProfilePaths) -> None:
    """List the roles, with the start of each one's instructions."""
    printing.table(("ROLE", "SOUL"), [(name, _gist(paths, name)) for name in roles.names(paths)])


def _gist(paths: ProfilePaths, name: str) -> str:
    try:
        soul = roles.soul(paths, name)
    except AnyyError as error:
        return f"Broken: {error}"
    return soul if len(soul) <= SOUL_WIDTH else soul[: SOUL_WIDTH - 1] + "…"
