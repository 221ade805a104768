"""A session's mailbox: load, handle, commit. After any failure it starts again from disk."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from anyy.actors import requests
from anyy.actors.orders import From
from anyy.actors.runtime import LoopActor
from anyy.actors.services import Services
from anyy.actors.session.lifecycle import Crashed, Retire, Shutdown
from anyy.actors.session.live import Live
from anyy.conversation.errors import AnyyError, Failed, NotFound
from anyy.store import sessions
from anyy.store.database import Damaged

log = logging.getLogger(__name__)

Handler = Callable[[Live, Any], Awaitable[Any]]
H = TypeVar("H", bound=Handler)


class Route(NamedTuple):
    handler: Handler
    needs_context: bool


ROUTES: dict[type, Route] = {}


def handles(message_type: type, *, needs_context: bool = True) -> Callable[[H], H]:
    """A handler checks first, then changes. It may await its queue and short reads, nothing slow.

    What it returns is the reply, sent after the commit. To answer later, it returns a future.
    """

    def register(handler: H) -> H:
        ROUTES[message_type] = Route(handler, needs_context)
        return handler

    return register


class Session(LoopActor):
    def __init__(self, services: Services, session_id: str) -> None:
        super().__init__()
        self._services = services
        self._id = session_id
        self._live: Live | None = None
        self._crashes = 0  # since the last commit

    def on_receive(self, message: object) -> Any:
        match message:
            case From(sender, report):
                if self._live and self._live.listens_to(sender):
                    return self._hear(report)
            case Retire():
                if self._live is None or self._live.is_at_rest:
                    self._retire()
            case Shutdown():
                halted = self._drop(Failed("The gateway stopped. Start it again."))
                self.stop_now()
                return halted
            case _:
                return self._handle(message)
        return None

    async def _hear(self, report: object) -> Any:
        try:
            return await self._handle(report)
        except AnyyError:
            return None  # nobody asked; recovery is on its way

    async def _handle(self, message: object) -> Any:
        live = None
        try:
            live = self._live = self._live or self._load(message)
            handler, needs_context = ROUTES[type(message)]
            if needs_context and live.conversation.loaded_context is None:
                await live.load_context()
            reply = await handler(live, message)
            if await live.commit():
                self._crashes = 0
        except Exception as error:
            if live is None and isinstance(error, NotFound):
                self._retire()
                raise
            if self._is_refusal(error, message):
                raise
            raise self._crash(error, message) from None
        if live.is_deleted:
            self._drop(NotFound("The session was deleted."))
        return reply

    def _is_refusal(self, error: Exception, message: object) -> bool:
        """A client's request that was turned down before anything changed."""
        asked = (
            isinstance(message, requests.SessionRequest) and type(message) is not requests.Recover
        )
        return asked and isinstance(error, AnyyError) and not (self._live and self._live.is_dirty)

    def _load(self, message: object) -> Live:
        store = self._services.store
        if isinstance(message, requests.Open) and not store.peek(sessions.find, self._id):
            live = Live(self._services, self.actor_ref, message.state)
            live.conversation.touch()
            return live
        return Live(self._services, self.actor_ref, store.peek(sessions.load, self._id))

    def _crash(self, error: Exception, message: object) -> AnyyError:
        if isinstance(error, AnyyError):
            log.error("Session %s restarts: %s", self._id, error)
        else:
            log.error("Session %s restarts after a fault", self._id, exc_info=error)
            error = Failed(f"anyy hit a fault ({error!r}). See {self._services.profile.paths.log}.")
        cannot_load = self._live is None and isinstance(error, Damaged)
        self._drop(error)
        self._crashes += 1
        now = self._services.ids.now()
        cut_off_at = message.cut_off_at if isinstance(message, requests.Recover) else now
        if self._services.directory.is_alive() and not cannot_load:
            self._services.directory.tell(Crashed(self._id, self._crashes, cut_off_at))
        return error

    def _drop(self, cause: AnyyError) -> Any:
        live, self._live = self._live, None
        return live.drop(cause) if live else None

    def _retire(self) -> None:
        if self.actor_inbox.empty():
            self._drop(Failed("The session was retired."))
            self.stop_now()


@handles(requests.Open, needs_context=False)
@handles(requests.Get, needs_context=False)
async def get(live: Live, _request: object) -> Any:
    return live.view()
