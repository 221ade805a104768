"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from anyy.client import Client, calls
from anyy.conversation.errors import AnyyError
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import one_line

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

F = TypeVar("F", bound=Callable[..., Any])


class SessionId(click.types.StringParamType):
    """A session's id, or a unique start of one. The shell completes it from recent sessions."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        try:
            with Client(ProfilePaths(ctx.find_root().params.get("profile"))) as client:
                recent = client.send(calls.list_sessions(limit=200))["sessions"]
        except AnyyError:
            return []
        return [
            CompletionItem(session["session_id"], help=one_line(session["title"]))
            for session in recent
            if session["session_id"].startswith(incomplete)
        ]


SESSION_ID = SessionId()

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def resolve(client: Client, prefix: str) -> str:
    return client.send(calls.resolve(prefix))["session_id"]


def tool_options(command: F) -> F:
    only = click.option("--tools", metavar="A,B", help="Offer only these tools.")
    none = click.option("--no-tools", is_flag=True, help="Offer no tools.")
    return only(none(command))


def chosen_tools(tools: str | None, no_tools: bool) -> list[str] | None:
    if tools is not None and no_tools:
        raise click.UsageError("Give --tools or --no-tools, not both.")
    if tools is None:
        return [] if no_tools else None
    return [name.strip() for name in tools.split(",") if name.strip()]


def refuse_role_on_resume(role: str | None, resuming: object, option: str) -> None:
    if role is not None and resuming:
        raise click.UsageError(f"--role cannot go with {option}: a session keeps its role.")
