"""Bare `anyy`: the terminal UI, or one answer to piped input."""

import os
import sys

import click

from anyy.cli import options
from anyy.cli.chatting import Chat
from anyy.cli.opening import Opening, open_session, read_piped_text
from anyy.client import Client, calls, launch
from anyy.conversation.errors import NotFound
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless


def enter(
    paths: ProfilePaths,
    *,
    role: str | None,
    resume: str | None,
    latest: bool,
    tools: str | None,
    no_tools: bool,
) -> None:
    options.refuse_role_on_resume(role, resume or latest, "--resume or --continue")
    if resume and latest:
        raise click.UsageError("Give --resume or --continue, not both.")
    tool_names = options.chosen_tools(tools, no_tools)
    opening = Opening(resume, role, None, tool_names)
    if not sys.stdin.isatty():
        _answer_once(paths, opening, latest)
    elif not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        raise click.UsageError("The terminal UI needs a full terminal. Use `anyy chat` here.")
    else:
        _open_terminal(paths, opening, latest)


def _answer_once(paths: ProfilePaths, opening: Opening, latest: bool) -> None:
    text = read_piped_text()
    if not text.strip():
        raise click.UsageError("The piped input is empty. Pipe a message, or run on a terminal.")
    with Chat(launch.connect(paths)) as chat:
        chat.open(_latest(chat.client, opening) if latest else opening)
        sys.exit(chat.exchange(chat.message(text)))


def _open_terminal(paths: ProfilePaths, opening: Opening, latest: bool) -> None:
    from anyy.cli.setup.offer import offer_setup
    from anyy.ui.terminal import app, chat

    is_new = not (opening.session or latest)
    if is_new:
        offer_setup(paths)
    with launch.connect(paths) as client:
        session = open_session(client, _latest(client, opening) if latest else opening)
    farewell = app.run(
        paths, chat.Opening(session["session_id"], is_new, opening.role, os.getcwd(), opening.tools)
    )
    for text in farewell.unsent:
        click.echo(f"Not sent:\n{harmless(text)}\n")
    if farewell.session_id:
        still = "The work goes on. " if farewell.is_working else ""
        click.echo(f"{still}Resume with: {paths.command(f'--resume {farewell.session_id}')}")


def _latest(client: Client, opening: Opening) -> Opening:
    """Another window may hold a chat that is newer, but still empty."""
    for session in client.send(calls.list_sessions("chat"))["sessions"]:
        if session["head_id"]:
            return opening._replace(session=session["session_id"])
    raise NotFound("There is no chat to continue yet. Run `anyy` to start one.")
