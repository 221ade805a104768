"""What a message from a paired chat does. Each step may be repeated after a crash."""

import asyncio
import base64
import re
from contextlib import suppress

from msgspec.structs import replace

from anyy.actors import requests
from anyy.conversation.errors import Conflict, Invalid
from anyy.conversation.questions import Question
from anyy.conversation.queues import QueueName
from anyy.gateway.admission import Upload, admit, deliver
from anyy.gateway.channels.channel import Button, Channel, ChannelError, Incoming
from anyy.gateway.methods import Gateway
from anyy.store import channels, chats, sessions
from anyy.store.channels import Target

COMMAND = re.compile(r"\s*/([a-z]+)(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
HELP = """\
Write to me, or send a photo or a file. While I work, a message waits for its turn.

/steer TEXT  changes what I am doing
/stop  stops it
/continue  goes on after a stop or a failure
/new  starts a new conversation

Reply to one of my messages to reach the conversation that sent it."""
DECISIONS = {"once": "Allowed once.", "session": "Allowed in this session.", "deny": "Denied."}


def buttons(session_id: str, question: Question) -> list[Button]:
    """Each names its question, so that a late press cannot approve a later one."""
    labels = {"once": "Allow once", "session": "Allow in this session", "deny": "Deny"}
    return [
        Button(label, f"{decision} {session_id} {question.id}")
        for decision, label in labels.items()
        if decision != "session" or question.grant
    ]


def aim(gateway: Gateway, message: Incoming, chat: chats.Chat) -> Target:
    store = gateway.services.store
    session_id = store.peek(channels.sender_of, chat.id, message.reply_to) or chat.session_id
    session = store.peek(sessions.find, session_id) if session_id else None
    if session is None:
        return Target(gateway.services.ids.session())
    question = session.execution and session.execution.question
    return Target(
        session.id,
        session.execution.id if session.execution else None,
        question.id if question and question.kind == "clarification" else None,
    )


class Order:
    """One message. Each way to carry it out returns a note for the chat, or None."""

    def __init__(self, gateway: Gateway, channel: Channel, message: Incoming, to: Target) -> None:
        self._gateway = gateway
        self._ask = gateway.engine.ask
        self._store = gateway.services.store
        self._channel = channel
        self._message = message
        self._to = to

    async def carry_out(self) -> str | None:
        message = self._message
        if message.pressed is not None:
            return await self._decide(*message.pressed.split())
        found = COMMAND.fullmatch(message.text)
        word, rest = (found[1].lower(), (found[2] or "").strip()) if found else ("", "")
        match word:
            case "start" | "help":
                return HELP
            case "new" if not (rest or message.file):
                await self._store.write(chats.talk_to, message.chat, None)
                return "This is a new conversation."
            case "new":
                return "Send /new alone, and then your message."
            case "stop":
                return await self._stop()
            case "continue" if not self._store.peek(sessions.find, self._to.session_id):
                return "There is nothing to continue. Send a message."
            case "continue":
                await self._ask(requests.Continue(self._to.session_id))
                return None
            case "steer" if not (rest or message.file):
                return "Write what to change, as in: /steer use the other file"
            case "steer":
                return await self._submit(rest, "steering")
        if not (message.text.strip() or message.file):
            return "I can read text, photos and files, but not that."
        if self._to.clarification_id and not message.file and await self._answer():
            return None
        return await self._submit(message.text, "follow_up")

    async def _open(self) -> None:
        engine, session_id = self._gateway.engine, self._to.session_id
        if not self._store.peek(sessions.find, session_id):
            role = getattr(engine.services.profile.current_settings(), self._channel.name).role
            draft = replace(engine.draft_session(role=role), id=session_id)
            await self._store.write(chats.talk_to, self._message.chat, session_id)
            await engine.open(draft)

    async def _submit(self, text: str, queue: QueueName) -> str | None:
        session_id, uploads = self._to.session_id, []
        if file := self._message.file:
            data = base64.b64encode(await self._channel.fetch(file)).decode()
            uploads.append(Upload(file.name, file.media_type, data))
        await self._open()
        files = await admit(self._gateway, session_id, text, uploads)
        was = (await self._ask(requests.Get(session_id)))["status"]
        request = requests.Submit(session_id, text, files, self._message.id, queue)
        if asyncio.isfuture(reply := await deliver(self._gateway, request, files)):
            await reply
        if was == "needs_input":
            return "That waits until my question is answered. /stop withdraws the question."
        return None

    async def _answer(self) -> bool:
        """Returns False if somebody else was quicker, and the text is a message after all."""
        session_id, _, question_id, is_repeat = self._to
        assert question_id
        try:
            await self._ask(requests.AnswerQuestion(session_id, question_id, self._message.text))
        except Conflict:
            return is_repeat
        return True

    async def _stop(self) -> str:
        session_id, execution_id = self._to.session_id, self._to.execution_id
        stop = execution_id and await self._ask(requests.Abort(session_id, execution_id))
        if not (stop and stop["stopped"]):
            return "Nothing is running."
        queues = await self._ask(requests.ListQueues(session_id))
        held = len(queues["steering"] + queues["follow_up"])
        return (
            f"Stopped. Messages still waiting: {held}. /continue runs them." if held else "Stopped."
        )

    async def _decide(self, *words: str) -> str:
        with suppress(ChannelError):
            await self._channel.acknowledge(self._message)
        match words:
            case decision, session_id, question_id if decision in DECISIONS and (
                self._store.peek(chats.reached_by, session_id) == self._message.chat
            ):
                answer = requests.AnswerQuestion(
                    session_id,
                    question_id,
                    approve=decision != "deny",
                    scope="session" if decision == "session" else "once",
                )
                await self._ask(answer)
                return DECISIONS[decision]
        raise Invalid("That button belongs to no conversation of this chat.")
