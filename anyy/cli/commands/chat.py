import sys
from pathlib import Path

import click
import orjson

from anyy.cli import options
from anyy.cli.chatting import Chat
from anyy.cli.opening import Opening, read_piped_text
from anyy.cli.setup.offer import offer_setup
from anyy.client import Client
from anyy.client.uploads import read_attachment
from anyy.conversation.errors import AnyyError
from anyy.profile.paths import ProfilePaths

IDS = ("session_id", "submission_id", "execution_id", "run_id")


@click.command("chat")
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--role", metavar="NAME", help="The role of a new session.")
@click.option("--session", metavar="ID", type=options.SESSION_ID, help="Go on in this session.")
@click.option("--json", "as_json", is_flag=True, help="Print one Result, whatever the outcome.")
@click.option(
    "--timeout",
    metavar="S",
    type=click.FloatRange(0, 1e9, min_open=True),
    help="Stop waiting after this many seconds. The work goes on.",
)
@click.option("--model", metavar="M", help="PROVIDER/MODEL, or a virtual model.")
@click.option(
    "--attach", multiple=True, type=click.Path(path_type=Path), help="Text, an image or a PDF."
)
@options.tool_options
@click.option("--approve", is_flag=True, help="Approve what the session asks for.")
@click.option("--deny", is_flag=True, help="Deny it, with TEXT as the reason.")
@click.option(
    "--scope",
    type=click.Choice(["once", "session", "always"]),
    default="once",
    help="How long --approve holds.",
)
@click.pass_obj
def command(
    paths: ProfilePaths,
    /,
    *,
    words: tuple[str, ...],
    role: str | None,
    session: str | None,
    as_json: bool,
    timeout: float | None,
    model: str | None,
    attach: tuple[Path, ...],
    tools: str | None,
    no_tools: bool,
    approve: bool,
    deny: bool,
    scope: str,
) -> None:
    """Send one message and print the answer. Piped input is added to TEXT."""
    options.refuse_role_on_resume(role, session, "--session")
    opening = Opening(session, role, model, options.chosen_tools(tools, no_tools))
    if approve and deny:
        raise click.UsageError("Give --approve or --deny, not both.")
    if (approve or deny) and not session:
        raise click.UsageError("--approve and --deny need --session.")
    if approve and words:
        raise click.UsageError("--approve takes no TEXT. Send that as a message of its own.")

    try:
        piped = "" if approve or deny else read_piped_text()
        text = "\n\n".join(filter(None, [" ".join(words), piped]))
        if not (text.strip() or attach or approve or deny):
            raise click.UsageError("There is nothing to send. Give TEXT, or pipe it in.")
        attachments = [read_attachment(path) for path in attach]
        with Chat(Client(paths), as_json=as_json, timeout=timeout) as chat:
            if not (session or model or as_json):
                offer_setup(paths)
            chat.open(opening)
            if approve or deny:
                sys.exit(chat.exchange(chat.decision(approve=approve, reason=text, scope=scope)))
            sys.exit(chat.exchange(chat.message(text, attachments)))
    except AnyyError as error:
        if as_json:
            refusal = {
                "outcome": "failed",
                "answer": None,
                "error": str(error).encode(errors="replace").decode(),
            }
            click.echo(orjson.dumps(dict.fromkeys(IDS) | refusal))
        raise
