"""Asking a session's question on the terminal."""

import click

from anyy.client import calls
from anyy.client.wire import Call
from anyy.conversation.views import Question
from anyy.ui.text import harmless

SCOPES = {"y": "once", "s": "session", "a": "always"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def ask(session_id: str, question: Question) -> Call[calls.Accepted]:
    click.secho(harmless(question["title"]), err=True, bold=True)
    for line in harmless(question["detail"]).splitlines():
        colour = DIFF_COLOURS.get(line[:1]) if question["format"] == "diff" else None
        click.secho(f"  {line}", err=True, fg=colour)
    question_id = question["question_id"]
    if question["kind"] == "clarification":
        return calls.answer(session_id, question_id, click.prompt("Answer", err=True))

    menu = {"y": "allow once"}
    if grant := question["grant"]:
        menu |= {"s": f"allow {grant} in this session", "a": "allow them always"}
    menu["n"] = "deny"
    click.echo(harmless("\n".join(f"{key}  {means}" for key, means in menu.items())), err=True)
    choice = click.prompt("Choose", type=click.Choice(list(menu), case_sensitive=False), err=True)
    if choice in SCOPES:
        return calls.decide(session_id, question_id, approve=True, scope=SCOPES[choice])
    reason = click.prompt("Reason (optional)", default="", show_default=False, err=True)
    return calls.decide(session_id, question_id, approve=False, reason=reason)
