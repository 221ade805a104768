"""The provisional output of one turn. It bypasses the session's mailbox and the disk."""

import asyncio
from typing import Any

from anyy.actors.feeds import Feeds, Subscriber, session_event

LIVE_OUTPUT_CHARACTERS = 8_000  # of each tool call, in each batch


class Stream:
    def __init__(self, feeds: Feeds, session_id: str, execution_id: str) -> None:
        self._feeds = feeds
        self._session_id = session_id
        self._execution_id = execution_id
        self._is_closed = False
        self._sent: dict[str, list[str]] = {"thinking": [], "delta": []}
        self._unsent: dict[str, list[str]] = {"thinking": [], "delta": []}
        self._unsent_output: dict[str, str] = {}
        self._progress = ""
        self.opened = asyncio.Event()  # once the commit that began the turn is on disk
        self.output: dict[str, str] = {}  # the end of what each running call has shown

    def open(self) -> None:
        if not self.opened.is_set():
            self.opened.set()
            if self._progress:
                self.progress(self._progress)

    def text(self, text: str) -> None:
        self._add("delta", text)

    def thinking(self, text: str) -> None:
        self._add("thinking", text)

    def progress(self, text: str) -> None:
        self.flush()
        self._progress = text
        self._publish("progress", text=text)

    def tool_output(self, call_id: str, text: str) -> None:
        for tails in (self.output, self._unsent_output):
            tails[call_id] = (tails.get(call_id, "") + text)[-LIVE_OUTPUT_CHARACTERS:]
        self._feeds.flush_soon(self.flush)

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
            subscriber.send(session_event(self._session_id, "tool_output", fields))

    def reset(self) -> None:
        if any(self._sent.values()):
            self._publish("reset")
        self.clear()

    def clear(self) -> None:
        """Forget the text without telling clients, because an entry has replaced it."""
        for pieces in (*self._sent.values(), *self._unsent.values()):
            pieces.clear()
        if self._progress:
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
            self._feeds.flush_soon(self.flush)

    def _publish(self, kind: str, **fields: Any) -> None:
        if self.opened.is_set() and not self._is_closed:
            self._feeds.publish(self._session_id, kind, execution_id=self._execution_id, **fields)
