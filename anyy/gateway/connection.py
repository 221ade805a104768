"""One client's connection: JSON-RPC in, replies and events out."""

import asyncio
import logging
from contextlib import nullcontext, suppress
from typing import Any
from weakref import WeakValueDictionary

import orjson
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed

from anyy.actors.runtime import spawn
from anyy.conversation.errors import AnyyError, Failed, Invalid, NotFound, TooLarge
from anyy.conversation.limits import MB
from anyy.conversation.validation import suggestion, validate
from anyy.gateway.methods import METHODS, Gateway

log = logging.getLogger(__name__)

MAX_UNSENT_BYTES = 16 * MB  # of a client that reads nothing for STALL_S
STALL_S = 2
MAX_BACKLOG_BYTES = 256 * MB  # of any client
MAX_OPEN_REQUESTS = 10_000

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD = -32700, -32600, -32601
CODES = {
    "invalid": -32602,
    "failed": -32000,
    "not_found": -32001,
    "conflict": -32002,
    "too_large": -32003,
}
NO_REPLY = object()  # the id of a notification


class Subscription:
    """Holds a session's events back until the snapshot that they follow has been sent."""

    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._held: list[bytes] | None = []

    def send(self, frame: bytes) -> None:
        if self._held is None:
            self._connection.send(frame)
        else:
            self._held.append(frame)

    def release(self) -> None:
        held, self._held = self._held, None
        for frame in held or ():
            self._connection.send(frame)


class Connection:
    def __init__(self, gateway: Gateway, socket: ServerConnection) -> None:
        self.gateway = gateway
        self.socket = socket
        self.subscriptions: dict[str, Subscription] = {}
        self._lanes: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._requests: set[asyncio.Task[None]] = set()
        self._awaited: set[asyncio.Future[Any]] = set()
        self._is_closed = False
        self._bytes_given = 0
        self._stall_check: asyncio.TimerHandle | None = None

    async def serve(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                self._receive(await self.socket.recv(decode=False))
        # What was sent still takes effect; only the waiting for it ends.
        self._is_closed = True
        for future in self._awaited:
            future.cancel()
        if self._requests:
            await asyncio.wait(self._requests)
        for session_id in list(self.subscriptions):
            self.unsubscribe(session_id)
        self.gateway.services.feeds.watchers.discard(self)

    def send(self, frame: bytes) -> None:
        transport = self.socket.transport
        if transport.is_closing():
            return
        unsent = transport.get_write_buffer_size()
        if unsent > MAX_BACKLOG_BYTES:
            self._drop()
            return
        if unsent > MAX_UNSENT_BYTES and self._stall_check is None:
            loop = asyncio.get_running_loop()
            self._stall_check = loop.call_later(STALL_S, self._drop_if_stalled, self._bytes_read())
        self._bytes_given += len(frame)
        broadcast((self.socket,), frame, text=True)

    def _bytes_read(self) -> int:
        """A little low, since frame headers count as unsent but not as given."""
        return self._bytes_given - self.socket.transport.get_write_buffer_size()

    def _drop_if_stalled(self, read_before: int) -> None:
        self._stall_check = None
        if not self.socket.transport.is_closing() and self._bytes_read() <= read_before:
            self._drop()

    def _drop(self) -> None:
        log.warning("Dropped a client that stopped reading")
        self.socket.transport.abort()

    def unsubscribe(self, session_id: str) -> None:
        if subscription := self.subscriptions.pop(session_id, None):
            self.gateway.services.feeds.unsubscribe(session_id, subscription)

    def _receive(self, frame: bytes) -> None:
        try:
            request = orjson.loads(frame)
        except orjson.JSONDecodeError as error:
            self._refuse(None, Invalid(f"The frame is not valid JSON: {error}."), PARSE_ERROR)
            return
        request_id = request.get("id", NO_REPLY) if isinstance(request, dict) else None
        has_good_id = not isinstance(request_id, bool | list | dict)
        if not (has_good_id and _is_request(request)):
            shape = '{"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}'
            reply_id = request_id if has_good_id and request_id is not NO_REPLY else None
            self._refuse(reply_id, Invalid(f"Send one request a frame: {shape}."), INVALID_REQUEST)
        elif (name := request["method"]) not in METHODS:
            problem = NotFound(f"There is no method {name[:80]!r}. {suggestion(name, METHODS)}")
            self._refuse(request_id, problem, NO_SUCH_METHOD)
        elif len(self._requests) >= MAX_OPEN_REQUESTS:
            limit = f"{MAX_OPEN_REQUESTS:,} requests are open on this connection. Let some end."
            self._refuse(request_id, TooLarge(limit))
        else:
            task = spawn(self._answer(request_id, name, request.get("params")))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)

    async def _answer(self, request_id: Any, name: str, given: Any) -> None:
        try:
            result = await self._call(name, {} if given is None else given)
            if request_id is not NO_REPLY:
                self.send(orjson.dumps({"jsonrpc": "2.0", "id": request_id, "result": result}))
        except AnyyError as error:
            self._refuse(request_id, error)
        except Exception as error:
            log.exception("%s failed", name)
            where = self.gateway.services.profile.paths.log
            self._refuse(request_id, Failed(f"anyy hit a fault ({error!r}). See {where}."))

    async def _call(self, name: str, given: Any) -> Any:
        if not isinstance(given, dict):
            raise Invalid("`params` must be an object of named parameters.")
        method = METHODS[name]
        params = validate(given, method.parameters)
        session_id = given.get("session_id")
        lane = self._lanes.setdefault(session_id, asyncio.Lock()) if session_id else nullcontext()
        async with lane:
            result = await method.handler(self, params)
        if not asyncio.isfuture(result):
            return result
        if self._is_closed:
            result.cancel()
        self._awaited.add(result)
        try:
            return await result
        finally:
            self._awaited.discard(result)

    def _refuse(self, request_id: Any, error: AnyyError, code: int | None = None) -> None:
        if request_id is not NO_REPLY:
            body = {
                "code": code or CODES[error.kind],
                "message": str(error).encode(errors="replace").decode(),
                "data": {"kind": error.kind, **error.data},
            }
            self.send(orjson.dumps({"jsonrpc": "2.0", "id": request_id, "error": body}))


def _is_request(request: Any) -> bool:
    return (
        isinstance(request, dict)
        and request.get("jsonrpc") == "2.0"
        and isinstance(request.get("method"), str)
    )
