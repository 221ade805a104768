"""Sending what waits in the outbox, in order. A crash may repeat the part under way."""

import asyncio
import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from anyy.conversation.conversation import is_silence
from anyy.conversation.state import Run, SessionState
from anyy.gateway.channels.channel import Button, Channel, Report, Undeliverable, insist
from anyy.gateway.channels.commands import buttons
from anyy.gateway.channels.formatting import Span, Text, from_markdown, plain, preformatted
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
    parts, offered = await _compose(store, channel, outgoing)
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


async def _compose(
    store: Store, channel: Channel, outgoing: Outgoing
) -> tuple[list[Text], list[Button]]:
    run = outgoing.run
    if run is None or outgoing.session_id is None:
        return list(channel.split([Span(outgoing.text)])), []
    answer = await asyncio.to_thread(from_markdown, outgoing.text)
    session = store.peek(sessions.find, outgoing.session_id)
    if session is None or not _is_news(session, run, outgoing.text):
        return [], []
    paragraphs = [each for each in _paragraphs(session, run, answer) if plain(each).strip()]
    text = [span for paragraph in paragraphs for span in (Span("\n\n"), *paragraph)][1:]
    parts = list(islice(channel.split(text), MAX_PARTS + 1))
    if len(parts) > MAX_PARTS:  # with no buttons: nobody can approve what they have not seen
        parts[-1] = [Span(f"Too long for a chat. See: anyy --resume {session.id}")]
    elif run.question and run.question.kind == "approval":
        return parts, buttons(session.id, run.question)
    return parts, []


def _is_news(session: SessionState, run: Run, answer: str) -> bool:
    if run.question:
        return session.execution is not None and session.execution.question == run.question
    if run.outcome == "completed":
        return not (session.resident and is_silence(answer))
    return run.outcome == "failed"


def _paragraphs(session: SessionState, run: Run, answer: Text) -> Iterator[Text]:
    """Only the answer is Markdown: what is asked or approved is shown as it is."""
    is_background = session.kind == "background"
    if is_background:
        yield [Span(f"[{session.title}]")]
    yield answer
    if question := run.question:
        yield [Span(_spelled_out(question.title))]
        detail = _spelled_out(question.detail)
        yield [Span(detail) if question.format == "text" else preformatted(detail)]
        if question.grant:
            covered = _spelled_out(str(question.grant))
            yield [Span(f"Allowing it in this session covers {covered}.")]
        if is_background and question.kind == "clarification":
            yield [Span("To answer, reply to this message.")]
    elif run.outcome == "failed":
        yield [Span(f"Failed: {run.error}")]
    elif not plain(answer).strip():
        yield [Span("(The model said nothing.)")]


def _spelled_out(text: str) -> str:
    return DECEPTIVE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)
