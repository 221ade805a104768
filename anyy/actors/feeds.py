"""Events for subscribers. Each is encoded once, and streamed text is sent in batches."""

import asyncio
from collections.abc import Callable
from typing import Any, Protocol

import orjson

from anyy.conversation import present, views

FLUSH_EVERY_S = 0.05
HEAVY_QUEUE_CHARACTERS = 200_000
HEAVY_STATE_EVERY_S = 0.25
LIVE_OUTPUT_CHARACTERS = 8_000  # of each tool call, in each batch


class Subscriber(Protocol):
    def send(self, frame: bytes, /) -> None: ...


def notification(method: str, params: dict[str, Any]) -> bytes:
    return orjson.dumps({"jsonrpc": "2.0", "method": method, "params": params})


def _event(session_id: str, kind: str, fields: dict[str, Any]) -> bytes:
    return notification("session.event", {"session_id": session_id, "type": kind, **fields})


class Feeds:
    def __init__(self) -> None:
        self.watchers: set[Subscriber] = set()  # they hear of every session's state
        self._subscribers: dict[str, dict[Subscriber, None]] = {}
        self._unflushed: dict[Stream, None] = {}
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
            frame = _event(session_id, kind, fields)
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

    def flush_soon(self, stream: "Stream") -> None:
        """One timer serves all sessions, so that a client's frames share a system call."""
        if not self._unflushed:
            asyncio.get_running_loop().call_later(FLUSH_EVERY_S, self._flush)
        self._unflushed[stream] = None

    def _flush(self) -> None:
        streams, self._unflushed = self._unflushed, {}
        for stream in streams:
            stream.flush()


class Stream:
    """The provisional output of one turn. It bypasses the session's mailbox and the disk."""

    def __init__(self, feeds: Feeds, session_id: str, execution_id: str) -> None:
        self._feeds = feeds
        self._session_id = session_id
        self._execution_id = execution_id
        self._is_closed = False
        self._sent: dict[str, list[str]] = {"thinking": [], "delta": []}
        self._unsent: dict[str, list[str]] = {"thinking": [], "delta": []}
        self._unsent_output: dict[str, str] = {}
        self._shows_progress = False
        self.output: dict[str, str] = {}  # the end of what each running call has shown

    def text(self, text: str) -> None:
        self._add("delta", text)

    def thinking(self, text: str) -> None:
        self._add("thinking", text)

    def progress(self, text: str) -> None:
        self.flush()
        self._shows_progress = bool(text)
        self._publish("progress", text=text)

    def tool_output(self, call_id: str, text: str) -> None:
        for tails in (self.output, self._unsent_output):
            tails[call_id] = (tails.get(call_id, "") + text)[-LIVE_OUTPUT_CHARACTERS:]
        self._feeds.flush_soon(self)

    def so_far(self) -> tuple[str, str]:
        """The text and the thinking, all of which subscribers have then been sent."""
        self.flush()
        return "".join(self._sent["delta"]), "".join(self._sent["thinking"])

    def flush(self) -> None:
        for kind, pieces in self._unsent.items():
            if pieces:
                text = "".join(pieces)
                pieces.clear()
                self._sent[kind].append(text)
                self._publish(kind, text=text)
        while self._unsent_output:
            call_id, text = self._unsent_output.popitem()
            self._publish("tool_output", call_id=call_id, text=text)

    def repeat_output(self, subscriber: Subscriber) -> None:
        """For one who comes while tools run."""
        for call_id, text in self.output.items():
            fields = {"execution_id": self._execution_id, "call_id": call_id, "text": text}
            subscriber.send(_event(self._session_id, "tool_output", fields))

    def reset(self) -> None:
        if any(self._sent.values()):
            self._publish("reset")
        self.clear()

    def clear(self) -> None:
        """Forget the text without telling clients, because an entry has replaced it."""
        for pieces in (*self._sent.values(), *self._unsent.values()):
            pieces.clear()
        if self._shows_progress:
            self.progress("")

    def close(self) -> None:
        self.reset()
        self._is_closed = True

    def _add(self, kind: str, text: str) -> None:
        unsent = self._unsent[kind]
        unsent.append(text)
        if not self._sent[kind]:
            self.flush()
        elif len(unsent) == 1:
            self._feeds.flush_soon(self)

    def _publish(self, kind: str, **fields: Any) -> None:
        if not self._is_closed:
            self._feeds.publish(self._session_id, kind, execution_id=self._execution_id, **fields)
