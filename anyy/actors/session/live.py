"""A loaded session: its conversation, its child actors, and the one place that commits."""

import asyncio
import copy
from collections.abc import Callable, Container
from typing import Any, Concatenate, ParamSpec

import pykka
from msgspec.structs import replace

from anyy.actors import orders
from anyy.actors.queue import Apply, Queue
from anyy.actors.retry_timer import RetryTimer
from anyy.actors.runtime import ask
from anyy.actors.services import Services
from anyy.actors.session.operation import Operation
from anyy.actors.stream import Stream
from anyy.actors.turn import Turn
from anyy.conversation import present, views
from anyy.conversation.change import Change
from anyy.conversation.conversation import Conversation
from anyy.conversation.entries import Entry
from anyy.conversation.errors import AnyyError, Conflict
from anyy.conversation.prompt import Prompt
from anyy.conversation.queues import Inputs, Outcome, Queues
from anyy.conversation.state import CallState, Execution, SessionState
from anyy.store import changes, sessions, tree

P = ParamSpec("P")


class Live:
    def __init__(self, services: Services, ref: pykka.ActorRef[Any], state: SessionState) -> None:
        self.services = services
        self.state = state
        self.conversation = Conversation(state, services.ids)
        self.queues = services.store.peek(sessions.queues, state)  # as the queue last told them
        self.operation = Operation(services.profile.settings.retry)
        self.stream: Stream | None = None
        self.stoppers: list[asyncio.Future[Any]] = []
        self.is_deleted = False
        self._ref = ref
        self._queue = Queue.start(self.queues)
        self._turn: pykka.ActorRef[Turn] | None = None
        self._timer: pykka.ActorRef[RetryTimer] | None = None
        self._prompt: Prompt | None = None
        self._effects: list[Callable[[], object]] = []
        self._promises: set[asyncio.Future[Any]] = set()
        self._is_committing = False

    @property
    def execution(self) -> Execution:
        return self.conversation.execution

    @property
    def has_turn_or_timer(self) -> bool:
        return bool(self._turn or self._timer)

    @property
    def is_at_rest(self) -> bool:
        return not (self.state.is_working or self._promises)

    @property
    def is_dirty(self) -> bool:
        """Memory holds something that the disk does not."""
        return self._is_committing or not self.conversation.change.is_empty

    def view(self) -> views.Session:
        return self.services.view(self.state, self.queues)

    def require_idle(self, action: str) -> None:
        if self.state.execution:
            first = "Answer its question" if self.execution.question else "Wait for it"
            raise Conflict(f"Cannot {action} while the session is busy. {first}, or stop it.")

    async def load_context(self) -> None:
        head_id = self.state.head_id
        self.conversation.loaded_context = await self.services.store.read(tree.context, head_id)

    def entry(self, entry_id: str) -> Entry:
        return self.services.store.peek(tree.entry_of, self.state, entry_id)

    def prompt(self) -> Prompt | None:
        wanted = self.state.prompt_hash
        if wanted and (self._prompt is None or self._prompt.hash != wanted):
            uncommitted = self.conversation.change.prompt
            self._prompt = uncommitted or self.services.store.peek(sessions.prompt, wanted)
        return self._prompt

    def snapshot(self) -> SessionState:
        return copy.copy(self.state)

    # Commit, then speak

    async def commit(self) -> bool:
        """Replies, events, model calls and tool starts all wait here for the disk."""
        change = self.conversation.take_change()
        effects, self._effects = self._effects, []
        if not change.is_empty:
            store = self.services.store
            with self.services.results.deciding(change.decided):
                self._is_committing = True
                await store.write(changes.commit, self.state, change, store.objects)
                self._is_committing = False
                self._publish(change)
        for effect in effects:
            effect()
        return not change.is_empty

    def after_commit(self, effect: Callable[[], object]) -> None:
        self._effects.append(effect)

    def promise(self) -> asyncio.Future[Any]:
        """A reply for later. It fails if the session is dropped first."""
        future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._promises.add(future)
        future.add_done_callback(self._promises.discard)
        return future

    def _publish(self, change: Change) -> None:
        feeds, session_id = self.services.feeds, self.state.id
        if self.stream:
            self.stream.flush()
            if any(entry.kind == "assistant" for entry in change.entries):
                self.stream.clear()
        if feeds.is_followed(session_id):
            for head_id in change.moved_to or ():
                feeds.publish(session_id, "moved", head_id=present.entry_id(head_id))
            for entry in change.entries:
                feeds.publish(session_id, "entry", entry=present.entry(entry))
            for entry_id, label in change.labels.items():
                feeds.publish(session_id, "label", entry_id=str(entry_id), label=label)
        feeds.publish_state(session_id, self.view)

    # The queue

    async def queue(
        self,
        operation: Callable[Concatenate[Queues, P], Outcome],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Inputs:
        """Have the queue do something, and return the inputs that it gave up."""
        outcome: Outcome = await ask(self._queue, Apply(operation, args))
        self.queues = outcome.queues
        self.conversation.keep_waiting(outcome.changed)
        return outcome.taken

    # The turn and the timer

    def listens_to(self, sender: pykka.ActorRef[Any]) -> bool:
        return sender is self._turn or sender is self._timer

    def order(self, order: orders.Order) -> None:
        execution_id = self.execution.id

        def send() -> None:
            if self._turn is None:
                self.stream = Stream(self.services.feeds, self.state.id, execution_id)
                self._turn = Turn.start(self.services, self._ref, self.stream)
            self._turn.tell(order)

        def open_stream() -> None:
            assert self.stream
            self.stream.open()

        # A new turn builds its prompt while the disk syncs, and waits for its stream to open.
        if isinstance(order, orders.Respond) and not (self._turn or self._effects):
            send()
        else:
            self.after_commit(send)
        self.after_commit(open_stream)

    def halt(self, rejoining: Container[str] = ()) -> None:
        """Let the work settle. The calls that will rejoin their children keep them running."""
        calls = self._calls()
        children = [
            child
            for call_id in calls
            if call_id not in rejoining
            for child in calls[call_id].children
        ]
        self.order(orders.Halt(calls, children, is_final=self.execution.ending is not None))

    def take_output(self, call_id: str) -> str:
        """The end of what a call has shown, now that it gets its result."""
        return self.stream.output.pop(call_id, "") if self.stream else ""

    def dismiss_turn(self) -> None:
        self.after_commit(self._dismiss_turn)

    def start_timer(self, delay: float) -> None:
        def start() -> None:
            self._timer = RetryTimer.start(self._ref, delay)

        self.after_commit(start)

    def stop_timer(self) -> None:
        if self._timer:
            self._timer.stop(block=False)
            self._timer = None

    def drop(self, cause: AnyyError) -> asyncio.Future[Any] | None:
        """Let the child actors go. Returns a future for when the turn's work has ended."""
        halted = ask(self._turn, orders.Halt(self._calls())) if self._turn else None
        self._dismiss_turn()
        self.stop_timer()
        self._queue.stop(block=False)
        for promise in list(self._promises):
            if not promise.done():
                promise.set_exception(cause)
                promise.exception()  # its asker may have been refused already
        return halted

    def _calls(self) -> dict[str, CallState]:
        calls = self.state.execution.calls if self.state.execution else {}
        return {call_id: replace(call) for call_id, call in calls.items()}

    def _dismiss_turn(self) -> None:
        if self._turn and self.stream:
            self._turn.tell(orders.Dismiss())
            self.stream.close()
        self._turn = self.stream = None
