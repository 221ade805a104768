"""Sending what waits in the outbox, in order. A crash may repeat the part under way."""

import logging
import re
from functools import partial

from anyy.conversation.conversation import is_silence
from anyy.conversation.state import Run, SessionState
from anyy.gateway.channels.channel import Button, Channel, Report, Undeliverable, insist
from anyy.gateway.channels.commands import buttons
from anyy.store import channels, sessions
from anyy.store.channels import Outgoing
from anyy.store.store import Store

log = logging.getLogger(__name__)

MAX_PARTS = 25
# A chat would hide these, or reorder the text around them, and so misstate what is approved.
DECEPTIVE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


async def send_next(store: Store, channel: Channel, report: Report) -> bool:
    """Returns whether there was anything to send."""
    outgoing = store.peek(channels.next_out, channel.name)
    if outgoing is None:
        return False
    parts, offered = _compose(store, channel, outgoing)
    try:
        if unsent := parts[outgoing.parts_sent :]:
            message_id = await channel.send(outgoing.chat, unsent[0], [] if unsent[1:] else offered)
            # Starting over after a failed write would send the part again and again.
            await insist(partial(store.write, channels.part_sent, outgoing, message_id), report)
            return True
    except Undeliverable as error:
        log.warning("Dropped a message to %s. %s", outgoing.chat, error)
    await store.write(channels.remove, outgoing)
    return True


def _compose(store: Store, channel: Channel, outgoing: Outgoing) -> tuple[list[str], list[Button]]:
    run = outgoing.run
    if run is None or outgoing.session_id is None:
        return channel.split(outgoing.text), []
    session = store.peek(sessions.load, outgoing.session_id)
    parts = channel.split(_account(session, run, outgoing.text))
    if len(parts) > MAX_PARTS:  # with no buttons: nobody can approve what they have not seen
        return [*parts[:MAX_PARTS], f"Too long for a chat. See: anyy --resume {session.id}"], []
    is_approval = run.question and run.question.kind == "approval"
    return parts, buttons(session.id, run.question) if run.question and is_approval else []


def _account(session: SessionState, run: Run, answer: str) -> str:
    """Empty if the user need not hear of this run."""
    is_background, question = session.kind == "background", run.question
    paragraphs = [f"[{session.title}]" if is_background else "", answer]
    if question:
        if not (session.execution and session.execution.question == question):
            return ""
        paragraphs.append(_spelled_out(question.text))
        if question.grant:
            paragraphs.append(
                f"Allowing it in this session covers {_spelled_out(str(question.grant))}."
            )
        if is_background and question.kind == "clarification":
            paragraphs.append("To answer, reply to this message.")
    elif run.outcome == "failed":
        paragraphs.append(f"Failed: {run.error}")
    elif run.outcome == "aborted" or (session.resident and is_silence(answer)):
        return ""
    elif not answer.strip():
        paragraphs.append("(The model said nothing.)")
    return "\n\n".join(filter(str.strip, paragraphs))


def _spelled_out(text: str) -> str:
    return DECEPTIVE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)
