"""Following a session, and the rest of the profile, through a link."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from anyy.client import calls
from anyy.client.wire import Event
from anyy.conversation.errors import AnyyError, NotFound
from anyy.conversation.views import Session
from anyy.profile.paths import ProfilePaths
from anyy.ui.terminal.link import Link
from anyy.ui.terminal.view import View

LEAVING_S = 2  # how long quitting waits for a gateway that does not answer


class Opening(NamedTuple):
    """What the command line asked for. New chats get its role, folder and tools."""

    session_id: str
    is_new: bool
    role: str | None
    cwd: str
    tools: list[str] | None


class Listener(Protocol):
    def changed(self) -> None: ...
    def opened(self, view: View) -> None: ...
    def ring(self) -> None: ...
    def crashed(self, error: BaseException) -> None: ...


class Chat:
    view: View

    def __init__(self, paths: ProfilePaths, opening: Opening, listener: Listener) -> None:
        self.link = Link(paths, self._hear)
        self.unread: set[str] = set()
        self.arrival: Session | None = None  # the latest to become unread; shown until a send
        self.note = ("", "")  # its style and text; shown until the next key
        self.in_order = asyncio.Lock()  # keeps sending, clearing and switching in the order typed
        self.changed = listener.changed
        self._opening = opening
        self._listener = listener
        self._made_here = {opening.session_id} if opening.is_new else set()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._subscribing = asyncio.Lock()
        self._announced: set[str] = set()  # the questions that have rung
        self._paging: View | None = None

    async def connect(self) -> None:
        await self.link.connect()
        self.view = View.of(await self.link.send(calls.subscribe(self._opening.session_id)))

    def start(self) -> None:
        self._attend()
        self.spawn(self._watch_profile())
        self.spawn(self.link.keep_up(self.changed, lambda: self.spawn(self._resume())))

    async def finish_sending(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.in_order.acquire(), LEAVING_S)

    async def close(self) -> bool:
        """Returns whether there is a session to come back to."""
        for task in self._tasks:
            task.cancel()
        is_kept = True
        with suppress(TimeoutError):
            is_kept = not await asyncio.wait_for(self._discard_if_unused(self.view), LEAVING_S)
        await self.link.close()
        return is_kept

    def say(self, text: str, style: str = "faint") -> None:
        self.note = (style, text)
        self.changed()

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run it in the background. A refusal becomes a note."""

        def finish(task: asyncio.Task[Any]) -> None:
            self._tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if isinstance(error, AnyyError):
                self.note = ("bad", str(error))
            elif error:
                self._listener.crashed(error)
            self.changed()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finish)

    async def open_new(self, role: str | None = None) -> None:
        opening = self._opening
        create = calls.create(role=role or opening.role, cwd=opening.cwd, tools=opening.tools)
        async with self.in_order:
            made = await self.link.send(create)
            self._made_here.add(made["session_id"])
            await self._subscribe(made["session_id"])

    async def open(self, session_id: str) -> None:
        async with self.in_order:
            await self._subscribe(session_id)

    async def mark_read(self, session_id: str) -> None:
        await self.link.call("session.read", session_id=session_id)

    def load_older(self) -> None:
        async def load(view: View) -> None:
            page = await self.link.insist(calls.history(view.session_id, view.older_cursor))
            view.add_older(page["entries"], page["next_cursor"])
            self._paging = None

        if self._paging is not self.view:
            self._paging = self.view
            self.spawn(load(self.view))

    async def _subscribe(self, session_id: str | None = None) -> None:
        """By default, to the same session afresh."""
        async with self._subscribing:
            old = self.view
            self.view = View.of(await self.link.send(calls.subscribe(session_id or old.session_id)))
            self._listener.opened(self.view)
            self._attend()
            if old.session_id != self.view.session_id:
                await self.link.send(calls.unsubscribe(old.session_id))
                await self._discard_if_unused(old)

    async def _discard_if_unused(self, view: View) -> bool:
        """Opening anyy and leaving again must not litter the list with empty chats."""
        is_used = view.entries or view.session["title"] or view.session["head_id"]
        if view.session_id in self._made_here and not is_used:
            with suppress(AnyyError):
                latest = await self.link.send(calls.tree(view.session_id, limit=1))
                if not latest["entries"]:
                    await self.link.call("session.delete", session_id=view.session_id)
                    return True
        return False

    async def _resume(self) -> None:
        self.note = ("", "")
        try:
            await self._subscribe()
        except NotFound:
            await self._replace_deleted()
        await self._watch_profile()

    async def _replace_deleted(self) -> None:
        await self.open_new()
        self.say("That session was deleted. This is a new chat.", "warning")

    async def _watch_profile(self) -> None:
        watching = await self.link.call("profile.subscribe")
        self.unread = set(watching["unread"]) - {self.view.session_id}

    def _hear(self, event: Event) -> None:
        is_ours = event["session_id"] == self.view.session_id
        if event["method"] == "profile.event" and not is_ours:
            self._hear_of_another(event)
        elif event["method"] == "session.event" and is_ours:
            self._hear_of_ours(event)

    def _hear_of_ours(self, event: Event) -> None:
        self.view.apply(event)
        match event["type"]:
            case "state":
                self._attend()
            case "moved":
                self.spawn(self._subscribe())
            case "deleted":
                self.spawn(self._replace_deleted())
        self.changed()

    def _attend(self) -> None:
        """Ring for a new question in the session on screen, and mark that session read."""
        session, question = self.view.session, self.view.question
        if question and question["question_id"] not in self._announced:
            self._announced.add(question["question_id"])
            self._listener.ring()
        self._drop_unread(session["session_id"])
        if session["unread"]:
            self.spawn(self.mark_read(session["session_id"]))

    def _hear_of_another(self, event: Event) -> None:
        session_id = event["session_id"]
        is_unread = event["type"] == "state" and event["session"]["unread"]
        if is_unread == (session_id in self.unread):
            return  # so that busy sessions elsewhere draw nothing here
        if is_unread:
            self.unread.add(session_id)
            self.arrival = event["session"]
            self._listener.ring()
        else:
            self._drop_unread(session_id)
        self.changed()

    def _drop_unread(self, session_id: str) -> None:
        self.unread.discard(session_id)
        if self.arrival and self.arrival["session_id"] == session_id:
            self.arrival = None
