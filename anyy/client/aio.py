import asyncio
import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from anyy.client import wire
from anyy.client.wire import Call, Disconnected, Event, NoGateway
from anyy.profile.paths import ProfilePaths

T = TypeVar("T")


class AsyncClient:
    """A connection to a profile's gateway. Calls may overlap. Errors are `AnyyError`s.

    Whoever awaits a reply resumes before the events that follow that reply are delivered.
    """

    def __init__(self, socket: ClientConnection, on_event: Callable[[Event], None] | None) -> None:
        self._socket = socket
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._pending: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def connect(
        cls, paths: ProfilePaths | None = None, on_event: Callable[[Event], None] | None = None
    ) -> Self:
        paths = paths or ProfilePaths()
        address = wire.find_gateway(paths)
        try:
            return cls(await connect(address.url, **address.options()), on_event)
        except (OSError, WebSocketException) as error:
            raise NoGateway(paths) from error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._socket.close()
        await self.closed()

    async def closed(self) -> None:
        """Returns when the connection has ended, from either side."""
        await asyncio.shield(self._reader)

    async def call(self, method: str, /, **params: Any) -> Any:
        """Any method, untyped. `send` takes the typed ones in `calls`."""
        return await self.send(Call(method, params))

    async def send(self, call: Call[T]) -> T:
        request_id = next(self._ids)
        frame = wire.encode(request_id, call)
        if self._reader.done():
            raise Disconnected
        reply = self._pending[request_id] = asyncio.get_running_loop().create_future()
        try:
            with suppress(ConnectionClosed):  # the reader fails the reply
                await self._socket.send(frame, text=True)
            result: T = wire.result_of(await reply)
            return result
        finally:
            del self._pending[request_id]

    async def _read(self) -> None:
        try:
            while True:
                message = orjson.loads(await self._socket.recv(decode=False))
                if "method" in message:
                    if self._on_event:
                        self._on_event(wire.event_of(message))
                elif (reply := self._pending.get(message["id"])) and not reply.done():
                    reply.set_result(message)
                    await asyncio.sleep(0)
        except ConnectionClosed:
            pass
        finally:
            for reply in self._pending.values():
                if not reply.done():
                    reply.set_exception(Disconnected())
