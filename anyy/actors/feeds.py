"""Events for subscribers. Each is encoded once, and streamed text is sent in batches."""

import asyncio
from collections.abc import Callable
from typing import Any, Protocol

import orjson

from anyy.conversation import present, views

FLUSH_EVERY_S = 0.05
HEAVY_QUEUE_CHARACTERS = 200_000
HEAVY_STATE_EVERY_S = 0.25


class Subscriber(Protocol):
    def send(self, frame: bytes, /) -> None: ...


def notification(method: str, params: dict[str, Any]) -> bytes:
    return orjson.dumps({"jsonrpc": "2.0", "method": method, "params": params})


def session_event(session_id: str, kind: str, fields: dict[str, Any]) -> bytes:
    return notification("session.event", {"session_id": session_id, "type": kind, **fields})


class Feeds:
    def __init__(self) -> None:
        self.watchers: set[Subscriber] = set()  # they hear of every session's state
        self._subscribers: dict[str, dict[Subscriber, None]] = {}
        self._unflushed: dict[Callable[[], None], None] = {}
        self._postponed: dict[str, views.Session] = {}

    def subscribe(self, session_id: str, subscriber: Subscriber) -> None:
        self._subscribers.setdefault(session_id, {})[subscriber] = None

    def unsubscribe(self, session_id: str, subscriber: Subscriber) -> None:
        subscribers = self._subscribers.get(session_id, {})
        subscribers.pop(subscriber, None)
        if not subscribers:
            self._subscribers.pop(session_id, None)

    def is_followed(self, session_id: str) -> bool:
        return session_id in self._subscribers

    def publish(self, session_id: str, kind: str, **fields: Any) -> None:
        if subscribers := self._subscribers.get(session_id):
            frame = session_event(session_id, kind, fields)
            for subscriber in subscribers:
                subscriber.send(frame)

    def announce(self, kind: str, **fields: Any) -> None:
        if self.watchers:
            frame = notification("profile.event", {"type": kind, **fields})
            for watcher in self.watchers:
                watcher.send(frame)

    def publish_state(self, session_id: str, make_view: Callable[[], views.Session]) -> None:
        if self.watchers or self.is_followed(session_id):
            view = make_view()
            self._publish_or_postpone(session_id, view)
            if self.watchers:
                self.announce("state", session_id=session_id, session=present.listed(view))

    def _publish_or_postpone(self, session_id: str, view: views.Session) -> None:
        """A state holds every waiting input, so a burst of changes to a heavy queue shares one."""
        waiting = view["queue"]["steering"] + view["queue"]["follow_up"]
        if sum(len(each["text"]) for each in waiting) < HEAVY_QUEUE_CHARACTERS:
            self._postponed.pop(session_id, None)
            self.publish(session_id, "state", session=view)
            return
        if not self._postponed:
            asyncio.get_running_loop().call_later(HEAVY_STATE_EVERY_S, self._publish_postponed)
        self._postponed[session_id] = view

    def _publish_postponed(self) -> None:
        while self._postponed:
            session_id, view = self._postponed.popitem()
            self.publish(session_id, "state", session=view)

    def publish_deleted(self, session_id: str) -> None:
        self.publish(session_id, "deleted")
        self.announce("deleted", session_id=session_id)
        self._subscribers.pop(session_id, None)

    def flush_soon(self, flush: Callable[[], None]) -> None:
        """One timer serves all sessions, so that a client's frames share a system call."""
        if not self._unflushed:
            asyncio.get_running_loop().call_later(FLUSH_EVERY_S, self._flush)
        self._unflushed[flush] = None

    def _flush(self) -> None:
        due, self._unflushed = self._unflushed, {}
        for flush in due:
            flush()
