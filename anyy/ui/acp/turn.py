"""One prompt from the editor, followed through its approvals to its end."""

import asyncio
from contextlib import suppress

import acp
from acp import schema

from anyy.client import calls
from anyy.client.aio import AsyncClient
from anyy.conversation.errors import Conflict, Failed
from anyy.conversation.views import Attachment, Question
from anyy.ui.acp.relay import Relay, verbatim
from anyy.ui.text import harmless

LANGUAGES = {"command": "sh", "diff": "diff"}


class Turn:
    def __init__(
        self,
        gateway: AsyncClient,
        editor: acp.Client,
        relay: Relay,
        session_id: str,
        cancel: asyncio.Event,
    ) -> None:
        self._gateway = gateway
        self._editor = editor
        self._relay = relay
        self._session_id = session_id
        self._cancel = cancel

    async def run(self, text: str, attachments: list[Attachment]) -> bool:
        """False if it was cancelled, here or from another client."""
        send, session_id = self._gateway.send, self._session_id
        question = (await send(calls.get(session_id)))["question"]
        if question and question["kind"] == "clarification" and not attachments:
            accepted = await send(calls.answer(session_id, question["question_id"], text))
        else:
            accepted = await send(calls.submit(session_id, text, attachments=attachments))
        submission_id = accepted["submission_id"]

        following = asyncio.create_task(self._follow(submission_id))
        cancelled = asyncio.create_task(self._cancel.wait())
        try:
            await asyncio.wait([following, cancelled], return_when=asyncio.FIRST_COMPLETED)
        finally:
            cancelled.cancel()
            following.cancel()
        if not self._cancel.is_set():
            return following.result()
        with suppress(Conflict):  # unless it still waits behind other work
            await self._gateway.call(
                "session.queue.cancel", session_id=session_id, submission_id=submission_id
            )
        await send(calls.abort(session_id))
        return False

    async def _follow(self, submission_id: str) -> bool:
        session = await self._gateway.send(calls.get(self._session_id))
        waiting = [each["submission_id"] for each in session["queue"]["follow_up"]]
        if submission_id in waiting and (earlier := session["question"]):
            if earlier["kind"] == "clarification":
                self._relay.say(f"This is queued. First answer, in text alone: {earlier['text']}")
                return True
            if decision := await self._decide(earlier):
                await self._see_through(decision)
        return await self._see_through(submission_id)

    async def _see_through(self, submission_id: str) -> bool:
        while True:
            result = await self._gateway.send(calls.wait(submission_id))
            if result["outcome"] == "failed":
                raise Failed(result["error"] or "The turn failed.")
            if not (question := result.get("question")):
                return result["outcome"] == "completed"
            if question["kind"] == "clarification":  # the next prompt answers it
                self._relay.say(question["text"])
                return True
            if not (decision := await self._decide(question)):
                return True
            submission_id = decision

    async def _decide(self, question: Question) -> str | None:
        """The submission that goes on, or None if the question was cancelled or is closed."""
        send, question_id = self._gateway.send, question["question_id"]
        await self._relay.flush()
        calls_open = self._relay.open_calls or [question_id]
        call = schema.ToolCallUpdate(
            tool_call_id=next((each for each in calls_open if "." in each), calls_open[0]),
            title=harmless(question["title"]),
            content=verbatim(harmless(question["detail"]), LANGUAGES.get(question["format"], "")),
        )
        reply = await self._editor.request_permission(self._session_id, call, _options(question))
        choice = getattr(reply.outcome, "option_id", None)
        if choice is None:
            self._cancel.set()
            return None
        scope = choice if choice in ("once", "session", "always") else None
        try:
            decision = calls.decide(self._session_id, question_id, approve=bool(scope), scope=scope)
            return (await send(decision))["submission_id"]
        except Conflict:
            return None


def _options(question: Question) -> list[schema.PermissionOption]:
    option = schema.PermissionOption
    options = [option(option_id="once", name="Allow", kind="allow_once")]
    if grant := harmless(question["grant"] or ""):
        options += [
            option(option_id="session", name=f"Allow {grant} here", kind="allow_always"),
            option(option_id="always", name=f"Always allow {grant}", kind="allow_always"),
        ]
    return [*options, option(option_id="deny", name="Deny", kind="reject_once")]
