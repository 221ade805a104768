"""A child's question is asked by its parent, where the user is. Either may be answered."""

import asyncio
import logging
from contextlib import suppress

from msgspec.structs import replace

from anyy.actors import requests
from anyy.actors.background.bell import Bell
from anyy.actors.engine import Engine
from anyy.actors.runtime import spawn
from anyy.conversation.errors import AnyyError, Conflict
from anyy.conversation.questions import Question
from anyy.conversation.state import SessionState
from anyy.store import delegations, sessions
from anyy.store.delegations import Relay
from anyy.tools.context import ToolContext

log = logging.getLogger(__name__)

RETRY_S = 5


class Relays:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._store = engine.services.store
        self._watches: dict[Relay, asyncio.Task[None]] = {}

    def start(self) -> None:
        for relay in self._store.peek(delegations.relays):
            self._watch(relay)

    def stop(self) -> None:
        for watch in self._watches.values():
            watch.cancel()

    async def pass_on(self, context: ToolContext, child: SessionState, question: Question) -> None:
        """Ask the user in the parent's name, and give the child their answer."""
        relay = Relay(child.id, context.scene.session_id, question.id)
        if relay not in self._watches:
            await self._store.write(delegations.begin_relay, relay)
            self._watch(relay)
        title = f"Helper “{child.title}”: {question.title}"
        answer = context.answer_to(replace(question, title=title, occasion=question.id))
        request = requests.AnswerQuestion(
            child.id,
            question.id,
            answer.text,
            answer.approved if question.kind == "approval" else None,
            scope="once" if answer.scope == "once" else "session",  # the parent saved an "always"
        )
        with suppress(Conflict):
            await self._engine.ask(request)

    def _watch(self, relay: Relay) -> None:
        if relay not in self._watches:
            self._watches[relay] = spawn(self._follow(relay))
            self._watches[relay].add_done_callback(lambda _task: self._watches.pop(relay))

    async def _follow(self, relay: Relay) -> None:
        feeds, bell = self._engine.services.feeds, Bell()
        both = (relay.child_id, relay.parent_id)
        for session_id in both:
            feeds.subscribe(session_id, bell)
        try:
            while True:
                bell.clear()
                try:
                    if await self._release_parent(relay):
                        return await self._store.write(delegations.end_relay, relay)
                    await bell.wait()
                except AnyyError as error:
                    log.error("Session %s still asks a closed question: %s", relay.parent_id, error)
                    await asyncio.sleep(RETRY_S)
        finally:
            for session_id in both:
                feeds.unsubscribe(session_id, bell)

    async def _release_parent(self, relay: Relay) -> bool:
        """Close the parent's copy of a question that is closed. Returns whether all is done."""
        original = _question_of(self._store.peek(sessions.find, relay.child_id))
        if original and original.id == relay.question_id:
            return False
        parent = self._store.peek(sessions.find, relay.parent_id)
        copy = _question_of(parent)
        if not (copy and copy.occasion.endswith(relay.question_id)):
            return not (parent and parent.is_working)  # one at work may be about to ask it
        # This answer only wakes the call, which finds that the child has moved on.
        approve = False if copy.kind == "approval" else None
        with suppress(Conflict):
            await self._engine.ask(
                requests.AnswerQuestion(relay.parent_id, copy.id, "Closed in the helper.", approve)
            )
        return True


def _question_of(session: SessionState | None) -> Question | None:
    return session.execution.question if session and session.execution else None
