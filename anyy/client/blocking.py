import itertools
import time
from collections import deque
from contextlib import ExitStack
from typing import Any, Generic, Self, TypeVar

import orjson
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import connect

from anyy.client import wire
from anyy.client.wire import Call, Disconnected, Event, NoGateway
from anyy.profile.paths import ProfilePaths

T = TypeVar("T")


class Pending(Generic[T]):
    reply: dict[str, Any] | None = None


class Client:
    """A connection to a profile's gateway, for one thread. Errors are `AnyyError`s."""

    def __init__(self, paths: ProfilePaths | None = None) -> None:
        self.paths = paths or ProfilePaths()
        self.address = wire.find_gateway(self.paths)
        self._closing = ExitStack()
        try:
            opening = connect(self.address.url, **self.address.options())
            self._socket = self._closing.enter_context(opening)
        except (OSError, WebSocketException) as error:
            raise NoGateway(self.paths) from error
        self._ids = itertools.count(1)
        self._pending: dict[int, Pending[Any]] = {}
        self._events: deque[Event] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def call(self, method: str, /, **params: Any) -> Any:
        """Any method, untyped. `send` takes the typed ones in `calls`."""
        return self.send(Call(method, params))

    def send(self, call: Call[T], timeout: float | None = None) -> T:
        return self.result(self.begin(call), timeout)

    def begin(self, call: Call[T]) -> Pending[T]:
        """Send a request without waiting for its reply."""
        request_id = next(self._ids)
        try:
            self._socket.send(wire.encode(request_id, call), text=True)
        except ConnectionClosed:
            raise Disconnected from None
        return self._pending.setdefault(request_id, Pending())

    def result(self, pending: Pending[T], timeout: float | None = None) -> T:
        deadline = _deadline(timeout)
        while pending.reply is None:
            self._receive(deadline)
        result: T = wire.result_of(pending.reply)
        return result

    def next_event(
        self, timeout: float | None = None, until: Pending[Any] | None = None
    ) -> Event | None:
        """The next event, or None once `until` has its reply. Raises TimeoutError."""
        deadline = _deadline(timeout)
        while not self._events:
            if until and until.reply:
                return None
            self._receive(deadline)
        return self._events.popleft()

    def _receive(self, deadline: float | None) -> None:
        timeout = None if deadline is None else max(0, deadline - time.monotonic())
        try:
            message = orjson.loads(self._socket.recv(timeout, decode=False))
        except ConnectionClosed:
            raise Disconnected from None
        if "method" in message:
            self._events.append(wire.event_of(message))
        elif pending := self._pending.pop(message["id"], None):
            pending.reply = message


def _deadline(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout
