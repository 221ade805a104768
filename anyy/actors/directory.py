"""The Directory actor: which sessions are awake. It wakes, retires and restarts them."""

import asyncio
from typing import Any

import pykka

from anyy.actors import requests
from anyy.actors.runtime import LoopActor, ask
from anyy.actors.services import Services
from anyy.actors.session import Session
from anyy.actors.session.lifecycle import Crashed, Retire, Shutdown
from anyy.conversation.errors import Failed
from anyy.store import sessions

IDLE_S = 120
COMFORTABLE_COUNT = 256  # with more awake, sessions retire sooner
CROWDED_IDLE_S = 2
SIGN_OF_LIFE_S = 180
FIRST_RESTART_S = 0.05
LONGEST_RESTART_S = 5


class Sweep:
    pass


class Directory(LoopActor):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self._services = services
        self._loop = asyncio.get_running_loop()
        self._awake: dict[str, pykka.ActorRef[Session]] = {}
        self._used_at: dict[str, float] = {}
        self._restarts: dict[str, asyncio.TimerHandle] = {}
        self._sweep_timer: asyncio.TimerHandle | None = None
        self._is_closing = False
        self._alive_at = self._loop.time()
        # Read here, where a damaged database fails the gateway's start and not only this actor.
        self._cut_off = services.store.peek(sessions.working)
        self._cut_off_at = services.store.peek(sessions.last_activity)

    def on_start(self) -> None:
        for session_id in self._cut_off:
            self._recover(session_id, self._cut_off_at)

    def on_receive(self, message: object) -> Any:
        match message:
            case requests.SessionRequest() if self._is_closing:
                raise Failed("The gateway is stopping. Start it again, then repeat the request.")
            case requests.SessionRequest():
                return ask(self._wake(message.session_id), message)
            case Crashed() if not self._is_closing:
                self._restart_soon(message)
            case Sweep():
                self._sweep()
            case Shutdown():
                return self._shut_down()
        return None

    def _wake(self, session_id: str) -> pykka.ActorRef[Session]:
        session = self._awake.get(session_id)
        if session is None or not session.is_alive():
            session = self._awake[session_id] = Session.start(self._services, session_id)
        self._used_at[session_id] = self._loop.time()
        self._sweep_soon()
        return session

    def _recover(self, session_id: str, cut_off_at: float) -> None:
        self._restarts.pop(session_id, None)
        recovery = ask(self._wake(session_id), requests.Recover(session_id, cut_off_at))
        recovery.add_done_callback(lambda done: done.exception())  # a failure comes as Crashed

    def _restart_soon(self, crash: Crashed) -> None:
        if crash.session_id not in self._restarts:
            delay = min(FIRST_RESTART_S * 2 ** min(crash.in_a_row - 1, 16), LONGEST_RESTART_S)
            self._restarts[crash.session_id] = self._loop.call_later(
                delay, self._recover, crash.session_id, crash.cut_off_at
            )

    def _sweep_soon(self) -> None:
        if self._awake and self._sweep_timer is None:
            self._sweep_timer = self._loop.call_later(CROWDED_IDLE_S, self.actor_ref.tell, Sweep())

    def _sweep(self) -> None:
        idle_s = IDLE_S if len(self._awake) <= COMFORTABLE_COUNT else CROWDED_IDLE_S
        cutoff = self._loop.time() - idle_s
        for session_id, session in list(self._awake.items()):
            if not session.is_alive():
                del self._awake[session_id], self._used_at[session_id]
            elif self._used_at[session_id] < cutoff and session_id not in self._restarts:
                session.tell(Retire())
        self._sweep_timer = None
        if not self._is_closing:
            self._give_sign_of_life()
            self._sweep_soon()

    def _give_sign_of_life(self) -> None:
        if self._loop.time() - self._alive_at >= SIGN_OF_LIFE_S and not self._restarts:
            self._alive_at = self._loop.time()
            noted = self._services.store.write(sessions.note_sign_of_life, self._services.ids.now())
            noted.add_done_callback(lambda done: done.exception())  # the next one will do

    def _shut_down(self) -> asyncio.Future[Any]:
        """The mailbox stays open meanwhile, since a turn may be waiting for an answer from here."""
        self._is_closing = True
        for timer in filter(None, [self._sweep_timer, *self._restarts.values()]):
            timer.cancel()
        awake = [session for session in self._awake.values() if session.is_alive()]
        return asyncio.gather(*(ask(each, Shutdown()) for each in awake), return_exceptions=True)
