from typing import Any

import click

from anyy.cli import options, printing
from anyy.client import Client, calls, launch
from anyy.conversation.views import Entry, Session
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("sessions")
def command() -> None:
    """Look through sessions. An id may be cut to any unique start."""


@command.command("list")
@click.option("--kind", type=click.Choice(["chat", "background"]))
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True)
@json_option
@click.pass_obj
def list_sessions(paths: ProfilePaths, kind: str | None, limit: int, as_json: bool) -> None:
    """List sessions, latest activity first."""
    sessions: list[Session] = []
    cursor = None
    with launch.connect(paths) as client:
        while len(sessions) < limit:
            page = client.send(calls.list_sessions(kind, cursor, limit - len(sessions)))
            sessions += page["sessions"]
            if not (cursor := page["next_cursor"]):
                break
    if as_json:
        printing.json({"sessions": sessions, "next_cursor": cursor})
    elif not sessions:
        click.echo("There are no sessions yet.")
    else:
        printing.table(("ID", "ACTIVE", "KIND", "STATUS", "TITLE"), map(_row, sessions))


def _row(session: Session) -> tuple[Any, ...]:
    active = printing.moment(session["active_at"])
    return session["session_id"], active, session["kind"], session["status"], session["title"]


@command.command()
@click.argument("session", metavar="ID", type=options.SESSION_ID)
@json_option
@click.pass_obj
def show(paths: ProfilePaths, session: str, as_json: bool) -> None:
    """Print a session's conversation, and what it is waiting for."""
    with launch.connect(paths) as client:
        state = client.send(calls.get(options.resolve(client, session)))
        entries = _branch(client, state["session_id"])
    if as_json:
        printing.json({"session": state, "entries": entries})
        return
    click.secho(harmless(state["title"] or "Untitled"), bold=True)
    click.echo(harmless(" · ".join(state[key] for key in ("session_id", "model", "status"))))
    for entry in entries:
        calls_made = [f"→ {call['name']} {call['arguments']}" for call in entry.get("calls", ())]
        files = [f"(attached {file['name']})" for file in entry.get("attachments", ())]
        speaker = " ".join(filter(None, [entry.get("tool") or entry["kind"], entry.get("ending")]))
        _block(speaker, "\n".join(filter(None, [entry["text"], *files, *calls_made])))
    if state["error"]:
        _block("failed", state["error"])
    if state["question"]:
        _block("question", state["question"]["text"])
    for waiting in state["queue"]["steering"] + state["queue"]["follow_up"]:
        _block("held" if waiting["held"] else "queued", waiting["text"])


def _branch(client: Client, session_id: str) -> list[Entry]:
    pages = [client.send(calls.history(session_id, limit=500))]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(client.send(calls.history(session_id, cursor, 500)))
    return [entry for page in reversed(pages) for entry in page["entries"]]


def _block(heading: str, text: str) -> None:
    click.secho(f"\n[{harmless(heading)}]", bold=True)
    click.echo(harmless(text))
