"""What a chat starts from: its session, and any piped text."""

import os
import sys
from typing import NamedTuple

from anyy.cli import options
from anyy.client import Client, calls
from anyy.conversation import limits
from anyy.conversation.errors import Invalid, TooLarge
from anyy.conversation.views import Session


class Opening(NamedTuple):
    session: str | None
    role: str | None
    model: str | None
    tools: list[str] | None


def open_session(client: Client, opening: Opening) -> Session:
    if opening.session is None:
        role, model, tools = opening.role, opening.model, opening.tools
        return client.send(calls.create(role=role, model=model, cwd=working_folder(), tools=tools))
    session_id = options.resolve(client, opening.session)
    session = client.send(calls.get(session_id))
    if opening.tools is not None and opening.tools != session["tools"]:
        session = client.send(calls.configure_tools(session_id, opening.tools))
    return client.send(calls.set_model(session_id, opening.model)) if opening.model else session


def working_folder() -> str:
    try:
        return os.getcwdb().decode()
    except UnicodeDecodeError:
        raise Invalid("The current folder's path is not UTF-8. Change to another one.") from None
    except FileNotFoundError:
        raise Invalid("The current folder no longer exists. Change to another one.") from None


def read_piped_text() -> str:
    if sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(limits.FRAME_BYTES + 1)
    if len(data) > limits.FRAME_BYTES:
        raise TooLarge(
            f"The piped input is over {limits.INPUT_CHARACTERS:,} characters. Send less."
        )
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").strip("\n")
    except UnicodeDecodeError:
        raise Invalid("The piped input is not UTF-8 text. Convert it, or use --attach.") from None
