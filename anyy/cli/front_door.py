"""Bare `anyy`: a conversation on a terminal, or one answer to piped input."""

import sys

import click

from anyy.cli import options
from anyy.cli.chatting import Chat, Opening, read_piped_text
from anyy.client import calls, launch
from anyy.conversation.errors import NotFound
from anyy.profile.paths import ProfilePaths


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
    is_piped = not sys.stdin.isatty()
    text = read_piped_text()
    if is_piped and not text.strip():
        raise click.UsageError("The piped input is empty. Pipe a message, or run on a terminal.")

    with Chat(launch.connect(paths)) as chat:
        if latest:
            newest = chat.client.send(calls.list_sessions("chat", limit=1))["sessions"]
            if not newest:
                raise NotFound("There is no chat to continue yet. Run `anyy` to start one.")
            resume = newest[0]["session_id"]
        chat.open(Opening(resume, role, None, tool_names))
        if is_piped:
            sys.exit(chat.exchange(chat.message(text)))
        while line := click.prompt("you", default="", show_default=False).strip():
            chat.exchange(chat.message(line))
