"""Sending, steering, taking back and stopping."""

import asyncio
import os
from typing import Literal

from anyy.client import calls
from anyy.client.wire import Call
from anyy.conversation.errors import AnyyError, NotFound
from anyy.conversation.views import Session
from anyy.ui.terminal.chat import Chat
from anyy.ui.terminal.editor import Draft, Editor

Queue = Literal["steering", "follow_up"]

OVERDUE_S = 0.2


class Sender:
    """Text is always in the editor, in `unconfirmed`, or with the gateway."""

    def __init__(self, chat: Chat, editor: Editor) -> None:
        self.unconfirmed: list[Draft] = []
        self.overdue: list[Draft] = []  # the unconfirmed ones that are worth a row on screen
        self._chat = chat
        self._link = chat.link
        self._editor = editor

    @property
    def is_busy(self) -> bool:
        return self._link.is_up and bool(
            self._chat.view.session["execution_id"] or self.unconfirmed
        )

    def send(self, queue: Queue, skill: tuple[str, str] | None = None) -> None:
        """`skill` is a name and its arguments, which stand for the text."""
        view, question = self._chat.view, self._chat.view.question
        draft = self._editor.take()
        answers = queue == "steering" and not skill and draft.text.strip()
        if question and question["kind"] == "clarification" and answers:
            self._editor.attachments += draft.attachments  # an answer is text alone
            call = calls.answer(view.session_id, question["question_id"], draft.text)
            self.answer(call, draft.text)
        else:
            queue = queue if self.is_busy else "follow_up"
            self.unconfirmed.append(draft)
            self._chat.spawn(self._submit(draft, queue, skill))

    def answer(self, call: Call[calls.Accepted], typed: str) -> None:
        """It names its question, so repeating it answers no other."""

        async def deliver() -> None:
            try:
                await self._link.revive()
                await self._link.insist(call)
            except AnyyError:
                self._editor.put_back([Draft(typed)])
                raise

        self._chat.spawn(deliver())

    def go_on(self) -> None:
        view = self._chat.view
        if not self._link.is_up:
            self._chat.spawn(self._link.revive())
        elif view.session["can_continue"] and not self.unconfirmed:
            self._chat.spawn(self._link.send(calls.continue_session(view.session_id)))

    def take_back(self) -> None:
        self._chat.spawn(self._take_back(self._chat.view.session_id))

    def escape(self, shown: Session) -> None:
        """It names the execution that was shown, so however late it arrives it stops no other."""
        session_id, execution_id = shown["session_id"], shown["execution_id"]
        if execution_id and shown["status"] == "retrying":
            ids = {"session_id": session_id, "execution_id": execution_id}
            self._chat.spawn(self._link.call("session.retry.cancel", **ids))
        elif execution_id:
            self._chat.spawn(self._take_back_and_stop(session_id, execution_id))

    def stop(self) -> None:
        self._chat.spawn(self._stop(self._chat.view.session_id))

    async def _submit(self, draft: Draft, queue: Queue, skill: tuple[str, str] | None) -> None:
        def show() -> None:
            self.overdue.append(draft)
            self._chat.changed()

        timer = asyncio.get_running_loop().call_later(OVERDUE_S, show)
        try:
            async with self._chat.in_order:
                await self._link.revive()
                await self._link.insist(
                    calls.submit(
                        self._chat.view.session_id,
                        await self._expand(*skill) if skill else draft.text,
                        attachments=draft.attachments,
                        key=_key(),
                        queue=queue,
                    )
                )
        except AnyyError:
            self._editor.put_back([draft])
            raise
        finally:
            timer.cancel()
            self.unconfirmed.remove(draft)
            self.overdue = [each for each in self.overdue if each is not draft]

    async def _expand(self, name: str, arguments: str) -> str:
        call: Call[dict[str, str]] = Call("skill.expand", {"name": name, "arguments": arguments})
        try:
            return (await self._link.insist(call))["text"]
        except NotFound:
            raise NotFound(
                f"There is no command or skill /{name}. See /help, or put a space before it to "
                "send it as a message."
            ) from None

    async def _take_back(self, session_id: str) -> None:
        async with self._chat.in_order:
            removed = await self._link.insist(calls.clear_queues(session_id, _key()))
        if inputs := removed["inputs"]:
            self._editor.put_back([Draft(each["text"], each["attachments"]) for each in inputs])

    async def _take_back_and_stop(self, session_id: str, execution_id: str) -> None:
        await self._take_back(session_id)
        await self._stop(session_id, execution_id)

    async def _stop(self, session_id: str, execution_id: str | None = None) -> None:
        """Only a stop that names its execution is safe to repeat."""
        send = self._link.insist if execution_id else self._link.send
        await send(calls.abort(session_id, execution_id))


def _key() -> str:
    return os.urandom(12).hex()
