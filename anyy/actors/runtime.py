"""An asyncio runtime for pykka. Only this module uses pykka's private hooks.

An idle actor has no task and no thread: putting a message in its inbox schedules a drain.
`on_receive` may return a value, a coroutine (the next message waits for it), or a future
(the reply waits for it, and the next message does not).
"""

import asyncio
import logging
import sys
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from types import CoroutineType
from typing import Any, TypeVar

import pykka
from pykka._envelope import Envelope
from pykka._types import OptExcInfo

T = TypeVar("T")

log = logging.getLogger(__name__)

# The loop holds tasks weakly.
_tasks: set[asyncio.Task[Any]] = set()


def spawn(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


class LoopFuture(pykka.Future[T]):
    """A pykka future that is awaited without blocking the loop."""

    def __init__(self) -> None:
        super().__init__()
        self.inner: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    def get(self, *, timeout: float | None = None) -> T:
        if self._get_hook:
            return super().get(timeout=timeout)
        if not self.inner.done():
            raise pykka.Timeout("Waiting here would block the event loop; await the future.")
        return self.inner.result()

    def set(self, value: T | None = None) -> None:
        if not self.inner.done():
            self.inner.set_result(value)  # type: ignore[arg-type]

    def set_exception(self, exc_info: OptExcInfo | None = None) -> None:
        _, error, _ = exc_info or sys.exc_info()
        if error and not self.inner.done():
            self.inner.set_exception(error)

    def follow(self, source: asyncio.Future[T]) -> None:
        if source.cancelled():
            self.inner.cancel()
        elif error := source.exception():
            self.set_exception((type(error), error, error.__traceback__))
        else:
            self.set(source.result())

    def __await__(self) -> Generator[Any, None, T]:
        if self._get_hook:  # as `ActorRef.stop` makes it: there is nothing to wait on but time
            while True:
                try:
                    return self.get()
                except pykka.Timeout:
                    yield from asyncio.sleep(0.001).__await__()
        return (yield from self.inner.__await__())


def ask(ref: pykka.ActorRef[Any], message: object) -> asyncio.Future[Any]:
    future = ref.ask(message, block=False)
    assert isinstance(future, LoopFuture)
    return future.inner


class _Inbox(deque[Envelope[Any]]):
    on_put: Callable[[], None] | None = None

    def put(self, envelope: Envelope[Any], /) -> None:
        self.append(envelope)
        if self.on_put:
            self.on_put()

    def get(self) -> Envelope[Any]:
        return self.popleft()

    def empty(self) -> bool:
        return not self


class LoopActor(pykka.Actor):
    """Start it, and talk to it, from the event loop's thread only."""

    actor_inbox: _Inbox

    def stop_now(self) -> None:
        """Stop from inside a handler, ahead of any waiting message."""
        self._stop()

    @staticmethod
    def _create_actor_inbox() -> _Inbox:
        return _Inbox()

    @staticmethod
    def _create_future() -> pykka.Future[Any]:
        return LoopFuture()

    def _start_actor_loop(self) -> None:
        self._call_soon = asyncio.get_running_loop().call_soon
        self._is_draining = False
        # Refs are weak, so it is this callback that keeps a living actor from being collected.
        self.actor_inbox.on_put = self._schedule_drain
        self._actor_loop_setup()
        if self.actor_inbox or self.actor_stopped.is_set():
            self._schedule_drain()

    def _schedule_drain(self) -> None:
        if not self._is_draining:
            self._is_draining = True
            self._call_soon(self._drain)

    def _drain(self) -> None:
        inbox = self.actor_inbox
        while inbox and not self.actor_stopped.is_set():
            envelope = inbox.get()
            try:
                response = self._handle_receive(envelope.message)
            except Exception:
                self._fail(envelope)
                continue
            if isinstance(response, CoroutineType):
                spawn(self._finish(envelope, response))
                return
            self._reply(envelope, response)
        self._is_draining = False
        if self.actor_stopped.is_set():
            inbox.on_put = None
            self._actor_loop_teardown()

    async def _finish(self, envelope: Envelope[Any], handling: Coroutine[Any, Any, Any]) -> None:
        try:
            self._reply(envelope, await handling)
        except Exception:
            self._fail(envelope)
        self._drain()

    def _reply(self, envelope: Envelope[Any], response: Any) -> None:
        reply_to = envelope.reply_to
        if isinstance(reply_to, LoopFuture) and asyncio.isfuture(response):
            response.add_done_callback(reply_to.follow)
        elif reply_to is not None:
            reply_to.set(response)

    def _fail(self, envelope: Envelope[Any]) -> None:
        """As in pykka: an error goes to the asker, or else it stops the actor."""
        if envelope.reply_to is not None:
            envelope.reply_to.set_exception()
            return
        failure = sys.exc_info()
        self._handle_failure(*failure)
        try:
            self.on_failure(*failure)
        except Exception:
            log.exception("on_failure of %s failed", self)
