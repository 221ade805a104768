import importlib
import os
import sys
from pathlib import Path
from typing import Any

import click

from anyy import __version__
from anyy.cli import exits, options
from anyy.client import NoGateway
from anyy.conversation.errors import AnyyError, Invalid
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless

COMMANDS = Path(__file__).with_name("commands")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(file.stem for file in COMMANDS.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"anyy.cli.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AnyyError as error:
            click.echo(f"Error: {harmless(str(error))}", err=True)
            sys.exit(exits.NO_GATEWAY if isinstance(error, NoGateway) else exits.FAILED)
        except BrokenPipeError:
            raise
        except OSError as error:
            click.echo(f"Error: {harmless(str(error))}", err=True)
            os._exit(exits.FAILED)  # a normal exit would try the failed output again
        except KeyboardInterrupt:
            sys.exit(exits.INTERRUPTED)


@click.group("anyy", cls=Commands, invoke_without_command=True)
@click.option("--profile", metavar="NAME", help="The profile; else ANYY_PROFILE, else `default`.")
@click.option("--role", metavar="NAME", help="The role of a new chat.")
@click.option("--resume", metavar="SESSION_ID", type=options.SESSION_ID, help="Open that session.")
@click.option("--continue", "latest", is_flag=True, help="Open the latest chat.")
@options.tool_options
@click.version_option(__version__, message="anyy %(version)s")
@click.pass_context
def cli(context: click.Context, /, profile: str | None, **opening: Any) -> None:
    """A personal AI agent whose conversations are never lost and can always be steered.

    With no command it opens the terminal UI, or answers piped input once.
    """
    try:
        context.obj = ProfilePaths(profile)
    except Invalid as error:
        raise click.UsageError(str(error)) from None
    if context.invoked_subcommand is None:
        from anyy.cli import front_door

        front_door.enter(context.obj, **opening)
    elif any(opening.values()):
        raise click.UsageError("Only --profile goes before a command. Put other options after it.")


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by whoever started this
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    cli(prog_name="anyy")
