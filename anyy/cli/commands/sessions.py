from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from typing import Any

import click

from anyy.cli import asking, exporting, options, printing
from anyy.client import Client, calls, launch
from anyy.client.wire import Call
from anyy.conversation import limits
from anyy.conversation.errors import Failed
from anyy.conversation.views import Entry, Session
from anyy.profile.paths import ProfilePaths
from anyy.ui.text import harmless, one_line


@click.group("sessions")
def command() -> None:
    """Look through sessions. An id may be cut to any unique start."""


@command.command("list")
@click.option("--kind", type=click.Choice(["chat", "background"]))
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True)
@options.json_option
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
@options.json_option
@click.pass_obj
def show(paths: ProfilePaths, session: str, as_json: bool) -> None:
    """Print a session's conversation, and what it is waiting for."""
    with launch.connect(paths) as client:
        state = client.send(calls.get(options.resolve(client, session)))
        entries = _entries(client, state["session_id"], calls.history)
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


@command.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(["chat", "background"]))
@click.option("--limit", type=click.IntRange(1, limits.PAGE_ITEMS), default=20, show_default=True)
@options.json_option
@click.pass_obj
def search(
    paths: ProfilePaths, words: tuple[str, ...], kind: str | None, limit: int, as_json: bool
) -> None:
    """Find the newest messages that hold all the words, in any session.

    Put `--` before a word that starts with a dash.
    """
    found = asking.call(paths, "session.search", query=" ".join(words), kind=kind, limit=limit)
    if as_json:
        printing.json(found)
        return
    if not found["hits"]:
        click.echo("No message holds all of those words.", err=True)
    for heading, hits in groupby(found["hits"], itemgetter("session_id", "title")):
        click.secho(one_line("  ".join(heading)), bold=True)
        for hit in hits:
            when = click.style(
                f"{printing.moment(hit['created_at'])} {hit['entry_kind']}:", dim=True
            )
            click.echo(f"  {when} {one_line(hit['snippet'])}")


@command.command()
@click.argument("session", metavar="ID", type=options.SESSION_ID)
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "jsonl"], case_sensitive=False),
    help="By default Markdown, unless the file's name ends in .jsonl.",
)
@click.option("--all-branches", is_flag=True, help="The whole tree, not only the current branch.")
@click.option("--output", "-o", metavar="FILE", type=click.Path(dir_okay=False), default="-")
@click.pass_obj
def export(
    paths: ProfilePaths, session: str, form: str | None, all_branches: bool, output: str
) -> None:
    """Write a session as Markdown or JSON Lines, to standard output or to a new file."""
    with launch.connect(paths) as client:
        state = client.send(calls.get(options.resolve(client, session)))
        entries = _entries(
            client, state["session_id"], calls.tree if all_branches else calls.history
        )
    is_json = form == "jsonl" if form else output.lower().endswith(".jsonl")
    pieces = (exporting.json_lines if is_json else exporting.markdown)(state, entries)
    try:
        with click.open_file(output, "wb" if output == "-" else "xb") as file:
            file.writelines(piece.encode() for piece in pieces)
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        raise Failed(f"Cannot write {output}: {error.strerror}. Choose another name.") from None


def _entries(
    client: Client, session_id: str, page_of: Callable[..., Call[calls.EntryPage]]
) -> list[Entry]:
    pages = [client.send(page_of(session_id, None, limits.PAGE_ITEMS))]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(client.send(page_of(session_id, cursor, limits.PAGE_ITEMS)))
    return [entry for page in reversed(pages) for entry in page["entries"]]


def _block(heading: str, text: str) -> None:
    click.secho(f"\n[{harmless(heading)}]", bold=True)
    click.echo(harmless(text))
